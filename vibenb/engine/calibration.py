"""Promoted labels as calibration examples of the judge that they were given under."""

from collections.abc import Iterable

from vibenb.spec.checks import CheckSpec, Example, LlmJudgeSpec
from vibenb.store.case_records import Label
from vibenb.values import digest


def criterion_of(spec: CheckSpec) -> str:
    """Names what a judge is asked, whichever model is asked. Empty for any other check."""
    if not isinstance(spec, LlmJudgeSpec):
        return ""
    return digest(spec.model_dump(include={"criteria", "rubric"}))


def examples_for(criterion: str, labels: Iterable[Label]) -> list[Label]:
    return [label for label in labels if label.example and label.criterion == criterion]


def names_of(examples: Iterable[Label]) -> str:
    """Changes when any of the examples does. Empty for none."""
    taught = [(label.id, label.passed, label.reason) for label in examples]
    return digest(taught) if taught else ""


def calibrated(spec: CheckSpec, examples: list[Label]) -> CheckSpec:
    if not examples or not isinstance(spec, LlmJudgeSpec):
        return spec
    added = [
        Example.model_construct(
            input=each.input, output=each.output, passed=each.passed, reason=each.reason or None
        )
        for each in examples
    ]
    return spec.model_copy(update={"examples": [*spec.examples, *added]})
