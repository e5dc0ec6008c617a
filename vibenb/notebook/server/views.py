"""The reviews, comparisons and histories that are open in the main area, each a session of its own."""

import secrets
import threading
from dataclasses import dataclass, field
from typing import Final, Literal

from msgspec import Struct

from vibenb.actions import stored_runs
from vibenb.actions.stored_runs import readable_headers
from vibenb.engine.reopen import refresh
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.notebook.history.session import HistorySession
from vibenb.notebook.server.root import Root
from vibenb.notebook.session import Session
from vibenb.store.ids import show_time
from vibenb.store.records import Header
from vibenb.store.root import Store
from vibenb.values import Json, as_text

_MOST_OPEN: Final = 16
"""A browser that is closed says nothing, so the longest unused are dropped. Their tabs open them again."""
_MOST_OFFERED: Final = 100


class Target(Struct, frozen=True):
    kind: Literal["review", "compare", "history"]
    path: str
    """A project's folder, or a run file."""
    suite: str = ""
    run: str = ""
    against: str | None = None
    """The run to compare with; empty for none, so that a run's own variants are compared."""


@dataclass(frozen=True)
class _Open:
    session: Session | HistorySession
    path: str
    read_only: bool
    busy: threading.Lock = field(default_factory=threading.Lock)


class Views:
    def __init__(self, root: Root) -> None:
        self._root = root
        self._open: dict[str, _Open] = {}
        self._lock = threading.Lock()

    def open(self, target: Target, *, read_only: bool) -> Json:
        store, path = self._root.store(target.path), self._root.locate(target.path)
        revision = self._root.revision([target.path])
        shown: list[RunResult] = []
        headers: list[Header] = []
        session: Session | HistorySession
        if target.kind == "history":
            defined = [*self._root.project(target.path).suite_ids, *filter(None, [target.suite])]
            session = HistorySession([store], target.suite, defined=defined, read_only=read_only)
        else:
            if path.is_file():
                shown = [stored_runs.open_file(store, path)]
            else:
                headers = [each for each in readable_headers(store, []) if target.suite in each.suites]
                shown = _runs(store, target, headers)
            session = Session(*shown, read_only=read_only)
        name, ids = secrets.token_hex(16), [run.id for run in shown]
        with self._lock:
            self._open = dict(list(self._open.items())[1 - _MOST_OPEN :])
            self._open[name] = _Open(session, target.path, read_only)
        offered = [each for place, each in enumerate(headers) if place < _MOST_OFFERED or each.id in ids]
        choices = [{"id": each.id, "label": _label(each)} for each in offered]
        return {"view": name, "revision": revision, "runs": ids, "choices": choices}

    def answer(self, name: str, request: Json, *, read_only: bool) -> Json:
        """The session's reply; None if the view must be opened again."""
        with self._lock:
            view = self._open.pop(name, None)
            if view is None or view.read_only != read_only:
                return None
            self._open[name] = view
        self._root.store(view.path)  # A link may have been put there since.
        with view.busy:
            return view.session.answer(request)

    def wait(self) -> None:
        """Until the requests under way are answered. Reading a store beside a bulk edit slows both severalfold."""
        with self._lock:
            views = list(self._open.values())
        for view in views:
            with view.busy:
                pass

    def close(self, name: str) -> None:
        with self._lock:
            self._open.pop(name, None)


def _runs(store: Store, target: Target, headers: list[Header]) -> list[RunResult]:
    """By default, a review is of the latest plain run; a comparison, of the latest run's variants or of it
    and the plain run before it. The point of reference comes first."""
    if not headers:
        raise UsageError(
            f"No run of {target.suite} is stored on this machine. Run its cell, or use: nbvibe run"
        )
    plain = [each.id for each in headers if not each.experiment]
    latest = plain[0] if plain and target.kind == "review" else headers[0].id
    run = _suite_in(store, target.run or latest, target.suite)
    against = target.against
    if against is None and target.kind == "compare" and len(run.suites) == 1:
        against = next((each for each in plain if each < run.id), None)
        if against is None and len(headers) == 1:
            raise UsageError(
                f"{target.suite} has one run, so there is nothing to compare it with. "
                "Run it again, or add --targets A,B to its cell's first line."
            )
    return [_suite_in(store, against, target.suite), run] if against and against != run.id else [run]


def _suite_in(store: Store, run_id: str, suite: str) -> RunResult:
    run = stored_runs.read([store], run_id)
    run.suites = stored_runs.find_suites(run, suite)
    refresh(run)
    return run


def _label(header: Header) -> str:
    chosen = ", ".join(f"{key}: {as_text(value)}" for key, value in header.selection.items())
    kind = "experiment" if header.experiment else header.door
    return " · ".join(filter(None, [f"{show_time(header.started)} UTC", kind, " ".join(chosen.split())[:80]]))
