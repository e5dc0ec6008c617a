"""The differences of a whole run, gathered into a few decisions, and the accuracy of each field."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Final, NamedTuple

from msgspec import Struct

from vibenb.diffing.differ import Diff
from vibenb.diffing.difference import Difference, Kind, unpacked
from vibenb.diffing.equality import contrast, fingerprints, preview
from vibenb.diffing.likeness import BY_AN_AMOUNT, REWRITTEN, changed_words, likeness
from vibenb.diffing.paths import ANY_ITEM, Item, Steps, format_path, generalise
from vibenb.diffing.policy import Policy
from vibenb.lazy_re import lazy
from vibenb.values import ABSENT, Json, digest
from vibenb.wording import clip, count

_MIN_SHARE: Final = 0.1
"""A value, or an old -> new pair, is a group of its own once it makes up this much of its pattern."""
_FEW: Final = 5
"""So many list items or unrelated texts are decided one by one."""
_SCALARS: Final = frozenset({str, int, float, bool, type(None)})
_WIDTH: Final = 40
_NEGATION: Final = lazy(r"(?i)\b(no|not|never|none|cannot|without)\b|n['\u2019 ]+t\b")


class Values(NamedTuple):
    """Display text. A side that has no value is None."""

    golden: str | None
    output: str | None
    cases: list[str]

    def __str__(self) -> str:
        return " -> ".join(f"`{side}`" for side in (self.golden, self.output) if side is not None)


@dataclass(frozen=True, slots=True)
class Group:
    """Differences of one sort in one field, across cases, which can be decided together.

    >>> [group.pattern for group in run.groups()]
    ['total']
    """

    id: str
    """Covers the values, so that an id from an earlier listing cannot take a change that was not in it."""
    pattern: str
    kind: Kind
    sentence: str
    cases: list[str]
    count: int
    """Of differences; a case can have several."""
    golden: str | None
    """Display text, where every member has the same old and new value."""
    output: str | None
    path: str = field(repr=False)
    """The pattern, with the key of the list item if all the members are in the same one."""
    how: str = field(repr=False)
    """What the members have in common, such as `by +0.01`. Empty if they have the same values."""
    values: list[Values] = field(repr=False)
    """Each distinct pair: numbers by falling distance, others by falling frequency."""
    members: dict[str, list[str]] = field(repr=False)
    """The ids of the differences, by case."""
    changes: frozenset["_ChangeKey"] = field(repr=False)

    def contains(self, difference: Difference) -> bool:
        """Whether it is one of the group's changes, in whichever case.

        >>> run.groups()[0].contains(vibenb.diff({"total": 118.5}, {"total": 120.0}).differences[0])
        True
        """
        return difference.kind == self.kind and _key(difference) in self.changes


class FieldAccuracy(NamedTuple):
    pattern: str
    matched: int
    """Cases in which every value of this field matched."""
    present: int
    """Cases that have the field on either side."""


class _ChangeKey(NamedTuple):
    path: str
    """With the keys of list items, but not their positions."""
    values: str
    """A digest of the old and the new value."""


class _Change(Struct, frozen=True, gc=False):
    """What is remembered of equal differences."""

    pattern: str
    kind: Kind
    key: _ChangeKey
    golden: str | None
    output: str | None
    likeness: str
    words: str
    """How a text's wording changed."""
    whole_item: bool
    gap: float
    """From the old number to the new."""
    share: float
    """The same, as a part of the old number."""


class _Member(Struct, gc=False):
    case: str
    id: str
    change: _Change


_Subgroup = tuple[str, list[_Member]]
"""What some differences have in common, and those."""


class _Findings(Struct, gc=False):
    """Of one case."""

    present: frozenset[Steps]
    wrong: frozenset[Steps]
    members: list[_Member]


_NOTHING: Final = _Findings(frozenset(), frozenset(), [])


class Grouping:
    """Takes one diff at a time and keeps none of its values, so memory does not grow with the outputs."""

    def __init__(self) -> None:
        self._cases: dict[str, _Findings] = {}
        self._changes: dict[tuple[Kind, _ChangeKey], _Change] = {}
        self._lines: dict[str, tuple[str, _Change]] = {}
        self._shapes: dict[frozenset[Steps], frozenset[Steps]] = {}

    def add(self, case_id: str, diff: Diff | None) -> None:
        """For each case, those with no difference too. A case's later diff, or None, replaces its earlier one."""
        self._cases[case_id] = self._findings(case_id, diff) if diff else _NOTHING

    def add_packed(self, case_id: str, lines: list[str]) -> None:
        """By its packed differences alone, which is much faster but adds nothing to `accuracy`."""
        members = []
        for line in lines:
            if (known := self._lines.get(line)) is None:
                known = self._lines[line] = self._noted(unpacked(line))
            members.append(_Member(case_id, *known))
        self._cases[case_id] = _Findings(_NOTHING.present, _NOTHING.wrong, members)

    def groups(self) -> list[Group]:
        """Each difference is in exactly one group. The groups with the most cases come first."""
        members = chain.from_iterable(each.members for each in self._cases.values())
        fields = _by(members, lambda change: (change.pattern, change.kind))
        groups = [_group(how, part) for each in fields for how, part in _split(each) if part]
        return sorted(groups, key=lambda group: (-len(group.cases), group.pattern, group.sentence, group.id))

    def accuracy(self) -> list[FieldAccuracy]:
        """The least accurate fields first. Ignored fields are left out."""
        present, wrong = Counter[Steps](), Counter[Steps]()
        for shapes, cases in Counter((each.present, each.wrong) for each in self._cases.values()).items():
            present.update(dict.fromkeys(shapes[0], cases))
            wrong.update(dict.fromkeys(shapes[1], cases))
        fields = [FieldAccuracy(format_path(steps), n - wrong[steps], n) for steps, n in present.items()]
        return sorted(fields, key=lambda row: (row.matched / row.present, row.pattern))

    def _findings(self, case_id: str, diff: Diff) -> _Findings:
        present: set[Steps] = set()
        wrong: set[Steps] = set()
        members = []
        _fields([diff.golden, diff.output], (), diff.differ.policy(diff.golden, diff.output), present)
        for difference in diff.differences:
            members.append(_Member(case_id, *self._noted(difference)))
            if difference.kind != "moved":
                _fields([difference.golden, difference.output], generalise(difference.steps), None, wrong)
        return _Findings(self._shared(present), self._shared(wrong & present), members)

    def _noted(self, difference: Difference) -> tuple[str, _Change]:
        key = _key(difference)
        if (change := self._changes.get((difference.kind, key))) is None:
            change = self._changes[difference.kind, key] = _change(difference, key)
        return difference.id, change

    def _shared(self, fields: set[Steps]) -> frozenset[Steps]:
        shape = frozenset(fields)
        return self._shapes.setdefault(shape, shape)


def _key(difference: Difference) -> _ChangeKey:
    steps = [ANY_ITEM if isinstance(s, Item) and s.field is None else s for s in difference.steps]
    return _ChangeKey(format_path(steps), digest(fingerprints([difference.sides])[0].decode()))


def _change(difference: Difference, key: _ChangeKey) -> _Change:
    sort, gap, share = likeness(difference), 0.0, 0.0
    if sort == BY_AN_AMOUNT and max(abs(difference.golden), abs(difference.output)) < 1e300:
        gap = float(f"{difference.output - difference.golden:.6g}")  # The other digits are rounding errors.
        share = gap / (abs(difference.golden) or 1)
    in_list = bool(difference.steps) and isinstance(difference.steps[-1], Item)
    whole_item = in_list and difference.kind in ("new", "missing")
    golden, output = _shown(difference.golden, difference.output)
    words = changed_words(difference, sort)
    return _Change(
        difference.pattern, difference.kind, key, golden, output, sort, words, whole_item, gap, share
    )


def _shown(golden: Json, output: Json) -> tuple[str | None, str | None]:
    """Two texts lose their quotes, unless that would hide how they differ."""
    if golden is ABSENT:
        return None, preview(output, 2 * _WIDTH)
    if output is ABSENT:
        return preview(golden, 2 * _WIDTH), None
    golden, output = contrast(golden, output, _WIDTH)
    bare = golden[1:].removesuffix('"'), output[1:].removesuffix('"')
    if golden[0] == output[0] == '"' and all(text and text == text.strip() for text in bare):
        return bare
    return golden, output


def _by(members: Iterable[_Member], trait: Callable[[_Change], object]) -> list[list[_Member]]:
    found: dict[object, list[_Member]] = defaultdict(list)
    for member in members:
        found[trait(member.change)].append(member)
    return list(found.values())


def _frequent(
    members: list[_Member], trait: Callable[[_Change], object], share: float = _MIN_SHARE
) -> tuple[list[list[_Member]], list[_Member]]:
    """The sets with one trait that span several cases and this share of the members, and the rest."""
    least = share * len(members)
    parts = [part for part in _by(members, trait) if len(part) >= least and part[0].case != part[-1].case]
    if sum(map(len, parts)) == len(members):
        return parts, []
    taken = {trait(part[0].change) for part in parts}
    return parts, [member for member in members if trait(member.change) not in taken]


def _values(change: _Change) -> str:
    return change.key.values


def _split(members: list[_Member]) -> Iterator[_Subgroup]:
    """The differences of one kind in one field, in parts that can each be judged by a few examples."""
    if members[0].change.kind == "changed" or members[0].change.whole_item:
        same, members = _frequent(members, _values)
        yield from (("", part) for part in same)
    for alike in _by(members, lambda change: change.likeness):
        # Where most of them are in one item of a list, those in other items are another matter.
        usual, others = _frequent(alike, lambda change: change.key.path, 0.51)
        for part in filter(None, (*usual, others)):
            yield from _split_alike(part)


def _split_alike(members: list[_Member]) -> Iterator[_Subgroup]:
    first = members[0].change
    if first.likeness == BY_AN_AMOUNT:
        yield from _by_size(members)
    elif (first.whole_item or first.likeness == REWRITTEN) and len(each := _by(members, _values)) <= _FEW:
        yield from (("", part) for part in each)
    elif first.likeness == REWRITTEN:
        same, rest = _frequent(members, lambda change: change.output)
        yield from ((f"to `{part[0].change.output}`", part) for part in same)
        yield from _by_words(rest)
    elif first.words:
        yield from _by_words(members)
    else:
        yield first.likeness, members


def _by_words(members: list[_Member]) -> Iterator[_Subgroup]:
    """Texts in which the same words changed. Many that each changed in their own way make one part."""
    parts = _by(members, lambda change: change.words)
    lone = [part[0] for part in parts if len(part) == 1 and not _NEGATION.search(part[0].change.words)]
    if len(lone) > _FEW:
        mixed = {member.change.words for member in lone}
        parts = [part for part in parts if part[0].change.words not in mixed]
        yield REWRITTEN if lone[0].change.likeness == REWRITTEN else "in different words each", lone
    yield from ((clip(part[0].change.words, 2 * _WIDTH), part) for part in parts)


def _by_size(members: list[_Member]) -> Iterator[_Subgroup]:
    """By distance or by percentage, whichever makes fewer parts."""
    by_gap = list(_bands(members, lambda change: abs(change.gap)))
    by_share = list(_bands(members, lambda change: abs(change.share)))
    for part in min(by_gap, by_share, key=len):
        gaps = _span([member.change.gap for member in part], 6, "")
        shares = _span([member.change.share * 100 for member in part], 3, "%")
        steady_share = len(shares) < len(gaps)
        yield f"by {' to '.join(shares if steady_share else gaps)}", part


def _span(numbers: list[float], digits: int, unit: str) -> list[str]:
    """The least and the greatest, or one of them if they round alike."""
    rounded = (float(f"{each:.{digits}g}") for each in (min(numbers), max(numbers)))
    return list(dict.fromkeys(f"{each:+,.10g}{unit}" for each in rounded))


def _bands(members: list[_Member], size: Callable[[_Change], float]) -> Iterator[list[_Member]]:
    """Those near the median size; then likewise the far larger ones, and the far smaller."""
    if not members:
        return
    sizes = sorted(size(member.change) for member in members)
    median = sizes[(len(sizes) - 1) // 2]
    reach = 4 if len(sizes) > 2 else 10  # Of two, neither is the usual one.
    low, high = sizes[bisect_left(sizes, median / 100)], sizes[bisect_right(sizes, median * reach) - 1]
    yield [member for member in members if low <= size(member.change) <= high]
    yield from _bands([member for member in members if size(member.change) > high], size)
    yield from _bands([member for member in members if size(member.change) < low], size)


def _group(how: str, members: list[_Member]) -> Group:
    first, ids = members[0].change, defaultdict(list)
    for member in members:
        ids[member.case].append(member.id)
    pairs = sorted(_by(members, _values), key=lambda part: (-abs(part[0].change.gap), -len(part)))
    values = [
        Values(part[0].change.golden, part[0].change.output, list({each.case: None for each in part}))
        for part in pairs
    ]
    keys = frozenset(member.change.key for member in members)
    path = first.key.path if len({key.path for key in keys}) == 1 else first.pattern
    one_change = len(values) == 1 and first.kind == "changed"
    if len(values) == 1:
        how, what = "", f": {values[0]}" if one_change else f" {first.kind}: {values[0]}"
    else:
        what = f" {first.kind} {how}".rstrip()
    return Group(
        id=digest([first.kind, sorted(map(list, keys))])[:10],
        pattern=first.pattern,
        kind=first.kind,
        sentence=f"`{path}`{what} in {count(len(ids), 'case')}",
        cases=list(ids),
        count=len(members),
        golden=first.golden if one_change else None,
        output=first.output if one_change else None,
        path=path,
        how=how,
        values=values,
        members=dict(ids),
        changes=keys,
    )


def _fields(values: list[Json], steps: Steps, policy: Policy | None, found: set[Steps]) -> None:
    """Collect the patterns of the leaves that are compared, of values that all lie at one pattern."""
    if policy and policy.skipped:
        return
    policy = None if policy and policy.counts_all else policy
    fields: dict[str, list[Json]] = defaultdict(list)
    items: dict[Policy | None, list[Json]] = defaultdict(list)
    for value in values:
        if type(value) is dict and value:
            for name, child in value.items():
                fields[name].append(child)
        elif type(value) is list and value:
            for index, child in enumerate(value):
                items[policy and policy.item(index, child)].append(child)
        elif value is not ABSENT and not (policy and policy.ignored):
            found.add(steps)
    for name, children in fields.items():
        if policy or not _SCALARS.issuperset(map(type, children)):
            _fields(children, (*steps, name), policy and policy.field(name), found)
        else:
            found.add((*steps, name))
    for below, children in items.items():
        _fields(children, (*steps, ANY_ITEM), below, found)
