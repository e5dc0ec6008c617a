"""What sort of change a difference is, so that only those of one sort are decided together."""

import re
from typing import Final

from vibenb.diffing.difference import Difference
from vibenb.diffing.tolerance import is_number
from vibenb.lazy_re import lazy
from vibenb.values import ABSENT, Json

BY_AN_AMOUNT: Final = "by an amount"
REWRITTEN: Final = "to other text"

_TYPES: Final = {
    str: "text",
    int: "a number",
    float: "a number",
    bool: "true or false",
    type(None): "null",
    list: "a list",
    dict: "an object",
}
_REWORDED: Final = frozenset(
    {REWRITTEN, "slightly", "in words and digits", "by added text", "by dropped text"}
)
_TOKEN: Final = lazy(r"[\w#']+|\S")
_SIMILAR: Final = 0.7
_COMPARED: Final = 1000
"""Characters of two texts by which their similarity is measured."""
_MOST_PAIRS: Final = 10**7
"""Of words. The time to align two texts grows with their product."""
_LONGEST_ID: Final = 300
_DAY: Final = 86_400
_DIGITS: Final = lazy(r"\d+")
_PUNCTUATION: Final = lazy(r"[\W_]+")
_UUID_OR_TIME: Final = lazy(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(\d{4}-\d\d-\d\d[T ]|([a-z]{3}, )?\d\d? [a-z]{3} \d{4} )?\d\d?:\d\d:\d\d([.,]\d+)?"
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d",
    re.IGNORECASE,
)
_WORD: Final = lazy(r"[A-Za-z0-9]{8,}")
_TURN: Final = lazy(r"(?=\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z])")
_TURNS: Final = lazy(r"[\dA-Z](?<=\w\w)").search
"""Whether any word may turn, which most prose is spared."""


def likeness(difference: Difference) -> str:
    """Words that follow the difference's kind: changed `from text to null`, new `as a list`."""
    golden, output = difference.golden, difference.output
    if difference.kind == "moved":
        return ""
    if difference.place and difference.kind != "changed":
        return "as a passage" if difference.kind == "new" else "a passage"
    if difference.kind != "changed":
        return f"as {_sort_of(golden if output is ABSENT else output)}"
    if (before := _TYPES[type(golden)]) != (after := _TYPES[type(output)]):
        return f"from {before} to {after}"
    if is_generated(golden, output):
        return "to another id or time"
    if is_number(golden):
        if output == 0:
            return "to zero"
        return "in sign" if (golden < 0) != (output < 0) else BY_AN_AMOUNT
    return _of_texts(golden, output) if type(golden) is str else ""


def changed_words(difference: Difference, sort: str) -> str:
    """How a text's wording changed, whatever its numbers: by `allowed` -> `permitted`. `sort` is its likeness."""
    if sort not in _REWORDED:
        return ""
    from rapidfuzz.distance import Levenshtein, Postfix, Prefix

    texts = difference.golden, difference.output
    old, new = (_TOKEN.findall(_DIGITS.sub("#", text)) for text in texts)
    if set(old).isdisjoint(new):  # A value that was wholly replaced is told apart by its digits too.
        old, new = map(_TOKEN.findall, texts)
    shared = Prefix.similarity(old, new) + Postfix.similarity(old, new)
    if max(len(old) - shared, 0) * (len(new) - shared) > _MOST_PAIRS:
        return f"by rewriting {len(old):,} words as {len(new):,}"
    edits: dict[str, None] = {}
    for tag, start, end, new_start, new_end in Levenshtein.opcodes(old, new).as_list():
        gone, come = " ".join(old[start:end]), " ".join(new[new_start:new_end])
        if tag != "equal":
            edits[
                f"`{gone}` -> `{come}`"
                if gone and come
                else f"adding `{come}`"
                if come
                else f"dropping `{gone}`"
            ] = None
    return f"by {', '.join(edits)}" if edits else ""


def is_generated(one: Json, other: Json) -> bool:
    """Whether they differ only in what a program makes anew each time: a UUID, a random token, a timestamp."""
    if is_number(one) and is_number(other):
        return any(
            all(1_500_000_000 * unit < each < 2_500_000_000 * unit for each in (one, other))
            and abs(one - other) < 30 * _DAY * unit
            for unit in (1, 1000)  # Seconds or milliseconds since 1970.
        )
    if type(one) is not str or type(other) is not str or max(len(one), len(other)) > _LONGEST_ID:
        return False
    return _without_ids(one) == _without_ids(other)


def _without_ids(text: str) -> str:
    if ":" in text or "-" in text:
        text = _UUID_OR_TIME.sub("\0", text)
    return _WORD.sub(lambda word: "\0" if _is_random(word[0]) else word[0], text) if _TURNS(text) else text


def _is_random(word: str) -> bool:
    """It keeps turning between digits, small letters and capitals, as no name or serial number does."""
    return len(_TURN.findall(word)) >= 3


def _sort_of(value: Json) -> str:
    if value in ("", [], {}):
        return "an empty value"
    return "a negative number" if is_number(value) and value < 0 else _TYPES[type(value)]


def _of_texts(golden: str, output: str) -> str:
    from rapidfuzz.distance import Indel

    if not output.strip():
        return "to empty text"
    if golden.casefold().split() == output.casefold().split():
        return "in case or spacing"
    if golden in output:
        return "by added text"
    if output in golden:
        return "by dropped text"
    if sorted(_PUNCTUATION.split(golden)) == sorted(_PUNCTUATION.split(output)):
        return "in punctuation or order"
    if _DIGITS.sub("0", golden) == _DIGITS.sub("0", output):
        return "in its digits"
    if Indel.normalized_similarity(golden[:_COMPARED], output[:_COMPARED]) < _SIMILAR:
        return REWRITTEN
    return "slightly" if _DIGITS.findall(golden) == _DIGITS.findall(output) else "in words and digits"
