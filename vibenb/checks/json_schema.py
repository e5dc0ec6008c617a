"""The output holds JSON that fits a JSON Schema."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import msgspec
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

if TYPE_CHECKING:
    from vibenb.checks._validator import Validator


class _Sound(msgspec.Struct, forbid_unknown_fields=True, rename="camel"):
    """A schema of this shape is always valid, so the first calls need not wait for jsonschema to load."""

    type: Literal["object", "array", "string", "number", "integer", "boolean", "null"] = "object"
    title: str = ""
    description: str = ""
    enum: list[Any] = []
    required: list[str] = []
    properties: "dict[str, _Sound]" = {}
    additional_properties: bool = True
    items: "_Sound | msgspec.UnsetType" = msgspec.UNSET

    def __post_init__(self) -> None:
        if len(set(self.required)) < len(self.required):
            raise ValueError("a name is required twice")


def _validator_for(schema: dict[str, Json]) -> "Validator":
    from vibenb.checks._validator import Validator

    return Validator(schema)


class JsonSchema(LocalCheck):
    """The output is JSON that fits `schema`."""

    type = "json_schema"
    schema_: dict[Text, Data] = Field(alias="schema", description="A JSON Schema.")
    find: Literal["anywhere", "whole", "objects"] = Field(
        "anywhere", description="`whole` allows no fence or prose. `objects` holds each object to the schema."
    )

    def prepare(self, lookup: Lookup, diff_schema: Any) -> None:
        self._validator = functools.cache(functools.partial(_validator_for, self.schema_))
        try:
            msgspec.convert(self.schema_, _Sound)
        except msgspec.ValidationError:
            self.warm_up()

    def warm_up(self) -> None:
        self._validator()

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
            problems = self._validator().problems(value)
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
