"""A long text's diff as rows that read like a pull request: each passage, a little context, and the rest folded."""

from collections.abc import Collection, Iterator, Sequence
from typing import Final

from vibenb.diffing.difference import Difference
from vibenb.diffing.passages import Passage, sentences, text_at
from vibenb.diffing.tree_row import EXPANDED_WIDTH, PAGE, TreeRow, fitted
from vibenb.diffing.word_diff import Segment, edited_words, segments
from vibenb.wording import count

_CONTEXT: Final = 160
"""Characters that stay in sight on each side of a passage."""
_WIDTH: Final = 4000
_CARRIED: Final = 10_000
"""Texts up to this long go whole with their rows, so that even a saved page can unfold and render them."""


def prose_rows(
    head: TreeRow,
    golden: str,
    output: str,
    passages: Sequence[Passage],
    differences: Sequence[Difference],
    expanded: Collection[str],
) -> list[TreeRow]:
    """`head`, which names the text, and the rows below it. They follow the output's order."""
    longest = max(len(golden), len(output))
    head.status = "changed" if differences else "tolerated"
    if longest <= (EXPANDED_WIDTH if head.id in expanded else _CARRIED):
        head.texts = [golden, output]
    head.expandable = head.texts is None and longest <= EXPANDED_WIDTH
    rows, text = [head], _Text(head, output, expanded, carried=longest <= _CARRIED)
    left, at, room = iter(differences), 0, PAGE
    for number, passage in enumerate(passages):
        if not room:
            fold = text.row(f"more {number}")
            if fold.id not in expanded:
                fold.status, fold.folded, fold.expandable = head.status, len(passages) - number, True
                fold.label = count(fold.folded, "more passage")
                return [*rows, fold]
            room = PAGE
        rows += text.unchanged(at, passage.output[0][0], after=number > 0, before=True)
        row = text.row(f"passage {number}")
        row.status, row.note = passage.status, passage.note
        if passage.status != "tolerated":
            difference = next(left)
            row.id = row.difference = difference.id
            row.label = difference.name
        row.words = passage_words(golden, output, passage, EXPANDED_WIDTH if row.id in expanded else _WIDTH)
        size = sum(end - start for start, end in passage.golden + passage.output)
        row.expandable = size > 2 * _WIDTH and row.id not in expanded
        rows.append(row)
        at, room = max(at, passage.output[0][1]), room - 1
    return [*rows, *text.unchanged(at, len(output), after=True, before=False)]


def passage_words(golden: str, output: str, passage: Passage, width: int = _WIDTH) -> list[Segment]:
    old, new = text_at(golden, passage.golden), text_at(output, passage.output)
    if bool(old.strip()) != bool(new.strip()):
        old, new = old.strip(), new.strip()
    small = len(old) + len(new) <= 2 * _WIDTH
    return fitted(iter(edited_words(old, new)) if small else segments(old, new), width)


class _Text:
    def __init__(self, head: TreeRow, output: str, expanded: Collection[str], *, carried: bool) -> None:
        self._head, self._output, self._expanded, self._carried = head, output, expanded, carried

    def row(self, name: str, text: str = "") -> TreeRow:
        head, words = self._head, [Segment("same", text.strip())] if text else None
        depth = head.depth + bool(head.label.strip("$"))
        return TreeRow(f"{head.id}:{name}", depth, "", head.path, "same", words=words, prose=True)

    def unchanged(self, start: int, end: int, *, after: bool, before: bool) -> Iterator[TreeRow]:
        """The text that comes after a passage, before one, or both."""
        text = self._output[start:end].strip()
        first = _opening(text) if after else 0
        last = _closing(text) if before else len(text)
        if last - first <= _CONTEXT:
            yield from [self.row(f"{start}", text)] * bool(text)
            return
        yield from [self.row(f"{start}", text[:first])] * after
        while first < last:
            fold = self.row(f"{start}+{first}", text[first:last] if self._carried else "")
            if fold.id not in self._expanded:
                fold.folded, fold.expandable = len(text[first:last].split()) or 1, True
                fold.label = count(fold.folded, "unchanged word")
                yield fold
                break
            yield self.row(f"{start}+{first}", text[first : min(last, first + EXPANDED_WIDTH)])
            first += EXPANDED_WIDTH
        yield from [self.row(f"{end}-", text[last:])] * before


def _opening(text: str) -> int:
    """Where the context after a passage ends: with a sentence, if it can."""
    ends = [end for _, end in sentences(text[: _CONTEXT + 1]) if end <= _CONTEXT]
    space = text.rfind(" ", 0, _CONTEXT)
    return ends[0] if ends else space if space > 0 else _CONTEXT


def _closing(text: str) -> int:
    """Where the context before a passage starts."""
    offset = max(0, len(text) - _CONTEXT)
    starts = [start for start, _ in sentences(text[offset:]) if start or not offset]
    return offset + (starts[-1] if starts else text[offset:].find(" ") + 1)
