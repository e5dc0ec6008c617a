"""Finding the one id that a person means by its start."""

import difflib
from collections.abc import Iterable, Sequence

from vibenb.errors import UsageError
from vibenb.wording import listed


def find(text: str, names: Iterable[str], noun: str) -> str | None:
    """The name that `text` is, or alone begins."""
    found = list(dict.fromkeys(name for name in names if text and name.startswith(text)))
    if text in found:
        return text
    if len(found) > 1:
        raise UsageError(f"{text!r} begins {len(found)} {noun} ids. Give more of one: {listed(found)}.")
    return found[0] if found else None


def pick(text: str, names: Sequence[str], noun: str) -> str:
    found = find(text, names, noun)
    if found is None:
        raise unknown(text, names, noun)
    return found


def unknown(text: str, names: Sequence[str], noun: str) -> UsageError:
    near = difflib.get_close_matches(text, names[:5000], 1)
    hint = f" Did you mean {near[0]!r}?" if near else f" There are: {listed(names)}." if names else ""
    return UsageError(f"There is no {noun} {text!r}.{hint}")
