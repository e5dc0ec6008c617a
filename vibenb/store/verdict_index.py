"""Verdicts that the review queue has worked out before. Losing this file costs only time."""

import contextlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec

from vibenb.errors import StoreError, UsageError
from vibenb.store import files
from vibenb.store.history import Status
from vibenb.store.root import Store

Standing = Status | Literal["outdated"]
"""A case's status today, where its latest answer may be out of date."""


class Verdict(msgspec.Struct, array_like=True, frozen=True, gc=False):
    basis: str
    """The run, golden and rules that it was drawn from."""
    status: Status
    detail: str
    overall: Standing
    """The case's status by all its checks, the baseline aside."""


def read(store: Store, suite: str) -> dict[str, Verdict]:
    try:
        return files.decode(files.read_bytes(_path(store, suite)) or b"{}", dict[str, Verdict], "")
    except StoreError:
        return {}


def write(store: Store, suite: str, verdicts: Iterable[tuple[str, Verdict]]) -> None:
    """They are taken a thousand at a time."""
    with contextlib.suppress(StoreError, UsageError):
        store.local("cache")
        files.replace(_path(store, suite), _as_object(iter(verdicts)), durable=False)


def _as_object(verdicts: Iterator[tuple[str, Verdict]]) -> Iterator[bytes]:
    yield b"{"
    comma = b""
    while some := dict(islice(verdicts, 1000)):
        yield comma + msgspec.json.encode(some)[1:-1]
        comma = b","
    yield b"}"


def _path(store: Store, suite: str) -> Path:
    return store.folder / "cache" / f"verdicts-{files.FORMAT}" / f"{files.file_name(suite)}.json"
