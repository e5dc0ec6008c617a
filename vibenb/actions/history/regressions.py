"""The run at which something that had passed stopped passing, and what changed there."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

from vibenb.actions.history.changes import Change, of_cases, of_target
from vibenb.actions.history.log import Entry, Log
from vibenb.actions.history.trend import Point, Trend

FAILING = ("failed", "regressed")


@dataclass
class Regression:
    entry: Entry
    before: Entry | None
    """The latest run in which one of the checks passed. None for a drop from a baseline older than history."""
    checks: list[tuple[str, str]]
    """The case and key of each. Empty where only the suite as a whole dropped."""

    @property
    def changes(self) -> list[Change]:
        old, new = self.before, self.entry
        return [*of_target(old, new), *of_cases(old, new)] if old else []


def first_regression(trend: Trend) -> Regression | None:
    """The first among the trend's plain runs. Errors and unreviewed cases neither begin nor end one."""
    shown, earlier = _by_suite(trend.points), _by_suite(trend.earlier)
    found = [
        regression
        for suite, entries in shown.items()
        if (regression := _first(trend.log, _lead_in(earlier[suite]), entries))
    ]
    return min(found, key=lambda regression: regression.entry.run.id, default=None)


def _by_suite(points: list[Point]) -> dict[str, list[Entry]]:
    entries = defaultdict(list)
    for point in points:
        for entry in () if point.run.experiment else point.entries:
            entries[entry.suite.id].append(entry)
    return entries


def _lead_in(earlier: list[Entry]) -> list[Entry]:
    """The earlier runs that tell how each check stood: those since the last one that judged every case."""
    for place in range(len(earlier) - 1, -1, -1):
        suite = earlier[place].suite
        if not (suite.filtered or suite.checks.get("error") or suite.checks.get("unreviewed")):
            return earlier[place:]
    return earlier


def _first(log: Log, lead_in: list[Entry], entries: list[Entry]) -> Regression | None:
    while entries and not entries[-1].has_failure:
        entries.pop()
    if not entries:
        return None
    earlier = set(lead_in)
    passed: dict[tuple[str, str], Entry] = {}
    failing: set[tuple[str, str]] = set()
    previous = None
    for _, group in groupby([*lead_in, *entries], lambda e: (e.suite.verdicts or e.path, e.suite.regressed)):
        alike = list(group)
        entry, broken, since = alike[0], [], set()
        details = next(filter(None, map(log.details, alike)), None)
        for case in details.cases if details else ():
            for check in case.checks:
                name = (case.id, check.key)
                if check.status == "passed":
                    passed[name] = alike[-1]
                    failing.discard(name)
                elif check.status in FAILING and name not in failing:
                    failing.add(name)
                    if name in passed:
                        since.add(passed[name])
                    if name in passed or check.status == "regressed":
                        broken.append(name)
        dropped = entry.suite.regressed and not (previous and previous.suite.regressed)
        if (broken or dropped) and entry not in earlier:
            return Regression(entry, max(since, key=lambda each: each.run.id, default=previous), broken)
        previous = alike[-1]
    return None
