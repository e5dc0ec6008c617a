"""Several checks as one, of which only enough must pass."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from vibenb import checks
from vibenb.checks.base import LocalCheck, Subject, absent, held_to_min
from vibenb.options import Data, Options, Text, problem
from vibenb.outcome import Outcome
from vibenb.spec.checks import Check, Lookup, read_check
from vibenb.values import ABSENT


class WeightedPart(Options):
    """Checks that earn their weight when all of them pass."""

    weight: float = Field(1, gt=0, description="Its weight in the score.")
    expect: list[dict[Text, Data]] = Field(min_length=1, description="Checks that need only the answer.")


class Weighted(LocalCheck):
    """Enough of its parts pass. The score is their share of the weight."""

    type = "weighted"
    scored = True

    of: list[WeightedPart] = Field(min_length=1, description="The parts, each with `expect` and a `weight`.")
    min: Annotated[float, Field(gt=0, le=1)] = Field(description="The least share of the weight that passes.")

    @cached_property
    def _written(self) -> list[list[Check]]:
        return [[read_check(check) for check in part.expect] for part in self.of]

    def _members(self) -> Iterator[Check]:
        return (check for part in self._written for check in part)

    @model_validator(mode="after")
    def _needs_only_the_answer(self) -> Self:
        for check in self._members():
            if not isinstance(check, LocalCheck) or check.reads_golden or check.judges_meaning({}):
                raise problem(f"`{check.type}` needs more than the answer. Put it beside this check.", "of")
        return self

    def prepare(self, lookup: Lookup, diff_schema: Any) -> None:
        self._built: list[list[Any]] = [
            [checks.build(each, lookup) for each in part] for part in self._written
        ]

    def templates(self) -> list[str]:
        return [text for check in self._members() for text in check.templates()]

    def slips(self, strict: bool) -> dict[str, str]:
        return {name: text for check in self._members() for name, text in check.slips(strict).items()}

    def check_variable(self, name: str, value: Any) -> None:
        for check in self._members():
            if any(name in text for text in check.templates()):
                check.check_variable(name, value)

    def paths(self) -> list[str]:
        return [*super().paths(), *(path for check in self._members() for path in check.paths())]

    def tools(self) -> list[str]:
        return [tool for check in self._members() for tool in check.tools()]

    def ruled_out(self) -> list[tuple[str, str]]:
        return [each for check in self._members() for each in check.ruled_out()]

    def judge(self, subject: Subject) -> Outcome:
        earned, details = 0.0, []
        for part, members in zip(self.of, self._built, strict=True):
            failed = [each for check in members if not (each := _judged(check, subject)).passed]
            if unknown := next((each for each in failed if each.passed is None), None):
                return unknown
            earned += 0 if failed else part.weight
            details += [each.detail for each in failed]
        return Outcome(not details, "; ".join(details), score=earned / sum(part.weight for part in self.of))


def _judged(check: LocalCheck, subject: Subject) -> Outcome:
    part = subject.at(check.path, dig=check.parses_json)
    return absent(check.path) if part.output is ABSENT else held_to_min(check, check.judge(part))
