"""Finding, checking and creating a project's store."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vibenb.errors import UsageError
from vibenb.store import files

FOLDER = ".vibenb"
_MARKER = "store.json"
_OWN_FILES = {
    ".gitignore": b"/runs/\n/cache/\n/undo/\n*.tmp\n",
    _MARKER: files.encode(files.Versioned(format=files.FORMAT)),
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
    refusal: str = field(default="", repr=False)
    """Why nothing may be written, where it only stands in for a store that was not found."""

    @classmethod
    def near(cls, folder: Path) -> "Store":
        """The store that serves `folder`. It need not exist yet; one from a newer vibenb is refused."""
        store = cls(find_root(folder))
        store._format()
        return store

    @cached_property
    def folder(self) -> Path:
        return self.root / FOLDER

    def create(self, *, upgrade: bool = False) -> None:
        """Before writing what is committed. `upgrade`, which no mere run asks, also raises the store's format."""
        self._require_writable()
        for name, content in _OWN_FILES.items():
            if not (self.folder / name).exists():
                files.replace(self.folder / name, content)
        if upgrade and self._format() < files.FORMAT:
            files.replace(self.folder / _MARKER, _OWN_FILES[_MARKER])

    def local(self, area: str) -> Path:
        """A folder for what stays on this machine. It ignores itself, so making it leaves nothing to commit."""
        self._require_writable()
        if not (ignore := self.folder / area / ".gitignore").exists():
            files.replace(ignore, b"*\n", durable=False)
        return ignore.parent

    def _require_writable(self) -> None:
        if self.refusal:
            raise UsageError(self.refusal)

    def contents(self) -> list[Path]:
        """Its own files and its areas."""
        return [*(self.folder / name for name in _OWN_FILES), *self.folder.glob("*/")]

    def relative(self, path: Path) -> str:
        """A path as it is stored: from the root, so that it holds on every machine."""
        path = path.resolve()
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else path.name

    def _format(self) -> int:
        marker = self.folder / _MARKER
        content = files.read_bytes(marker)
        return files.FORMAT if content is None else files.decode(content, files.Versioned, marker).format
