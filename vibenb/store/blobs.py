"""Images, documents and other large bytes, each kept once under its SHA-256 digest and never in git."""

import hashlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from vibenb.errors import StoreError
from vibenb.store import files, runs
from vibenb.store.records import CaseInfo
from vibenb.store.root import Store

_CHUNK = 2**20


class StoredFile(NamedTuple):
    name: str
    media_type: str
    digest: str
    path: Path
    """It does not exist where the run was made on another machine, or has not reached this case."""


def files_of(store: Store, case: CaseInfo) -> list[StoredFile]:
    """The images and PDFs that a case's prompt or function was given, in order."""
    return [
        StoredFile(each.name, each.media_type, each.digest, _path(store, each.digest)) for each in case.files
    ]


def starting_with(store: Store, start: str) -> Path | None:
    """The blob whose digest begins as a marker says."""
    return next((store.folder / "blobs").glob(start + "[0-9a-f]" * (64 - len(start))), None)


def unnamed(store: Store, without: Collection[Path] = ()) -> set[Path]:
    """The blobs that no run names, apart from these run files. Raises if another cannot be read."""
    found = {path.name: path for path in (store.folder / "blobs").glob("[0-9a-f]" * 64)}
    for path in {runs.path_of(store, run) for run in runs.list_ids(store)}.difference(without):
        for line in runs.read_lines(path) if found else ():
            for file in line.files if isinstance(line, CaseInfo) else ():
                found.pop(file.digest, None)
    return set(found.values())


def put(store: Store, source: BinaryIO) -> str:
    """Keep the whole of a seekable file, a chunk at a time, and give its digest."""
    source.seek(0)
    digest: str = hashlib.file_digest(source, "sha256").hexdigest()  # type: ignore[call-overload]
    path = _path(store, digest)
    if not path.exists():
        store.local("blobs")
        source.seek(0)
        files.replace(path, _checked(source, digest, "A file changed while it was being stored. Try again."))
    return digest


def read(store: Store, digest: str) -> Iterator[bytes]:
    """The blob in chunks. Damage is raised after the last one."""
    path = _path(store, digest)
    try:
        with path.open("rb") as file:
            yield from _checked(file, digest, f"{path} is damaged. Delete it, and run the suite again.")
    except OSError as error:
        raise StoreError(
            f"Cannot read {path}: {error.strerror}. Run the suite again to restore it."
        ) from None


def _checked(source: BinaryIO, digest: str, mismatch: str) -> Iterator[bytes]:
    seen = hashlib.sha256()
    while chunk := source.read(_CHUNK):
        seen.update(chunk)
        yield chunk
    if seen.hexdigest() != digest:
        raise StoreError(mismatch)


def _path(store: Store, digest: str) -> Path:
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise StoreError(f"{digest!r} is not the digest of a stored file. Run the suite again.")
    return store.folder / "blobs" / digest
