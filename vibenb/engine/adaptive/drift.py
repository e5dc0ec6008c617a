"""The guard for a small drop across the suite."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vibenb.engine.adaptive.plan import APPROVAL_SAMPLES, FIRST_SAMPLES, SUITE_ALARMS, Evidence
from vibenb.engine.stats import Count, Distribution, p_sum_at_most, shuffled


@dataclass(frozen=True)
class Column:
    """The checks at one position in every case.

    Cases are independent, but a case's checks may be correlated in any way, so each column is tested alone.
    It holds only first-round samples: later ones were taken because of what the first ones showed.
    """

    position: int
    counts: Counter[tuple[Count, Count]]
    """How many cases have each pair of approved and present counts."""
    alpha: float
    """Its share of the false alarms."""

    def fair(self) -> dict[Count, Count]:
        """Each approved count, as it may be compared with a first round.

        In a baseline approved from an ordinary run, suspects have more samples than the rest, which dilutes
        their failures and flatters the baseline. Those count as a first round that held all their failures.
        """
        approved = {baseline for baseline, _ in self.counts}
        from_run = any(total <= FIRST_SAMPLES for _, total in approved)
        return {
            (passes, total): (max(0, FIRST_SAMPLES - (total - passes)), FIRST_SAMPLES)
            if from_run and FIRST_SAMPLES < total != APPROVAL_SAMPLES
            else (passes, total)
            for passes, total in approved
        }

    def dropped(self) -> bool:
        """The exact test of a common drop, stratified by case."""
        fair = self.fair()
        terms: Counter[Distribution] = Counter()
        observed = 0
        for (baseline, (passes, total)), cases in self.counts.items():
            base_passes, base_total = fair[baseline]
            terms[shuffled(base_passes + passes, base_total, total)] += cases
            observed += cases * passes
        return p_sum_at_most(observed, terms) <= self.alpha

    def rates(self) -> tuple[float, float]:
        """The mean pass rate as approved, and now."""
        before, now = (
            sum(cases * pair[side][0] / pair[side][1] for pair, cases in self.counts.items())
            for side in (0, 1)
        )
        return before / self.counts.total(), now / self.counts.total()


def columns(cases: Sequence[Evidence]) -> list[Column]:
    """Every position at which some check has both a baseline and a judged sample."""
    found: defaultdict[int, Counter[tuple[Count, Count]]] = defaultdict(Counter)
    for case in cases:
        for position, results in enumerate(zip(*case.samples[:FIRST_SAMPLES], strict=True)):
            baseline, judged = case.baseline[position], len(results) - results.count(None)
            if baseline and baseline[1] and judged:
                found[position][baseline, (results.count(True), judged)] += 1
    checks = sum(counts.total() for counts in found.values())
    return [
        Column(position, counts, SUITE_ALARMS * counts.total() / checks)
        for position, counts in sorted(found.items())
    ]
