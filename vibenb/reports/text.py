"""Laying out text for a terminal, such that nothing a model or a case says can act as a control sequence."""

import shlex
import unicodedata
from collections.abc import Iterable, Sequence

import click

from vibenb.lazy_re import lazy
from vibenb.wording import clip, more

_CONTROL = lazy("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_CI_COMMAND = lazy(r"^(\s*:)(?=:)|(#)(?=#(?:vso|teamcity)?\[)")


class Styled(str):
    """Text that is safe already, and may hold our own colours."""

    __slots__ = ()


def safe(text: str, width: int | None = None) -> str:
    """One line, with control characters spelt out, cut to `width`. A CI log will not take it for a command."""
    if isinstance(text, Styled):
        return text
    cut = text if width is None else clip(text, width)
    spelt = _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), cut)
    return _CI_COMMAND.sub(lambda match: f"{match[0]} ", spelt)


def safe_lines(text: str) -> str:
    """Like `safe`, but keeping line breaks."""
    return "\n".join(safe(line) for line in text.split("\n"))


def error_text(message: str) -> str:
    """An error as it is shown. One that quotes the user's code may quote a key."""
    from vibenb.providers.secrets import process_scrubber

    return safe_lines(process_scrubber().text(message))


def styled(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> Styled:
    """`click.echo` drops the colour where the stream is not a terminal."""
    return Styled(click.style(safe(text), fg=colour, bold=bold or None, dim=dim or None))


def first_lines(text: str, most: int | None = None, width: int | None = None) -> list[str]:
    """Each is safe, and the last says how many are left out."""
    lines = text.rstrip("\n").split("\n")
    shown = [safe(line, width) for line in lines[:most]]
    return shown + more(len(lines) - len(shown), "… {} more lines")


def command(*words: str) -> str:
    """An `nbvibe` command that is safe to paste."""
    return safe(shlex.join(["nbvibe", *words]))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[int] = ()) -> list[str]:
    """Aligned columns. `right` lists those that hold numbers."""
    grid: list[list[str]] = [
        [styled(name, bold=True) for name in header],
        *([safe(cell) for cell in row] for row in rows),
    ]
    sizes = [[width_of(cell) for cell in row] for row in grid]
    widths = [max(column) for column in zip(*sizes, strict=True)]
    lines = []
    for row, row_sizes in zip(grid, sizes, strict=True):
        gaps = [" " * (width - size) for width, size in zip(widths, row_sizes, strict=True)]
        cells = (gaps[n] + cell if n in right else cell + gaps[n] for n, cell in enumerate(row))
        lines.append("  ".join(cells).rstrip())
    return lines


def width_of(cell: str) -> int:
    text = click.unstyle(cell) if isinstance(cell, Styled) else cell
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text
    )
