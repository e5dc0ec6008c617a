"""History as DataFrames."""

import pandas as pd

from vibenb.actions.history import CheckTrend, Matrix, Regressions, Trend
from vibenb.reports.history.records import check_records, run_records
from vibenb.values import Json

_BEFORE = {"runId": "run", "runAt": "time", "passRate": "pass_rate", "low": "low", "high": "high"}
_COUNTS = ("passed", "failed", "errors", "unsettled", "unreviewed", "reused")
_AFTER = {name: name for name in ("variant", "commit", "changes", "approved")}
_AFTER |= {"firstRegression": "first_regression", "openRegressions": "open_regression"}


def runs_frame(trend: Trend, found: Regressions) -> pd.DataFrame:
    records = [record | {"reused": record["samples"]["reused"]} for record in run_records(trend, found)]
    own = (*_COUNTS, "cost", "latency", "scope", "suites")
    frame = _frame(records, {name: name for name in own}).astype({"cost": float, "latency": float})
    for name in trend.metric_names:
        points = [record["metrics"].get(name, {}) for record in records]
        frame[f"metric.{name}"] = pd.Series([each.get("value") for each in points], dtype=float)
        if any(each.get("unit") == "score" for each in points):
            frame[f"spread.{name}"] = pd.Series([each.get("spread") for each in points], dtype=float)
    return frame


def check_frame(trend: CheckTrend) -> pd.DataFrame:
    return _frame(check_records(trend), {"status": "status", "passCount": "passes", "totalRuns": "judged"})


def cases_frame(matrix: Matrix) -> pd.DataFrame:
    runs = [f"{point.run_id} {point.variant}".strip() for point in matrix.points]
    return pd.DataFrame(
        [["passed" if cell == "lapsed" else cell for cell in row] for row in matrix.rows.values()],
        index=pd.MultiIndex.from_tuples(list(matrix.rows), names=["suite", "case"]),
        columns=pd.Index(runs, name="run"),
    )


def _frame(records: list[dict[str, Json]], own: dict[str, str]) -> pd.DataFrame:
    for record in records:
        record["low"], record["high"] = record["interval"] or (None, None)
        record["changes"] = "; ".join(record["changes"])
        record["firstRegression"] = record["firstRegression"] is not None
        record["openRegressions"] = bool(record["openRegressions"])
    names = _BEFORE | own | _AFTER
    frame = pd.DataFrame(records, columns=list(names)).rename(columns=names)
    frame["time"] = pd.to_datetime(frame["time"], utc=True)
    return frame.astype({"pass_rate": float, "low": float, "high": float})
