"""Whether two values that are not equal are close enough under a policy."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Final
from zlib import crc32

from vibenb.diffing.equality import equal, fingerprints
from vibenb.diffing.policy import Policy
from vibenb.values import Json

_HUGE: Final = 1e300
_Leaf = tuple[str, Json, Policy]
"""A place in an item, the value there, and the rules for it."""
_Range = tuple[float, float, float, float]


def is_number(value: Json) -> bool:
    return type(value) is int or type(value) is float


def exact(number: float) -> Fraction:
    """The number as it is written, so that 1.1 - 1 is exactly 0.1."""
    return Fraction(number if type(number) is int else repr(number))


def gaps(golden: float, output: float) -> tuple[Fraction, Fraction]:
    """The absolute and the relative distance. At a golden of 0 they are the same."""
    reference = exact(golden)
    gap = abs(exact(output) - reference)
    return gap, gap / (abs(reference) or 1)


def tolerates(golden: Json, output: Json, policy: Policy) -> bool:
    if type(golden) is str and type(output) is str:
        return _close_text(normal_text(golden, policy), normal_text(output, policy), policy)
    if policy.loose_numbers and is_number(golden) and is_number(output):
        return _close_numbers(golden, output, policy)
    return False


def is_alternative(output: Json, policy: Policy) -> bool:
    return any(equal(other, output) or tolerates(other, output, policy) for other in policy.alternatives)


def normal_text(text: str, policy: Policy) -> str:
    if policy.ignore_whitespace:
        text = " ".join(text.split())
    return text.casefold() if policy.ignore_case else text


def _close_numbers(golden: float, output: float, policy: Policy) -> bool:
    if (size := abs(golden)) < _HUGE > abs(output):  # Floats settle all but the cases near the limit.
        excess = abs(output - golden) - max(policy.absolute, policy.relative * (size or 1))
        if abs(excess) > 1e-9 * (1 + size + abs(output)):
            return excess < 0
    absolute, relative = gaps(golden, output)
    return absolute <= exact(policy.absolute) or relative <= exact(policy.relative)


def _close_text(golden: str, output: str, policy: Policy) -> bool:
    if golden == output or not policy.loose_text:
        return golden == output
    from rapidfuzz.distance import Levenshtein

    longer = max(len(golden), len(output))
    by_similarity = int((1 - policy.min_similarity) * longer + 1e-9)
    limit = min(max(policy.max_edit_distance, by_similarity), longer)
    return Levenshtein.distance(golden, output, score_cutoff=limit, score_hint=32) <= limit


class Leeway:
    """What the rules let vary in one item, in a form that rules out most partners at a glance.

    A golden item can match an output item of the same `shape` only if, at each position, `low` to `high` meets
    the output's `first` to `last`, and each of its `texts` is within so many edits of one at that place there.
    """

    __slots__ = "first", "high", "last", "low", "shape", "texts"
    low: tuple[float, ...]
    high: tuple[float, ...]
    first: tuple[float, ...]
    last: tuple[float, ...]

    def __init__(self, item: Json, policy: Policy) -> None:
        leaves: list[_Leaf] = []
        shape = skeleton(item, policy, leaves)
        spans: dict[str, list[_Range]] = {}
        self.texts: list[tuple[str, str, int]] = []
        for place, value, rule in leaves:
            if rule.alternatives or is_number(value):
                spans.setdefault(place, []).append(_span(value, rule))
            elif type(value) is str:
                text = normal_text(value, rule)
                self.texts.append((place, text, _most_edits(len(text), rule)))
        places = sorted(spans)
        self.shape = [shape, [(place, len(spans[place])) for place in places]]
        # The numbers of an unordered list share a place. If any pairing of them fits, each sorted end does.
        rows = [row for place in places for row in _ends_sorted(spans[place])]
        self.low, self.high, self.first, self.last = zip(*rows, strict=True) if rows else ((),) * 4


def _ends_sorted(spans: list[_Range]) -> Iterable[Sequence[float]]:
    return spans if len(spans) == 1 else zip(*map(sorted, zip(*spans, strict=True)), strict=True)


def _span(value: Json, policy: Policy) -> _Range:
    """What it accepts as a golden, a little widened for rounding, and what it may stand for as an output."""
    if is_number(value):
        middle = float(max(-_HUGE, min(value, _HUGE)))
        reach = max(policy.absolute, policy.relative * (abs(middle) or 1))
        reach = _HUGE * 2 if abs(middle) == _HUGE else reach + (abs(middle) + reach) * 1e-14 + 1 / _HUGE
    else:
        plain = type(value) is str and not policy.loose_text
        middle, reach = crc32(normal_text(value, policy).encode(errors="replace")) if plain else 0, 0.5
    if policy.alternatives and is_alternative(value, policy):
        return middle - reach, middle + reach, -_HUGE, _HUGE
    return middle - reach, middle + reach, middle, middle


def _most_edits(length: int, policy: Policy) -> int:
    """Between a text of this length and any that it tolerates, which may be longer."""
    share = max(policy.min_similarity, 1e-9)
    return max(policy.max_edit_distance, int((1 - share) / share * length + 1e-6))


def skeleton(value: Json, policy: Policy, loose: list[_Leaf] | None = None, place: str = "") -> Json:
    """`value` less all that the rules let vary: two values can match only if their skeletons are equal.

    Leaves that have a tolerance are moved to `loose`, or stay in place if that is None.
    """
    if policy.strict:
        return value
    kind = type(value)
    if loose is not None and (
        policy.alternatives
        or (policy.kind == "subset" and (kind is list or kind is dict))
        or (policy.loose_text and kind is str)
        or (policy.loose_numbers and (kind is int or kind is float))
    ):
        loose.append((place, value, policy))
        return None
    if kind is dict:
        return {
            name: skeleton(child, rule, loose, f"{place}.{name}")
            for name, child in value.items()
            if (rule := policy.field(name)).covers(child)
        }
    if kind is list:
        kept = [(item, rule) for _, item, rule in policy.children(value) if rule.covers(item)]
        items = [
            skeleton(item, rule, loose, f"{place}[{index if policy.ordered else ''}]")
            for index, (item, rule) in enumerate(kept)
        ]
        if policy.ordered:
            return items
        return [item for _, item in sorted(zip(fingerprints(items), items, strict=True), key=lambda p: p[0])]
    return normal_text(value, policy) if kind is str else value
