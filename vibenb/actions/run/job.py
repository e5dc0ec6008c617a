"""Running suites: the use case behind the magic, `Suite.run` and every command that samples."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from vibenb.actions.names import unknown
from vibenb.actions.project import homes
from vibenb.actions.project.homes import note_gone
from vibenb.actions.run import overrides, spending
from vibenb.actions.run.batch import Batch, OnProgress, is_experiment
from vibenb.actions.run.options import Options
from vibenb.actions.run.presets import PRESETS
from vibenb.actions.runs import stored_runs
from vibenb.engine import reopen, summary
from vibenb.engine.planning.estimate import Estimate
from vibenb.engine.references import References
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.engine.verdicts import decide
from vibenb.errors import StoreError, UsageError, VibenbError
from vibenb.providers.secrets import process_scrubber
from vibenb.spec.definition import Definition
from vibenb.store import baselines, files, history, ids, journal, runs
from vibenb.store.git import head_at
from vibenb.store.records import End, Header, Problem
from vibenb.values import to_json


class Job:
    """Making one checks all that can be checked, and raises before any call. `execute` then fills `run`.

    With a `namespace`, names are looked up there. Without one, a notebook that needs its kernel gets one.
    """

    def __init__(
        self,
        definitions: Sequence[Definition],
        options: Options,
        namespace: Mapping[str, Any] | None = None,
        *,
        spent: float = 0.0,
    ) -> None:
        """`spent` is what the invocation has used of its cap before this job."""
        _refuse_clashes(definitions, options)
        self.definitions, self.options, self._spent = definitions, options, spent
        self.loop: asyncio.AbstractEventLoop | None = None
        """Where it was executed. An async function's clients stay bound to that loop."""
        self._namespace, self._preset = namespace, PRESETS[options.selection.preset]
        # Under `nbvibe run`, a notebook's own `Suite(...).run()` is not among the selected suites.
        self._skipped = namespace is not None and journal.running_as_ci()
        self.cap = spending.cap_of(definitions, options)
        self.stores = list(dict.fromkeys(options.store_for(definition.folder) for definition in definitions))
        for each in self._own:
            if each.source.text is not None:
                homes.require_own(options.store_for(each.folder), each.id, each.file, each.folder)
        self.run = RunResult(self._header(definitions), baseline_file=options.baseline_file)
        live = {each.file for each in definitions if each.needs_kernel} if namespace is None else set()
        self._notebooks = [
            [each for each in definitions if each.file == file] for file in sorted(live, key=str)
        ]
        for definition in [each for notebook in self._notebooks for each in notebook][1:]:
            _read_stored(definition, options)
        self._batch = Batch(self.run.id, options, namespace, self.cap)
        for definition in definitions:
            if definition.file not in live and not self._skipped:
                self._batch.add(definition)
        self.estimates: list[Estimate] = [part.estimate for part in self._batch.parts]
        """Those of suites that need a kernel join them during `execute`."""
        if not self._notebooks and not self._skipped:
            self._require_cases()
        if not options.dry_run:
            spending.admit(self.estimates, self.cap, options, spent)

    @property
    def _own(self) -> list[Definition]:
        """The suites that speak for their ids. A variant borrows one, from wherever it is written."""
        return [] if self._skipped else [each for each in self.definitions if not each.variant]

    @property
    def files(self) -> list[Path]:
        """What was read to plan the suites that need no kernel."""
        return list(dict.fromkeys(path for part in self._batch.parts for path in part.plan.resolved.files))

    @property
    def executed(self) -> list[str]:
        """The names of the notebooks whose cells are executed, even in a dry run."""
        return [first.file.name for first, *_ in self._notebooks if first.file]

    @property
    def planned(self) -> list[SuiteResult]:
        """The suites that need no kernel, with their cases and checks."""
        return [part.result for part in self._batch.parts]

    def again(self, **changes: Any) -> "Job":
        """The same suites, from the same namespace, with some options changed."""
        return Job(
            self.definitions,
            msgspec.structs.replace(self.options, **changes),
            self._namespace,
        )

    async def execute(self, on_progress: OnProgress = lambda progress: None) -> None:
        """Sample and judge. When cancelled, `run` and its file hold the answers so far."""
        if self._skipped:
            return
        self.loop = asyncio.get_running_loop()
        started, interrupted = time.perf_counter(), False
        if not self.options.dry_run:
            for store in self.stores:
                runs.create(store, self.run.header)
        try:
            for definitions in self._notebooks:
                await self._in_kernel(definitions, on_progress)
            if self._notebooks and not self.run.problems:
                self._require_cases()
            if not self.options.dry_run:
                budget = spending.budget_for(self.cap, self._spent + self.run.cost.known, self.options)
                await self._batch.sample(self.run, budget, on_progress, len(self.run.suites))
        except (asyncio.CancelledError, KeyboardInterrupt):
            interrupted = True
            raise
        except VibenbError as error:
            if not any(case.samples for suite in self.run.suites for case in suite.cases):
                self.run.suites.clear()
                self._discard()
                raise
            self.run.problems.append(Problem(suite="", message=str(error)))
        finally:
            self._finish(End(seconds=round(time.perf_counter() - started, 3), interrupted=interrupted))
        overrides.refuse_results(self.run)

    async def _in_kernel(self, definitions: list[Definition], on_progress: OnProgress) -> None:
        from vibenb.actions.run.kernel import run_notebook
        from vibenb.actions.run.kernel_side import Orders

        orders = Orders(
            header=self.run.header,
            options=self.options,
            cap=self.cap,
            spent=self._spent + self.run.cost.known,
            committed=sum(part.estimate.cost for part in self._batch.parts),
            first_part=len(self.run.suites),
        )
        try:
            async for report in run_notebook(definitions, orders, on_progress):
                self.estimates += report.estimates
                self.run.problems += report.problems
                self._batch.found.update(report.found)
                self._batch.case_ids += report.case_ids
        finally:
            if not self.options.dry_run:
                self.run.suites = stored_runs.read(self.stores, self.run.id).suites
                reopen.refresh(self.run)

    def _require_cases(self) -> None:
        selection = self.options.selection
        for name in () if self._preset.of_goldens else selection.cases:
            if name not in self._batch.found:
                raise unknown(name, self._batch.case_ids, "case")
        if not self.estimates:
            self._preset.without_cases(self.run.header)
        if selection.tag and not self.estimates and not selection.shard:
            raise UsageError(f"No selected suite or case has the tag {selection.tag!r}. Check its spelling.")
        spending.require_something_to_approve(self.estimates, self.options)

    def _discard(self) -> None:
        for store in self.stores:
            runs.remove(runs.path_of(store, self.run.id))
        self.stores = []

    def _finish(self, end: End) -> None:
        run = self.run
        run.end = end
        run.suites.sort(key=lambda suite: run.header.suites.index(suite.id))
        for suite in self.planned:
            decide(suite)
        if self.options.dry_run:
            return
        note_gone(run)
        try:
            self._store(end)
        except StoreError as error:
            if all(problem.message != str(error) for problem in run.problems):
                run.problems.append(Problem(suite="", message=str(error)))

    def _store(self, end: End) -> None:
        for store in self.stores:
            runs.append(runs.path_of(store, self.run.id), [*self.run.problems, end])
        for each in self._own:
            # A suite that moved to another file is found there anyway. One that moved to Python must say so.
            if summary.adds_evidence(self.run) if each.file else each.source.text is None:
                homes.follow(self.options.store_for(each.folder), each.id, each.file)
        if self.options.record:
            from vibenb.actions.run.record import record

            record(self.run)
        # A shard enters history when it is joined; an interrupted run, when it is resumed.
        if not end.interrupted and not self.run.header.shard and self._preset.calls_target:
            summary.remember(self.run)
            for store in self.stores if self.options.resumes else ():
                history.remove(store, self.options.resumes)

    def _header(self, definitions: Sequence[Definition]) -> Header:
        started, selection, head = ids.now(), self.options.selection, head_at(definitions[0].folder)
        written = (self.stores[0].relative(each.file) for each in definitions if each.file)
        return Header(
            format=files.FORMAT,
            id=ids.new_id(started),
            started=started,
            door=self.options.door,
            suites=[definition.id for definition in definitions],
            experiment=is_experiment(self.options, definitions),
            selection=process_scrubber().value(msgspec.json.decode(msgspec.json.encode(selection))),
            replay=self.options.replay,
            commit=head.commit,
            branch=head.branch,
            resumes=self.options.resumes,
            files=list(dict.fromkeys(map(to_json, written))),
            options=to_json(self.options.lasting),
        )


def _refuse_clashes(definitions: Sequence[Definition], options: Options) -> None:
    if options.record and options.replay:
        raise UsageError("--record keeps new answers and --replay makes none. Give one of them.")
    if options.selection.approving and is_experiment(options, definitions):
        raise UsageError(
            "A baseline speaks of the suite as it is written, so an experiment cannot be approved. "
            "Leave out --var, and any targets or variants."
        )


def _read_stored(definition: Definition, options: Options) -> None:
    """A suite in a kernel is planned only at its cell. A damaged file of its own must not wait for that."""
    store = options.store_for(definition.folder)
    for _ in References(store, definition.id).goldens:
        pass
    baselines.read(store, definition.id, options.baseline_file)
