"""A folder of one suite's records, a file each, so that branches which touch different ones merge."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from vibenb.errors import StoreError
from vibenb.store import files
from vibenb.store.journal import Edit
from vibenb.store.root import Store


class Shelved(files.Versioned, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    area: ClassVar[str]
    suite: str
    case: str

    @property
    def key(self) -> str:
        """What the file is named after."""
        return self.case


R = TypeVar("R", bound=Shelved)


class Shelf(Generic[R]):
    def __init__(self, store: Store, kind: type[R], suite: str) -> None:
        self._kind = kind
        self._folder = f"{store.folder / kind.area / files.file_name(suite)}{os.sep}"

    def path(self, key: str) -> str:
        return f"{self._folder}{files.file_name(key)}.json"

    def names(self) -> list[str]:
        """The files' names, without reading them."""
        return files.names_in(self._folder, ".json")

    def read(self, key: str) -> tuple[R | None, str]:
        """The record, if there is one, and the stamp of its file."""
        path = self.path(key)
        content = files.read_bytes(path)
        return None if content is None else files.decode(content, self._kind, path), files.stamp(content)

    def __iter__(self) -> Iterator[R]:
        for name in self.names():
            path = f"{self._folder}{name}.json"
            if (content := files.read_bytes(path)) is None:
                continue
            record = files.decode(content, self._kind, path)
            if files.file_name(record.key) != name:
                raise StoreError(
                    f"{path} says that it belongs to {record.key!r}. "
                    f"Correct that, or rename the file to {files.file_name(record.key)}.json."
                )
            yield record

    def write(self, record: R) -> None:
        """For records that need no undo."""
        files.replace(Path(self.path(record.key)), files.encode(record), durable=False)

    def put(self, record: R, expected: str | None = None) -> Edit:
        return Edit(self.path(record.key), files.encode(record), expected)

    def remove(self, key: str, expected: str | None = None) -> Edit:
        return Edit(self.path(key), None, expected)


def suites_with(store: Store, kind: type[Shelved]) -> list[str]:
    """The ids of the suites that have any record of this kind."""
    suites = []
    for folder in sorted((store.folder / kind.area).glob("*/")):
        for name in files.names_in(folder, ".json")[:1]:
            path = folder / f"{name}.json"
            suites.append(files.decode(files.read_bytes(path) or b"", kind, path).suite)
    return suites
