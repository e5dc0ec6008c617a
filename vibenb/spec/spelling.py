"""Names as people type them, and the name that a slip stands for."""

import difflib
import functools
import re
from collections.abc import Iterable


@functools.lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """One form for `Order ID`, `order-id` and `order_id`."""
    return re.sub(r"[\s-]+", "_", name.strip()).casefold()


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known name that `word` is most likely a slip for, camelCase included."""
    snake = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word).lower()
    names = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(snake, names, n=1, cutoff=0.7)
    return names[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence with the likeliest name, else the choices."""
    names = list(known)
    if match := closest(word, names):
        return f"Did you mean `{match}`?"
    more = ", …" if len(names) > 30 else "."
    return f"Choose from: {', '.join(names[:30])}{more}" if names else "There are none."
