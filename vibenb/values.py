"""The JSON values that outputs, inputs and goldens are made of."""

import copy
import dataclasses
import datetime as dt
import decimal
import enum
import hashlib
import math
import uuid
from collections import Counter, deque
from collections.abc import Callable, Mapping
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any, Final, TypeAlias

import msgspec

Json: TypeAlias = Any
"""None, bool, int, float, str, or a list or str-keyed dict of those."""

ABSENT: Final = msgspec.UNSET
"""No value at all, as opposed to null."""

MAX_DEPTH: Final = 100
_MAX_INT_BITS: Final = 14_000  # Python refuses to read a longer integer back from text.
_PLAIN_NUMBER: Final = 1e300
_sorted_json = msgspec.json.Encoder(order="sorted").encode


def to_json(value: object, _depth: int = 0, step: Callable[[Any], object] | None = None) -> Json:
    """Give `value` the form that it will have once stored and read back. `step` stands in for `simpler`.

    Raises ValueError for an object with no stable form, or one nested deeper than MAX_DEPTH.
    """
    if type(value) is dict and _depth < MAX_DEPTH and _has_plain_keys(value):  # Plain fields take no call.
        fields = value.copy()
        for key, item in value.items():
            kind = type(item)
            if not (
                item.isascii()
                if kind is str
                else (kind is int or kind is float) and -_PLAIN_NUMBER < item < _PLAIN_NUMBER
            ):
                fields[key] = to_json(item, _depth + 1, step)
        return fields
    if value is None or value is True or value is False:
        return value
    if type(value) is str:
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if type(value) is int:
        return value if value.bit_length() < _MAX_INT_BITS else hex(value)
    if type(value) is float:
        return value if math.isfinite(value) else str(decimal.Decimal(value))
    if _depth >= MAX_DEPTH:
        raise ValueError(f"the value is nested more than {MAX_DEPTH} levels deep, or contains itself")
    if type(value) is list or (isinstance(value, list | tuple) and not (step and hasattr(value, "_fields"))):
        return [to_json(item, _depth + 1, step) for item in value]
    if isinstance(value, Mapping):
        mapping = {
            as_text(to_json(key, _depth + 1)): to_json(item, _depth + 1, step) for key, item in value.items()
        }
        if len(mapping) < len(value):
            raise ValueError('two keys of one mapping are the same as text, such as 1 and "1"')
        return mapping
    if isinstance(value, set | frozenset):
        return sorted((to_json(item, _depth + 1, step) for item in value), key=_sorted_json)
    return to_json((step or simpler)(value), _depth + 1, step)


def _has_plain_keys(mapping: dict[Any, Any]) -> bool:
    for key in mapping:  # noqa: SIM110 - `all` takes twice as long
        if type(key) is not str or not key.isascii():
            return False
    return True


def simpler(value: Any) -> object:
    """Take one step from a richer object toward JSON."""
    kind = type(value)
    library = kind.__module__.partition(".")[0]
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, tuple):
        return list(value)
    if library == "pandas" and kind.__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return _exact_number(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(kind, "model_dump"):
        return value.model_dump()
    if library == "pandas" and hasattr(value, "to_dict"):
        return _from_pandas(value)
    if library == "numpy" and value.dtype.kind in "mM":
        return value.astype(str).tolist()
    if library == "numpy" and value.dtype.kind == "f":  # By way of text, float32(0.1) stays 0.1.
        return value.astype(str).astype(float).tolist()
    if library in ("numpy", "pandas") and hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, str | dt.timedelta | uuid.UUID) or library in ("pydantic", "pydantic_core"):
        return "".join(str(value))
    for number in (int, float):
        if isinstance(value, number):
            return number(value)
    raise ValueError(
        f"a {kind.__name__} cannot be stored; use text, JSON values, a pydantic model, a dataclass or a DataFrame"
    )


def _exact_number(value: decimal.Decimal) -> int | float | str:
    """A number where that loses no digit, else text."""
    if value.is_finite() and abs(value.adjusted()) < 300:
        if value == value.to_integral_value():
            return int(value)
        if decimal.Decimal(repr(float(value))) == value:
            return float(value)
    return str(value)


def _from_pandas(table: Any) -> object:
    """A DataFrame as records, with its index where that holds data; a Series as a mapping."""
    if table.ndim == 1:
        return table.to_dict() if table.index.is_unique else list(table.items())
    if not table.columns.is_unique:
        raise ValueError("the DataFrame has two columns of one name; rename one")
    numbered = table.index.name is None and table.index.dtype.kind in "iu"
    return (table if numbered else table.reset_index()).to_dict("records")


def as_text(value: Json) -> str:
    """Text as it is; any other value as one line of JSON."""
    return (
        value
        if isinstance(value, str)
        else msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    )


def dump(value: Json) -> str:
    """Indented JSON."""
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode()


def laid_out(value: Json) -> str:
    """Text as it is; any other value as indented JSON."""
    return value if isinstance(value, str) else dump(value)


def digest(value: Json) -> str:
    """A short, stable name for a value, whatever the order of its keys."""
    return hashlib.blake2b(_sorted_json(value), digest_size=10).hexdigest()


def unique_keys(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    """An `object_pairs_hook` for `json.loads`, which would keep the last of two values. Raises KeyError."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return mapping


def own_copy(value: Any, _copies: dict[int, Any] | None = None) -> Any:
    """Fresh data, so that user code which changes what it is given changes nothing else.

    An object that is more than data, such as a client or an index, stays the very object.
    """
    kind = type(value)
    if kind in (str, int, float, bool, type(None)):
        return value
    copies = {} if _copies is None else _copies
    if id(value) in copies:
        return copies[id(value)]
    if isinstance(value, tuple):
        items = [own_copy(item, copies) for item in value]
        return tuple(items) if kind is tuple else kind._make(items) if hasattr(kind, "_make") else value
    if kind.__module__.partition(".")[0] in ("numpy", "pandas") and hasattr(kind, "copy"):
        return value.copy()
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "model_dump") or kind is SimpleNamespace
    if not is_record and not isinstance(value, dict | list | deque | set | bytearray):
        return value
    fresh = copies[id(value)] = copy.copy(value)
    if isinstance(fresh, dict | list | deque):
        for key, item in list(fresh.items() if isinstance(fresh, dict) else enumerate(fresh)):
            fresh[key] = own_copy(item, copies)
    elif is_record:
        names = (
            [each.name for each in dataclasses.fields(kind)]
            if dataclasses.is_dataclass(kind)
            else vars(fresh)
        )
        for name in [name for name in names if hasattr(fresh, name)]:
            object.__setattr__(fresh, name, own_copy(getattr(fresh, name), copies))
    return fresh
