"""How many cases a bulk bless would take, so that its button promises no more than it does."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from vibenb.actions.goldens import keeping
from vibenb.actions.goldens.answers import Answers
from vibenb.actions.goldens.bless import bulk_answer, bulk_obstacle
from vibenb.engine.results import CaseResult, SuiteResult


class Blessable:
    """For a suite whose samples are all in."""

    def __init__(self, suite: SuiteResult) -> None:
        self._suite = suite
        self._has_answer: dict[str, bool] = {}

    def among(self, cases: Iterable[CaseResult], *, only_new: bool = False) -> int:
        kept = keeping.kept(self._suite)
        return sum(
            _mostly_differs(case)
            and not (only_new and (case.golden_digest or case.stamp))
            and not bulk_obstacle(case)
            and self._answers_in_bulk(case)
            and not (case.id in kept and keeping.still_differing(Answers(self._suite), case, kept[case.id]))
            for case in cases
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


def _mostly_differs(case: CaseResult) -> bool:
    """Where most samples pass, so does any majority answer, and the golden stays."""
    readers = [check for check in case.checks if check.info.reads_golden]
    if not case.golden_digest:
        return bool(readers)
    deciding = [check for check in readers if check.info.needs_golden] or (
        [] if case.needs_rerun else readers
    )
    return any(0 < check.judged >= 2 * check.passes for check in deciding)
