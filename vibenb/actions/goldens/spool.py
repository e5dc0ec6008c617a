"""Rows that wait in a temporary file, so that any number fits in memory."""

import contextlib
import marshal
import tempfile
import weakref
from collections.abc import Iterator
from typing import IO, Any, Final

from vibenb.store import files
from vibenb.store.root import Store

_IN_MEMORY: Final = 2**20
_SIZE: Final = 8
"""So many bytes before each batch hold its length."""


class Spool:
    """Add batches of tuples of plain values, then read the rows back, as often as needed."""

    def __init__(self, store: Store) -> None:
        self.rows = 0
        self._folder = store.folder  # The system's temporary folder may itself be in memory.
        self._file = tempfile.SpooledTemporaryFile(  # noqa: SIM115
            _IN_MEMORY, dir=str(store.folder) if store.folder.is_dir() else None
        )
        self.close = weakref.finalize(self, _close, self._file)

    def add(self, rows: list[tuple[Any, ...]]) -> int:
        """Gives how many bytes they take."""
        batch = marshal.dumps(rows)
        self.rows += len(rows)
        try:
            return self._file.write(len(batch).to_bytes(_SIZE) + batch)
        except OSError:
            with files.writing(self._folder):
                raise

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        with files.writing(self._folder):
            self._file.seek(0)
        while size := self._file.read(_SIZE):
            yield from marshal.loads(self._file.read(int.from_bytes(size)))


def _close(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # On a full disk, closing fails again.
        file.close()
