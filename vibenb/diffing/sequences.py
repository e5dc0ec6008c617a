"""What two sequences have in common, in order, in close to linear time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from operator import lt
from typing import Final

_WINDOW: Final = 2048

CommonBlock = tuple[int, int, int]
"""A start in each sequence, and a length."""


def common_blocks(first: Sequence[Hashable], second: Sequence[Hashable]) -> Iterator[CommonBlock]:
    """A longest common subsequence; for long sequences that differ much, one close to it."""
    numbers: dict[Hashable, int] = {}
    a, b = ([numbers.setdefault(token, len(numbers)) for token in side] for side in (first, second))
    i = j = 0
    for x, y in [*(_anchors(a, b) if max(len(a), len(b)) > _WINDOW else ()), (len(a), len(b))]:
        for start_a, start_b, size in _between(a[i:x], b[j:y]) if x > i and y > j else ():
            if size:
                yield i + start_a, j + start_b, size
        if x < len(a):
            yield x, y, 1
        i, j = x + 1, y + 1


def longest_rising(values: Sequence[int]) -> list[int]:
    """The positions of a longest increasing subsequence."""
    if all(map(lt, values, values[1:])):
        return list(range(len(values)))
    tails: list[int] = []
    ends: list[int] = []
    before: list[int] = []
    for position, value in enumerate(values):
        length = bisect_left(tails, value)
        before.append(ends[length - 1] if length else -1)
        tails[length : length + 1], ends[length : length + 1] = [value], [position]
    chain = ends[-1:]
    while chain and before[chain[-1]] >= 0:
        chain.append(before[chain[-1]])
    return chain[::-1]


def one_to_one(pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Of these pairs, best first, each whose two members are both still free."""
    partners: dict[int, int] = {}
    taken = set()
    for first, second in pairs:
        if first not in partners and second not in taken:
            partners[first] = second
            taken.add(second)
    return partners


def _anchors(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """Tokens that occur once on each side, in an order that both sides agree on."""
    in_a, in_b = Counter(a), Counter(b)
    places = {token: j for j, token in enumerate(b) if in_b[token] == 1 == in_a.get(token)}
    pairs = [(i, places[token]) for i, token in enumerate(a) if token in places]
    return [pairs[position] for position in longest_rising([j for _, j in pairs])]


def _between(a: list[int], b: list[int]) -> Iterator[CommonBlock]:
    """Match a window at a time, and trust only its first half, which the cut cannot have distorted."""
    if a == b:
        yield 0, 0, len(a)
        return
    from rapidfuzz.distance import LCSseq

    i = j = 0
    while i < len(a) and j < len(b):
        left, right = a[i : i + _WINDOW], b[j : j + _WINDOW]
        last = i + _WINDOW >= len(a) and j + _WINDOW >= len(b)
        trusted = _WINDOW if last else _WINDOW // 2
        reached = (0, 0)
        for block in LCSseq.editops(left, right).as_matching_blocks():
            if block.size and max(block.a, block.b) < trusted:
                yield i + block.a, j + block.b, block.size
                reached = block.a + block.size, block.b + block.size
        if last:
            return
        if max(reached) < _WINDOW // 8:  # Nothing here matches, so use up the side that has more left.
            surplus = (len(a) - i) - (len(b) - j)
            reached = (
                trusted if surplus > -trusted else reached[0],
                trusted if surplus < trusted else reached[1],
            )
        i, j = i + reached[0], j + reached[1]
