"""A suite's differences and the accuracy of its fields, by each case's commonest answer."""

from vibenb.actions.answers import Answers
from vibenb.diffing import Grouping
from vibenb.engine.results import SuiteResult
from vibenb.memory import bulk


class Grouper:
    """Asked again, it compares only the cases whose golden or rules have changed since."""

    def __init__(self, suite: SuiteResult) -> None:
        self._suite, self._grouping = suite, Grouping()
        self._bases: dict[str, tuple[str, str, int]] = {}

    @bulk()
    def current(self) -> Grouping:
        answers = Answers(self._suite)
        for case in (each for each in self._suite.cases if answers.checks(each)):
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
