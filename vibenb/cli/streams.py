"""Stdout and stderr, such that a reader who leaves early costs no answer, no report file and no verdict."""

import io
import os
import sys
from typing import Any

from vibenb.errors import StoreError


class _Output(io.FileIO):
    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError as error:
            _discard(self.fileno())
            if self.fileno() == 1 and not isinstance(error, BrokenPipeError):
                raise StoreError(f"Cannot write to stdout: {error.strerror}. Send it elsewhere.") from None
            return super().write(content)


def prepare() -> None:
    """Both write UTF-8, whatever the locale, and drop what nobody reads."""
    for number, name in enumerate(("stdout", "stderr"), 1):
        stream = getattr(sys, name)
        if stream is None:
            _discard(number)
        if stream is None or sys.platform != "win32":  # A Windows console has a stream of its own kind.
            stream = io.TextIOWrapper(io.BufferedWriter(_Output(number, "w", closefd=False)))
            setattr(sys, name, stream)
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)


def _discard(number: int) -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    if nowhere != number:
        os.dup2(nowhere, number)
        os.close(nowhere)
