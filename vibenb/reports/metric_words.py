"""The words for a metric, so that reports, charts and views say it alike."""

from typing import Final, Protocol

from vibenb.engine.metrics import Metric, Metrics, Unit
from vibenb.reports.phrases import duration, money
from vibenb.wording import interval, percent

VERDICTS: Final = {
    "passed": "met",
    "failed": "below its floor",
    "regressed": "a real drop",
    "error": "incomplete",
    "unreviewed": "stale baseline",
}
GATE: Final = {
    "passed": "Gate passed",
    "failed": "Gate failed",
    "regressed": "Gate failed",
    "error": "Gate incomplete",
    "unreviewed": "Gate undecided",
}


class Measure(Protocol):
    """A metric of a run, or what history keeps of one."""

    unit: Unit
    value: float | None
    interval: tuple[float, float] | None
    spread: float | None


def number(value: float | None, unit: Unit) -> str:
    """A rate has a decimal where it needs one, so that 89.6% does not read as its floor of 90%."""
    if value is None:
        return "unknown" if unit == "dollars" else "–"
    if unit == "rate":
        return f"{value:.1%}".replace(".0%", "%") if 0.001 <= value <= 0.999 else percent(value)
    if unit == "score":
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    if unit == "dollars" and 0.000001 <= value < 0.001:
        return f"${value:.6f}"
    return duration(value) if unit == "seconds" else money(value)


def value(metric: Measure) -> str:
    return number(metric.value, metric.unit)


def bounds(metric: Measure) -> str:
    """Its 95% interval, or nothing."""
    if metric.unit == "rate" or metric.interval is None:
        return interval(metric.interval)
    return " to ".join(number(each, metric.unit) for each in metric.interval)


def with_spread(metric: Measure) -> str:
    """`0.82 (sd 0.11)` for a score, and `94% (90–97%)` for a rate."""
    aside = bounds(metric) if metric.spread is None else f"sd {number(metric.spread, metric.unit)}"
    return value(metric) + f" ({aside})" * bool(aside)


def misses(metrics: Metrics) -> list[str]:
    """A sentence for each entry of the gate that did not pass."""
    return [finding(each) for each in metrics.all.values() if each.status not in (None, "passed")]


def finding(metric: Metric) -> str:
    """What the gate found of one metric."""
    if metric.value is None:
        why = "is 0, as that answer was never given" if metric.status == "failed" else "could not be measured"
        return f"{metric.key} {why}."
    said = f"{metric.key} is {value(metric)}"
    if metric.status == "passed":
        return (
            f"{said}." if metric.change else f"{said}. Only its floor was applied, with no baseline for it."
        )
    if metric.status == "failed":
        return f"{said}, below its floor of {number(metric.floor, metric.unit)}."
    if metric.status == "regressed" and (change := metric.change):
        before = number(change.before, metric.unit)
        return f"{said}, a real drop from {before}: worse on {change.worse:,} cases and better on {change.better:,}."
    if metric.status == "unreviewed":
        return f"{said}, which could be a real drop: its baseline is stale."
    return f"{said}, but cases with no verdict could tip it."
