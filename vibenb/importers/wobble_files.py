"""Reading wobble's baseline and history. They are never written to."""

import datetime as dt
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from vibenb.errors import StoreError
from vibenb.importers import foreign
from vibenb.store import files

FOLDER, BASELINE, HISTORY = ".wobble", "baseline.json", "history.jsonl"


class Tally(Struct, rename="camel", kw_only=True):
    """The oldest files say only whether a check passed."""

    eval_type: str
    pass_count: Annotated[int, Meta(ge=0)] | None = None
    total_runs: Annotated[int, Meta(ge=1)] | None = None
    passed: bool | None = None

    def __post_init__(self) -> None:
        if (self.pass_count is None) != (self.total_runs is None) or self.pass_count is self.passed is None:
            raise ValueError("it needs `passCount` and `totalRuns`, or `passed`")
        if self.passes > self.total:
            raise ValueError("`passCount` is above `totalRuns`")

    @property
    def passes(self) -> int:
        return int(bool(self.passed)) if self.pass_count is None else self.pass_count

    @property
    def total(self) -> int:
        return self.total_runs or 1


class _Listed(Tally, kw_only=True):
    test_id: str
    input: str


class _Baseline(Struct):
    entries: dict[str, Tally]


class OldCase(Struct):
    input: str
    evals: list[Tally]


class OldTest(Struct, rename="camel"):
    test_id: str
    cases: list[OldCase] = []
    error: str | None = None


class OldLine(Struct, rename="camel"):
    run_at: dt.datetime
    tests: list[OldTest]
    total_cost: foreign.Amount | None = None


def key(suite: str, label: str, kind: str) -> str:
    """Keys are made and looked up, never split: a label may hold `::`."""
    return f"{suite}::{label}::{kind}"


def read_baseline(path: Path) -> dict[str, Tally]:
    """By key, from any of the three forms."""
    value = foreign.load(path)
    if not isinstance(value, list):
        return foreign.convert(value, _Baseline, path).entries
    return {key(e.test_id, e.input, e.eval_type): e for e in foreign.convert(value, list[_Listed], path)}


def read_history(path: Path, problems: list[str]) -> Iterator[OldLine]:
    """What is wrong with a line is added to `problems`."""
    for number, line in enumerate((files.read_bytes(path) or b"").splitlines(), 1):
        place = f"{path}, line {number}"
        try:
            if line.strip():
                yield foreign.convert(foreign.parse(line, place), OldLine, place)
        except StoreError as error:
            problems.append(str(error))
