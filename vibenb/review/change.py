"""What would be noted as a change: one case's experiment, and what it does to the other goldens."""

from typing import Final

from vibenb.actions.run.sweep import Sweep, Swept
from vibenb.engine.results import CaseResult
from vibenb.outcome import Counts
from vibenb.review.common import LINE, ORDER, ReviewedSuite, notice, reason, status_of, word
from vibenb.values import Json, as_text
from vibenb.wording import clip, count

_ROWS: Final = 200


def change(part: ReviewedSuite, case: CaseResult, sweep: Sweep | None, *, can_sweep: bool) -> Json:
    variables = " ".join(f"{name}={as_text(value)}" for name, value in part.run.header.variables.items())
    rows = sorted(sweep.rows, key=lambda row: ORDER.index(status_of(row.case))) if sweep else []
    return {
        "title": f"{part.suite.id}/{case.id}" + f" with {clip(variables, LINE)}" * bool(variables),
        "verdict": _verdict(sweep),
        "rows": [_row(row) for row in rows[:_ROWS]],
        "sweepable": sweep is None and can_sweep,
        "risky": bool(sweep and sweep.tally["regression"]),
    }


def _verdict(sweep: Sweep | None) -> Json:
    if sweep is None:
        return notice("warning", "The suite's other goldens have not been tried with this change.")
    tally, others = sweep.tally, count(len(sweep.rows), "other golden")
    if not sweep.rows:
        return notice("info", "No other case has a golden.")
    if tally["clean"] == len(sweep.rows):
        return notice("info", f"The sweep is clean over {others}.")
    words = {"regression": "would regress", "error": "errored", "skipped": "skipped", "clean": "clean"}
    said = ", ".join(f"{number:,} {words[verdict]}" for verdict, number in tally.most_common())
    return notice("warning", f"Of {others}: {said}.")


def _row(row: Swept) -> Json:
    status, counts = status_of(row.case), row.counts or Counts()
    return {
        "id": row.case.id,
        "status": status,
        "word": word(status),
        "reason": reason(row.case),
        "counts": [counts.matches, counts.changed + counts.moved, counts.missing, counts.new],
    }
