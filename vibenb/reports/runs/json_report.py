"""A run as JSON: wobble's shape, with more keys."""

from collections.abc import Callable, Iterator

from vibenb.engine.results import STATUSES, CaseResult, CheckResult, RunResult, SuiteResult
from vibenb.marks import unmarked
from vibenb.reports import phrases
from vibenb.reports.runs import metrics
from vibenb.values import ABSENT, Json


def report(run: RunResult) -> dict[str, Json]:
    """`passed` and `failed` count checks, as wobble's do; `cases` counts cases. Long lists are iterators."""
    checks, cases = run.check_counts, run.counts
    return {
        "runId": run.id,
        "exitCode": run.exit_code,
        "passed": checks["passed"],
        "failed": checks["failed"],
        "regressed": checks["regressed"],
        "unreviewed": checks["unreviewed"],
        "errored": checks["error"],
        "cases": {status: cases[status] for status in reversed(STATUSES)},
        "totalCost": run.cost.total,
        "hasFailures": run.exit_code != 0,
        "experiment": run.header.experiment,
        "replay": run.header.replay,
        "interrupted": run.interrupted,
        "errors": errors(run),
        "regressions": _checks_where(run, lambda suite, check: check.regressed),
        "improvements": _checks_where(run, lambda suite, check: check.improved),
        "newChecks": _checks_where(
            run, lambda s, check: bool(s.baseline) and not (check.baseline or check.stale)
        ),
        "staleChecks": _checks_where(run, lambda suite, check: check.stale),
        "removedChecks": [
            {"testId": suite.id, "caseId": record.case, "input": record.label, "evalType": entry.type}
            for suite in run.suites
            for record, entry in suite.removed
        ],
        "goneGoldens": [{"testId": suite.id, "caseId": case} for suite in run.suites for case in suite.gone],
        "unreadGoldens": [],  # Released. Every golden is read now, unless its suite opts out.
        "results": [suite_report(run, suite) for suite in run.suites],
    }


def suite_report(run: RunResult, suite: SuiteResult) -> dict[str, Json]:
    problems = [problem.message for problem in run.problems if problem.suite == suite.id]
    return {
        "testId": suite.id,
        **({"variant": suite.info.variant} if suite.info.variant else {}),
        **({"error": "\n".join(problems)} if problems else {}),
        "target": suite.info.target.name,
        "status": suite.status,
        "regressed": suite.regressed,
        "notes": [*suite.notes, *filter(None, [metrics.gate_sentence(suite)])],
        **metrics.as_json(suite),
        "caseResults": (_case(suite, index, case) for index, case in enumerate(suite.cases)),
    }


def _case(suite: SuiteResult, index: int, case: CaseResult) -> dict[str, Json]:
    usages = [each.answer.usage for each in case.samples if each.answer.usage]
    return {
        "caseIndex": index,
        "caseId": case.id,
        "status": case.status,
        **({"outOfDate": case.out_of_date} if case.out_of_date else {}),
        **({"mustPass": True} if case.info.must_pass else {}),
        **({"xfail": case.info.xfail} if case.info.xfail else {}),
        "input": case.info.label,
        "output": _output(suite, case),
        "reused": sum(each.line.reused for each in case.samples),
        "evals": [_check(case, position, check) for position, check in enumerate(case.checks)],
        "tokenUsage": {
            "inputTokens": sum(usage.input_tokens for usage in usages),
            "outputTokens": sum(usage.output_tokens for usage in usages),
        },
    }


def _output(suite: SuiteResult, case: CaseResult) -> Json:
    output = suite.body(sample).output if (sample := case.telling) else ABSENT
    return None if output is ABSENT else unmarked(output)


def _check(case: CaseResult, position: int, check: CheckResult) -> dict[str, Json]:
    outcomes = [sample.outcomes[position] for sample in case.samples if sample.outcomes]
    outcome = next((each for each in outcomes if each.passed is False), outcomes[0] if outcomes else None)
    extras: dict[str, Json] = {"name": check.info.name, "detail": phrases.reason(case, position)}
    scores = [each.score for each in outcomes if each.score is not None]
    if outcome:
        extras |= {"reasoning": outcome.reasoning, "scores": outcome.scores, "diff": outcome.counts}
        extras |= {"rawResponse": outcome.raw, "metadata": outcome.metadata}
    return {
        "type": check.info.type,
        "passed": check.status in ("passed", "regressed"),
        "status": check.status,
        "passCount": check.passes,
        "judgedRuns": check.judged,
        "totalRuns": check.total,
        **({"score": sum(scores) / len(scores)} if scores else {}),
        **{key: value for key, value in extras.items() if value},
    }


def _checks_where(
    run: RunResult, wanted: Callable[[SuiteResult, CheckResult], bool]
) -> Iterator[dict[str, Json]]:
    for suite in run.suites:
        for case in suite.cases if suite.baseline else ():
            for check in (each for each in case.checks if wanted(suite, each)):
                row: dict[str, Json] = {
                    "testId": suite.id,
                    "caseId": case.id,
                    "input": case.info.label,
                    "evalType": check.info.type,
                }
                if check.baseline:
                    row["baselineRate"] = check.baseline.passes / check.baseline.total
                    row["currentRate"] = check.passes / check.judged if check.judged else None
                if check.noise is not None:
                    row["couldBeNoise"] = check.noise
                yield row


def errors(run: RunResult) -> Iterator[dict[str, Json]]:
    """Every sample and judgement that gave no verdict, also in a case that passed all the same."""
    for problem in run.problems:
        yield {"testId": problem.suite or None, "caseId": None, "kind": "run", "message": problem.message}
    for suite in run.suites:
        for case in suite.cases:
            place = {"testId": suite.id, "caseId": case.id}
            if not case.samples:
                yield place | {"kind": "error", "message": "Not run."}
            for sample in case.samples:
                at = place | {"sample": sample.repeat + 1}
                if not sample.answer.can_be_judged:
                    yield at | {"kind": sample.answer.state, "message": sample.answer.detail}
                for check, outcome in zip(case.checks, sample.outcomes, strict=False):
                    if outcome.passed is None and check.status != "unreviewed":
                        yield at | {"kind": "judge", "evalType": check.info.type, "message": outcome.detail}


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def present(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not ABSENT}
