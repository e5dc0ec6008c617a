"""Every view of a run at once, for a page that has no Python behind it. The worst cases get the room first."""

from collections.abc import Iterator
from typing import Final, TypeVar

import msgspec

from vibenb.actions.goldens.answers import Answers
from vibenb.engine.results import SuiteResult
from vibenb.review.common import PAGE, VegaScript, View, asset, notice
from vibenb.review.viewer import RunView, Viewer
from vibenb.review.views import cases as table
from vibenb.review.views import compared, groups, metrics, scans
from vibenb.review.views.cases import Query
from vibenb.review.views.detail import CaseDetailView, detail
from vibenb.review.views.groups import GroupsView
from vibenb.review.views.labels import Labels
from vibenb.review.views.metrics import MetricsView
from vibenb.review.views.trace import EVERYTHING, TraceView

MOST_CASES: Final = 10_000
MOST_DETAIL: Final = 8_000_000
"""Bytes. Like the cases, they are shared among the run's parts. Traces get half as much again."""
V = TypeVar("V", bound=View)


class EmbeddedCase(View):
    row: table.CaseRow
    measures: dict[str, str]
    """The row's `measure` under the sorts that show their own."""
    tags: list[str]
    unmet: list[str]
    groups: list[str]
    cells: list[str]
    details: list[CaseDetailView]
    """One for each distinct sample, while the page had room."""
    searched: list[str] = []


class EmbeddedPart(View):
    view: RunView
    entries: dict[int, EmbeddedCase] = {}
    orders: dict[str, list[int]] = {}
    groups: GroupsView | None = None
    metrics: MetricsView | None = None
    comparison: int | None = None
    """An index into the report's `comparisons`."""


class EmbeddedComparison(View):
    comparison: compared.ComparisonView
    besides: dict[str, compared.SideBySide]


class ReportData(View):
    parts: list[EmbeddedPart]
    comparisons: list[EmbeddedComparison]
    worst: int
    """The part to open at."""
    vega: VegaScript | None
    """Only a run with a gate, labels or scores has charts, as this is many times the size of the rest."""
    scan_pages: dict[str, list[scans.ScanPage]]
    """By digest."""
    left_out: str = (
        "This was left out to keep the page small. The run's file has it: open that in JupyterLab."
    )


class _Room:
    def __init__(self, size: int) -> None:
        self.left = size
        self.for_traces = size // 2

    def take(self, view: V) -> V:
        self.left -= len(msgspec.json.encode(view))
        return view

    def trace(self, trace: TraceView) -> TraceView:
        """Whole if it fits, else without its messages, else without its rows."""
        trace.fixed = True
        if len(msgspec.json.encode(trace)) > self.for_traces // 2:
            for row in trace.rows or ():
                row.messages = None
        if (size := len(msgspec.json.encode(trace))) > self.for_traces:
            trace.rows = None
        self.for_traces -= size
        return trace


def embedded(viewer: Viewer, worst: int) -> ReportData:
    numbers = range(len(viewer.parts))
    firsts = list(dict.fromkeys(columns[0] for n in numbers if len(columns := viewer.columns(n)) > 1))
    most, room = MOST_CASES // max(1, len(numbers)), MOST_DETAIL // max(1, len(numbers) + len(firsts))
    parts = [_part(viewer, number, most, room) for number in numbers]
    for number, part in enumerate(parts):
        first = viewer.columns(number)[0]
        part.comparison = firsts.index(first) if first in firsts else None
    comparisons = [_comparison(viewer, first, most, _Room(room)) for first in firsts]
    drawn = any(section.chart for part in parts if part.metrics for section in part.metrics.sections)
    vega = VegaScript(asset("vega.js")) if drawn else None
    return ReportData(
        parts or [EmbeddedPart(viewer.view(0, Query()))], comparisons, worst, vega, _scans(viewer, parts)
    )


def _scans(viewer: Viewer, parts: list[EmbeddedPart]) -> dict[str, list[scans.ScanPage]]:
    """Of the cases whose details are there. The parts take turns, and each says what it lacks."""
    ranked = [
        (place, number, index)
        for number, part in enumerate(parts)
        for place, (index, entry) in enumerate(part.entries.items())
        if entry.details
    ]
    suites = [each.suite for each in viewer.parts]
    found = scans.embedded(
        (suites[number], suites[number].cases[index]) for _, number, index in sorted(ranked)
    )
    for part, suite in zip(parts, suites, strict=True):
        if text := scans.left_out(suite.cases, found):
            part.view.notices.append(notice("info", text))
    return found


def _part(viewer: Viewer, number: int, most: int, size: int) -> EmbeddedPart:
    suite, view = viewer.part(number).suite, viewer.view(number, Query(), tabs=number == 0)
    answers, labels, marks, room = Answers(suite), Labels(suite), table.Marks(suite), _Room(size)
    grouping = viewer.grouping(number) if view.summary and view.summary.has_goldens else None
    groups_of: dict[str, list[str]] = {}
    for group in grouping[0][: groups.MOST] if grouping else ():
        for case_id in group.cases:
            groups_of.setdefault(case_id, []).append(group.id)
    measured = suite.metrics()
    cells_of: dict[str, list[str]] = {}
    for cell, ids in metrics.cells(measured).items():
        for case_id in ids:
            cells_of.setdefault(case_id, []).append(cell)
    orders: dict[str, list[int]] = {sort: table.listing(suite, Query(sort=sort)) for sort in table.SORTS}
    entries = {}
    for index in orders["status"][:most]:
        case = suite.cases[index]
        entries[index] = EmbeddedCase(
            row=table.row(suite, index, marks=marks),
            measures={"time": table.measure(case, "time"), "cost": table.measure(case, "cost")},
            tags=list(case.info.tags),
            unmet=table.unmet(case),
            groups=groups_of.get(case.id, []),
            cells=cells_of.get(case.id, []),
            details=list(_details(answers, labels, index, room)),
        )
    detailed, total = sum(bool(entry.details) for entry in entries.values()), len(suite.cases)
    if detailed < total:
        listed = f"lists the worst {len(entries):,} cases and " * (len(entries) < total)
        text = f"To stay small, this page {listed}has the details of the worst {detailed:,} of {total:,}."
        view.notices.append(notice("info", f"{text} The counts cover them all."))
    if not _add_searched(suite, entries, size // 2):
        view.notices.append(
            notice("info", "To stay small, this page does not search every input and output.")
        )
    orders = {sort: [index for index in order if index in entries] for sort, order in orders.items()}
    grouped = groups.view(suite, *grouping) if grouping else None
    return EmbeddedPart(view, entries, orders, grouped, metrics.view(measured, charts=measured.telling))


def _add_searched(suite: SuiteResult, entries: dict[int, EmbeddedCase], room: int) -> bool:
    """Give the cases the texts that a search in a notebook would look in. False if some did not fit."""
    complete = True
    for index, text in table.searched_texts(suite):
        if (entry := entries.get(index)) and text not in entry.searched:
            if len(text) <= room:
                room -= len(text)
                entry.searched.append(text)
            else:
                complete = False
                entry.searched = entry.searched or [entry.row.id.lower()]
    return complete


def _details(answers: Answers, labels: Labels, index: int, room: _Room) -> Iterator[CaseDetailView]:
    if room.left > 0:
        first = _fixed(detail(answers, labels, index, None, EVERYTHING), room)
        yield first
        for answer in first.answers[1:]:
            if room.left > 0:
                yield _fixed(
                    detail(answers, labels, index, answer.repeat, EVERYTHING, noise=first.noise), room
                )


def _fixed(view: CaseDetailView, room: _Room) -> CaseDetailView:
    """Nothing can be expanded where nothing answers."""
    if sample := view.sample:
        sample.clipped = False
        for row in sample.diff.rows if sample.diff else ():
            row.expandable = False
        trace, sample.trace = sample.trace, None
    room.take(view)
    if sample and trace:
        sample.trace = room.trace(trace)
    return view


def _comparison(viewer: Viewer, number: int, most: int, room: _Room) -> EmbeddedComparison:
    comparison, readers = viewer.comparison(number), viewer.readers(number)
    telling = compared.disagreements_first(comparison)[:most]
    view = compared.compared(comparison, telling, 0, most)
    view.page.size = PAGE
    if len(telling) < len(comparison.rows):
        view.sentences.append(f"This page lists the first {len(telling):,} cases.")
    besides = {
        row.id: room.take(compared.beside(comparison, row, readers)) for row in telling if room.left > 0
    }
    return EmbeddedComparison(view, besides)
