"""The output holds JSON that fits a JSON Schema."""

from typing import TYPE_CHECKING

from vibenb.checks import patterns
from vibenb.checks.base import LocalCheck, Subject
from vibenb.checks.extract import dig_json
from vibenb.checks.simple_schema import quick_test
from vibenb.diffing.equality import preview
from vibenb.outcome import PASSED, Outcome
from vibenb.values import ABSENT, Json

if TYPE_CHECKING:
    from vibenb.checks.validator import Validator


class JsonSchema(LocalCheck):
    type = "json_schema"

    def __init__(self, options: dict[str, Json]) -> None:
        self._options = options
        self._built: Validator | None = None
        self._quick = quick_test(options["schema"])
        if self._quick is None:
            self._validator()

    def options(self) -> dict[str, Json]:
        return self._options

    def describe(self) -> str:
        return self.type

    def judge(self, subject: Subject) -> Outcome:
        value = dig_json(subject.output) if isinstance(subject.output, str) else subject.output
        if value is ABSENT:
            return Outcome(False, f"no valid JSON in {preview(subject.output)}")
        try:
            problems = "" if self._quick and self._quick(value) else self._validator().problems(value)
        except TimeoutError:
            return Outcome(None, patterns.TOO_SLOW)
        except RecursionError:
            return Outcome(None, "the schema's $ref leads back to itself without end; break the loop")
        return Outcome(False, problems) if problems else PASSED

    def _validator(self) -> "Validator":
        if self._built is None:
            from vibenb.checks.validator import Validator

            self._built = Validator(self._options["schema"])
        return self._built
