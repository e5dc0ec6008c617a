"""vibecheck's goldens, runs and changes, as records of ours. Its folder is never written to."""

import datetime as dt
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Literal, TypeVar

from msgspec import Struct

from vibenb import checks
from vibenb.actions.project.project import Project
from vibenb.actions.runs.stored_runs import noting
from vibenb.diffing import equal
from vibenb.errors import UsageError
from vibenb.importers import foreign
from vibenb.importers.foreign import Amount, Imported, Wishes
from vibenb.outcome import Counts
from vibenb.providers.secrets import process_scrubber
from vibenb.spec.checks import plain_golden
from vibenb.spec.files import shown
from vibenb.store import changes, files, ids, journal, runs
from vibenb.store.changes import Altered, NotedChange, Section, StoredDiff
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import (
    Answer,
    Body,
    CaseInfo,
    CheckInfo,
    End,
    Header,
    Line,
    Sample,
    SuiteInfo,
    Target,
)
from vibenb.values import ABSENT, Json, as_text, digest, to_json
from vibenb.wording import clip, count, listed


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


def time_of(path: Path, inside: dt.datetime) -> dt.datetime:
    """The time in the file's name, which vibecheck moves on when two clash; else the one inside it."""
    try:
        return dt.datetime.strptime(path.stem, "%Y-%m-%dT%H-%M-%S.%f%z")
    except ValueError:
        return inside


def _json_in(folder: Path) -> list[Path]:
    return [folder / f"{name}.json" for name in files.names_in(folder, ".json")]


class Outline:
    """What can be known of the suite without its code. vibecheck stored no judge and no verdict with a run."""

    def __init__(self, project: Project, suite: str) -> None:
        self.suite, self._definition = suite, project.definitions.get(suite)
        self.own = project.cases_of(suite) or {}
        """Each listed case's data, without which a golden that is blessed later would not seem to be its own."""

    @cached_property
    def checks(self) -> list[CheckInfo]:
        """The suite's comparisons, so that an old answer is held to the same rules as a new one."""
        specs = self._definition.spec.expect if self._definition else []
        plain = [spec for spec in specs if isinstance(spec, checks.GoldenCheck) and not spec.references()]
        built = [checks.build(spec, lambda value: value) for spec in (plain or (plain_golden(),))]
        info = partial(CheckInfo, needs_golden=True, reads_golden=True)
        return [info(type=each.type, description=each.describe(), options=each.options()) for each in built]


def run_lines(
    outline: Outline, case: str, run_id: str, time: dt.datetime, old: OldRun
) -> tuple[Header, list[Line]]:
    variables, seconds = old.vars or {}, old.duration_ms / 1000
    header = Header(
        format=files.FORMAT,
        id=run_id,
        started=time,
        door="import",
        suites=[outline.suite],
        experiment=bool(variables),
        selection={"cases": [case], "preset": "eval"} | ({"variables": variables} if variables else {}),
    )
    suite = SuiteInfo(
        part=0,
        id=outline.suite,
        variant=clip(" ".join(f"{name}={as_text(value)}" for name, value in variables.items()), 60),
        target=Target(function="vibecheck"),
        variables=variables,
        runs=1,
        threshold=1.0,
        regression_threshold=0.05,
        checks=outline.checks,
        filtered=True,
    )
    info = CaseInfo(part=0, id=case, own=outline.own.get(case, {}), checks=tuple(range(len(outline.checks))))
    body = Body(old.output, old.inputs, old.metadata or {})
    answer = Answer(cost=old.cost.total if old.cost else None, seconds=seconds, body=body)
    sample = Sample(part=0, case=0, repeat=0, answer=answer, digest=digest(old.output))
    return header, [suite, info, sample, End(seconds=seconds)]


def change_of(old: OldChange, name: str, time: dt.datetime, suite: str, run: str) -> NotedChange:
    """Its diff holds vibecheck's display texts: the values themselves were never stored."""
    counts = {str(kind): number for kind, number in old.diff.summary.items()} if old.diff else {}
    return NotedChange(
        format=files.FORMAT,
        id=name,
        time=time,
        suite=suite,
        case=old.dataset_id,
        run=run,
        run_time=foreign.in_utc(old.run_timestamp),
        note=old.note or "",
        variables=old.vars or {},
        input=old.inputs,
        meta=old.metadata or {},
        diff=StoredDiff(Counts(**counts), [*map(_section, old.diff.sections)]) if old.diff else None,
    )


def _section(old: OldSection) -> Section:
    rows = [altered for row in old.rows if (altered := _row(old.path, row))]
    return Section(old.label, old.path, old.golden_count, old.eval_count, rows)


def _row(section: str, row: OldRow) -> Altered | None:
    if row.status == "match":
        return None
    inside = row.key if row.key.startswith("[") or not section else f".{row.key}"
    path = section if row.key == section.rpartition(".")[2] else section + inside
    golden, output = (
        ABSENT if row.status == "new" else row.golden,
        ABSENT if row.status == "missing" else row.eval,
    )
    return Altered(row.status, path, golden, output)


T = TypeVar("T")


def suites_for(project: Project, folder: Path, wishes: Wishes) -> dict[str, str]:
    """The suite of each worker. `default` goes to the one function suite that no other worker takes."""
    definitions = project.survey[0]
    workers = dict.fromkeys(dataset.parent.name for dataset in datasets(folder))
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
    for worker, suite in suites.items():
        if suite not in project.definitions:
            job.done.notes.append(
                f"No suite has the id `{suite}` yet. Give it to the one that replaces this worker."
            )
        elif suite != worker:
            job.done.notes.append(f"The worker `{worker}` is now the suite `{suite}`.")
        own = [each for each in datasets(folder) if each.parent.name == worker]
        job.goldens(suite, own)
        outline = Outline(project, suite)
        for dataset in own:
            job.runs(outline, dataset)
    job.changes()
    return job.done


class _Import:
    def __init__(self, project: Project, folder: Path, suites: Mapping[str, str], wishes: Wishes) -> None:
        self._suites, self._wishes = suites, wishes
        self._scrubber = process_scrubber()
        self._store = cache(project.store_of)
        self.done = Imported(folder)

    def goldens(self, suite: str, datasets: list[Path]) -> None:
        records, edits = RecordFolder(self._store(suite), Golden, suite), []
        for dataset in datasets:
            path, case = golden_of(dataset), to_json(dataset.name)
            if path is None or (old := self._read(path, OldGolden)) is None:
                continue
            with noting(self.done.damaged):
                stamp, ours = files.stamp(files.read_bytes(records.path(case))), records.read(case)[0]
                same = ours is not None and equal(ours.output, old.output)
                if self.done.wants("golden", f"{suite}/{case}", self._wishes, exists=bool(ours), same=same):
                    golden = Golden(format=files.FORMAT, suite=suite, case=case, output=old.output)
                    edits.append(records.put(golden, stamp))
        description = f"Import {count(len(edits), 'golden')} into {suite}"
        self.done.undoable |= journal.commit(self._store(suite), description, [suite], edits) is not None

    def runs(self, outline: Outline, dataset: Path) -> None:
        store, case = self._store(outline.suite), to_json(dataset.name)
        for path in runs_of(dataset):
            if (old := self._read(path, OldRun)) is None:
                continue
            time = foreign.in_utc(time_of(path, old.timestamp))
            run_id = _id(time, outline.suite, case)
            if self.done.wants("run", case, self._wishes, exists=runs.path_of(store, run_id).exists()):
                runs.create(store, *run_lines(outline, case, run_id, time, old))

    def changes(self) -> None:
        for path in _json_in(self.done.source / "changes"):
            if (old := self._read(path, OldChange)) is None:
                continue
            suite = self._suites.get(old.worker) or self._wishes.names.get(old.worker, old.worker)
            time = foreign.in_utc(time_of(path, old.timestamp))
            name, run = (
                _id(each, suite, old.dataset_id) for each in (time, foreign.in_utc(old.run_timestamp))
            )
            exists = changes.path_of(self._store(suite), name).exists()
            if self.done.wants("change", name, self._wishes, exists=exists):
                changes.write(self._store(suite), change_of(old, name, time, suite, run))

    def _read(self, path: Path, kind: type[T]) -> T | None:
        with noting(self.done.damaged):
            return foreign.convert(self._scrubber.value(foreign.load(path)), kind, path)
        return None


def _id(time: dt.datetime, suite: str, case: str) -> str:
    """The same at each import, so that a second one adds nothing."""
    return ids.new_id(time, digest([suite, case])[:6])
