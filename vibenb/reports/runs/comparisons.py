"""Targets, variants or runs side by side, for the terminal, Markdown and JSON."""

from collections.abc import Iterator, Sequence

import click

from vibenb.actions.compare.comparison import CheckRow, Column, ComparedCase, Comparison
from vibenb.engine.results import CheckResult, Cost, RunResult
from vibenb.reports import md, phrases
from vibenb.reports.markdown import bounded
from vibenb.reports.phrases import MARKS
from vibenb.reports.runs import json_report
from vibenb.reports.runs.run_report import mark
from vibenb.reports.text import quoted, safe, safe_lines, styled, table
from vibenb.values import ABSENT, Json, as_text
from vibenb.wording import interval, percent

_ROWS, _LABEL = 60, 44


def terminal(
    run: RunResult, comparisons: Sequence[Comparison], *, verbose: bool = False, colour: bool = False
) -> str:
    lines = []
    for comparison in comparisons:
        shown, left_out = _rows(comparison, everything=verbose)
        grid = [
            [safe(row.label.strip(), _LABEL), check.key, *(_coloured(cell) for cell in check.cells)]
            for row, check in shown
        ]
        footer = [[name, "", *cells] for name, cells in _footer(comparison).items()]
        header = [comparison.suite, "Check", *(column.name for column in comparison.columns)]
        lines += table(header, [*grid, [""] * len(header), *footer])
        said = (*left_out, *_errors(comparison), comparison.agreement, *comparison.sentences)
        lines += [safe(line) for line in ("", *said)]
        lines += [*_outputs(comparison), ""] if verbose else [""]
    lines += [f"{mark('error')} {safe_lines(problem.message)}" for problem in run.problems]
    lines += [safe(line) for line in _closing(run)]
    text = "\n".join(lines)
    return text if colour else click.unstyle(text)


def markdown(run: RunResult, comparisons: Sequence[Comparison]) -> str:
    def blocks() -> Iterator[str]:
        yield from (md.fence(problem.message, "text", 40, 300) for problem in run.problems)
        for comparison in comparisons:
            names = [md.text(column.name, 80) for column in comparison.columns]
            yield f"## {md.text(comparison.suite)}"
            yield md.table(
                ["", *names], ([name, *map(md.text, row)] for name, row in _footer(comparison).items())
            )
            said = (*comparison.sentences, comparison.agreement, *_errors(comparison))
            yield "\n".join(f"- {md.text(line, 1000)}" for line in said)
            shown, left_out = _rows(comparison, everything=False)
            grid = (
                [md.text(row.label, _LABEL), md.code(check.key), *map(_cell, check.cells)]
                for row, check in shown
            )
            yield md.details("By case", "\n\n".join([md.table(["Case", "Check", *names], grid), *left_out]))

    return "\n\n".join([bounded(blocks()), *map(md.text, _closing(run))])


def as_json(run: RunResult, comparisons: Sequence[Comparison]) -> Iterator[str]:
    """wobble's `targets` and `rows`, and each suite's statistics under `suites`."""
    names = list(dict.fromkeys(column.name for each in comparisons for column in each.columns))
    targets = [[c for each in comparisons for c in each.columns if c.name == name] for name in names]
    return json_report.pieces(
        {
            "runIds": list(dict.fromkeys(suite.path.stem for suite in run.suites)),
            "exitCode": run.exit_code,
            "errors": list(json_report.errors(run)),
            "targets": [_target(run, columns) for columns in targets],
            "rows": [row for each in comparisons for row in _json_rows(each, names)],
            "suites": [_statistics(each) for each in comparisons],
        }
    )


def _rows(
    comparison: Comparison, *, everything: bool
) -> tuple[list[tuple[ComparedCase, CheckRow]], list[str]]:
    """The rows to show: of a long table, those that disagree first. Then a line about the rest."""
    rows = [(row, check) for row in comparison.rows for check in row.checks]
    if everything or len(rows) <= _ROWS:
        return rows, []
    disagree = [(row, check) for row, check in rows if check.disagree]
    troubled = [
        (row, check)
        for row, check in rows
        if not check.disagree and any(cell is None or cell.status != "passed" for cell in check.cells)
    ]
    shown = [*disagree, *troubled][:_ROWS]
    return shown, [
        f"Showing {len(shown):,} of {len(rows):,} checks: {len(disagree):,} have different verdicts, and "
        f"{len(rows) - len(disagree) - len(troubled):,} pass everywhere. See them all with --verbose."
    ]


def _cell(check: CheckResult | None) -> str:
    if check is None:
        return "—"
    sign = "~" if check.status == "failed" and check.passes else MARKS[check.status][0]
    partly = 0 < check.passes < check.judged or 0 < check.judged < check.total
    return (
        f"{sign} {percent(check.passes / check.judged)} ({check.passes}/{check.judged} passed)"
        if partly
        else sign
    )


def _coloured(check: CheckResult | None) -> str:
    return styled(_cell(check), MARKS[check.status][1] if check else None)


def _footer(comparison: Comparison) -> dict[str, list[str]]:
    columns = comparison.columns
    return {
        "Checks": [phrases.tally(column.suite.check_counts) for column in columns],
        "Pass rate": [
            "—" if c.rate is None else f"{percent(c.rate)} of {c.judged:,} judged" for c in columns
        ],
        "95% interval": ["—" if c.rate is None else interval(c.interval) for c in columns],
        "Errors": [f"{column.errors:,} of {column.samples:,} samples" for column in columns],
        "Cost": [
            phrases.cost(c.cost) if c.cost.total != 0 or c.suite.info.target.model else "—" for c in columns
        ],
        "Median latency": ["—" if c.latency is None else phrases.duration(c.latency) for c in columns],
    }


def _errors(comparison: Comparison) -> Iterator[str]:
    for column in comparison.columns:
        if column.suite.reused:
            yield f"{column.name}: {column.suite.reused:,} answers were reused. Their cost is what they cost then."
        reasons = (
            phrases.reason(case, position)
            for case in column.suite.cases
            for position, check in enumerate(case.checks)
            if check.status == "error"
        )
        if reason := next(reasons, ""):
            yield f"{column.name} is incomplete: {reason}"


def _outputs(comparison: Comparison) -> Iterator[str]:
    for row in (row for row in comparison.rows if row.agreement in ("verdicts", "answers")):
        yield from ("", styled(row.id, bold=True))
        for column, cell in zip(comparison.columns, row.cells, strict=True):
            if cell and (sample := cell.case.telling):
                output = column.suite.body(sample).output
                yield f"  {mark(cell.case.status)} {safe(column.name)}"
                yield from quoted(sample.answer.detail if output is ABSENT else as_text(output), "    ")


def _closing(run: RunResult) -> list[str]:
    ids = list(dict.fromkeys(suite.path.stem for suite in run.suites)) or [run.id]
    unfinished = phrases.unfinished(run) if run.unfinished else ""
    return [
        *filter(None, [phrases.replay_note(run), unfinished]),
        f"{'Runs' if len(ids) > 1 else 'Run'} {', '.join(ids)}",
    ]


def _target(run: RunResult, columns: list[Column]) -> Json:
    target = columns[0].suite.info.target
    checks = RunResult(run.header, [column.suite for column in columns]).check_counts
    return {
        "label": columns[0].name,
        "provider": target.provider or None,
        "model": target.model or None,
        "passed": checks["passed"],
        "failed": checks["failed"],
        "errored": checks["error"],
        "unreviewed": checks["unreviewed"],
        "cost": Cost.of(column.cost.total for column in columns).total,
        "results": [json_report.suite_report(run, column.suite) for column in columns],
    }


def _json_rows(comparison: Comparison, names: list[str]) -> Iterator[Json]:
    costs = []
    for column in comparison.columns:
        by_case: dict[str, list[float | None]] = {case.id: [] for case in column.suite.cases}
        for call in column.suite.calls():
            by_case[column.suite.cases[call.case].id].append(call.answer.cost)
        costs.append(by_case)
    for row in comparison.rows:
        for check in row.checks:
            results = {
                column.name: {
                    "passRate": cell.passes / cell.judged if cell.judged else None,
                    "passed": cell.status in ("passed", "regressed"),
                    "status": cell.status,
                    "cost": Cost.of(by_case[row.id]).total,
                }
                for column, cell, by_case in zip(comparison.columns, check.cells, costs, strict=True)
                if cell
            }
            yield {
                "testId": comparison.suite,
                "caseId": row.id,
                "input": row.label,
                "evalType": check.key.partition("#")[0],
                "check": check.description,
                "disagree": check.disagree,
                "results": [results.get(name) for name in names],
            }


def _statistics(comparison: Comparison) -> Json:
    columns = [
        {"label": c.name, "passRate": c.rate, "interval": c.interval, "judged": c.judged, "errors": c.errors}
        | {"cost": c.cost.total, "latency": c.latency}
        for c in comparison.columns
    ]
    differences = [
        {
            "first": comparison.columns[each.first].name,
            "second": comparison.columns[each.second].name,
            "difference": each.paired.difference,
            "pValue": each.paired.p_value,
            "real": each.paired.real,
            "cases": each.paired.cases,
            "better": each.paired.better,
            "worse": each.paired.worse,
            "sentence": each.sentence,
        }
        for each in comparison.differences
    ]
    return {"testId": comparison.suite, "columns": columns, "differences": differences}
