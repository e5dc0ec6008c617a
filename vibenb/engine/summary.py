"""What history keeps of a run."""

import statistics

from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.memory import bulk
from vibenb.store import files, history, ids
from vibenb.store.history import (
    CasePoint,
    CheckPoint,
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
    # Variables that were given for one run may be anything, and they also name its variants.
    private = bool(header.variables) or any("variables" in v for v in header.selection.get("variants", ()))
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
            suites=[_summarise(suite, approval) for suite in suites],
        )
        details = [
            SuiteDetails([_point(case, header.format) for case in each.cases], each.info.target.prompt)
            for each in suites
        ]
        history.write(store, summary, details, private=private)


def _summarise(suite: SuiteResult, approval: bool) -> SuiteSummary:
    info = suite.info
    digested = (
        approval and not info.file and bool(info.variables)
    )  # They are in no file that the user commits.
    new = [sample for sample in suite.samples() if not sample.line.reused]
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
        checks=dict(suite.check_counts),
        regressed=suite.regressed,
        passes=fresh.count(True),
        judged=len(fresh) - fresh.count(None),
        reused=suite.reused,
        cost=suite.cost.total,
        latency=statistics.median(times) if times else None,
        inputs=digest({case.id: case.info.own for case in suite.cases}),
        expect=digest([info.threshold, sorted({digest(check.options) for check in info.checks})]),
        goldens=digest({case.id: case.golden_digest for case in suite.cases if case.golden_digest}),
        verdicts=digest(
            {case.id: {check.key: check.status for check in case.checks} for case in suite.cases}
        ),
    )


def _point(case: CaseResult, run_format: int) -> CasePoint:
    rows = [sample.outcomes for sample in case.samples if sample.current and not sample.line.reused]
    points = []
    for position, check in enumerate(case.checks):
        results = [row[position].passed for row in rows]
        point = CheckPoint(check.key, check.status, results.count(True), len(results) - results.count(None))
        if check.info.needs_golden and check.status not in ("passed", "error") and (sample := case.telling):
            point.answer = sample.line.digest[:8]
            point.golden = case.golden_digest[:8] if case.golden == "blessed" else ""
        points.append(point)
    # A run of format 1 does not tell which of its ids were made.
    name = ids.hidden(case.id) if run_format == 1 else case.info.stored_id
    return CasePoint(name, label_digest(case.info.label), case.status, points)
