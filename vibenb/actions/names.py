"""Finding the one id that a person means by its start."""

from collections.abc import Iterable, Sequence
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


def cases_named(text: str, cases: Sequence[tuple[str, str, T]], *, exact: bool = False) -> list[T]:
    """What `text` names among `cases`, each given after its suite's id and its own. Several suites may have it.

    It is an id or `suite/id`, readable or as the store hides it; else, unless `exact`, the start of an id.
    """
    found = [each for _, case, each in cases if case == text]
    found = found or [each for suite, case, each in cases if f"{suite}/{case}" == text]
    if not found and ids.may_be_made(text.rpartition("/")[2]):
        hidden = {suite: ids.hidden(text.removeprefix(f"{suite}/")) for suite in {each[0] for each in cases}}
        found = [each for suite, case, each in cases if ids.hidden(case) == hidden[suite]]
    if not (found or exact) and (begun := find(text, (case for _, case, _ in cases), "case")):
        found = [each for _, case, each in cases if case == begun]
    return found
