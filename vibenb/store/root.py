"""Finding, checking and creating a project's store."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vibenb.store import files

FOLDER = ".vibenb"
_OWN_FILES = {
    ".gitignore": b"/runs/\n/cache/\n/undo/\n*.tmp\n",
    "store.json": files.encode(files.Versioned(format=files.FORMAT)),
}


def find_root(start: Path) -> Path:
    """The nearest folder with a store, no higher than the git root; else the git root; else `start`."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (folder / FOLDER).is_dir() or (folder / ".git").exists():
            return folder
    return start


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def near(cls, folder: Path) -> "Store":
        """The store that serves `folder`. It need not exist yet; one from a newer vibenb is refused."""
        store = cls(find_root(folder))
        marker = store.folder / "store.json"
        if (content := files.read_bytes(marker)) is not None:
            files.decode(content, files.Versioned, marker)
        return store

    @cached_property
    def folder(self) -> Path:
        return self.root / FOLDER

    def create(self) -> None:
        for name, content in _OWN_FILES.items():
            if not (self.folder / name).exists():
                files.replace(self.folder / name, content)

    def contents(self) -> list[Path]:
        """Its own files and its areas."""
        return [*(self.folder / name for name in _OWN_FILES), *self.folder.glob("*/")]

    def relative(self, path: Path) -> str:
        """A path as it is stored: from the root, so that it holds on every machine."""
        path = path.resolve()
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else path.name
