"""The options of every check, as a suite states them."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from vibenb.spec.options import Data, Options, Reference, Text, problem

Kind = Literal["scalar", "keyed-array", "set", "ordered-array"]


class RuleSpec(Options):
    """How the values at one path are compared. An option left at None is not set."""

    ignore: bool | None = Field(None, description="Leave this path out of the comparison.")
    kind: Kind | None = Field(None, description="`set` and `keyed-array` allow any order; the others do not.")
    key: Text | None = Field(None, description="The field that identifies an item of a keyed-array.")
    numeric_tolerance: float | None = Field(None, ge=0, description="Allowed relative error: 0.01 is 1%.")
    absolute_tolerance: float | None = Field(None, ge=0, description="Allowed absolute error.")
    ignore_case: bool | None = Field(None, description="Compare text without regard to letter case.")
    ignore_whitespace: bool | None = Field(None, description="Trim text and collapse runs of whitespace.")
    max_edit_distance: int | None = Field(None, ge=0, description="Allowed number of character edits.")
    min_similarity: float | None = Field(None, ge=0, le=1, description="Least text similarity, 0 to 1.")
    alternatives: list[Data] | None = Field(None, description="Other values that are also right.")


class Section(Options):
    """One part of the output to compare."""

    path: Text = Field(min_length=1, description="Where the value is, such as `customer.name`.")
    label: Text | None = Field(None, description="The heading to show; the path by default.")
    kind: Kind = Field("scalar", description="How the value is compared.")
    key: Text | None = Field(None, description="The field that identifies an item of a keyed-array.")

    @model_validator(mode="after")
    def _has_key(self) -> Self:
        if self.kind == "keyed-array" and not self.key:
            raise problem("a keyed-array needs `key`, the field that identifies an item.")
        return self


class Sections(Options):
    """The parts of the output to compare; the rest is left out."""

    sections: list[Section] = Field(min_length=1, description="The parts of the output, in display order.")


def _sections(value: Any) -> Any:
    return {"sections": value} if isinstance(value, list | tuple) else value


DiffSchema = Annotated[
    Annotated[Sections, BeforeValidator(_sections, json_schema_input_type=Sections | list[Section]), Tag("")]
    | Annotated[Reference, Tag(" ")],
    Discriminator(lambda value: "" if isinstance(value, Mapping | list | tuple | Sections) else " "),
]
"""`Sections` (a bare list of sections becomes one), or a pydantic model or its name."""


class _Comparison(Options):
    parse: Literal["auto", "json", "text"] = Field(
        "auto", description="`json` digs JSON out of prose; `text` never parses the reply."
    )


class GoldenSpec(_Comparison):
    """The output equals the golden, field by field."""

    type: Literal["golden"] = Field("golden", description="Compare with the golden, field by field.")
    rules: dict[Text, RuleSpec] = Field({}, description="How to compare, by path, such as `lines[*].price`.")
    schema_: DiffSchema | None = Field(
        None, alias="schema", description="Compare only these sections, or the fields of a pydantic model."
    )
    diff_schema: DiffSchema | None = Field(None, description="Sections for display; never changes a verdict.")
    ignore_order: bool = Field(False, description="Let every list be in any order.")


class ExactMatchSpec(_Comparison):
    """The output is exactly the golden."""

    type: Literal["exact_match"] = Field("exact_match", description="Equal to the golden, exactly.")
    fields: list[Text] | None = Field(None, min_length=1, description="Compare only these top-level keys.")


class FuzzyMatchSpec(_Comparison):
    """The output is close to the golden."""

    type: Literal["fuzzy_match"] = Field("fuzzy_match", description="Close to the golden.")
    fields: list[Text] | None = Field(None, min_length=1, description="Compare only these top-level keys.")
    ignore_case: bool = Field(True, description="Compare text without regard to letter case.")
    ignore_whitespace: bool = Field(True, description="Trim text and collapse runs of whitespace.")
    numeric_tolerance: float = Field(0, ge=0, description="Allowed relative error: 0.1 is 10%.")
    max_edit_distance: int | None = Field(None, ge=0, description="Allowed number of character edits.")
    min_similarity: float | None = Field(None, ge=0, le=1, description="Least text similarity, 0 to 1.")


class TextSpec(Options):
    """The options that the checks on text share."""

    value: Text = Field(min_length=1, description="The text or pattern to look for.")
    case_sensitive: bool = Field(True, description="Whether letter case counts.")


class ContainsSpec(TextSpec):
    """The output holds a text."""

    type: Literal["contains"] = Field("contains", description="The output holds `value`.")


class NotContainsSpec(TextSpec):
    """The output does not hold a text."""

    type: Literal["not_contains"] = Field("not_contains", description="The output does not hold `value`.")


class StartsWithSpec(TextSpec):
    """The output starts with a text."""

    type: Literal["starts_with"] = Field("starts_with", description="The output starts with `value`.")


class EndsWithSpec(TextSpec):
    """The output ends with a text."""

    type: Literal["ends_with"] = Field("ends_with", description="The output ends with `value`.")


class RegexSpec(TextSpec):
    """A regular expression matches somewhere in the output."""

    type: Literal["regex"] = Field("regex", description="The pattern `value` matches somewhere.")


class MaxLengthSpec(Options):
    """The output is short enough."""

    type: Literal["max_length"] = Field("max_length", description="The output is at most `value` long.")
    value: int = Field(gt=0, description="The greatest length allowed.")
    unit: Literal["chars", "words"] = Field("chars", description="What is counted.")


class JsonSchemaSpec(Options):
    """The output holds JSON that fits a JSON Schema."""

    type: Literal["json_schema"] = Field("json_schema", description="The output is JSON that fits `schema`.")
    schema_: dict[Text, Data] = Field(alias="schema", description="A JSON Schema.")


class Dimension(Options):
    """One quality that the judge scores from 1 to 10."""

    dimension: Text = Field(min_length=1, description="What is scored, such as `tone`.")
    weight: float = Field(1, gt=0, description="Its weight in the mean score.")


class Example(Options):
    """A verdict that shows the judge where you draw the line."""

    input: Data = Field("", description="The example's input.")
    output: Data = Field(description="The example's output.")
    passed: bool = Field(alias="pass", description="Whether that output should pass.")
    reason: Text | None = Field(None, description="Why.")


Rubric = Annotated[
    Annotated[list[Dimension], Tag("")] | Annotated[Text, Tag(" ")],
    Discriminator(lambda value: "" if isinstance(value, list | tuple | Mapping) else " "),
]


class LlmJudgeSpec(Options):
    """A model judges the output."""

    type: Literal["llm_judge"] = Field("llm_judge", description="A model judges the output.")
    criteria: Text | None = Field(None, description="What a passing output is like.")
    rubric: Rubric | None = Field(None, description="Guidance as text, or weighted dimensions to score.")
    threshold: float = Field(7, ge=1, le=10, description="The least weighted mean score that passes.")
    examples: list[Example] = Field([], description="Verdicts that calibrate the judge.")
    model: Text | None = Field(None, description="The judge's model; the case's own by default.")
    provider: Text | None = Field(None, description="The judge's provider.")
    base_url: Text | None = Field(None, description="The address of the judge's server.")
    api_key_env: Text | None = Field(None, description="The environment variable that holds the judge's key.")
    call: Reference | None = Field(None, description="Your own `call(prompt) -> str`, in place of a model.")


class CustomSpec(Options):
    """Your own function judges the output."""

    type: Literal["custom"] = Field("custom", description="Your own function judges the output.")
    evaluator: Reference = Field(description="The function: `name`, `package.module:name` or `path.py:name`.")


class JavaScriptRegex(RegexSpec):
    """This and the next four are checks as wobble or promptfoo mean them. A dialect is in no fingerprint."""

    dialect: ClassVar[str] = "javascript"


class JavaScriptLength(MaxLengthSpec):
    dialect: ClassVar[str] = "javascript"


class WobbleJudge(LlmJudgeSpec):
    dialect: ClassVar[str] = "wobble"


class IsJson(JsonSchemaSpec):
    dialect: ClassVar[str] = "is-json"


class ContainsJson(JsonSchemaSpec):
    dialect: ClassVar[str] = "contains-json"


CheckSpec = Annotated[
    GoldenSpec
    | ExactMatchSpec
    | FuzzyMatchSpec
    | LlmJudgeSpec
    | ContainsSpec
    | NotContainsSpec
    | StartsWithSpec
    | EndsWithSpec
    | MaxLengthSpec
    | RegexSpec
    | JsonSchemaSpec
    | CustomSpec,
    Field(discriminator="type"),
]


class Dialects:
    """Turns checks into those of another tool. Checks that were one object stay one."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, type], tuple[CheckSpec, CheckSpec]] = {}
        """The original is kept too, so that no other object takes its id."""

    def recast(self, check: CheckSpec, kind: "type[CheckSpec] | None") -> CheckSpec:
        if kind is None:
            return check
        if (id(check), kind) not in self._made:
            self._made[id(check), kind] = check, kind.model_construct(check.model_fields_set, **vars(check))
        return self._made[id(check), kind][1]

    def of_wobble(self, checks: Iterable[CheckSpec]) -> list[CheckSpec]:
        kinds: dict[str, type[CheckSpec]] = {
            "regex": JavaScriptRegex,
            "max_length": JavaScriptLength,
            "llm_judge": WobbleJudge,
        }
        return [self.recast(check, kinds.get(check.type)) for check in checks]


def templates_of(check: CheckSpec) -> list[str]:
    """The options in which `{{name}}` is filled for each case."""
    if isinstance(check, TextSpec):
        return [check.value]
    if not isinstance(check, LlmJudgeSpec):
        return []
    rubric = [each.dimension for each in check.rubric] if isinstance(check.rubric, list) else [check.rubric]
    return [text for text in (check.criteria, *rubric) if text]
