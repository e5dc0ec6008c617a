"""Deciding which item of the output's list is which item of the golden's."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import Final, NamedTuple, TypeVar

from vibenb.diffing.equality import equal, fingerprints, key_text
from vibenb.diffing.matching import alike_pairs, most_pairs
from vibenb.diffing.paths import Item
from vibenb.diffing.policy import Policy
from vibenb.diffing.sequences import common_blocks
from vibenb.diffing.tolerance import Leeway, normal_text, skeleton
from vibenb.values import Json

Matches = Callable[[Json, Json, Policy], bool]
_H = TypeVar("_H", bound=Hashable)

_IDENTIFIERS: Final = ("id", "uuid", "key", "sku", "code", "slug", "name", "email", "label", "title")
_MAX_KEY_LENGTH: Final = 80
_MIN_TO_TRUST_NUMBERS: Final = 5  # A few quantities are often all different by chance.


class _KeyField(NamedTuple):
    field: str
    trusted: bool
    """Its name says that it identifies, so records that share it are one record however they differ."""
    golden: list[str]
    output: list[str]


@lru_cache(maxsize=4096)
def identifier_rank(field: str) -> int:
    """0 for a name like `qty`; higher the more it sounds like `id`, `sku` or `customerId`."""
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", field)
    if not parts or parts[-1].lower() not in _IDENTIFIERS:
        return 0
    return 2 * (len(_IDENTIFIERS) - _IDENTIFIERS.index(parts[-1].lower())) + (len(parts) == 1)


def _find_key(golden: list[Json], output: list[Json], policy: Policy) -> _KeyField | None:
    """A field that every record has, that is unique on each side, and that the sides mostly share."""
    first = (golden or output)[0]
    if type(first) is not dict:
        return None
    best, best_score = None, (-1, False)
    shorter = min(len(golden), len(output))
    for field in sorted(first, key=_preference):
        trusted, is_text = identifier_rank(field) > 0, type(first[field]) is str
        if not (trusted or (is_text and shorter) or shorter >= _MIN_TO_TRUST_NUMBERS):
            continue
        if not policy.strict and policy.item(0, first).field(field).ignored:
            continue
        if (ours := _column(golden, field)) is None or (theirs := _column(output, field)) is None:
            continue
        shared = len(set(ours).intersection(theirs))
        if 2 * shared >= shorter and (shared, is_text) > best_score:
            best, best_score = _KeyField(field, trusted, ours, theirs), (shared, is_text)
        if best and best.trusted:
            break
    return best


def _preference(field: str) -> tuple[int, str]:
    return -identifier_rank(field), field


def _column(records: list[Json], field: str) -> list[str] | None:
    texts = []
    for record in records:
        value = record.get(field) if type(record) is dict else None
        if type(value) is str and len(value) <= _MAX_KEY_LENGTH:
            texts.append(value)
        elif type(value) is int or (type(value) is float and value.is_integer()):
            texts.append(str(int(value)))
        else:
            return None
    return texts if len(set(texts)) == len(texts) else None


class Alignment:
    """Pairs items in stages, from the surest evidence to the weakest. Each stage sees what is left."""

    def __init__(self, golden: list[Json], output: list[Json], policy: Policy, matches: Matches) -> None:
        self.golden, self.output, self.policy, self._matches = golden, output, policy, matches
        self.pairs: dict[int, int] = {}
        """Golden index to output index."""
        self.equal: set[int] = set()
        """Golden indexes whose pair is known to be equal."""
        self.missing, self.new = list(range(len(golden))), list(range(len(output)))
        if not policy.counts_all:
            self.missing = [i for i in self.missing if not policy.item(i, golden[i]).skipped]
            self.new = [j for j in self.new if not policy.item(j, output[j]).skipped]
        self._names: tuple[list[str | None] | list[str], list[str | None] | list[str]] = ([], [])
        self._field = policy.key
        if policy.key is not None:
            self._by_stated_key(policy.key)
        elif golden or output:
            key = _find_key(golden, output, policy)
            if key:
                self._field, self._names = key.field, (key.golden, key.output)
                if key.trusted and policy.strict and key.golden == key.output:  # The same records, in order.
                    self.pairs, self.missing, self.new = {i: i for i in self.missing}, [], []
                    self.equal = {i for i in self.pairs if equal(golden[i], output[i])}
            self._by_content(key)
        del self._matches  # It leads back to the comparison that keeps this: a cycle holding both documents.

    def step(self, index: int, *, new: bool = False) -> Item:
        """How a path names the golden's item at `index`, or the output's if it is `new`."""
        name = None if self._field is None else self._names[new][index]
        return Item(index) if name is None else Item(index, self._field, name)

    def order(self) -> list[int]:
        """The paired golden indexes, in the output's order."""
        return sorted(self.pairs, key=self.pairs.__getitem__)

    def anchors(self) -> dict[int, int]:
        """For each new item, the golden index that it follows; -1 at the start."""
        owner = {j: i for i, j in self.pairs.items()}
        anchors, after = {}, self._past_unpaired(-1)
        for j in range(self.new[-1] + 1 if self.new else 0):
            if j in owner:
                after = self._past_unpaired(owner[j])
            else:
                anchors[j] = after
        return {j: anchors[j] for j in self.new}

    def _past_unpaired(self, index: int) -> int:
        while index + 1 < len(self.golden) and index + 1 not in self.pairs:
            index += 1
        return index

    def _take(self, pairs: dict[int, int]) -> bool:
        """Record pairs, and say whether both sides still have items left."""
        if pairs:
            self.pairs.update(pairs)
            taken = set(pairs.values())
            self.missing = [i for i in self.missing if i not in pairs]
            self.new = [j for j in self.new if j not in taken]
        return bool(self.missing and self.new)

    def _fits(self, i: int, j: int) -> bool:
        return self._matches(self.golden[i], self.output[j], self.policy.item(i, self.golden[i]))

    def _by_stated_key(self, field: str) -> None:
        """Items that repeat a key, or lack it, are paired among themselves by content."""
        ours, theirs = ([key_text(item, field) for item in side] for side in (self.golden, self.output))
        self._names = _if_unique(ours), _if_unique(theirs)
        rule = self.policy.item(-1, None).field(field)
        groups = _buckets(
            ((ours[i] and normal_text(ours[i] or "", rule), i) for i in self.missing),
            ((theirs[j] and normal_text(theirs[j] or "", rule), j) for j in self.new),
        )
        missing, new = self.missing, self.new
        for name, its_missing, its_new in groups:
            self.missing, self.new = its_missing, its_new
            if name is None or len(self.missing) + len(self.new) > 2:
                self._by_content(None)
            if name is not None:
                self.pairs.update(zip(self.missing, self.new, strict=False))
        self.missing, self.new = missing, new
        self._take(self.pairs)

    def _by_content(self, key: _KeyField | None) -> None:
        if not (self.missing and self.new):
            return
        if self.policy.ordered and not self._take(self._matching_ends()):
            return
        if not self.policy.ordered or len(self.missing) + len(self.new) > 2:
            self._take(self._equal_items() if self.policy.strict else self._tolerated_items())
        if key and key.trusted:
            self._take(self._same_key(key))
        if self.missing and self.new and self._take(self._alike_items()):
            if key:
                self._take(self._same_key(key))
            if not (key and key.trusted):
                self._take(self._same_place())

    def _matching_ends(self) -> dict[int, int]:
        pairs: dict[int, int] = {}
        strict, room = self.policy.strict, min(len(self.missing), len(self.new))
        for direction in (1, -1):
            for i, j in zip(self.missing[::direction], self.new[::direction], strict=False):
                if len(pairs) == room:
                    break
                if not (equal(self.golden[i], self.output[j]) if strict else self._fits(i, j)):
                    break
                pairs[i] = j
        if strict:
            self.equal.update(pairs)
        return pairs

    def _equal_items(self) -> dict[int, int]:
        ours = fingerprints([self.golden[i] for i in self.missing])
        pairs = self._same_print(ours, fingerprints([self.output[j] for j in self.new]))
        self.equal.update(pairs)
        return pairs

    def _same_print(self, ours: list[bytes], theirs: list[bytes]) -> dict[int, int]:
        """Among duplicates, keep to the order as far as it goes, so that one insert is not also a move."""
        places = dict(zip(theirs, self.new, strict=True))
        if len(places) == len(theirs) and len(set(ours)) == len(ours):
            return {i: places[name] for name, i in zip(ours, self.missing, strict=True) if name in places}
        pairs: dict[int, int] = {}
        for x, y, size in common_blocks(ours, theirs) if self.policy.ordered else ():
            pairs.update(zip(self.missing[x : x + size], self.new[y : y + size], strict=True))
        taken = set(pairs.values())
        for _, left, right in _buckets(
            ((name, i) for name, i in zip(ours, self.missing, strict=True) if i not in pairs),
            ((name, j) for name, j in zip(theirs, self.new, strict=True) if j not in taken),
        ):
            pairs.update(zip(left, right, strict=False))
        return pairs

    def _tolerated_items(self) -> dict[int, int]:
        """Equal items are only a start: under a tolerance, one may have to give way to let two match."""
        sides = (self.golden, self.missing), (self.output, self.new)
        start = self._same_print(*(fingerprints(list(self._bare(*side).values())) for side in sides))
        if len(start) == min(len(self.missing), len(self.new)):
            return start
        ours, theirs = (
            {index: Leeway(items[index], self.policy.item(index, items[index])) for index in indexes}
            for items, indexes in sides
        )
        shapes = (
            zip(fingerprints([each.shape for each in side.values()]), side, strict=True)
            for side in (ours, theirs)
        )
        pairs: dict[int, int] = {}
        for _, left, right in _buckets(*shapes):
            golden, output = {i: ours[i] for i in left}, {j: theirs[j] for j in right}
            pairs |= most_pairs(
                golden, output, self._fits, {i: start[i] for i in left if start.get(i) in output}
            )
        return pairs

    def _bare(self, items: list[Json], indexes: list[int]) -> dict[int, Json]:
        return {index: skeleton(items[index], self.policy.item(index, items[index])) for index in indexes}

    def _same_key(self, key: _KeyField) -> dict[int, int]:
        places = {key.output[j]: j for j in self.new}
        return {i: places[key.golden[i]] for i in self.missing if key.golden[i] in places}

    def _alike_items(self) -> dict[int, int]:
        ours, theirs = (
            self._bare(items, [i for i in indexes if self._can_be_edited(items[i])])
            for items, indexes in ((self.golden, self.missing), (self.output, self.new))
        )
        return alike_pairs(ours, theirs) if ours and theirs else {}

    def _can_be_edited(self, item: Json) -> bool:
        """A set's plain members are there or not; they do not change."""
        return isinstance(item, dict | list) or (self.policy.ordered and type(item) is str)

    def _same_place(self) -> dict[int, int]:
        """What is left after the same paired item on both sides took the other's place."""
        if not self.policy.ordered:
            alone = len(self.golden) == len(self.output) == 1 and isinstance(self.golden[0], dict | list)
            return {0: 0} if alone and self.missing and self.new else {}
        owner = {j: i for i, j in self.pairs.items()}
        pairs: dict[int, int] = {}
        for _, left, right in _buckets(
            _runs(self.missing, lambda i: i if i in self.pairs else None), _runs(self.new, owner.get)
        ):
            for i, j in zip(left, right, strict=False):
                if _comparable(self.golden[i], self.output[j]):
                    pairs[i] = j
        return pairs


def _runs(indexes: list[int], name: Callable[[int], int | None]) -> Iterable[tuple[int | None, int]]:
    """Each index, with the name of the paired item that comes before its run."""
    before = None
    for index in indexes:
        if (previous := name(index - 1)) is not None:
            before = previous
        yield before, index


def _comparable(golden: Json, output: Json) -> bool:
    if type(golden) is dict and type(output) is dict:
        return not golden.keys().isdisjoint(output) or not (golden and output)
    return True


def _buckets(
    ours: Iterable[tuple[_H, int]], theirs: Iterable[tuple[_H, int]]
) -> list[tuple[_H, list[int], list[int]]]:
    """The indexes on each side, for each name that both sides have."""
    left: dict[_H, list[int]] = defaultdict(list)
    right: dict[_H, list[int]] = defaultdict(list)
    for side, named in ((left, ours), (right, theirs)):
        for name, index in named:
            side[name].append(index)
    return [(name, indexes, right[name]) for name, indexes in left.items() if name in right]


def _if_unique(names: list[str | None]) -> list[str | None]:
    counts = Counter(names)
    return [name if counts[name] == 1 else None for name in names]
