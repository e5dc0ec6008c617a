"""Strict equality of JSON values, and short forms of them for hashing and for display."""

import json
import unicodedata
from collections.abc import Iterator

import msgspec

from vibenb.values import ABSENT, Json
from vibenb.wording import clip


def _number(text: str) -> int | float:
    number = float(text)
    return int(number) if number.is_integer() else number


encode = msgspec.json.Encoder(order="sorted").encode
_encode_as_is = msgspec.json.Encoder().encode
_quoted = json.JSONEncoder(ensure_ascii=False).encode
_decode_whole_numbers = msgspec.json.Decoder(float_hook=_number).decode


def fingerprints(values: list[Json]) -> list[bytes]:
    """Bytes that are the same exactly when the values are `equal`."""
    return list(map(encode, _decode_whole_numbers(_encode_as_is(values))))


def equal(a: Json, b: Json) -> bool:
    """Like `==`, except that true is not 1, at any depth."""
    if a != b:
        return False
    if type(a) is not dict and type(a) is not list:
        return (type(a) is bool) is (type(b) is bool)
    return _encode_as_is(a) == _encode_as_is(b) or len(set(fingerprints([a, b]))) == 1


def count_leaves(value: Json) -> int:
    """An empty list or object is a leaf too."""
    kind = type(value)
    if kind is not dict and kind is not list:
        return 1
    count = len(value)
    for child in value.values() if kind is dict else value:
        if type(child) is dict or type(child) is list:
            count += count_leaves(child) - 1
    return count or 1


def key_text(item: Json, field: str) -> str | None:
    """What an item's `field` reads in a path; None if it has no such field."""
    if type(item) is not dict or field not in item:
        return None
    value = item[field]
    if type(value) is str:
        return value
    return str(value) if type(value) is int else fingerprints([value])[0].decode()


def preview(value: Json, width: int = 60) -> str:
    """One line of JSON, at a cost that does not grow with the value."""
    if value is ABSENT:
        return "absent"
    if type(value) is not dict and type(value) is not list:
        return clip(_scalar(value, width), width)
    text = ""
    for piece in _pieces(value, width):
        text += piece
        if len(text) > width:
            break
    return clip(text, width)


def contrast(golden: Json, output: Json, width: int = 60) -> tuple[str, str]:
    """Previews of two values. Long texts start where they part, so that they never look alike."""
    if type(golden) is str and type(output) is str and max(len(golden), len(output)) > width - 2:
        start = shared_start(golden, output) - width // 4
        if start > 0:
            golden, output = "…" + golden[start : start + width], "…" + output[start : start + width]
    return told_apart(preview(golden, width), preview(output, width))


def told_apart(one: str, other: str) -> tuple[str, str]:
    """Texts that differ only in what the eye cannot see, such as a no-break space, are spelt out."""
    if (one.isascii() and other.isascii()) or one == other or _as_seen(one) != _as_seen(other):
        return one, other
    return _spelt_out(one), _spelt_out(other)


def _spelt_out(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode()


def _as_seen(text: str) -> str:
    seen = unicodedata.normalize("NFKC", text)
    return seen if seen.isprintable() else "".join(c for c in seen if unicodedata.category(c) != "Cf")


def shared_start(a: str, b: str) -> int:
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if a[low:middle] == b[low:middle] else (low, middle - 1)
    return low


def _pieces(value: Json, width: int) -> Iterator[str]:
    if type(value) is dict:
        yield "{"
        for index, (key, child) in enumerate(value.items()):
            yield f"{', ' if index else ''}{_scalar(key, width)}: "
            yield from _pieces(child, width)
        yield "}"
    elif type(value) is list:
        yield "["
        for index, child in enumerate(value):
            yield ", " if index else ""
            yield from _pieces(child, width)
        yield "]"
    else:
        yield _scalar(value, width)


def _scalar(value: Json, width: int) -> str:
    return _quoted(value[:width]) if type(value) is str else _encode_as_is(value).decode()
