"""One row of a diff as it is drawn, and cutting its words to a size that can be."""

from collections.abc import Iterator
from itertools import chain
from typing import Final, Literal

from msgspec import Struct

from vibenb.diffing.word_diff import Segment

Status = Literal["same", "changed", "missing", "new", "moved", "tolerated", "ignored"]

PAGE: Final = 100
"""Children of one parent that are shown before the rest fold."""
EXPANDED_WIDTH: Final = 200_000
_CONTEXT: Final = 80


class TreeRow(Struct, omit_defaults=True):
    """`msgspec.to_builtins` makes it JSON, without the fields that are at their default."""

    id: str
    depth: int
    label: str
    path: str
    status: Status
    """A list or object with a difference somewhere inside is `changed`, and has no `difference` itself."""
    golden: str | None = None
    """As JSON text, so that big integers survive and "1" is not 1. None where that side is absent."""
    output: str | None = None
    difference: str | None = None
    """The id of the difference that this row stands for."""
    words: list[Segment] | None = None
    section: str | None = None
    """The schema's label for this place."""
    folded: int = 0
    """How many rows this one stands for, if it is a fold such as `12 unchanged`."""
    expandable: bool = False
    """Passing this row's id in `expanded` shows more."""
    prose: bool = False
    """One of the rows of a text that is divided into passages. Its `words` hold both sides."""
    note: str = ""
    """Why a passage has its status."""
    texts: list[str] | None = None
    """On the row that heads such a text: the golden and the output, whole, unless they are very long."""


def fitted(found: Iterator[Segment], width: int) -> list[Segment]:
    """All the segments if they are no longer than two texts of this width, else the changes with a little context."""
    start, room = [], 2 * width
    for segment in found:
        start.append(segment)
        if (room := room - len(segment.text)) < 0:
            return list(_abridged(chain(start, found), 4 * width))
    return start


def _abridged(found: Iterator[Segment], room: int) -> Iterator[Segment]:
    """The changes with a little context, for as long as there is room."""
    for status, text in found:
        if room <= 0:
            yield Segment("same", " …")
            return
        keep = _CONTEXT if status == "same" else max(_CONTEXT, room // 4)
        shown = text if len(text) <= 2 * keep + 3 else f"{text[:keep]} … {text[-keep:]}"
        room -= len(shown)
        yield Segment(status, shown)
