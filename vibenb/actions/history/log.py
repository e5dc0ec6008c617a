"""Reading a project's summaries. Only their first lines are read until a run's cases are asked for."""

import contextlib
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from msgspec import Struct

from vibenb.actions.names import pick
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.errors import StoreError, UsageError
from vibenb.lazy_re import lazy
from vibenb.store import files, history, ids, runs
from vibenb.store.history import CasePoint, Name, Status, SuiteDetails, SuiteStatuses, SuiteSummary, Summary
from vibenb.store.records import CaseInfo, SuiteInfo
from vibenb.store.root import FOLDER, Store

Shown = Status | Literal["unsettled"]
"""An unsettled case or check is stored as an error, though it only needs more samples."""
_DIGEST = lazy("case-[0-9a-f]{12}")
"""A made id as summaries hold it, which is what `ids.hidden` gives."""
T = TypeVar("T", SuiteDetails, SuiteStatuses)


class SuiteRun(Struct, eq=False):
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
        return bool(checks.get("failed") or checks.get("regressed") or self.suite.dropped)


class CaseNames(dict[str, str]):
    """One name for each case of a suite, by its stored id. A source is read only when the earlier ones fall short."""

    def __init__(self, sources: Iterator[Iterable[str]]) -> None:
        self._sources = sources

    def __missing__(self, stored: str) -> str:
        while (
            _DIGEST.fullmatch(stored)
            and stored not in self
            and (known := next(self._sources, None)) is not None
        ):
            self.update({ids.hidden(name): name for name in known if not _DIGEST.fullmatch(name)})
        return self.setdefault(stored, stored)


class Log(Struct):
    entries: list[SuiteRun] = []
    """Oldest first."""
    defined: Sequence[str] = ()
    """The suites that the project has today."""
    stores: Sequence[Store] = ()
    projects: Sequence[Project] = ()
    """Both are where to look for the readable ids of cases."""
    damaged: dict[str, str] = {}
    """What is wrong with each file that could not be read. It grows as details are read."""
    _last_read: tuple[str, object, list[Any]] = ("", None, [])
    _rosters: dict[str, list[Name]] = {}
    _recovered: dict[str, list[Name] | None] = {}
    _names: dict[str, CaseNames] = {}

    @property
    def suites(self) -> list[str]:
        return sorted({entry.suite.id for entry in self.entries})

    def pick(self, suite: str) -> str:
        """A suite by its id or the start of it. One that has not run yet has an empty history."""
        return pick(suite, [*self.suites, *self.defined], "suite")

    def details(self, entry: SuiteRun) -> SuiteDetails | None:
        """None if its file is damaged, or gone."""
        found = self._body(entry, list[SuiteDetails])
        try:
            return self._named(entry, self._unpacked(entry, found) if found else None)
        except StoreError as error:
            self.damaged[entry.path] = str(error)
            return None

    def statuses(self, entry: SuiteRun) -> SuiteStatuses | SuiteDetails | None:
        found = None if entry.suite.roster else self._named(entry, self._body(entry, list[SuiteStatuses]))
        if entry.suite.roster or (found and found.packed):
            return self.details(entry)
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
        return found[entry.place] if entry.place < len(found) else None

    def _unpacked(self, entry: SuiteRun, part: SuiteDetails) -> SuiteDetails | None:
        """If its roster is lost, as by a revert, a run file or the suite itself may still have the same cases."""
        packed, roster, folder = part.packed, entry.suite.roster, Path(entry.path).parent
        if packed is None:
            return part
        try:
            if roster and roster not in self._rosters:
                self._rosters[roster] = history.read_roster(folder, roster)
        except StoreError as error:
            if packed.ids not in self._recovered:
                self._recovered[packed.ids] = history.names_among(packed, self._readable_ids(entry.suite.id))
            if (names := self._recovered[packed.ids]) is None:
                self.damaged[str(history.roster_path(folder, roster))] = str(error)
                return history.only_troubled(part, packed, entry.path)
        else:
            names = history.names_of(packed, self._rosters.get(roster, []), entry.path)
        part.cases, part.packed = history.unpack(packed, names, entry.path), None
        return part

    def _named(self, entry: SuiteRun, part: T | None) -> T | None:
        suite = entry.suite.id
        names = self._names.setdefault(suite, CaseNames(self._readable_ids(suite)))
        for case in part.cases if part else ():
            case.id = names[case.id]
        return part

    def _readable_ids(self, suite: str) -> Iterator[list[str]]:
        editions: dict[str, list[SuiteRun]] = {}
        for entry in reversed(self.entries):
            if entry.suite.id == suite:
                editions.setdefault(entry.suite.inputs or entry.path, []).append(entry)
        yield from _in_run_files(self.stores, suite, ([e.run_id for e in each] for each in editions.values()))
        yield from (list(project.cases_of(suite) or ()) for project in self.projects)
        for *_, oldest in editions.values():
            if oldest.run.format == 1:  # These held made ids as they are.
                with contextlib.suppress(StoreError):
                    parts = files.read_body(oldest.path, list[SuiteStatuses]) or []
                    yield [case.id for part in parts for case in part.cases]

    def read(self, folders: Sequence[Path]) -> Self:
        """An approval marks its run. If that run was another machine's own, the approval stands in for it."""
        summaries = []
        for path in history.paths_in(folders):
            try:
                if summary := files.read_head(path, Summary):
                    summaries.append((path, summary))
            except StoreError as error:
                self.damaged[path] = str(error)
        known: dict[tuple[str, str, str], SuiteRun] = {}
        for path, run in sorted(summaries, key=lambda pair: (bool(pair[1].approves), pair[1].id)):
            for place, suite in enumerate(run.suites):
                entry = SuiteRun(run, suite, place, path)
                entry = known.setdefault((entry.run_id, suite.id, suite.variant), entry)
                entry.approved |= bool(run.approves)
        self.entries = sorted(known.values(), key=lambda entry: entry.run.id)
        return self


def _lapses(case: CasePoint) -> int:
    return max((each.judged - each.passes for each in case.checks), default=0) * (case.status == "passed")


def read_log(stores: Sequence[Store], defined: Sequence[str] = (), project: Project | None = None) -> Log:
    """Both the committed summaries and this machine's own. A `project` spares a second survey."""
    projects = [project] if project and not project.paths else [Project(store.root) for store in stores]
    folders = [folder for store in stores for folder in history.folders(store)]
    return Log(defined=defined, stores=stores, projects=projects).read(folders)


def read_project(project: Project) -> Log:
    return read_log(project.stores, project.suite_ids, project)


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
    return Log(stores=stores, projects=[Project(store.root) for store in stores]).read([path])


def _in_run_files(stores: Sequence[Store], suite: str, editions: Iterable[list[str]]) -> Iterator[list[str]]:
    """Each of `editions` lists runs that had the same cases, so one file of each is enough."""
    kept = stored_runs.run_ids(stores)
    for run_ids in editions:
        if run_id := next(filter(kept.__contains__, run_ids), None):
            with contextlib.suppress(StoreError):
                yield list(_cases_of(kept[run_id], run_id, suite))


def _cases_of(store: Store, run_id: str, suite: str) -> Iterator[str]:
    """A part's cases follow its first line, so the answers need not be read."""
    found = False
    for line in runs.read_lines(runs.path_of(store, run_id)):
        if not found:
            found = isinstance(line, SuiteInfo) and line.id == suite
        elif isinstance(line, CaseInfo):
            yield line.id
        else:
            return
