"""A row for every case of the project. Unlike the overview, this reads every golden."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from vibenb.actions.project.project import Project
from vibenb.actions.runs.one_case import blessed_at
from vibenb.actions.runs.status import Overview, SuiteStatus, listed_cases
from vibenb.actions.runs.stored_runs import readable_headers
from vibenb.engine.reopen import read_run
from vibenb.errors import StoreError
from vibenb.store import files, history, ids, runs
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder, name_among
from vibenb.store.records import Header
from vibenb.store.root import Store

Review = Literal["unreadable", "failed", "unreviewed", "gone", ""]
_ORDER: tuple[Review, ...] = ("unreadable", "failed", "unreviewed", "gone", "")


@dataclass(slots=True)
class CaseRow:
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
    listed = listed_cases(next((each for each in project.survey[0] if each.id == suite.id), None))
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
            try:
                for suite, cases in _cases_in(store, header, self.shown).items():
                    named = {ids.hidden(case): case for case in cases}
                    self.runs.setdefault(suite, Counter()).update(named.keys())
                    self.latest[suite] = dict.fromkeys(named, header.started) | self.latest.get(suite, {})
                    self.shown[suite] = named | self.shown.get(suite, {})
            except StoreError as error:
                problems.append(str(error))


def _cases_in(store: Store, header: Header, known: dict[str, dict[str, str]]) -> dict[str, list[str]]:
    """From the run's summary, which is far smaller, unless that hides an id which is not yet known."""
    if summary := history.summary_of(store, header.id):
        parts = zip(summary.suites, history.details(store, summary), strict=False)
        found = {part.id: [point.id for point in details.cases] for part, details in parts}
        if not any(
            case not in known.get(suite, ()) and ids.may_be_made(case)
            for suite in found
            for case in found[suite]
        ):
            return found
    run = read_run(store, runs.path_of(store, header.id))
    return {part.id: [case.id for case in part.cases if case.samples] for part in run.suites}
