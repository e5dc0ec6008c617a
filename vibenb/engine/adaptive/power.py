"""The size of drop that a run would catch nine times in ten. No verdict depends on this."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from statistics import NormalDist

from vibenb.engine.adaptive.drift import Column
from vibenb.engine.adaptive.plan import Schedule
from vibenb.engine.stats import Count, binomial, moments, shuffled

POWER = 0.9
_LOOKS_FOLLOWED = 5
"""Later looks add little power and much arithmetic; leaving them out errs on the modest side."""


def chance_caught(plan: Schedule, baseline: Count | None, rate: float) -> float:
    """The exact chance that one check with this true pass rate ends as failed or regressed."""
    caught, taken, suspects = 0.0, 0, {0: 1.0}
    for look in plan.looks[:_LOOKS_FOLLOWED]:
        reached: defaultdict[int, float] = defaultdict(float)
        for more, step in enumerate(binomial(look - taken, rate)):
            for passes, chance in suspects.items():
                reached[passes + more] += chance * step
        taken, suspects = look, {}
        for passes, chance in reached.items():
            finding = plan.find(passes, look, look, baseline)
            if finding.red:
                caught += chance
            elif finding.wants_more:
                suspects[passes] = chance
    return caught


def detectable_rate(plan: Schedule, baseline: Count | None) -> int | None:
    """The highest pass rate, in percent, at which one case is caught. None if even 0% is not."""
    missed = bisect_left(range(100), True, key=lambda rate: chance_caught(plan, baseline, rate / 100) < POWER)
    return missed - 1 if missed else None


def detectable_drop(column: Column) -> int | None:
    """The smallest drop of every case below its approved rate, in points, that is caught. None if none is.

    An estimate from the exact moments of the test's statistic, the shortfall of passes against expectation.
    """
    fair = column.fair()
    kinds: Counter[tuple[Count, int]] = Counter()
    for (baseline, (_, total)), cases in column.counts.items():
        kinds[baseline, total] += cases
    critical, sure = NormalDist().inv_cdf(1 - column.alpha), NormalDist().inv_cdf(POWER)

    def caught(points: int) -> bool:
        shortfall = spread = noise = 0.0
        for (baseline, total), cases in kinds.items():
            base_passes, base_total = fair[baseline]
            rate = max(0.0, baseline[0] / baseline[1] - points / 100)
            outcomes = []
            for passes, chance in enumerate(binomial(total, rate)):
                expected, variance = moments(shuffled(base_passes + passes, base_total, total))
                outcomes.append((expected - passes, chance))
                noise += cases * chance * variance
            mean, variance = moments(outcomes)
            shortfall, spread = shortfall + cases * mean, spread + cases * variance
        return shortfall - 0.5 >= critical * math.sqrt(noise) + sure * math.sqrt(spread)

    points = bisect_left(range(101), True, key=caught)
    return points if points <= 100 else None
