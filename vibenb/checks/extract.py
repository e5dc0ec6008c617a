"""Finding the JSON in a model's reply, in time linear in its length."""

import json
import re
from collections.abc import Iterator

import msgspec

from vibenb.diffing.equality import equal
from vibenb.lazy_re import lazy
from vibenb.values import ABSENT, MAX_DEPTH, Json, to_json, unique_keys

_FENCE_OPENING = lazy(r"(`{3,}+|~{3,}+)[ \t]*+(?:json[5c]?\b)?", re.IGNORECASE)
_OPENING = lazy(
    r"""\{\s*+(?:["'}]|//|\w++\s*+:)|\[\s*+(?:[\[\]{"]|(?:-?[0-9][0-9.eE+-]*+|true|false|null)\s*+[,\]])"""
)
_STRING_OR_BRACKET = lazy(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_CITATION = lazy(r"\[\[?[1-9][0-9]?(?:, ?[1-9][0-9]?)*\]?\]|\[ \]|\[\[[^\W\d][^\[\]]*\]\]")
"""A footnote, a check box or a wiki link."""


def parse_json(text: str) -> Json:
    """The value of which all of `text` is the JSON, or ABSENT. An object that repeats a key has no one value."""
    try:
        value = msgspec.json.decode(text)
        # A key that was dropped takes its colon with it, so most texts need no second reading.
        if text.count(":") != msgspec.json.encode(value).count(b":") or "\\u003" in text:
            json.loads(text, object_pairs_hook=unique_keys)
        return to_json(value) if text.count("[") + text.count("{") >= MAX_DEPTH else value
    except (msgspec.DecodeError, ValueError, KeyError, RecursionError):
        return ABSENT


def whole_json(text: str) -> Json:
    """The object or array that is the whole reply, or the whole of a fence that is; else ABSENT."""
    body = _unfenced(text)
    return parse_json(body) if body.startswith(("{", "[")) else ABSENT


def dig_json(text: str) -> Json:
    """The whole reply if it is JSON; else the one object or array in it; else ABSENT.

    Nothing is chosen among values that differ, even if one is broken: it may be the correction of the other.
    """
    value = parse_json(_unfenced(text))
    if value is not ABSENT:
        return value
    first, *others = candidates(text) or [ABSENT]
    return first if all(equal(first, other) for other in others) else ABSENT


def candidates(text: str) -> list[Json]:
    """Each object and array that could be the answer, with ABSENT for a broken one."""
    written = list(pieces(text))
    lead, fence, _ = text.partition("```")
    spoken_of = list(pieces(lead)) if fence else []
    if len(spoken_of) < len(written) and set(spoken_of) <= {"[]", "{}"}:  # As in "use [] if there is none:".
        written = written[len(spoken_of) :]
    found = {piece: parse_json(piece) for piece in written}
    rest = [value for piece, value in found.items() if not _CITATION.fullmatch(piece)]
    # Beside a list of numbers, [7] is no footnote.
    if not rest or any(type(each) is list and all(type(n) in (int, float) for n in each) for each in rest):
        return list(found.values())
    return rest


def _unfenced(text: str) -> str:
    text = text.strip()
    opening = _FENCE_OPENING.match(text)
    if opening and text.endswith(opening[1]):
        return text[opening.end() : -len(opening[1])].strip()
    return text


def pieces(text: str) -> Iterator[str]:
    """The text of each outermost object and array, valid or not. A cut-off one runs to the end."""
    at = 0
    while opening := _OPENING.search(text, at):
        depth, at = 0, len(text)
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if not depth:
                at = token.end()
                break
        yield text[opening.start() : at]
