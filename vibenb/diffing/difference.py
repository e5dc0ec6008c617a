"""One thing that a comparison found, and taking such things into the golden."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Final, Literal

from msgspec import Struct, json, structs

from vibenb.diffing.equality import contrast, equal, preview
from vibenb.diffing.passages import Passage, Place, spaced_like, text_at, with_edits
from vibenb.diffing.paths import Item, Steps, format_path, format_pattern, generalise
from vibenb.diffing.word_diff import changed_words
from vibenb.errors import UsageError
from vibenb.values import ABSENT, Json, digest

Kind = Literal["changed", "missing", "new", "moved"]
_SHORT: Final = 58
"""Two texts up to this long fit on a line, whole."""
_MOST_PACKED, _LONGEST_PACKED = 20, 1000
_unpack = json.Decoder(tuple[Kind, tuple[str | Item, ...], list[Json], int, tuple[int, ...]]).decode


class Difference(Struct, frozen=True):
    """One changed, missing or new value, or one reordered list. The absent side is ABSENT.

    >>> vibenb.diff({"total": 10}, {"total": 12}).differences[0].path
    'total'
    """

    kind: Kind
    steps: Steps
    """A list index is the golden's, except that of a new item, which is the output's."""
    golden: Json
    output: Json
    after: int = -1
    """For a new item of a list: the golden index that it follows."""
    order: tuple[int, ...] = ()
    """For a move: the golden's indexes in the output's order."""
    place: Place | None = None
    """For one passage of a text: where it is. `golden` and `output` are then only that passage."""

    @property
    def path(self) -> str:
        """Where it is, as a rule would name it.

        >>> vibenb.diff({"tax": [1]}, {"tax": [2]}).differences[0].path
        'tax[0]'
        """
        return format_path(self.steps)

    @property
    def name(self) -> str:
        """The path and, for a passage, its number: `summary:2`.

        >>> vibenb.diff({"tax": [1]}, {"tax": [2]}).differences[0].name
        'tax[0]'
        """
        return f"{self.path}:{self.place.number}" if self.place else self.path

    @property
    def whole(self) -> "Difference":
        """For a passage, the difference of the whole text that it is in.

        >>> terms = "Refunds take 5 days. " + "We are sorry. " * 12
        >>> vibenb.diff(terms, terms.replace("5", "50")).by_passage().differences[0].whole.golden == terms
        True
        """
        return Difference("changed", self.steps, self.place.golden, self.place.output) if self.place else self

    @property
    def pattern(self) -> str:
        """The path for any item of its lists, as a rule would name it.

        >>> vibenb.diff({"tax": [1]}, {"tax": [2]}).differences[0].pattern
        'tax[*]'
        """
        return format_pattern(generalise(self.steps))

    @property
    def id(self) -> str:
        """Covers the values too, so that an id from a stale view cannot name another change.

        >>> vibenb.diff(1, 2).differences[0].id == vibenb.diff(1, 3).differences[0].id
        False
        """
        if self.place:  # Its place in the output stays the same when another passage is taken.
            return digest([self.kind, self.path, self.sides, self.place.passage.output])
        return digest([self.kind, self.path, self.order or self.sides])

    @property
    def sides(self) -> list[Json]:
        """Those of `golden` and `output` that are not absent.

        >>> vibenb.diff({}, {"tax": 2}).differences[0].sides
        [2]
        """
        if self.golden is ABSENT:
            return [self.output]
        return [self.golden] if self.output is ABSENT else [self.golden, self.output]

    def edited(self, value: Json) -> "Difference":
        """The difference that, merged, puts `value` at this place.

        >>> (found,) = vibenb.diff({"tax": 1}, {"tax": 2}).differences
        >>> vibenb.merge({"tax": 1}, [found.edited(3)])
        {'tax': 3}
        """
        if self.place:
            if type(value) is not str:
                raise UsageError("A passage of a text can only be replaced by text.")
            value = spaced_like(value, self.golden if self.output is ABSENT else self.output)
        kind: Kind = "new" if self.kind == "new" else "changed"
        return structs.replace(self, kind=kind, output=value, order=())

    def __str__(self) -> str:
        golden, output = contrast(self.golden, self.output)
        if self.place and self.kind != "changed":
            golden = output = preview((self.golden if self.output is ABSENT else self.output).strip(), 120)
        texts = type(self.golden) is type(self.output) is str
        wordy = texts and (self.place or max(len(self.golden), len(self.output)) > _SHORT)
        what = {
            "changed": (wordy and changed_words(self.golden, self.output)) or f"{golden} -> {output}",
            "missing": f"missing {golden}",
            "new": f"new {output}",
            "moved": "moved",
        }[self.kind]
        return f"{self.path}: {what}" if self.steps else what

    def __repr__(self) -> str:
        return f"<Difference {self}>"


def packed(differences: list[Difference]) -> str:
    """A line of JSON for each. Empty if they are many or long, or if one is a passage."""
    if len(differences) > _MOST_PACKED:
        return ""
    rows = [(d.kind, d.steps, d.sides, d.after, d.order) for d in differences if not d.place]
    lines = b"\n".join(map(json.encode, rows))
    return lines.decode() if len(rows) == len(differences) and len(lines) <= _LONGEST_PACKED else ""


def unpacked(line: str) -> Difference:
    kind, steps, sides, after, order = _unpack(line)
    golden, output = ABSENT if kind == "new" else sides[0], ABSENT if kind == "missing" else sides[-1]
    return Difference(kind, steps, golden, output, after, order)


def of_passages(steps: Steps, golden: str, output: str, passages: Iterable[Passage]) -> Iterator[Difference]:
    """A difference for each passage that is not tolerated, in their order."""
    number = 0
    for passage in passages:
        if passage.status != "tolerated":
            number += 1
            old = ABSENT if passage.status == "new" else text_at(golden, passage.golden)
            new = ABSENT if passage.status == "missing" else text_at(output, passage.output)
            yield Difference(passage.status, steps, old, new, place=Place(golden, output, passage, number))


def merge(golden: Json, differences: Iterable[Difference]) -> Json:
    """The golden with these differences taken: any subset of one diff, in any order.

    The result shares nothing with the arguments. Raises UsageError if a difference is of another golden.
    """
    return _merged(golden, list(differences), 0)


def both(differences: Iterable[Difference]) -> list[Difference]:
    """What to merge to keep all that the golden has and add what is new.

    Where an item of a list was replaced, the list gets both. A changed field can hold only one: the golden's.
    """
    taken = []
    for difference in differences:
        last = difference.steps[-1] if difference.steps else None
        if difference.kind == "new":
            taken.append(difference)
        elif difference.place:
            continue
        elif difference.kind == "changed" and isinstance(last, Item) and last.index is not None:
            taken.append(
                Difference("new", (*difference.steps[:-1], Item()), ABSENT, difference.output, last.index)
            )
    return taken


def _merged(value: Json, differences: list[Difference], depth: int) -> Json:
    if not differences:
        return _copy(value)
    if all(each.place and len(each.steps) == depth for each in differences):
        return _merged_text(value, differences)
    order: tuple[int, ...] = ()
    below: dict[object, list[Difference]] = defaultdict(list)
    added: dict[int, dict[int, Json]] = defaultdict(dict)
    for difference in differences:
        if len(difference.steps) == depth:
            if difference.place:
                continue  # The whole text is taken too.
            _require(equal(value, difference.golden), difference)
            if difference.kind != "moved":
                return _copy(difference.output)
            order = difference.order
        elif not isinstance(step := difference.steps[depth], Item):
            _require(type(value) is dict, difference)
            below[step].append(difference)
        elif difference.kind == "new" and len(difference.steps) == depth + 1 and not difference.place:
            _require(type(value) is list and difference.after < len(value), difference)
            added[difference.after][-1 if step.index is None else step.index] = difference.output
        else:
            _require(type(value) is list and (step.index or 0) < len(value), difference)
            below[step.index].append(difference)
    if type(value) is dict:
        fields = {name: child if name in below else _copy(child) for name, child in value.items()}
        for name in sorted(map(str, below)):
            fields[name] = _merged(value.get(name, ABSENT), below[name], depth + 1)
            if fields[name] is ABSENT:
                del fields[name]
        return fields
    # An item that moves takes along the missing and new items that follow it.
    blocks: dict[int, list[Json]] = {head: [] for head in (-1, *order)}
    block = blocks[-1]
    for index in range(-1, len(value)):
        block = blocks.get(index, block)
        if index >= 0:
            block.append(_merged(value[index], below.get(index, []), depth + 1))
        if index in added:
            block += [_copy(added[index][place]) for place in sorted(added[index])]
    return [item for block in blocks.values() for item in block if item is not ABSENT]


def _copy(value: Json) -> Json:
    return json.decode(json.encode(value)) if type(value) is dict or type(value) is list else value


def _merged_text(golden: Json, differences: list[Difference]) -> str:
    taken, checked = [], golden
    for each in differences:
        assert each.place
        _require(each.place.golden == checked, each)
        checked = each.place.golden  # The others share this object, so comparing them is free.
        gap = text_at(each.place.output, each.place.passage.output)
        taken.append((each.place, gap if each.output is ABSENT else each.output))
    return with_edits(golden, taken)


def _require(holds: bool, difference: Difference) -> None:
    if not holds:
        raise UsageError(f"the difference at {difference.path} is not of this golden; diff it again")
