"""Which statements of two texts belong together, whatever their order and however they are split or joined."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from vibenb.diffing.sequences import one_to_one
from vibenb.meaning.quantities import canonical
from vibenb.meaning.statements import Statement
from vibenb.meaning.words import Index, features, terms

_CANDIDATES = 5
_LEAST_LIKENESS = 0.2
_MOST_CHARACTERS = 1600
"""A group stops growing here, so that it stays one thing to review and fits the local model."""


@dataclass(eq=False)
class Group:
    """Statements that are about the same thing. One side is empty where the other text has no counterpart."""

    golden: list[Statement]
    output: list[Statement]
    equal: bool = False

    def surplus(self) -> tuple[set[str], set[str]]:
        """The words that only the golden's side has, and those that only the output's has."""
        old, new = (
            {term for each in side for term in terms(each.plain) if term.isalpha()}
            for side in (self.golden, self.output)
        )
        return old - new, new - old


def align(golden: list[Statement], output: list[Statement]) -> list[Group]:
    """Groups that hold every statement once."""
    groups: list[Group] = []
    keys: list[Callable[[Statement], Hashable]] = [
        lambda each: (each.key, each.under, each.about),
        lambda each: (each.key, each.under),
        lambda each: each.key,
    ]
    old, new = golden, output
    for key in keys:
        groups += _equal(old, new, key)
        old, new = left_over(old, new, groups)
    alike = _alike(old, new)
    old, new = left_over(old, new, alike)
    groups += _joined(alike + [Group([each], []) for each in old] + [Group([], [each]) for each in new])
    return _paired_by_place(golden, output, groups)


def left_over(
    golden: list[Statement], output: list[Statement], groups: list[Group]
) -> tuple[list[Statement], list[Statement]]:
    old = {each for group in groups for each in group.golden}
    new = {each for group in groups for each in group.output}
    return [each for each in golden if each not in old], [each for each in output if each not in new]


def _equal(
    golden: list[Statement], output: list[Statement], key: Callable[[Statement], Hashable]
) -> list[Group]:
    waiting: dict[Hashable, deque[Statement]] = defaultdict(deque)
    for each in golden:
        waiting[key(each)].append(each)
    return [Group([same.popleft()], [each], equal=True) for each in output if (same := waiting[key(each)])]


def _alike(golden: list[Statement], output: list[Statement]) -> list[Group]:
    """One to one, the most alike first."""
    old, new = ([features(canonical(each.plain)) for each in side] for side in (golden, output))
    index = Index(old)
    candidates = []
    for j, wanted in enumerate(new):
        for i in index.nearest(wanted, _CANDIDATES):
            likeness = 2 * len(old[i] & wanted) / (len(old[i]) + len(wanted))
            if likeness >= _LEAST_LIKENESS and (golden[i].form == "code") == (output[j].form == "code"):
                candidates.append((-likeness, golden[i].under != output[j].under, abs(i - j), i, j))
    partners = one_to_one((i, j) for *_, i, j in sorted(candidates))
    return [Group([golden[i]], [output[j]]) for i, j in partners.items()]


def _joined(groups: list[Group]) -> list[Group]:
    """Merge two groups where words that left one turn up in the other, as they do when sentences are split anew."""
    surplus = [
        (set(), set())
        if any(each.form == "code" for each in group.golden + group.output)
        else group.surplus()
        for group in groups
    ]
    candidates = set()
    for side in (0, 1):
        index = Index([each[1 - side] for each in surplus])
        for own, each in enumerate(surplus):
            for other in index.nearest(each[side], _CANDIDATES):
                i, j = (other, own) if side else (own, other)
                candidates.add((-len(surplus[i][0] & surplus[j][1]), i, j))
    homes = dict(enumerate(groups))
    members = {group: [number] for number, group in homes.items()}
    for _, i, j in sorted(candidates):
        first, second = homes[i], homes[j]
        gone, come = surplus[i][0], surplus[j][1]
        moved = gone & come
        alone = [
            len(words) for words, other in ((gone, groups[i].output), (come, groups[j].golden)) if not other
        ]
        enough = 0.4 * min(alone) if alone else max(2, 0.5 * min(len(gone), len(come)))
        size = sum(len(each.text) for group in (first, second) for each in group.golden + group.output)
        if first is not second and moved and len(moved) >= enough and size <= _MOST_CHARACTERS:
            first.golden = sorted(first.golden + second.golden, key=lambda each: each.start)
            first.output = sorted(first.output + second.output, key=lambda each: each.start)
            members[first] += members.pop(second)
            homes.update(dict.fromkeys(members[first], first))
    return list(members)


def _paired_by_place(golden: list[Statement], output: list[Statement], groups: list[Group]) -> list[Group]:
    """Pair two statements with no words in common if each is all that stands in the same gap of its text."""
    gaps: dict[Group | None, tuple[list[Group], list[Group]]] = defaultdict(lambda: ([], []))
    for side, statements in enumerate((golden, output)):
        homes = {each: group for group in groups for each in (group.golden, group.output)[side]}
        before = None
        for each in statements:
            if homes[each].golden and homes[each].output:
                before = homes[each]
            else:
                gaps[before][side].append(homes[each])
    for old, new in gaps.values():
        if len(old) == len(new) == 1:
            old[0].output, new[0].output = new[0].output, []
    return [group for group in groups if group.golden or group.output]
