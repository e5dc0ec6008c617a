"""What all the models of a suite share: no unknown keys, and YAML's scalars read as each field needs."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from vibenb.spec.scalars import is_null, typed
from vibenb.values import as_text, to_json
from vibenb.wording import suggest


def problem(message: str, *keys: str | int, on_key: bool = False) -> PydanticCustomError:
    """An error in our own words, at `keys` below the value being validated."""
    return PydanticCustomError("problem", "{text}", {"text": message, "keys": keys, "on_key": on_key})


def _text(value: Any) -> Any:
    if type(value) is str:
        return to_json(value)  # Text from Python may hold a lone surrogate, which no file can.
    return as_text(value) if isinstance(value, bool | int | float) else value


def _reference(value: Any) -> Any:
    if callable(value) or (isinstance(value, str) and value.strip()):
        return value
    raise problem("should be a name in the notebook, package.module:name or path.py:name.")


Text = Annotated[str, BeforeValidator(_text)]
"""Text as typed, even where it looks like a number."""

Data = Annotated[Any, BeforeValidator(lambda value: to_json(typed(value)))]
"""Any JSON value, with YAML's types."""

Reference = Annotated[Any, BeforeValidator(_reference), WithJsonSchema({"type": "string"})]
"""A function or class, or its name: `name`, `package.module:name` or `path.py:name`."""


@functools.cache
def keys_of(model: type[BaseModel]) -> tuple[str, ...]:
    return tuple(field.alias or name for name, field in model.model_fields.items())


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, serialize_by_alias=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any, info: ValidationInfo) -> Any:
        """Refuse unknown keys, and read a key with no value as not set."""
        if not isinstance(data, Mapping):
            return data
        known = keys_of(cls)
        for key in data:
            if key not in known:
                raise _every_mistake(cls, data, info.context)
        return {key: value for key, value in data.items() if key == "expected" or not is_null(value)}


def _every_mistake(model: type[Options], data: Mapping[Any, Any], context: Any) -> ValidationError:
    """Each unknown key, and what is wrong under the known ones. What seems to be missing may only be misspelt."""
    known = keys_of(model)
    unknown = (
        problem(f"unknown key `{key}`. {suggest(str(key), known)}", key, on_key=True)
        for key in data
        if key not in known
    )
    mistakes = [InitErrorDetails(type=each, loc=(), input=data) for each in unknown]
    try:
        model.model_validate({key: value for key, value in data.items() if key in known}, context=context)
    except ValidationError as error:
        for each in error.errors():
            if len(each["loc"]) > (1 if each["type"] == "missing" else 0):
                same = PydanticCustomError(each["type"], each["msg"], each.get("ctx"))
                mistakes.append(InitErrorDetails(type=same, loc=each["loc"], input=each["input"]))
    return ValidationError.from_exception_data(model.__name__, mistakes)
