"""The store as a tree of files: where its links lead, and whether anything in it has changed."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from vibenb.errors import StoreError
from vibenb.store import files, journal
from vibenb.store.files import Marks as Marks
from vibenb.store.files import marks_of
from vibenb.store.root import Store

_Folder = tuple[str, list[os.DirEntry[str]]]
_REFERENCES = ("goldens", "rules", "baselines")


def require_within(store: Store, folder: Path) -> None:
    """Refuse a store of which any part is a link to somewhere outside `folder`."""
    for _ in _folders(store.folder, folder, journal.spare_folder(store)):
        pass


def store_marks(store: Store, within: Path) -> Marks:
    """They change when a file is added, removed, replaced or edited in place. No file is opened.

    The cache is left out, since merely reading may write to it.
    """
    cache = str(store.folder / "cache")
    folders = _folders(store.folder, within, journal.spare_folder(store))
    return marks_of(_files(each for each in folders if not each[0].startswith(cache)))


def revision_of(paths: Iterable[str | Path]) -> str:
    """Changes when any of these files does."""
    return revision(marks_of(paths))


def revision(marks: Marks) -> str:
    return files.stamp(os.fsencode("\n".join(marks)) + msgspec.json.encode(list(marks.values())))


def reference_marks(stores: Iterable[Store]) -> Marks:
    """Of the files that a run is held to: goldens, rules and baselines. It looks at every one."""
    areas = (store.folder / area for store in stores for area in _REFERENCES)
    return marks_of(_files(each for area in areas for each in _folders(area, Path(area.anchor))))


def note_step(marks: Marks, store: Store, step_id: str) -> None:
    """Bring `marks` up to date with a step that was just made, undone or redone, looking only at its files."""
    areas = tuple(f"{store.folder / area}{os.sep}" for area in _REFERENCES)
    paths = [path.replace("/", os.sep) for path in journal.paths_in(store, step_id)]
    paths = [path for path in paths if path.startswith(areas)]
    for path in paths:
        marks.pop(path, None)
    marks.update(marks_of(paths))


def _files(folders: Iterable[_Folder]) -> Iterator[str]:
    return (entry.path for _, entries in folders for entry in entries if not entry.is_dir())


def _folders(top: Path, within: Path, skipped: Path | None = None) -> Iterator[_Folder]:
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
            elif entry.is_dir(follow_symlinks=False) and entry.path != str(skipped):
                pending.append(entry.path)


def _target(path: str, within: Path) -> Path:
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(within):
        raise StoreError(
            f"{os.path.relpath(path, within)} is a link that leads outside {within}. "
            "Replace the link with a copy, or start JupyterLab in a folder that holds both."
        )
    return target
