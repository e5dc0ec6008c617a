"""Whether an output says what its golden says, statement by statement."""

from bisect import bisect_left
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from vibenb.meaning.alignment import Group, align, left_over
from vibenb.meaning.deciding import Decisions, Question
from vibenb.meaning.evidence import Evidence
from vibenb.meaning.facts import absent_value, changed_fact, changed_negation
from vibenb.meaning.quantities import canonical
from vibenb.meaning.ranks import Numbering, swapped
from vibenb.meaning.statements import Statement, joined, split
from vibenb.wording import clip

_MOST_STRAYS = 4


class Finding(NamedTuple):
    """What became of a group of statements. A `reworded` one lacks a side if the other text says it elsewhere."""

    group: Group
    status: Literal["same", "reworded", "differs", "undecided"]
    reason: str = ""


def compare(golden: str, output: str, decisions: Decisions) -> list[Finding]:
    """Findings that hold every statement once, in the output's order."""
    findings = []
    for group, found in _before_deciding(golden, output):
        if isinstance(found, Question):
            holds, reason = decisions.of(found)
            found = Finding(
                group, "undecided" if holds is None else "reworded" if holds else "differs", reason
            )
        findings.append(found)
    return findings


@lru_cache(maxsize=16)
def _before_deciding(golden: str, output: str) -> list[tuple[Group, Finding | Question]]:
    """Nearly all the work. One pair is compared to ask the decider, to judge, and for each view of its diff."""
    old, new = split(golden), split(output)
    groups = align(old, new)
    moved = set(swapped(groups, Numbering(golden, old), Numbering(output, new)))
    if moved:
        groups = [*moved, *align(*left_over(old, new, list(moved)))]
    groups, displaced = _Headings(groups).apart()
    in_output = _Strays(new, [each for group in groups if not group.golden for each in group.output])
    in_golden = _Strays(old, [each for group in groups if not group.output for each in group.golden])

    def examined(group: Group) -> Finding | Question | None:
        if group in moved:
            return Finding(group, "differs", "the order of the numbered items changed")
        if group in displaced:
            return Finding(group, "differs", displaced[group])
        if not group.output:
            return in_output.question(group.golden[0], len(output) / len(golden))
        if not group.golden:
            return in_golden.question(group.output[0], len(golden) / len(output))
        return Finding(group, "same") if group.equal else _paired(group)

    return [(group, examined(group) or Finding(group, "differs")) for group in _in_order(groups, old)]


def _paired(group: Group) -> Finding | Question:
    if any(each.form == "code" for each in group.golden + group.output):
        return Finding(group, "differs", "the code differs")
    before, after = joined(group.golden), joined(group.output)
    if reason := changed_fact(before, after):
        return Finding(group, "differs", reason)
    if canonical(before).removesuffix(".") == canonical(after).removesuffix("."):
        return Finding(group, "reworded", "the same values, written otherwise")
    return Question(after, (before,), mutual=True)


def _in_order(groups: list[Group], golden: list[Statement]) -> list[Group]:
    """The output's order. What is missing comes after that which it followed in the golden."""
    homes = {each: group for group in groups for each in group.golden}
    places = {group: (group.output[0].start, -1) for group in groups if group.output}
    start = -1
    for each in golden:
        start = places.setdefault(homes[each], (start, each.start))[0]
    return sorted(groups, key=places.__getitem__)


class _Headings:
    """Notices a statement that went from one heading, lead-in or subject to another: "Allowed" to "Forbidden"."""

    def __init__(self, groups: list[Group]) -> None:
        self._groups = groups
        paired = [group for group in groups if group.golden and group.output]
        self._golden = {each.plain: group for group in paired for each in group.golden}
        self._output = {each.plain: group for group in paired for each in group.output}
        self._subjects = {self._golden.get(each.about) for group in groups for each in group.golden}

    def apart(self) -> tuple[list[Group], dict[Group, str]]:
        """Such a statement is missing in one place and new in another. Gives all groups, and the reasons for those."""
        kept = []
        displaced: dict[Group, str] = {}
        for group in self._groups:
            if len(group.golden) == len(group.output) == 1 and (reason := self._move(group)):
                displaced |= {Group(group.golden, []): reason, Group([], group.output): reason}
            else:
                kept.append(group)
        return [*kept, *displaced], displaced

    def _move(self, group: Group) -> str:
        old, new = group.golden[0], group.output[0]
        places = [(old.under, new.under)]
        if self._output.get(new.about) in self._subjects:
            places.append((old.about, new.about))
        for left, reached in places:
            one, other = self._golden.get(left), self._output.get(reached)
            if one and other and one is not other and left != reached:
                return f'it moved from "{clip(left, 60)}" to "{clip(reached, 60)}"'
        if group.equal and not (old.under and new.under) and changed_negation(old.under, new.under):
            return f'it moved {"out of" if old.under else "under"} "{clip(old.under or new.under, 60)}"'
        return ""


class _Strays:
    """Looks in the other text for what a statement with no counterpart says: it may be there in other words."""

    def __init__(self, statements: list[Statement], strays: list[Statement]) -> None:
        self._statements = statements
        self._strays = sorted(strays, key=lambda each: each.start)

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self._statements)

    @cached_property
    def _keys(self) -> set[str]:
        return {each.key for each in self._statements}

    def question(self, statement: Statement, stretch: float) -> Question | None:
        """None if nothing there could say it. A statement that is repeated more or less often is a difference."""
        if statement.form == "code" or statement.key in self._keys:
            return None
        claim = statement.plain
        place = bisect_left(self._strays, statement.start * stretch, key=lambda each: each.start)
        first = max(0, min(place - _MOST_STRAYS // 2, len(self._strays) - _MOST_STRAYS))
        sources = [each.plain for each in self._strays[first : first + _MOST_STRAYS]]
        sources += self._evidence.sources(claim, self._evidence.nearest(claim))
        fitting = [s for s in sources if not absent_value(claim, s) and not changed_negation(s, claim)]
        return Question(claim, tuple(dict.fromkeys(fitting))) if fitting else None
