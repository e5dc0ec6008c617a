"""The reviewer's labels on a judge's verdicts, and how far they say it can be trusted."""

from functools import cached_property

from vibenb.actions.goldens import labels
from vibenb.engine.results import CaseResult, SampleResult, SuiteResult
from vibenb.outcome import MEANING
from vibenb.review.common import View
from vibenb.store.case_records import Label
from vibenb.wording import count, percent


class Labelling(View):
    agrees: bool | None
    """None until the reviewer has said."""
    reason: str
    example: bool
    teachable: bool
    """Its judge can be shown examples."""
    rates: str


class Labels:
    def __init__(self, suite: SuiteResult) -> None:
        self._suite = suite

    def of(self, case: CaseResult, sample: SampleResult, position: int) -> Labelling | None:
        """None for a check that takes no label, or that gave this sample no verdict."""
        if (found := self._label(case, sample, position)) is None:
            return None
        label, verdict = found
        return Labelling(
            agrees=label.passed == verdict if label else None,
            reason=label.reason if label else "",
            example=bool(label and label.example),
            teachable=not case.checks[position].info.criterion.startswith(MEANING),
            rates=self._rates.get(case.checks[position].info.description, ""),
        )

    def disputes(self, case: CaseResult) -> bool:
        """Whether the reviewer disagrees with a verdict on any of the case's samples."""
        positions = labels.judge_positions(self._suite, case)
        if not positions or case.id not in self._labelled:
            return False
        given = (self._label(case, sample, position) for sample in case.samples for position in positions)
        return any(label and label.passed != verdict for label, verdict in filter(None, given))

    def _label(
        self, case: CaseResult, sample: SampleResult, position: int
    ) -> tuple[Label | None, bool] | None:
        """The sample's label and the judge's verdict, if there is a verdict to label."""
        verdict = labels.verdict_of(case, sample, position)
        if verdict is None or position not in labels.judge_positions(self._suite, case):
            return None
        return labels.label_of(self._suite, case, sample, position), verdict

    @cached_property
    def _labelled(self) -> set[str]:
        return {label.case for label in labels.stored(self._suite.store, self._suite.id)}

    @cached_property
    def _rates(self) -> dict[str, str]:
        return {each.check: _sentence(each) for each in labels.rates(self._suite)}


def _sentence(rates: labels.JudgeRates) -> str:
    said = [
        f"{name} {rate.wrong} of {rate.total} ({percent(rate.interval[0])} to {percent(rate.interval[1])})"
        for name, rate in (("missed failures", rates.missed), ("false alarms", rates.false_alarms))
        if rate.total
    ]
    said += [f"{count(rates.examples, 'calibration example')} left out"] * bool(rates.examples)
    said += [f"{rates.unjudged:,} not yet seen by today's judge"] * bool(rates.unjudged)
    return f"By your labels: {', '.join(said)}."
