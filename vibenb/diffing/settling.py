"""Rules that would settle a difference, or a field that varies by itself. Each is tried before it is offered."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from statistics import median_low
from typing import Final, NamedTuple

from vibenb.diffing.differ import Diff, Differ
from vibenb.diffing.difference import Difference
from vibenb.diffing.equality import equal, fingerprints, preview
from vibenb.diffing.likeness import is_generated
from vibenb.diffing.passages import Passage
from vibenb.diffing.paths import Item, Steps, parse_path
from vibenb.diffing.tolerance import exact, gaps, is_number
from vibenb.errors import SuiteError
from vibenb.values import ABSENT, Json

_MAX_REFERENCES: Final = 5
_MAX_ALTERNATIVES: Final = 3
_LEAST_WORDS: Final = 4
_MAX_RELATIVE_NOISE: Final = 0.25
"""Numbers further apart than this are different answers, which a tolerance should not paper over."""


class Offer(NamedTuple):
    label: str
    path: str
    rule: dict[str, Json]
    """One with `alternatives` holds this case's values, so it belongs to the case and not to the suite."""


class Noise(NamedTuple):
    pattern: str
    values: list[str]
    """A few of the values seen, as display text."""
    offers: list[Offer]
    """The narrowest rule that holds for these samples, and Ignore where the next sample may break that."""


def offers(diff: Diff, difference: Difference, *alike: Difference) -> list[Offer]:
    """The rules that would make this difference go away, the most fitting first. Tolerances cover `alike` too."""
    differences = [each.whole for each in (difference, *alike)]
    difference = differences[0]
    candidates = list(_tolerances(difference.pattern, differences, counts=True))
    if difference.kind == "changed":
        accepted = [*_accepted(diff, difference), difference.output]
        label = f"Accept {preview(difference.output, 40)} as an alternative"
        candidates.append(Offer(label, difference.path, {"alternatives": accepted}))
    candidates.insert(0 if _generated(differences) else len(candidates), _ignore(difference.pattern))

    def settles(offer: Offer) -> bool:
        left = _differences_with(offer, diff.differ, [(diff.golden, diff.output)], difference.steps)
        return left is not None and not any(
            other.kind == difference.kind and other.path == difference.path for other in left
        )

    found = [offer for offer in candidates if settles(offer)]
    texts = diff.walk.texts.get(difference.steps)
    if texts and not texts[2].same_meaning and _is_prose(differences):
        found.insert(
            sum(not each.rule.keys() & {"ignore", "alternatives"} for each in found), _rewording(difference)
        )
    return found


def noise(outputs: Sequence[Json], differ: Differ | None = None) -> list[Noise]:
    """The fields that differ between repeats of one case, beyond what `differ` already allows."""
    differ = differ or Differ()
    names = fingerprints(list(outputs))
    by_name = dict(zip(names, outputs, strict=True))
    distinct = [by_name[name] for name, _ in Counter(names).most_common()]
    # Any of the answers may become the golden, so a rule has to hold in both directions.
    pairs = [(a, b) for a in distinct[:_MAX_REFERENCES] for b in distinct if a is not b]
    by_pattern: dict[str, list[Difference]] = defaultdict(list)
    sources: dict[str, dict[int, tuple[Json, Json]]] = defaultdict(dict)
    for number, pair in enumerate(pairs):
        for difference in differ.diff(*pair, _reworded).differences:
            by_pattern[difference.pattern].append(difference)
            sources[difference.pattern][number] = pair
    found = []
    for pattern, differences in by_pattern.items():
        values = _distinct([side for d in differences for side in (d.golden, d.output) if side is not ABSENT])
        candidates = list(_tolerances(pattern, differences))
        paths = {difference.path for difference in differences}
        if len(paths) == 1 and (len(values) <= _MAX_ALTERNATIVES or not differences[0].steps):
            label = f"Accept any of these {len(values)} values"
            candidates.append(Offer(label, paths.pop(), {"alternatives": values}))
        shown = list(sources[pattern].values())
        narrow = next((each for each in candidates if _quiets(each, differ, shown, differences[0])), None)
        offered = [narrow] if narrow else []
        if (generated := _generated(differences)) or not narrow or "alternatives" in narrow.rule:
            ignore = _ignore(pattern)
            if _quiets(ignore, differ, shown, differences[0]):
                offered.insert(0 if generated else 1, ignore)
        if _is_prose(differences) and not (narrow and "alternatives" not in narrow.rule):
            offered.insert(0, _rewording(differences[0]))
        if offered:
            found.append(Noise(pattern, [preview(value) for value in values[:5]], offered))
    return found


def _quiets(offer: Offer, differ: Differ, pairs: list[tuple[Json, Json]], example: Difference) -> bool:
    left = _differences_with(offer, differ, pairs, example.steps)
    return left is not None and all(other.pattern != example.pattern for other in left)


def _is_prose(differences: list[Difference]) -> bool:
    sides = (side for each in differences for side in (each.golden, each.output))
    wordy = (type(side) is str and len(side.split(maxsplit=_LEAST_WORDS)) >= _LEAST_WORDS for side in sides)
    return all(wordy) and not _generated(differences)


def _rewording(difference: Difference) -> Offer:
    """Only a run can tell what this settles, so it alone is offered untried."""
    return Offer("Allow rewording", difference.pattern, {"same_meaning": True})


def _reworded(golden: str, output: str) -> list[Passage]:
    """Text that is under `same_meaning` already is expected to vary."""
    return []


def _generated(differences: list[Difference]) -> bool:
    return all(is_generated(each.golden, each.output) for each in differences)


def _tolerances(pattern: str, differences: list[Difference], *, counts: bool = False) -> Iterator[Offer]:
    """With `counts`, whole numbers may also be off by one, however small they are."""
    sides = [(difference.golden, difference.output) for difference in differences]
    if all(type(golden) is str and type(output) is str for golden, output in sides):
        if all(golden.casefold() == output.casefold() for golden, output in sides):
            yield Offer("Ignore case", pattern, {"ignore_case": True})
        elif all(golden.split() == output.split() for golden, output in sides):
            yield Offer("Ignore whitespace", pattern, {"ignore_whitespace": True})
        else:
            yield Offer(
                "Ignore case and whitespace", pattern, {"ignore_case": True, "ignore_whitespace": True}
            )
    elif all(is_number(golden) and is_number(output) for golden, output in sides):
        absolute, relative = (max(column) for column in zip(*(gaps(*pair) for pair in sides), strict=True))
        if max(absolute, relative) > 1e300 or min(absolute, relative) < 1e-300:
            return
        if all(golden for golden, _ in sides) and relative <= _MAX_RELATIVE_NOISE:
            share = _round_up(relative)
            yield Offer(f"Allow ±{share * 100:g}%", pattern, {"numeric_tolerance": share})
        typical = exact(median_low(abs(golden) or 1 for golden, _ in sides))
        off_by_one = counts and absolute == 1 and all(type(golden) is int for golden, _ in sides)
        if off_by_one or absolute / typical <= _MAX_RELATIVE_NOISE:
            yield Offer(
                f"Allow ±{_round_up(absolute):g}", pattern, {"absolute_tolerance": _round_up(absolute)}
            )
    elif all(difference.kind == "moved" for difference in differences):
        yield Offer("Ignore order", pattern, {"kind": "set"})


def _ignore(pattern: str) -> Offer:
    steps = parse_path(pattern)
    what = "every item of this list" if steps and isinstance(steps[-1], Item) else "this field"
    return Offer(f"Ignore {what}", pattern, {"ignore": True})


def _differences_with(
    offer: Offer, differ: Differ, pairs: list[tuple[Json, Json]], steps: Steps
) -> list[Difference] | None:
    """Those around `steps`. None if the rule is not allowed, as one that ignores everything is not."""
    try:
        trial = differ.with_rules({offer.path: offer.rule})
    except SuiteError:
        return None
    narrowed = ([_only(side, steps) for side in pair] for pair in pairs)
    return [
        difference for golden, output in narrowed for difference in trial.diff(golden, output).differences
    ]


def _only(value: Json, steps: Steps) -> Json:
    """Without the fields that lie off the way. A list stays whole, as its items are paired by all they hold."""
    if not steps or type(value) is not dict:
        return value
    return {steps[0]: _only(value[steps[0]], steps[1:])} if steps[0] in value else {}


def _accepted(diff: Diff, difference: Difference) -> list[Json]:
    """The alternatives that this path has already, which a new rule must keep."""
    known = diff.differ.rules.get(difference.path, {}).get("alternatives") or ()
    return [value for value in known if not equal(value, difference.output)]


def _distinct(values: list[Json]) -> list[Json]:
    return list(dict(zip(fingerprints(values), values, strict=True)).values())


def _round_up(amount: Fraction) -> float:
    """To two significant digits."""
    unit = Fraction(10) ** (math.floor(math.log10(amount)) - 1)
    return float(math.ceil(amount / unit) * unit)
