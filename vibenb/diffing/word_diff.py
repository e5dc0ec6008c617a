"""The word-level diff of two texts."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Final, Literal, NamedTuple

from vibenb.diffing.sequences import Block, common_blocks

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese put no spaces between words.
_tokens = re.compile(rf"(?:[^\W{_UNSPACED}]+[\u0300-\u036f]*)+|\s+|.", re.DOTALL).findall
_sentences = re.compile(r"(?s)(?=.)(?:[^\n.。]++|\.(?!\s))*+.?\s*+").findall
_LONG: Final = 50_000
"""Characters past which whole sentences are matched first, and only what lies between them word by word."""
_PASSAGE: Final = 200
"""Characters that a run of equal sentences needs, not to be taken for chance."""
_PHRASE: Final = 2000
"""Tokens past which a rewritten stretch is cut at a space."""


class Segment(NamedTuple):
    status: Literal["same", "missing", "new"]
    text: str


def words(golden: str, output: str) -> list[Segment]:
    """Segments whose `same` and `missing` spell the golden, and whose `same` and `new` spell the output."""
    return list(segments(golden, output))


def segments(golden: str, output: str) -> Iterator[Segment]:
    """The same, worked out only as far as they are read."""
    pieces = (_by_sentence if len(golden) + len(output) > _LONG else _by_word)(golden, output)
    for status, alike in groupby((each for each in pieces if each.text), lambda each: each.status):
        yield Segment(status, "".join(each.text for each in alike))


def _by_sentence(golden: str, output: str) -> Iterator[Segment]:
    a, b = _sentences(golden), _sentences(output)
    i = j = 0
    for x, y, size in _runs(a, b):
        same = "".join(a[x : x + size])
        if len(same) >= _PASSAGE or not size:
            yield from _by_word("".join(a[i:x]), "".join(b[j:y]))
            yield Segment("same", same)
            i, j = x + size, y + size


def _by_word(golden: str, output: str) -> Iterator[Segment]:
    a, b = _tokens(golden), _tokens(output)
    i = j = 0
    for x, y, size in _runs(a, b):
        rewritten = i < x < i + _PHRASE and y > j and (x + 1, y + 1) != (len(a), len(b))
        if size == 1 and a[x] == " " and rewritten:
            continue  # A lone space would chop a rewritten phrase into single words.
        yield Segment("missing", "".join(a[i:x]))
        yield Segment("new", "".join(b[j:y]))
        yield Segment("same", "".join(a[x : x + size]))
        i, j = x + size, y + size


def _runs(a: list[str], b: list[str]) -> Iterator[Block]:
    """The common blocks, with neighbours joined, and last an empty one at the ends."""
    i = j = length = 0
    for x, y, size in common_blocks(a, b):
        if (i + length, j + length) != (x, y):
            if length:
                yield i, j, length
            i, j, length = x, y, 0
        length += size
    if length:
        yield i, j, length
    yield len(a), len(b), 0
