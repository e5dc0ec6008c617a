"""The output is a number within bounds."""

from fractions import Fraction
from typing import Any

from pydantic import Field

from vibenb.checks.base import LocalCheck, Subject
from vibenb.diffing.equality import preview
from vibenb.diffing.tolerance import exact, is_number
from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.marks import unmarked
from vibenb.options import Data
from vibenb.outcome import PASSED, Outcome
from vibenb.spec import templates
from vibenb.spec.checks import Lookup
from vibenb.values import Json, as_text

_SPELLED = lazy(
    r"([-+\N{MINUS SIGN}]?)[$€£]?"
    r"((?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,99}|[0-9]{1,300}|(?=\.[0-9]))(?:\.[0-9]{1,300})?(?:[eE][-+]?[0-9]{1,3})?)"
)


def _number(value: Json) -> Fraction | None:
    """A number, or a text that is nothing but one, such as `42.`, `**1,000**` or `$9.50`."""
    if is_number(value):
        return exact(value)
    text = value.strip().removesuffix(".").strip("*`").removesuffix(".") if isinstance(value, str) else ""
    if not (found := _SPELLED.fullmatch(text)):
        return None
    return Fraction(found[2].replace(",", "")) * (1 if found[1] in ("", "+") else -1)


class Number(LocalCheck):
    """The output is a number within bounds."""

    type = "number"
    filled = ("equals",)

    min: float | None = Field(None, description="The least number that passes.")
    max: float | None = Field(None, description="The greatest number that passes.")
    equals: Data = Field(None, description="The right number, or a placeholder such as `{{expected}}`.")
    tolerance: float = Field(0, ge=0, description="How far from `equals` it may be.")

    @property
    def least_score(self) -> None:
        return None

    def prepare(self, lookup: Lookup, diff_schema: Any) -> None:
        if (self.equals is None) == (self.min is None and self.max is None):
            raise SuiteError("number needs either `min` and `max` (one is enough), or `equals`")
        if self.tolerance and self.equals is None:
            raise SuiteError("`tolerance` has no effect without `equals`. Remove it")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise SuiteError("`min` is above `max`, so no number could pass")
        if self.equals is not None and _number(templates.fill(self.equals, lambda _: "1")) is None:
            raise SuiteError(f"`equals` is {preview(self.equals)}, which is not a number")

    def check_variable(self, name: str, value: Any) -> None:
        if _number(str(value)) is None:
            raise SuiteError(f"{{{{{name}}}}} is {preview(str(value))}, and `equals` takes a number.")

    def describe(self) -> str:
        if self.equals is not None:
            return f"number {as_text(self.equals)}" + (f" ±{self.tolerance:g}" if self.tolerance else "")
        bounds = ("≥", self.min), ("≤", self.max)
        return "number " + ", ".join(f"{sign} {bound:.15g}" for sign, bound in bounds if bound is not None)

    def judge(self, subject: Subject) -> Outcome:
        """Where `path` gives a list, each of its items is held to the bounds."""
        output = unmarked(subject.output)
        values = output if self.path and isinstance(output, list) and output else [output]
        if None in values and (self.path or "").startswith("$trace"):
            return Outcome(None, f"{self.path} is not known for this answer")
        problem = next(filter(None, (self._problem(value, subject) for value in values)), None)
        return Outcome(False, problem) if problem else PASSED

    def _problem(self, value: Json, subject: Subject) -> str:
        number, shown = _number(value), preview(value)
        if number is None:
            return f"{shown} is not a number"
        if self.min is not None and number < exact(self.min):
            return f"{shown} is below {self.min:.15g}"
        if self.max is not None and number > exact(self.max):
            return f"{shown} is above {self.max:.15g}"
        if (wanted := subject.fill(self.equals)) is None:
            return ""
        right = _number(wanted)
        close = right is not None and abs(number - right) <= exact(self.tolerance)
        within = f"within {self.tolerance:g} of " if self.tolerance else ""
        return "" if close else f"{shown} is not {within}{wanted}"
