"""A sweep's table and its JSON."""

from collections.abc import Iterator
from typing import Final

from msgspec import structs

from vibenb.actions.run.sweep import Sweep, SweepVerdict, Swept
from vibenb.actions.runs.one_case import CaseView
from vibenb.outcome import Counts
from vibenb.reports import phrases
from vibenb.reports.blocks import Block, Table, Text
from vibenb.reports.runs import case_report, run_report
from vibenb.reports.runs.json_report import milliseconds, present
from vibenb.values import ABSENT, Json
from vibenb.wording import clip

COUNT_NAMES: Final = ("Match", "Changed", "Missing", "New", "Moved")
_LOOKS: Final[dict[SweepVerdict, tuple[str, str, str]]] = {
    "regression": ("✗", "red", "failed"),
    "error": ("!", "magenta", "errored"),
    "skipped": ("?", "yellow", "skipped"),
    "clean": ("✓", "green", "clean"),
}
_ROWS = 200


def count_cells(counts: Counts | None) -> list[str]:
    return [f"{n:,}" for n in structs.astuple(counts)] if counts else ["–"] * len(COUNT_NAMES)


def compose(sweep: Sweep) -> Iterator[Block]:
    several = len(sweep.run.suites) > 1
    rows = sorted(sweep.rows, key=lambda row: list(_LOOKS).index(row.verdict))
    cells: list[list[str | Text]] = [
        [
            f"{row.suite.id}/{row.case.id}" if several else row.case.id,
            *count_cells(row.counts),
            phrases.duration(row.case.seconds),
            phrases.cost(row.cost) if row.cost.total != 0 or not row.suite.info.target.function else "–",
            _status(row),
        ]
        for row in rows[:_ROWS]
    ]
    if cells:
        yield Table(["Case", *COUNT_NAMES, "Duration", "Cost", "Status"], cells, right=range(1, 8))
    if len(cells) < len(rows):
        yield Text(f"And {len(rows) - len(cells):,} more; -o json lists them all.")
    yield from run_report.problems(sweep.run)
    yield Text(conclusion(sweep), "green" if sweep.clean else "red")
    yield Text(" · ".join([f"Run {sweep.run.id}", *phrases.facts(sweep.run.suites)]))


def conclusion(sweep: Sweep) -> str:
    tally = sweep.tally
    counts = [
        f"{tally[verdict]:,} {word}" for verdict, (_, _, word) in reversed(_LOOKS.items()) if tally[verdict]
    ]
    said = f"{', '.join(counts)} of {len(sweep.rows):,}." if counts else "No case was swept."
    if sweep.clean:
        return f"{said} Nothing broke."
    if tally["regression"] or any(suite.regressed for suite in sweep.run.suites):
        return f"{said} There are failures."
    return f"{said} The sweep is incomplete, so there may be failures."


def _status(row: Swept) -> Text:
    sign, colour, word = _LOOKS[row.verdict]
    why = _why(row)
    return Text(f"{sign} {word}" + (f": {clip(why, 100)}" if why else ""), colour)


def _why(row: Swept) -> str:
    """What the counts do not say."""
    reasons = (
        phrases.reason(row.case, position) or phrases.drop(check)
        for position, check in enumerate(row.case.checks)
        if check.status != "passed" and not (check.status == "failed" and check.info.needs_golden)
    )
    return next(reasons, "")


def as_json(sweep: Sweep, base: str | None) -> dict[str, Json]:
    tally = sweep.tally
    return {
        "runId": sweep.run.id,
        "baseDatasetId": base,
        "vars": sweep.run.header.variables,
        "results": [_result(sweep, row) for row in sweep.rows],
        "summary": {"total": len(sweep.rows)} | {verdict: tally[verdict] for verdict in reversed(_LOOKS)},
        "errors": [problem.message for problem in sweep.run.problems],
        "exitCode": sweep.run.exit_code,
    }


def _result(sweep: Sweep, row: Swept) -> dict[str, Json]:
    view = CaseView(sweep.run, row.suite, row.case)
    view.answers = row.answers
    return present(
        datasetId=row.case.id,
        worker=row.suite.id,
        status=row.verdict,
        diff=case_report.diff_json(view.comparison) or ABSENT,
        durationMs=milliseconds(row.case.seconds),
        cost=ABSENT if row.cost.total is None else row.cost.total,
        **{"error" if row.verdict == "error" else "detail": _why(row) or ABSENT},
    )
