"""Every case's status in each of some runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from vibenb.actions.history.log import Log
from vibenb.actions.history.regressions import FAILING
from vibenb.actions.history.trend import Point
from vibenb.store.history import Status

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
    rows: dict[tuple[str, str], Statuses] = {}
    alike: dict[tuple[str, str], list[tuple[Statuses, Status]]] = {}
    for column, point in enumerate(points):
        for entry in point.entries:
            suite = entry.suite
            key = (suite.id, suite.verdicts or f"{entry.path} {entry.place}")
            if key not in alike and (details := log.details(entry)):
                alike[key] = [
                    (
                        rows.get(name := (suite.id, case.id)) or rows.setdefault(name, [None] * len(points)),
                        case.status,
                    )
                    for case in details.cases
                ]
            for row, status in alike.get(key, ()):
                row[column] = status
    return Matrix(points, dict(sorted(rows.items(), key=lambda item: (_urgency(item[1]), item[0]))))


def _urgency(row: Statuses) -> tuple[int, int]:
    """Newly failing, always failing, without a verdict now, once in trouble, always passing."""
    seen = set(row)
    if seen <= {"passed", None}:
        return 4, 0
    now = next(status for status in reversed(row) if status)
    failures = row.count("failed") + row.count("regressed")
    if now in FAILING:
        return (0 if "passed" in seen else 1), -failures
    return (3 if now == "passed" else 2), -failures
