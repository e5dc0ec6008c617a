"""The options of a rule and of a schema's section, wherever they are written: in a suite, a store or Python."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, ValidationError, model_validator

from vibenb.errors import SuiteError
from vibenb.options import Data, Options, Reference, Text, explain, problem
from vibenb.values import Json

SectionKind = Literal["scalar", "keyed-array", "set", "ordered-array", "subset"]


class RuleSpec(Options):
    """How the values at one path are compared. An option left at None is not set."""

    ignore: bool | None = Field(None, description="Leave this path out of the comparison.")
    kind: SectionKind | None = Field(
        None, description="`set` and `keyed-array` allow any order; `subset` allows more items too."
    )
    key: Text | None = Field(None, description="The field that identifies an item of a keyed-array.")
    numeric_tolerance: float | None = Field(None, ge=0, description="Allowed relative error: 0.01 is 1%.")
    absolute_tolerance: float | None = Field(None, ge=0, description="Allowed absolute error.")
    ignore_case: bool | None = Field(None, description="Compare text without regard to letter case.")
    ignore_whitespace: bool | None = Field(None, description="Trim text and collapse runs of whitespace.")
    max_edit_distance: int | None = Field(None, ge=0, description="Allowed number of character edits.")
    min_similarity: float | None = Field(None, ge=0, le=1, description="Least text similarity, 0 to 1.")
    alternatives: list[Data] | None = Field(None, description="Other values that are also right.")
    same_meaning: bool | None = Field(None, description="Let text be reworded, but not say something else.")


class SectionSpec(Options):
    """One part of the output to compare."""

    path: Text = Field(min_length=1, description="Where the value is, such as `customer.name`.")
    label: Text | None = Field(None, description="The heading to show; the path by default.")
    kind: SectionKind = Field("scalar", description="How the value is compared.")
    key: Text | None = Field(None, description="The field that identifies an item of a keyed-array.")

    @model_validator(mode="after")
    def _has_key(self) -> Self:
        if self.kind == "keyed-array" and not self.key:
            raise problem("a keyed-array needs `key`, the field that identifies an item.")
        return self


class Sections(Options):
    """The parts of the output to compare; the rest is left out."""

    sections: list[SectionSpec] = Field(
        min_length=1, description="The parts of the output, in display order."
    )


def _sections(value: Any) -> Any:
    return {"sections": value} if isinstance(value, list | tuple) else value


DiffSchema = Annotated[
    Annotated[
        Sections, BeforeValidator(_sections, json_schema_input_type=Sections | list[SectionSpec]), Tag("")
    ]
    | Annotated[Reference, Tag(" ")],
    Discriminator(lambda value: "" if isinstance(value, Mapping | list | tuple | Sections) else " "),
]
"""`Sections` (a bare list of sections becomes one), or a pydantic model or its name."""


def checked(model: type[RuleSpec | SectionSpec], given: object, place: str) -> dict[str, Json]:
    """The options that are set. Values from Python or JSON are not converted. Raises SuiteError, naming `place`."""
    if not isinstance(given, Mapping) or not given:
        example = "{ignore: true}" if model is RuleSpec else "{path: title, kind: scalar}"
        raise SuiteError(f"{place} needs a mapping of options, such as {example}")
    try:
        plain = {name: list(value) if type(value) is tuple else value for name, value in given.items()}
        options = model.model_validate(plain, strict=True).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise SuiteError(f"{place}: {explain(error.errors()[0])[1]}") from None
    if "key" in options:
        options.setdefault("kind", "keyed-array")
    elif options.get("kind") == "keyed-array":
        raise SuiteError(f"{place}: a keyed-array needs the field that names its items, such as key: id")
    return options
