"""The words for counts, costs and times, so that every report says them alike."""

from collections.abc import Mapping

from vibenb.engine.results import Cost
from vibenb.store.history import Status

STATUS_WORDS: dict[Status, str] = {
    "passed": "passed",
    "failed": "failed",
    "regressed": "regressed",
    "error": "errored",
    "unreviewed": "unreviewed",
}


def tally(counts: Mapping[Status, int]) -> str:
    """`3 passed, 1 failed, 1 errored of 5`."""
    parts = [f"{counts[status]:,} {word}" for status, word in STATUS_WORDS.items() if counts.get(status)]
    return f"{', '.join(parts)} of {sum(counts.values()):,}" if parts else "no cases"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    if 0 < dollars < 0.0001:
        return "<$0.0001"
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${dollars:.4f}"


def cost(total: Cost) -> str:
    """An unknown price never reads as free."""
    if total.unknown:
        return f"{money(total.known)} plus unknown" if total.known else "unknown"
    return money(total.known)


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds // 60:.0f} min {seconds % 60:.0f} s"
