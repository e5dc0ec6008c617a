"""The runs at which something that had passed stopped passing, and what changed there."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from vibenb.actions.history.log import Log, SuiteRun
from vibenb.actions.history.trend import Point, SuiteEdit, Trend, of_cases, of_target
from vibenb.memory import bulk
from vibenb.store.history import CheckPoint, SuiteDetails

FAILING = ("failed", "regressed")
CheckName = tuple[str, str]
"""A case, and the key of one of its checks."""


class Regression(Struct):
    entry: SuiteRun
    before: SuiteRun | None
    """The latest run in which one of the checks passed. None for a drop from a baseline older than history."""
    checks: list[CheckName]
    """Empty where only the suite as a whole dropped."""
    open: bool = False
    """It has not passed since."""

    @property
    def changes(self) -> list[SuiteEdit]:
        old, new = self.before, self.entry
        return [*of_target(old, new), *of_cases(old, new)] if old else []


class Regressions(Struct):
    first: Regression | None
    """The first among the runs shown, with all that broke there."""
    open: list[Regression]
    """Oldest first, over the whole history. Each has only the checks that have not passed since."""

    @property
    def lead(self) -> Regression | None:
        """The one to look at: the longest-standing of those that are open, else the first."""
        return self.open[0] if self.open else self.first

    @property
    def others(self) -> list[Regression]:
        lead, first = self.lead, self.first
        return [*self.open[1:], *([first] if first and first is not lead and not first.open else [])]


class Standing(Struct):
    """One check, followed from run to run."""

    passed: SuiteRun | None = None
    """The latest run in which it passed, or whose answer was then blessed."""
    failing: bool = False
    awaiting: tuple[SuiteRun, CheckPoint] | None = None

    def breaks(self, entry: SuiteRun, check: CheckPoint) -> bool:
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


@bulk()
def find_regressions(trend: Trend) -> Regressions:
    """Experiments, errors, and unsettled and unreviewed cases neither begin nor end one."""
    log, shown, earlier = trend.log, _by_suite(trend.points), _by_suite(trend.earlier)
    firsts = (_first(log, _lead_in(earlier[suite]), entries) for suite, entries in shown.items())
    first = min(filter(None, firsts), key=_run_id, default=None)
    whole = _by_suite([*trend.earlier, *trend.points]).values()
    living = [entries for entries in whole if trend.suite or not _is_gone(log, entries[-1])]
    still = sorted((each for entries in living for each in _open(log, entries)), key=_run_id)
    if first:
        first.open = any(each.entry is first.entry for each in still)
    return Regressions(first, still)


def _run_id(regression: Regression) -> str:
    return regression.entry.run.id


def _is_gone(log: Log, latest: SuiteRun) -> bool:
    """The CLI found the suite in a file, and the project has it no longer."""
    return latest.run.door in ("cli", "import") and bool(log.defined) and latest.suite.id not in log.defined


def _by_suite(points: list[Point]) -> dict[str, list[SuiteRun]]:
    entries = defaultdict(list)
    for point in points:
        for entry in () if point.run.experiment else point.entries:
            entries[entry.suite.id].append(entry)
    return entries


def _judged_all(entry: SuiteRun) -> bool:
    suite = entry.suite
    if suite.gated:
        return not suite.gate_incomplete
    return not (suite.filtered or suite.checks.get("error") or suite.checks.get("unreviewed"))


def _lead_in(earlier: list[SuiteRun]) -> list[SuiteRun]:
    """The earlier runs that tell how each check stood: those since the last one that judged every case."""
    place = next((n for n in reversed(range(len(earlier))) if _judged_all(earlier[n])), 0)
    return earlier[place:]


def _first(log: Log, lead_in: list[SuiteRun], entries: list[SuiteRun]) -> Regression | None:
    while entries and not entries[-1].has_failure:
        entries.pop()
    if not entries:
        return None
    earlier = set(lead_in)
    standings: dict[CheckName, Standing] = defaultdict(Standing)
    previous = None
    for alike in _groups([*lead_in, *entries]):
        entry = alike[0]
        broken = [name for name, check in _checks(log, alike) if standings[name].breaks(alike[-1], check)]
        dropped = entry.suite.dropped and not (previous and previous.suite.dropped)
        if (broken or dropped) and entry not in earlier:
            return Regression(entry, _latest([standings[name].passed for name in broken]) or previous, broken)
        previous = alike[-1]
        for name, check in _last_answers(log, alike):
            standings[name].breaks(previous, check)
    return None


def _open(log: Log, entries: list[SuiteRun]) -> list[Regression]:
    began: dict[SuiteRun, dict[CheckName, SuiteRun | None]] = defaultdict(dict)
    for name, trail in _trails(log, entries).items():
        standing, start = Standing(), None
        for alike, check in reversed(trail):
            if standing.breaks(alike[-1], check):
                start = alike[0]
        if start and standing.failing:
            began[start][name] = standing.passed
    found = {
        entry: Regression(entry, _latest([*passed.values()]), [*passed], open=True)
        for entry, passed in began.items()
    }
    if drop := _open_drop(entries):
        found.setdefault(drop.entry, drop)
    return [*found.values()]


def _trails(log: Log, entries: list[SuiteRun]) -> dict[CheckName, list[tuple[list[SuiteRun], CheckPoint]]]:
    """The checks that the suite still has and that do not pass now, each back to its last pass, newest first."""
    trails: dict[CheckName, list[tuple[list[SuiteRun], CheckPoint]]] = {}
    passed: set[CheckName] = set()
    all_met = False
    for alike in reversed(_groups(entries)):
        whole = not alike[-1].suite.filtered
        if trails.keys() <= passed and (all_met or (whole and alike[-1].suite.checks.keys() == {"passed"})):
            break
        cases = {case for case, _ in trails.keys() - passed} if all_met else None
        checks = [*_last_answers(log, alike, cases), *_checks(log, alike, cases)]
        wanted = [(n, check) for n, check in checks if (n in trails or not all_met) and n not in passed]
        for name, check in wanted:
            if check.status == "passed":
                passed.add(name)
            if check.status != "passed" or name in trails:
                trails.setdefault(name, []).append((alike, check))
        all_met |= whole and bool(checks)
    return trails


def _open_drop(entries: list[SuiteRun]) -> Regression | None:
    """The suite as a whole is below its baseline until a run that judged every case says otherwise."""
    began = None
    for entry in reversed(entries):
        if entry.suite.dropped:
            began = entry
        elif _judged_all(entry):
            return Regression(began, entry, [], open=True) if began else None
    return Regression(began, None, [], open=True) if began else None


def _latest(entries: list[SuiteRun | None]) -> SuiteRun | None:
    return max(filter(None, entries), key=lambda entry: entry.run.id, default=None)


def _groups(entries: list[SuiteRun]) -> list[list[SuiteRun]]:
    """Runs in a row with the same verdicts, whose details need be read only once."""
    return [list(alike) for _, alike in groupby(entries, _outcome)]


def _outcome(entry: SuiteRun) -> tuple[object, ...]:
    suite = entry.suite
    return suite.verdicts or entry.path, suite.goldens, suite.dropped, suite.filtered, suite.verdict


def _checks(
    log: Log, alike: list[SuiteRun], cases: set[str] | None = None
) -> Iterator[tuple[CheckName, CheckPoint]]:
    """Those of the first entry that can be read; with `cases`, only theirs. An excused failure is no break."""
    details = next(filter(None, map(log.details, alike)), None) or SuiteDetails([])
    excused = set(details.excused)
    wanted = (
        case
        for place, case in enumerate(details.cases)
        if place not in excused and (cases is None or case.id in cases)
    )
    return (((case.id, check.key), check) for case in wanted for check in case.checks)


def _last_answers(
    log: Log, alike: list[SuiteRun], cases: set[str] | None = None
) -> Iterator[tuple[CheckName, CheckPoint]]:
    """The verdicts are the same throughout, but a bless takes the latest of the answers."""
    return _checks(log, alike[:0:-1] if alike[-1].suite.checks.keys() - {"passed"} else [], cases)
