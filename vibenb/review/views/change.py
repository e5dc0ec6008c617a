"""What would be noted as a change: one case's experiment, and what it does to the other goldens."""

from typing import Final

from vibenb.actions.run.sweep import Sweep, Swept
from vibenb.engine.results import CaseResult
from vibenb.outcome import Counts
from vibenb.review.common import (
    LINE,
    ORDER,
    Notice,
    ReviewedSuite,
    Shown,
    View,
    notice,
    reason,
    status_of,
    word,
)
from vibenb.values import as_text
from vibenb.wording import clip, count

_ROWS: Final = 200


class SweptRow(View):
    id: str
    status: Shown
    word: str
    reason: str
    counts: list[int]
    """Of the values that match, changed, are missing and are new."""


class ChangePreview(View):
    title: str
    verdict: Notice
    rows: list[SweptRow]
    sweepable: bool
    risky: bool


def change(part: ReviewedSuite, case: CaseResult, sweep: Sweep | None, *, can_sweep: bool) -> ChangePreview:
    variables = " ".join(f"{name}={as_text(value)}" for name, value in part.run.header.variables.items())
    rows = sorted(sweep.rows, key=lambda row: ORDER.index(status_of(row.case))) if sweep else []
    return ChangePreview(
        title=f"{part.suite.id}/{case.id}" + f" with {clip(variables, LINE)}" * bool(variables),
        verdict=_verdict(sweep),
        rows=[_row(row) for row in rows[:_ROWS]],
        sweepable=sweep is None and can_sweep,
        risky=bool(sweep and sweep.tally["regression"]),
    )


def _verdict(sweep: Sweep | None) -> Notice:
    if sweep is None:
        return notice("warning", "The suite's other goldens have not been tried with this change.")
    tally, others = sweep.tally, count(len(sweep.rows), "other golden")
    if not sweep.rows:
        return notice("info", "No other case has a golden.")
    if tally["clean"] == len(sweep.rows):
        return notice("info", f"The sweep is clean over {others}.")
    words = {"regression": "would fail", "error": "errored", "skipped": "skipped", "clean": "clean"}
    said = ", ".join(f"{number:,} {words[verdict]}" for verdict, number in tally.most_common())
    return notice("warning", f"Of {others}: {said}.")


def _row(row: Swept) -> SweptRow:
    status, counts = status_of(row.case), row.counts or Counts()
    numbers = [counts.matches, counts.changed + counts.moved, counts.missing, counts.new]
    return SweptRow(row.case.id, status, word(status), reason(row.case), numbers)
