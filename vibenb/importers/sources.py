"""Finding the old tools' files, and noticing those that have not been imported."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vibenb.errors import StoreError, UsageError
from vibenb.importers import vibecheck_files, wobble_files
from vibenb.spec.files import shown
from vibenb.store import files
from vibenb.store.baselines import Baseline
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder, suites_with
from vibenb.store.root import Store, find_root
from vibenb.wording import count

if TYPE_CHECKING:
    from vibenb.spec.definition import Definition

_USUAL = (
    vibecheck_files.FOLDER,
    f"{wobble_files.FOLDER}/{wobble_files.BASELINE}",
    f"{wobble_files.FOLDER}/{wobble_files.HISTORY}",
)


def usual(folder: Path, definitions: "Sequence[Definition]", names: Sequence[str] = _USUAL) -> list[Path]:
    """Both tools keep their files wherever they were started: here, at the root or beside a suite."""
    places = dict.fromkeys([folder.resolve(), find_root(folder), *(each.folder for each in definitions)])
    return [place / name for place in places for name in names if (place / name).exists()]


def named(path: Path) -> list[Path]:
    """A file, a store under any name, or a folder that holds the usual ones."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise UsageError(f"There is no {shown(path)} to import. Check its name.")
    found = [
        path / name
        for name in (*_USUAL, wobble_files.BASELINE, wobble_files.HISTORY)
        if (path / name).exists()
    ]
    if not found and not any(
        vibecheck_files.golden_of(d) or vibecheck_files.runs_of(d) for d in vibecheck_files.datasets(path)
    ):
        raise UsageError(
            f"{shown(path)} holds nothing of vibecheck's or wobble's. Name the folder that does."
        )
    return found or [path]


def ignored_baseline(folder: Path, definitions: "Sequence[Definition]") -> str:
    """What to say if wobble holds these suites to a baseline and we would not; else nothing."""
    for path in usual(folder, definitions, _USUAL[1:2]):
        bare = [
            each.id
            for each in definitions
            if not RecordFolder(Store.near(each.folder), Baseline, each.id).names()
        ]
        try:
            keys = wobble_files.read_baseline(path) if bare else {}
        except StoreError as error:
            return f"{error} Then bring it over with `nbvibe import`, or delete it."
        if held := [suite for suite in bare if any(key.startswith(f"{suite}::") for key in keys)]:
            return (
                f"{shown(path)} holds wobble's baseline for {', '.join(held)}, and it has not been imported, "
                "so a regression would go unseen. "
                f"Bring it over with: nbvibe import {shlex.quote(shown(path.parent))}\n"
                "To start afresh instead, delete that file or run with --write-baseline."
            )
    return ""


def unimported_goldens(folder: Path, definitions: "Sequence[Definition]") -> Iterator[str]:
    """A hint for each vibecheck folder with goldens of cases that have none here."""
    for path in usual(folder, definitions, _USUAL[:1]):
        stores = {Store.near(place) for place in (folder, *(each.folder for each in definitions))}
        ours = {
            name
            for s in stores
            for suite in suites_with(s, Golden)
            for name in RecordFolder(s, Golden, suite).names()
        }
        old = [each for each in vibecheck_files.datasets(path) if files.file_name(each.name) not in ours]
        if left := sum(vibecheck_files.golden_of(each) is not None for each in old):
            yield (
                f"{shown(path)} holds {count(left, 'golden')} not yet imported. "
                f"Bring the folder over with: nbvibe import {shlex.quote(shown(path))}"
            )
