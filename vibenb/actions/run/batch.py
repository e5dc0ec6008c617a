"""Suites that run in this process: prepared together, so that nothing is paid for before all are known to be sound."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec import Struct

from vibenb import environment
from vibenb.actions.run import case_selection, overrides, spending
from vibenb.actions.run.options import Options, Variant
from vibenb.actions.run.presets import PRESETS
from vibenb.actions.runs import stored_runs
from vibenb.engine import rule_paths
from vibenb.engine.answer_cache import AnswerCache
from vibenb.engine.budget import Budget
from vibenb.engine.data_files import DataFiles
from vibenb.engine.planning.estimate import Estimate, estimate
from vibenb.engine.planning.plan import Plan
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.engine.runner import Runner
from vibenb.engine.sources import reach_of
from vibenb.engine.tasks import together
from vibenb.engine.verdicts import samples_wanted
from vibenb.memory import bulk
from vibenb.providers.choose import in_place_of, parse_target
from vibenb.spec import env_file
from vibenb.spec.cases import stated_model
from vibenb.spec.definition import Definition
from vibenb.spec.resolve import resolve
from vibenb.spec.resolved import ModelChoice
from vibenb.spec.user_code import modules
from vibenb.spec.user_code.lookup import Lookup
from vibenb.store import baselines, runs
from vibenb.store.records import Problem
from vibenb.store.root import Store
from vibenb.wording import clip


class Progress(Struct, frozen=True):
    suite: str
    done: int
    total: int


OnProgress = Callable[[Progress], None]


class PlannedSuite(Struct):
    plan: Plan
    stored_answers: AnswerCache
    result: SuiteResult
    estimate: Estimate
    overridden: set[str]
    """The variables that its function must read for an experiment to mean anything."""


class Batch:
    def __init__(
        self, run_id: str, options: Options, namespace: Mapping[str, Any] | None, cap: float | None
    ) -> None:
        self.parts: list[PlannedSuite] = []
        self.found: set[str] = set()
        """The selection's case names that named a case."""
        self.case_ids: list[str] = []
        self._from_env_file: dict[str, dict[str, str]] = {}
        self._run_id, self._options, self._namespace = run_id, options, namespace
        self._priced = cap is not None or options.ask_first or options.dry_run

    def add(self, definition: Definition) -> None:
        """Check a suite and plan its calls. Raises for anything that is wrong with it."""
        store = self._options.store_for(definition.folder)
        unfinished = list(_unfinished(store, self._options.resumes))
        if definition.spec.function is not None:
            overrides.require_distinct_models(definition.id, self._options.selection.variants)
        with (
            env_file.loaded(definition.folder) as self._from_env_file[definition.id],
            self._in_folder(definition),
            self._setting_up(definition),
        ):
            for variant in self._options.selection.variants or [Variant(self._name(definition))]:
                if plan := self._plan(definition, variant, store):
                    self.parts.append(self._part(plan, variant, unfinished))

    async def sample(
        self,
        run: RunResult,
        budget: Budget,
        on_progress: OnProgress,
        first_part: int,
    ) -> None:
        """Run one suite after another, the variants of each at once."""
        groups: dict[str, list[PlannedSuite]] = {}
        for number, part in enumerate(self.parts, first_part):
            part.plan.info.part = number
            for info in part.plan.infos:
                info.part = number
            groups.setdefault(part.result.id, []).append(part)
        with contextlib.ExitStack() as stack:
            paths = dict.fromkeys(part.result.path for part in self.parts)
            writers = {path: stack.enter_context(contextlib.closing(runs.Writer(path))) for path in paths}
            for part in self.parts:
                stack.callback(part.stored_answers.cache.close)
                writers[part.result.path].add_all([part.plan.info, *part.plan.infos])
                run.suites.append(part.result)
            for parts in groups.values():
                writer = writers[parts[0].result.path]
                runners = [
                    Runner(part.plan, part.result, part.stored_answers, budget, writer) for part in parts
                ]
                resolved = parts[0].plan.resolved
                folders = resolved.lookup.folders if isinstance(resolved.lookup, Lookup) else []
                env = self._from_env_file[resolved.definition.id] | resolved.env
                async with environment.turn(env, list(folders)):
                    with (
                        self._in_folder(resolved.definition),
                        modules.running(folders),
                        self._sampling(parts),
                        _noting_data(parts, writer),
                    ):
                        await self._watch(parts, runners, budget.cap, on_progress)
                messages = [
                    each for part in parts for each in rule_paths.after_running(part.plan, part.result)
                ]
                messages += {
                    overrides.after_running(part.plan, part.result, part.overridden) for part in parts
                }
                run.problems += [
                    Problem(suite=parts[0].result.id, message=m, exit_code=2) for m in messages if m
                ]

    async def _watch(
        self, parts: list[PlannedSuite], runners: list[Runner], cap: float | None, on_progress: OnProgress
    ) -> None:
        def tick() -> None:
            for part in parts:
                part.stored_answers.cache.flush()
            done, total = sum(part.result.done for part in parts), sum(part.result.planned for part in parts)
            on_progress(Progress(parts[0].result.id, done, total))

        tick()
        affordable = partial(spending.affordable, [part.result for part in parts], cap, self._options)
        follow_up = self._options.follow_up
        await together((runner.run(follow_up=follow_up, affordable=affordable) for runner in runners), tick)

    def _name(self, definition: Definition) -> str:
        changed = " ".join(f"{key}={value}" for key, value in self._options.selection.variables.items())
        return definition.variant or clip(changed, 60)

    def _plan(self, definition: Definition, variant: Variant, store: Store) -> Plan | None:
        selection = self._options.selection
        preset, variables = PRESETS[selection.preset], selection.variables | variant.variables
        target = (
            in_place_of(stated_model(definition.spec), parse_target(variant.target))
            if variant.target
            else None
        )
        resolved = resolve(
            definition, namespace=self._namespace, variables=variables, runs=selection.runs, target=target
        )
        everything = case_selection.all_cases(resolved, store, preset)
        cases, found = case_selection.select(resolved, everything, store, selection)
        self.found |= found
        self.case_ids += [case.id for case in everything] if selection.cases else []
        selected, places = cases, []
        if selection.shard:
            places = case_selection.in_shard(definition.id, selected, selection.shard)
            cases = [selected[place] for place in places]
        if not cases:
            return None
        filtered = len(selected) < len(everything) or selection.preset != "run"
        swaps_model = target is not None or not variables.keys().isdisjoint(("model", "provider"))
        judge = self._judges_model(definition) if swaps_model or selection.judge else None
        if selection.judge:
            other = parse_target(selection.judge)
            cases = [dataclasses.replace(case, judge=other) for case in cases]
        partly = filtered or bool(selection.shard)
        plan_for = partial(Plan, resolved, store=store, variant=variant.name, filtered=partly, judge=judge)
        plan = preset.plan(plan_for, cases)
        if plan.info.gate:
            from vibenb.engine.metrics.gate import refuse_unknown_keys

            refuse_unknown_keys(plan_for(everything) if partly else plan)
        plan.info.approving = selection.approving
        if selection.shard:
            plan.info.share = case_selection.share_of(plan.info, selected, places, filtered=filtered)
        return plan

    def _judges_model(self, definition: Definition) -> ModelChoice | None:
        """Trying another model must not also swap the judge: each would mark its own work."""
        stated, selection = stated_model(definition.spec), self._options.selection
        name = selection.judge or next((each.target for each in selection.variants if each.target), "")
        return stated if stated.model else in_place_of(stated, parse_target(name)) if name else None

    def _part(self, plan: Plan, variant: Variant, unfinished: Sequence[RunResult]) -> PlannedSuite:
        options = self._options
        overridden = overrides.overridden(plan, options.selection, variant)
        overrides.before_running(plan, overridden)
        with bulk():
            cases = [CaseResult(info) for info in plan.infos]
        result = SuiteResult(plan.info, plan.store, runs.path_of(plan.store, self._run_id), cases)
        if not is_experiment(options, [plan.definition]):
            result.baseline = baselines.read(plan.store, result.id, options.baseline_file)
        rule_paths.before_running(plan, result)
        stored_answers = AnswerCache(
            plan, reuse=options.reuse, replay=options.replay, unfinished=unfinished, run_id=self._run_id
        )
        repeats = samples_wanted(result)
        result.planned = sum(repeats)
        with contextlib.closing(stored_answers.cache):
            return PlannedSuite(
                plan,
                stored_answers,
                result,
                estimate(plan, stored_answers, repeats, priced=self._priced),
                overridden,
            )

    def _setting_up(self, definition: Definition) -> contextlib.AbstractContextManager[None]:
        """In a replay or a dry run, importing the user's code calls no model either."""
        options = self._options
        if not ((options.replay or options.dry_run) and any(definition.spec.references())):
            return contextlib.nullcontext()
        from vibenb.engine.capture.outside import setting_up

        return setting_up(replay=options.replay)

    def _sampling(self, parts: list[PlannedSuite]) -> contextlib.AbstractContextManager[None]:
        """Suites with none of the user's code do without the hooks."""
        if not any(part.plan.runs_code for part in parts):
            return contextlib.nullcontext()
        from vibenb.engine.capture.outside import sampling

        return sampling(replay=self._options.replay)

    def _in_folder(self, definition: Definition) -> contextlib.AbstractContextManager[None]:
        """A function finds its files from the suite's folder, as it does in the notebook, wherever the CLI starts."""
        return contextlib.chdir(definition.folder) if self._namespace is None else contextlib.nullcontext()


def is_experiment(options: Options, definitions: Sequence[Definition]) -> bool:
    selection = options.selection
    return bool(
        selection.variables
        or selection.variants
        or selection.judge
        or not PRESETS[selection.preset].calls_target
        or any(d.variant for d in definitions)
    )


def _unfinished(store: Store, run_id: str) -> Iterator[RunResult]:
    """The run to resume, and any that it was itself resuming."""
    while run_id and runs.path_of(store, run_id).exists():
        run = stored_runs.read([store], run_id)
        yield run
        run_id = run.header.resumes


@contextlib.contextmanager
def _noting_data(parts: Sequence[PlannedSuite], writer: runs.Writer) -> Iterator[None]:
    plans = [each.plan for each in parts if each.plan.resolved.function or each.plan.resolved.tool_functions]
    found = [
        DataFiles(each.info, each.store, each.definition.folder, [reach_of(each)], each.infos)
        for each in plans
    ]
    try:
        yield
    finally:
        writer.add_all(line for each in found for line in each.at_the_end())
