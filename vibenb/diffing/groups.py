"""The differences of a whole run, gathered into a few decisions, and the accuracy of each field."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import chain
from typing import Final, NamedTuple

from vibenb.diffing.difference import Diff, Difference, Kind
from vibenb.diffing.equality import contrast, fingerprints
from vibenb.diffing.paths import ANY_ITEM, Steps, format_path, generalise
from vibenb.diffing.policy import Policy
from vibenb.values import ABSENT, Json, digest

_MIN_SHARE: Final = 0.1
"""An old -> new pair is a group of its own once it makes up this much of its pattern."""
_SCALARS: Final = frozenset({str, int, float, bool, type(None)})


@dataclass(frozen=True, slots=True)
class Group:
    id: str
    pattern: str
    kind: Kind
    sentence: str
    cases: list[str]
    count: int
    """Of differences; a case can have several."""
    golden: str | None
    """Display text, where every member has the same old and new value."""
    output: str | None
    changes: frozenset[str] = field(repr=False)

    def contains(self, difference: Difference) -> bool:
        return (
            difference.kind == self.kind
            and difference.pattern == self.pattern
            and _change(difference) in self.changes
        )


class FieldAccuracy(NamedTuple):
    pattern: str
    matched: int
    """Cases in which every value of this field matched."""
    present: int
    """Cases that have the field on either side."""


@dataclass(slots=True)
class _Tally:
    shown: tuple[str, str]
    cases: dict[str, None] = field(default_factory=dict)
    count: int = 0


_Change = tuple[str, Kind, str]
"""A pattern, a kind, and a digest of the old and the new value."""


class _Findings(NamedTuple):
    """Of one case."""

    present: frozenset[Steps]
    wrong: frozenset[Steps]
    changes: tuple[_Change, ...]


_NOTHING: Final = _Findings(frozenset(), frozenset(), ())


class Grouping:
    """Takes one diff at a time and keeps none of its values, so memory does not grow with the outputs."""

    def __init__(self) -> None:
        self._cases: dict[str, _Findings] = {}
        self._shown: dict[_Change, tuple[str, str]] = {}
        self._shapes: dict[frozenset[Steps], frozenset[Steps]] = {}

    def add(self, case_id: str, diff: Diff | None) -> None:
        """For each case, those with no difference too. A case's later diff, or None, replaces its earlier one."""
        self._cases[case_id] = self._findings(diff) if diff else _NOTHING

    def groups(self) -> list[Group]:
        """Each difference is in exactly one group. The groups with the most cases come first."""
        groups = []
        for (pattern, kind), tallies in self._tallies().items():
            enough = max(2, _MIN_SHARE * sum(len(tally.cases) for tally in tallies.values()))
            rest = {change: tally for change, tally in tallies.items() if len(tally.cases) < enough}
            parts = [{change: tally} for change, tally in tallies.items() if change not in rest]
            groups += [_group(pattern, kind, part, bool(parts)) for part in (*parts, rest) if part]
        return sorted(groups, key=lambda group: (-len(group.cases), group.pattern, group.id))

    def accuracy(self) -> list[FieldAccuracy]:
        """The least accurate fields first. Ignored fields are left out."""
        present = Counter(chain.from_iterable(each.present for each in self._cases.values()))
        wrong = Counter(chain.from_iterable(each.wrong for each in self._cases.values()))
        fields = [FieldAccuracy(format_path(steps), n - wrong[steps], n) for steps, n in present.items()]
        return sorted(fields, key=lambda row: (row.matched / row.present, row.pattern))

    def _findings(self, diff: Diff) -> _Findings:
        present: set[Steps] = set()
        wrong: set[Steps] = set()
        changes = []
        _fields([diff.golden, diff.output], (), diff.differ.policy(diff.golden, diff.output), present)
        for difference in diff.differences:
            changes.append(change := (difference.pattern, difference.kind, _change(difference)))
            if change not in self._shown:
                self._shown[change] = _shown(difference)
            if difference.kind != "moved":
                _fields([difference.golden, difference.output], generalise(difference.steps), None, wrong)
        return _Findings(self._shared(present), self._shared(wrong & present), tuple(changes))

    def _shared(self, fields: set[Steps]) -> frozenset[Steps]:
        shape = frozenset(fields)
        return self._shapes.setdefault(shape, shape)

    def _tallies(self) -> dict[tuple[str, Kind], dict[str, _Tally]]:
        found: dict[tuple[str, Kind], dict[str, _Tally]] = defaultdict(dict)
        for case_id, findings in self._cases.items():
            for pattern, kind, change in findings.changes:
                tallies = found[pattern, kind]
                if change not in tallies:
                    tallies[change] = _Tally(self._shown[pattern, kind, change])
                tallies[change].cases[case_id] = None
                tallies[change].count += 1
        return found


def _change(difference: Difference) -> str:
    if difference.kind != "changed":
        return ""
    return digest(fingerprints([[difference.golden, difference.output]])[0].decode())


def _shown(difference: Difference) -> tuple[str, str]:
    """Two texts lose their quotes, unless that would hide how they differ."""
    golden, output = contrast(difference.golden, difference.output, 40)
    bare = golden[1:].removesuffix('"'), output[1:].removesuffix('"')
    if golden[0] == output[0] == '"' and all(text and text == text.strip() for text in bare):
        return bare
    return golden, output


def _group(pattern: str, kind: Kind, tallies: dict[str, _Tally], others: bool) -> Group:
    cases = list({case: None for tally in tallies.values() for case in tally.cases})
    where = f"in {len(cases)} case{'' if len(cases) == 1 else 's'}"
    golden = output = None
    change = next(iter(tallies)) if len(tallies) == 1 else ""
    if change:
        golden, output = tallies[change].shown
        sentence = f"`{pattern}`: `{golden}` -> `{output}` {where}"
    else:
        sentence = f"`{pattern}` {kind}{' in other ways' if others and kind == 'changed' else ''} {where}"
    count = sum(tally.count for tally in tallies.values())
    name = digest([pattern, kind, change])[:10]
    return Group(name, pattern, kind, sentence, cases, count, golden, output, frozenset(tallies))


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
