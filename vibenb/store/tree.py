"""The store as a tree of files: where its links lead, and whether anything in it has changed."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from vibenb.errors import StoreError
from vibenb.store import files
from vibenb.store.root import Store

_Folder = tuple[str, list[os.DirEntry[str]]]


def require_within(store: Store, folder: Path) -> None:
    """Refuse a store of which any part is a link to somewhere outside `folder`."""
    for _ in _folders(store.folder, folder):
        pass


def revision(store: Store, within: Path) -> str:
    """Changes when a file is added, removed or replaced, as vibenb and git do it, at no cost per file.

    The cache is left out, since merely reading may write to it.
    """
    cache = str(store.folder / "cache")
    return _stamp(each for each in _folders(store.folder, within) if not each[0].startswith(cache))


def references_revision(store: Store) -> str:
    """The same, of only what a run is held to: goldens, rules and baselines."""
    anywhere, areas = Path(store.folder.anchor), ("goldens", "rules", "baselines")
    return _stamp(each for area in areas for each in _folders(store.folder / area, anywhere))


def _stamp(folders: Iterable[_Folder]) -> str:
    marks = [
        (Path(folder).stat().st_mtime_ns, sum(entry.inode() for entry in entries))
        for folder, entries in folders
    ]
    return files.stamp(repr(marks).encode())


def _folders(top: Path, within: Path) -> Iterator[_Folder]:
    followed = {_target(str(top), within)}
    pending = [str(top)]
    while pending:
        try:
            entries = list(os.scandir(folder := pending.pop()))
        except (FileNotFoundError, NotADirectoryError):
            continue
        yield folder, entries
        for entry in entries:
            if entry.is_symlink() and (target := _target(entry.path, within)) not in followed:
                followed.add(target)
                pending.append(entry.path)
            elif entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)


def _target(path: str, within: Path) -> Path:
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(within):
        raise StoreError(
            f"{os.path.relpath(path, within)} is a link that leads outside {within}. "
            "Replace the link with a copy, or start JupyterLab in a folder that holds both."
        )
    return target
