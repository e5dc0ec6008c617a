"""The output holds JSON that fits a JSON Schema."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from vibenb.checks import patterns
from vibenb.checks.base import LocalCheck, Subject
from vibenb.checks.extract import candidates, dig_json, parse_json, pieces
from vibenb.checks.simple_schema import quick_test
from vibenb.diffing.equality import preview
from vibenb.marks import unmarked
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
        output = subject.output
        if not isinstance(output, str):
            return self._validate(unmarked(output))
        if (value := dig_json(output)) is not ABSENT:
            return self._validate(value)
        what = "several different JSON values" if len(candidates(output)) > 1 else "no valid JSON"
        return Outcome(False, f"{what} in {preview(output)}")

    def _validate(self, value: Json) -> Outcome:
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


class IsJson(JsonSchema):
    """promptfoo's `is-json`: the whole output is one value of any type, with no fence or prose."""

    def describe(self) -> str:
        return "is-json"

    def judge(self, subject: Subject) -> Outcome:
        output = subject.output
        value = parse_json(output) if isinstance(output, str) else unmarked(output)
        return Outcome(False, f"{preview(output)} is not JSON") if value is ABSENT else self._validate(value)


class ContainsJson(JsonSchema):
    """promptfoo's `contains-json`: the output holds an object. All that it holds must fit the schema."""

    def describe(self) -> str:
        return "contains-json"

    def judge(self, subject: Subject) -> Outcome:
        output = subject.output
        values = list(map(parse_json, pieces(output))) if isinstance(output, str) else [unmarked(output)]
        outcomes = [self._validate(each) for each in _objects(values)]
        if not outcomes:
            return Outcome(False, f"no JSON object in {preview(output)}")
        return next((each for each in outcomes if not each.passed), PASSED)


def _objects(value: Json) -> Iterator[Json]:
    if type(value) is dict:
        yield value
    elif type(value) is list:
        for item in value:
            yield from _objects(item)
