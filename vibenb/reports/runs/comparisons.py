"""Targets, variants or runs side by side."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from vibenb.actions.compare.comparison import CheckRow, Column, ComparedCase, Comparison, PairedGap
from vibenb.engine.results import CheckResult, Cost, RunResult
from vibenb.marks import untyped
from vibenb.reports import metric_words, phrases
from vibenb.reports.blocks import Block, Quote, Section, Table, Text
from vibenb.reports.phrases import MARKS
from vibenb.reports.runs import json_report
from vibenb.reports.runs.run_report import summary
from vibenb.values import ABSENT, Json, as_text
from vibenb.wording import clip, count, interval, percent

_ROWS, _LABEL = 60, 44


def compose(run: RunResult, comparisons: Sequence[Comparison], *, verbose: bool = False) -> Iterator[Block]:
    ids = _run_ids(run) or [run.id]
    yield summary(run, Text(f"{'Runs' if len(ids) > 1 else 'Run'} {', '.join(ids)}"))
    for comparison in comparisons:
        names = [column.name for column in comparison.columns]
        yield Section(f"{comparison.suite}, by case", partial(_by_case, comparison, verbose), shown="folded")
        yield Table([comparison.suite, *names], _totals(comparison))
        yield from map(Text, (*_errors(comparison), comparison.agreement, *comparison.sentences))
        for row in comparison.rows:
            if verbose and row.agreement in ("verdicts", "answers"):
                yield Section(row.id, partial(_outputs, comparison, row), shown="folded")


def as_json(run: RunResult, comparisons: Sequence[Comparison]) -> Json:
    """wobble's `targets` and `rows`, and each suite's statistics under `suites`."""
    names = list(dict.fromkeys(column.name for each in comparisons for column in each.columns))
    targets = [[c for each in comparisons for c in each.columns if c.name == name] for name in names]
    return {
        "runIds": _run_ids(run),
        "exitCode": run.exit_code,
        "errors": json_report.errors(run),
        "targets": [_target(run, columns) for columns in targets],
        "rows": (row for each in comparisons for row in _json_rows(each, names)),
        "suites": [_statistics(each) for each in comparisons],
    }


def _by_case(comparison: Comparison, everything: bool) -> Iterator[Block]:
    """Of a long table, the rows that disagree come first, and those that pass everywhere are left out."""
    totals: Counter[str] = Counter()
    kept: dict[str, list[tuple[ComparedCase, CheckRow]]] = defaultdict(list)
    for row in comparison.rows:
        for check in row.checks:
            passed = all(cell and cell.status == "passed" for cell in check.cells)
            for kind in ("all", "disagree" if check.disagree else "passed" if passed else "troubled"):
                totals[kind] += 1
                if everything or totals[kind] <= _ROWS:
                    kept[kind].append((row, check))
    whole = everything or totals["all"] <= _ROWS
    shown = kept["all"] if whole else [*kept["disagree"], *kept["troubled"]][:_ROWS]
    grid = [
        [Text(clip(row.label.strip(), _LABEL)), Text(check.key, style="code"), *map(_cell, check.cells)]
        for row, check in shown
    ]
    yield Table(["Case", "Check", *(column.name for column in comparison.columns)], grid)
    if not whole:
        yield Text(
            f"Showing {len(shown):,} of {totals['all']:,} checks: {totals['disagree']:,} have different verdicts, and "
            f"{totals['passed']:,} pass everywhere. See them all with --verbose."
        )


def _cell(check: CheckResult | None) -> Text:
    if check is None:
        return Text("—")
    sign, colour = MARKS[check.status]
    sign = "~" if check.status == "failed" and check.passes else sign
    if 0 < check.passes < check.judged or 0 < check.judged < check.total:
        sign += f" {percent(check.passes / check.judged)} ({check.passes}/{check.judged} passed)"
    return Text(sign, colour)


def _totals(comparison: Comparison) -> list[list[str]]:
    names = ["Checks", "Pass rate", "95% interval", *comparison.metrics, "Errors", "Cost", "Median latency"]
    columns = (
        [
            phrases.check_tally(c.suite),
            "—" if c.rate is None else f"{percent(c.rate)} of {count(c.cases, 'case')}",
            "—" if c.rate is None else interval(c.interval),
            *(
                metric_words.with_spread(each) if each else "—"
                for each in map(c.metrics.get, comparison.metrics)
            ),
            f"{c.errors:,} of {c.samples:,} samples",
            phrases.cost(c.cost) if c.cost.total != 0 or c.suite.info.target.model else "—",
            "—" if c.latency is None else phrases.duration(c.latency),
        ]
        for c in comparison.columns
    )
    return [list(row) for row in zip(names, *columns, strict=True)]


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


def _outputs(comparison: Comparison, row: ComparedCase) -> Iterator[Block]:
    for column, cell in zip(comparison.columns, row.cells, strict=True):
        if cell and (sample := cell.case.telling):
            output = column.suite.body(sample).output
            yield phrases.verdict(cell.case.status, column.name)
            yield Quote(sample.answer.detail if output is ABSENT else as_text(untyped(output)))


def _run_ids(run: RunResult) -> list[str]:
    return list(dict.fromkeys(suite.path.stem for suite in run.suites))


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
    judging = []
    for column in comparison.columns:
        by_case: dict[str, list[float | None]] = defaultdict(list)
        for call in column.suite.judge_calls:
            by_case[column.suite.cases[call.case].id].append(call.answer.cost)
        judging.append(by_case)
    for row in comparison.rows:
        costs = [
            cell and Cost.of([*(s.answer.cost for s in cell.case.samples), *by_case.get(row.id, ())]).total
            for cell, by_case in zip(row.cells, judging, strict=True)
        ]
        for check in row.checks:
            results = {
                column.name: {
                    "passRate": cell.passes / cell.judged if cell.judged else None,
                    "passed": cell.status in ("passed", "regressed"),
                    "status": cell.status,
                    "cost": cost,
                }
                for column, cell, cost in zip(comparison.columns, check.cells, costs, strict=True)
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
        | {
            "metrics": {
                key: {"value": m.value, "interval": m.interval, "spread": m.spread}
                for key, m in c.metrics.items()
            }
        }
        for c in comparison.columns
    ]
    return {
        "testId": comparison.suite,
        "columns": columns,
        "differences": [_gap(comparison, each) for each in comparison.differences],
        "scoreDifferences": [
            {"score": each.score} | _gap(comparison, each) for each in comparison.score_differences
        ],
    }


def _gap(comparison: Comparison, gap: PairedGap) -> dict[str, Json]:
    return {
        "first": comparison.columns[gap.first].name,
        "second": comparison.columns[gap.second].name,
        "difference": gap.paired.difference,
        "pValue": gap.paired.p_value,
        "real": gap.paired.real,
        "cases": gap.paired.cases,
        "better": gap.paired.better,
        "worse": gap.paired.worse,
        "casesNeeded": gap.paired.cases_needed,
        "sentence": gap.sentence,
    }
