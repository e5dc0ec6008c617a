"""Finding a stored run again, the stores that it belongs to, and a suite or case in it."""

import contextlib
import itertools
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

from vibenb.actions.names import cases_named, find, pick, unknown
from vibenb.actions.project.project import Project
from vibenb.engine.reopen import read_run, refresh
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.errors import StoreError, UsageError
from vibenb.memory import bulk
from vibenb.store import history, ids, runs
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import Header, SuiteInfo
from vibenb.store.root import Store
from vibenb.wording import listed

LATEST: Final = "latest"
"""Wherever a run is named, the latest plain one."""
Reader = Callable[[Store, Path], RunResult]


def run_ids(stores: Sequence[Store]) -> dict[str, Store]:
    return {run_id: store for store in stores for run_id in runs.list_ids(store)}


def headers(stores: Sequence[Store]) -> Iterator[Header]:
    """Newest first."""
    kept = run_ids(stores)
    return (runs.read_header(runs.path_of(kept[run_id], run_id)) for run_id in sorted(kept, reverse=True))


@contextlib.contextmanager
def noting(problems: list[str]) -> Iterator[None]:
    """Leave the block at a damaged file, and add what is wrong with it to `problems`."""
    try:
        yield
    except StoreError as error:
        problems.append(str(error))


def readable_headers(store: Store, problems: list[str]) -> Iterator[Header]:
    """Newest first."""
    for run_id in runs.list_ids(store):
        with noting(problems):
            yield runs.read_header(runs.path_of(store, run_id))


def summarised(store: Store, run_id: str) -> list[tuple[history.SuiteSummary, history.SuiteDetails]]:
    """What history holds of each suite of a run; nothing if the run drew no verdicts."""
    summary = history.summary_of(store, run_id)
    return list(zip(summary.suites, history.details(store, summary), strict=False)) if summary else []


def read(stores: Sequence[Store], run_id: str, reader: Reader = read_run) -> RunResult:
    """A run's samples, from every store that it wrote to, with no verdicts yet."""
    parts = [reader(store, path) for store in stores if (path := runs.path_of(store, run_id)).exists()]
    if not parts:
        raise UsageError(f"Run {run_id} is no longer stored. List the runs with: nbvibe runs")
    run = parts[0]
    order = {suite: place for place, suite in enumerate(run.header.suites)}
    run.suites = sorted(
        (suite for part in parts for suite in part.suites), key=lambda suite: order.get(suite.id, 0)
    )
    return run


def open_run(stores: Sequence[Store], name: str, baseline: Path | None = None) -> RunResult:
    """A run by its id, its time, the start of either, its file or `latest`; held to today's goldens."""
    run = (
        _read_latest(stores, None, None, read_run) if name == LATEST else _read_named(stores, name, read_run)
    )
    return _judged(run, baseline)


def open_file(store: Store, path: Path, baseline: Path | None = None) -> RunResult:
    """A run file from anywhere, such as a CI artifact, held to the goldens of the suites that it speaks of."""
    return _judged(_read_file(store, path, read_run), baseline)


def _read_file(store: Store, path: Path, reader: Reader) -> RunResult:
    run = reader(store, path.resolve())
    settle(run, [Project(store.root)])
    return run


def latest(
    stores: Sequence[Store],
    suite: str | None = None,
    case: str | None = None,
    baseline: Path | None = None,
    *,
    experiments: bool = False,
    whole: bool = False,
) -> RunResult:
    """The newest run that is no experiment, or the newest that has this suite and an answer to this case.

    With `whole`, a run of only some of the cases is passed over.
    """
    return _judged(
        _read_latest(stores, suite, case, read_run, experiments=experiments, whole=whole), baseline
    )


def _read_latest(
    stores: Sequence[Store],
    suite: str | None,
    case: str | None,
    reader: Reader,
    *,
    experiments: bool = False,
    whole: bool = False,
) -> RunResult:
    everything = list(headers(stores))
    plain = [header for header in everything if experiments or not header.experiment]
    if suite is not None and plain:
        suite = pick(suite, [each for header in plain for each in header.suites], "stored run of suite")
    seen: list[str] = []
    for header in plain:
        if suite is not None and suite not in header.suites:
            continue
        run = read(stores, header.id, reader)
        run.suites = [
            each for each in run.suites if suite in (None, each.id) and not (whole and each.info.filtered)
        ]
        if case is None:
            if any(any(part.samples()) for part in run.suites):
                return run
            continue
        answered = [(part.id, each.id, each) for part in run.suites for each in part.cases if each.samples]
        if cases_named(case, answered, exact=True):
            return run
        seen = list(dict.fromkeys(seen + [name for _, name, _ in answered]))
    if case is not None and (begun := find(case, seen, "case")):
        return _read_latest(stores, suite, begun, reader, experiments=experiments, whole=whole)
    kind = "run of all the cases" if whole else "run"
    lack = f"There is no {kind} yet." if case is None else unknown(case, seen, f"{kind} of case")
    message = f"{lack} Make one with: {_command_to_run(suite, case)}"
    if len(plain) < len(everything):
        message += "\nAn experiment is taken only by name. List them with: nbvibe runs"
    raise UsageError(message)


def _command_to_run(suite: str | None, case: str | None) -> str:
    if case is None:
        return "nbvibe run"
    options = ["-w", suite] if suite else []
    return shlex.join(["nbvibe", "eval", *options, *(["--", case] if case.startswith("-") else [case])])


@bulk()
def named_or_latest(
    stores: Sequence[Store],
    name: str | None,
    suite: str | None = None,
    case: str | None = None,
    baseline: Path | None = None,
) -> RunResult:
    return _judged(read_named_or_latest(stores, name, suite, case), baseline)


def read_named_or_latest(
    stores: Sequence[Store],
    name: str | None,
    suite: str | None = None,
    case: str | None = None,
    reader: Reader = read_run,
) -> RunResult:
    """With no verdicts yet."""
    if not name or name == LATEST:
        return _read_latest(stores, suite, case, reader)
    return _read_named(stores, name, reader)


def _read_named(stores: Sequence[Store], name: str, reader: Reader) -> RunResult:
    if name.endswith(runs.SUFFIX):
        return _read_file(stores[0], Path(name), reader)
    return read(stores, ids.match(name, run_ids(stores), "run", "nbvibe runs"), reader)


def newer_run(run: RunResult, suite: SuiteResult) -> Header | None:
    """The newest run of the suite that began after this one and has ended, experiments aside."""
    for run_id in itertools.takewhile(run.id.__lt__, runs.list_ids(suite.store)):
        with contextlib.suppress(StoreError):  # A damaged run is no reason to stop reviewing this one.
            header = runs.read_header(path := runs.path_of(suite.store, run_id))
            if suite.id in header.suites and not header.experiment and runs.has_ended(path):
                return header
    return None


def find_suites(run: RunResult, suite: str | None = None, variant: str | None = None) -> list[SuiteResult]:
    found = run.suites
    if suite is not None:
        suite = pick(suite, [each.id for each in found], "suite")
        found = [each for each in found if each.id == suite]
    if variant is not None:
        variant = pick(variant, [each.info.variant for each in found], "variant")
        found = [each for each in found if each.info.variant == variant]
    return found


def find_suite(run: RunResult, suite: str | None = None, variant: str | None = None) -> SuiteResult:
    found = find_suites(run, suite, variant)
    require_one(run, found)
    return found[0]


def require_one(run: RunResult, found: Sequence[SuiteResult]) -> None:
    if len({part.id for part in found}) > 1:
        raise UsageError(
            f"That fits several suites. Choose one with -t: {listed(part.id for part in found)}."
        )
    if len(found) > 1:
        names = listed(part.info.variant for part in found)
        raise UsageError(f"Run {run.id} has several variants. Choose one with --variant: {names}.")
    if not found:
        raise UsageError(f"Run {run.id} holds no suite. List the runs with: nbvibe runs")


def find_cases(
    run: RunResult, suite: str | None = None, variant: str | None = None
) -> list[tuple[SuiteResult, CaseResult]]:
    return [(part, case) for part in find_suites(run, suite, variant) for case in part.cases]


@bulk()
def find_case(
    run: RunResult, case: str, suite: str | None = None, variant: str | None = None
) -> tuple[SuiteResult, CaseResult]:
    everything = [(part.id, each.id, (part, each)) for part, each in find_cases(run, suite, variant)]
    if not (found := cases_named(case, everything)):
        raise unknown(case, [name for _, name, _ in everything], "case")
    require_one(run, [part for part, _ in found])
    return found[0]


def _judged(run: RunResult, baseline: Path | None) -> RunResult:
    run.baseline_file = baseline
    refresh(run)
    return run


def settle(run: RunResult, near: Sequence[Project], further: Callable[[], Iterable[Project]] = tuple) -> None:
    """Give each suite of a run file from elsewhere its own store. `further` is searched if `near` has none.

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
