"""Every case's status in each of some runs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from vibenb.actions.history.log import Log, Shown
from vibenb.actions.history.regressions import FAILING
from vibenb.actions.history.trend import Point
from vibenb.memory import bulk
from vibenb.store.history import CasePoint, CaseStatus, SuiteDetails, SuiteStatuses

Cell = Shown | Literal["lapsed"]
"""A case that lapsed passed, though not on every answer."""
Statuses = list[Cell | None]
"""One for each run; None where the run did not have the case."""


class Matrix(Struct):
    points: Sequence[Point]
    rows: dict[tuple[str, str], Statuses]
    """By suite and case, with those that most need a look first."""

    @property
    def steady(self) -> int:
        """How many cases passed in every run that had them."""
        return sum(set(row) <= {"passed", None} for row in self.rows.values())


@bulk()
def matrix(log: Log, points: Sequence[Point]) -> Matrix:
    suites: dict[str, dict[str, Statuses]] = defaultdict(lambda: defaultdict(lambda: [None] * len(points)))
    latest: dict[str, tuple[str, list[tuple[str, Cell]]]] = {}
    last_whole: dict[str, int] = {}
    for column, point in enumerate(points):
        for entry in point.entries:
            suite = entry.suite
            verdicts, cases = latest.get(suite.id, ("", []))
            shared = "" if suite.lapses or suite.checks.get("error") else suite.verdicts
            if not shared or shared != verdicts:
                found = log.statuses(entry)
                latest[suite.id] = verdicts, cases = (shared, _cells(found)) if found else ("", [])
            if cases and not suite.filtered:
                last_whole[suite.id] = column
            by_case = suites[suite.id]
            for case, cell in cases:
                by_case[case][column] = cell
    rows = {(name, case): row for name, by_case in suites.items() for case, row in by_case.items()}
    order = sorted(rows, key=lambda name: (_urgency(rows[name], last_whole.get(name[0], 0)), name))
    return Matrix(points, {name: rows[name] for name in order})


def _cells(found: SuiteStatuses | SuiteDetails) -> list[tuple[str, Cell]]:
    marks: dict[int, Cell] = dict.fromkeys(found.unsettled, "unsettled")
    marks |= dict.fromkeys(found.lapsed, "lapsed")
    cases: Sequence[CaseStatus | CasePoint] = found.cases
    return [(case.id, marks.get(place, case.status)) for place, case in enumerate(cases)]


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
        return (0 if seen & {"passed", "lapsed"} else 1), -failures
    return (3 if now in ("passed", "lapsed") else 2), -failures
