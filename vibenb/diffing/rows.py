"""Golden beside output, as rows that a page or a terminal can draw. A long text's read like a pull request."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import Final, Literal, NamedTuple

from msgspec import Struct

from vibenb.diffing.align import Alignment
from vibenb.diffing.differ import Diff, Differ
from vibenb.diffing.difference import Difference
from vibenb.diffing.equality import contrast, equal, preview
from vibenb.diffing.passages import Passage, sentences, text_at
from vibenb.diffing.paths import Item, Steps, format_path
from vibenb.diffing.policy import Policy
from vibenb.diffing.sequences import longest_rising
from vibenb.diffing.word_diff import Segment, edited_words, segments
from vibenb.values import ABSENT, Json, digest
from vibenb.wording import count

Status = Literal["same", "changed", "missing", "new", "moved", "tolerated", "ignored"]

_PAGE: Final = 100
"""Children of one parent that are shown before the rest fold."""
_EXPANDED_WIDTH: Final = 200_000
_ROWS: Final = 400
"""Past this many rows, only what was expanded by id opens."""
_WIDTH: Final = 400
_CONTEXT: Final = 80
_PASSAGE_CONTEXT: Final = 160
"""Characters that stay in sight on each side of a passage."""
_PASSAGE_WIDTH: Final = 4000
_CARRIED: Final = 10_000
"""Texts up to this long go whole with their rows, so that even a saved page can unfold and render them."""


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


class _Node(NamedTuple):
    steps: Steps
    golden: Json
    output: Json
    policy: Policy
    display: Policy
    note: str = ""


def tree(diff: Diff, expanded: Collection[str] = (), *, display: Json = None) -> list[TreeRow]:
    """Rows in reading order. The labels of the schema `display` replace those of the diff's own."""
    return _Builder(diff, expanded, Differ(display) if display else diff.differ).rows


def passage_at(diff: Diff, row: str) -> tuple[Json, Json] | None:
    """The golden's and the output's text, if the row with this id is a passage that differs."""
    for each in diff.differences:
        if each.place and each.id == row:
            golden, output = (v if v is ABSENT else v.strip() or v for v in (each.golden, each.output))
            return golden, output
    return None


def values_at(diff: Diff, row: str, expanded: Collection[str] = ()) -> tuple[Steps, Json, Json] | None:
    """The place of the row with this id, and the golden's and the output's values there."""
    node = _Builder(diff, expanded, diff.differ).nodes.get(row)
    return node and (node.steps, node.golden, node.output)


class _Builder:
    def __init__(self, diff: Diff, expanded: Collection[str], labels: Differ) -> None:
        self.rows: list[TreeRow] = []
        self.nodes: dict[str, _Node] = {}
        self._expanded = set(expanded)
        self._comparison = diff.walk
        self._differences = {(d.steps, d.golden is ABSENT): d for d in diff.differences if not d.place}
        self._passages = diff.passages
        self._in_text: dict[Steps, list[Difference]] = {}
        for each in diff.differences:
            if each.place:
                self._in_text.setdefault(each.steps, []).append(each)
        self._above = {d.steps[:depth] for d in diff.differences for depth in range(len(d.steps))}
        sides = diff.golden, diff.output
        self.add(_Node((), *sides, diff.differ.policy(*sides), labels.policy(*sides)), 0)

    def add(self, node: _Node, depth: int, inherited: Status | None = None) -> None:
        golden, output = node.golden, node.output
        difference = None if inherited else self._differences.get((node.steps, golden is ABSENT))
        status = inherited or (difference.kind if difference else self._status(node))
        path = format_path(node.steps)
        last = node.steps[-1] if node.steps else None
        label = preview(last, _WIDTH)[1:-1] if isinstance(last, str) else format_path(node.steps[-1:])
        row = TreeRow(digest([path, golden is ABSENT]), depth, label + node.note, path, status)
        row.difference, row.section = difference.id if difference else None, node.display.label
        self.nodes[row.id] = node
        asked = row.id in self._expanded
        if node.steps in self._passages and type(golden) is type(output) is str:
            passages, found = self._passages[node.steps], self._in_text.get(node.steps, [])
            self.rows += _prose_rows(row, golden, output, passages, found, self._expanded)
            return
        sides = [side for side in (golden, output) if side is not ABSENT]
        if not (any(sides) and {type(side) for side in sides} in ({dict}, {list})):
            self.rows.append(_leaf(row, golden, output, asked))
            return
        one_sided = len(sides) == 1
        wanted = status in ("changed", "moved", "tolerated") or (
            one_sided and status != "ignored" and preview(sides[0], _CONTEXT).endswith("…")
        )
        opens = asked or not node.steps or (wanted and len(self.rows) < _ROWS)
        row.expandable = not opens
        row.golden, row.output = (_summary(side, opens) for side in (golden, output))
        if node.steps or difference or not opens:
            self.rows.append(row)
            depth += 1
        if opens:
            self._add_children(node, row, depth, status if one_sided else None, unfold=asked)

    def _status(self, node: _Node) -> Status:
        if node.golden is not ABSENT and node.steps in self._above:
            return "changed"
        if equal(node.golden, node.output):
            return "same"
        return (
            "tolerated" if node.policy.covers(node.golden) or node.policy.covers(node.output) else "ignored"
        )

    def _add_children(
        self, node: _Node, parent: TreeRow, depth: int, inherited: Status | None, unfold: bool
    ) -> None:
        quiet, child = self._children(node)
        if inherited:
            quiet = [False] * len(quiet)
        at, room = 0, _PAGE
        shown_until = _PAGE if unfold and parent.status == "same" else 0
        while at < len(quiet):
            end = at
            while at >= shown_until and end < len(quiet) and quiet[end]:
                end += 1
            is_run = end - at > 1
            if at >= shown_until and (is_run or room <= 0):
                end = end if is_run else len(quiet)
                fold = TreeRow(
                    f"{parent.id}:{at}", depth, "", parent.path, "same", folded=end - at, expandable=True
                )
                if fold.id not in self._expanded:
                    unchanged = all(quiet[at:end])
                    fold.label = f"{end - at} {'unchanged' if unchanged else 'more'}"
                    fold.status = "same" if unchanged else inherited or parent.status
                    self.rows.append(fold)
                    at = end
                    continue
                shown_until, room = (min(end, at + _PAGE), room) if is_run else (0, _PAGE)
            self.add(child(at), depth, inherited)
            room -= at >= shown_until
            at += 1

    def _children(self, node: _Node) -> tuple[list[bool], Callable[[int], _Node]]:
        """Which children are unchanged, and the way to each: of a long list, few are ever drawn."""
        steps, golden, output, policy, display, _ = node
        if dict in (type(golden), type(output)):
            ours, theirs = golden or {}, output or {}
            fields = [(name, ours.get(name, ABSENT), theirs.get(name, ABSENT)) for name in ours | theirs]

            def field(at: int) -> _Node:
                name, left, right = fields[at]
                return _Node((*steps, name), left, right, policy.field(name), display.field(name))

            return [equal(left, right) for _, left, right in fields], field

        alignment, displaced = None, set()
        if golden is ABSENT or output is ABSENT or policy.skipped or equal(golden, output):
            places = list(zip_longest(range(len(golden or ())), range(len(output or ())), fillvalue=-1))
        else:
            alignment = self._comparison.align(golden, output, policy)
            order = alignment.order() if policy.ordered else []
            displaced = set(order).difference(order[position] for position in longest_rising(order))
            places = _in_reading_order(alignment)

        def item(at: int) -> _Node:
            i, j = places[at]
            left, right = golden[i] if i >= 0 else ABSENT, output[j] if j >= 0 else ABSENT
            index, value = (i, left) if i >= 0 else (j, right)
            step = alignment.step(index, new=i < 0) if alignment else Item(index)
            note = f" (moved from {i} to {j})" if i in displaced else ""
            return _Node(
                (*steps, step), left, right, policy.item(index, value), display.item(index, value), note
            )

        known = alignment.equal if alignment else ()
        return [
            i >= 0 <= j and i not in displaced and (i in known or equal(golden[i], output[j]))
            for i, j in places
        ], item


def _in_reading_order(alignment: Alignment) -> list[tuple[int, int]]:
    """Each item's index in the golden and in the output; -1 where it has none."""
    following: dict[int, list[tuple[int, int]]] = {}
    for j, after in alignment.anchors().items():
        following.setdefault(after, []).append((-1, j))
    places = following.get(-1, [])
    for i in range(len(alignment.golden)):
        places.append((i, alignment.pairs.get(i, -1)))
        places += following.get(i, ())
    return places


def _summary(value: Json, opened: bool) -> str | None:
    if value is ABSENT:
        return None
    if not opened:
        return preview(value, _WIDTH)
    plural = "" if len(value) == 1 else "s"
    return f"[{len(value)} item{plural}]" if type(value) is list else f"{{{len(value)} field{plural}}}"


def _leaf(row: TreeRow, golden: Json, output: Json, expanded: bool) -> TreeRow:
    width = _EXPANDED_WIDTH if expanded else _WIDTH if row.depth else 10 * _WIDTH
    differs = row.status != "same" and type(golden) is str and type(output) is str
    texts = contrast(golden, output, width) if differs else (preview(golden, width), preview(output, width))
    row.golden, row.output = (
        None if v is ABSENT else t for v, t in zip((golden, output), texts, strict=True)
    )
    row.expandable = not expanded and any(text.endswith("…") or text.startswith('"…') for text in texts)
    if differs and row.status != "ignored":
        row.words = _fitted(segments(golden, output), width)
    return row


def _prose_rows(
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
    if longest <= (_EXPANDED_WIDTH if head.id in expanded else _CARRIED):
        head.texts = [golden, output]
    head.expandable = head.texts is None and longest <= _EXPANDED_WIDTH
    rows, text = [head], _ProseRows(head, output, expanded, carried=longest <= _CARRIED)
    left, at, room = iter(differences), 0, _PAGE
    for number, passage in enumerate(passages):
        if not room:
            fold = text.row(f"more {number}")
            if fold.id not in expanded:
                fold.status, fold.folded, fold.expandable = head.status, len(passages) - number, True
                fold.label = count(fold.folded, "more passage")
                return [*rows, fold]
            room = _PAGE
        rows += text.unchanged(at, passage.output[0][0], after=number > 0, before=True)
        row = text.row(f"passage {number}")
        row.status, row.note = passage.status, passage.note
        if passage.status != "tolerated":
            difference = next(left)
            row.id = row.difference = difference.id
            row.label = difference.name
        row.words = passage_words(
            golden, output, passage, _EXPANDED_WIDTH if row.id in expanded else _PASSAGE_WIDTH
        )
        size = sum(end - start for start, end in passage.golden + passage.output)
        row.expandable = size > 2 * _PASSAGE_WIDTH and row.id not in expanded
        rows.append(row)
        at, room = max(at, passage.output[0][1]), room - 1
    return [*rows, *text.unchanged(at, len(output), after=True, before=False)]


def passage_words(golden: str, output: str, passage: Passage, width: int = _PASSAGE_WIDTH) -> list[Segment]:
    old, new = text_at(golden, passage.golden), text_at(output, passage.output)
    if bool(old.strip()) != bool(new.strip()):
        old, new = old.strip(), new.strip()
    small = len(old) + len(new) <= 2 * _PASSAGE_WIDTH
    return _fitted(iter(edited_words(old, new)) if small else segments(old, new), width)


class _ProseRows:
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
        if last - first <= _PASSAGE_CONTEXT:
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
            yield self.row(f"{start}+{first}", text[first : min(last, first + _EXPANDED_WIDTH)])
            first += _EXPANDED_WIDTH
        yield from [self.row(f"{end}-", text[last:])] * before


def _opening(text: str) -> int:
    """Where the context after a passage ends: with a sentence, if it can."""
    ends = [end for _, end in sentences(text[: _PASSAGE_CONTEXT + 1]) if end <= _PASSAGE_CONTEXT]
    space = text.rfind(" ", 0, _PASSAGE_CONTEXT)
    return ends[0] if ends else space if space > 0 else _PASSAGE_CONTEXT


def _closing(text: str) -> int:
    """Where the context before a passage starts."""
    offset = max(0, len(text) - _PASSAGE_CONTEXT)
    starts = [start for start, _ in sentences(text[offset:]) if start or not offset]
    return offset + (starts[-1] if starts else text[offset:].find(" ") + 1)


def _fitted(found: Iterator[Segment], width: int) -> list[Segment]:
    """All the segments if they are no longer than two texts of this width, else the changes with a little context."""
    start, room = [], 2 * width
    for segment in found:
        start.append(segment)
        if (room := room - len(segment.text)) < 0:
            return list(abridged(chain(start, found), 4 * width))
    return start


def abridged(found: Iterable[Segment], room: int) -> Iterator[Segment]:
    """The changes with a little context, for as long as there is room."""
    for status, text in found:
        if room <= 0:
            yield Segment("same", " …")
            return
        keep = _CONTEXT if status == "same" else max(_CONTEXT, room // 4)
        shown = text if len(text) <= 2 * keep + 3 else f"{text[:keep]} … {text[-keep:]}"
        room -= len(shown)
        yield Segment(status, shown)
