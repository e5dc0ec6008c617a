"""The run at which something that had passed stopped passing, and what changed there."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from vibenb.actions.history.changes import Change, of_cases, of_target
from vibenb.actions.history.log import Entry, Log
from vibenb.actions.history.trend import Point, Trend
from vibenb.store.history import CheckPoint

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


@dataclass(slots=True)
class Standing:
    """One check, followed from run to run."""

    passed: Entry | None = None
    """The latest run in which it passed, or whose answer was then blessed."""
    failing: bool = False
    awaiting: tuple[Entry, CheckPoint] | None = None

    def breaks(self, entry: Entry, check: CheckPoint) -> bool:
        """Take in the next run, and say whether a regression begins there."""
        if check.status == "passed":
            self.passed, self.failing, self.awaiting = entry, False, None
            return False
        if self.awaiting and check.golden:
            reviewed, then = self.awaiting
            # The same answer failing a new golden was merged in part, or not blessed at all.
            if check.golden != then.golden and check.answer != then.answer:
                self.passed, self.failing = reviewed, False
        if check.answer:
            self.awaiting = entry, check
        if self.failing or check.status not in FAILING:
            return False
        self.failing = True
        return self.passed is not None or check.status == "regressed"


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
    standings: dict[tuple[str, str], Standing] = defaultdict(Standing)
    previous = None
    for _, group in groupby([*lead_in, *entries], _outcome):
        alike = list(group)
        entry, broken = alike[0], []
        for name, check in _checks(log, alike):
            if standings[name].breaks(alike[-1], check):
                broken.append(name)
        dropped = entry.suite.regressed and not (previous and previous.suite.regressed)
        if (broken or dropped) and entry not in earlier:
            since = filter(None, (standings[name].passed for name in broken))
            return Regression(entry, max(since, key=lambda each: each.run.id, default=previous), broken)
        previous = alike[-1]
        # The verdicts are the same, but a bless takes the latest of the answers.
        for name, check in _checks(log, alike[:0:-1]) if previous.suite.checks.keys() - {"passed"} else ():
            standings[name].breaks(previous, check)
    return None


def _outcome(entry: Entry) -> tuple[str, str, bool]:
    return entry.suite.verdicts or entry.path, entry.suite.goldens, entry.suite.regressed


def _checks(log: Log, alike: list[Entry]) -> Iterator[tuple[tuple[str, str], CheckPoint]]:
    """Those of the first entry that can be read, by case and key."""
    details = next(filter(None, map(log.details, alike)), None)
    return (
        ((case.id, check.key), check) for case in (details.cases if details else ()) for check in case.checks
    )
