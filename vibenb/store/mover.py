"""Putting the files of one step in place, each whole, and quickly where they are many."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

from msgspec import Struct

from vibenb.errors import ConflictError
from vibenb.store import files

_MANY: Final = 200
"""From this many files on, a step reuses spare ones."""
_VERY_MANY: Final = 1000
"""From this many on, a second thread takes half. Most of the time is the file system's, outside Python's lock."""
_SMALL: Final = 2**16
_BATCH, _BATCH_BYTES = 256, 2**20


class Move(Struct, gc=False):
    name: str
    """Its path within the store."""
    path: str
    old: bytes | None
    new: bytes | None
    """None is no file."""


class Mover:
    def __init__(self, spares: Path, total: int, began: int) -> None:
        """Each file was as its `old` at some time after `began`, in nanoseconds."""
        self._spares = f"{spares}{os.sep}" if total >= _MANY else ""
        self._total, self._began = total, began - files.CLOCK_SLACK * 10**9
        if self._spares:
            with contextlib.suppress(OSError):
                spares.mkdir()

    def move(self, moves: Iterable[Move]) -> None:
        """Once this has returned or raised, no more is written."""
        if self._total < _VERY_MANY:
            return self._move_each(moves, "new")
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as helper:
            for batch in _batches(moves):
                theirs = helper.submit(self._move_each, batch[1::2], "other")
                self._move_each(batch[::2], "new")
                theirs.result()
        return None

    def _move_each(self, moves: Iterable[Move], own_draft: str) -> None:
        for each in moves:
            self._require_unchanged(each)
            if each.new is None:
                with files.writing(each.path):
                    Path(each.path).unlink(missing_ok=True)
            elif not self._swapped(each, each.new, own_draft):
                files.replace(each.path, each.new, durable=False)

    def _require_unchanged(self, move: Move) -> None:
        """An editor or git takes no lock."""
        mark = files.mark_of(move.path)
        is_untouched = move.old is None if mark is None else max(mark[:2]) < self._began
        if not is_untouched and files.read_bytes(move.path) != move.old:
            raise changed_on_disk(move.name)

    def _swapped(self, move: Move, content: bytes, own_draft: str) -> bool:
        """Whether a spare file has served as the draft."""
        if not (spares := self._spares) or len(content) >= _SMALL:
            return False
        try:
            draft = (
                spares + own_draft
                if move.old is None
                else _spare(move.path, spares + files.stamp(move.name.encode()))
            )
            _overwrite(draft, content)
            os.replace(draft, move.path)  # noqa: PTH105 - a Path costs more than the call
        except FileNotFoundError:
            return False
        except OSError:  # The file system has no hard links, or no room to spare.
            self._spares = ""
            shutil.rmtree(spares, ignore_errors=True)
            return False
        return True


def changed_on_disk(name: str) -> ConflictError:
    return ConflictError(
        f"{name} changed on disk after it was shown, so nothing was written. Look at it again."
    )


def _batches(moves: Iterable[Move]) -> Iterator[list[Move]]:
    batch, size = [], 0
    for each in moves:
        batch.append(each)
        size += len(each.old or b"") + len(each.new or b"")
        if len(batch) == _BATCH or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _spare(path: str, spare: str) -> str:
    """Where to draft a file's new version. The old one is kept, as the draft of the version after that.

    Freeing a file's disk block can take ten times as long as all the rest. Each path has a spare of its own, so a
    reader that had just opened the old file can meet no other's content.
    """
    try:
        os.link(path, f"{spare}a")
        return f"{spare}b"
    except FileExistsError:
        os.link(path, f"{spare}b")
        return f"{spare}a"


def _overwrite(path: str, content: bytes) -> None:
    """Never through a link: a backup may share the file."""
    size = 0
    try:
        file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | files.BINARY, 0o666)
    except FileExistsError:
        size = (found := os.lstat(path)).st_size
        if not (stat.S_ISREG(found.st_mode) and found.st_nlink == 1):
            Path(path).unlink()
        file = os.open(path, os.O_WRONLY | os.O_CREAT | files.BINARY, 0o666)
    try:
        if os.write(file, content) < len(content):
            raise OSError("the disk is full")
        if size > len(content):
            os.ftruncate(file, len(content))
    finally:
        os.close(file)
