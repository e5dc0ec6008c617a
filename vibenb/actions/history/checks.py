"""One check of one case, from run to run."""

from msgspec import Struct

from vibenb.actions.history.log import Log, Shown, SuiteRun
from vibenb.actions.history.regressions import Regression, Regressions, Standing
from vibenb.actions.history.trend import Point, trend
from vibenb.actions.names import cases_named, find, unknown
from vibenb.errors import UsageError
from vibenb.store.history import CheckPoint, label_digest
from vibenb.store.ids import hidden
from vibenb.wording import listed


class CheckTrend(Struct):
    log: Log
    suite: str
    case: str
    key: str
    points: list[tuple[Point, CheckPoint]]
    """Only the runs that have the check."""
    regressions: list[Regression]
    """Each time that it stopped passing, over the whole history."""
    unsettled: set[Point]

    @property
    def found(self) -> Regressions:
        return Regressions(
            next(iter(self.regressions), None), [each for each in self.regressions if each.open]
        )

    def status(self, point: Point, check: CheckPoint) -> Shown:
        return "unsettled" if point in self.unsettled else check.status


def check_trend(
    log: Log,
    case: str,
    suite: str | None = None,
    check: str | None = None,
    last: int | None = None,
    *,
    by_input: bool = False,
    experiments: bool = False,
) -> CheckTrend:
    """`case` is an id, the start of one or `suite/id`; with `by_input`, the case's input too."""
    suites = log.suites if suite is None else [log.pick(suite)]
    suite, case = _find_case(log, [e for e in log.entries if e.suite.id in suites], case, by_input)
    seen: list[tuple[Point, list[CheckPoint]]] = []
    unsettled: list[tuple[Point, str]] = []
    for point in trend(log, suite, experiments=experiments).points:
        if details := log.details(point.entries[0]):
            for place in [place for place, each in enumerate(details.cases) if each.id == case]:
                seen.append((point, details.cases[place].checks))
                unsettled += [(point, key) for at, key in details.unsettled_checks if at == place]
    if not seen:
        raise UsageError(f"{suite}/{case} has run only in experiments. Show those too with --all.")
    key = _find_check(f"{suite}/{case}", seen, check)
    points = [(point, each) for point, checks in seen for each in checks if each.key == key]
    shown, waiting = points[-last:] if last else points, {point for point, each in unsettled if each == key}
    return CheckTrend(log, suite, case, key, shown, _regressions(case, points), waiting)


def _find_case(log: Log, entries: list[SuiteRun], text: str, by_input: bool) -> tuple[str, str]:
    label = label_digest(text) if by_input else None
    labels: dict[tuple[str, str], set[str]] = {}
    for entry in {(e.suite.id, e.suite.inputs or e.path): e for e in entries}.values():
        details = log.details(entry)
        for case in details.cases if details else ():
            labels.setdefault((entry.suite.id, case.id), set()).add(case.label)
    found = cases_named(text, [(*name, name) for name in labels], exact=True)
    found = found or [name for name, known in labels.items() if label in known]
    if not found:
        ids = [case for _, case in labels]
        begun = find(text, ids, "case") or find(text, map(hidden, ids), "case")
        found = [name for name in labels if begun in (name[1], hidden(name[1]))]
        if not found:
            raise unknown(
                text, ids, "history of a case with the id or input" if by_input else "history of case"
            )
    if len(found) > 1:
        raise UsageError(
            f"{text!r} fits several cases. Choose one with --case: {listed(map('/'.join, found))}."
        )
    return found[0]


def _find_check(case: str, seen: list[tuple[Point, list[CheckPoint]]], key: str | None) -> str:
    today = [check.key for check in seen[-1][1]]
    if key is None and len(today) != 1:
        raise UsageError(f"{case} has {len(today)} checks. Choose one with -e: {listed(today)}.")
    ever = list(dict.fromkeys(check.key for _, checks in seen for check in checks))
    if key is not None and key not in ever:
        raise UsageError(f"{case} has never had the check {key!r}. Choose one with -e: {listed(ever)}.")
    return key or today[0]


def _regressions(case: str, points: list[tuple[Point, CheckPoint]]) -> list[Regression]:
    standing = Standing()
    found = [
        Regression(point.entries[0], standing.passed, [(case, check.key)])
        for point, check in points
        if not point.run.experiment and standing.breaks(point.entries[0], check)
    ]
    if found:
        found[-1].open = standing.failing
    return found
