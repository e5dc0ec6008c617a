"""Ids of runs, changes and undo steps: they sort by time, and a printed time finds them too."""

import datetime as dt
import functools
import os
import re
from collections.abc import Iterable

from vibenb.errors import UsageError
from vibenb.lazy_re import lazy
from vibenb.values import digest

_MADE_ID = lazy(r"[a-z0-9-]+-[0-9a-f]{10}(-\d+)?")


def hidden(case_id: str) -> str:
    """An id that may have been made from a case's input, as a digest with none of its words. Any other as it is.

    To tell whether a stored id and a case's id name one case, compare `hidden` of each.
    """
    return _hidden(case_id) if len(case_id) > 11 else case_id  # A made id ends in a dash and ten digits.


@functools.lru_cache(maxsize=2**14)  # Each pass over the cases asks several times.
def _hidden(case_id: str) -> str:
    return f"case-{digest(case_id)[:12]}" if _MADE_ID.fullmatch(case_id) else case_id


def hidden_within(text: str) -> str:
    return _MADE_ID.sub(lambda found: hidden(found[0]), text)


def is_hidden(stored_id: str) -> bool:
    return bool(re.fullmatch("case-[0-9a-f]{12}", stored_id))


def may_be_made(stored_id: str) -> bool:
    return is_hidden(hidden(stored_id))


def now() -> dt.datetime:
    return dt.datetime.now(dt.UTC)


def new_id(time: dt.datetime, salt: str | None = None) -> str:
    """`20270102-153000-123456ab`: UTC to the microsecond, and two characters against a clash."""
    return f"{time:%Y%m%d-%H%M%S-%f}{salt or os.urandom(1).hex()}"


def show_time(time: dt.datetime) -> str:
    return f"{time.astimezone(dt.UTC):%Y-%m-%d %H:%M:%S}"


def iso_time(time: dt.datetime) -> str:
    """`2027-01-02T15:30:00.123Z`, which is exact enough to tell runs apart."""
    return time.astimezone(dt.UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def starting(text: str, ids: Iterable[str]) -> list[str]:
    """The ids that `text` starts, be it written as an id or as a time."""
    wanted = re.sub(r"[-:. TZ]", "", text.removesuffix("UTC").removesuffix("+00:00"))
    return sorted({each for each in ids if wanted and each.replace("-", "").startswith(wanted)})


def match(text: str, ids: Iterable[str], noun: str, listing: str) -> str:
    found = starting(text, ids)
    if not found:
        raise UsageError(f"No {noun} matches {text!r}. List them with: {listing}")
    if len(found) > 1:
        raise UsageError(f"{text!r} matches {len(found)} {noun}s. Give more of one: {', '.join(found[-5:])}")
    return found[0]
