"""Reading a JSON file that another tool wrote."""

import datetime as dt
import json
import re
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from vibenb.errors import StoreError
from vibenb.store import files
from vibenb.values import Json, to_json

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
