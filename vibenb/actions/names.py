"""Finding the one id that a person means by its start."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from vibenb.errors import UsageError
from vibenb.store import ids
from vibenb.wording import listed, suggest

T = TypeVar("T")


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
    hint = suggest(text, names[:5000], f"There are: {listed(names)}." if names else "", quote="'")
    return UsageError(f"There is no {noun} {text!r}. {hint}".rstrip())


def cases_named(text: str, cases: Mapping[tuple[str, str], T], *, exact: bool = False) -> list[T]:
    """What `text` names among `cases`, whose keys are a suite's id and a case's. Several suites may have it.

    It is an id or `suite/id`, readable or as the store hides it; else, unless `exact`, the start of an id.
    """
    found = [key for key in cases if key[1] == text]
    found = found or [key for key in cases if "/".join(key) == text]
    if not found and ids.may_be_made(text.rpartition("/")[2]):
        found = [key for key in cases if ids.hidden(key[1]) == ids.hidden(text.removeprefix(f"{key[0]}/"))]
    if not (found or exact) and (begun := find(text, (case for _, case in cases), "case")):
        found = [key for key in cases if key[1] == begun]
    return [cases[key] for key in found]
