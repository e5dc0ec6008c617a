"""The list of a suite's cases: filtered, sorted and a line each."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Final, Literal

from msgspec import Struct

from vibenb.actions.goldens import keeping
from vibenb.actions.goldens.answers import Answers
from vibenb.engine.results import CaseResult, Cost, SuiteResult
from vibenb.reports import phrases
from vibenb.review.common import LINE, ORDER, reason, status_of, word
from vibenb.review.judging import Labels
from vibenb.store import runs
from vibenb.store.records import Sample
from vibenb.values import ABSENT, Json, as_text
from vibenb.wording import clip

Sort = Literal["status", "order", "id", "differences", "time", "cost"]


class Query(Struct, frozen=True, forbid_unknown_fields=True):
    status: str = ""
    tag: str = ""
    check: str = ""
    """The description of a check that the case did not pass."""
    text: str = ""
    group: str = ""
    sort: Sort = "status"

    @property
    def filters(self) -> bool:
        return self != Query(sort=self.sort)


def _differences(case: CaseResult) -> int:
    counts = (outcome.counts for sample in case.samples for outcome in sample.outcomes)
    return max((each.changed + each.missing + each.new + each.moved for each in counts if each), default=0)


def _seconds(case: CaseResult) -> float:
    return max((sample.answer.seconds for sample in case.samples), default=0.0)


def _cost(case: CaseResult) -> Cost:
    return Cost.of(sample.answer.cost for sample in case.samples)


_RANK: Final = {status: rank for rank, status in enumerate(ORDER)}
SORTS: Final[dict[Sort, Callable[[CaseResult], float | str]]] = {
    "status": lambda case: _RANK[status_of(case)],
    "order": lambda case: 0,
    "id": lambda case: case.id.casefold(),
    "differences": lambda case: -_differences(case),
    "time": lambda case: -_seconds(case),
    "cost": lambda case: -_cost(case).known,
}


def listing(suite: SuiteResult, query: Query, members: Collection[str] | None = None) -> list[int]:
    """The indexes of the cases that match. `members` are the ids of the query's group."""
    cases = suite.cases
    found = [
        index
        for index, case in enumerate(cases)
        if (not query.status or status_of(case) == query.status)
        and (not query.tag or query.tag in case.info.tags)
        and (not query.check or query.check in unmet(case))
        and (members is None or case.id in members)
    ]
    if text := query.text.lower():
        answered = _answering_with(suite, text)
        found = [index for index in found if index in answered or text in _searched(cases[index])]
    key = SORTS[query.sort]
    return sorted(found, key=lambda index: key(cases[index]))


def unmet(case: CaseResult) -> list[str]:
    return [check.info.description for check in case.checks if check.status != "passed"]


class Marks:
    """What the reviewer has said of a suite's cases, as it is when this is made."""

    def __init__(self, suite: SuiteResult) -> None:
        self._suite, self._labels, self._kept = suite, Labels(suite), keeping.kept(suite)

    def of(self, case: CaseResult) -> list[str]:
        names = self._kept.get(case.id)
        kept = len(keeping.still_differing(self._answers, case, names)) if names else 0
        return [f"{kept:,} kept"] * bool(kept) + ["judge disputed"] * self._labels.disputes(case)

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self._suite)


def row(suite: SuiteResult, index: int, sort: Sort = "status", marks: Marks | None = None) -> Json:
    case = suite.cases[index]
    status, label = status_of(case), case.info.label
    return {
        "index": index,
        "id": case.id,
        "label": "" if label == case.id else clip(label, LINE),
        "status": status,
        "word": word(status),
        "reason": reason(case),
        "measure": _measure(case, sort),
        "marks": marks.of(case) if marks else [],
    }


def _measure(case: CaseResult, sort: Sort) -> str:
    if sort == "time":
        return phrases.duration(_seconds(case))
    if sort == "cost":
        return phrases.cost(_cost(case))
    verdicts = [sample.passed for sample in case.samples]
    return f"{verdicts.count(True)}/{len(verdicts)}" if len(verdicts) > 1 and set(verdicts) != {None} else ""


def _searched(case: CaseResult) -> str:
    own = (as_text(value) for value in case.info.own.values())
    return "\n".join([case.id, case.info.label, reason(case), *own]).lower()


def _answering_with(suite: SuiteResult, text: str) -> set[int]:
    """Outputs are not kept in memory, so this reads through the run file."""
    return {
        line.case
        for line in runs.read_lines(suite.path, bodies=True)
        if isinstance(line, Sample)
        and line.part == suite.info.part
        and line.answer.body
        and line.answer.body.output is not ABSENT
        and text in as_text(line.answer.body.output).lower()
    }
