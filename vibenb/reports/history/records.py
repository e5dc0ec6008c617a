"""History as plain records: wobble's JSON keys and ours, which the DataFrames, charts and view share."""

from msgspec import structs

from vibenb.actions.history import CheckTrend, Point, Regression, Regressions, Trend
from vibenb.engine.stats import wilson
from vibenb.store.ids import iso_time
from vibenb.values import Json


def run_records(trend: Trend, found: Regressions) -> list[dict[str, Json]]:
    """Counts are of checks, as wobble's are."""
    records = []
    for point in trend.points:
        checks, (passes, judged) = point.checks, point.samples
        records.append(
            {
                "runAt": iso_time(point.time),
                "passRate": point.rate,
                "passed": point.passed,
                "failed": point.failed,
                "cost": point.cost,
                "errors": checks.get("error", 0),
                "unreviewed": checks.get("unreviewed", 0),
                "unsettled": checks.get("unsettled", 0),
                "interval": point.interval,
                "latency": point.latency,
                "cases": point.cases,
                "samples": {"passed": passes, "judged": judged, "reused": point.reused},
                "suites": [entry.suite.id for entry in point.entries],
                "scope": point.scope,
                "metrics": {name: structs.asdict(each) for name, each in trend.metrics(point).items()},
                **_about(point, changes(trend, point), found),
            }
        )
    return records


def check_records(trend: CheckTrend) -> list[dict[str, Json]]:
    """Counts are of new answers, so a run that reused all of its answers has a status but no rate."""
    found = trend.found
    return [
        {
            "runAt": iso_time(point.time),
            "passCount": check.passes,
            "totalRuns": check.judged,
            "passRate": check.passes / check.judged if check.judged else None,
            "passed": check.status == "passed",
            "status": trend.status(point, check),
            "interval": wilson(check.passes, check.judged) if check.judged else None,
            **_about(point, [change.text for change in point.changes], found),
        }
        for point, check in trend.points
    ]


def changes(trend: Trend, point: Point) -> list[str]:
    return [trend.name(change.new.suite.id, change.text, ": ") for change in point.changes]


def begins(regression: Regression | None, point: Point) -> bool:
    return regression is not None and regression.entry in point.entries


def _about(point: Point, changed: list[str], found: Regressions) -> dict[str, Json]:
    return {
        "runId": point.run_id,
        "variant": point.variant,
        "commit": point.run.commit,
        "changes": changed,
        "approved": point.approved,
        "firstRegression": _regression(found.first) if begins(found.first, point) else None,
        "openRegressions": [_regression(each) for each in found.open if begins(each, point)],
    }


def _regression(regression: Regression | None) -> Json:
    return regression and {
        "testId": regression.entry.suite.id,
        "open": regression.open,
        "checks": [{"caseId": case, "evalType": key} for case, key in regression.checks],
        "lastPassedRunId": regression.before and regression.before.run_id,
        "lastPassedCommit": regression.before and regression.before.run.commit,
        "changes": [change.text for change in regression.changes],
    }
