"""What history keeps of a run."""

import functools
import statistics
from collections import Counter
from collections.abc import Iterable

from vibenb.engine import served
from vibenb.engine.metrics import Metric
from vibenb.engine.results import CaseResult, CheckResult, Cost, RunResult, SuiteResult
from vibenb.engine.verdicts import tally
from vibenb.memory import bulk
from vibenb.store import files, history, ids
from vibenb.store.history import (
    CasePoint,
    CheckPoint,
    MetricPoint,
    Setup,
    Spread,
    SuiteDetails,
    SuiteSummary,
    Summary,
    digests,
    label_digest,
)
from vibenb.values import digest


@bulk()
def remember(run: RunResult, *, approval: bool = False) -> None:
    """Add the run, or its approval as the baseline, to the history of each store that it touched."""
    header = run.header
    time = ids.now() if approval else header.started
    # An experiment says nothing of the suite as it is committed, and its variables may be anything.
    private = header.experiment or not (approval or adds_evidence(run))
    for store in run.stores:
        suites = [suite for suite in run.suites if suite.store == store]
        summary = Summary(
            format=files.FORMAT,
            id=ids.new_id(time) if approval else header.id,
            started=time,
            door=header.door,
            approves=header.id if approval else "",
            experiment=header.experiment,
            replay=header.replay,
            commit=header.commit,
            seconds=run.end.seconds if run.end else 0.0,
            problems=len(run.problems),
            suites=[summarise(suite, header.format, approval) for suite in suites],
        )
        details = [_details(suite, header.format) for suite in suites]
        history.write(store, summary, details, private=private)


def adds_evidence(run: RunResult) -> bool:
    """Only a run with a new answer does, and no `eval` or `sweep`. Any other leaves nothing to commit."""
    if run.header.replay or run.header.selection.get("preset", "run") != "run":
        return False
    return any(not sample.line.reused for suite in run.suites for sample in suite.samples())


def leading_metrics(suite: SuiteResult) -> list[Metric]:
    """What a headline, a comparison and history show: the gated metrics, then the scores."""
    outcomes = (each for sample in suite.samples() for each in sample.outcomes if each.counts is None)
    named = any(check.name for check in suite.info.checks)
    if not (suite.gated or named or any(each.score is not None for each in outcomes)):
        return []
    found = (each for each in suite.headline().all.values() if each.status or each.unit == "score")
    return sorted(found, key=lambda each: not each.status)


def summarise(suite: SuiteResult, run_format: int, approval: bool) -> SuiteSummary:
    info = suite.info
    # Such variables are in no file that the user commits.
    digested = approval and not info.file and bool(info.variables)
    new = [sample for sample in suite.samples() if not sample.line.reused]
    measures = any(each.measured for sample in suite.samples() for each in sample.outcomes)
    checks = [
        check
        for case in suite.cases
        for check in (_counted(case) if measures else case.checks)
        if not (case.info.xfail and suite.excuses(case, check))
    ]
    fresh = [sample.passed for sample in new]
    times = [sample.answer.seconds for sample in new if sample.answer.state != "error"]
    return SuiteSummary(
        id=info.id,
        variant=info.variant,
        filtered=info.filtered,
        target=info.target.name,
        code=info.target.code,
        prompt=digest(info.target.prompt) if info.target.prompt else "",
        parameters=info.target.parameters,
        variables=digests(info.variables) if digested else info.variables,
        digested=digested,
        cases=dict(suite.counts),
        known=dict(Counter(case.status for case in suite.cases if case.fails_as_known)),
        checks=dict(Counter(check.status for check in checks)),
        unsettled_cases=sum(case.unsettled for case in suite.cases),
        unsettled_checks=sum(check.unsettled for check in checks if check.status == "error"),
        credit=round(sum(check.passes / check.total for check in checks if check.status == "passed"), 6),
        lapses=sum(map(_lapses, suite.cases)),
        regressed=suite.regressed,
        passes=fresh.count(True),
        judged=len(fresh) - fresh.count(None),
        reused=suite.reused,
        cost=suite.cost.total,
        answer_cost=_answer_cost(suite),
        latency=statistics.median(times) if times else None,
        inputs=digest({case.id: case.info.own for case in suite.cases}),
        expect=digest([info.threshold, sorted({digest(check.options) for check in info.checks})]),
        goldens=digest({case.id: case.golden_digest for case in suite.cases if case.golden_digest}),
        setup=None if run_format == 1 else _setup(suite),
        metrics={
            each.key: MetricPoint(each.unit, each.value, each.interval, each.spread, each.floor, each.status)
            for each in leading_metrics(suite)
        },
        verdict=suite.status if suite.has_excuses else None,
        served=served.versions(suite),
        verdicts=digest(
            {case.id: {check.key: check.status for check in case.checks} for case in suite.cases}
        ),
    )


def _counted(case: CaseResult) -> list[CheckResult]:
    """A check that only measures a score never fails, so it must not lift the pass rate."""
    outcomes = next((sample.outcomes for sample in case.samples if sample.passed is not None), None)
    if outcomes is None or len(outcomes) < 2:
        return case.checks
    pairs = zip(case.checks, outcomes, strict=True)
    return [check for check, outcome in pairs if not (outcome.measured and check.status == "passed")]


def _answer_cost(suite: SuiteResult) -> float | None:
    costs = [sample.answer.cost for sample in suite.samples() if sample.answer.state != "error"]
    total = Cost.of(costs).total
    return total / len(costs) if total is not None and costs else None


def _lapses(case: CaseResult) -> int:
    if case.status != "passed" or len(case.samples) == 1:
        return 0
    return sum(not sample.passed for sample in case.samples)


def _setup(suite: SuiteResult) -> Setup:
    info, cases = suite.info, suite.cases
    each_check = [digest([check.options, check.examples]) for check in info.checks]
    checks_of = functools.cache(lambda numbers: digest(sorted(each_check[number] for number in numbers)))
    spreads = {
        "cases' models": _spread({case.id: case.info.model for case in cases}, named=True),
        "judge's model": _spread({case.id: case.info.judge for case in cases}, named=True),
        "checks": _spread({case.id: checks_of(case.info.checks) for case in cases}, each_check),
        "rules": _spread({case.id: case.rules_digest for case in cases}),
    }
    settings = info.settings | {
        "input template": info.target.template,
        "base_url or provider plugin": info.target.origin,
        "regression_threshold": str(info.regression_threshold),
    }
    return Setup(
        runs=f"auto, at most {info.max_runs}" if info.runs == "auto" and info.max_runs else str(info.runs),
        suite={name: value for name, value in settings.items() if value},
        cases={name: spread for name, spread in spreads.items() if spread.values},
        sent=digest({case.id: case.info.filled for case in cases if case.info.filled}),
    )


def _spread(by_case: dict[str, str], values: Iterable[str] = (), *, named: bool = False) -> Spread:
    owners = {case: value for case, value in by_case.items() if value}
    distinct = sorted(set(values or owners.values()))
    return Spread(digest(distinct), digest(owners), distinct if named else []) if owners else Spread()


def _details(suite: SuiteResult, run_format: int) -> SuiteDetails:
    cases = list(enumerate(suite.cases))
    return SuiteDetails(
        [_point(case, run_format) for case in suite.cases],
        suite.info.target.prompt,
        unsettled=[place for place, case in cases if case.unsettled],
        lapsed=[place for place, case in cases if _lapses(case)],
        excused=[
            place
            for place, case in cases
            if case.status in ("failed", "regressed")
            and all(suite.excuses(case, c) for c in case.checks if c.status != "passed")
        ],
        unsettled_checks=[
            (place, each.key)
            for place, case in cases
            if case.status != "passed"
            for each in case.checks
            if each.unsettled
        ],
    )


def _point(case: CaseResult, run_format: int) -> CasePoint:
    rows = [sample.outcomes for sample in case.samples if sample.current and not sample.line.reused]
    points = []
    for position, check in enumerate(case.checks):
        point = CheckPoint(check.key, check.status, *tally(rows, position))
        if check.info.needs_golden and check.status not in ("passed", "error") and (sample := case.telling):
            point.answer = sample.line.digest[:8]
            point.golden = case.golden_digest[:8] if case.golden == "blessed" else ""
        points.append(point)
    # A run of format 1 does not tell which of its ids were made.
    name = ids.hidden(case.id) if run_format == 1 else case.info.stored_id
    return CasePoint(name, label_digest(case.info.label), case.status, points)
