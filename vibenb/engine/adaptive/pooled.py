"""The guard for many checks that each lie a little under the threshold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vibenb.engine.adaptive.plan import POOLED_ALARMS, Evidence, Finding
from vibenb.engine.stats import Count, p_pooled_below


@dataclass(frozen=True)
class Shortfall:
    """The checks at one position in every case, which together passed too rarely for all to meet the threshold."""

    position: int
    passes: int
    judged: int
    below: list[int]
    """The cases whose own pass rate is under the threshold."""


def shortfalls(
    cases: Sequence[Evidence], findings: Sequence[Sequence[Finding]], threshold: float
) -> Iterator[Shortfall]:
    """Checks that failed on their own are left out, so that the rest are not blamed for them."""
    if not 0 < threshold < 1:
        return
    columns: defaultdict[int, dict[int, Count]] = defaultdict(dict)
    for index, case in enumerate(cases):
        for position, results in enumerate(zip(*case.samples, strict=True)):
            if not findings[index][position].red:
                columns[position][index] = results.count(True), len(results) - results.count(None)
    checks = sum(map(len, columns.values()))
    for position, counts in sorted(columns.items()):
        passes, judged = map(sum, zip(*counts.values(), strict=True))
        if p_pooled_below(passes, judged, threshold) <= POOLED_ALARMS * len(counts) / checks:
            below = [index for index, (own, of) in counts.items() if of and own / of < threshold]
            yield Shortfall(position, passes, judged, below)
