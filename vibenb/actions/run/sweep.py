"""Trying the cases that have a golden, often with other variables, to see what a change would break."""

from collections import Counter
from collections.abc import Mapping
from typing import Final, Literal

from msgspec import Struct

from vibenb.actions.goldens.answers import Answers
from vibenb.actions.run.options import Selection
from vibenb.engine.results import CaseResult, Cost, RunResult, SuiteResult
from vibenb.outcome import Counts
from vibenb.store.history import Status
from vibenb.values import Json

SweepVerdict = Literal["clean", "regression", "skipped", "error"]
VERDICTS: Final[dict[Status, SweepVerdict]] = {
    "passed": "clean",
    "failed": "regression",
    "regressed": "regression",
    "unreviewed": "skipped",
    "error": "error",
}
"""A case is skipped when it was edited after its golden was blessed."""


class Swept(Struct, frozen=True):
    suite: SuiteResult
    case: CaseResult
    verdict: SweepVerdict
    counts: Counts | None
    """The size of its diff; None where there was no answer to compare."""
    cost: Cost
    answers: Answers
    """Shared by the rows of a suite."""


class Sweep(Struct, frozen=True):
    run: RunResult
    rows: list[Swept]

    @property
    def tally(self) -> Counter[SweepVerdict]:
        return Counter(row.verdict for row in self.rows)

    @property
    def clean(self) -> bool:
        """Every case was judged and passed. An error or an interruption is never clean."""
        return bool(self.rows) and self.run.exit_code == 0


def selection(variables: Mapping[str, Json] | None = None, leave_out: str | None = None) -> Selection:
    """What to give a `Job`: every case with a golden or, given one to leave out, its siblings."""
    cases = () if leave_out is None else (leave_out,)
    return Selection(variables=dict(variables or {}), cases=cases, preset="sweep")


def summarise(run: RunResult) -> Sweep:
    return Sweep(run, [row for suite in run.suites for row in _rows(suite)])


def _rows(suite: SuiteResult) -> list[Swept]:
    answers, rows = Answers(suite), []
    costs: dict[int, list[float | None]] = {}
    for call in suite.calls():
        costs.setdefault(call.case, []).append(call.spent)
    for index, case in enumerate(suite.cases):
        cost = Cost.of(costs.get(index, ()))
        rows.append(Swept(suite, case, VERDICTS[case.status], _counts(answers, case), cost, answers))
    return rows


def _counts(answers: Answers, case: CaseResult) -> Counts | None:
    """Those that a comparison gave; where a judge read the golden instead, those of a plain diff."""
    if (sample := case.telling) is None:
        return None
    for outcome in sorted(sample.outcomes, key=lambda each: each.passed is not False):
        if outcome.counts:
            return outcome.counts
    diff = answers.diff(case, sample)
    return diff.counts if diff else None
