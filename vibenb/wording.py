"""Counts, rates, lists and long texts, put the same way in every message and report."""

from collections.abc import Iterable
from decimal import Decimal


def count(number: int, noun: str) -> str:
    """`1 case`, `1,200 cases`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = 8) -> str:
    """`a, b and 3 more`, with each name once."""
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def more(left_out: int, sentence: str = "and {} more") -> list[str]:
    """The line that ends a list which was cut short; none if nothing was left out."""
    return [sentence.format(f"{left_out:,}")] if left_out > 0 else []


def clip(text: str, width: int) -> str:
    """At most `width` characters, the ellipsis included."""
    return text if len(text) <= width else text[: width - 1] + "…"


def dollars(amount: float) -> str:
    """A cap or a sum beside it, to four digits however small: `0.00001`, never `1e-05`."""
    return f"{Decimal(f'{amount:.4g}' if amount < 100 else f'{amount:.2f}').normalize():f}"


def percent(rate: float | None) -> str:
    """One failure in ten thousand must not round to 100%."""
    if rate is None:
        return "–"
    if 0.995 <= rate < 1:
        return f"{min(rate, 0.999):.1%}"
    return f"{max(rate, 0.001):.1%}" if 0 < rate <= 0.005 else f"{rate:.0%}"


def interval(bounds: tuple[float, float] | None) -> str:
    """`49–94%`."""
    return f"{percent(bounds[0])[:-1]}–{percent(bounds[1])}" if bounds else ""
