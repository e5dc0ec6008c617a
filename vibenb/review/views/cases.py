"""The list of a suite's cases: filtered, sorted and a line each, and how many of them a bulk bless would take."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Final, Literal

from msgspec import Struct

from vibenb.actions.goldens import keeping
from vibenb.actions.goldens.answers import Answers
from vibenb.actions.goldens.bless import bulk_answer, bulk_obstacle, has_new_part
from vibenb.diffing.word_diff import Segment
from vibenb.engine.results import CaseResult, Cost, SuiteResult
from vibenb.marks import untyped
from vibenb.reports import phrases
from vibenb.review.common import LINE, ORDER, Extent, Shown, View, marked_words, reason, status_of, word
from vibenb.review.views.labels import Labels
from vibenb.store import runs
from vibenb.store.records import Sample
from vibenb.values import ABSENT, as_text
from vibenb.wording import clip

Sort = Literal["status", "order", "id", "differences", "time", "cost"]


class Query(Struct, frozen=True, forbid_unknown_fields=True):
    status: str = ""
    tag: str = ""
    check: str = ""
    """The description of a check that the case did not pass."""
    text: str = ""
    group: str = ""
    cell: str = ""
    """A cell of a confusion matrix, in words: `expected "a", got "b"`."""
    sort: Sort = "status"

    @property
    def filters(self) -> bool:
        return self != Query(sort=self.sort)


class CaseRow(View):
    index: int
    id: str
    label: str
    status: Shown
    word: str
    reason: str
    measure: str
    marks: list[str]
    """What the reviewer has said of it, such as `2 kept`."""
    words: list[Segment]
    """The reason with its changed words marked, if it has any."""


class CasePage(Extent):
    rows: list[CaseRow]
    blessable: int


def _differences(case: CaseResult) -> int:
    counts = (outcome.counts for sample in case.samples for outcome in sample.outcomes)
    return max((each.changed + each.missing + each.new + each.moved for each in counts if each), default=0)


def _seconds(case: CaseResult) -> float:
    return max((sample.answer.seconds for sample in case.samples), default=0.0)


def _cost(case: CaseResult) -> Cost:
    return Cost.of(sample.answer.cost for sample in case.samples)


_RANK: Final[dict[str, int]] = {status: rank for rank, status in enumerate(ORDER)}
SORTS: Final[dict[Sort, Callable[[CaseResult], float | str]]] = {
    "status": lambda case: _RANK[status_of(case)],
    "order": lambda case: 0,
    "id": lambda case: case.id.casefold(),
    "differences": lambda case: -_differences(case),
    "time": lambda case: -_seconds(case),
    "cost": lambda case: -_cost(case).known,
}


def listing(suite: SuiteResult, query: Query, members: Collection[str] | None = None) -> list[int]:
    """The indexes of the cases that match. `members` are the ids of the cases in the query's group and cell."""
    cases = suite.cases
    ranks = list(chain.from_iterable(suite.by_slice(_ranks)))
    found: Iterable[int] = range(len(cases))
    if query.status:
        found = [index for index in found if ranks[index] == _RANK.get(query.status)]
    if query.tag or query.check or members is not None:
        found = [
            index
            for index in found
            if (not query.tag or query.tag in cases[index].info.tags)
            and (not query.check or query.check in unmet(cases[index]))
            and (members is None or cases[index].id in members)
        ]
    if text := query.text.lower():
        matching = {index for index, searched in searched_texts(suite) if text in searched}
        found = [index for index in found if index in matching]
    key = SORTS[query.sort]
    return sorted(found, key=ranks.__getitem__ if query.sort == "status" else lambda index: key(cases[index]))


def _ranks(suite: SuiteResult) -> list[float | str]:
    return list(map(SORTS["status"], suite.cases))


def unmet(case: CaseResult) -> list[str]:
    return [check.info.description for check in case.checks if check.status != "passed"]


class Marks:
    """What the reviewer has said of a suite's cases, as it is when this is made."""

    def __init__(self, suite: SuiteResult) -> None:
        self._suite, self._labels, self._kept = suite, Labels(suite), keeping.kept(suite)

    def of(self, case: CaseResult) -> list[str]:
        names = self._kept.get(case.id)
        kept = len(keeping.still_differing(self._answers, case, names)) if names else 0
        declared = ["known to fail"] * bool(case.info.xfail and not case.fails_as_known)
        declared += ["must pass"] * bool(case.info.must_pass)
        return declared + [f"{kept:,} kept"] * bool(kept) + ["judge disputed"] * self._labels.disputes(case)

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self._suite)


def row(suite: SuiteResult, index: int, sort: Sort = "status", marks: Marks | None = None) -> CaseRow:
    case = suite.cases[index]
    status, said = status_of(case), marks.of(case) if marks else []
    label = "" if case.info.label == case.id else clip(case.info.label, LINE)
    why, words = reason(case), reason_words(case)
    return CaseRow(index, case.id, label, status, word(status), why, measure(case, sort), said, words)


def reason_words(case: CaseResult) -> list[Segment]:
    return marked_words(reason(case)) if _differences(case) else []


def measure(case: CaseResult, sort: Sort) -> str:
    if sort == "time":
        return phrases.duration(_seconds(case))
    if sort == "cost":
        return phrases.cost(_cost(case))
    verdicts = [sample.passed for sample in case.samples]
    return f"{verdicts.count(True)}/{len(verdicts)}" if len(verdicts) > 1 and set(verdicts) != {None} else ""


def searched_texts(suite: SuiteResult) -> Iterator[tuple[int, str]]:
    """All that a search looks in, in lower case and by case index. Outputs are read from the run file."""
    for index, case in enumerate(suite.cases):
        own = (as_text(value) for value in case.info.own.values())
        yield index, "\n".join([case.id, case.info.label, reason(case), *own]).lower()
    for line in runs.read_lines(suite.path, bodies=True):
        if isinstance(line, Sample) and line.part == suite.info.part:
            body = line.answer.body
            if body and body.output is not ABSENT:
                yield line.case, as_text(untyped(body.output)).lower()


class Blessable:
    """Counts for a bulk button, so that it promises no more than it does. The suite's samples must all be in."""

    def __init__(self, suite: SuiteResult) -> None:
        self._suite = suite
        self._has_answer: dict[str, bool] = {}

    def among(self, sliced: SuiteResult, listed: Iterable[int], *, only_new: bool = False) -> int:
        suite, kept = self._suite, keeping.kept(self._suite)
        places = set(chain.from_iterable(sliced.by_slice(_new if only_new else _differing)))
        return sum(
            self._answers_in_bulk(case)
            and not (case.id in kept and keeping.still_differing(Answers(suite), case, kept[case.id]))
            for case in map(suite.cases.__getitem__, places and places.intersection(listed))
        )

    def _answers_in_bulk(self, case: CaseResult) -> bool:
        """Outputs are on disk, so they are read only where the samples' digests leave it open."""
        if case.id not in self._has_answer:
            same = Counter(each.line.digest for each in case.samples if each.answer.state == "complete")
            plain = 2 * max(same.values(), default=0) > len(case.samples)
            self._has_answer[case.id] = plain or not isinstance(bulk_answer(self._answers, case, ""), str)
        return self._has_answer[case.id]

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self._suite)


def _differing(suite: SuiteResult, *, only_new: bool = False) -> list[int]:
    """The places of the cases that their verdicts do not keep from a bulk bless."""
    return [
        place
        for place, case in enumerate(suite.cases, suite.first)
        if not (only_new and (case.golden_digest or case.stamp) and not has_new_part(case))
        and _mostly_differs(case)
        and not bulk_obstacle(case)
    ]


def _new(suite: SuiteResult) -> list[int]:
    return _differing(suite, only_new=True)


def _mostly_differs(case: CaseResult) -> bool:
    """Where most samples pass, so does any majority answer, and the golden stays."""
    readers = [check for check in case.checks if check.info.reads_golden]
    if not case.golden_digest or has_new_part(case):
        return bool(readers)
    deciding = [check for check in readers if check.info.needs_golden] or (
        [] if case.needs_rerun else readers
    )
    return any(0 < check.judged >= 2 * check.passes for check in deciding)
