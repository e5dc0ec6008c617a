"""What a function's output says beyond its fields: the class of an object, and the label of a DataFrame's row.

Both are kept in the output's JSON, under keys that only a comparison with a golden sees. A member of an Enum, a
NamedTuple and an empty DataFrame have no place for a key, so their types are listed by path, once, at the top.
"""

import dataclasses
import enum
import functools
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Final

import msgspec

from vibenb.values import ABSENT, Json, as_text, simpler, to_json

CLASS: Final = "__class__"
INDEX: Final = "__index__"
TYPES: Final = "__types__"
VALUE: Final = "__value__"
"""Beside TYPES, an output that is no mapping."""


def marked_json(value: object, *, types: bool = True) -> Json:
    """As `to_json`, with the marks, and with the fields that a subclass adds to a declared type."""
    rich = False

    def step(each: object) -> object:
        nonlocal rich
        rich = True
        return _step(each)

    try:
        plain = to_json(value, step=step)
        return _with_types(plain, _types(value)) if types and rich else plain
    except RecursionError:
        raise ValueError("the value is nested too deeply, or contains itself") from None


def unmarked(value: Json) -> Json:
    return _without_marks(untyped(value)) if has_marks(value) else value


def untyped(value: Json) -> Json:
    """Without the list of types, and so in the shape that paths name."""
    if not _listed_types(value):
        return value
    return value[VALUE] if VALUE in value else {key: item for key, item in value.items() if key != TYPES}


def typed_like(old: Json, edited: Json) -> Json:
    """An edited golden, with the types that its comparison left out."""
    return _with_types(untyped(edited), _listed_types(old) | _listed_types(edited))


def comparable(golden: Json, output: Json, *, labels: bool = False) -> tuple[Json, Json]:
    """The two without the marks that the other side cannot be held to.

    A class is compared where both name one, so that a model equals a mapping that was written by hand.
    A row's label is compared where the golden has one or, with `labels`, would have kept one.
    """
    if not (has_marks(golden) or has_marks(output)):
        return golden, output
    golden, output = types_if_unlike(golden, output)
    ours, theirs = untyped(golden), untyped(output)
    return (
        _with_types(_Held([theirs]).shared(ours, (CLASS,)), _listed_types(golden)),
        _with_types(
            _Held([ours]).shared(theirs, (CLASS,) if labels else (CLASS, INDEX)), _listed_types(output)
        ),
    )


def types_if_unlike(one: Json, other: Json) -> tuple[Json, Json]:
    """The two, listing only the types that tell them apart."""
    ours, theirs = _listed_types(one), _listed_types(other)
    unlike = [path for path in ours if theirs.get(path, ours[path]) != ours[path]]
    return (
        _with_types(untyped(one), {path: ours[path] for path in unlike}),
        _with_types(untyped(other), {path: theirs[path] for path in unlike}),
    )


def for_judging(golden: Json, output: Json) -> tuple[Json, Json]:
    """The two as a judge or the user's evaluator gets them: with marks only if those tell them apart."""
    if golden is not ABSENT and has_marks(golden):
        golden, output = comparable(golden, output)
        if set(_marks(golden)) != set(_marks(output)):
            return golden, output
    return golden if golden is ABSENT else unmarked(golden), unmarked(output)


def _listed_types(value: Json) -> dict[str, str]:
    return value[TYPES] if type(value) is dict and type(value.get(TYPES)) is dict else {}


def _with_types(value: Json, types: dict[str, str]) -> Json:
    return {TYPES: types, **(value if type(value) is dict else {VALUE: value})} if types else value


def _types(value: object) -> dict[str, str]:
    """A list's items share a path. Where their types differ, they are named in the order of their values."""
    places: dict[str, list[tuple[str, str]]] = {}
    for path, name, each in _typed_values(value, "$", ()):
        places.setdefault(path, []).append((as_text(to_json(each)), name))
    names = {path: [name for _, name in sorted(found)] for path, found in places.items()}
    return {
        to_json(path): to_json(", ".join(each if len(set(each)) > 1 else each[:1]))
        for path, each in names.items()
    }


def _typed_values(value: Any, path: str, declared: tuple[Any, ...]) -> Iterator[tuple[str, str, object]]:
    kind: Any = type(value)
    if _is_keyless(kind) and declared != (kind,):
        fields = "" if isinstance(value, enum.Enum) else f"({', '.join(kind._fields)})"
        yield path, kind.__name__ + fields, value
    if _is_record(kind):
        for name, classes in dict(_fields(kind).values()).items():
            if name in _dumped(kind):
                yield from _typed_values(getattr(value, name, None), f"{path}.{name}", classes)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _typed_values(item, f"{path}.{key}", declared)
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from _typed_values(item, f"{path}[*]", declared)
    elif hasattr(kind, "iloc") and value.ndim == 2 and not len(value):
        yield path, f"DataFrame({', '.join(sorted(map(str, value.columns)))})", []


def _dumped(kind: Any) -> set[str]:
    if dataclasses.is_dataclass(kind):
        return {field.name for field in dataclasses.fields(kind)}
    return {name for name, field in kind.__pydantic_fields__.items() if not field.exclude}


def _is_keyless(kind: Any) -> bool:
    return type(kind) is enum.EnumType or (
        type(kind) is type and issubclass(kind, tuple) and hasattr(kind, "_fields")
    )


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
    if _is_record(annotation) or _is_keyless(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _classes(argument)


def has_marks(value: Json) -> bool:
    return type(value) in (dict, list) and b'__":' in msgspec.json.encode(value)


def _without_marks(value: Json) -> Json:
    if type(value) is dict:
        return {key: _without_marks(item) for key, item in value.items() if key not in (CLASS, INDEX)}
    return [_without_marks(item) for item in value] if type(value) is list else value


def _marks(value: Json, path: str = "") -> Iterator[str]:
    if type(value) is dict:
        for key, item in value.items():
            yield from [f"{path} {item}"] if key in (CLASS, INDEX, TYPES) else _marks(item, f"{path}.{key}")
    elif type(value) is list:
        for number, item in enumerate(value):
            yield from _marks(item, f"{path}[{number}]")


class _Held:
    """What one side holds at a path. A list's items all count as one place, since they are not yet paired."""

    def __init__(self, values: list[Json]) -> None:
        self._mappings = [each for each in values if type(each) is dict]
        self._lists = [each for each in values if type(each) is list]
        self._keys = {key for each in self._mappings for key in each}
        self._below: dict[str | None, _Held] = {}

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

    def _at(self, key: str | None) -> "_Held":
        if key not in self._below:
            if key is None:
                self._below[key] = _Held([item for each in self._lists for item in each])
            else:
                self._below[key] = _Held([each[key] for each in self._mappings if key in each])
        return self._below[key]
