"""Noted experiments: a file each, so that branches merge."""

import datetime as dt
from pathlib import Path
from typing import Literal

from msgspec import Struct

from vibenb.outcome import Counts
from vibenb.store import files
from vibenb.store.root import Store
from vibenb.values import ABSENT, Json


class Altered(Struct, omit_defaults=True):
    """One difference, with its whole values. A side that is absent is left out."""

    kind: Literal["changed", "missing", "new", "moved"]
    path: str
    golden: Json = ABSENT
    output: Json = ABSENT


class Section(Struct, omit_defaults=True):
    """A field at the top, or a place that the schema labels."""

    label: str
    path: str
    golden_count: int
    output_count: int
    """Items in a list or fields in an object; otherwise 1, or 0 if it is absent."""
    differences: list[Altered] = []


class StoredDiff(Struct):
    counts: Counts
    sections: list[Section]


class NotedChange(files.Versioned, kw_only=True, omit_defaults=True):
    id: str
    time: dt.datetime
    suite: str
    case: str
    run: str
    run_time: dt.datetime
    note: str = ""
    variables: dict[str, Json] = {}
    """Those that the run overrode."""
    target: str = ""
    input: Json = ABSENT
    meta: dict[str, Json] = {}
    diff: StoredDiff | None = None
    """None if the case had no golden."""
    sweep: dict[str, list[str]] = {}
    """The other cases by verdict, if they were swept before it was saved."""


def path_of(store: Store, change_id: str) -> Path:
    return store.folder / "changes" / f"{change_id}.json"


def list_ids(store: Store) -> list[str]:
    """Oldest first."""
    return files.names_in(store.folder / "changes", ".json")


def read(store: Store, change_id: str) -> NotedChange:
    path = path_of(store, change_id)
    return files.decode(files.read_bytes(path) or b"", NotedChange, path)


def write(store: Store, change: NotedChange) -> None:
    store.create()
    files.replace(path_of(store, change.id), files.encode(change))
