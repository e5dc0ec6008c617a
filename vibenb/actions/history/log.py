"""Reading a project's summaries. Only their first lines are read until a run's cases are asked for."""

import contextlib
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from vibenb.actions.history.case_names import CaseNames, in_run_files, in_saved_suite
from vibenb.actions.names import pick
from vibenb.actions.project.project import Project
from vibenb.errors import StoreError, UsageError
from vibenb.store import files, history
from vibenb.store.history import CasePoint, Status, SuiteDetails, SuiteStatuses, SuiteSummary, Summary
from vibenb.store.root import FOLDER, Store

Shown = Status | Literal["unsettled"]
"""An unsettled case or check is stored as an error, though it only needs more samples."""
T = TypeVar("T", SuiteDetails, SuiteStatuses)


@dataclass(slots=True, eq=False)
class SuiteRun:
    """One suite in one run."""

    run: Summary
    suite: SuiteSummary
    place: int
    path: str
    approved: bool = False

    @property
    def run_id(self) -> str:
        return self.run.approves or self.run.id

    @property
    def has_failure(self) -> bool:
        checks = self.suite.checks
        return bool(checks.get("failed") or checks.get("regressed") or self.suite.regressed)


@dataclass
class Log:
    entries: list[SuiteRun] = field(default_factory=list)
    """Oldest first."""
    defined: Sequence[str] = ()
    """The suites that the project has today."""
    stores: Sequence[Store] = ()
    """Where to look for the readable ids of cases."""
    damaged: dict[str, str] = field(default_factory=dict)
    """What is wrong with each file that could not be read. It grows as details are read."""
    _last_read: tuple[str, object, list[Any]] = ("", None, [])
    _names: dict[str, CaseNames] = field(default_factory=dict)

    @property
    def suites(self) -> list[str]:
        return sorted({entry.suite.id for entry in self.entries})

    def pick(self, suite: str) -> str:
        """A suite by its id or the start of it. One that has not run yet has an empty history."""
        return pick(suite, [*self.suites, *self.defined], "suite")

    def details(self, entry: SuiteRun) -> SuiteDetails | None:
        """None if its file is damaged, or gone."""
        return self._body(entry, list[SuiteDetails])

    def statuses(self, entry: SuiteRun) -> SuiteStatuses | None:
        found = self._body(entry, list[SuiteStatuses])
        if found and entry.suite.lapses and not found.lapsed and (details := self.details(entry)):
            found.lapsed = [place for place, case in enumerate(details.cases) if _lapses(case)]
        return found

    def weigh(self, entry: SuiteRun) -> None:
        """Work out the credit and lapses that a summary of format 1 lacks, where its answers show any."""
        suite = entry.suite
        if suite.credit is not None:
            return
        suite.credit = suite.checks.get("passed", 0)
        failing = suite.cases.get("failed", 0) + suite.cases.get("regressed", 0)
        if suite.judged - suite.passes > failing and (details := self.details(entry)):
            passed = [each for case in details.cases for each in case.checks if each.status == "passed"]
            suite.credit = sum(each.passes / each.judged if each.judged else 1 for each in passed)
            suite.lapses = sum(map(_lapses, details.cases))

    def _body(self, entry: SuiteRun, kind: type[list[T]]) -> T | None:
        """A file holds all the suites of its run, which are mostly asked for in turn."""
        if self._last_read[:2] != (entry.path, kind):
            try:
                self._last_read = entry.path, kind, files.read_body(entry.path, kind) or []
            except StoreError as error:
                self.damaged[entry.path] = str(error)
                return None
        found: list[T] = self._last_read[2]
        if entry.place >= len(found):
            return None
        suite = entry.suite.id
        names = self._names.setdefault(suite, CaseNames(self._readable_ids(suite)))
        for case in found[entry.place].cases:
            case.id = names[case.id]
        return found[entry.place]

    def _readable_ids(self, suite: str) -> Iterator[list[str]]:
        editions: dict[str, list[SuiteRun]] = {}
        for entry in reversed(self.entries):
            if entry.suite.id == suite:
                editions.setdefault(entry.suite.inputs or entry.path, []).append(entry)
        yield from in_run_files(self.stores, suite, ([e.run_id for e in each] for each in editions.values()))
        yield from in_saved_suite(self.stores, suite)
        for *_, oldest in editions.values():
            if oldest.run.format == 1:  # These held made ids as they are.
                with contextlib.suppress(StoreError):
                    parts = files.read_body(oldest.path, list[SuiteStatuses]) or []
                    yield [case.id for part in parts for case in part.cases]

    def add(self, summaries: Iterable[tuple[str, Summary]]) -> None:
        """An approval marks its run. If that run was another machine's own, the approval stands in for it."""
        known: dict[tuple[str, str, str], SuiteRun] = {}
        for path, run in sorted(summaries, key=lambda pair: (bool(pair[1].approves), pair[1].id)):
            for place, suite in enumerate(run.suites):
                entry = SuiteRun(run, suite, place, path)
                entry = known.setdefault((entry.run_id, suite.id, suite.variant), entry)
                entry.approved |= bool(run.approves)
        self.entries = sorted(known.values(), key=lambda entry: entry.run.id)

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, Summary]]:
        for path in paths:
            try:
                if summary := files.read_head(path, Summary):
                    yield path, summary
            except StoreError as error:
                self.damaged[path] = str(error)


def _lapses(case: CasePoint) -> int:
    return max((each.judged - each.passes for each in case.checks), default=0) * (case.status == "passed")


def read_log(stores: Sequence[Store], defined: Sequence[str] = ()) -> Log:
    """Both the committed summaries and this machine's own."""
    log = Log(defined=defined, stores=stores)
    log.add(log.read(path for store in stores for path in history.paths_in(history.folders(store))))
    return log


def read_project(project: Project) -> Log:
    return read_log(project.stores, project.suite_ids)


def read_path(path: Path, stores: Sequence[Store] = ()) -> Log:
    """The history of another project, of its store, or in a folder of summaries such as a CI artifact.

    Such a folder's cases are named from `stores`.
    """
    if path.is_file():
        raise UsageError(
            f"{path} is a file, and a history is a folder. "
            f"Bring wobble's over with: nbvibe import {shlex.quote(str(path))}"
        )
    if not path.is_dir():
        raise UsageError(f"There is no folder {path}. Name a project, its {FOLDER} or a history folder.")
    if path.name == FOLDER or (path / FOLDER).is_dir():
        return read_log([Store.near(path.parent if path.name == FOLDER else path)])
    log = Log(stores=stores)
    log.add(log.read(history.paths_in([path])))
    return log
