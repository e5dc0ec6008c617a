"""A run as pandas tables."""

from collections.abc import Sequence
from typing import Final

import pandas as pd

from vibenb.actions.goldens.changes import input_of
from vibenb.actions.goldens.grouping import group_differences
from vibenb.engine.references import References
from vibenb.engine.results import CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.marks import unmarked
from vibenb.memory import bulk
from vibenb.reports import phrases
from vibenb.reports.goldens.grouped import accuracy_records
from vibenb.reports.runs import metrics
from vibenb.values import ABSENT, Json

_SAMPLES: Final = {
    "suite": "string",
    "variant": "string",
    "case": "string",
    "sample": "Int64",
    "status": "string",
    "state": "string",
    "passed": "boolean",
    "detail": "string",
    "input": "object",
    "expected": "object",
    "output": "object",
    "seconds": "Float64",
    "cost": "Float64",
    "input_tokens": "Int64",
    "output_tokens": "Int64",
    "reused": "boolean",
    "tags": "object",
}
_NO_SAMPLE: Final[Sequence[SampleResult | None]] = [None]
_ACCURACY: Final = {
    "suite": "string",
    "variant": "string",
    "field": "string",
    "matched": "int64",
    "present": "int64",
    "accuracy": "float64",
}
_METRICS: Final = {
    "suite": "string",
    "variant": "string",
    "metric": "string",
    **dict.fromkeys(("value", "low", "high"), "Float64"),
    "cases": "int64",
    **dict.fromkeys(("spread", "baseline", "change", "p", "floor"), "Float64"),
    "status": "string",
}
_KINDS: Final = {"check": "boolean", "score": "Float64"}


@bulk()
def samples_frame(run: RunResult) -> pd.DataFrame:
    """A row for each sample, and one for a case that has none. `status` is the case's, `passed` the sample's.

    Each check, score, variable and reported value has a column: `check.contains`, `score.tone`, `var.tone`,
    `meta.pages`. `expected` is the golden, else the case's own `expected`.
    What has no verdict, and a cost that is not known, is missing rather than False or 0.
    """
    rows = []
    for suite in run.suites:
        references = References(suite.store, suite.id, suite.info.used)
        for case in suite.cases:
            golden = references.of(case.info).value
            expected = {"expected": None if golden is ABSENT else unmarked(golden)}
            rows += [_row(suite, case, sample) | expected for sample in case.samples or _NO_SAMPLE]
    extras = dict.fromkeys(name for row in rows for name in row if name not in _SAMPLES)
    kinds = {name: _KINDS.get(name.partition(".")[0], "object") for name in extras}
    frame = _frame(rows, _SAMPLES | dict(sorted(kinds.items(), key=lambda column: column[1])))
    return frame.assign(**{name: frame[name].infer_objects() for name in extras})


def accuracy_frame(run: RunResult) -> pd.DataFrame:
    """A row for each field, the least accurate first: of the cases that have it, in how many it matched."""
    rows = [
        {"suite": suite.id, "variant": suite.info.variant} | record
        for suite in run.suites
        for record in accuracy_records(group_differences(suite, accuracy=True).accuracy())
    ]
    return _frame(rows, _ACCURACY)


def metrics_frame(run: RunResult) -> pd.DataFrame:
    rows = [
        {"suite": suite.id, "variant": suite.info.variant} | metrics.record(metric)
        for suite in run.suites
        for metric in suite.metrics().all.values()
    ]
    return _frame(rows, _METRICS)


def _frame(rows: list[dict[str, Json]], kinds: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: pd.Series([row.get(name) for row in rows], dtype=kind) for name, kind in kinds.items()}
    )


def _row(suite: SuiteResult, case: CaseResult, sample: SampleResult | None) -> dict[str, Json]:
    row: dict[str, Json] = {"suite": suite.id, "variant": suite.info.variant, "case": case.id}
    row |= {"status": case.status, "tags": list(case.info.tags)}
    if sample is None:
        return row | {"state": "error", "detail": "Not run."}
    answer, body = sample.answer, suite.body(sample)
    given = input_of(case, body.input)
    reasons = (outcome.detail for outcome in sample.outcomes if not outcome.passed)
    row |= {
        "sample": sample.repeat + 1,
        "state": answer.state,
        "passed": sample.passed,
        "detail": "; ".join(filter(None, reasons)) if answer.can_be_judged else phrases.unanswered(answer),
        "input": None if given is ABSENT else given,
        "output": None if body.output is ABSENT else unmarked(body.output),
        "seconds": answer.seconds,
        "cost": sample.line.spent,
        "reused": sample.line.reused,
    }
    if answer.usage:
        row |= {"input_tokens": answer.usage.input_tokens, "output_tokens": answer.usage.output_tokens}
    for position, check in enumerate(case.checks):
        outcome = sample.outcomes[position] if sample.outcomes else None
        row[f"check.{check.key}"] = outcome.passed if outcome else None
        if outcome and outcome.score is not None:
            row[f"score.{check.key}"] = outcome.score
    variables = suite.info.variables | case.info.own.get("variables", {})
    row |= {f"var.{name}": value for name, value in variables.items()}
    return row | {f"meta.{name}": value for name, value in body.meta.items()}
