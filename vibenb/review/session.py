"""The other end of the review components: it answers their requests about some runs."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec

from vibenb.actions.goldens import changes, undo
from vibenb.actions.goldens.answers import Answers
from vibenb.actions.goldens.approve import Approval, approve
from vibenb.actions.run import sweep
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.one_case import CaseView
from vibenb.engine import reopen
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.errors import ConflictError, UsageError, VibenbError
from vibenb.memory import bulk
from vibenb.review import requests
from vibenb.review.common import ReviewedSuite, VegaScript, View, asset, replying
from vibenb.review.decisions import Done, Message, Question, case_at, decide
from vibenb.review.viewer import Command, RunView, UndoStep, Viewer
from vibenb.review.views import compared, groups, scans
from vibenb.review.views.cases import Query
from vibenb.review.views.change import change
from vibenb.review.views.detail import detail, editing
from vibenb.review.views.labels import Labels
from vibenb.store import git, tree
from vibenb.store.ids import show_time
from vibenb.store.journal import Step
from vibenb.store.records import Header
from vibenb.store.root import Store
from vibenb.values import Json
from vibenb.wording import count, listed


class _Seen(NamedTuple):
    references: tree.Marks
    checkout: list[str]
    """Changes with the branch, and with the files that hold the suites' cases. Either can outdate answers."""


class Session:
    """Needs no kernel, makes no call and runs none of a project's code. Any thread may use it.

    Given several runs, it opens at their comparison.
    """

    def __init__(self, *runs: RunResult, read_only: bool = False, offers_newer: bool = True) -> None:
        self.viewer = Viewer(runs)
        self.lock = threading.RLock()
        self.on_change: Callable[[], None] = lambda: None
        """Called when the view has changed with no request, as it does while a run goes on."""
        self._read_only, self._offers_newer = read_only, offers_newer
        self._seen = self._look()
        """What the runs were last held to."""

    def answer(self, request: Json) -> Json:
        """The reply that goes to the browser."""
        return replying(lambda: self.handle(msgspec.convert(request, requests.AnyRequest)))

    def handle(self, request: requests.AnyRequest) -> View | int:
        if isinstance(request, requests.GetScan):
            with self.lock:
                store = self.viewer.part(request.part).suite.store
            return scans.page(store, request.digest, request.page, request.width)
        with self.lock:
            if isinstance(request, requests.OpenNewer):
                return self._open_newer(self.viewer.part(request.part))
            if isinstance(request, requests.Action):
                return self._act(request)
            with bulk():
                return self._read(request)

    def view(self, request: requests.GetView) -> RunView:
        if self._seen is None:
            self._seen = self._look()
        elif request.look and (now := self._look()) != self._seen:
            self._refresh(now)
        view = self.viewer.view(request.part, request.query, request.at, keep=request.keep)
        view.state = self._state()
        if view.summary is None:
            return view
        part = self.viewer.part(request.part)
        if newer := self._newer(part):
            view.newer = f"{show_time(newer.started)} UTC"
        if not self._read_only:
            view.editable, view.commands = True, list(self._commands(part))
            view.undo = _next(undo.undoable(part.run.stores, self._suite_ids()))
            view.redo = _next(undo.undoable(part.run.stores, self._suite_ids(), redo=True))
        return view

    def stop(self) -> None:
        """End any run that it has started."""

    def _read(self, request: requests.ReadRequest) -> View | int:
        viewer, number = self.viewer, request.part
        if isinstance(request, requests.GetView):
            return self.view(request)
        part = viewer.part(number)
        suite = part.suite
        match request:
            case requests.GetPosition():
                ids = [suite.cases[index].id for index in viewer.listing(number, Query(), keep=False)]
                return ids.index(request.id) if request.id in ids else 0
            case requests.GetCase():
                answers = self._current(suite, case_at(suite, request.case))
                return detail(answers, Labels(suite), request.case, request.repeat, request.expanded)
            case requests.GetDifferenceRules():
                case = case_at(suite, request.case)
                return groups.for_difference(Answers(suite), case, request.repeat, request.difference)
            case requests.GetEditValues():
                case = case_at(suite, request.case)
                return editing(Answers(suite), case, request.repeat, request.row, request.expanded)
            case requests.GetGroups():
                return groups.view(suite, *viewer.grouping(number, groups.AT_ONCE))
            case requests.GetAccuracy():
                most = max(groups.AT_ONCE, len(suite.cases) // 50)
                return groups.accuracy(viewer.accuracy(number, most))
            case requests.GetMetrics():
                return viewer.metrics(number)
            case requests.GetVega():
                return VegaScript(asset("vega.js"))
            case requests.GetGroupRules():
                return groups.for_group(Answers(suite), viewer.group(number, request.group))
            case requests.GetComparison():
                rows = viewer.compared_rows(number, request.listing, only_disagreements=request.disagreements)
                return compared.compared(viewer.comparison(number), rows, request.at)
            case requests.GetSideBySide():
                return self._beside(number, request.id)
            case requests.PreviewChange():
                case = case_at(suite, request.case)
                return change(part, case, self._sweep(part, case), can_sweep=self._can_sample(part))

    def _stores(self) -> list[Store]:
        return list(dict.fromkeys(store for run in self.viewer.runs for store in run.stores))

    def _look(self) -> _Seen | None:
        """None until a run has suites. It looks at every golden's file, so no action calls it."""
        if not (stores := self._stores()):
            return None
        heads = [str(git.head_at(store.root)) for store in stores]
        return _Seen(tree.reference_marks(stores), [*heads, tree.revision_of(suite_files(self.viewer.runs))])

    def _state(self) -> str:
        """Changes when a verdict does, or what Undo would take back."""
        last = None if self._read_only else _next(undo.undoable(self._stores(), self._suite_ids()))
        return f"{self.viewer.state()} {last.step if last else ''}"

    def _newer(self, part: ReviewedSuite) -> Header | None:
        """Runs that are compared were chosen to be."""
        is_single = self._offers_newer and len(self.viewer.runs) == 1
        return stored_runs.newer_run(part.run, part.suite) if is_single else None

    def _open_newer(self, part: ReviewedSuite) -> Message:
        newer = self._newer(part)
        if newer is None:
            raise UsageError(f"This is the newest run of {part.suite.id}.")
        self._seen = self._look()
        self.viewer = Viewer([reopened([part.suite.store], newer.id, part.suite.id)])
        return Message(f"This is the run of {show_time(newer.started)} UTC.")

    def _beside(self, number: int, case_id: str) -> compared.SideBySide:
        comparison = self.viewer.comparison(number)
        row = next((each for each in comparison.rows if each.id == case_id), None)
        if row is None:
            raise UsageError(f"None of the compared runs has a case {case_id!r}.")
        for column, cell in zip(comparison.columns, row.cells, strict=True):
            if cell:
                self._current(column.suite, cell.case)
        return compared.beside(comparison, row, self.viewer.readers(number))

    def _current(self, suite: SuiteResult, case: CaseResult) -> Answers:
        """Another process may have changed the case's golden or rules, and its verdict must match its diff."""
        answers = Answers(suite)
        now = answers.references.of(case.info).stamp, answers.references.rules_digest(case.id)
        if any(check.info.reads_golden for check in case.checks) and now != (case.stamp, case.rules_digest):
            reopen.rejudge(suite, [case])
        return answers

    def _act(self, request: requests.Action) -> Message | Question:
        if self._read_only:
            raise UsageError("This review is read-only, so nothing was changed.")
        if request.run not in ("", *(run.id for run in self.viewer.runs)):
            raise ConflictError("The suite was sampled again after this was shown. Look at it again.")
        if isinstance(request, requests.Writing) and request.state and request.state != self._state():
            self._refresh()
            raise ConflictError(
                "The suite was changed elsewhere a moment ago, so nothing was written. Look at it again."
            )
        done = self._perform(request)
        if isinstance(done, Question):
            return done
        steps = {done.undid} if done.undid else {step.id for step in done.steps}
        if steps and len(self.viewer.runs) > 1:
            self._refresh()
        elif self._seen:  # An action brings its own run up to date with what it wrote.
            for store, step in product(self._stores(), steps):
                tree.note_step(self._seen.references, store, step)
        return Message(done.message)

    def _perform(self, request: requests.Action) -> Done | Question:
        if isinstance(request, requests.Deciding):
            try:
                return decide(self.viewer, request)
            except ConflictError:
                if not isinstance(request, requests.OnSample):  # The other cases may have changed as well.
                    self._refresh()
                raise
        part = self.viewer.part(request.part)
        match request:
            case requests.ApproveBaseline():
                return self._approve(part, request)
            case requests.Undo() | requests.Redo():
                return self._undo(part, request)
            case requests.CodifyChange():
                case = case_at(part.suite, request.case)
                view = CaseView(part.run, part.suite, case)
                noted = changes.add(view, request.note, self._sweep(part, case))
                return Done(f"Saved the change {noted.id}. The goldens are as they were.")
            case requests.CompareWithPlainRun():
                plain = stored_runs.latest(part.run.stores, part.suite.id, whole=True)
                self.viewer = Viewer([part.run, plain])
                return Done()
        raise UsageError("That needs the suite's code. Run its cell, or use: nbvibe run")

    def _commands(self, part: ReviewedSuite) -> Iterator[Command]:
        if not part.run.header.experiment:
            yield Command("approve", "Approve as baseline", "Hold later runs to this run's pass counts")
        elif len(self.viewer.parts) == 1:
            yield Command("compare_plain", "Compare with the latest run", "Side by side, case by case")
        if part.run.header.experiment or any(_differs(case) for case in part.suite.cases):
            yield Command("codify", "Codify the change", "Note this experiment, with its diff and its sweep")

    def _approve(self, part: ReviewedSuite, request: requests.ApproveBaseline) -> Done | Question:
        info = part.suite.info
        if info.runs == "auto" and not info.approving and not request.confirmed:
            return Question(
                "This run has few samples a case, so as a baseline it would show only large drops. "
                "`nbvibe baseline approve`, or approving from the suite's cell, gathers enough.",
                "Approve it anyway",
            )
        return approved(approve(part.run))

    def _undo(self, part: ReviewedSuite, request: requests.Undo | requests.Redo) -> Done:
        redo = isinstance(request, requests.Redo)
        try:
            undone = undo.undo_in(part.run, request.step, self._suite_ids(), redo=redo)
        except VibenbError:
            self._refresh()
            raise
        verb = "Redid" if redo else "Undid"
        return Done(f"{verb}: {undone.description}." if undone else "", undid=request.step)

    def _sweep(self, part: ReviewedSuite, case: CaseResult) -> sweep.Sweep | None:
        """A run of the whole suite is its own sweep."""
        if part.suite.info.filtered:
            return None
        rows = sweep.summarise(part.run).rows
        others = [row for row in rows if row.suite is part.suite and row.case is not case]
        return sweep.Sweep(part.run, [row for row in others if row.case.golden != "none"])

    def _can_sample(self, part: ReviewedSuite) -> bool:
        return False

    def _refresh(self, seen: _Seen | None = None) -> None:
        """The look comes first, so that a change made meanwhile is not missed."""
        seen = seen or self._look()
        for run in self.viewer.runs:
            reopen.refresh(run)
        self._seen = seen

    def _suite_ids(self) -> set[str]:
        return {suite.id for run in self.viewer.runs for suite in run.suites}


def reopened(stores: Sequence[Store], run_id: str, suite: str | None) -> RunResult:
    """A stored run, or one suite of it, held to the store as it is now."""
    run = stored_runs.read(stores, run_id)
    run.suites = stored_runs.find_suites(run, suite)
    reopen.refresh(run)
    return run


def suite_files(runs: Iterable[RunResult]) -> list[Path]:
    """The files and tables in which the runs' suites are written."""
    suites = (suite for run in runs for suite in run.suites)
    return sorted(
        {each.store.root / name for each in suites for name in (each.info.file, each.info.table) if name}
    )


def approved(approval: Approval) -> Done:
    said = [f"Approved {count(approval.approved, 'check')} as the baseline."]
    if approval.unreviewed:
        said.append(f"Left out {count(approval.unreviewed, 'check')} with no golden.")
    if approval.incomplete:
        cases = listed(case.id for _, case, _ in approval.incomplete)
        said.append(f"Incomplete checks keep their old baseline: {cases}.")
    return Done(" ".join(said), approval.steps)


def _next(steps: Iterator[tuple[Store, Step]]) -> UndoStep | None:
    return next((UndoStep(step.id, step.description) for _, step in steps), None)


def _differs(case: CaseResult) -> bool:
    return any(check.info.needs_golden and check.passes < check.judged for check in case.checks)
