"""Verdicts that the review queue has worked out before. Losing this file costs only time."""

import contextlib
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


def write(store: Store, suite: str, verdicts: dict[str, Verdict]) -> None:
    with contextlib.suppress(StoreError, UsageError):
        store.local("cache")
        files.replace(_path(store, suite), msgspec.json.encode(verdicts), durable=False)


def _path(store: Store, suite: str) -> Path:
    return store.folder / "cache" / f"verdicts-{files.FORMAT}" / f"{files.file_name(suite)}.json"
