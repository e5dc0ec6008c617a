"""The review and the History view in a notebook: a static summary, and a widget that hides it while it lives."""

import asyncio
import os
import threading
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from typing import Any, ClassVar, Final, Generic, TypeVar, get_args

import anywidget
import msgspec
import traitlets
from IPython import get_ipython
from IPython.display import DisplayHandle, display

from vibenb.engine.results import RunResult
from vibenb.notebook import place
from vibenb.progress import reported_to
from vibenb.review import requests
from vibenb.review.common import View, asset
from vibenb.review.history.session import RUNS_AT_FIRST, GetHeatMap, HistorySession
from vibenb.review.history.static import static as static_history
from vibenb.review.history.views import HistoryView
from vibenb.review.session import Session
from vibenb.review.static import static
from vibenb.review.viewer import RunView
from vibenb.review.views.compared import compared
from vibenb.store import runs
from vibenb.store.root import Store, find_root
from vibenb.values import Json

V = TypeVar("V", bound=View)
_OUTPUT: Final = ":is(.jp-OutputArea-child, .output_area)"
"""One of a cell's outputs, in Lab and in Notebook 6."""
_AFTER: Final = f"{_OUTPUT}:has(.vn-static) + {_OUTPUT}"
_HIDE_DEAD_WIDGET: Final = f"<style>{_AFTER}:not(:has(.vn)){{display:none}}</style>"
_LULL: Final = 0.3
_READING: Final = {kind.__struct_config__.tag for kind in get_args(requests.ReadRequest)}
_HIDE_STATIC: Final = f"{_OUTPUT}:has(.vn-static):has(+ * .vn){{display:none!important}}"
_STYLES: Final = asset("review.css") + _HIDE_STATIC


class PairedWidget(anywidget.AnyWidget, Generic[V]):
    """Only the first view is widget state. All else is fetched when it is looked at."""

    snapshot = traitlets.Unicode().tag(sync=True)
    reopen = traitlets.Unicode().tag(sync=True)
    """A line that brings the widget back in a new kernel; empty if only its cell can."""
    _by_cell: ClassVar[dict[str, tuple[str, list["PairedWidget[Any]"]]]] = {}

    def __init__(self, view: V, answer: Callable[[Json], Json]) -> None:
        self._summary: DisplayHandle | None = None
        self._first, self._ask = view, answer
        super().__init__(snapshot=msgspec.json.encode(view).decode())
        self.on_msg(self._answer)

    def show(self) -> None:
        """Two outputs, since one that held both would reopen as a widget error."""
        self._close_earlier()
        self._summary = DisplayHandle()  # type: ignore[no-untyped-call]
        self._summary.display(self._bundle(self._first), raw=True)  # type: ignore[no-untyped-call]
        display(self)  # type: ignore[no-untyped-call]

    def _close_earlier(self) -> None:
        """Running a cell again clears its widgets from the page. Their runs must not pile up in the kernel."""
        message = get_ipython().get_parent()
        cell, execution = message.get("metadata", {}).get("cellId"), message.get("msg_id")
        if cell is None:
            return
        earlier, widgets = self._by_cell.get(cell, (execution, []))
        for widget in widgets if earlier != execution else ():
            widget._summary = None
            widget.close()
        self._by_cell[cell] = execution, [*(widgets if earlier == execution else ()), self]

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Where no widget can be drawn, the static summary has said it all."""
        bundle = super()._repr_mimebundle_(**options)
        return bundle and (bundle[0] | {"text/plain": ""}, bundle[1])

    def _answer(self, _: object, message: Json, buffers: object) -> None:
        self.send({"id": message["id"]})  # So that a slow answer is not taken for a dead kernel.
        if message["request"].get("ask") == "scan":  # The next case must not wait for it.
            threading.Thread(target=self._reply, args=(message,), daemon=True).start()
        else:
            self._answered(message["request"], self._reply(message))

    def _reply(self, message: Json) -> Json:
        reply = {"error": "Something went wrong in vibenb. The kernel's log has the traceback."}
        try:
            with reported_to(lambda *stage: self.send({"id": message["id"], "stage": stage})):
                reply = self._ask(message["request"])
        finally:
            self.send({"id": message["id"], "reply": reply})
        return reply

    def _save(self, view: V) -> None:
        if self._summary:
            self._summary.update(self._bundle(view), raw=True)  # type: ignore[no-untyped-call]

    def _bundle(self, view: V) -> dict[str, str]:
        html, text = self._static(view)
        self.reopen = self._reopening(view)
        how = f"run: <code>{escape(self.reopen)}</code>" if self.reopen else "run the cell again."
        html += f'<p class="tex2jax_ignore mathjax_ignore"><small>To get the buttons back, {how}</small></p>'
        return {"text/html": _HIDE_DEAD_WIDGET + html, "text/plain": text}

    def _answered(self, request: Json, reply: Json) -> None:
        """Save the summary again, if the request may have changed it."""
        raise NotImplementedError

    def _reopening(self, view: V) -> str:
        """The value of `reopen`."""
        raise NotImplementedError

    def _static(self, view: V) -> tuple[str, str]:
        """The summary, as HTML and as text."""
        raise NotImplementedError


class ReviewWidget(PairedWidget[RunView]):
    _esm = asset("widget.js")
    _css = _STYLES

    def __init__(self, session: Session) -> None:
        self._session = session
        self._saving: asyncio.TimerHandle | None = None
        self._state: str | None = None
        """Of the view that the saved summary shows."""
        super().__init__(self._view(), session.answer)
        session.on_change = self._push

    def close(self) -> None:
        """A run that nobody can see or stop any more must not go on spending."""
        self._session.stop()
        super().close()

    def _answered(self, request: Json, reply: Json) -> None:
        found_news = request.get("look") and reply.get("result", {}).get("state") != self._state
        if found_news or request.get("ask") not in _READING:
            if self._saving:
                self._saving.cancel()
            # Redrawing the summary must not hold up the next case.
            loop = asyncio.get_running_loop()
            self._saving = loop.call_later(_LULL, lambda: self._save(self._view(keep=None)))

    def _view(self, *, keep: bool | None = False) -> RunView:
        with self._session.lock:
            return self._session.view(requests.GetView(keep=keep))

    def _push(self) -> None:
        view = self._view()
        self.snapshot = msgspec.json.encode(view).decode()
        if view.progress is None:
            self._save(view)

    def _reopening(self, view: RunView) -> str:
        return _line_for_review(self._session.viewer.runs)

    def _static(self, view: RunView) -> tuple[str, str]:
        self._state = view.state
        with self._session.lock:
            compares = view.compares and view.progress is None
            comparison = compared(self._session.viewer.comparison(0), [], 0) if compares else None
        tally = view.summary.tally if view.summary else "not run"
        # The notebook goes into git, where a table of cases may not.
        inputs = all(suite.info.written_out for run in self._session.viewer.runs for suite in run.suites)
        return static(view, comparison, inputs=inputs), f"{view.title}: {tally}"


class HistoryWidget(PairedWidget[HistoryView]):
    _css = _STYLES + asset("history.css")

    def __init__(self, session: HistorySession) -> None:
        self._session = session
        self._esm = asset("vega.js") + asset("history.js")
        super().__init__(session.view(), session.answer)

    def _answered(self, request: Json, reply: Json) -> None:
        if request.get("ask") == "history" and "result" in reply:
            self._save(msgspec.convert(reply["result"], HistoryView))

    def _reopening(self, view: HistoryView) -> str:
        span = view.span
        last = None if span.last == RUNS_AT_FIRST else span.last or len(view.runs)
        return _line_for_history(self._session.stores[0], span.suite, last, experiments=span.experiments)

    def _static(self, view: HistoryView) -> tuple[str, str]:
        heat = self._session.heat(GetHeatMap(view.span)) if view.runs else None
        return static_history(view, heat), f"History of {view.title}: {', '.join(view.facts) or 'no runs'}"


def _line_for_review(results: Sequence[RunResult]) -> str:
    """Empty for a run that is not stored, such as one that stopped to ask."""
    if not all(run.suites and run.suites[0].path.is_file() for run in results):
        return ""
    first, *others = map(_open_run, results)
    return f"import vibenb; {first}" + (f".compare({', '.join(others)})" if others else "")


def _line_for_history(store: Store, suite: str | None, last: int | None, *, experiments: bool) -> str:
    arguments = [repr(suite) if suite else "", f"last={last}" if last else "", _folder(store)]
    arguments.append("experiments=True" if experiments else "")
    return f"import vibenb; vibenb.history({', '.join(filter(None, arguments))})"


def _open_run(run: RunResult) -> str:
    store, path = run.suites[0].store, run.suites[0].path
    name = run.id if path == runs.path_of(store, run.id) else _relative(path)
    return f"vibenb.open_run({', '.join(filter(None, [repr(name), _folder(store)]))})"


def _folder(store: Store) -> str:
    is_near = find_root(place.folder(get_ipython())) == store.root
    return "" if is_near else f"folder={_relative(store.root)!r}"


def _relative(path: Path) -> str:
    return Path(os.path.relpath(path, place.folder(get_ipython()))).as_posix()
