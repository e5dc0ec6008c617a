"""Suites take turns at the process's one environment, so that each sees its own `env` and no other's."""

import contextlib
import contextvars
import os
import threading
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field

_RETRY = 0.01


@dataclass
class _Turn:
    """Suites that want the same settings share a turn."""

    settings: object = None
    holders: int = 0
    hidden: dict[str, str | None] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


asked_for: dict[str, str] = {}
"""Values of a `.env` file that the user's own code has loaded too. They are never unset."""
_turn = _Turn()
_inside = contextvars.ContextVar("inside a suite", default=False)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: vars(_turn).update(vars(_Turn())))


def current() -> dict[str, str]:
    """`os.environ`, without the `env` of a suite that is running beside the caller."""
    with _turn.lock:
        values = os.environ | ({} if _inside.get() else _turn.hidden)
    return {name: value for name, value in values.items() if value is not None}


@contextlib.asynccontextmanager
async def turn(env: Mapping[str, str], folders: object) -> AsyncIterator[None]:
    """Wait for suites with another `env`, or that import from other `folders`, to finish; then set `env`."""
    import asyncio

    if _inside.get():  # A suite's function runs this one, and would wait for itself.
        before = assign(env)
        try:
            yield
        finally:
            assign(before)
        return
    while not _take(env, folders):  # noqa: ASYNC110 - the suites may be on different loops
        await asyncio.sleep(_RETRY)
    token = _inside.set(True)
    try:
        yield
    finally:
        _give_back()
        _inside.reset(token)


def _take(env: Mapping[str, str], folders: object) -> bool:
    with _turn.lock:
        if not _turn.holders:
            _turn.settings, _turn.hidden = (env, folders), assign(env)
        elif _turn.settings != (env, folders):
            return False
        _turn.holders += 1
        return True


def _give_back() -> None:
    with _turn.lock:
        _turn.holders -= 1
        if not _turn.holders:
            assign(_turn.hidden)
            _turn.hidden = {}


def assign(values: Mapping[str, str | None]) -> dict[str, str | None]:
    """None unsets. Gives the values that were there."""
    before = {name: os.environ.get(name) for name in values}
    for name, value in values.items():
        if value is None:
            if name not in asked_for or before[name] != asked_for[name]:
                os.environ.pop(name, None)
        else:
            os.environ[name] = value
    return before
