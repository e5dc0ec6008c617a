"""Requests that belong to no sample: those of imports, of a notebook's other cells, and of long-lived threads."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from vibenb.engine.capture.listener import Capture, offline, under_way
from vibenb.store import journal
from vibenb.tracing import Decision, HttpRequest, Outcome, Refusal, listening, placeholder_keys

_SDKS = ("openai", "anthropic", "google.genai", "botocore")


class _Setup:
    """Hears the code that runs before the samples, when no model may be called."""

    def __init__(self, *, replay: bool) -> None:
        self._replay = replay

    def before(self, request: HttpRequest) -> Decision:
        if request.call:
            flag = "--replay" if self._replay else "--dry-run"
            return Refusal(
                f"{flag} calls no model, so {request} was refused. Only the calls of a suite's own function are "
                "recorded and counted. Make this one there, directly or in a @vibenb.step(record=True)."
            )
        return Refusal(offline(request)) if self._replay and not request.on_this_machine else None

    def after(self, request: HttpRequest, outcome: Outcome) -> None:
        """No model call is let go."""


class _Strays:
    """Hears threads that no sample started, such as a queue's worker. With one sample under way, they work for it."""

    def __init__(self, *, replay: bool) -> None:
        self._replay = replay
        self._owners: dict[HttpRequest, Capture] = {}

    @property
    def step(self) -> Any:
        captures = self._captures()
        return captures[0].step if len(captures) == 1 else None

    def before(self, request: HttpRequest) -> Decision | Future[Decision]:
        captures = self._captures()
        if not (captures and request.call):  # A library's telemetry decides no sample.
            return _Setup(replay=True).before(request) if self._replay and not _is_other_cell() else None
        for capture in captures if len(captures) > 1 else ():
            capture.heard.unseen = True
            if self._replay:
                capture.refuse(
                    f"{request} came from a thread that no sample started, so its recording cannot be found. "
                    "Set `concurrency: 1`, and record it again with: nbvibe run --record"
                )
        self._owners[request] = captures[-1]
        return captures[-1].before(request, traced=len(captures) == 1)

    def after(self, request: HttpRequest, outcome: Outcome) -> None:
        self._owners.pop(request).after(request, outcome)

    def _captures(self) -> list[Capture]:
        return [] if _is_other_cell() else list(under_way)


def _is_other_cell() -> bool:
    """A notebook's user may run other cells while a suite runs in the background."""
    return threading.current_thread() is threading.main_thread() and not journal.running_as_ci()


@contextlib.contextmanager
def setting_up(*, replay: bool, everywhere: bool = False) -> Iterator[None]:
    """For a replay or a dry run, while the user's code is imported or, `everywhere`, while a notebook is executed."""
    with _keys(replay), listening(_Setup(replay=replay), fallback=everywhere):
        yield


@contextlib.contextmanager
def sampling(*, replay: bool) -> Iterator[None]:
    """While samples are taken. The calls of vibenb's own providers are counted already, and are left alone."""
    if not replay and any(name in sys.modules for name in _SDKS):
        # Or the first sample's time would include loading the prices.
        from genai_prices.data_snapshot import get_snapshot

        get_snapshot()
    with _keys(replay), listening(_Strays(replay=replay), fallback=True), listening(None):
        yield


def _keys(replay: bool) -> contextlib.AbstractContextManager[None]:
    return placeholder_keys() if replay else contextlib.nullcontext()
