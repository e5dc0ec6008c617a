"""A row for every case of the project. Unlike the overview, this reads every golden."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from vibenb.actions.one_case import blessed_at
from vibenb.actions.project import Project
from vibenb.actions.status import Overview, SuiteStatus, listed_cases
from vibenb.actions.stored_runs import readable_headers
from vibenb.engine.reopen import read_run
from vibenb.errors import StoreError
from vibenb.store import files, history, runs
from vibenb.store.goldens import Golden
from vibenb.store.records import Header
from vibenb.store.root import Store
from vibenb.store.shelf import Shelf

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
    shelf, counts = Shelf(store, Golden, suite.id), counted[store]
    listed = listed_cases(next((each for each in project.survey[0] if each.id == suite.id), None))
    blessed = dict.fromkeys(golden.case for golden in shelf.readable(problems))
    damaged = set(shelf.names()) - set(map(files.file_name, blessed))
    review: dict[str, Review] = {each.case: each.status for each in suite.queue}
    review |= dict.fromkeys(suite.gone, "gone")
    ran, latest = counts.runs.get(suite.id, Counter()), counts.latest.get(suite.id, {})
    cases = dict.fromkeys([*(ran if listed is None else listed), *blessed, *review])
    for case in [*cases, *sorted(damaged - set(map(files.file_name, cases)))]:
        if damaged and not damaged.isdisjoint((case, files.file_name(case))):
            review[case] = "unreadable"
        time = blessed_at(shelf, case) if case in blessed else None
        yield CaseRow(suite.id, case, time, ran[case], latest.get(case), review.get(case, ""))


class _RunCounts:
    def __init__(self, store: Store, problems: list[str]) -> None:
        self.runs: dict[str, Counter[str]] = {}
        self.latest: dict[str, dict[str, dt.datetime]] = {}
        for header in reversed(list(readable_headers(store, problems))):
            try:
                for suite, cases in _cases_in(store, header).items():
                    self.runs.setdefault(suite, Counter()).update(cases)
                    self.latest.setdefault(suite, {}).update(dict.fromkeys(cases, header.started))
            except StoreError as error:
                problems.append(str(error))


def _cases_in(store: Store, header: Header) -> dict[str, list[str]]:
    """From the run's summary, which is far smaller, if it has one."""
    if summary := history.summary_of(store, header.id):
        parts = zip(summary.suites, history.details(store, summary), strict=False)
        return {part.id: [point.id for point in details.cases] for part, details in parts}
    run = read_run(store, runs.path_of(store, header.id))
    return {part.id: [case.id for case in part.cases if case.samples] for part in run.suites}
