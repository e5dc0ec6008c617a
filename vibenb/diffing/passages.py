"""The passages in which two texts differ, and taking some of them into the golden text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain
from typing import Final, Literal, NamedTuple

from vibenb.diffing.sequences import common_blocks, longest_rising
from vibenb.lazy_re import lazy

LONG: Final = 160
"""An output of up to so many characters is decided as one value."""
_ALIKE: Final = 60
"""The similarity, of 100, from which one sentence counts as an edit of another."""
_COMPARED: Final = 400
# A sentence ends at a line's end or at a stop, but not at a list item's number or before a small letter.
_SENTENCE: Final = lazy(
    r"""(?=\S)(?:\d{1,3}\.[ \t])?(?:[^\n.!?。\uff01\uff1f]++|[.!?]++(?!["'”’)*_]*+\s++(?![a-z])))*+"""
    r"""(?:[.!?。\uff01\uff1f]++["'”’)*_]*+)?"""
)

Span = tuple[int, int]
"""The start and the end of a slice of a text."""


class Edit(NamedTuple):
    """Puts `text` in the place of `golden[start:end]`."""

    start: int
    end: int
    text: str


class Passage(NamedTuple):
    """A stretch of the golden text and its counterpart in the output. Either may be in several pieces.

    A side that has nothing is one empty span, at the place where it would stand.
    """

    status: Literal["changed", "missing", "new", "tolerated"]
    golden: tuple[Span, ...]
    output: tuple[Span, ...]
    note: str = ""
    """Why it has this status, for the reviewer."""
    edits: tuple[Edit, ...] = ()
    """What taking it does to the golden, if that is more than to put the output's text in the golden's spans."""


Decided = Callable[[str, str], Sequence[Passage] | None]
"""Gives the passages of a golden text and an output text from decisions made earlier, or None if there are none."""


class Place(NamedTuple):
    """Where a passage is: in which two texts, and how it is taken."""

    golden: str
    output: str
    passage: Passage
    number: int
    """Among the differences of this text, from 1."""

    def edits(self, text: str) -> Sequence[Edit]:
        """Those that put `text` in the passage's place."""
        first, *others = self.passage.golden
        if not self.passage.edits:
            return [Edit(*first, text), *(Edit(*span, "") for span in others)]
        if text == text_at(self.output, self.passage.output):
            return self.passage.edits
        # Written by hand: it stands where the output's text would have, or else where the golden's does.
        carrier = max(self.passage.edits, key=lambda edit: len(edit.text.strip()))
        if not carrier.text.strip():
            return [Edit(*first, text), *(Edit(*span, "") for span in others)]
        written = carrier._replace(text=spaced_like(text, carrier.text))
        return [written if edit is carrier else edit for edit in self.passage.edits]


def text_at(text: str, spans: Iterable[Span]) -> str:
    return " ".join(text[start:end] for start, end in spans)


def spaced_like(text: str, model: str) -> str:
    """`text`, set off from its neighbours by the white space around `model` where it brings none of its own."""
    if not text.strip() or not model.strip():
        return text
    before, after = model[: len(model) - len(model.lstrip())], model[len(model.rstrip()) :]
    return before * (not text[0].isspace()) + text + after * (not text[-1].isspace())


def with_edits(golden: str, taken: Iterable[tuple[Place, str]]) -> str:
    """The golden with each text in its passage's place, whatever order they are given in."""
    edits = {
        (start, end, place.number, new) for place, text in taken for start, end, new in place.edits(text)
    }
    parts: list[list[str]] = [[]]  # Divided where two removals claim one gap, and so leave one too many.
    at = 0
    for start, end, _, new in sorted(edits):
        if start < at and not new:
            parts.append([])
        parts[-1] += golden[at:start], new
        at = max(at, end)
    parts[-1].append(golden[at:])
    texts = [*map("".join, parts)]
    return reduce(_closed_up, [*filter(None, texts[1:-1]), *texts[1:][-1:]], texts[0])


def _closed_up(before: str, after: str) -> str:
    """Of the white space on the two sides of what was removed, the wider stays. At an end, the outer does."""
    left, right = before.rstrip(), after.lstrip()
    gaps = before[len(left) :], after[: len(after) - len(right)]
    gap = max(gaps, key=lambda each: each.count("\n")) if left and right else gaps[bool(left)]
    return left + (gap or " " * bool(left and right and any(gaps))) + right


def sentences(text: str) -> list[Span]:
    """Sentences and lines, without the white space between them."""
    return [(found.start(), found.start() + len(found[0].rstrip())) for found in _SENTENCE.finditer(text)]


def split(golden: str, output: str) -> Iterator[Passage]:
    """Each edited sentence, and each stretch that was dropped, added or rewritten. Taking all gives the output."""
    old, new = sentences(golden), sentences(output)
    a, b = [golden[start:end] for start, end in old], [output[start:end] for start, end in new]
    i = j = 0
    for x, y in _partners(a, b):
        if golden[i : old[x][0]] != output[j : new[y][0]]:
            yield _between(golden, output, (i, old[x][0]), (j, new[y][0]))
        if a[x] != b[y]:
            yield Passage("changed", (old[x],), (new[y],))
        i, j = old[x][1], new[y][1]
    if golden[i:] != output[j:]:
        yield _between(golden, output, (i, len(golden)), (j, len(output)))


def _between(golden: str, output: str, old: Span, new: Span) -> Passage:
    """What lies between two pairs of sentences, less the white space that both sides start or end with."""
    (i, x), (j, y) = old, new
    while i < x and j < y and golden[i] == output[j] and golden[i].isspace():
        i, j = i + 1, j + 1
    while i < x and j < y and golden[x - 1] == output[y - 1] and golden[x - 1].isspace():
        x, y = x - 1, y - 1
    had, has = bool(golden[i:x].strip()), bool(output[j:y].strip())
    return Passage("changed" if had == has else "new" if has else "missing", ((i, x),), ((j, y),))


def _partners(a: list[str], b: list[str]) -> Iterator[tuple[int, int]]:
    """The indexes of equal sentences and, between those, of alike ones."""
    i = j = 0
    for x, y, size in chain(common_blocks(a, b), [(len(a), len(b), 0)]):
        if x > i and y > j:
            yield from ((i + left, j + right) for left, right in _alike(a[i:x], b[j:y]))
        yield from zip(range(x, x + size), range(y, y + size), strict=True)
        i, j = x + size, y + size


def _alike(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """Each sentence looks for its best partner near its own place, so the work grows only with the length."""
    from rapidfuzz import fuzz, process

    reach = len(b) // len(a) + (20 if len(a) < 1000 else 3)
    outwards = sorted(range(-reach, reach + 1), key=abs)  # Of equally good partners, the nearest wins.
    starts = [text[:_COMPARED] for text in b]
    best: dict[int, tuple[float, int]] = {}
    for i, text in enumerate(a):
        middle = i * len(b) // len(a)
        near = {j: starts[j] for step in outwards if 0 <= (j := middle + step) < len(b)}
        found = process.extractOne(text[:_COMPARED], near, scorer=fuzz.ratio, score_cutoff=_ALIKE)
        if found and found[1] > best.get(found[2], (0, 0))[0]:
            best[found[2]] = found[1], i
    pairs = sorted((i, j) for j, (_, i) in best.items())
    return [pairs[position] for position in longest_rising([j for _, j in pairs])]
