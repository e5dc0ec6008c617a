"""The project's suites within a session: their cases, listed unpaid, and one job for those that were selected."""

import contextlib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from vibenb.actions.run import case_selection
from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options, Selection
from vibenb.actions.run.presets import PRESETS
from vibenb.actions.testing.session import Session
from vibenb.engine.results import RunResult
from vibenb.engine.tasks import block_on
from vibenb.spec import env_file, listing
from vibenb.spec.definition import Definition
from vibenb.spec.resolve import resolve
from vibenb.store import runs
from vibenb.store.records import End, Header
from vibenb.store.root import Store


def list_cases(session: Session, definition: Definition) -> Mapping[str, Sequence[str]]:
    """Each case's tags, by its id. Empty where they cannot be known before the suite runs."""
    spec = definition.spec
    if not definition.needs_kernel:
        with env_file.loaded(definition.folder), contextlib.chdir(definition.folder):
            resolved, store = resolve(definition), Store.near(definition.folder)
            return {case.id: case.tags for case in case_selection.all_cases(resolved, store, PRESETS["run"])}
    if spec.lists_cases and spec.cases_from is None:
        written = listing.list_cases(definition, listing.read_prompt(definition, []), None, [])
        return {case.id: [*spec.tags, *case.row.tags] for case in written}
    return dict.fromkeys(session.once(f"cases of {spec.id}", _Listing(definition).ids, list[str]), spec.tags)


class _Listing(Job):
    """A dry run of no case, for a suite whose cases its notebook makes. No cell may call a model in it."""

    def __init__(self, definition: Definition) -> None:
        super().__init__([definition], Options(door="pytest", selection=Selection(cases=("",)), dry_run=True))

    def ids(self) -> list[str]:
        block_on(self.execute())
        return self._batch.case_ids

    def _require_cases(self) -> None:
        pass


class _SessionJob(Job):
    """It writes under the session's id, and leaves recording and history to the session's end."""

    def __init__(
        self, session: Session, definitions: Sequence[Definition], options: Options, spent: float
    ) -> None:
        self._session = session
        super().__init__(definitions, options, spent=spent)

    def _header(self, definitions: Sequence[Definition]) -> Header:
        return replace(
            super()._header(definitions), id=self._session.header.id, started=self._session.started
        )

    def _store(self, end: End) -> None:
        for store in self.stores:
            runs.append(runs.path_of(store, self.run.id), [*self.run.problems, end])


def run_suites(session: Session, chosen: Mapping[Definition, Sequence[str]]) -> RunResult:
    """Of each suite the named cases, or all where it names none."""
    picked = {definition.id: tuple(cases) for definition, cases in chosen.items() if cases}
    options = replace(session.options, selection=Selection(picked=picked))
    with session.hosting(partial(_SessionJob, session, list(chosen)), options) as job:
        for store in job.stores:
            session.touch(store)
        block_on(job.execute())
    return job.run


def paths_among(arguments: Sequence[str], folder: Path) -> list[Path]:
    """Those of pytest's arguments that may hold a suite."""
    paths = (folder / argument.partition("::")[0] for argument in arguments)
    return [path for path in paths if path.is_dir() or path.suffix in (".yaml", ".yml", ".json", ".ipynb")]
