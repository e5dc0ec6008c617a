"""The output holds JSON that fits a JSON Schema."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from vibenb.checks import patterns
from vibenb.checks.base import LocalCheck, Subject
from vibenb.checks.extract import candidates, dig_json, parse_json, pieces
from vibenb.diffing.equality import preview
from vibenb.marks import unmarked
from vibenb.options import Data, Text
from vibenb.outcome import PASSED, Outcome
from vibenb.spec import templates
from vibenb.spec.checks import Lookup
from vibenb.spec.tables.promptfoo import FIND
from vibenb.values import ABSENT, Json


class JsonSchema(LocalCheck):
    """The output is JSON that fits `schema`."""

    type = "json_schema"
    schema_: dict[Text, Data] = Field(alias="schema", description="A JSON Schema.")
    find: Literal["anywhere", "whole", "objects"] = Field(
        "anywhere", description="`whole` allows no fence or prose. `objects` holds each object to the schema."
    )

    def prepare(self, lookup: Lookup, diff_schema: Any) -> None:
        from vibenb.checks._validator import Validator

        self._validator = Validator(self.schema_)

    def slips(self, strict: bool) -> dict[str, str]:
        return {
            name: f"{{{{{name}}}}} in its schema, where nothing is filled. Use a `custom` check."
            for name in templates.names(self.schema_)
        }

    def describe(self) -> str:
        return self.dialect if self.dialect in FIND else self.type

    def judge(self, subject: Subject) -> Outcome:
        output = subject.output
        find = FIND.get(self.dialect, self.find)
        if find == "objects":
            values = list(map(parse_json, pieces(output))) if isinstance(output, str) else [unmarked(output)]
            if outcomes := [self._validate(each) for each in _objects(values)]:
                return next((each for each in outcomes if not each.passed), PASSED)
            return Outcome(False, f"no JSON object in {preview(output)}")
        if not isinstance(output, str):
            return self._validate(unmarked(output))
        bare = find == "whole"
        if (value := parse_json(output) if bare else dig_json(output)) is not ABSENT:
            return self._validate(value)
        if bare:
            return Outcome(False, f"{preview(output)} is not JSON")
        what = "several different JSON values" if len(candidates(output)) > 1 else "no valid JSON"
        return Outcome(False, f"{what} in {preview(output)}")

    def _validate(self, value: Json) -> Outcome:
        try:
            problems = self._validator.problems(value)
        except TimeoutError:
            return Outcome(None, patterns.TOO_SLOW)
        except RecursionError:
            return Outcome(None, "the value is nested too deeply to validate")
        return Outcome(False, problems) if problems else PASSED


def _objects(value: Json) -> Iterator[Json]:
    if type(value) is dict:
        yield value
    elif type(value) is list:
        for item in value:
            yield from _objects(item)
