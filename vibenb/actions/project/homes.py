"""Holding what is stored to its suite: noticing that a suite or case has gone, has moved, or has a namesake."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vibenb.actions.project.project import Project
from vibenb.actions.run.options import Selection
from vibenb.actions.runs.stored_runs import readable_headers
from vibenb.engine.results import RunResult
from vibenb.errors import SuiteError, UsageError
from vibenb.spec.discovery.candidates import candidates, folders_holding, walk
from vibenb.store import baselines, files, history, homes, ids, journal
from vibenb.store.baselines import Baseline
from vibenb.store.case_records import CASE_RECORDS
from vibenb.store.goldens import Golden
from vibenb.store.journal import Edit
from vibenb.store.record_folder import RecordFolder, suites_with
from vibenb.store.records import SuiteInfo
from vibenb.store.root import FOLDER, Store

if TYPE_CHECKING:
    from vibenb.spec.definition import Definition


class Lost(NamedTuple):
    """A cell's or file's suite that is gone, while its goldens or baseline remain."""

    store: Store
    suite: str
    file: str
    """Where it was; empty if that was never noted."""


def stores_of(project: Project) -> list[Store]:
    """Those that serve the project's paths or lie under them, also where no suite is left."""
    places = _places(project)
    folders = [place if place.is_dir() else place.parent for place in places]
    folders += [found for place in places if place.is_dir() for found in folders_holding(FOLDER, place)]
    return list(dict.fromkeys(map(Store.near, folders)))


def _places(project: Project) -> list[Path]:
    return [path.resolve() for path in project.paths] or [Store.near(project.folder).root]


def lost_suites(
    project: Project, defined: "Sequence[Definition]", baseline: Path | None = None
) -> list[Lost]:
    """Those that lay within the project's paths. `defined` are the suites that are there."""
    places = _places(project)
    lost: list[Lost] = []
    for store in stores_of(project):
        # Only the command line writes a baseline file, which may serve several stores.
        filed = {record.suite for record in baselines.read_all(store, baseline)} if baseline else set()
        filed -= {*(each.id for each in defined), *(each.suite for each in lost)}
        kept = {*suites_with(store, Golden), *suites_with(store, Baseline), *filed}
        here = {each.id for each in defined if each.id in kept and Store.near(each.folder) == store}
        for suite in sorted(kept - here):
            home = homes.read(store, suite)
            was_at = store.root / (home.file if home else "")
            if any(map(was_at.is_relative_to, places)) and _is_lost(store, suite, filed=suite in filed):
                lost.append(Lost(store, suite, home.file if home else ""))
    return lost


def advice(lost: Lost, folder: Path, baseline: Path | None = None) -> str:
    """What happened, and the ways out as they are typed in `folder`."""
    suite, store = lost.suite, lost.store
    place = f"is no longer in {lost.file}" if lost.file else "is in no saved notebook or suite file"
    if not _has_records(store, suite):
        return f"The suite `{suite}` {place}, but {baseline} has its baseline. Put it back, or correct that file."
    config = "" if store == Store.near(folder) else f" -c {shlex.quote(str(store.root))}"
    return (
        f"The suite `{suite}` {place}, but its goldens or baseline remain, and nothing checks them. "
        "Put it back and save, or:\n"
        f"  if it was renamed:  nbvibe rename{config} {shlex.quote(suite)} NEW\n"
        f"  if it was removed:  nbvibe prune{config} -t {shlex.quote(suite)}\n"
        "  if it is now made in Python, or in a file that must be named, run it there once"
    )


def all_suites(project: Project, baseline: Path | None = None) -> "list[Definition]":
    """For a full run, which would be green for the wrong reason if it quietly checked less than before."""
    found, problems = project.survey
    if not problems and (lost := lost_suites(project, found, baseline)):
        raise UsageError("\n".join(advice(each, project.folder, baseline) for each in lost))
    return project.suites()


def is_whole(selection: Selection) -> bool:
    """Whether a run leaves out no suite or case, but for what other shards take."""
    return not (selection.cases or selection.tag or selection.preset != "run")


def namesake(store: Store, suite: str, file: Path | None, folder: Path) -> Path | None:
    """Another file whose suite has the same id, and may own what is stored under it.

    A cell whose notebook is not known has no `file`, and is taken to be any that its `folder` has.
    """
    home = homes.read(store, suite)
    owner = store.root / home.file if home and home.file else None
    if owner and (owner == file if file else owner.parent == folder):
        return None
    if owner and _defines(store, owner, suite):
        return owner
    others = _files_with(store, suite, skipped=False) if _has_records(store, suite) else ()
    return next((other for other in others if (other != file if file else other.parent != folder)), None)


def require_own(store: Store, suite: str, file: Path | None, folder: Path) -> None:
    if other := namesake(store, suite, file, folder):
        here = store.relative(file) if file else "this cell"
        raise SuiteError(
            f"The suite `{suite}` is defined twice: in {store.relative(other)} and in {here}. They would share "
            "goldens and a baseline. Give one another id or, if the suite has moved, save the file that it left."
            + " If this is that notebook, moved, %cd to its folder."
            * (file is None and other.suffix == ".ipynb")
        )


def follow(store: Store, suite: str, file: Path | None) -> None:
    """Note that a suite has left its home: for `file`, or with none, for Python. Only then does a run write one."""
    if journal.running_as_ci() or not _has_records(store, suite):
        return
    home, now = homes.read(store, suite), store.relative(file) if file else ""
    if file is None:
        moved = _is_lost(store, suite)
    else:
        moved = home is not None and home.file != now and not _defines(store, store.root / home.file, suite)
    if moved:
        edit = homes.put(store, suite, now)
        files.replace(edit.path, edit.content or b"")


def claim(store: Store, suites: Iterable[SuiteInfo], door: str) -> list[Edit]:
    """For a decision about these suites of a run: the edits that note their homes. Refuses a namesake's."""
    edits = []
    for suite, written in {info.id: info.file for info in suites}.items():
        home, file = homes.read(store, suite), store.root / written
        if home and written in ("", home.file):
            continue
        if written and _defines(store, file, suite):
            require_own(store, suite, file, file.parent)
        elif not home:
            # The kernel may not know its notebook's name, and a file may have been renamed since the run.
            found = next(_files_with(store, suite), None) if door != "python" else None
            written = store.relative(found) if found else written
        else:
            continue
        edits.append(homes.put(store, suite, written))
    return edits


def _is_lost(store: Store, suite: str, *, filed: bool = False) -> bool:
    if home := homes.read(store, suite):
        at_home = not home.file or _defines(store, store.root / home.file, suite)
        return not at_home and not any(_files_with(store, suite))
    if not (filed or _came_from_a_file(store, suite)):
        return False
    # It may be in a file that is only ever run by its path.
    return not any(_files_with(store, suite, walk(store.root, (".yaml", ".yml", ".json", ".ipynb"))))


def _came_from_a_file(store: Store, suite: str) -> bool:
    """For a suite whose home was never noted. The command line runs nothing but cells and files."""
    for path in reversed(history.paths_in(history.folders(store)[:1])):
        summary = files.read_head(path, history.Summary)
        if summary and summary.door == "cli" and any(part.id == suite for part in summary.suites):
            return True
    return any(header.files and suite in header.suites for header in readable_headers(store, []))


def _has_records(store: Store, suite: str) -> bool:
    return any(RecordFolder(store, kind, suite).names() for kind in CASE_RECORDS)


def _files_with(
    store: Store, suite: str, among: Iterable[Path] | None = None, *, skipped: bool = True
) -> Iterator[Path]:
    found: Sequence[Path] = candidates([store.root]) if among is None else sorted(among)
    return (file for file in found if _defines(store, file, suite, skipped=skipped))


def _defines(store: Store, file: Path, suite: str, *, skipped: bool = True) -> bool:
    from vibenb.spec.discovery.discover import defines

    file = file.resolve()
    inside = file.is_relative_to(store.root) and file.is_file()
    if file.suffix == ".py":  # Its tests are the suite.
        return inside
    return inside and defines(file, suite, skipped=skipped) and Store.near(file.parent) == store


def note_gone(run: RunResult) -> None:
    """Only a suite that ran whole can tell that a case has left it."""
    for suite in run.suites:
        if not suite.info.filtered:
            cases, function = (case.id for case in suite.cases), bool(suite.info.target.function)
            suite.gone = gone_goldens(suite.store, suite.id, cases, [], function=function)


def gone_goldens(
    store: Store, suite: str, cases: Iterable[str], problems: list[str], *, function: bool
) -> list[str]:
    """The ids of the goldens that belong to none of `cases`. Only those goldens are read."""
    folder = RecordFolder(store, Golden, suite)
    if not (names := folder.names()):
        return []
    # Most files are named as their case is. Only if some are not must the cases' names be worked out.
    if (plain := set(cases)).issuperset(names) and names == list(map(files.file_name, names)):
        return []
    listed = {files.file_name(name) for case in plain for name in (case, ids.hidden(case))}
    unlisted = folder.readable(problems, (name for name in names if name not in listed))
    return [golden.case for golden in unlisted if not (function and golden.stands_alone)]
