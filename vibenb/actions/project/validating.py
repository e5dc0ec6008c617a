"""Checking suites, keys and stored files without a call, and probing one case without keeping anything."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from vibenb.actions.project import homes
from vibenb.actions.project.project import Project
from vibenb.actions.run import spending
from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options, Selection
from vibenb.actions.runs.one_case import CaseView
from vibenb.actions.runs.stored_runs import noting, readable_headers
from vibenb.diffing import Differ, parse_path
from vibenb.errors import VibenbError
from vibenb.providers.secrets import process_scrubber
from vibenb.spec import env_file
from vibenb.spec.definition import Definition
from vibenb.spec.discovery.candidates import would_be_committed
from vibenb.spec.files import shown
from vibenb.store import changes, files, history
from vibenb.store.case_records import CASE_RECORDS
from vibenb.store.goldens import ClickedRule, Golden
from vibenb.store.record_folder import RecordFolder, suites_with
from vibenb.store.root import Store
from vibenb.values import Json
from vibenb.wording import count

Level = Literal["ok", "warning", "error"]


class Findings(Struct):
    found: dict[str, Level] = {}
    """By message, so that a file which two checks trip over is named once."""

    def add(self, level: Level, *messages: str) -> None:
        self.found |= dict.fromkeys(messages, level)

    def at(self, level: Level) -> list[str]:
        return [message for message, each in self.found.items() if each == level]


def validate(project: Project, suite: str | None = None) -> Findings:
    """Every mistake at once. A suite's Python files are imported, but no notebook is executed."""
    findings = Findings()
    damaged: list[str]
    definitions, problems = project.survey
    findings.add("error", *problems)
    if not (definitions or problems):
        homes.all_suites(project)
    for definition in definitions if problems else project.suites(suite):
        if definition.id.startswith(suite or ""):
            _check_suite(definition, findings)
    for keys in sorted(filter(None, {env_file.nearest(each.folder) for each in definitions})):
        if would_be_committed(keys):
            findings.add(
                "warning", f"Git does not ignore {shown(keys)}. If it holds a key, add it to .gitignore."
            )
    for store in project.stores:
        damaged = []
        read = _read_everything(store, damaged)
        findings.add("error", *damaged)
        if read and not damaged:
            findings.add("ok", f"{count(read, 'stored file')} can be read.")
    with noting(damaged := []):
        lost = [] if problems or suite else homes.lost_suites(project, definitions)
        findings.add("error", *(homes.advice(each, project.folder) for each in lost))
    findings.add("error", *damaged)
    return findings


def _check_suite(definition: Definition, findings: Findings) -> None:
    try:
        homes.require_own(Store.near(definition.folder), definition.id, definition.file, definition.folder)
    except VibenbError as error:
        findings.add("error", str(error))
        return
    if definition.needs_kernel:
        findings.add(
            "warning",
            f"{definition.id}: its YAML is sound. Its names and keys come from the notebook's code, "
            "which this does not execute. Check them with: nbvibe run --dry-run",
        )
        return
    try:
        job = Job([definition], Options(door="cli", selection=Selection(preset="eval"), dry_run=True))
        spending.admit(job.estimates, job.cap, job.options)
    except VibenbError as error:
        findings.add("error", process_scrubber().text(str(error)))
        return
    if cases := sum(each.cases for each in job.estimates):
        findings.add("ok", f"{definition.id}: {count(cases, 'case')}, ready to run.")
    else:
        findings.add("warning", f"{definition.id} has no case or golden yet. Try one with: nbvibe eval CASE")


def _read_everything(store: Store, damaged: list[str]) -> int:
    read = sum(1 for _ in readable_headers(store, damaged))
    for kind in CASE_RECORDS:
        with noting(damaged):
            for suite in suites_with(store, kind):
                read += sum(1 for _ in RecordFolder(store, kind, suite).readable(damaged))
    for name in changes.list_ids(store):
        with noting(damaged):
            read += bool(changes.read(store, name))
    for path in history.paths_in(history.folders(store)):
        with noting(damaged):
            read += bool(files.read_head(path, history.Summary))
            files.read_body(path, list[history.SuiteDetails])
    return read


@contextlib.contextmanager
def scratch_store(definition: Definition) -> Iterator[str]:
    """For `Options.scratch`: a store that starts with the suite's goldens and rules, and is then thrown away."""
    store = Store.near(definition.folder)
    with tempfile.TemporaryDirectory() as root:
        for kind in (Golden, ClickedRule):
            records = Path(kind.area, files.file_name(definition.id))
            if (store.folder / records).is_dir():
                shutil.copytree(store.folder / records, Store(Path(root)).folder / records)
        yield root


def check_probe(view: CaseView, findings: Findings) -> None:
    """Whether the answer has the shape that the suite's schemas, fields and rules speak of."""
    for check in view.answers.checks(view.case).values():
        value = check.value(view.body.output)
        schemas = [each for each in (check.options().get("schema"), check.diff_schema) if each]
        shown = Differ(check.diff_schema).unmatched([value]) if check.diff_schema else []
        for miss in (*check.unmatched([value]), *shown):
            # A rule may well be for a field that only other cases have.
            findings.add(
                "warning" if miss.what == "rule" else "error", f"In the answer to {view.name}, {miss}"
            )
        for section in (each for schema in schemas for each in schema["sections"]):
            if section.get("kind", "scalar") != "scalar" and not isinstance(
                _at(value, section["path"]), list | None
            ):
                wrong = f"{section['path']} is not a list, and its section says {section['kind']}"
                findings.add("error", f"In the answer to {view.name}, {wrong}. Correct one of them.")


def _at(value: Json, path: str) -> Json:
    for step in parse_path(path):
        value = value.get(step) if isinstance(value, dict) else None
    return value
