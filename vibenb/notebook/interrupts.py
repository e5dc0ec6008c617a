"""The kernel's Interrupt, for runs that go on while no cell is executing. An idle kernel ignores it."""

import asyncio
import contextlib
import signal
from collections.abc import Callable, Iterator

from IPython import get_ipython

from vibenb.engine.tasks import TICK

_stops: list[Callable[[], None]] = []


@contextlib.contextmanager
def calling(stop: Callable[[], None]) -> Iterator[None]:
    """Within this, Interrupt calls `stop`. Any thread may enter it."""
    _stops.append(stop)
    if kernel := getattr(get_ipython(), "kernel", None):
        kernel.io_loop.add_callback(_listen)  # Only the main thread can set a signal's handler.
    try:
        yield
    finally:
        _stops.remove(stop)


async def _listen() -> None:
    """While the kernel executes a cell the signal is the cell's, and afterwards it may be ignored again."""
    while _stops:
        if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
            signal.signal(signal.SIGINT, _stop_all)
        await asyncio.sleep(TICK)
    if signal.getsignal(signal.SIGINT) is _stop_all:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _stop_all(number: int, frame: object) -> None:
    for stop in list(_stops):
        stop()
