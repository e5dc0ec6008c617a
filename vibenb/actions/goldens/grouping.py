"""A suite's differences and the accuracy of its fields, by each case's commonest answer."""

import sys
from collections.abc import Sequence

from msgspec import Struct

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

    def __init__(self, suite: SuiteResult, *, accuracy: bool = False) -> None:
        """The `accuracy` of fields needs every golden and output read. Groups seldom need any."""
        self.grouping = Grouping()
        self._suite, self._accuracy = suite, accuracy
        self._bases: dict[str, tuple[str, str, int]] = {}

    @bulk()
    def catch_up(self, most: int = sys.maxsize) -> bool:
        """Whether it is current now, having compared `most` cases at most."""
        answers, grouping = Answers(self._suite), self.grouping
        for case in self._suite.cases:
            basis = case.stamp, case.rules_digest, len(case.samples)
            if case.out_of_date:
                grouping.add(case.id, None)
                self._bases.pop(case.id, None)
                continue
            if self._bases.get(case.id) == basis or not answers.checks(case):
                continue
            sample = answers.commonest(case) if case.golden_digest else None
            if sample is None:
                grouping.add(case.id, None)
            elif not self._accuracy and (lines := answers.packed(case, sample)) is not None:
                grouping.add_packed(case.id, lines)
            elif (most := most - 1) < 0:
                return False
            else:
                reference = answers.references.of(case.info, case)
                grouping.add(case.id, answers.diff(case, sample, reference))
                basis = reference.stamp, answers.references.rules_digest(case.id), len(case.samples)
                most += basis[:2] != (case.stamp, case.rules_digest)  # It will be compared again each time.
            self._bases[case.id] = basis
        return True


def group_differences(suite: SuiteResult, *, accuracy: bool = False) -> Grouping:
    grouper = Grouper(suite, accuracy=accuracy)
    grouper.catch_up()
    return grouper.grouping


class Outlook(Struct):
    """What accepting a group would do."""

    accepts: list[str] = []
    """The cases whose goldens would change."""
    skips: dict[str, list[str]] = {}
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
            is_kept = name in kept and kept[name].issuperset(differences)
            outlook.kept &= is_kept
            answer = "has this difference kept" if is_kept else in_bulk[name]
            names = outlook.skips.setdefault(answer, []) if isinstance(answer, str) else outlook.accepts
            names.append(name)
    return found
