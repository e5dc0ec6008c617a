"""Reading the folder that vibecheck keeps. It is never written to."""

import datetime as dt
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from vibenb.importers.foreign import Amount
from vibenb.store import files
from vibenb.values import ABSENT, Json

FOLDER = ".vibecheck"


class OldGolden(Struct):
    output: Json


class OldCost(Struct):
    total: Amount | None = None


class OldRun(Struct, rename="camel"):
    timestamp: dt.datetime
    output: Json
    duration_ms: Amount = 0
    cost: OldCost | None = None
    metadata: dict[str, Json] | None = None
    vars: dict[str, Json] | None = None
    inputs: Json = ABSENT


class OldRow(Struct):
    status: Literal["match", "changed", "missing", "new"]
    key: str
    golden: str = ""
    eval: str = ""


class OldSection(Struct, rename="camel"):
    label: str
    path: str
    golden_count: int
    eval_count: int
    rows: list[OldRow]


class OldDiff(Struct):
    sections: list[OldSection]
    summary: dict[Literal["matches", "changed", "missing", "new"], int]


class OldChange(Struct, rename="camel"):
    timestamp: dt.datetime
    dataset_id: str
    run_timestamp: dt.datetime
    worker: str = "default"
    inputs: Json = ABSENT
    vars: dict[str, Json] | None = None
    diff: OldDiff | None = None
    note: str | None = None
    metadata: dict[str, Json] | None = None


def datasets(folder: Path) -> Iterator[Path]:
    """Each `worker/dataset` folder. A worker may be called `changes`: the changes themselves are files."""
    for worker in files.names_in(folder, ""):
        if (folder / worker).is_dir():
            inside = (folder / worker / name for name in files.names_in(folder / worker, ""))
            yield from (dataset for dataset in inside if dataset.is_dir())


def golden_of(dataset: Path) -> Path | None:
    return path if (path := dataset / "golden.json").exists() else None


def runs_of(dataset: Path) -> list[Path]:
    return _json_in(dataset / "runs")


def changes_in(folder: Path) -> list[Path]:
    return _json_in(folder / "changes")


def time_of(path: Path, inside: dt.datetime) -> dt.datetime:
    """The time in the file's name, which vibecheck moves on when two clash; else the one inside it."""
    try:
        return dt.datetime.strptime(path.stem, "%Y-%m-%dT%H-%M-%S.%f%z")
    except ValueError:
        return inside


def _json_in(folder: Path) -> list[Path]:
    return [folder / f"{name}.json" for name in files.names_in(folder, ".json")]
