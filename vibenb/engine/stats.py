"""Intervals and exact tests on pass counts."""

import cmath
import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from statistics import NormalDist

Count = tuple[int, int]
"""Passes and judged samples."""

Distribution = tuple[tuple[int, float], ...]
"""Whole-number values with their probabilities."""

SIGNIFICANCE = 0.05
_WORSE_ODDS = (1.25, 1.5, 2, 3, 8)
"""How many times higher the odds of a failure might be, for the pooled test to weigh."""


def wilson(passes: float, total: float, confidence: float = 0.95) -> tuple[float, float]:
    """The Wilson score interval of a pass rate. With no samples, it is all of 0 to 1."""
    if total == 0:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (passes + z * z / 2) / (total + z * z)
    half = z * math.sqrt(passes * (total - passes) / total + z * z / 4) / (total + z * z)
    return (0.0 if passes == 0 else centre - half), (1.0 if passes == total else centre + half)


def student(freedom: int) -> float:
    """How many standard errors a 95% interval of a mean reaches, by Student's t, to within 1%."""
    if freedom < 3:
        return (12.706, 4.303)[freedom - 1]
    z = NormalDist().inv_cdf(0.975)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def binomial(total: int, rate: float) -> list[float]:
    """The probability of each number of passes, from none to `total`."""
    if rate in (0, 1):
        return [float(passes == total * rate) for passes in range(total + 1)]
    return [
        math.exp(_log_choose(total, passes) + passes * math.log(rate) + (total - passes) * math.log1p(-rate))
        for passes in range(total + 1)
    ]


def shuffled(pooled_passes: int, other_total: int, total: int) -> Distribution:
    """How many of two groups' passes land in the group of `total`, if the groups do not differ."""
    ways = _log_choose(other_total + total, pooled_passes)
    return tuple(
        (k, math.exp(_log_choose(total, k) + _log_choose(other_total, pooled_passes - k) - ways))
        for k in range(max(0, pooled_passes - other_total), min(total, pooled_passes) + 1)
    )


def moments(distribution: Iterable[tuple[float, float]]) -> tuple[float, float]:
    """Mean and variance."""
    points = list(distribution)
    mean = sum(value * chance for value, chance in points)
    return mean, sum((value - mean) ** 2 * chance for value, chance in points)


@lru_cache(maxsize=4096)
def p_below(passes: int, total: int, rate: float) -> float:
    """The chance of so few passes at this true rate: the one-sided exact binomial test."""
    return sum(binomial(total, rate)[: passes + 1])


def p_pooled_below(passes: int, total: int, rate: float) -> float:
    """A bound on the chance of so few passes, if every sample passes at this rate or better.

    Unlike the binomial test, it holds when earlier results chose which cases to sample and when to stop: the mean
    likelihood ratio of some lower rates is a supermartingale, and by Ville's inequality reaches 1/p with chance p.
    """
    logs = [
        (total - passes) * math.log(odds) - total * math.log(rate + odds * (1 - rate)) for odds in _WORSE_ODDS
    ]
    top = max(logs)
    log_mean = top + math.log(sum(math.exp(each - top) for each in logs) / len(logs))
    return math.exp(-max(0.0, log_mean))


@lru_cache(maxsize=4096)
def p_dropped(base_passes: int, base_total: int, passes: int, total: int) -> float:
    """The chance of so large a drop if nothing changed: Fisher's one-sided exact test."""
    return sum(chance for k, chance in shuffled(base_passes + passes, base_total, total) if k <= passes)


def p_sum_at_most(observed: int, terms: Mapping[Distribution, int]) -> float:
    """The chance that independent terms, each present so many times, sum to `observed` or less.

    This is their convolution, done as a discrete Fourier transform so that repeats of a term cost one power.
    Only sums that Bernstein's inequality puts under 1e-13 are left out.
    """
    low = high = reach = 0
    mean = variance = 0.0
    for term, times in terms.items():
        least, most = min(term)[0], max(term)[0]
        term_mean, term_variance = moments(term)
        low, high, reach = low + times * least, high + times * most, max(reach, most - least)
        mean, variance = mean + times * term_mean, variance + times * term_variance
    margin = 8 * math.sqrt(variance) + 21 * reach
    low, high = max(low, math.floor(mean - margin)), min(high, math.ceil(mean + margin))
    if not low <= observed < high:
        return float(observed >= high)

    size, width = (high - low + 1) | 1, observed - low + 1
    commonest_first = sorted(terms.items(), key=lambda item: -item[1])
    total = float(width)
    for step in range(1, size // 2 + 1):
        angle = 2 * math.pi * step / size
        wave = cmath.rect(1, -angle * (low + observed) / 2)
        for term, times in commonest_first:
            wave *= sum(cmath.rect(chance, angle * value) for value, chance in term) ** times
            if abs(wave) < 1e-16:
                break
        total += 2 * wave.real * math.sin(angle * width / 2) / math.sin(angle / 2)
    return min(1.0, max(0.0, total / size))


def noise_could_explain(base_passes: int, base_total: int, passes: int, total: int) -> bool:
    """Whether an unchanged check would drop this far more than one time in twenty."""
    # 3/3 against 0/3 is exactly one in twenty, which rounding must not decide.
    return p_dropped(base_passes, base_total, passes, total) > SIGNIFICANCE + 1e-9
