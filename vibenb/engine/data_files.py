"""The data files that a function's code or cases name, such as a prompt. An edit of one outdates its answers."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Final

from vibenb.lazy_re import lazy
from vibenb.store import files
from vibenb.store.records import CaseInfo, Data, SuiteInfo
from vibenb.store.root import Store

if TYPE_CHECKING:
    from vibenb.spec.user_code.digests import Reach

_LARGEST_READ: Final = 2**22
_FILE_NAME: Final = lazy(r"[^\n]{1,245}\.[A-Za-z]\w{0,8}")


def data_digest(path: Path) -> str:
    """A large file is known by its size and time. Empty for one that cannot be read."""
    try:
        stat = path.stat()
        if stat.st_size > _LARGEST_READ:
            return f"{stat.st_size} {stat.st_mtime_ns}"
        return files.stamp(path.read_bytes().replace(b"\r\n", b"\n"))
    except OSError:
        return ""


def file_names_in(case: CaseInfo) -> Iterator[str]:
    values = (case.input, *case.own.get("variables", {}).values())
    inner = (each for value in values for each in (value.values() if type(value) is dict else [value]))
    return (each for each in inner if type(each) is str and _FILE_NAME.fullmatch(each))


class DataFiles:
    """They are read when this is made, before the code runs."""

    def __init__(
        self, info: SuiteInfo, store: Store, folder: Path, code: Iterable["Reach"], cases: Iterable[CaseInfo]
    ) -> None:
        from vibenb.spec.user_code.named_files import named_by

        self._info, self._store = info, store
        variables = [each for each in info.variables.values() if type(each) is str]
        shared = set(
            filter(None, (self._name(path) for each in code for path in named_by(each, folder, variables)))
        )
        texts = {text for case in cases for text in file_names_in(case)}
        named = {text: self._name(folder / text) for text in texts if os.path.isfile(folder / text)}  # noqa: PTH113 (it may be too long)
        self._inputs = {text: name for text, name in named.items() if name and name not in shared}
        self._digests = {name: data_digest(store.root / name) for name in {*shared, *self._inputs.values()}}

    def at_the_end(self) -> list[Data]:
        """For the run file. One that has changed is taken to be written by the code, as a log is, and is left out."""
        root = self._store.root
        kept = {
            name: then for name, then in sorted(self._digests.items()) if data_digest(root / name) == then
        }
        if not kept:
            return []
        sources = {
            "data": kept,
            "inputs": {text: name for text, name in self._inputs.items() if name in kept},
        }
        self._info.sources |= sources
        return [Data(part=self._info.part, sources=sources)]

    def _name(self, path: Path) -> str:
        """Empty for one outside the project, for a hidden one such as `.env`, and for the suite's own files."""
        if not path.resolve().is_relative_to(self._store.root):
            return ""
        name, info = self._store.relative(path), self._info
        is_own = name in (info.file, info.table) or name.startswith(f"{info.table}/")
        return "" if is_own or "/." in f"/{name}" else name
