"""Writing GitHub Markdown, such that nothing a model or a case says can act as markup, a link or a mention."""

import re
from collections.abc import Iterable, Sequence

from vibenb.lazy_re import lazy
from vibenb.reports.text import first_lines, safe

_MARKUP = lazy(r"[\\`*~\[\]<>&|$#!]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?=\s|$)")
# GitHub finds mentions, references, addresses and emoji after it has undone escapes, so these are split instead.
_LINKED = lazy(
    r"(?<=@)(?=\w)|(?<=#)(?=\d)|(?<=\bGH-)(?=\d)|(?<=:)(?=//|(?!\d\d:)[\w+-]+:)|(?<=www)(?=\.)", re.I
)
_ZERO_WIDTH_SPACE = "&#8203;"


def text(content: str, width: int | None = None) -> str:
    """One line that reads as it is written, in a paragraph, heading, list or table."""
    pieces = _LINKED.split(safe(content, width).strip())
    return _ZERO_WIDTH_SPACE.join(_MARKUP.sub(lambda match: f"&#{ord(match[0])};", piece) for piece in pieces)


def code(content: str, width: int | None = None) -> str:
    """One line as a code span."""
    line = safe(content, width)
    ticks = _longer_than_any(line, 1)
    pad = " " if line.strip() and (line[0] in "` " or line[-1] in "` ") else ""
    return f"{ticks}{pad}{line or ' '}{pad}{ticks}"


def fence(
    content: str, language: str = "text", most_lines: int | None = None, width: int | None = None
) -> str:
    """A code block that its content cannot close."""
    body = "\n".join(first_lines(content, most_lines, width))
    ticks = _longer_than_any(body, 3)
    return f"{ticks}{language}\n{body}\n{ticks}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[int] = ()) -> str:
    """The cells are Markdown already, from `text` or `code`. `right` lists the columns that hold numbers."""
    rule = ["--:" if number in right else "---" for number in range(len(header))]
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, rule, *rows))
    return "\n".join(f"| {line} |" for line in lines)


def details(summary: str, body: str) -> str:
    """Folded Markdown, under a line of plain text."""
    return f"<details><summary>{text(summary)}</summary>\n\n{body}\n\n</details>"


def _longer_than_any(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])
