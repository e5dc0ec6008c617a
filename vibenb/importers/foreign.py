"""What the importers share: what is asked for, what was done, and reading another tool's JSON."""

import datetime as dt
import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from vibenb.errors import StoreError
from vibenb.store import files
from vibenb.values import Json, to_json


@dataclass(frozen=True)
class Wishes:
    names: Mapping[str, str]
    """The suite for each worker or test whose id is another one here."""
    force: bool = False
    """Replace goldens and baselines of ours that differ."""
    dry_run: bool = False
    baseline: Path | None = None
    """One baseline file in place of the store's."""


@dataclass
class Imported:
    source: Path
    added: Counter[str] = field(default_factory=Counter)
    known: Counter[str] = field(default_factory=Counter)
    """Both by noun: what is new here, and what was here already."""
    kept: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    replaced: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Both by noun: the cases whose record of ours differs from the old tool's."""
    notes: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
    undoable: bool = False

    def wants(self, noun: str, name: str, wishes: Wishes, *, exists: bool, same: bool = True) -> bool:
        """Count a record, and say whether it is to be written."""
        if not exists:
            self.added[noun] += 1
        elif same:
            self.known[noun] += 1
        else:
            (self.replaced if wishes.force else self.kept)[noun].append(name)
        return not wishes.dry_run and (not exists or (wishes.force and not same))


T = TypeVar("T")
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e15)]
"""A cost or a duration. The bounds keep out NaN and infinity, which our own files cannot hold."""


def load(path: Path) -> Json:
    content = files.read_bytes(path)
    if content is None:
        raise StoreError(f"There is no file {path}. Check its name.")
    return parse(content, str(path))


def parse(content: bytes, place: str) -> Json:
    """By the standard library, which takes the lone surrogates that JavaScript writes."""
    try:
        return to_json(json.loads(content))
    except (ValueError, RecursionError) as error:
        conflict = re.search(rb"^(<{7} |={7}\s*$|>{7} )", content, re.MULTILINE)
        raise _damaged(place, "it holds git conflict markers" if conflict else str(error)) from None


def convert(value: Json, kind: type[T], place: str | Path) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _damaged(str(place), str(error)) from None


def in_utc(time: dt.datetime) -> dt.datetime:
    """Both tools write UTC, so that is what a time with no zone means."""
    return time.astimezone(dt.UTC) if time.tzinfo else time.replace(tzinfo=dt.UTC)


def _damaged(place: str, cause: str) -> StoreError:
    return StoreError(f"{place} cannot be read: {cause}. Repair it or restore it from git.")
