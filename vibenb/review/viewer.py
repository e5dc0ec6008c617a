"""The views of some runs, with what is slow to work out kept for as long as it holds."""

import sys
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, Final, Literal, TypeVar

from vibenb.actions.compare.comparison import ComparedCase, Comparison, column_names, compare
from vibenb.actions.goldens.answers import Answers
from vibenb.actions.goldens.grouping import Grouper
from vibenb.diffing import FieldAccuracy, Group
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.errors import ConflictError, UsageError
from vibenb.memory import bulk
from vibenb.review.common import Notice, ReviewedSuite, Shown, View, page
from vibenb.review.slices import Slices
from vibenb.review.views import cases as table
from vibenb.review.views import metrics
from vibenb.review.views.cases import Blessable, Query
from vibenb.review.views.compared import disagreements_first
from vibenb.review.views.metrics import MetricsView
from vibenb.review.views.summary import SummaryView, Unchanging, run_notices, standing, summary
from vibenb.store.ids import show_time

T = TypeVar("T")
_LISTINGS: Final = 8
_verdict = attrgetter("stamp", "rules_digest", "status", "out_of_date")


def _verdicts(suite: SuiteResult) -> int:
    return hash(tuple(map(_verdict, suite.cases)))


class PartTab(View):
    name: str
    status: Shown
    tally: str


class ProgressView(View):
    done: int
    total: int


class Command(View):
    """A button for the whole run."""

    ask: Literal["approve", "compare_plain", "codify", "again", "more", "retry", "anyway", "stop"]
    label: str
    hint: str
    primary: bool = False


class UndoStep(View):
    step: str
    description: str


class RunView(View):
    """The headline and a page of cases. The fields that have a default are a session's to fill."""

    id: str
    title: str
    started: str
    labels: list[str]
    notices: list[Notice]
    parts: list[PartTab]
    compares: bool
    """Whether the selected part has others to be compared with."""
    summary: SummaryView | None
    page: table.CasePage
    state: str = ""
    progress: ProgressView | None = None
    editable: bool = False
    commands: list[Command] = []
    undo: UndoStep | None = None
    redo: UndoStep | None = None
    newer: str | None = None
    """When a newer run of the suite was started."""


class Viewer:
    """Reads only, and runs none of a project's code. Several runs are there to be compared."""

    def __init__(self, runs: Sequence[RunResult]) -> None:
        self.runs = list(runs)
        self._parts: tuple[list[list[SuiteResult]], list[ReviewedSuite]] = [], []
        self._listings: dict[object, list[Any]] = {}
        self._members: dict[tuple[int, str], set[str]] = {}
        self._kept: dict[object, tuple[object, Any]] = {}
        self._counters: dict[SuiteResult, Blessable] = {}
        self._slices: dict[SuiteResult, Slices] = {}
        self._unchanging: dict[SuiteResult, Unchanging] = {}
        self._groupers: dict[tuple[SuiteResult, bool], Grouper] = {}

    @property
    def parts(self) -> list[ReviewedSuite]:
        """A run that is under way still gains suites, and sorts them when it ends."""
        if (suites := [run.suites for run in self.runs]) != self._parts[0]:
            pairs = [(run, suite) for run in self.runs for suite in run.suites]
            parts = [
                ReviewedSuite(*pair, name) for pair, name in zip(pairs, column_names(pairs), strict=True)
            ]
            self._parts = [[*each] for each in suites], parts
        return self._parts[1]

    def part(self, number: int) -> ReviewedSuite:
        parts = self.parts
        if not 0 <= number < len(parts):
            raise UsageError(f"The run has no suite number {number + 1}. Open it again.")
        return parts[number]

    def view(
        self,
        number: int,
        query: Query,
        at: int = 0,
        *,
        keep: bool | None = False,
        running: bool = False,
        tabs: bool = True,
    ) -> RunView:
        """The headline, and the page of cases that holds position `at`."""
        parts = self.parts
        part = self.part(number) if parts else None
        run = part.run if part else self.runs[0]
        header, columns = run.header, self.columns(number) if part else []
        found = self.listing(number, query, keep=keep, running=running) if part else []
        cases = part.suite.cases if part else []
        if running:
            found = [index for index in found if cases[index].samples and cases[index].checks]
        marks = table.Marks(part.suite) if part and not running else None
        rows = page(found, at, lambda index: table.row(parts[number].suite, index, query.sort, marks))
        blessable = self._blessable(part.suite, found, query) if part and not running else 0
        kinds = (("experiment", header.experiment), ("replay", header.replay))
        return RunView(
            id=run.id,
            title=part.suite.id if part else ", ".join(header.suites),
            started=f"{show_time(header.started)} UTC",
            labels=[
                *([part.suite.info.variant] if part and part.suite.info.variant and len(parts) == 1 else []),
                *(label for label, holds in kinds if holds),
            ],
            notices=list(run_notices(run, running=running)),
            parts=[
                PartTab(each.name, *standing(self._sliced(each.suite, running), running=running)[:2])
                for each in parts
            ]
            if tabs and len(parts) > 1
            else [],
            compares=len(columns) > 1,
            summary=self._summary(number, part, running=running) if part else None,
            page=table.CasePage(rows.offset, rows.size, rows.total, rows.rows, blessable),
        )

    def _blessable(self, suite: SuiteResult, found: list[int], query: Query) -> int:
        """Of the listed cases or, with no filter, of those that have no golden."""
        counter = self._counters.setdefault(suite, Blessable(suite))
        return counter.among(self._sliced(suite), found, only_new=not query.filters)

    def _sliced(self, suite: SuiteResult, running: bool = False) -> SuiteResult:
        return suite if running else self._slices.setdefault(suite, Slices(suite)).now()

    def _summary(self, number: int, part: ReviewedSuite, *, running: bool) -> SummaryView:
        suite = part.suite
        if running:
            return summary(suite, Unchanging.of(part, running=True), running=True)
        if suite not in self._unchanging:
            self._unchanging[suite] = Unchanging.of(part)
        unchanging = self._unchanging[suite]
        return self.kept(
            ("summary", number), [suite], lambda: summary(self._sliced(suite), unchanging, running=False)
        )

    def listing(self, number: int, query: Query, *, keep: bool | None, running: bool = False) -> list[int]:
        """With `keep`, the cases as they were last listed: a row must not move because it was just settled.

        None lists them anew without disturbing what is kept.
        """

        def find() -> list[int]:
            members = self._members_of(number, query.group) if query.group else None
            suite = self.part(number).suite
            if query.cell:
                in_cell = set(metrics.cells(suite.metrics(fields=False)).get(query.cell, ()))
                members = in_cell if members is None else members & in_cell
            return table.listing(self._sliced(suite, running), query, members)

        return find() if keep is None else self._listed((number, query), find, keep=keep)

    def compared_rows(self, number: int, listing: int, *, only_disagreements: bool) -> list[ComparedCase]:
        """In the order that a table first had under its own number, `listing`. With 0, they are listed anew."""
        by_id = {row.id: row for row in disagreements_first(self.comparison(number))}
        ids = [name for name, row in by_id.items() if row.disagree or not only_disagreements]
        listed = self._listed((listing, only_disagreements), lambda: ids, keep=bool(listing))
        return [by_id[name] for name in listed if name in by_id]

    def _listed(self, key: object, find: Callable[[], list[T]], *, keep: bool) -> list[T]:
        """Only the last few listings are remembered."""
        earlier = self._listings.pop(key, None)
        found = earlier if keep and earlier is not None else find()
        self._listings = dict(list(self._listings.items())[-_LISTINGS:]) | {key: found}
        return found

    def _members_of(self, number: int, name: str) -> set[str]:
        """As they last were: a group's id changes when one of its cases is settled."""
        for group in self.groups(number):
            if group.id == name:
                self._members[number, name] = set(group.cases)
        return self._members.get((number, name), set())

    def groups(self, number: int) -> list[Group]:
        suite = self.part(number).suite

        def make() -> list[Group]:
            grouper = self._groupers.get((suite, True))
            # The grouper of the accuracy has the groups too, once it is done.
            if not (grouper and grouper.catch_up(0)):
                grouper = self._groupers.setdefault((suite, False), Grouper(suite))
                grouper.catch_up()
            return grouper.grouping.groups()

        return self.kept(("groups", number), [suite], make)

    def accuracy(self, number: int, most: int) -> list[FieldAccuracy] | None:
        """None if more than `most` cases were left to read. Asked again, it goes on where it stopped."""
        suite = self.part(number).suite
        grouper = self._groupers.setdefault((suite, True), Grouper(suite, accuracy=True))
        return grouper.grouping.accuracy() if grouper.catch_up(most) else None

    def grouping(
        self, number: int, most: int = sys.maxsize
    ) -> tuple[list[Group], list[FieldAccuracy] | None]:
        accuracy = self.accuracy(number, most)
        return self.groups(number), accuracy

    def metrics(self, number: int) -> MetricsView:
        suite = self.part(number).suite
        return self.kept(("metrics", number), [suite], lambda: metrics.view(suite.metrics()))

    def group(self, number: int, name: str) -> Group:
        found = next((group for group in self.groups(number) if group.id == name), None)
        if found is None:
            raise ConflictError("That group of differences is no longer there, so nothing was written.")
        return found

    def columns(self, number: int) -> list[int]:
        """The parts that this one is compared with, and itself. Plain runs come first, as the point of reference."""
        parts, own = self.parts, self.part(number).suite.id
        one_each = len(self.runs) > 1 and len(parts) == len(self.runs)
        numbers = [n for n, part in enumerate(parts) if one_each or part.suite.id == own]
        return sorted(numbers, key=lambda n: parts[n].run.header.experiment)

    def comparison(self, number: int) -> Comparison:
        numbers, parts = self.columns(number), self.parts
        pairs = [(parts[n].run, parts[n].suite) for n in numbers]
        return self.kept(("comparison", *numbers), [suite for _, suite in pairs], lambda: compare(pairs))

    def readers(self, number: int) -> dict[int, Answers]:
        return {n: Answers(self.part(n).suite) for n in self.columns(number)}

    @bulk()  # Its tuple for each case would set off a full sweep.
    def state(self) -> str:
        """Changes when a verdict does, or a golden or rule behind one."""
        return str(hash(tuple(self._state_of(suite) for run in self.runs for suite in run.suites)))

    def _state_of(self, suite: SuiteResult) -> tuple[int, ...]:
        return tuple(self._sliced(suite).by_slice(_verdicts))

    def kept(self, name: object, suites: Sequence[SuiteResult], make: Callable[[], T]) -> T:
        """What `make` gave, until a verdict of these suites, or a golden, rule or baseline behind one, has changed."""
        state = [(suite.baseline, self._state_of(suite)) for suite in suites]
        if name not in self._kept or self._kept[name][0] != state:
            self._kept[name] = state, make()
        value: T = self._kept[name][1]
        return value
