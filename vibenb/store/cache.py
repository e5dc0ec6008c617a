"""Models' answers, kept for an identical request to reuse."""

import contextlib
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar

import msgspec

from vibenb.errors import StoreError
from vibenb.store.root import Store

if TYPE_CHECKING:
    import sqlite3

T = TypeVar("T")
_TABLE = "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, stored REAL, answer BLOB)"


class Cache:
    """Writes go in batches; until then each answer is safe in its run file."""

    def __init__(self, store: Store) -> None:
        self._store, self._path = store, store.folder / "cache" / "answers-1.sqlite"
        self._connection: sqlite3.Connection | None = None
        self._pending: list[tuple[str, float, bytes]] = []
        self._started, self._lock = time.time(), threading.RLock()

    def get(self, key: str, series: str = "", *, kind: type[T]) -> T | None:
        row = self._select("answer", key, series)
        return None if row is None else msgspec.json.decode(row[0], type=kind)

    def has(self, key: str, series: str = "") -> bool:
        return self._select("''", key, series) is not None

    def start_afresh(self, series: str) -> None:
        """From now on, no answer of this series that was stored before this run is given."""
        with self._lock:
            self._pending.append((series, self._started, b""))

    def put(self, key: str, answer: object) -> None:
        with self._lock:
            self._pending.append((key, time.time(), msgspec.json.encode(answer)))

    def flush(self) -> None:
        with self._lock:
            pending, self._pending = self._pending, []
        if pending:
            with self._open() as connection, connection:
                connection.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", pending)

    def trim(self, before: float, *, preview: bool) -> int:
        """Count the answers stored before a Unix time and, unless previewing, drop them."""
        if not self._path.exists():
            return 0
        with self._open() as connection:
            (count,) = connection.execute(
                "SELECT count(*) FROM answers WHERE stored < ? AND length(answer)", (before,)
            ).fetchone()
            if count and not preview:
                with connection:
                    connection.execute("DELETE FROM answers WHERE stored < ?", (before,))
                connection.execute("VACUUM")
        return int(count)

    def close(self) -> None:
        try:
            self.flush()
        finally:
            with self._lock:
                if self._connection is not None:
                    self._connection.close()
                    self._connection = None

    def _select(self, column: str, key: str, series: str) -> tuple[bytes] | None:
        if self._connection is None and not self._path.exists():
            return None
        with self._open() as connection:
            row: tuple[bytes] | None = connection.execute(
                f"SELECT {column} FROM answers WHERE key = ? "
                "AND stored >= coalesce((SELECT stored FROM answers WHERE key = ?), 0)",
                (key, series),
            ).fetchone()
        return row

    @contextlib.contextmanager
    def _open(self) -> "Iterator[sqlite3.Connection]":
        import sqlite3

        try:
            with self._lock:  # The user's code looks up its calls from its own threads.
                if self._connection is None:
                    self._store.local("cache")
                    self._connection = sqlite3.connect(self._path, timeout=60, check_same_thread=False)
                    self._connection.execute("PRAGMA synchronous = OFF")
                    self._connection.execute(_TABLE)
                yield self._connection
        except (OSError, sqlite3.Error) as error:
            raise StoreError(
                f"The answer cache {self._path} cannot be used: {error}. Check the disk's space and permissions; "
                "if the file is damaged, delete it: every answer is also in its run file."
            ) from None
