"""YAML scalars that have two readings: `1.10` is text in a prompt and a number in a golden."""

from typing import Any

from vibenb.marks import marked_json
from vibenb.values import Json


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
    return value if type(value) is Plain else marked_json(typed(value))


def is_null(value: Any) -> bool:
    return value is None or (type(value) is Plain and value.value is None)
