"""Why a check did not pass, for the reports that are read away from the store."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.reports import phrases
from vibenb.values import ABSENT, as_text

if TYPE_CHECKING:
    from vibenb.actions.goldens.answers import Answers
    from vibenb.diffing.difference import Difference


@dataclass(frozen=True)
class Explanation:
    counts: str
    """`2 of 5 passed; down from 5 of 5 in the baseline`, or nothing for a single sample."""
    reason: str
    output: str | None = None
    """Of a sample that did not pass this check."""
    differences: "list[Difference]" = field(default_factory=list)
    traceback: str = ""


class Explainer:
    def __init__(self, suite: SuiteResult) -> None:
        self._suite = suite

    def explain(self, case: CaseResult, position: int) -> Explanation:
        check = case.checks[position]
        counts = phrases.pass_counts(check)
        reason = phrases.reason(case, position)
        wanted = None if check.status in ("error", "unreviewed") else False
        telling = (s for s in case.samples if (s.outcomes[position].passed if s.outcomes else None) is wanted)
        if (sample := next(telling, case.telling)) is None:
            return Explanation(counts, reason)
        body = self._suite.body(sample)
        diff = self._answers.diff(case, sample) if check.info.needs_golden else None
        output = None if body.output is ABSENT else as_text(body.output)
        return Explanation(counts, reason, output, diff.differences if diff else [], body.traceback)

    @cached_property
    def _answers(self) -> "Answers":
        from vibenb.actions.goldens.answers import Answers

        return Answers(self._suite)
