"""What the models of suites, checks and rules share: no unknown keys, and errors in our own words.

A YAML scalar may have two readings: `1.10` is text in a prompt and a number in a golden.
"""

import functools
import threading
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
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from vibenb import environment
from vibenb.marks import marked_json
from vibenb.values import Json, as_text, to_json
from vibenb.wording import suggest

_building = threading.RLock()
_MAPPING = "should be a mapping of `key: value` lines."
_WORDING = {
    "model_type": _MAPPING,
    "dict_type": _MAPPING,
    "model_attributes_type": _MAPPING,
    "list_type": "should be a list: `[a, b]`, or lines that start with `- `.",
    "string_type": "should be text. Put it in quotes.",
    "too_short": "is empty. Fill it in or remove it.",
    "string_too_short": "is empty. Fill it in.",
    "int_parsing": "should be a whole number.",
    "float_parsing": "should be a number.",
    "bool_type": "should be true or false.",
    "bool_parsing": "should be true or false.",
}


class Plain(str):
    """An unquoted scalar as it was typed, where its YAML `value` would print differently."""

    value: bool | int | float | None


def typed(value: Any) -> Any:
    """Give every scalar its YAML 1.2 type, as options and expected outputs need."""
    kind = type(value)
    if kind is Plain:
        return value.value
    if kind is dict:
        return {key: typed(item) for key, item in value.items()}
    return [typed(item) for item in value] if kind is list else value


def as_argument(value: Any) -> Any:
    """What a function is given: YAML's types, but `02134` and `+49` are identifiers and stay text.

    An object that holds no YAML scalar is returned itself.
    """
    kind = type(value)
    if kind is Plain:
        return str(value) if type(value.value) is int else value.value
    if kind is dict:
        mapping = {key: as_argument(item) for key, item in value.items()}
        return value if all(mapping[key] is item for key, item in value.items()) else mapping
    if kind is list:
        items = [as_argument(item) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items
    return value


def expected_output(value: Any) -> Json:
    """With YAML's types. A lone scalar keeps both readings, because a model answers `1.10` as text."""
    return value if type(value) is Plain else marked_json(typed(value), types=False)


def is_null(value: Any) -> bool:
    return value is None or (type(value) is Plain and value.value is None)


def problem(message: str, *keys: str | int, on_key: bool = False) -> PydanticCustomError:
    """An error in our own words, at `keys` below the value being validated."""
    return PydanticCustomError("problem", "{text}", {"text": message, "keys": keys, "on_key": on_key})


def explain(detail: ErrorDetails) -> tuple[list[str | int], str]:
    """The path of one of pydantic's errors, and its message in our voice."""
    context = detail.get("ctx", {})
    keys: list[str | int] = [key for key in detail["loc"] if str(key).strip()]
    kind = detail["type"]
    if kind == "missing":
        return keys, f"`{keys[-1]}` is missing. Add it."
    message = _WORDING.get(kind) or context.get("text") or detail["msg"].removeprefix("Value error, ") + "."
    message = message.removeprefix("Input ")
    if message.startswith(("should ", "is ")) and (named := [key for key in keys if isinstance(key, str)]):
        message = f"{'each of ' if isinstance(keys[-1], int) else ''}`{named[-1]}` {message}"
    return [*keys, *context.get("keys", ())], message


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

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        """pydantic's plugins are left out: Logfire's takes 0.2 s to load, and could log a suite's contents."""
        with _building:
            before = environment.assign({"PYDANTIC_DISABLE_PLUGINS": "1"})
            try:
                return super().model_rebuild(**options)
            finally:
                environment.assign(before)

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
