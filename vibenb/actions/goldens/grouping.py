"""A suite's differences and the accuracy of its fields, by each case's commonest answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vibenb.actions.goldens import keeping
from vibenb.actions.goldens.answers import Answers
from vibenb.actions.goldens.bless import bulk_answer
from vibenb.diffing import Group, Grouping
from vibenb.engine.results import SuiteResult
from vibenb.memory import bulk


class Grouper:
    """Asked again, it compares only the cases whose golden or rules have changed since.

    A case that is out of date is left out: its differences are not those of the project as it is.
    """

    def __init__(self, suite: SuiteResult) -> None:
        self._suite, self._grouping = suite, Grouping()
        self._bases: dict[str, tuple[str, str, int]] = {}

    @bulk()
    def current(self) -> Grouping:
        answers = Answers(self._suite)
        for case in (each for each in self._suite.cases if answers.checks(each)):
            if case.out_of_date:
                self._grouping.add(case.id, None)
                self._bases.pop(case.id, None)
                continue
            if self._bases.get(case.id) == (case.stamp, case.rules_digest, len(case.samples)):
                continue
            reference = answers.references.of(case.info)
            sample = answers.commonest(case) if case.golden_digest else None
            self._grouping.add(case.id, answers.diff(case, sample, reference) if sample else None)
            self._bases[case.id] = (
                reference.stamp,
                answers.references.rules_digest(case.id),
                len(case.samples),
            )
        return self._grouping


def group_differences(suite: SuiteResult) -> Grouping:
    return Grouper(suite).current()


@dataclass
class Outlook:
    """What accepting a group would do."""

    accepts: list[str] = field(default_factory=list)
    """The cases whose goldens would change."""
    skips: dict[str, list[str]] = field(default_factory=dict)
    """The others, by a reason that follows a case's name."""
    kept: bool = True
    """Whether all its differences are kept."""


@bulk()
def outlooks(suite: SuiteResult, groups: Sequence[Group]) -> list[Outlook]:
    answers, kept = Answers(suite), keeping.kept(suite)
    members = {name for group in groups for name in group.members}
    in_bulk = {case.id: bulk_answer(answers, case) for case in suite.cases if case.id in members}
    found = []
    for group in groups:
        found.append(outlook := Outlook())
        for name, differences in group.members.items():
            is_kept = kept.get(name, set()).issuperset(differences)
            outlook.kept &= is_kept
            answer = "has this difference kept" if is_kept else in_bulk[name]
            names = outlook.skips.setdefault(answer, []) if isinstance(answer, str) else outlook.accepts
            names.append(name)
    return found
