"""The word-level diff of two texts."""

import re
from typing import Literal, NamedTuple

from vibenb.diffing.sequences import common_blocks

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese put no spaces between words.
_tokens = re.compile(rf"(?:[^\W{_UNSPACED}]+[\u0300-\u036f]*)+|\s+|.", re.DOTALL).findall


class Segment(NamedTuple):
    status: Literal["same", "missing", "new"]
    text: str


def words(golden: str, output: str) -> list[Segment]:
    """Segments whose `same` and `missing` spell the golden, and whose `same` and `new` spell the output."""
    a, b = _tokens(golden), _tokens(output)
    runs: list[list[int]] = []
    for x, y, size in common_blocks(a, b):
        if runs and (runs[-1][0] + runs[-1][2], runs[-1][1] + runs[-1][2]) == (x, y):
            runs[-1][2] += size
        else:
            runs.append([x, y, size])
    segments: list[Segment] = []
    i = j = 0
    for x, y, size in [*runs, [len(a), len(b), 0]]:
        if size == 1 and a[x] == " " and x > i and y > j and (x + 1, y + 1) != (len(a), len(b)):
            continue  # A lone space would chop a rewritten phrase into single words.
        segments += (
            Segment("missing", "".join(a[i:x])),
            Segment("new", "".join(b[j:y])),
            Segment("same", "".join(a[x : x + size])),
        )
        i, j = x + size, y + size
    return [segment for segment in segments if segment.text]
