"""A large suite in slices, so that after a decision on one case only its slice is gone through again."""

import copy
import operator
from typing import Final

from vibenb.engine.results import CheckResult, SuiteResult

SIZE: Final = 1000


class Slices:
    """Of a suite whose samples are all in. Whatever decides a case anew gives it a new list of checks."""

    def __init__(self, suite: SuiteResult) -> None:
        self._suite = suite
        self._known: dict[int, tuple[list[list[CheckResult]], SuiteResult]] = {}

    def now(self) -> SuiteResult:
        """The suite, for `by_slice`. It holds until the next decision."""
        suite = self._suite
        if len(suite.cases) <= SIZE or suite.info.runs == "auto":  # There, one verdict bears on all others.
            return suite
        sliced = copy.copy(suite)
        sliced.slices = [self._from(first) for first in range(0, len(suite.cases), SIZE)]
        return sliced

    def _from(self, first: int) -> SuiteResult:
        cases = self._suite.cases[first : first + SIZE]
        checks = [case.checks for case in cases]
        if first not in self._known or not all(map(operator.is_, checks, self._known[first][0])):
            part = copy.copy(self._suite)
            part.cases, part.first, part.worked_out = cases, first, {}
            self._known[first] = checks, part
        return self._known[first][1]
