"""Finding the old tools' files, importing each in turn, and noticing those that have not been imported."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vibenb.actions.names import unknown
from vibenb.actions.project.project import Project
from vibenb.errors import StoreError, SuiteError, UsageError
from vibenb.spec.files import shown
from vibenb.store import files
from vibenb.store.baselines import Baseline
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder, suites_with
from vibenb.store.root import Store, find_root
from vibenb.wording import count

if TYPE_CHECKING:
    from vibenb.importers.foreign import Imported, Wishes
    from vibenb.spec.definition import Definition

_VIBECHECK, _BASELINE, WOBBLE_HISTORY = _USUAL = (
    ".vibecheck",
    ".wobble/baseline.json",
    ".wobble/history.jsonl",
)
"""Every run looks for these, so a tool's reader is imported only once one of its files is found."""


def usual(folder: Path, definitions: "Sequence[Definition]", names: Sequence[str] = _USUAL) -> list[Path]:
    """Both tools keep their files wherever they were started: here, at the root or beside a suite."""
    places = dict.fromkeys([folder.resolve(), find_root(folder), *(each.folder for each in definitions)])
    return [place / name for place in places for name in names if (place / name).exists()]


def promptfoos(folder: Path, paths: Sequence[Path]) -> list[Path]:
    """Those of the paths that are promptfoo's configs. With no paths, the one here, if there is nothing else."""
    if not paths:
        found = [folder / f"promptfooconfig.{kind}" for kind in ("yaml", "yml", "json")]
        return [] if usual(folder, []) else [path for path in found if path.is_file()][:1]
    return [path for path in paths if (folder / path).is_file() and _is_promptfoos(folder / path)]


def _is_promptfoos(file: Path) -> bool:
    if file.name.startswith("promptfoo") or file.suffix.lower() in (".yaml", ".yml"):
        return True
    return file.suffix.lower() == ".json" and b'"providers"' in (files.read_bytes(file) or b"")


def named(path: Path) -> list[Path]:
    """A file, a store under any name, or a folder that holds the usual ones."""
    from vibenb.importers import vibecheck

    if path.is_file():
        return [path]
    if not path.is_dir():
        raise UsageError(f"There is no {shown(path)} to import. Check its name.")
    found = [path / name for name in (*_USUAL, "baseline.json", "history.jsonl") if (path / name).exists()]
    if not found and not any(
        vibecheck.golden_of(d) or vibecheck.runs_of(d) for d in vibecheck.datasets(path)
    ):
        raise UsageError(
            f"{shown(path)} holds nothing of vibecheck's or wobble's. Name the folder that does."
        )
    return found or [path]


def ignored_baseline(folder: Path, definitions: "Sequence[Definition]") -> str:
    """What to say if wobble holds these suites to a baseline and we would not; else nothing."""
    for path in usual(folder, definitions, [_BASELINE]):
        from vibenb.importers import wobble

        bare = [
            each.id
            for each in definitions
            if not RecordFolder(Store.near(each.folder), Baseline, each.id).names()
        ]
        try:
            keys = wobble.read_baseline(path) if bare else {}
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
    for path in usual(folder, definitions, [_VIBECHECK]):
        from vibenb.importers import vibecheck

        stores = {Store.near(place) for place in (folder, *(each.folder for each in definitions))}
        ours = {
            name
            for s in stores
            for suite in suites_with(s, Golden)
            for name in RecordFolder(s, Golden, suite).names()
        }
        old = [each for each in vibecheck.datasets(path) if files.file_name(each.name) not in ours]
        if left := sum(vibecheck.golden_of(each) is not None for each in old):
            yield (
                f"{shown(path)} holds {count(left, 'golden')} not yet imported. "
                f"Bring the folder over with: nbvibe import {shlex.quote(shown(path))}"
            )


def import_all(project: Project, paths: Sequence[Path], wishes: "Wishes") -> "list[Imported]":
    """With no paths, whatever lies in the usual places. A damaged file is reported, and the rest come over."""
    from vibenb.importers import vibecheck, wobble

    definitions, problems = project.survey
    if problems:
        raise SuiteError("\n".join(problems))
    found = [each for path in paths for each in named((project.folder / path).resolve())]
    found = list(dict.fromkeys(found or usual(project.folder, definitions)))
    if not found:
        raise UsageError(
            "There is no .vibecheck or .wobble folder here, and no promptfooconfig.yaml. Name one: nbvibe import PATH"
        )
    suites = [each.id for each in definitions]
    for suite in wishes.names.values() if suites else ():
        if suite not in suites:
            raise unknown(suite, suites, "suite")
    workers = {path: vibecheck.suites_for(project, path, wishes) for path in found if path.is_dir()}
    for name in wishes.names if len(workers) == len(found) else ():
        if name not in (known := [worker for each in workers.values() for worker in each]):
            raise unknown(name, known, "worker")
    cases = wobble.KnownCases(project, wishes)
    return [
        vibecheck.bring(project, path, workers[path], wishes)
        if path in workers
        else (wobble.history if path.suffix == ".jsonl" else wobble.baseline)(cases, path, wishes)
        for path in found
    ]


def not_imported(project: Project) -> list[str]:
    """All that `validate` warns of."""
    where = project.folder, project.survey[0]
    return list(filter(None, [ignored_baseline(*where), *unimported_goldens(*where)]))


def refuse_wobbles(file: Path) -> None:
    """For a file that is named as our baseline, which the store could only call damaged."""
    from vibenb.importers import wobble

    try:
        wobble.read_baseline(file)
    except StoreError:
        return
    raise StoreError(
        f"{file} is wobble's baseline, and it has not been imported. Bring it over with: nbvibe import "
        f"{shlex.quote(str(file))}\nThen leave out --baseline; or give both commands --baseline with a new file."
    )
