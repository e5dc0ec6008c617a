"""What `nbvibe report` adds to a run's own report, and the report of one run against another."""

from collections.abc import Iterator, Mapping

from vibenb.actions.compare.two_runs import Contrast
from vibenb.actions.goldens.grouping import group_differences
from vibenb.engine.results import RunResult
from vibenb.reports import hints
from vibenb.reports.blocks import Block, Heading, Table, Text
from vibenb.reports.goldens import grouped
from vibenb.reports.runs import json_report
from vibenb.reports.runs.sweeps import COUNT_NAMES, count_cells
from vibenb.reports.text import command
from vibenb.values import Json
from vibenb.wording import listed

_CASES = 50


def fields(run: RunResult) -> Iterator[Block]:
    for suite in run.suites:
        grouping = group_differences(suite, accuracy=True)
        if groups := grouping.groups():
            words = hints.answers(run, suite, name_suite=False, name_run=True)
            yield Heading(f"{suite.name}: differences by group")
            yield from grouped.group_table(groups)
            yield from grouped.skip_notes(suite, groups)
            yield Text("Accept a group with:", command=command("merge", *words, "--accept", "GROUP"))
        yield from grouped.accuracy_table(suite.name, grouping.accuracy())


def as_json(run: RunResult) -> dict[str, Json]:
    report = json_report.report(run)
    for suite, result in zip(run.suites, report["results"], strict=True):
        grouping = group_differences(suite, accuracy=True)
        result["groups"] = grouped.group_records(grouping.groups())
        result["fieldAccuracy"] = grouped.accuracy_records(grouping.accuracy())
    return report


def against(run: RunResult, other: RunResult, contrasts: Mapping[str, Contrast]) -> Iterator[Block]:
    for name, found in contrasts.items():
        yield Heading(f"{name}: from run {other.id} to run {run.id}")
        if differing := found.differing:
            rows = [[case, *count_cells(counts)] for case, counts in list(differing.items())[:_CASES]]
            yield Table(["Case", *COUNT_NAMES], rows, right=range(1, 6))
            yield from grouped.group_table(found.groups)
        yield Text(f"{len(differing):,} differ, {found.same:,} alike of {len(differing) + found.same:,}")
        if found.unpaired:
            yield Text(f"Not answered in both ({len(found.unpaired):,}): {listed(found.unpaired)}", "yellow")


def against_json(run: RunResult, other: RunResult, contrasts: Mapping[str, Contrast]) -> dict[str, Json]:
    results = [
        {"worker": name, "alike": found.same, "unpaired": found.unpaired}
        | {"differing": [{"datasetId": case, "summary": counts} for case, counts in found.differing.items()]}
        | {"groups": grouped.group_records(found.groups)}
        for name, found in contrasts.items()
    ]
    return {"run": {"runId": run.id}, "against": {"runId": other.id}, "results": results}
