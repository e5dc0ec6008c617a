"""Noted changes: their list, one in full, and the changelog."""

from collections.abc import Iterator, Sequence

from vibenb.outcome import Counts
from vibenb.reports.blocks import Block, Facts, Heading, Lines, Quote, Section, Table, Text
from vibenb.reports.diff_lines import difference_lines
from vibenb.reports.phrases import assignments
from vibenb.reports.runs.case_report import diff_json, section_table, value_lines
from vibenb.reports.runs.json_report import present
from vibenb.store.changes import NotedChange, StoredDiff
from vibenb.store.ids import iso_time, show_time
from vibenb.values import ABSENT, Json, as_text, dump
from vibenb.wording import clip, listed

NONE_YET = Text("No change is noted. Note one with:", command="nbvibe changes add CASE --note TEXT")
_DIFFERENCES = 200


def listing(changes: Sequence[NotedChange]) -> Iterator[Block]:
    rows = [
        [c.id, iso_time(c.time), f"{c.suite}/{c.case}", clip(c.note, 60), clip(assignments(c.variables), 60)]
        for c in changes
    ]
    yield Table(["Change", "Time", "Case", "Note", "Variables"], rows) if rows else NONE_YET


def one(change: NotedChange) -> Iterator[Block]:
    yield Heading(f"Change {change.id}: {change.suite}/{change.case}")
    facts = {
        "Time": iso_time(change.time),
        "Run": change.run,
        "Target": change.target,
        "Note": change.note,
        "Variables": assignments(change.variables),
        "Diff": _size(change.diff.counts) if change.diff else "there was no golden",
        "Sweep": _swept(change),
    }
    yield Facts(facts)
    if change.diff and (lines := _differences(change.diff)):
        yield from (*section_table(change.diff), Lines(lines))
    if change.input is not ABSENT:
        yield from (Heading("Input"), value_lines(change.input))


def changelog(changes: Sequence[NotedChange], case: str | None) -> Iterator[Block]:
    """In vibecheck's layout, with the differences themselves."""
    yield Heading("Changelog", level=1)
    if case:
        yield Text(f"Dataset: {case}", style="quoted")
    for change in changes:
        yield from _entry(change)


def _entry(change: NotedChange) -> Iterator[Block]:
    facts: dict[str, str | list[Text]] = {
        "Dataset": change.case,
        "Worker": change.suite,
        "Run": iso_time(change.run_time),
        "Note": change.note,
        "Vars": [Text(f"{name}={as_text(value)}", style="code") for name, value in change.variables.items()],
        "Diff": _size(change.diff.counts) if change.diff else "",
        "Sweep": _swept(change),
    }
    yield from (Heading(show_time(change.time), level=2), Facts(facts))
    if change.diff and (lines := _differences(change.diff)):
        yield Section("Differences", lambda: [Lines(lines)], shown="folded")
    if change.input is not ABSENT:
        yield Section("Inputs", lambda: [Quote(dump(change.input), language="json")], shown="folded")


def summary_json(change: NotedChange) -> dict[str, Json]:
    return present(
        id=change.id,
        timestamp=iso_time(change.time),
        datasetId=change.case,
        worker=change.suite,
        note=change.note or ABSENT,
        vars=change.variables,
    )


def as_json(change: NotedChange) -> dict[str, Json]:
    return summary_json(change) | present(
        runId=change.run,
        runTimestamp=iso_time(change.run_time),
        target=change.target or ABSENT,
        inputs=change.input,
        diff=diff_json(change.diff) or ABSENT,
        metadata=change.meta or ABSENT,
        sweep=change.sweep or ABSENT,
    )


def _size(counts: Counts) -> str:
    sizes = f"{counts.matches:,} matched, {counts.changed:,} changed, {counts.missing:,} missing, {counts.new:,} new"
    return f"{sizes}, {counts.moved:,} moved" if counts.moved else sizes


def _swept(change: NotedChange) -> str:
    return ", ".join(
        f"{len(cases):,} {'failed' if verdict == 'regression' else verdict}"
        + (f" ({listed(cases)})" if verdict != "clean" else "")
        for verdict, cases in change.sweep.items()
    )


def _differences(comparison: StoredDiff) -> list[str]:
    found = [each for section in comparison.sections for each in section.differences]
    return difference_lines(found, _DIFFERENCES)
