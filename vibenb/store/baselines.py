"""Approved pass counts: a file per case in the store, or one file that the user names."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from vibenb.store import files, ids, journal
from vibenb.store.record_folder import CaseRecord, RecordFolder, suites_with
from vibenb.store.root import Store

LONGEST_LABEL = 200


class Reading(Struct, frozen=True, omit_defaults=True):
    """What a check said of one sample."""

    passed: bool | None
    score: float | None = None
    missed: dict[str, int] = {}
    extra: dict[str, int] = {}
    """How many values the answer left out, and gave wrongly, by the digest of their label or field."""


class ApprovedCheck(Struct, frozen=True, omit_defaults=True):
    type: str
    check: str
    """The check in a few words."""
    fingerprint: str
    """A digest of the check's options and golden. Empty, as in an imported entry, fits any check of its type."""
    passes: int
    total: int
    samples: tuple[Reading, ...] = ()
    """For the metrics. Empty where the counts say it all."""


class Baseline(CaseRecord, kw_only=True):
    area: ClassVar[str] = "baselines"
    label: str = ""
    """The start of the case's input, which only format 1 kept."""
    target: str
    """The model or function that gave these counts."""
    prompt: str = ""
    """A digest of the prompt."""
    checks: list[ApprovedCheck]


class BaselineFile(files.Versioned, kw_only=True):
    baselines: list[Baseline]


Changes = Mapping[tuple[str, str], Baseline | None]
"""By suite and by the case's id, as it is shown or stored; None removes."""


def read(store: Store, suite: str, file: Path | None = None) -> dict[str, Baseline]:
    """By `ids.hidden` of the case's id."""
    records = RecordFolder(store, Baseline, suite) if file is None else _read_file(file)
    return {ids.hidden(record.case): record for record in records if record.suite == suite}


def read_all(store: Store, file: Path | None = None) -> list[Baseline]:
    if file is not None:
        return _read_file(file)
    return [
        record for suite in suites_with(store, Baseline) for record in RecordFolder(store, Baseline, suite)
    ]


def edits(store: Store, changes: Changes) -> list[journal.Edit]:
    folders = {suite: RecordFolder(store, Baseline, suite) for suite in {suite for suite, _ in changes}}
    return [
        edit
        for (suite, case), record in changes.items()
        for edit in (
            [folders[suite].remove(case)] if record is None else folders[suite].replace(case, record)
        )
    ]


def write_file(store: Store, file: Path, changes: Changes) -> None:
    if journal.running_as_ci() or not changes:
        return
    with journal.locked(store):
        old = [((record.suite, record.case), record) for record in _read_file(file)]
        merged = {(suite, ids.hidden(case)): record for (suite, case), record in (*old, *changes.items())}
        kept = [record for key in sorted(merged) if (record := merged[key])]
        files.replace(file, files.encode(BaselineFile(format=files.FORMAT, baselines=kept)))


def _read_file(file: Path) -> list[Baseline]:
    content = files.read_bytes(file)
    return [] if content is None else files.decode(content, BaselineFile, file).baselines
