"""Whether two targets differ. The case is the unit of evidence: repeats sharpen a case, and never add one."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from vibenb.engine.stats import SIGNIFICANCE, Count, Distribution, p_sum_at_most
from vibenb.wording import count

_STEPS = 60
"""A case's gap is rounded to this many steps of the largest. Halves to sixths and tenths stay exact."""
_ROUNDING = 1e-12
_POWER = 0.8
_SMALL_GAP = 0.05


@dataclass(frozen=True)
class Paired:
    """Two targets compared on the cases that both answered."""

    difference: float
    """The second's pass rate or score minus the first's, averaged over cases."""
    p_value: float
    """Two-sided."""
    cases: int
    better: int
    """Cases on which the second did better."""
    worse: int
    mean_square: float
    """Of the cases' gaps."""

    @property
    def real(self) -> bool:
        return self.p_value <= SIGNIFICANCE

    @property
    def cases_needed(self) -> int | None:
        """About how many cases would show a difference of this size four times in five, where these did not."""
        if self.real or not self.difference:
            return None
        fewest = math.log2(2 / SIGNIFICANCE) * self.cases / (self.better + self.worse)
        return _round_up(max(_cases_for(self.difference, self.mean_square), fewest, self.cases + 1))

    def sentence(self, name_a: str, name_b: str) -> str:
        """Of pass rates."""
        if not self.cases:
            return f"{name_a} and {name_b} have no judged case in common, so they cannot be compared."
        if self.difference:
            points = abs(self.difference) * 100
            said = self._lead(name_a, name_b, f"{points:.1f} points" if points >= 0.1 else "under 0.1 points")
        else:
            split = f", though they differ on {self.better + self.worse:,}" if self.better else ""
            said = f"{name_a} and {name_b} pass equally often over {count(self.cases, 'case')}{split}."
        # The cases that change both ways would stay, and hide a small difference.
        churn = max(0.0, self.mean_square - abs(self.difference))
        small = _round_up(_cases_for(_SMALL_GAP, churn + _SMALL_GAP))
        if not self.cases_needed and small > self.cases and not 0 < abs(self.difference) <= _SMALL_GAP:
            said += (
                f" To show a difference of {_SMALL_GAP * 100:.0f} points would take about {small:,} cases."
            )
        return said

    def score_sentence(self, score: str, name_a: str, name_b: str) -> str:
        if self.difference:
            return f"On {score}, {self._lead(name_a, name_b, f'{abs(self.difference):.3g}')}"
        return f"On {score}, {name_a} and {name_b} have the same mean over {count(self.cases, 'case')}."

    def _lead(self, name_a: str, name_b: str, gap: str) -> str:
        ahead, behind, won, lost = (
            (name_b, name_a, self.better, self.worse)
            if self.difference > 0
            else (name_a, name_b, self.worse, self.better)
        )
        verdict = "The difference is real" if self.real else "Noise could explain that"
        p_value = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        said = (
            f"{ahead} is {gap} ahead of {behind}: better on {won:,} and worse on {lost:,} "
            f"of {count(self.cases, 'case')}. {verdict} ({p_value})."
        )
        if needed := self.cases_needed:
            said += f" To show a difference of this size would take about {needed:,} cases."
        return said


def paired_difference(pairs: Iterable[tuple[Count, Count]]) -> Paired:
    """Of pass rates. With one sample on each side, this is McNemar's exact test."""
    return paired_gaps([b[0] / b[1] - a[0] / a[1] for a, b in pairs if a[1] and b[1]])


def paired_gaps(gaps: Sequence[float]) -> Paired:
    """An exact randomisation test of the mean of the cases' gaps: were the two alike, each could have either sign."""
    differing = {gap: times for gap, times in Counter(gaps).items() if abs(gap) > _ROUNDING}
    if not differing:
        return Paired(0.0, 1.0, len(gaps), 0, 0, 0.0)
    mean, largest = fmean(gaps), max(map(abs, differing))
    steps = Counter[int]()
    for gap, times in differing.items():
        steps[round(gap / math.copysign(largest, -mean) * _STEPS)] += times
    unit, terms = math.gcd(*steps), Counter[Distribution]()
    for n, times in steps.items():
        terms[(-abs(n) // unit, 0.5), (abs(n) // unit, 0.5)] += times
    better = sum(times for gap, times in differing.items() if gap > 0)
    return Paired(
        difference=mean if abs(mean) > _ROUNDING else 0.0,
        p_value=min(1.0, 2 * p_sum_at_most(sum(n * times for n, times in steps.items()) // unit, terms)),
        cases=len(gaps),
        better=better,
        worse=sum(differing.values()) - better,
        mean_square=math.fsum(gap * gap * times for gap, times in differing.items()) / len(gaps),
    )


def _cases_for(gap: float, mean_square: float) -> float:
    """By the normal approximation."""
    level, power = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2), NormalDist().inv_cdf(_POWER)
    return ((level * math.sqrt(mean_square) + power * math.sqrt(max(0.0, mean_square - gap**2))) / gap) ** 2


def _round_up(cases: float) -> int:
    """To two digits."""
    unit: int = 10 ** max(0, len(str(math.ceil(cases))) - 2)
    return math.ceil(cases / unit) * unit
