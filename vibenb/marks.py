"""What a function's output says beyond its fields: the class of an object, and the label of a DataFrame's row.

Both are kept in the output's JSON, under keys that only a comparison with a golden sees.
"""

import dataclasses
import functools
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Final

import msgspec

from vibenb.values import ABSENT, Json, simpler, to_json

CLASS: Final = "__class__"
INDEX: Final = "__index__"


def marked_json(value: object) -> Json:
    """As `to_json`, with the marks, and with the fields that a subclass adds to a declared type."""
    try:
        return to_json(value, step=_step)
    except RecursionError:
        raise ValueError("the value is nested too deeply, or contains itself") from None


def unmarked(value: Json) -> Json:
    return _without_marks(value) if _has_marks(value) else value


def comparable(golden: Json, output: Json) -> tuple[Json, Json]:
    """The two without the marks that the other side cannot be held to.

    A class is compared where both name one, so that a model equals a mapping that was written by hand.
    A row's label is compared where the golden has one.
    """
    if not (_has_marks(golden) or _has_marks(output)):
        return golden, output
    return _Place([output]).shared(golden, (CLASS,)), _Place([golden]).shared(output, (CLASS, INDEX))


def for_judging(golden: Json, output: Json) -> tuple[Json, Json]:
    """The two as a judge or the user's evaluator gets them: with marks only if those tell them apart."""
    if golden is not ABSENT and _has_marks(golden):
        golden, output = comparable(golden, output)
        if set(_marks(golden)) != set(_marks(output)):
            return golden, output
    return golden if golden is ABSENT else unmarked(golden), unmarked(output)


def _step(value: Any) -> object:
    if _is_record(type(value)):
        return _completed(value, value, ())
    plain = simpler(value)
    if hasattr(value, "iloc") and value.ndim == 2 and _has_unnamed_labels(value.index):
        rows = typing.cast("list[dict[Any, Any]]", plain)
        return [{INDEX: label, **row} for label, row in zip(value.index, rows, strict=True)]
    return plain


def _has_unnamed_labels(index: Any) -> bool:
    """Whole numbers that are not just the rows' own, in any order. Any other index is a column already."""
    if index.name is not None or index.dtype.kind not in "iu":
        return False
    return bool(index.hasnans) or sorted(index) != list(range(len(index)))


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and (dataclasses.is_dataclass(kind) or hasattr(kind, "__pydantic_fields__"))


def _completed(plain: Any, value: Any, declared: tuple[Any, ...]) -> Any:
    """`plain` is what `value` was dumped as, in a field that declares those classes, or else `value` itself.

    The class is named unless the declaration leaves no choice.
    """
    kind: Any = type(value)
    if not _is_record(kind):
        if isinstance(plain, list | tuple) and isinstance(value, list | tuple) and len(plain) == len(value):
            return [_completed(*pair, declared) for pair in zip(plain, value, strict=True)]
        if isinstance(plain, Mapping) and isinstance(value, Mapping):
            return {key: _completed(item, value.get(key), declared) for key, item in plain.items()}
        return plain
    fields = _fields(kind)
    is_whole = plain is value
    plain = simpler(value) if is_whole else plain
    if getattr(kind, "__pydantic_root_model__", False):
        return _completed(plain, value.root, fields["root"][1])
    if not isinstance(plain, dict):
        return plain
    if not is_whole and kind not in declared:
        inherited = {key for base in declared if base in kind.__mro__ for key in _fields(base)}
        whole = typing.cast("dict[str, Any]", simpler(value))
        plain = plain | {key: item for key, item in whole.items() if key not in inherited}
    named = {} if declared == (kind,) else {CLASS: kind.__name__}
    return named | {
        key: _completed(item, getattr(value, name, None), classes)
        for key, item in plain.items()
        for name, classes in [fields.get(key, (str(key), ()))]
    }


@functools.lru_cache(maxsize=256)
def _fields(kind: type) -> dict[str, tuple[str, tuple[Any, ...]]]:
    """By each key that a field may be dumped under, its name and the classes that it declares."""
    if fields := getattr(kind, "__pydantic_fields__", None):
        return {
            key: (name, tuple(_classes(field.annotation)))
            for name, field in fields.items()
            for key in (field.serialization_alias or name, name)
        }
    try:
        hints = typing.get_type_hints(kind)
    except (NameError, TypeError):  # It names a class that is local to a function.
        hints = {}
    return {name: (name, tuple(_classes(hint))) for name, hint in hints.items()}


def _classes(annotation: Any) -> Iterator[Any]:
    if _is_record(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _classes(argument)


def _has_marks(value: Json) -> bool:
    return type(value) in (dict, list) and b'__":' in msgspec.json.encode(value)


def _without_marks(value: Json) -> Json:
    if type(value) is dict:
        return {key: _without_marks(item) for key, item in value.items() if key not in (CLASS, INDEX)}
    return [_without_marks(item) for item in value] if type(value) is list else value


def _marks(value: Json, path: str = "") -> Iterator[str]:
    if type(value) is dict:
        for key, item in value.items():
            yield from [f"{path} {item}"] if key in (CLASS, INDEX) else _marks(item, f"{path}.{key}")
    elif type(value) is list:
        for number, item in enumerate(value):
            yield from _marks(item, f"{path}[{number}]")


class _Place:
    """What one side holds at a path. A list's items all count as one place, since they are not yet paired."""

    def __init__(self, values: list[Json]) -> None:
        self._mappings = [each for each in values if type(each) is dict]
        self._lists = [each for each in values if type(each) is list]
        self._keys = {key for each in self._mappings for key in each}
        self._below: dict[str | None, _Place] = {}

    def shared(self, value: Json, keys: tuple[str, ...]) -> Json:
        """The other side's `value`, less each of `keys` that this side goes without."""
        if type(value) is list and self._lists:
            return [self._at(None).shared(item, keys) for item in value]
        if type(value) is not dict or not self._mappings:
            return value
        if CLASS in value and CLASS in self._keys:  # Below here, no name means the declared class.
            keys = tuple(key for key in keys if key != CLASS)
        return {
            key: self._at(key).shared(item, keys) if key in self._keys else item
            for key, item in value.items()
            if key in self._keys or key not in keys
        }

    def _at(self, key: str | None) -> "_Place":
        if key not in self._below:
            if key is None:
                self._below[key] = _Place([item for each in self._lists for item in each])
            else:
                self._below[key] = _Place([each[key] for each in self._mappings if key in each])
        return self._below[key]
