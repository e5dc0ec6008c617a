"""What the History view draws."""

import sys
from typing import Annotated, Final, Literal

from msgspec import Meta

from vibenb.actions.history import Log, Matrix, Point, Regression, Regressions, SuiteEdit, Trend
from vibenb.actions.history.regressions import FAILING
from vibenb.diffing import words as word_diff
from vibenb.diffing.rows import abridged
from vibenb.diffing.word_diff import Segment
from vibenb.reports.history import charts
from vibenb.reports.history import phrases as words
from vibenb.reports.history.records import begins, changes
from vibenb.review.common import ORDER, Extent, Notice, Shown, Spec, View, notice, spec_of
from vibenb.store.ids import show_time
from vibenb.wording import count, interval, percent

HEAT_RUNS: Final = 30
_HEAT_CASES: Final = 12
_MOST_METRICS: Final = 6


class Span(View):
    """Which runs are shown. Requests carry it, as several views may share a session."""

    suite: str | None
    last: Annotated[int, Meta(ge=1)] | None
    experiments: bool


class RunName(View):
    id: str
    variant: str
    time: str


class RunRow(RunName):
    number: int
    """What the charts call it."""
    status: Shown
    tally: str
    rate: str
    interval: str
    whole: bool
    cost: str
    latency: str
    regression: str
    """The note on a regression that began here, which may still be `open`."""
    open: bool
    notes: list[str]


class EditView(View):
    text: str
    words: list[Segment] | None
    """Of an edited prompt."""


class RegressionView(View):
    title: str
    open: bool
    run: RunName
    others: list[str]
    broke: str
    since: str
    edits: list[EditView]
    commits: str
    suite: str
    case: str


class LatestRun(View):
    status: Shown | Literal["info"]
    text: str


class TrendCharts(View):
    rate: Spec
    metrics: list[Spec]
    cost: Spec | None
    latency: Spec | None


class HistoryView(View):
    span: Span
    title: str
    suites: list[str]
    has_experiments: bool
    facts: list[str]
    latest: LatestRun | None
    empty: str
    runs: list[RunRow]
    regression: RegressionView | None
    charts: TrendCharts | None
    notices: list[Notice]


class HeatView(View):
    spec: Spec
    cases: Extent
    runs: Extent
    caption: str
    notices: list[Notice] = []


class PastRunView(View):
    facts: list[str]
    edits: list[EditView]
    missing: str
    """Why it cannot be reviewed here. Empty if it can."""


def overview(trend: Trend, found: Regressions, span: Span) -> HistoryView:
    points, log = trend.points, trend.log
    facts = [count(len(points), "run"), "times in UTC"] if points else []
    if points:
        facts.append(count(len(found.open), "open break") if found.lead else "no break")
    return HistoryView(
        span=span,
        title=trend.suite or "All suites",
        suites=sorted({*log.suites, *filter(None, [trend.suite])}),
        has_experiments=any(entry.run.experiment for entry in log.entries),
        facts=[*facts, *filter(None, [words.left_out(trend)])],
        latest=_latest(trend, found),
        empty=words.NO_RUNS,
        runs=[_run_row(trend, point, found) for point in reversed(points)],
        regression=_regression(trend, found, found.lead) if found.lead else None,
        charts=_charts(trend, found) if points else None,
        notices=damage(log),
    )


def heat(trend: Trend, matrix: Matrix, cases: int, runs: int, text: str) -> HeatView:
    """A page of cases, by a page of runs counted back from the latest."""
    total, steady = len(matrix.rows), matrix.steady
    caption = f"{steady:,} of {count(total, 'case')} passed every time"
    if text:
        rows = {name: row for name, row in matrix.rows.items() if text.lower() in trend.name(*name).lower()}
        matrix, caption = (
            Matrix(matrix.points, rows),
            f"{len(rows):,} of {count(total, 'case')} match",
        )
    spec = spec_of(charts.heat_map(trend, matrix, slice(cases, cases + _HEAT_CASES)))
    return HeatView(
        spec,
        Extent(cases, _HEAT_CASES, len(matrix.rows)),
        Extent(runs, HEAT_RUNS, len(trend.points)),
        caption,
    )


def run(trend: Trend, point: Point, missing: str) -> PastRunView:
    commit = point.run.commit and f"git commit {point.run.commit}"
    facts = [words.cases(point), words.notes(point), commit]
    return PastRunView(list(filter(None, facts)), [_edit(trend, change) for change in point.changes], missing)


def damage(log: Log) -> list[Notice]:
    problems = list(log.damaged.values())
    texts = [f"Left out of this history: {problem}" for problem in problems[:3]]
    if len(problems) > len(texts):
        texts.append(f"{len(problems):,} summaries cannot be read. List them with: nbvibe history")
    return [notice("warning", text) for text in texts]


def _charts(trend: Trend, found: Regressions) -> TrendCharts:
    return TrendCharts(
        rate=spec_of(charts.pass_rate(trend, found)),
        metrics=[spec_of(charts.metric(trend, name)) for name in trend.metric_names[:_MOST_METRICS]],
        cost=spec_of(charts.cost(trend)) if any(point.cost for point in trend.points) else None,
        latency=spec_of(charts.latency(trend)) if any(point.latency for point in trend.points) else None,
    )


def _status(point: Point) -> Shown:
    found = {*point.statuses, point.run.problems and "error"}
    return next((status for status in ORDER if status in found), "error")


def _latest(trend: Trend, found: Regressions) -> LatestRun | None:
    """The headline. A run of part of the project does not turn it green while the rest is red."""
    plain = [point for point in trend.points if not point.run.experiment] or trend.points
    if not plain:
        return None
    point = plain[-1]
    status: Shown | Literal["info"] = _status(point)
    partial = point.scope in ("filtered", "some suites")
    if found.open and status not in FAILING:
        status = "regressed"
    elif partial and status == "passed":
        status = "info"
    remarks = "; ".join(filter(None, [words.scope(point), *words.flaws(point)]))
    text = f"{words.cases(point)} in the latest run"
    return LatestRun(status, f"{text} ({remarks})" if remarks else text)


def _run_row(trend: Trend, point: Point, found: Regressions) -> RunRow:
    return RunRow(
        number=point.number,
        id=point.run_id,
        variant=point.variant,
        time=show_time(point.time),
        status=_status(point),
        tally=words.cases(point),
        rate=percent(point.rate),
        interval=interval(point.interval),
        whole=point.scope == "whole",
        cost=words.cost(point),
        latency=words.latency(point),
        regression=words.mark(found, point),
        open=any(begins(each, point) for each in found.open),
        notes=[*filter(None, [words.notes(point)]), *changes(trend, point)],
    )


def _regression(trend: Trend, found: Regressions, regression: Regression) -> RegressionView:
    point = next(point for point in (*trend.points, *trend.earlier) if begins(regression, point))
    return RegressionView(
        title=words.title(found, regression),
        open=regression.open,
        run=RunName(point.run_id, point.variant, show_time(point.time)),
        others=words.others(found),
        broke=words.what_broke(regression),
        since=words.since(regression),
        edits=[_edit(trend, change) for change in regression.changes],
        commits=words.commits(regression),
        suite=regression.entry.suite.id,
        case=regression.checks[0][0] if regression.checks else "",
    )


def _edit(trend: Trend, change: SuiteEdit) -> EditView:
    prompts = change.prompts(trend.log)
    edited = list(abridged(word_diff(*prompts), sys.maxsize)) if prompts else None
    return EditView(trend.name(change.new.suite.id, change.text, ": "), edited)
