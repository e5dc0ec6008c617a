"""A report is composed once, as the blocks defined here, and drawn for a terminal, as Markdown or as HTML.

A new kind of block needs a class and a `case` in each of the three renderers. Most new content needs neither: it is
a `Table`, or a `Section` of other blocks.
"""

import html
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Final, Literal

import click
from msgspec import Struct
from msgspec.structs import replace

from vibenb.reports import md, text
from vibenb.reports.text import first_lines, safe, styled
from vibenb.values import ABSENT
from vibenb.wording import listed, more

if TYPE_CHECKING:
    from vibenb.diffing.difference import Difference
    from vibenb.diffing.word_diff import Segment


class Text(Struct, frozen=True):
    """A paragraph, or a table's cell."""

    text: str
    colour: str | None = None
    command: str = ""
    """What to type next. It follows the text."""
    style: Literal["", "bold", "dim", "code", "ticked", "quoted"] = ""
    """In ticked text, what stands between backticks is code."""
    words: "Sequence[Segment]" = ()
    """The text again, with its missing and new words told apart, for HTML to mark."""
    opens: Mapping[str, str] | None = None
    """In HTML it is a button with these `data-` attributes, which the page's script enables."""


class Heading(Struct, frozen=True):
    text: str
    colour: str | None = None
    level: int = 0
    """Set in a document of its own. Otherwise it follows from where the heading stands."""
    note: str = ""


class Facts(Struct, frozen=True):
    """Values by name. An empty one is left out."""

    values: Mapping[str, str | Sequence[Text]]

    def __iter__(self) -> Iterator[tuple[str, Sequence[Text]]]:
        stated = ((name, value) for name, value in self.values.items() if value)
        return ((name, [Text(value)] if isinstance(value, str) else value) for name, value in stated)


class Table(Struct, frozen=True):
    header: Sequence[str]
    rows: Sequence[Sequence[str | Text]]
    right: Sequence[int] = ()
    """The columns that hold numbers."""


class Lines(Struct, frozen=True):
    """Laid out for a fixed-width font, from `text.safe` and `text.styled`."""

    lines: Sequence[str]


class Quote(Struct, frozen=True):
    """A model's or a user's own text, set off so that it cannot pass for the report's."""

    text: str
    most_lines: int | None = None
    width: int | None = None
    language: str = "text"


class Differences(Struct, frozen=True):
    found: "Sequence[Difference]"
    most: int | None = None
    said: bool = False
    """The line above says the same, so a terminal does not repeat it."""


class Section(Struct, frozen=True):
    """Blocks under a title. They are made only if they are shown, since a run may have thousands of cases."""

    name: str
    body: "Callable[[], Iterable[Block]]"
    mark: Text | None = None
    """Stands before the name, and `note` after it."""
    note: str = ""
    shown: Literal["open", "folded", "aside"] = "open"
    """A terminal cannot fold. It leaves out an aside, which is for a reader who has no store at hand."""

    @property
    def title(self) -> str:
        return " ".join(filter(None, [self.mark.text if self.mark else "", self.name, self.note]))


class Series(Struct, frozen=True):
    """Many sections of one kind. A terminal shows the first `most` and names the rest; a page folds all but a few."""

    sections: Sequence[Section]
    most: int | None = None


class Summary(Struct, frozen=True):
    """A build's result, given first. A terminal draws it last, where the eye lands, and without the title."""

    title: str
    blocks: "Sequence[Block]"


Block = Text | Heading | Facts | Table | Lines | Quote | Differences | Section | Series | Summary

_OPEN, _NAMES, _WIDTH, _PARAGRAPH = 5, 200, 300, 2000
_COMMENT_BYTES: Final = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""
_TAGS: Final = {"same": "{}", "missing": "<del>{}</del>", "new": "<ins>{}</ins>"}
_CSS_COLOURS: Final = {
    "green": "var(--jp-success-color1, #2e7d32)",
    "red": "var(--jp-error-color1, #c62828)",
    "yellow": "var(--jp-warn-color0, #b26a00)",
    "magenta": "#ab47bc",
}


def problems(messages: Iterable[str]) -> Iterator[Lines]:
    """A message may point into a line of source, so it keeps its layout."""
    for message in messages:
        first, *rest = map(safe, message.split("\n"))
        yield Lines([f"{styled('!', 'magenta')} {first}", *rest])


def terminal(blocks: Iterable[Block]) -> str:
    """Paragraphs follow each other closely; all else is set apart."""
    lines: list[str] = []
    before: Block | None = None
    for block in sorted(blocks, key=lambda each: isinstance(each, Summary)):
        close = isinstance(before, Heading) or (isinstance(before, Text) and isinstance(block, Text))
        if before and not close:
            lines.append("")
        lines += _terminal(block, 0)
        before = block
    return "\n".join(lines)


def plain(blocks: Iterable[Block]) -> str:
    return click.unstyle(terminal(blocks))


def _terminal(block: Block, depth: int) -> Iterator[str]:
    inset = "  " if depth else ""
    match block:
        case Heading():
            yield styled(f"{block.text} {block.note}".rstrip(), block.colour, bold=True)
        case Facts():
            yield from (f"{name}: {', '.join(map(_painted, texts))}" for name, texts in block)
        case Text():
            yield _painted(block) + (f" {block.command}" if block.command else "")
        case Table():
            rows = ([*map(_painted, _cells(row))] for row in block.rows)
            yield from text.table(block.header, rows, block.right)
        case Lines():
            yield from block.lines
        case Quote():
            yield from (f"{inset}│ {line}" for line in first_lines(block.text, block.most_lines, block.width))
        case Differences():
            yield from (inset + safe(line) for line in _difference_lines(block) if not block.said)
        case Section() if block.shown != "aside":
            mark = f"{_painted(block.mark)} " if block.mark else ""
            note = f" {styled(block.note, dim=True)}" if block.note else ""
            yield mark + styled(block.name, bold=True) + note
            yield from (f"  {inset}{line}" for each in block.body() for line in _terminal(each, depth + 1))
        case Series():
            shown = block.sections[: block.most]
            yield from (line for each in shown for line in _terminal(each, depth))
            if rest := [each.name for each in block.sections[len(shown) :]]:
                yield safe(f"and {len(rest):,} more: {listed(rest, _NAMES)}")
        case Summary():
            yield terminal(block.blocks)


def _painted(cell: Text) -> str:
    if cell.colour or cell.style in ("bold", "dim"):
        return styled(cell.text, cell.colour, bold=cell.style == "bold", dim=cell.style == "dim")
    return text.Styled(safe(cell.text))


def markdown(blocks: Iterable[Block]) -> str:
    """A report with a `Summary` may be posted on a pull request, so it keeps as many whole pieces as fit there."""
    kept, size, bounded = [], 0, False
    for block in blocks:
        bounded = bounded or isinstance(block, Summary)
        for piece in _markdown(block, 3):
            size += len(piece.encode()) + 2
            if bounded and size > _COMMENT_BYTES:
                kept.append(
                    "The rest does not fit here. For everything, write the report with `-o html=FILE`."
                )
                return "\n\n".join(kept)
            kept.append(piece)
    return "\n\n".join(kept)


def _markdown(block: Block, level: int) -> Iterator[str]:
    match block:
        case Heading():
            yield f"{'#' * (block.level or level)} {md.text(f'{block.text} {block.note}')}"
        case Facts():
            values = ((name, ", ".join(_inline(each, None) for each in texts)) for name, texts in block)
            yield "\n".join(f"- **{name}:** {value}" for name, value in values)
        case Text():
            yield _inline(block) + (f" {md.code(block.command)}" if block.command else "")
        case Table():
            rows = ([*map(_inline, _cells(row))] for row in block.rows)
            yield md.table([*map(md.text, block.header)], rows, block.right)
        case Lines():
            yield md.fence(click.unstyle("\n".join(block.lines)))
        case Quote():
            yield md.fence(block.text, block.language, block.most_lines, block.width)
        case Differences():
            lines = [line for each in block.found[: block.most] for line in _signed_lines(each)]
            yield md.fence("\n".join(lines + _more_differences(block)), "diff")
        case Section():
            body = (piece for each in block.body() for piece in _markdown(each, level + 1))
            if block.shown == "open":
                yield f"{'#' * level} {md.text(block.title, _WIDTH)}"
                yield from body
            else:
                yield md.details(safe(block.title, _WIDTH), "\n\n".join(body))
        case Series():
            yield from (piece for each in _on_a_page(block) for piece in _markdown(each, level))
        case Summary():
            yield f"## {md.text(block.title)}"
            yield from (piece for each in block.blocks for piece in _markdown(each, level))


def _inline(cell: Text, width: int | None = _PARAGRAPH) -> str:
    if cell.style == "code":
        return md.code(cell.text, width)
    if cell.style != "ticked" or "``" in cell.text:
        written = md.text(cell.text, width)
        return {"bold": f"**{written}**", "quoted": f"> {written}"}.get(cell.style, written)
    pieces = enumerate(cell.text.split("`"))
    return "".join(
        md.code(piece) if n % 2 else " ".join(map(md.text, piece.split(" "))) for n, piece in pieces
    )


def _signed_lines(difference: "Difference") -> Iterator[str]:
    from vibenb.diffing.equality import contrast

    path = f"{difference.path}: " if difference.steps else ""
    if difference.kind == "moved":
        yield safe(f"! {path}moved", _WIDTH)
        return
    values = difference.golden, difference.output
    width = 250 if difference.place else 60
    for sign, value, shown in zip("-+", values, contrast(*values, width), strict=True):
        if value is not ABSENT:
            yield safe(f"{sign} {path}{shown}", _WIDTH)


def as_html(blocks: Iterable[Block]) -> str:
    """For a notebook's output or a page. The classes keep MathJax from reading two prices as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, blocks))}</div>'


def _html(block: Block) -> str:
    match block:
        case Heading() if block.level:
            title = f"{_span(Text(block.text, block.colour))} <small>{_span(Text(block.note))}</small>"
            return f"<h{block.level}>{title}</h{block.level}>"
        case Heading():
            return f'<p style="margin: 0.8em 0 0.3em"><strong>{_span(Text(block.text, block.colour))}</strong></p>'
        case Text():
            command = f" <code>{html.escape(block.command)}</code>" if block.command else ""
            return f'<p style="margin: 0.3em 0">{_span(block)}{command}</p>'
        case Table():
            head = _html_row("th", block.header, block.right) if block.header else ""
            body = "".join(_html_row("td", row, block.right) for row in block.rows)
            return f'<table style="margin: 0.5em 0"><thead>{head}</thead><tbody>{body}</tbody></table>'
        case Facts() | Lines() | Quote() | Differences():
            return f'<pre style="margin: 0.5em 0; white-space: pre-wrap">{html.escape(plain([block]))}</pre>'
        case Section():
            title, state = _span(Text(block.title)), " open" if block.shown == "open" else ""
            return f"<details{state}><summary>{title}</summary>{as_html(block.body())}</details>"
        case Series():
            return as_html(_on_a_page(block))
        case Summary():
            return as_html([Heading(block.title), *block.blocks])


def _html_row(tag: str, row: Sequence[str | Text], right: Sequence[int]) -> str:
    cells = (
        f'<{tag} style="text-align: {"right" if number in right else "left"}">{_span(cell)}</{tag}>'
        for number, cell in enumerate(_cells(row))
    )
    return f"<tr>{''.join(cells)}</tr>"


def marked_html(words: "Iterable[Segment]") -> str:
    return "".join(_TAGS[status].format(html.escape(text)) for status, text in words)


def _span(cell: Text) -> str:
    escaped = marked_html(cell.words) or html.escape(safe(cell.text))
    if cell.opens:
        data = " ".join(f'data-{name}="{html.escape(value)}"' for name, value in cell.opens.items())
        return f'<button type="button" disabled {data}>{escaped}</button>'
    return f'<span style="color: {_CSS_COLOURS[cell.colour]}">{escaped}</span>' if cell.colour else escaped


def _cells(row: Sequence[str | Text]) -> Iterator[Text]:
    return (cell if isinstance(cell, Text) else Text(cell) for cell in row)


def _on_a_page(series: Series) -> Iterator[Block]:
    """The names come first, as the last of the sections may not fit."""
    if len(series.sections) > _OPEN:
        yield Text(listed((each.name for each in series.sections), 50))
    yield from series.sections[:_OPEN]
    yield from (replace(each, shown="folded") for each in series.sections[_OPEN:])


def _difference_lines(block: Differences) -> list[str]:
    return [*map(str, block.found[: block.most]), *_more_differences(block)]


def _more_differences(block: Differences) -> list[str]:
    return more(len(block.found) - len(block.found[: block.most]), "and {} more differences")
