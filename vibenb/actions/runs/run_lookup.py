"""Working out which suite, case or run a command's words mean."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from vibenb.actions.project.project import Project
from vibenb.actions.run import presets
from vibenb.actions.runs import stored_runs
from vibenb.errors import UsageError
from vibenb.lazy_re import lazy
from vibenb.store import ids, runs
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder
from vibenb.store.root import Store
from vibenb.wording import listed

if TYPE_CHECKING:
    from vibenb.spec.definition import Definition

_DATED = lazy(r"\d{4}-?\d\d-?\d\d")


def suite_of_case(project: Project, case: str, suite: str | None) -> "tuple[Definition, str]":
    """The suite to run a case in, and the case's name within it. `case` may be written `suite/id`."""
    if not case.strip():
        raise UsageError("The case's id is empty. Name a case; `nbvibe status` lists them.")
    definitions = project.suites(suite)
    holders = (
        [each for each in definitions if case in _known(project, each.id, case)]
        if suite or "/" in case
        else []
    )
    for each in () if holders else definitions:
        if case.startswith(f"{each.id}/") and case != f"{each.id}/":
            return each, case.removeprefix(f"{each.id}/")
    if len(definitions) == 1:
        return definitions[0], case
    known = {each: _known(project, each.id, case) for each in definitions}
    found = (
        [each for each, names in known.items() if case in names]
        or [each for each, names in known.items() if any(name.startswith(case) for name in names)]
        or definitions
    )
    if len(found) > 1:
        found = [each for each in found if each.id == "default"] or found
    if len(found) > 1:
        raise UsageError(f"{case!r} fits several suites. Choose one with -w: {listed(d.id for d in found)}.")
    return found[0], case


def _known(project: Project, suite: str, case: str) -> list[str]:
    golden, _ = RecordFolder(project.store_of(suite), Golden, suite).read(case)
    return [case] if golden else list(project.cases_of(suite) or ())


def case_and_run(
    stores: Sequence[Store], first: str | None, second: str | None, from_run: str | None
) -> tuple[str | None, str | None]:
    """Read `[CASE] [RUN]`. A lone word is a run if it names one, unless a case has just that id."""
    if second and from_run:
        raise UsageError("Name the run once: after the case, or with --from-run.")
    if first and not (second or from_run) and _names_run(stores, first):
        return None, first
    return first, second or from_run


def newer_experiment(stores: Sequence[Store], run_id: str, suite: str, case: str) -> str | None:
    """The id of a later `eval` of this case with variables, which a command that names no run passes over."""
    later = itertools.takewhile(lambda header: header.id > run_id, stored_runs.headers(stores))
    for header in (each for each in later if each.experiment and suite in each.suites):
        if presets.name_in(header) != "sweep" and case in header.selection.get("cases", ()):
            return header.id
    return None


def _names_run(stores: Sequence[Store], word: str) -> bool:
    if word.endswith(runs.SUFFIX):
        return True
    if word != stored_runs.LATEST and not _DATED.match(word):
        return False
    known = stored_runs.run_ids(stores)
    if not (known if word == stored_runs.LATEST else ids.starting(word, known)):
        return False
    newest = stored_runs.read(stores, max(known))
    suites = {suite.id: suite.store for suite in newest.suites}
    return not (
        any(case.id == word for suite in newest.suites for case in suite.cases)
        or any(RecordFolder(store, Golden, suite).read(word)[0] for suite, store in suites.items())
    )
