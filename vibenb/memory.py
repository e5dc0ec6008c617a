"""Keeping work on many values linear."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def bulk() -> Iterator[None]:
    """Pause the garbage collector, which otherwise takes most of the time of making many small objects.

    Only for loading or folding stored data. The user's code must never run under it: its cycles would pile up.
    """
    enabled = gc.isenabled()
    if enabled:
        gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def collect_rarely() -> None:
    """For a process that runs none of the user's code. Cases and samples are many, long-lived and free of cycles."""
    gc.set_threshold(200_000, 20, 100)
