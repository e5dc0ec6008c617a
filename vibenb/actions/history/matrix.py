"""Every case's status in each of some runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vibenb.actions.history.log import Log
from vibenb.actions.history.regressions import FAILING
from vibenb.actions.history.trend import Point
from vibenb.store.history import CaseStatus, Status

Statuses = list[Status | None]
"""One for each run; None where the run did not have the case."""


@dataclass
class Matrix:
    points: Sequence[Point]
    rows: dict[tuple[str, str], Statuses]
    """By suite and case, with those that most need a look first."""

    @property
    def steady(self) -> int:
        """How many cases passed in every run that had them."""
        return sum(set(row) <= {"passed", None} for row in self.rows.values())


def matrix(log: Log, points: Sequence[Point]) -> Matrix:
    suites: dict[str, dict[str, Statuses]] = defaultdict(lambda: defaultdict(lambda: [None] * len(points)))
    latest: dict[str, tuple[str, list[CaseStatus]]] = {}
    last_whole: dict[str, int] = {}
    for column, point in enumerate(points):
        for entry in point.entries:
            suite = entry.suite
            verdicts, cases = latest.get(suite.id, ("", []))
            if not verdicts or verdicts != suite.verdicts:
                found = log.statuses(entry)
                latest[suite.id] = verdicts, cases = (suite.verdicts, found.cases) if found else ("", [])
            if cases and not suite.filtered:
                last_whole[suite.id] = column
            by_case = suites[suite.id]
            for case in cases:
                by_case[case.id][column] = case.status
    rows = {(name, case): row for name, by_case in suites.items() for case, row in by_case.items()}
    order = sorted(rows, key=lambda name: (_urgency(rows[name], last_whole.get(name[0], 0)), name))
    return Matrix(points, {name: rows[name] for name in order})


def _urgency(row: Statuses, last_whole: int) -> tuple[int, int]:
    """Newly failing, always failing, without a verdict now, once in trouble, always passing, gone."""
    if not any(row[last_whole:]):
        return 5, 0
    seen = set(row)
    if seen <= {"passed", None}:
        return 4, 0
    now = next(status for status in reversed(row) if status)
    failures = row.count("failed") + row.count("regressed")
    if now in FAILING:
        return (0 if "passed" in seen else 1), -failures
    return (3 if now == "passed" else 2), -failures
