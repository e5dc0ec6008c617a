"""Pairing list items that are not equal: as many as a tolerance allows, or the most alike."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cache
from typing import Final

from vibenb.diffing.sequences import common_blocks
from vibenb.values import Json

_ALL_PAIRS: Final = 250_000
"""Up to this many, every pair may be tried under a tolerance. Beyond it, only neighbours in sorted order."""
_ALL_PAIRS_ALIKE: Final = 2_500
_NEIGHBOURS: Final = 8
_MIN_LIKENESS: Final = 0.5


def most_pairs(
    golden: Mapping[int, Json],
    output: Mapping[int, Json],
    fits: Callable[[int, int], bool],
    start: dict[int, int],
) -> dict[int, int]:
    """A maximum matching of the pairs that fit, grown from `start`. The mappings give each item's sort key."""
    ours, theirs = sorted(golden, key=golden.__getitem__), sorted(output, key=output.__getitem__)
    if len(start) == min(len(ours), len(theirs)):
        return start
    if len(ours) == len(theirs) and all(map(fits, ours, theirs)):
        return dict(zip(ours, theirs, strict=True))
    keys = [output[j] for j in theirs]
    reach = max(_NEIGHBOURS, _ALL_PAIRS // len(ours))

    @cache
    def options(i: int) -> list[int]:
        middle = bisect_left(keys, golden[i])
        return [j for j in theirs[max(0, middle - reach) : middle + reach] if fits(i, j)]

    partner, owner = dict(start), {j: i for i, j in start.items()}
    dead_ends: set[int] = set()
    for first in [i for i in ours if i not in partner]:
        came_from: dict[int, int] = {}
        queue = [first]
        free = None
        for i in queue:
            fresh = [j for j in options(i) if j not in came_from and j not in dead_ends]
            came_from.update(dict.fromkeys(fresh, i))
            if (free := next((j for j in fresh if j not in owner), None)) is not None:
                break
            queue += [owner[j] for j in fresh]
        else:
            dead_ends.update(came_from)
        while free is not None:  # Each item on the way back takes the next one's place.
            i = owner[free] = came_from[free]
            partner[i], free = free, partner.get(i)
    return partner


def alike_pairs(golden: Mapping[int, Json], output: Mapping[int, Json]) -> dict[int, int]:
    """Pairs that share at least half of their content, the most alike first, then the nearest."""
    ours, theirs = ([_features(value) for value in side.values()] for side in (golden, output))
    on_both_sides = set().union(*ours) & set().union(*theirs)
    shared = [[frozenset(features & on_both_sides) for features in side] for side in (ours, theirs)]
    # Between items that are equally alike, keep to the order, so that one insert is not also a move.
    blocks = common_blocks(*shared) if any(len(set(side)) < len(side) for side in shared) else ()
    in_order = {(a + n, b + n) for a, b, size in blocks for n in range(size)}
    scored = []
    for a, b in in_order.union(_candidates(*shared)):
        likeness = 2 * len(ours[a] & theirs[b]) / (len(ours[a]) + len(theirs[b]))
        if likeness >= _MIN_LIKENESS:
            scored.append((-likeness, -1 if (a, b) in in_order else abs(a - b), a, b))
    golden_places, output_places = list(golden), list(output)
    pairs: dict[int, int] = {}
    taken = set()
    for _, _, a, b in sorted(scored):
        if golden_places[a] not in pairs and b not in taken:
            pairs[golden_places[a]] = output_places[b]
            taken.add(b)
    return pairs


def _candidates(
    ours: list[frozenset[Hashable]], theirs: list[frozenset[Hashable]]
) -> Iterator[tuple[int, int]]:
    """Every pair of short lists. For long ones, a few for each item: those that share its rarest features."""
    if len(ours) * len(theirs) <= _ALL_PAIRS_ALIKE:
        yield from ((a, b) for a in range(len(ours)) for b in range(len(theirs)))
        return
    holders: dict[Hashable, list[int]] = defaultdict(list)
    for b, shared in enumerate(theirs):
        for feature in (shared, *shared):  # Common features can be rare in combination.
            holders[feature].append(b)
    for a, shared in enumerate(ours):
        lists = [holders[feature] for feature in (shared, *shared) if feature in holders]
        found: set[int] = set()
        for places in sorted(lists, key=lambda places: (len(places), places[0], places[-1]))[:3]:
            if found and len(places) > 2 * _NEIGHBOURS:
                break
            middle = bisect_left(places, a)
            found.update(places[max(0, middle - _NEIGHBOURS) : middle + _NEIGHBOURS])
        yield from ((a, b) for b in found)


def _features(value: Json) -> set[Hashable]:
    """Each leaf with its place. An item that is only one text is known by its runs of three letters."""
    leaves: list[tuple[str, Json]] = []
    _collect(value, "", leaves)
    place, text = leaves[0]
    if len(leaves) == 1 and type(text) is str and len(text) > 3:
        return {(place, text[start : start + 3]) for start in range(min(len(text) - 2, 120))}
    return set(leaves)


def _collect(value: Json, place: str, leaves: list[tuple[str, Json]]) -> None:
    if type(value) is dict and value:
        for name, child in value.items():
            _collect(child, f"{place}.{name}", leaves)
    elif type(value) is list and value:
        for child in value:
            _collect(child, place + "[]", leaves)
    elif isinstance(value, bool | dict | list):
        leaves.append((f"{place}={value}", None))
    else:
        leaves.append((place, value))
