"""Removing goldens whose case or suite is gone, which can be undone, and old working files, which cannot."""

import contextlib
import datetime as dt
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from msgspec import Struct

from vibenb.actions.history.log import read_log
from vibenb.actions.history.regressions import find_regressions
from vibenb.actions.history.trend import trend
from vibenb.actions.project import homes as suite_homes
from vibenb.actions.project.project import Project
from vibenb.actions.runs.review_queue import StoredRuns
from vibenb.actions.runs.status import Overview, SuiteStatus, overview
from vibenb.actions.runs.stored_runs import noting
from vibenb.store import blobs, files, history, homes, ids, journal, run_notes, runs
from vibenb.store.cache import Cache
from vibenb.store.case_records import CASE_RECORDS
from vibenb.store.journal import Edit, Step
from vibenb.store.record_folder import RecordFolder
from vibenb.store.root import Store
from vibenb.wording import count, listed

_LEFT_BEHIND: Final = dt.timedelta(hours=1)
"""A younger temporary file, or run with no end, may still be being written."""


class Gone(Struct):
    suite: str
    cases: list[str]
    removals: dict[str, list[Edit]]
    """By area of the store."""
    whole: bool = False
    """The suite itself is gone."""


class Pruning(Struct):
    """What would go from one store."""

    store: Store
    cutoff: dt.datetime
    gone: list[Gone] = []
    runs: list[Path] = []
    steps: list[Path] = []
    leftovers: list[Path] = []
    cached: int = 0
    blobs: set[Path] = set()
    summaries: list[Path] = []
    rosters: list[Path] = []

    @property
    def files(self) -> list[Path]:
        return [*self.runs, *self.steps, *self.leftovers, *self.summaries, *self.rosters]

    @property
    def is_empty(self) -> bool:
        return not (self.gone or self.cached or self.blobs or self.files)


class Preview(Struct):
    prunings: list[Pruning]
    skipped: dict[str, str]
    """Suites whose goldens are left alone, and why."""
    problems: list[str]


def preview(project: Project, days: float, suite: str | None = None, *, of_history: bool = False) -> Preview:
    """With a `suite`, only its goldens are looked at: the working files and history belong to all."""
    definitions, unreadable = project.survey
    lost = [] if unreadable else suite_homes.lost_suites(project, definitions)
    lost = [each for each in lost if suite in (None, each.suite)]
    found = Overview([], []) if suite and lost else overview(project, suite)
    cutoff = ids.now() - dt.timedelta(days=days)
    prunings = {store: Pruning(store, cutoff) for store in (*project.stores, *(each.store for each in lost))}
    result = Preview(list(prunings.values()), {}, found.problems)
    for each in lost:
        removals = _removals(each.store, each.suite, None, result.problems)
        prunings[each.store].gone.append(Gone(each.suite, [], removals, whole=True))
    whole = {each.suite for each in lost}
    for status in (each for each in found.suites if each.goldens and (each.defined or each.id not in whole)):
        store = project.store_of(status.id)
        if why := _why_not(project, status):
            result.skipped[status.id] = why
        elif status.gone:
            prunings[store].gone.append(
                Gone(status.id, status.gone, _removals(store, status.id, status.gone, result.problems))
            )
    for pruning in prunings.values() if suite is None else ():
        _add_old_files(pruning, result.problems)
        if of_history:
            _add_old_history(pruning, result.problems)
    result.problems = list(dict.fromkeys(result.problems))
    return result


def _why_not(project: Project, status: SuiteStatus) -> str:
    definition = project.definitions.get(status.id)
    if project.survey[1]:
        return "a suite file cannot be read"
    if definition is None:
        return "no saved notebook or suite file here defines it"
    store = Store.near(definition.folder)
    if other := suite_homes.namesake(store, definition.id, definition.file, definition.folder):
        return f"{store.relative(other)} has a suite of the same id"
    if definition.spec.lists_cases and project.cases_of(status.id) is None:
        return "its cases cannot be listed without running it"
    return ""


def _removals(
    store: Store, suite: str, cases: list[str] | None, problems: list[str]
) -> dict[str, list[Edit]]:
    """Of these cases or, with None, of all.

    Each expects its file as it is now, so that what is blessed after the preview is not lost.
    """
    gone, removals = set(map(ids.hidden, cases or ())), {}
    for kind in CASE_RECORDS:
        stored_records = RecordFolder(store, kind, suite)
        records = stored_records.readable(problems)
        keys = [record.key for record in records if cases is None or ids.hidden(record.case) in gone]
        if keys:
            removals[kind.area] = [stored_records.remove(key, stored_records.read(key)[1]) for key in keys]
    return removals


def _add_old_files(pruning: Pruning, problems: list[str]) -> None:
    store, cutoff = pruning.store, pruning.cutoff
    stored = StoredRuns(store, problems)
    needed = {run for suite in stored.plain for run in _needed(stored, suite)}
    old = (runs.path_of(store, h.id) for h in stored.headers if h.started < cutoff and h.id not in needed)
    pruning.runs = [path for path in old if not _under_way(path)]
    with noting(problems):
        pruning.blobs = blobs.unnamed(store, pruning.runs)
    pruning.steps = [journal.path_of(store, step.id) for step in journal.steps(store) if step.time < cutoff]
    pruning.leftovers = [path for path in store.folder.rglob(".*.tmp") if not _is_recent(path)]
    with contextlib.closing(Cache(store)) as cache:
        pruning.cached = cache.trim(cutoff.timestamp(), preview=True)


def _add_old_history(pruning: Pruning, problems: list[str]) -> None:
    """Each suite keeps its latest whole run and approval, and the runs that tell of a break that is still open."""
    store = pruning.store
    log = read_log([store])
    needed: set[str] = set()
    for found in find_regressions(trend(log)).open:
        since = (found.before or found.entry).run.id
        needed.update(e.path for e in log.entries if e.suite.id == found.entry.suite.id and e.run.id >= since)
    for folder in history.folders(store):
        heads: dict[str, history.Summary] = {}
        for path in history.paths_in([folder]):
            with noting(problems):
                heads |= {path: head} if (head := files.read_head(path, history.Summary)) else {}
        latest = {
            (part.id, bool(head.approves), part.filtered): path
            for path, head in heads.items()
            for part in (() if head.experiment else head.suites)
        }
        needed.update(latest.values())
        old = {path for path, head in heads.items() if head.started < pruning.cutoff and path not in needed}
        used = {part.roster for path, head in heads.items() if path not in old for part in head.suites}
        unused = {part.roster for path in old for part in heads[path].suites} - used - {""}
        pruning.summaries += map(Path, sorted(old))
        if len(heads) == len(history.paths_in([folder])):  # One that cannot be read may use any.
            pruning.rosters += (history.roster_path(folder, roster) for roster in sorted(unused))
    problems += log.damaged.values()


def _needed(stored: StoredRuns, suite: str) -> Iterator[str]:
    """Without the run that holds a case's latest answer, an older answer would pass for that."""
    yield stored.plain[suite][0].id
    yield from (
        header.id for header, part in stored.latest_answers(suite) if part.cases or not part.info.filtered
    )


def _under_way(path: Path) -> bool:
    return _is_recent(path) and not runs.has_ended(path)


def _is_recent(path: Path) -> bool:
    try:
        return path.stat().st_mtime > (ids.now() - _LEFT_BEHIND).timestamp()
    except FileNotFoundError:
        return True


def prune(pruning: Pruning) -> Step | None:
    """Remove just what was previewed. Gives the step that brings the goldens back."""
    if journal.running_as_ci():
        return None
    edits = [edit for gone in pruning.gone for edits in gone.removals.values() for edit in edits]
    suites = [gone.suite for gone in pruning.gone if gone.whole]
    edits += [homes.remove(pruning.store, suite) for suite in suites]
    goldens = sum(len(gone.cases) for gone in pruning.gone)
    description = f"Prune {listed([*suites, *([count(goldens, 'golden')] if goldens else [])])}"
    step = journal.commit(pruning.store, description, [gone.suite for gone in pruning.gone], edits)
    notes = (path for run in pruning.runs for path in run_notes.paths(pruning.store, run.stem))
    # A run that began after the preview may name some of them.
    unnamed = pruning.blobs and pruning.blobs & blobs.unnamed(pruning.store, pruning.runs)
    for path in (*pruning.files, *notes, *unnamed):
        runs.remove(path)
    if pruning.steps:
        with journal.locked(pruning.store):
            shutil.rmtree(journal.spare_folder(pruning.store), ignore_errors=True)
    with contextlib.closing(Cache(pruning.store)) as cache:
        if pruning.cached:
            cache.trim(pruning.cutoff.timestamp(), preview=False)
    return step
