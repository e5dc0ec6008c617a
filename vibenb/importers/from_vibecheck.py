"""vibecheck's goldens, runs and changes."""

import datetime as dt
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from vibenb.actions.project.project import Project
from vibenb.diffing import equal
from vibenb.errors import StoreError, UsageError
from vibenb.importers import foreign, vibecheck_files
from vibenb.importers.outcome import Imported, Wishes
from vibenb.importers.vibecheck_files import OldChange, OldGolden, OldRun
from vibenb.importers.vibecheck_records import Outline, change_of, run_lines
from vibenb.providers.secrets import Scrubber
from vibenb.spec.files import shown
from vibenb.store import changes, files, ids, journal, runs
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder
from vibenb.store.root import Store
from vibenb.values import digest, to_json
from vibenb.wording import count, listed

T = TypeVar("T")


def suites_for(project: Project, folder: Path, wishes: Wishes) -> dict[str, str]:
    """The suite of each worker. `default` goes to the one function suite that no other worker takes."""
    definitions = project.survey[0]
    workers = dict.fromkeys(dataset.parent.name for dataset in vibecheck_files.datasets(folder))
    suites = {worker: wishes.names.get(worker, worker) for worker in workers}
    if suites.get("default") == "default" and "default" not in wishes.names and definitions:
        free = [each for each in definitions if each.id == "default"]
        free = free or [each for each in definitions if each.id not in suites.values()]
        fitting = [each for each in free if each.spec.function is not None or each.id == "default"]
        if len(fitting) > 1:
            raise UsageError(
                f"{shown(folder)} has the worker `default`, and no suite has that id. Say which is meant, with "
                f"--map default=SUITE: {listed(each.id for each in fitting)}."
            )
        suites["default"] = fitting[0].id if fitting else "default"
    if len(set(suites.values())) < len(suites):
        raise UsageError("Two workers would go to one suite. Give each its own with --map WORKER=SUITE.")
    return suites


def bring(project: Project, folder: Path, suites: Mapping[str, str], wishes: Wishes) -> Imported:
    job = _Import(project, folder, suites, wishes)
    defined = {each.id: each for each in project.survey[0]}
    for worker, suite in suites.items():
        if suite not in defined:
            job.done.notes.append(
                f"No suite has the id `{suite}` yet. Give it to the one that replaces this worker."
            )
        elif suite != worker:
            job.done.notes.append(f"The worker `{worker}` is now the suite `{suite}`.")
        datasets = [each for each in vibecheck_files.datasets(folder) if each.parent.name == worker]
        job.goldens(suite, datasets)
        outline = Outline(suite, defined.get(suite))
        for dataset in datasets:
            job.runs(outline, dataset)
    job.changes()
    return job.done


class _Import:
    def __init__(self, project: Project, folder: Path, suites: Mapping[str, str], wishes: Wishes) -> None:
        self._project, self._suites, self._wishes = project, suites, wishes
        self._scrubber = Scrubber(os.environ)
        self._stores: dict[str, Store] = {}
        self.done = Imported(folder)

    def goldens(self, suite: str, datasets: list[Path]) -> None:
        records, edits = RecordFolder(self._store(suite), Golden, suite), []
        for dataset in datasets:
            path, case = vibecheck_files.golden_of(dataset), to_json(dataset.name)
            if path is None or (old := self._read(path, OldGolden)) is None:
                continue
            content = files.read_bytes(records.path(case))
            try:
                ours = records.read(case)[0]
            except StoreError as error:
                self.done.damaged.append(str(error))
                continue
            same = ours is not None and equal(ours.output, old.output)
            if self.done.wants("golden", f"{suite}/{case}", self._wishes, exists=ours is not None, same=same):
                golden = Golden(format=files.FORMAT, suite=suite, case=case, output=old.output)
                edits.append(records.put(golden, files.stamp(content)))
        description = f"Import {count(len(edits), 'golden')} into {suite}"
        self.done.undoable |= journal.commit(self._store(suite), description, [suite], edits) is not None

    def runs(self, outline: Outline, dataset: Path) -> None:
        store, case = self._store(outline.suite), to_json(dataset.name)
        for path in vibecheck_files.runs_of(dataset):
            if (old := self._read(path, OldRun)) is None:
                continue
            time = foreign.in_utc(vibecheck_files.time_of(path, old.timestamp))
            run_id = _id(time, outline.suite, case)
            if self.done.wants("run", case, self._wishes, exists=runs.path_of(store, run_id).exists()):
                runs.create(store, *run_lines(outline, case, run_id, time, old))

    def changes(self) -> None:
        for path in vibecheck_files.changes_in(self.done.source):
            if (old := self._read(path, OldChange)) is None:
                continue
            suite = self._suites.get(old.worker) or self._wishes.names.get(old.worker, old.worker)
            time = foreign.in_utc(vibecheck_files.time_of(path, old.timestamp))
            name, run = (
                _id(each, suite, old.dataset_id) for each in (time, foreign.in_utc(old.run_timestamp))
            )
            exists = changes.path_of(self._store(suite), name).exists()
            if self.done.wants("change", name, self._wishes, exists=exists):
                changes.write(self._store(suite), change_of(old, name, time, suite, run))

    def _store(self, suite: str) -> Store:
        return self._stores.get(suite) or self._stores.setdefault(suite, self._project.store_of(suite))

    def _read(self, path: Path, kind: type[T]) -> T | None:
        try:
            return foreign.convert(self._scrubber.value(foreign.load(path)), kind, path)
        except StoreError as error:
            self.done.damaged.append(str(error))
            return None


def _id(time: dt.datetime, suite: str, case: str) -> str:
    """The same at each import, so that a second one adds nothing."""
    return ids.new_id(time, digest([suite, case])[:6])
