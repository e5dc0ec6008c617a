"""The reviews, comparisons and histories that are open in the main area, each a session of its own."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, Literal

from msgspec import Struct

from vibenb.actions.run import presets
from vibenb.actions.run.options import Selection
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.stored_runs import readable_headers
from vibenb.engine.reopen import read_run, refresh
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.notebook.server.root import Root
from vibenb.reports.phrases import assignments
from vibenb.review.common import View
from vibenb.review.history.session import HistorySession
from vibenb.review.session import Session, reopened, suite_files
from vibenb.store import tree
from vibenb.store.ids import show_time
from vibenb.store.records import Header
from vibenb.store.root import Store
from vibenb.values import Json
from vibenb.wording import clip, count, listed

_MOST_OPEN: Final = 16
"""A browser that is closed says nothing, so the longest unused are dropped. Their tabs open them again."""
_MOST_OFFERED: Final = 100
_DOORS: Final = {"cli": "terminal", "python": "Python", "import": "imported"}


class OpenTab(Struct, frozen=True):
    kind: Literal["review", "compare", "history"]
    path: str
    """A project's folder, or a run file."""
    suite: str = ""
    run: str = ""
    against: str | None = None
    """The run to compare with; empty for none, so that a run's own variants are compared."""


class RunOption(View):
    id: str
    label: str


class TabState(View):
    """What may change while a tab is open."""

    revision: str
    choices: list[RunOption]
    """The suite's stored runs, newest first."""


class OpenedTab(TabState):
    view: str
    runs: list[str]
    """The ids of those that it shows, the point of reference first."""
    notice: str


@dataclass
class _Open:
    session: Session | HistorySession
    target: OpenTab
    read_only: bool
    stores: list[Store]
    shown: list[str]
    """The ids of its runs."""
    written: list[Path]
    """The files and tables of their suites."""
    file: tuple[Path, str] | None
    """The run file that was opened, and its revision then."""
    state: TabState | None = None
    busy: threading.Lock = field(default_factory=threading.Lock)

    @property
    def replaced(self) -> bool:
        """Outputs are read from the file when they are shown, so it must be the one that was opened."""
        return self.file is not None and tree.revision_of([self.file[0]]) != self.file[1]


class Views:
    def __init__(self, root: Root) -> None:
        self._root = root
        self._open: dict[str, _Open] = {}
        self._lock = threading.Lock()

    def open(self, target: OpenTab, *, read_only: bool) -> OpenedTab:
        store, path = self._root.store(target.path), self._root.locate(target.path)
        file = (path, tree.revision_of([path])) if path.is_file() else None
        revision = self._root.revision([store])  # First, so that a change made meanwhile is not missed.
        stores, shown, notice = [store], [], ""
        session: Session | HistorySession
        if target.kind == "history":
            defined = [*self._root.project(target.path).suite_ids, *filter(None, [target.suite])]
            session = HistorySession([store], target.suite, defined=defined, read_only=read_only)
        elif file:
            shown = [self._from_file(store, target.path)]
            stores = shown[0].stores
            refusals = [each.refusal for each in stores if each.refusal]
            notice = self._root.relative("\n".join(refusals)) or self._where(stores, store)
            session = Session(*shown, read_only=read_only or len(refusals) == len(stores))
        else:
            shown = _runs(store, target, _headers(store, target.suite))
            session = Session(*shown, read_only=read_only)
        name = secrets.token_hex(16)
        view = _Open(session, target, read_only, stores, [run.id for run in shown], suite_files(shown), file)
        with self._lock:
            self._open = dict(list(self._open.items())[1 - _MOST_OPEN :])
            self._open[name] = view
        revision += tree.revision_of(view.written)
        return OpenedTab(revision, self._state(view).choices, name, view.shown, notice)

    def state(self, name: str) -> TabState | None:
        """Its revision, and the runs to choose from; None if the view must be opened again."""
        view = self._open.get(name)
        return None if view is None or view.replaced else self._state(view)

    def answer(self, name: str, request: Json, *, read_only: bool) -> Json:
        """The session's reply; None if the view must be opened again."""
        with self._lock:
            view = self._open.pop(name, None)
            if view is None or view.read_only != read_only or view.replaced:
                return None
            self._open[name] = view
        for store in view.stores:
            tree.require_within(store, self._root.folder)  # A link may have been put there since.
        if request.get("ask") == "scan":  # The next case must not wait for it.
            return view.session.answer(request)
        with view.busy:
            return view.session.answer(request)

    def when_idle(self, read: Callable[[str], Json], name: str) -> Json:
        """Once the requests under way are answered. Reading a store beside a bulk edit slows both severalfold."""
        with self._lock:
            views = list(self._open.values())
        for view in views:
            with view.busy:
                pass
        return read(name)

    def close(self, name: str) -> None:
        with self._lock:
            self._open.pop(name, None)

    def _from_file(self, nearest: Store, path: str) -> RunResult:
        run = read_run(nearest, self._root.locate(path))
        stored_runs.settle(run, [self._root.project(path)], self._root.projects)
        for store in run.stores:
            tree.require_within(store, self._root.folder)
        refresh(run)
        return run

    def _where(self, stores: list[Store], nearest: Store) -> str:
        folders = listed(self._root.name(store.folder) for store in stores)
        return "" if stores == [nearest] else f"This run is held to the goldens in {folders}."

    def _state(self, view: _Open) -> TabState:
        revision = self._root.revision(view.stores) + tree.revision_of(view.written)
        if view.state is None or revision != view.state.revision:
            headers = _headers(view.stores[0], view.target.suite) if view.shown and not view.file else []
            offered = [
                each for place, each in enumerate(headers) if place < _MOST_OFFERED or each.id in view.shown
            ]
            view.state = TabState(revision, [RunOption(each.id, run_label(each)) for each in offered])
        return view.state


def _headers(store: Store, suite: str) -> list[Header]:
    return [each for each in readable_headers(store, []) if suite in each.suites]


def _runs(store: Store, target: OpenTab, headers: list[Header]) -> list[RunResult]:
    """By default, a review is of the latest run that is no experiment; a comparison, of the latest run's
    variants or of it and the last such run before it. The point of reference comes first."""
    if not headers:
        raise UsageError(
            f"No run of {target.suite} is stored on this machine. Run its cell, or use: nbvibe run"
        )
    plain = [each.id for each in headers if not each.experiment]
    latest = plain[0] if plain and target.kind == "review" else headers[0].id
    run = reopened([store], target.run or latest, target.suite)
    against = target.against
    if against is None and target.kind == "compare" and len(run.suites) == 1:
        against = next((each for each in plain if each < run.id), None)
        if against is None and len(headers) == 1:
            raise UsageError(
                f"{target.suite} has one run, so there is nothing to compare it with. "
                "Run it again, or add --targets A,B to its cell's first line."
            )
    return [reopened([store], against, target.suite), run] if against and against != run.id else [run]


def run_label(header: Header) -> str:
    """Such as `2027-01-02 16:15 UTC · notebook · tone=formal · only ink, pens`."""
    chosen = Selection.of(header)
    preset = presets.of(header)
    cases = listed([*chosen.cases, *(case for each in chosen.picked.values() for case in each)], 3)
    facts = [
        "experiment" if header.experiment else _DOORS.get(header.door, header.door),
        " vs ".join(each.name for each in chosen.variants) or assignments(chosen.variables),
        cases and not preset.of_goldens and f"only {cases}",
        preset.label,
        chosen.tag and f"tagged {chosen.tag}",
        "adaptive sampling"
        if chosen.runs == "auto"
        else chosen.runs and f"{count(chosen.runs, 'sample')} a case",
        chosen.shard and f"part {chosen.shard[0]} of {chosen.shard[1]}",
        chosen.approving and "for a baseline",
        header.replay and "replay",
        header.resumes and "resumed",
        header.branch and f"on {header.branch}",
    ]
    said = (clip(" ".join(str(fact).split()), 60) for fact in facts if fact)
    return " · ".join([f"{show_time(header.started)} UTC", *said])
