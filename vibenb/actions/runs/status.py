"""Where each suite and each case stands. No project code is executed, and nothing is called."""

import datetime as dt
import functools
from collections import Counter
from collections.abc import Iterator
from typing import Final, Literal

from msgspec import Struct

from vibenb.actions.names import pick
from vibenb.actions.project.homes import gone_goldens
from vibenb.actions.project.project import Project
from vibenb.actions.runs.one_case import blessed_at
from vibenb.actions.runs.review_queue import StoredRuns, Waiting, waiting
from vibenb.actions.runs.stored_runs import noting, open_run, readable_headers, summarised
from vibenb.engine.reopen import read_run
from vibenb.engine.results import SuiteResult
from vibenb.memory import bulk
from vibenb.store import files, history, homes, ids, runs
from vibenb.store.goldens import Golden
from vibenb.store.history import Status
from vibenb.store.record_folder import RecordFolder, name_among, suites_with
from vibenb.store.records import Door, Header
from vibenb.store.root import Store
from vibenb.store.verdict_index import Standing

TREND: Final = 20


class PastRun(Struct, frozen=True, gc=False):
    id: str
    started: dt.datetime
    door: Door
    counts: dict[Status, int]
    """Cases by status, as the run judged them."""
    filtered: bool
    stored: bool
    """Its answers can be opened here. History is shared through git; run files are not."""
    regressed: bool
    """The suite as a whole dropped, under `runs: auto`."""
    verdict: Status | None = None
    """Where a gate or a known failure sets it apart from the worst case."""
    known: dict[Status, int] = {}
    """Those among `counts` that failed as their `xfail` says."""


class SuiteStatus(Struct, kw_only=True):
    """`msgspec.to_builtins` makes it JSON."""

    id: str
    defined: bool
    """False for a suite that only the store knows: one made in Python, not saved yet, or removed."""
    file: str
    """From the store's root. Empty if it is not defined, except for a file of pytest's tests."""
    cell: int | None
    cases: int | None
    """None where only running it would tell."""
    goldens: int
    last: PastRun | None
    """The latest run, experiments aside. It may be of only some cases."""
    counts: dict[Standing, int]
    """That run's cases by status, held to today's goldens and rules, or `outdated`. One that regressed stays so."""
    verdict: Status | None = None
    """That run's `verdict`, held to today's goldens and rules."""
    known: dict[Status, int] = {}
    """Those among `counts` that fail as their `xfail` says."""
    stale_baseline: bool = False
    """That run's gate could not hold every check and metric to the baseline."""
    trend: list[PastRun]
    """The latest runs of all its cases, experiments aside, oldest first."""
    gone: list[str]
    """Goldens whose case is gone."""
    queue: list[Waiting]


class Overview(Struct):
    suites: list[SuiteStatus]
    problems: list[str]
    """What is wrong with each file that had to be read and could not be."""


def overview(
    project: Project, suite: str | None = None, *, list_cases: bool = True, seen: files.Marks | None = None
) -> Overview:
    """Quick on a large store: it reads few goldens and runs, and so may not meet a damaged one.

    Without `list_cases`, no table is read to count the cases, and no golden is known to be gone.
    `seen` are files that the caller has just looked at.
    """
    problems = list(project.survey[1])
    readers = {store: _StoreStatus(store, problems, seen) for store in project.stores}
    reader_of = {name: readers[project.store_of(name)] for name in project.definitions}
    for reader in readers.values():
        reader_of |= {name: reader for name in sorted(reader.suites) if name not in reader_of}
    names = list(reader_of) if suite is None else [pick(suite, list(reader_of), "suite")]
    with bulk():
        suites = [reader_of[name].status(project, name, list_cases) for name in names]
    # A run's header also names the suites that it kept in other stores.
    suites = [each for each in suites if suite or each.defined or each.goldens or each.last or each.queue]
    return Overview(suites, list(dict.fromkeys(problems)))


class _StoreStatus:
    def __init__(self, store: Store, problems: list[str], seen: files.Marks | None) -> None:
        self._store, self._problems, self._seen = store, problems, seen
        self._runs = StoredRuns(store, problems)
        self._summarised = functools.cache(summarised)
        self._opened = functools.cache(functools.partial(open_run, [store]))
        self._past: dict[str, list[PastRun]] = {}
        stored = {header.id for header in self._runs.headers}
        self.suites = set(self._runs.plain)
        with noting(problems):
            for run in history.summaries(store):
                for part in () if run.experiment or run.approves else run.suites:
                    self._past.setdefault(part.id, []).append(_past_run(run, part, run.id in stored))
        with noting(problems):
            self.suites.update(suites_with(store, Golden))

    def status(self, project: Project, suite: str, list_cases: bool) -> SuiteStatus:
        store, past, definition = self._store, self._past.get(suite, []), project.definitions.get(suite)
        listed = project.cases_of(suite) if list_cases else None
        goldens = len(RecordFolder(store, Golden, suite).names())
        trend = [each for each in past if not each.filtered][-TREND:]
        cases, gone = sum(trend[-1].counts.values()) if trend else None, []
        if definition and listed is not None:
            function = definition.spec.function is not None
            cases, gone = len(listed), gone_goldens(store, suite, listed, self._problems, function=function)
        elif definition and not definition.spec.lists_cases:
            cases = goldens
        queue, statuses = list[Waiting](), dict[tuple[str, str], Standing]()
        with noting(self._problems):
            queue, statuses = waiting(
                store, suite, self._runs.latest_answers(suite), self._problems, self._seen
            )
        left_out = set(map(ids.hidden, gone))
        last = past[-1] if past else None
        counts = self._counts(suite, last, statuses) if last else {}
        verdict, known = (last.verdict, last.known) if last else (None, {})
        part = self._with_excuses(suite, last) if last else None
        if last and part:
            verdict = verdict if counts == dict(last.counts.items()) else part.status
            known = dict(Counter(case.status for case in part.cases if case.fails_as_known))
        return SuiteStatus(
            id=suite,
            defined=definition is not None,
            file=store.relative(definition.file) if definition and definition.file else self._tests(suite),
            cell=definition.cell if definition else None,
            cases=cases,
            goldens=goldens,
            last=last,
            counts=counts,
            verdict=verdict,
            known=known,
            stale_baseline=part is not None and _stale_baseline(part),
            trend=trend,
            gone=gone,
            queue=[each for each in queue if not left_out or ids.hidden(each.case) not in left_out],
        )

    def _tests(self, suite: str) -> str:
        """The file of pytest's tests that the suite's goldens belong to, if any."""
        with noting(self._problems):
            if (home := homes.read(self._store, suite)) and home.file.endswith(".py"):
                return home.file
        return ""

    def _with_excuses(self, suite: str, last: PastRun) -> SuiteResult | None:
        """The run is opened only for a suite with a gate or known failures."""
        if last.verdict and last.stored:
            with noting(self._problems):
                return next((part for part in self._opened(last.id).suites if part.id == suite), None)
        return None

    def _counts(
        self, suite: str, last: PastRun, today: dict[tuple[str, str], Standing]
    ) -> dict[Standing, int]:
        now = {case: status for (run, case), status in today.items() if run == last.id}
        if last.stored and len(now) == sum(last.counts.values()) and not last.counts.get("regressed"):
            return dict(Counter(now.values()))  # The run's own statuses would add nothing.
        now = {ids.hidden(case): status for case, status in now.items()}
        counts: Counter[Standing] = Counter()
        with noting(self._problems):
            parts = self._summarised(self._store, last.id) if today and last.stored else []
            for case in (case for part, details in parts if part.id == suite for case in details.cases):
                status = now.get(ids.hidden(case.id), case.status)
                counts[case.status if (status, case.status) == ("passed", "regressed") else status] += 1
        return dict(counts.items() or last.counts.items())


def _stale_baseline(suite: SuiteResult) -> bool:
    if not (suite.gated and suite.baseline) or suite.info.approving:
        return False
    gated = (each for each in suite.headline().all.values() if each.status)
    checks = (check for case in suite.cases for check in case.checks)
    return any(check.stale for check in checks) or any(each.change is None for each in gated)


def _past_run(run: history.Summary, part: history.SuiteSummary, stored: bool) -> PastRun:
    outcome = part.regressed, part.verdict, part.known
    return PastRun(run.id, run.started, run.door, part.cases, part.filtered, stored, *outcome)


Review = Literal["unreadable", "failed", "unreviewed", "gone", ""]
_ORDER: tuple[Review, ...] = ("unreadable", "failed", "unreviewed", "gone", "")


class CaseRow(Struct):
    suite: str
    case: str
    blessed: dt.datetime | None
    runs: int
    """Stored runs that have the case, experiments too."""
    latest: dt.datetime | None
    review: Review


def case_rows(project: Project, overview: Overview) -> list[CaseRow]:
    """Those that need attention first. Damaged files are added to the overview's problems."""
    counted = {store: _RunCounts(store, overview.problems) for store in project.stores}
    rows = [row for suite in overview.suites for row in _rows(project, suite, counted, overview.problems)]
    overview.problems = list(dict.fromkeys(overview.problems))
    return sorted(rows, key=lambda row: _ORDER.index(row.review))


def _rows(
    project: Project, suite: SuiteStatus, counted: "dict[Store, _RunCounts]", problems: list[str]
) -> Iterator[CaseRow]:
    store = project.store_of(suite.id)
    folder, counts = RecordFolder(store, Golden, suite.id), counted[store]
    listed = project.cases_of(suite.id)
    goldens = [golden.case for golden in folder.readable(problems)]
    damaged = set(folder.names()) - set(map(files.file_name, goldens))
    blessed = set(map(ids.hidden, goldens))
    review: dict[str, Review] = {ids.hidden(each.case): each.status for each in suite.queue}
    review |= dict.fromkeys(map(ids.hidden, suite.gone), "gone")
    ran, latest = counts.runs.get(suite.id, Counter()), counts.latest.get(suite.id, {})
    shown = counts.shown.get(suite.id, {}) if listed is None else {}
    cases = {ids.hidden(case): case for case in (*shown.values(), *(listed or ()))}
    for case in (*(each.case for each in suite.queue), *goldens):
        cases.setdefault(ids.hidden(case), case)
    cases |= {name: name for name in sorted(damaged - {name_among(case, damaged) for case in cases.values()})}
    for key, case in cases.items():
        if damaged and (case in damaged or name_among(case, damaged)):
            review[key] = "unreadable"
        time = blessed_at(folder, case) if key in blessed else None
        yield CaseRow(suite.id, case, time, ran[key], latest.get(key), review.get(key, ""))


class _RunCounts:
    def __init__(self, store: Store, problems: list[str]) -> None:
        self.runs: dict[str, Counter[str]] = {}
        self.latest: dict[str, dict[str, dt.datetime]] = {}
        self.shown: dict[str, dict[str, str]] = {}
        """Each case's id as users see it. All three are by suite, then by hidden id."""
        for header in readable_headers(store, problems):
            with noting(problems):
                for suite, cases in _cases_in(store, header, self.shown).items():
                    named = {ids.hidden(case): case for case in cases}
                    self.runs.setdefault(suite, Counter()).update(named.keys())
                    self.latest[suite] = dict.fromkeys(named, header.started) | self.latest.get(suite, {})
                    self.shown[suite] = named | self.shown.get(suite, {})


def _cases_in(store: Store, header: Header, known: dict[str, dict[str, str]]) -> dict[str, list[str]]:
    """From the run's summary, which is far smaller, unless that hides an id which is not yet known."""
    found = {part.id: [case.id for case in details.cases] for part, details in summarised(store, header.id)}
    new = (case for suite, cases in found.items() for case in cases if case not in known.get(suite, ()))
    if found and not any(map(ids.may_be_made, new)):
        return found
    run = read_run(store, runs.path_of(store, header.id))
    return {part.id: [case.id for case in part.cases if case.samples] for part in run.suites}
