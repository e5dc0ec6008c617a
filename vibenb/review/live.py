"""A session that has the suite's code at hand, and so can watch a run and start another."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, Final

import msgspec

from vibenb.actions.goldens.approve import approve
from vibenb.actions.run import spending, sweep
from vibenb.actions.run.batch import Progress
from vibenb.actions.run.job import Job
from vibenb.engine.adaptive import DEFAULT_CAP
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.engine.verdicts import decide, samples_wanted
from vibenb.errors import BudgetError, UsageError, VibenbError
from vibenb.reports import phrases
from vibenb.reports.runs import estimates
from vibenb.review import requests
from vibenb.review.common import Notice, ReviewedSuite, notice
from vibenb.review.decisions import Done, Question, case_at
from vibenb.review.session import Session, approved
from vibenb.review.viewer import Command, ProgressView, RunView, Viewer
from vibenb.wording import count

Interruptible = Callable[[Callable[[], None]], contextlib.AbstractContextManager[None]]
"""Within it, the user's Interrupt calls the given function."""
_REDRAW: Final = 0.25
"""Seconds between two pictures of a run in progress, at the least."""


class LiveSession(Session):
    def __init__(
        self, job: Job, interruptible: Interruptible, on_job: Callable[[Job], None] = lambda job: None
    ) -> None:
        """`on_job` hears of each job whose run is the one shown. A dry run waits for the user's consent."""
        super().__init__(job.run)
        self.job, self._interruptible = job, interruptible
        self._held = f"This is a large run. {_price(job)}" if job.options.dry_run else ""
        self._on_job, self._asks_first = on_job, job.options.ask_first or job.options.dry_run
        self._loop = job.loop if job.loop and job.loop.is_running() else None
        with contextlib.suppress(RuntimeError):  # A terminal has no loop, and no button that would need one.
            self._loop = self._loop or asyncio.get_running_loop()
        self._progress = None if job.run.end else Progress("", 0, 0)
        self._stopping = False
        self._said: list[Notice] = []
        self._swept: dict[str, sweep.Sweep] = {}
        self._next_redraw = 0.0

    async def follow(self) -> None:
        """Execute the job, showing its answers as they arrive."""
        self._on_job(self.job)
        try:
            await self.job.execute(self._tick)
        finally:
            self._progress = None
            self.on_change()

    def stop(self) -> None:
        self._stopping = True

    def view(self, request: requests.GetView) -> RunView:
        if progress := self._progress:
            view = self.viewer.view(request.part, request.query, request.at, running=self.job.run.end is None)
            if self._held:
                view.notices = [notice("warning", self._held)]
                view.commands = [Command("anyway", "Run anyway", "Make these calls", primary=True)]
            else:
                view.progress = ProgressView(progress.done, progress.total)
                view.commands = [Command("stop", "Stop", "The answers so far are kept")]
            return view
        view = super().view(request)
        view.notices[:0] = self._said
        return view

    def _tick(self, progress: Progress) -> None:
        """However large the run, drawing it takes a tenth of the time at most."""
        self._progress, started = progress, time.monotonic()
        if self._stopping and (task := asyncio.current_task()):
            task.cancel()
        if started < self._next_redraw:
            return
        with self.lock:
            self._seen = self._seen or self._look()  # Now, so that the first diff need not wait for it.
            for suite in self.job.run.suites if self.job.run.end is None else ():
                self._decide_so_far(suite)
            self.on_change()
        self._next_redraw = started + max(_REDRAW, 10 * (time.monotonic() - started))

    def _decide_so_far(self, suite: SuiteResult) -> None:
        """A case that waits for samples is left with no checks, and so is not yet shown."""
        if suite.info.runs != "auto":
            waiting = (case for case in suite.cases if not case.checks)
            decide(
                suite, [case for case in waiting if len(case.samples) == suite.info.runs and _is_judged(case)]
            )
            return
        decide(suite)
        for case in suite.cases:
            if case.status == "error" and all(sample.answer.can_be_judged for sample in case.samples):
                case.checks = []

    def _commands(self, part: ReviewedSuite) -> Iterator[Command]:
        if self._can_sample(part):
            goes_on = not (self.job.options.replay or self.job.run.interrupted)
            if goes_on and self._suspects(part.suite):
                hint = "Keep this run's answers, and take new samples of the unsettled cases"
                yield Command("more", "Take more samples", hint, primary=True)
            if goes_on and self._has_errors(part.suite):
                yield Command("retry", "Retry the errors", "Call again only what errored", primary=True)
            yield Command("again", "Sample again", "Call afresh, reusing no answer")
        yield from super()._commands(part)

    def _suspects(self, suite: SuiteResult) -> list[CaseResult]:
        """The cases that have been sampled, and that `runs: auto` would sample further."""

        def find() -> list[CaseResult]:
            wanted = samples_wanted(suite)
            decide(suite)  # Asking cleared the statuses.
            return [case for case, n in zip(suite.cases, wanted, strict=True) if 0 < len(case.samples) < n]

        asks = suite.info.runs == "auto"
        return self.viewer.kept(("suspects", suite.info.part), [suite], find) if asks else []

    def _has_errors(self, suite: SuiteResult) -> bool:
        def find() -> bool:
            return any(
                check.status != "unreviewed" and check.judged < len(case.samples)
                for case in suite.cases
                for check in case.checks
            )

        return self.viewer.kept(("errors", suite.info.part), [suite], find)

    def _can_sample(self, part: ReviewedSuite) -> bool:
        return part.run is self.job.run

    def _sweep(self, part: ReviewedSuite, case: CaseResult) -> sweep.Sweep | None:
        return self._swept.get(case.id) or super()._sweep(part, case)

    def _perform(self, request: requests.Action) -> Done | Question:
        if isinstance(request, requests.StopRun):
            self.stop()
            return Done()
        if isinstance(request, requests.RunAnyway) and self._held:
            return self._start(self._again(agreed=True))
        if self._progress or isinstance(request, requests.RunAnyway):
            raise UsageError("The run has been started already.")
        self._said = []
        match request:
            case requests.SampleAgain():
                return self._ask_if_large(request, reuse=False, replay=False)
            case requests.SampleMore():
                return self._take_more(request)
            case requests.RetryErrors():
                return self._ask_if_large(request, **self._going_on())
            case requests.SweepOtherCases():
                return self._sweep_others(request)
        return super()._perform(request)

    def _take_more(self, request: requests.SampleMore) -> Done | Question:
        """The suspects may need many rounds, so consent is asked for the most that those could take."""
        suites = self.job.run.suites
        samples = sum(
            (suite.info.max_runs or DEFAULT_CAP) - len(case.samples)
            for suite in suites
            for case in self._suspects(suite)
        )
        calls, cost = (samples * each for each in spending.most_per_sample(suites))
        limited = self._asks_first and self.job.cap is None
        if limited and spending.is_large(calls, cost) and not request.confirmed:
            price = f"for about {phrases.money(cost)}" if cost else "at an unknown price"
            most = f"Settling these cases could take up to {count(int(calls), 'call')}, {price}."
            return Question(most, "Take them")
        return self._start(self._again(**self._going_on(), ask_first=False))

    def _going_on(self) -> dict[str, Any]:
        """The options of a job that keeps this run's answers, and takes no other run's."""
        return {"selection": self.job.options.selection, "resumes": self.job.run.id, "reuse": False}

    def _approve(self, part: ReviewedSuite, request: requests.ApproveBaseline) -> Done | Question:
        info = part.suite.info
        if info.runs != "auto" or info.approving or not self._can_sample(part):
            return super()._approve(part, request)
        selection = msgspec.structs.replace(self.job.options.selection, approving=True)
        changes: dict[str, Any] = {"selection": selection, "reuse": True, "agreed": True}
        if not request.confirmed:
            question = f"A baseline needs more evidence than this run has. {self._price(changes)}"
            return Question(question, "Gather it and approve")

        def then(job: Job) -> None:
            self._said = [notice("info", approved(approve(job.run)).message)]

        return self._start(self._again(**changes), then)

    def _sweep_others(self, request: requests.SweepOtherCases) -> Done | Question:
        suite = self.viewer.part(request.part).suite
        case, own = case_at(suite, request.case), self.job.options.selection
        variants = tuple(each for each in own.variants if each.name == suite.info.variant)
        selection = msgspec.structs.replace(sweep.selection(own.variables, case.id), variants=variants)
        changes: dict[str, Any] = {"selection": selection, "record": False, "agreed": True}
        if not request.confirmed:
            return Question(f"This tries every other case that has a golden. {self._price(changes)}", "Sweep")

        def then(job: Job) -> None:
            self._swept[case.id] = sweep.summarise(job.run)

        return self._start(self._again(**changes), then, shown=False)

    def _ask_if_large(self, request: requests.Action, **changes: Any) -> Done | Question:
        try:
            return self._start(self._again(**changes))
        except BudgetError:
            job = self._again(**changes, agreed=True)  # Over a cap, this is refused as well.
            return self._start(job) if request.confirmed else Question(self._price(changes), "Run anyway")

    def _again(self, **changes: Any) -> Job:
        plain = msgspec.structs.replace(self.job.options.selection, approving=False)
        usual = {"ask_first": self._asks_first, "agreed": False, "dry_run": False, "resumes": ""}
        return self.job.again(**usual | {"selection": plain} | changes)

    def _price(self, changes: dict[str, Any]) -> str:
        return _price(self._again(**changes, dry_run=True))

    def _start(self, job: Job, then: Callable[[Job], None] | None = None, *, shown: bool = True) -> Done:
        """On the loop of the first run, where the clients of an async function live."""
        before = self.job, self.viewer
        self._held, self._progress, self._stopping = "", Progress("", 0, 0), False
        if shown:
            self.job, self.viewer, self._swept = job, Viewer([job.run]), {}
            self._on_job(job)

        async def work() -> None:
            try:
                with self._interruptible(self.stop):
                    await job.execute(self._tick)
                if then:
                    with self.lock:
                        then(job)
            except VibenbError as error:
                self._said = [notice("error", str(error))]
            finally:
                with self.lock:
                    if not job.run.suites:
                        self.job, self.viewer = before
                        self._on_job(self.job)
                    self._progress = None
                    self.on_change()

        assert self._loop is not None
        self._loop.call_soon_threadsafe(self._loop.create_task, work())
        return Done()


def _is_judged(case: CaseResult) -> bool:
    return all(sample.current or not sample.answer.can_be_judged for sample in case.samples)


def _price(job: Job) -> str:
    """Of a job that was planned as a dry run."""
    calls, total = estimates.calls(job.estimates), estimates.total(job.estimates)
    cost = "at an unknown price" if total.unknown else f"for about {phrases.cost(total)}"
    adaptive = any(each.adaptive for each in job.estimates) and not job.options.selection.approving
    more = " Cases that look weak then get more samples." if adaptive else ""
    return f"It would make {count(calls, 'call')}, {cost}.{more}"
