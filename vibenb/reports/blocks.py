"""A short report as plain blocks, so that it is composed once and drawn for a terminal, as Markdown or as HTML."""

import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final

import click

from vibenb.reports import md, text
from vibenb.reports.text import safe, styled


@dataclass(frozen=True)
class Text:
    """A paragraph, or a table's cell."""

    text: str
    colour: str | None = None
    command: str = ""
    """What to type next. It follows the text."""
    ticked: bool = False
    """What stands between backticks is code."""


@dataclass(frozen=True)
class Heading:
    text: str
    colour: str | None = None


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Text]]
    right: Sequence[int] = ()
    """The columns that hold numbers."""


@dataclass(frozen=True)
class Lines:
    """Laid out for a fixed-width font, from `text.safe` and `text.styled`."""

    lines: Sequence[str]


Block = Text | Heading | Table | Lines

_CSS_COLOURS: Final = {
    "green": "var(--jp-success-color1, #2e7d32)",
    "red": "var(--jp-error-color1, #c62828)",
    "yellow": "var(--jp-warn-color0, #b26a00)",
    "magenta": "#ab47bc",
}


def problems(messages: Iterable[str]) -> Iterator[Text]:
    return (Text(line, "magenta") for message in messages for line in message.split("\n"))


def terminal(blocks: Iterable[Block]) -> str:
    """Paragraphs follow each other closely; all else is set apart."""
    lines: list[str] = []
    before: Block | None = None
    for block in blocks:
        close = isinstance(before, Heading) or (isinstance(before, Text) and isinstance(block, Text))
        if before and not close:
            lines.append("")
        lines += _terminal(block)
        before = block
    return "\n".join(lines)


def plain(blocks: Iterable[Block]) -> str:
    return click.unstyle(terminal(blocks))


def _terminal(block: Block) -> Sequence[str]:
    match block:
        case Heading():
            return [styled(block.text, block.colour, bold=True)]
        case Text():
            return [_painted(block) + (f" {block.command}" if block.command else "")]
        case Table():
            return text.table(
                block.header, ([*map(_painted, _cells(row))] for row in block.rows), block.right
            )
        case Lines():
            return block.lines


def _painted(cell: Text) -> str:
    return styled(cell.text, cell.colour) if cell.colour else text.Styled(safe(cell.text))


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_markdown, blocks))


def _markdown(block: Block) -> str:
    match block:
        case Heading():
            return f"### {md.text(block.text)}"
        case Text():
            return md.text(block.text) + (f" {md.code(block.command)}" if block.command else "")
        case Table():
            rows = ([_markdown_cell(cell) for cell in _cells(row)] for row in block.rows)
            return md.table(block.header, rows, block.right)
        case Lines():
            return md.fence(click.unstyle("\n".join(block.lines)))


def _markdown_cell(cell: Text) -> str:
    if not cell.ticked or "``" in cell.text:
        return md.text(cell.text)
    pieces = enumerate(cell.text.split("`"))
    return "".join(
        md.code(piece) if n % 2 else " ".join(map(md.text, piece.split(" "))) for n, piece in pieces
    )


def as_html(blocks: Iterable[Block]) -> str:
    """For a notebook's output. The classes keep MathJax from reading two prices as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, blocks))}</div>'


def _html(block: Block) -> str:
    match block:
        case Heading():
            return f'<p style="margin: 0.8em 0 0.3em"><strong>{_span(Text(block.text, block.colour))}</strong></p>'
        case Text():
            command = f" <code>{html.escape(block.command)}</code>" if block.command else ""
            return f'<p style="margin: 0.3em 0">{_span(block)}{command}</p>'
        case Table():
            head = _html_row("th", block.header, block.right)
            body = "".join(_html_row("td", row, block.right) for row in block.rows)
            return f'<table style="margin: 0.5em 0"><thead>{head}</thead><tbody>{body}</tbody></table>'
        case Lines():
            lines = html.escape(click.unstyle("\n".join(block.lines)))
            return f'<pre style="margin: 0.5em 0; white-space: pre-wrap">{lines}</pre>'


def _html_row(tag: str, row: Sequence[str | Text], right: Sequence[int]) -> str:
    cells = (
        f'<{tag} style="text-align: {"right" if number in right else "left"}">{_span(cell)}</{tag}>'
        for number, cell in enumerate(_cells(row))
    )
    return f"<tr>{''.join(cells)}</tr>"


def _span(cell: Text) -> str:
    escaped = html.escape(safe(cell.text))
    return f'<span style="color: {_CSS_COLOURS[cell.colour]}">{escaped}</span>' if cell.colour else escaped


def _cells(row: Sequence[str | Text]) -> Iterator[Text]:
    return (cell if isinstance(cell, Text) else Text(cell) for cell in row)
