"""How far a bulk edit has come, for whichever door asked for it."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final, TypeVar

T = TypeVar("T")
Listener = Callable[[str, int, int], None]
"""Hears what is being done, for how many so far, and of how many."""

_MANY: Final = 200
_EVERY: Final = 0.1
_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


@contextmanager
def reported_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def counted(doing: str, items: Iterable[T], total: int) -> Iterator[T]:
    """The items. Many are reported at once, a few only if they turn out to be slow. The last report is of all."""
    listener, due = _listener.get(), 0.0 if total >= _MANY else time.monotonic() + 5 * _EVERY
    reported = False
    try:
        for done, item in enumerate(items):
            if listener and (now := time.monotonic()) >= due:
                listener(doing, done, total)
                reported, due = True, now + _EVERY
            yield item
    finally:
        if listener and reported:
            listener(doing, total, total)
