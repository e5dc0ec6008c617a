"""The arithmetic of metrics. Each is a ratio of counts summed over cases, or a mean of such ratios."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final, NamedTuple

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


class Row(NamedTuple):
    """What one case brings to a metric. Equal rows are worked out once."""

    samples: tuple[Tally | None, ...]
    """None for a sample with no verdict."""
    pairs: tuple[tuple[Tally, Tally | None], ...]
    """The baseline's samples beside this run's, as many as both have, so that chance treats them alike."""
    best: Tally
    worst: Tally
    """What a sample with no verdict might have been."""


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
        judged = [
            (row, times, [each for each in row.samples if each is not None])
            for row, times in self.rows.items()
        ]
        ratio = self._among(row for row, _, samples in judged if samples)
        cases = [(ratio._mean(samples), times) for _, times, samples in judged if samples]
        total = _total(cases)
        size = sum(times for sums, times in cases if any(whole for _, whole in sums.values()))
        if not size:
            return None, 0.0, 0
        return ratio._value(total), sum(times * ratio._pull(total, sums) ** 2 for sums, times in cases), size

    @cached_property
    def tested(self) -> Change | None:
        return self.change(tested=True)

    def change(self, *, tested: bool = False) -> Change | None:
        """Against the baseline. The test swaps each case's two sides at random; on a pass rate it is McNemar's."""
        paired = [
            (row, times, pairs)
            for row, times in self.rows.items()
            if (pairs := [(old, new) for old, new in row.pairs if new is not None])
        ]
        ratio = self._among(row for row, _, _ in paired)
        before = [(ratio._mean([old for old, _ in pairs]), times) for _, times, pairs in paired]
        now = [(ratio._mean([new for _, new in pairs]), times) for _, times, pairs in paired]
        both = _total([*before, *now])
        if not any(whole for _, whole in both.values()):
            return None
        gaps: list[float] = []  # Only of the cases that differ, as no others bear on the test.
        scale = sum(
            whole for _, whole in both.values()
        )  # So that no gap is small enough to pass for rounding.
        for (old, times), (new, _) in zip(before, now, strict=True):
            if old != new:
                gaps += [(ratio._pull(both, new) - ratio._pull(both, old)) * scale] * times
        test = paired_gaps(gaps) if tested else None
        return Change(
            before=ratio._value(_total(before)),
            now=ratio._value(_total(now)),
            cases=sum(times for _, times in now),
            better=sum(gap > TINY for gap in gaps),
            worse=sum(gap < -TINY for gap in gaps),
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
        total = _total(
            (self._mean([row.worst if each is None else each for each in row.samples]), times)
            for row, times in self.rows.items()
        )

        def place(name: str, right: float, whole: float) -> tuple[float, str, float, float]:
            return right / (whole + self.given) - right / whole if whole else 0.0, name, right, whole

        costliest = sorted(place(name, *total.get(name, (0.0, 0.0))) for name in self.names if self.given)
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

    def _mean(self, samples: Sequence[Tally]) -> Sums:
        """A case weighs the same however many samples it has."""
        sums: Sums = {}
        for tally in samples:
            for name, right, wanted, given in tally:
                if name in self.names:
                    part, whole = sums.get(name, (0.0, 0.0))
                    whole += (wanted + (given - wanted) * self.given) / len(samples)
                    sums[name] = part + right / len(samples), whole
        return sums

    def _value(self, total: Sums) -> float:
        return sum(right / whole for right, whole in total.values() if whole) / len(self.names)

    def _pull(self, total: Sums, case: Sums) -> float:
        """How far one case moves the value, to first order."""
        pull = 0.0
        for name, (right, whole) in case.items():
            all_right, all_whole = total[name]
            if all_whole:
                pull += (right - whole * all_right / all_whole) / all_whole
        return pull / len(self.names)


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
            found[name][Row(tuple(samples), pairs, best or (), worst or ())] += times
    return defaultdict(Rows, {name: +each for name, each in found.items()})


def _total(cases: Iterable[tuple[Sums, int]]) -> Sums:
    total: Sums = {}
    for sums, times in cases:
        for name, (right, whole) in sums.items():
            old_right, old_whole = total.get(name, (0.0, 0.0))
            total[name] = old_right + times * right, old_whole + times * whole
    return total


def _filled(row: Row, tally: Tally) -> Row:
    return row._replace(
        samples=tuple(tally if each is None else each for each in row.samples),
        pairs=tuple((old, tally if new is None else new) for old, new in row.pairs),
    )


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
