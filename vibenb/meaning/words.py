"""The words that carry a statement's content, and finding statements by them."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from vibenb.lazy_re import lazy

FUNCTION_WORDS = frozenset(
    """a an the and or but of to in on at by for with from as into about than then so that this these those which who
    whom whose it its is are was were be been being am has have had do does did will would can could may might shall
    should must i you he she we they me him her us them my your his our their there also s t""".split()  # noqa: SIM905
)

_WORD = lazy(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+|\d+")
_ENDING = lazy(r"(?<=...)(?:ations?|ments?|ing|ies|ied|ed|es|ly|al|(?<!s)s|e|y)$")
_MOST_VISITS = 200
"""How many statements one look-up may consider, which keeps alignment linear in the length of the texts."""


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    return _ENDING.sub("", word)[:7] if word.isalpha() else word


def terms(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in FUNCTION_WORDS]


def features(text: str) -> frozenset[str]:
    """Terms and neighbouring pairs of them. Pairs tell apart statements that are built from the same few words."""
    own = terms(text)
    return frozenset([*own, *map(" ".join, pairwise(own))])


class Index:
    """Finds the entries that share most with a set of terms. A rare term counts for more."""

    def __init__(self, entries: Sequence[Iterable[str]]) -> None:
        self._size = len(entries)
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, entry in enumerate(entries):
            for term in entry:
                self._holders[term].append(number)

    def nearest(self, wanted: Iterable[str], most: int) -> list[int]:
        scores: dict[int, float] = defaultdict(float)
        visits = _MOST_VISITS
        for count, term in sorted((len(self._holders[t]), t) for t in wanted if t in self._holders):
            weight = math.log(1 + self._size / count)
            for number in self._holders[term][:visits]:
                scores[number] += weight
            visits -= count
            if visits <= 0:
                break
        return heapq.nlargest(most, scores, key=lambda number: (scores[number], -number))
