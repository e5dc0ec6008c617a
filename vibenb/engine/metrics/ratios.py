"""The arithmetic of metrics. Each is a ratio of counts summed over cases, or a mean of such ratios."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Final, NamedTuple

from msgspec import Struct

from vibenb.engine import stats
from vibenb.engine.metrics import Change
from vibenb.engine.paired import paired_gaps

RECALL: Final = 0.0
F1: Final = 0.5
PRECISION: Final = 1.0
"""Values of `Ratio.given`. A pass rate or a mean score is a recall in which each case wants one."""
TINY: Final = 1e-12


class Count(NamedTuple):
    """How one answer did on one label or field."""

    name: str
    right: float
    wanted: float
    given: float


Tally = tuple[Count, ...]
Sums = dict[str, tuple[float, float]]
"""A numerator and a denominator for each label or field."""


class Row(Struct, frozen=True, cache_hash=True, gc=False):
    """What one case brings to a metric. Equal rows are worked out once."""

    samples: tuple[Tally | None, ...]
    """None for a sample with no verdict."""
    pairs: tuple[tuple[Tally, Tally | None], ...]
    """The baseline's samples beside this run's, as many as both have, so that chance treats them alike."""
    best: Tally
    worst: Tally
    """What a sample with no verdict might have been."""
    now: Tally | None
    sides: tuple[Tally, Tally] | None
    """The means of the samples, and of the pairs, that have a verdict. None where none has."""

    @classmethod
    def of(
        cls,
        samples: tuple[Tally | None, ...],
        pairs: tuple[tuple[Tally, Tally | None], ...],
        best: Tally,
        worst: Tally,
    ) -> "Row":
        judged = [each for each in samples if each is not None]
        paired = [(old, new) for old, new in pairs if new is not None]
        sides = (_mean([old for old, _ in paired]), _mean([new for _, new in paired])) if paired else None
        return cls(samples, pairs, best, worst, _mean(judged) if judged else None, sides)


Rows = Counter[Row]


@dataclass(frozen=True)
class Ratio:
    """The mean, over some labels or fields, of `right` divided by a blend of `wanted` and `given`."""

    rows: Rows
    names: frozenset[str] = frozenset([""])
    given: float = RECALL

    @cached_property
    def measured(self) -> tuple[float | None, float, int]:
        """From the samples that have a verdict: the value, its variance, and the number of cases behind it."""
        judged = [(row, times) for row, times in self.rows.items() if row.now is not None]
        ratio, cases = (
            self._among(row for row, _ in judged),
            [(row.now or (), times) for row, times in judged],
        )
        total, given = ratio._total(cases), self.given
        size = 0
        for tally, times in cases:
            for name, _, wanted, said in tally:
                if name in total and wanted + (said - wanted) * given:
                    size += times
                    break
        if not size:
            return None, 0.0, 0
        pull = ratio._pull(total)
        return ratio._value(total), sum([times * pull(tally) ** 2 for tally, times in cases]), size

    @cached_property
    def tested(self) -> Change | None:
        return self.change(tested=True)

    def change(self, *, tested: bool = False) -> Change | None:
        """Against the baseline. The test swaps each case's two sides at random; on a pass rate it is McNemar's."""
        paired = [(row, row.sides, times) for row, times in self.rows.items() if row.sides]
        ratio = self._among(row for row, _, _ in paired)
        before = ratio._total([(sides[0], times) for _, sides, times in paired])
        now = ratio._total([(sides[1], times) for _, sides, times in paired])
        both = {name: (right + now[name][0], whole + now[name][1]) for name, (right, whole) in before.items()}
        if not any(whole for _, whole in both.values()):
            return None
        gaps: list[float] = []  # Only of the cases that differ, as no others bear on the test.
        # So that no gap is small enough to pass for rounding.
        pull, scale = ratio._pull(both), sum(whole for _, whole in both.values())
        for _, (old, new), times in paired:
            if old != new:
                gaps += [(pull(new) - pull(old)) * scale] * times
        test = paired_gaps(gaps) if tested else None
        return Change(
            before=ratio._value(before),
            now=ratio._value(now),
            cases=sum([times for _, _, times in paired]),
            better=len([gap for gap in gaps if gap > TINY]),
            worse=len([gap for gap in gaps if gap < -TINY]),
            p_value=None if test is None else test.p_value / 2 if test.difference < 0 else 1.0,
        )

    def at_best(self) -> "Ratio":
        """As if each sample with no verdict had been right."""
        rows: Rows = Counter()
        for row, times in self.rows.items():
            rows[_filled(row, row.best)] += times
        return replace(self, rows=rows)

    def at_worst(self) -> "Ratio":
        """As if each had been wrong, and had given the label that costs the most."""
        if all(None not in row.samples and all(new is not None for _, new in row.pairs) for row in self.rows):
            return self
        rows: Rows = Counter()
        total = self._total(
            (_mean([row.worst if each is None else each for each in row.samples]), times)
            for row, times in self.rows.items()
        )

        def place(name: str, right: float, whole: float) -> tuple[float, str, float, float]:
            return right / (whole + self.given) - right / whole if whole else 0.0, name, right, whole

        costliest = sorted(place(name, *total[name]) for name in self.names if self.given)
        for row, times in self.rows.items():
            if None not in row.samples or not costliest or self.names == {each.name for each in row.best}:
                rows[_filled(row, row.worst)] += times
                continue
            for _ in range(times):
                _, name, right, whole = costliest[0]
                share = row.samples.count(None) / len(row.samples)
                heapq.heapreplace(costliest, place(name, right, whole + self.given * share))
                rows[_filled(row, (*row.worst, Count(name, 0, 0, 1)))] += 1
        return replace(self, rows=rows)

    def _among(self, rows: Iterable[Row]) -> "Ratio":
        """A mean leaves out the labels that none of these cases expects."""
        if len(self.names) == 1:
            return self
        return replace(
            self, names=self.names & {each.name for row in rows for each in row.best if each.wanted}
        )

    def _total(self, cases: Iterable[tuple[Tally, int]]) -> Sums:
        rights, wholes, given = dict.fromkeys(self.names, 0.0), dict.fromkeys(self.names, 0.0), self.given
        for tally, times in cases:
            for name, right, wanted, said in tally:
                if name in rights:
                    rights[name] += times * right
                    wholes[name] += times * (wanted + (said - wanted) * given)
        return {name: (rights[name], wholes[name]) for name in sorted(self.names)}

    def _value(self, total: Sums) -> float:
        return sum(right / whole for right, whole in total.values() if whole) / len(self.names)

    def _pull(self, total: Sums) -> Callable[[Tally], float]:
        """How far one case moves the value, to first order."""
        given, share = self.given, len(self.names)

        def pull(tally: Tally) -> float:
            found = 0.0
            for name, right, wanted, said in tally:
                all_right, all_whole = total.get(name, (0.0, 0.0))
                if all_whole:
                    found += (right - (wanted + (said - wanted) * given) * all_right / all_whole) / all_whole
            return found / share

        return pull


def split(rows: Rows, gated: Sequence[str], earlier: tuple[Rows, dict[str, Rows]]) -> dict[str, Rows]:
    """Each label's or field's own rows. A sample with no verdict might have given any that is gated.

    `earlier` are some other rows and what this gave for them. Only those that differ are split.
    """
    found = defaultdict(Rows, {name: each.copy() for name, each in earlier[1].items()})
    changes = rows.copy()
    changes.subtract(earlier[0])
    for row, times in changes.items():
        if not times:
            continue
        tallies = [row.best, row.worst, *row.samples, *(side for pair in row.pairs for side in pair)]
        counts = [None if tally is None else {each.name: (each,) for each in tally} for tally in tallies]
        names = {name for each in counts for name in each or ()}.union(gated if None in row.samples else ())
        for name in names:
            best, worst, *rest = [None if each is None else each.get(name, ()) for each in counts]
            samples, sides = rest[: len(row.samples)], rest[len(row.samples) :]
            pairs = tuple((old or (), new) for old, new in zip(sides[::2], sides[1::2], strict=True))
            found[name][Row.of(tuple(samples), pairs, best or (), worst or ())] += times
    return defaultdict(Rows, {name: +each for name, each in found.items()})


def _mean(samples: Sequence[Tally]) -> Tally:
    """A case weighs the same however many samples it has."""
    if len(samples) == 1:
        return samples[0]
    by_name: dict[str, list[Count]] = defaultdict(list)
    for count in chain.from_iterable(samples):
        by_name[count.name].append(count)
    return tuple(
        Count(
            name, *(math.fsum(column) / len(samples) for column in zip(*(c[1:] for c in counts), strict=True))
        )
        for name, counts in by_name.items()
    )


def _filled(row: Row, tally: Tally) -> Row:
    samples = tuple(tally if each is None else each for each in row.samples)
    pairs = tuple((old, tally if new is None else new) for old, new in row.pairs)
    return Row.of(samples, pairs, row.best, row.worst)


def rate_interval(value: float, variance: float, cases: int) -> tuple[float, float]:
    """Wilson's, on as many cases as the variance is worth, and never on more than there are."""
    value = min(1.0, max(0.0, value))
    worth = min(cases, value * (1 - value) / variance) if variance > TINY**2 and 0 < value < 1 else cases
    return stats.wilson(value * worth, worth)


def mean_interval(mean: float, spread: float, cases: int) -> tuple[float, float]:
    half = stats.student(cases - 1) * spread / math.sqrt(cases)
    return mean - half, mean + half


def percentile(ordered: Sequence[float], share: float) -> tuple[float, tuple[float, float] | None]:
    """With the two values between which it lies, where there are enough to tell."""
    place, last = share * (len(ordered) - 1), len(ordered) - 1
    below = math.floor(place)
    value = ordered[below] + (place - below) * (ordered[min(below + 1, last)] - ordered[below])
    reach = 1.96 * math.sqrt(len(ordered) * share * (1 - share))
    low, high = math.floor(place - reach), math.ceil(place + reach)
    return value, (ordered[low], ordered[high]) if low >= 0 and high <= last else None
