"""Pairing list items that are not equal: as many as a tolerance allows, or the most alike."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from operator import le
from typing import Final

from vibenb.diffing.sequences import common_blocks, one_to_one
from vibenb.diffing.tolerance import Leeway
from vibenb.values import Json

_LONGEST_PIECE: Final = 8
_TELLING_PIECES: Final = (32, 24, 16, 12, 8)
_MOST_HOLDERS, _MOST_LOOKUPS = 16, 200
_MEASURED_PER_TRY: Final = 500
"""So many edit distances, taken in one call, cost what one turn of trying items does."""
_ALL_PAIRS_ALIKE: Final = 2_500
_NEIGHBOURS: Final = 8
_MIN_LIKENESS: Final = 0.5


def most_pairs(
    golden: Mapping[int, Leeway],
    output: Mapping[int, Leeway],
    fits: Callable[[int, int], bool],
    start: dict[int, int],
) -> dict[int, int]:
    """A maximum matching of the pairs that fit, grown from `start`, whose items all stay paired.

    This is Pothen and Fan's search. A round visits each output item once, so many pairs cost no more than few.
    """
    most = min(len(golden), len(output))
    if len(start) == most:
        return start
    ours, theirs = (sorted(side, key=lambda index: side[index].high) for side in (golden, output))
    fits = cache(fits)
    if len(ours) == len(theirs) and all(map(fits, ours, theirs)):
        return dict(zip(ours, theirs, strict=True))
    partner = start | _nearest_texts(golden, output, fits, start) if most > _NEIGHBOURS else dict(start)
    index, owner = _Finder(output), {j: i for i, j in partner.items()}

    def taking(i: int, pool: _Pool) -> Iterator[int]:
        for j in index.near(golden[i], pool):
            if fits(i, j):
                pool.left.remove(j)
                yield j

    free, grown, backwards = _Pool(output.keys() - owner.keys(), nearest=True), True, False
    looked: set[int] = set()
    while grown and len(partner) < most:
        unseen, grown = _Pool(set(owner), backwards), False
        for first in [i for i in ours if i not in partner]:
            path = [(first, taking(first, unseen))]
            while path:
                i, options = path[-1]
                if i not in looked and (j := next(taking(i, free), None)) is not None:
                    for i, _ in reversed(path):  # Each item on the way back takes the next one's place.
                        owner[j], partner[i], j = i, j, partner.get(i, -1)
                    grown = True
                    break
                looked.add(i)
                if (j := next(options, None)) is None:
                    path.pop()
                else:
                    path.append((owner[j], taking(owner[j], unseen)))
        backwards = not backwards
    return partner


def _nearest_texts(
    golden: Mapping[int, Leeway],
    output: Mapping[int, Leeway],
    fits: Callable[[int, int], bool],
    start: dict[int, int],
) -> dict[int, int]:
    """Pairs that fit and that the search will seldom have to part: those whose texts share a piece and are close.

    Long pieces have few holders. Shorter ones are tried only among the items that are left.
    """
    ours, theirs = (
        {n: "\n".join([text for _, text, _ in item.texts]) for n, item in side.items() if item.texts}
        for side in (golden, output)
    )
    pairs: dict[int, int] = {}
    for i, j in start.items():
        ours.pop(i, None)
        theirs.pop(j, None)
    for size in _TELLING_PIECES if ours and theirs else ():
        from rapidfuzz import distance, process

        holders: dict[str, list[int]] = defaultdict(list)
        for j, text in theirs.items():
            for at in range(0, len(text) - size + 1, size):
                holders[text[at : at + size]].append(j)
        telling = {piece: each for piece, each in holders.items() if len(each) <= _MOST_HOLDERS}
        for i, text in list(ours.items()) if telling else ():
            pieces = [text[at : at + size] for at in range(min(len(text) - size + 1, _MOST_LOOKUPS))]
            sharing = chain.from_iterable(filter(None, map(telling.get, pieces)))
            among = {j: theirs[j] for j in sharing if j in theirs}
            scorer, edits = distance.Levenshtein.distance, 2 * len(text) // size + 1
            found = process.extractOne(text, among, scorer=scorer, score_cutoff=edits) if among else None
            if found and fits(i, j := int(found[2])):
                pairs[i] = j
                del ours[i], theirs[j]
    return pairs


@dataclass
class _Pool:
    """Output items that may still be taken."""

    left: set[int]
    backwards: bool = False
    nearest: bool = False
    """Start from the golden's own numbers, but for the first: by that one, lowest first is best."""
    spent: set["_Box"] = field(default_factory=set)
    """The boxes that have none of them."""


class _Box:
    """A k-d tree of items: the bounds of their numbers, and two halves unless they are few."""

    __slots__ = "at", "first", "halves", "items", "last"

    def __init__(self, items: list[int], output: Mapping[int, Leeway]) -> None:
        columns = list(zip(*(output[j].first for j in items), strict=True))
        self.first = [*map(min, columns)]
        self.last = [*map(max, zip(*(output[j].last for j in items), strict=True))]
        self.items, self.at = items, 0
        self.halves: tuple[_Box, ...] = ()
        if len(items) > _NEIGHBOURS:
            if columns:  # Divide by the number that varies most, for its tolerance.
                low, high = output[items[len(items) // 2]].low, output[items[len(items) // 2]].high
                spreads = [(max(c) - min(c)) / (b - a) for c, a, b in zip(columns, low, high, strict=True)]
                self.at = spreads.index(max(spreads))
                items = sorted(items, key=lambda j: output[j].first[self.at])
            half = len(items) // 2
            self.items, self.halves = [], (_Box(items[:half], output), _Box(items[half:], output))


class _Finder:
    """Finds the output items that a golden item might fit, by their numbers and by pieces of their texts."""

    def __init__(self, output: Mapping[int, Leeway]) -> None:
        self._output, self._root = output, _Box(list(output), output)
        self._texts = [(j, place, text) for j, item in output.items() for place, text, _ in item.texts]
        self._plain = [text for _, _, text in self._texts]
        self._holders: dict[int, dict[tuple[str, str], list[int]]] = {}
        """By size, place and piece, the positions in `_texts` that hold it."""

    def near(self, item: Leeway, pool: _Pool) -> Iterator[int]:
        """Either way finds them all, so the two take turns until one is done."""
        by_text = None
        for turn, j in enumerate(self._by_numbers(item, pool)):
            yield j
            if not turn and self._root.halves and (choices := list(self._rarest_pieces(item))):
                owners = (self._texts[n][0] for n in self._by_text(*min(choices)))
                by_text = filter(pool.left.__contains__, owners)
            if by_text:
                if (other := next(by_text, None)) is None:
                    return
                yield other

    def _by_numbers(self, item: Leeway, pool: _Pool) -> Iterator[int]:
        low, high, left, spent, output = item.low, item.high, pool.left, pool.spent, self._output
        boxes = [self._root]
        while boxes:
            box = boxes.pop()
            if box in spent or not (all(map(le, low, box.last)) and all(map(le, box.first, high))):
                continue
            if spent.issuperset(box.halves) and left.isdisjoint(box.items):
                spent.add(box)
                continue
            upper = pool.nearest and box.at and item.first[box.at] >= box.halves[1].first[box.at]
            boxes += box.halves if upper or pool.backwards else box.halves[::-1]
            for j in box.items:
                if j in left and all(map(le, low, output[j].last)) and all(map(le, output[j].first, high)):
                    yield j

    def _rarest_pieces(self, item: Leeway) -> Iterator[tuple[int, str, str, int, list[list[int]]]]:
        """Of any n + 1 pieces of a text, n edits leave one whole. For each text, the holders of the rarest."""
        for place, text, edits in item.texts:
            if size := min(len(text) // (edits + 1), _LONGEST_PIECE):
                holders = self._holders_of(place, text, size)[: edits + 1]
                yield sum(map(len, holders)), place, text, edits, holders

    def _by_text(
        self, total: int, place: str, text: str, edits: int, holders: list[list[int]]
    ) -> Iterator[int]:
        """The likeliest first, by longer pieces. Past a few tries, it is quicker to measure them all at once."""
        from rapidfuzz import distance, process

        texts, few = self._plain, 2 + min(total, len(self._plain)) // _MEASURED_PER_TRY
        long = self._holders_of(place, text, 16 if len(text) >= 48 else 8 if len(text) >= 24 else 4)
        telling = [each for each in long if 0 < len(each) <= len(texts) // 16][:4]
        yield from (n for n, _ in Counter(chain.from_iterable(telling)).most_common(few))
        among = texts if total > len(texts) else {n: texts[n] for each in holders for n in each}
        scorer = distance.Levenshtein.distance
        found = process.extract(text, among, scorer=scorer, score_cutoff=edits, limit=None)
        yield from (int(n) for _, _, n in found)

    def _holders_of(self, place: str, text: str, size: int) -> list[list[int]]:
        """For each of the text's pieces of this size, the rarest first."""
        holders, starts = self._pieces(size), range(0, len(text) - size + 1, size)
        return sorted((holders.get((place, text[at : at + size]), []) for at in starts), key=len)

    def _pieces(self, size: int) -> dict[tuple[str, str], list[int]]:
        if size not in self._holders:
            holders = self._holders[size] = defaultdict(list)
            for n, (_, place, text) in enumerate(self._texts):
                for piece in {text[at : at + size] for at in range(len(text) - size + 1)}:
                    holders[place, piece].append(n)
        return self._holders[size]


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
    return one_to_one((golden_places[a], output_places[b]) for _, _, a, b in sorted(scored))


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
