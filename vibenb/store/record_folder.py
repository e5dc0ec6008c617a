"""A folder of one suite's records, a file each, so that branches which touch different ones merge."""

import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from vibenb.errors import StoreError
from vibenb.store import files, ids
from vibenb.store.journal import Edit
from vibenb.store.root import Store


class CaseRecord(files.Versioned, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    area: ClassVar[str]
    suite: str
    case: str
    """The case's id, or `ids.hidden` of one that was made from its input."""

    @property
    def key(self) -> str:
        """What the file is named after."""
        return self.case

    def encoded(self) -> bytes:
        """Under a hidden id it is indented unlike format 1, whose file had another name.

        Git would else pair old and new files by their likeness, and merge a branch's edit into another case's.
        """
        return files.encode(self, indent=4 if ids.is_hidden(self.case) else 2)


R = TypeVar("R", bound=CaseRecord)


class RecordFolder(Generic[R]):
    def __init__(self, store: Store, kind: type[R], suite: str) -> None:
        self._kind = kind
        self._folder = f"{store.folder / kind.area / files.file_name(suite)}{os.sep}"

    def path(self, key: str) -> str:
        """A made id is stored hidden, except by format 1, so either file may be the case's."""
        if (hidden := ids.hidden(key)) != key and os.path.exists(path := self._own_path(hidden)):  # noqa: PTH110
            return path
        return self._own_path(key)

    def _own_path(self, key: str) -> str:
        return f"{self._folder}{files.file_name(key)}.json"

    def names(self) -> list[str]:
        """The files' names, without reading them."""
        return files.names_in(self._folder, ".json")

    def read(self, key: str) -> tuple[R | None, str]:
        """The record, if there is one, and the stamp of its file."""
        content = files.read_bytes(path := self._own_path(hidden := ids.hidden(key)))
        if content is None and hidden != key:
            content = files.read_bytes(path := self._own_path(key))
        return None if content is None else files.decode(content, self._kind, path), files.stamp(content)

    def doubles(self) -> Iterator[tuple[str, str]]:
        """The paths of each case that has a file of format 1 beside a later one, as a merge may leave them."""
        names = set(self.names())
        for name in sorted(names):
            if (hidden := ids.hidden(name)) != name and hidden in names:
                yield self._own_path(name), self._own_path(hidden)

    def read_named(self, name: str) -> R | None:
        """The record in the file of this name, as `names` gives it."""
        path = f"{self._folder}{name}.json"
        if (content := files.read_bytes(path)) is None:
            return None
        record = files.decode(content, self._kind, path)
        if files.file_name(record.key) != name:
            raise StoreError(
                f"{path} says that it belongs to {record.key!r}. "
                f"Correct that, or rename the file to {files.file_name(record.key)}.json."
            )
        return record

    def __iter__(self) -> Iterator[R]:
        return (record for name in self.names() if (record := self.read_named(name)))

    def readable(self, problems: list[str], names: Iterable[str] | None = None) -> Iterator[R]:
        """All the records, or those in the named files. What is wrong with a file is added to `problems`."""
        for name in self.names() if names is None else names:
            try:
                if record := self.read_named(name):
                    yield record
            except StoreError as error:
                problems.append(str(error))

    def touched(self, known: files.Marks | None = None) -> dict[str, int]:
        """When each file was last written or put in place, in nanoseconds, by name. `known` were just looked at."""
        touched = {}
        for name in self.names():
            path = f"{self._folder}{name}.json"
            if mark := (known and known.get(path)) or files.mark_of(path):
                touched[name] = max(mark[0], mark[1])
        return touched

    def touched_at(self, key: str) -> int:
        """As `touched`, for one record; 0 if there is none."""
        return max(mark[0], mark[1]) if (mark := files.mark_of(self.path(key))) else 0

    def write(self, record: R, replaces: str) -> None:
        """For records that need no undo. `replaces` is the key of the file that it takes the place of."""
        for edit in self.replace(replaces, record):
            if edit.content is None:
                with files.writing(edit.path):
                    Path(edit.path).unlink(missing_ok=True)
            else:
                files.replace(edit.path, edit.content, durable=False)

    def put(self, record: R, expected: str | None = None) -> Edit:
        record.format = files.FORMAT
        return Edit(self._own_path(record.key), record.encoded(), expected)

    def replace(self, key: str, record: R, expected: str | None = None) -> list[Edit]:
        """Put `record` in the place of the one that `key` finds, whose file may have another name."""
        is_new = expected == ""
        if is_new or ids.hidden(key) == key == record.key or self.path(key) == self._own_path(record.key):
            return [self.put(record, expected)]
        return [self.put(record, None if expected is None else ""), self.remove(key, expected)]

    def remove(self, key: str, expected: str | None = None) -> Edit:
        return Edit(self.path(key), None, expected)


def name_among(case_id: str, names: Container[str]) -> str:
    """Which of a folder's file names is this case's; empty for none."""
    if (hidden := ids.hidden(case_id)) != case_id and hidden in names:
        return hidden
    return name if (name := files.file_name(case_id)) in names else ""


def suites_with(store: Store, kind: type[CaseRecord]) -> list[str]:
    """The ids of the suites that have any record of this kind."""
    suites = []
    for folder in sorted((store.folder / kind.area).glob("*/")):
        for name in files.names_in(folder, ".json")[:1]:
            path = folder / f"{name}.json"
            # Only a name that had to be made safe differs from the suite's id.
            plain = files.file_name(folder.name) == folder.name
            suites.append(
                folder.name if plain else files.decode(files.read_bytes(path) or b"", kind, path).suite
            )
    return suites
