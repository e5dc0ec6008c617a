"""The other end of the History view."""

import threading
from collections.abc import Sequence
from typing import Final

import msgspec
from msgspec import Struct

from vibenb.actions import history
from vibenb.errors import UsageError
from vibenb.review.common import VegaScript, View, asset, replying
from vibenb.review.history import views
from vibenb.review.history.views import Span
from vibenb.review.requests import AnyRequest, GetVega, Index
from vibenb.review.session import Session, reopened
from vibenb.store import runs
from vibenb.store.root import Store
from vibenb.values import Json

RUNS_AT_FIRST: Final = 100


class _Request(Struct, tag_field="ask"):
    pass


class GetHistory(_Request, tag="history"):
    span: Span | None = None


class GetHeatMap(_Request, tag="heat"):
    span: Span
    cases: Index = 0
    runs: Index = 0
    text: str = ""


class GetPastRun(_Request, tag="run"):
    span: Span
    run: str
    variant: str = ""


class AskReview(_Request, tag="review"):
    """A request of the review components, about a run that was opened from the history."""

    run: str
    suite: str | None
    request: AnyRequest


HistoryRequest = GetHistory | GetHeatMap | GetPastRun | AskReview | GetVega


class HistorySession:
    """Needs no kernel and runs none of a project's code. Any thread may use it.

    `defined` names the suites that the project has today.
    """

    def __init__(
        self,
        stores: Sequence[Store],
        suite: str | None = None,
        last: int | None = None,
        *,
        experiments: bool = False,
        defined: Sequence[str] = (),
        read_only: bool = False,
    ) -> None:
        self.stores, self._read_only = stores, read_only
        self._defined = defined
        self._start = Span(suite or None, last or RUNS_AT_FIRST, experiments)
        self._lock = threading.Lock()
        self._log = history.Log()
        self._matrix: tuple[object, history.Matrix] | None = None
        self._review: tuple[object, Session] | None = None

    def answer(self, request: Json) -> Json:
        """The reply that goes to the browser."""
        return replying(lambda: self._handle(msgspec.convert(request, HistoryRequest)))

    def _handle(self, request: HistoryRequest) -> View | int:
        with self._lock:
            match request:
                case GetHistory():
                    return self.view(request.span)
                case GetHeatMap():
                    return self.heat(request)
                case GetPastRun():
                    return self._run(request)
                case GetVega():
                    return VegaScript(asset("vega.js"))
                case AskReview():
                    return self._review_of(request.run, request.suite).handle(request.request)

    def view(self, span: Span | None = None) -> views.HistoryView:
        """Reads the store afresh. A project whose suites run one at a time opens at the one that ran last."""
        self._log, self._matrix = history.read_log(self.stores, self._defined), None
        trend = self._trend(span or self._start)
        if span is None and trend.points and trend.points[-1].scope == "some suites":
            trend = self._trend(
                msgspec.structs.replace(self._start, suite=trend.points[-1].entries[0].suite.id)
            )
        shown = span or msgspec.structs.replace(self._start, suite=trend.suite)
        return views.overview(trend, history.find_regressions(trend), shown)

    def _trend(self, span: Span) -> history.Trend:
        return history.trend(self._log, span.suite, span.last, experiments=span.experiments)

    def heat(self, request: GetHeatMap) -> views.HeatView:
        trend, key = self._trend(request.span), (request.span, request.runs)
        named = len(self._log.damaged)
        if self._matrix is None or self._matrix[0] != key:
            points = trend.points[: max(1, len(trend.points) - request.runs)][-views.HEAT_RUNS :]
            self._matrix = key, history.matrix(self._log, points)
        page = views.heat(trend, self._matrix[1], request.cases, request.runs, request.text)
        page.notices = views.damage(self._log) if len(self._log.damaged) > named else []
        return page

    def _run(self, request: GetPastRun) -> views.PastRunView:
        trend, self._review = self._trend(request.span), None
        for point in (*trend.points, *trend.earlier):
            if (point.run_id, point.variant) == (request.run, request.variant):
                return views.run(trend, point, self._missing(point.run_id))
        raise UsageError(f"Run {request.run} is no longer in the history. Go back and refresh.")

    def _missing(self, run_id: str) -> str:
        if any(run_id in runs.list_ids(store) for store in self.stores):
            return ""
        return (
            "The outputs of this run are not on this machine: history keeps only its verdicts. "
            f"If it ran elsewhere, such as in CI, copy {run_id}{runs.SUFFIX} into .vibenb/runs to review it."
        )

    def _review_of(self, run_id: str, suite: str | None) -> Session:
        if self._review is None or self._review[0] != (run_id, suite):
            if missing := self._missing(run_id):
                raise UsageError(missing)
            run = reopened(self.stores, run_id, suite)
            self._review = (run_id, suite), Session(run, read_only=self._read_only, offers_newer=False)
        return self._review[1]
