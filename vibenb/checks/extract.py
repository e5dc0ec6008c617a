"""Finding the JSON in a model's reply, in time linear in its length."""

import re
from collections.abc import Iterator

import msgspec

from vibenb.values import ABSENT, MAX_DEPTH, Json, to_json

_FENCE_OPENING = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+(?:json[5c]?\b)?", re.IGNORECASE)
_FENCE_BEFORE = re.compile(r"(?:```|~~~)(?:json)?\s*\Z", re.IGNORECASE)
_OPENING = re.compile(
    r"""\{\s*+(?:["'}]|//|\w++\s*+:)|\[\s*+(?:[\[\]{"]|(?:-?[0-9][0-9.eE+-]*+|true|false|null)\s*+[,\]])"""
)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)


def parse_json(text: str) -> Json:
    """The value of which all of `text` is the JSON, or ABSENT."""
    try:
        value = msgspec.json.decode(text)
        return to_json(value) if text.count("[") + text.count("{") >= MAX_DEPTH else value
    except (msgspec.DecodeError, ValueError, RecursionError):
        return ABSENT


def whole_json(text: str) -> Json:
    """The object or array that is the whole reply, or the whole of a fence that is; else ABSENT."""
    body = _unfenced(text)
    return parse_json(body) if body.startswith(("{", "[")) else ABSENT


def dig_json(text: str) -> Json:
    """The whole reply if it is JSON; else the longest object or array, a fenced one first; else ABSENT."""
    value = parse_json(_unfenced(text))
    if value is not ABSENT:
        return value

    def rank(span: tuple[int, int]) -> tuple[bool, int]:
        start, end = span
        return bool(_FENCE_BEFORE.search(text, max(0, start - 40), start)), end - start

    # If the likeliest span is broken, a footnote such as [1] must not stand in for it.
    best = max(_spans(text), key=rank, default=None)
    return parse_json(text[slice(*best)]) if best else ABSENT


def embedded_json(text: str) -> Iterator[Json]:
    """Each object and array in the text. Parts of a broken or cut-off one do not count."""
    return (value for start, end in _spans(text) if (value := parse_json(text[start:end])) is not ABSENT)


def _unfenced(text: str) -> str:
    text = text.strip()
    opening = _FENCE_OPENING.match(text)
    if opening and text.endswith(opening[1]):
        return text[opening.end() : -len(opening[1])].strip()
    return text


def _spans(text: str) -> Iterator[tuple[int, int]]:
    at = 0
    while opening := _OPENING.search(text, at):
        depth, at = 0, len(text)
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if not depth:
                at = token.end()
                break
        yield opening.start(), at
