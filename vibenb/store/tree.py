"""The store as a tree of files: where its links lead, and whether anything in it has changed."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from vibenb.errors import StoreError
from vibenb.store import files
from vibenb.store.root import Store


def require_within(store: Store, folder: Path) -> None:
    """Refuse a store of which any part is a link to somewhere outside `folder`."""
    for _ in _entries(store, folder):
        pass


def revision(store: Store, within: Path) -> str:
    """Changes whenever a stored file does. The cache is left out, since merely reading may write to it."""
    cache, marks = str(store.folder / "cache"), []
    for entry in _entries(store, within):
        if not entry.path.startswith(cache):
            with contextlib.suppress(OSError):
                found = entry.stat()
                marks.append(f"{found.st_ino} {found.st_mtime_ns} {found.st_size}")
    return files.stamp(" ".join(marks).encode())


def _entries(store: Store, within: Path) -> Iterator[os.DirEntry[str]]:
    """Every file."""
    followed = {_target(str(store.folder), within)}
    pending = [str(store.folder)]
    while pending:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    if (target := _target(entry.path, within)) in followed:
                        continue
                    followed.add(target)
                if entry.is_dir():
                    pending.append(entry.path)
                else:
                    yield entry


def _target(path: str, within: Path) -> Path:
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(within):
        raise StoreError(
            f"{os.path.relpath(path, within)} is a link that leads outside {within}. "
            "Replace the link with a copy, or start JupyterLab in a folder that holds both."
        )
    return target
