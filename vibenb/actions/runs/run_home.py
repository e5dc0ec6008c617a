"""Whose goldens a run file from elsewhere, such as a CI artifact, is held to and blessed into."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from vibenb.actions.project.project import Project
from vibenb.engine.results import RunResult
from vibenb.store import runs
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import SuiteInfo
from vibenb.store.root import Store
from vibenb.wording import listed


def settle(run: RunResult, near: Sequence[Project], further: Callable[[], Iterable[Project]] = tuple) -> None:
    """Give each suite of a run that has just been read its own store. `further` is searched if `near` has none.

    A suite with no store, or with several, can still be looked at, but its store refuses every decision.
    """
    for part in run.suites:
        suite = part.info
        found = _written_in(near, suite) or _kept_in(near, suite)
        if not found:
            others = list(further())
            found = _written_in(others, suite) or _kept_in(others, suite)
        if not found and _may_be_its_own(part.store, run, suite):
            found = [part.store]
        part.store = found[0] if len(found) == 1 else replace(part.store, refusal=_refusal(suite, found))


def _written_in(projects: Sequence[Project], suite: SuiteInfo) -> list[Store]:
    """Of several suites with this id, those in a file of the same name come first."""
    found = [each for project in projects for each in project.survey[0] if each.id == suite.id]
    same = [each for each in found if each.file and Store.near(each.folder).relative(each.file) == suite.file]
    return list(dict.fromkeys(Store.near(each.folder) for each in same or found))


def _kept_in(projects: Sequence[Project], suite: SuiteInfo) -> list[Store]:
    """For a suite that was made in Python, or whose file cannot be read now."""
    stores = dict.fromkeys(store for project in projects for store in project.stores)
    return [store for store in stores if RecordFolder(store, Golden, suite.id).names()]


def _may_be_its_own(store: Store, run: RunResult, suite: SuiteInfo) -> bool:
    """Nothing else tells where a suite belongs that no file defines and that has no golden yet."""
    return runs.path_of(store, run.id).exists() or (not suite.file and store.folder.is_dir())


def _refusal(suite: SuiteInfo, found: Sequence[Store]) -> str:
    if found:
        homes = listed(str(store.root) for store in found)
        return (
            f"Several projects have a suite `{suite.id}`, so this run can only be looked at: {homes}. "
            "To decide anything, open the file in the one that it is meant for."
        )
    written = f" (from {suite.file})" if suite.file else ""
    return (
        f"No project here has the suite `{suite.id}`{written}, so this run can only be looked at. "
        "To decide anything, open the file in that suite's project."
    )
