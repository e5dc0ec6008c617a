"""Where each suite that has goldens or a baseline is written, so that its absence, or a namesake, is noticed."""

from pathlib import Path

from vibenb.store import files
from vibenb.store.journal import Edit
from vibenb.store.root import Store


class Home(files.Versioned, kw_only=True):
    suite: str
    file: str
    """From the store's root. Empty for a suite that is made in Python."""


def path_of(store: Store, suite: str) -> Path:
    return store.folder / "homes" / f"{files.file_name(suite)}.json"


def read(store: Store, suite: str) -> Home | None:
    path = path_of(store, suite)
    content = files.read_bytes(path)
    return None if content is None else files.decode(content, Home, path)


def put(store: Store, suite: str, file: str) -> Edit:
    return Edit(str(path_of(store, suite)), files.encode(Home(format=files.FORMAT, suite=suite, file=file)))


def remove(store: Store, suite: str) -> Edit:
    return Edit(str(path_of(store, suite)), None)
