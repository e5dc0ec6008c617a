"""Counts, rates, lists, long texts and misspelt names, put the same way in every message and report."""

import re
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


def one_line(text: str) -> str:
    """Any text as the short line of an outcome."""
    return clip(" ".join(text[:1000].split()), 200)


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


def closest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The known name that `word` is most likely a slip for, camelCase included."""
    import difflib

    snake = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word).lower()
    names = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(snake, names, n=1, cutoff=cutoff)
    return names[matches[0]] if matches else None


def did_you_mean(name: str, quote: str = "`") -> str:
    return f"Did you mean {quote}{name}{quote}?"


def suggest(word: str, known: Iterable[str], otherwise: str | None = None, *, quote: str = "`") -> str:
    """The sentence that ends an error about `word`: the likeliest name, else `otherwise`, else the choices."""
    names = list(known)
    if match := closest(word, names):
        return did_you_mean(match, quote)
    if otherwise is not None:
        return otherwise
    rest = ", …" if len(names) > 30 else "."
    return f"Choose from: {', '.join(names[:30])}{rest}" if names else "There are none."
