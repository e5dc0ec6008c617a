"""Rewriting what store format 1 put into git, so that it holds no input text. It means the same afterwards."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import msgspec
from msgspec import Struct

from vibenb.actions.project.project import Project
from vibenb.actions.runs.stored_runs import readable_headers
from vibenb.engine.planning.plan import variables_read
from vibenb.engine.reopen import read_run
from vibenb.spec.identity import made_id
from vibenb.spec.resolve import resolve
from vibenb.store import files, history, ids, journal, runs
from vibenb.store.baselines import Baseline
from vibenb.store.case_records import Recording
from vibenb.store.goldens import ClickedRule, Golden, require_one_each
from vibenb.store.journal import Edit, Step
from vibenb.store.record_folder import CaseRecord, RecordFolder, suites_with
from vibenb.store.root import Store
from vibenb.values import Json
from vibenb.wording import count


class Migrated(Struct, rename="camel"):
    files: int = 0
    left: list[str] = []
    """Goldens that keep their input, because their suite lists no cases and takes them from there."""
    not_run: list[str] = []
    """Goldens that keep it for now, because only a run with this release can tell what their case is."""
    steps: list[Step] = []


def migrate(project: Project) -> Migrated:
    """As one step that can be undone. Nothing is called."""
    done = Migrated()
    for store in project.stores:
        suites = {
            suite for kind in (Golden, ClickedRule, Baseline, Recording) for suite in suites_with(store, kind)
        }
        migrations = {suite: _Migration(project, store, suite) for suite in sorted(suites)}
        rewritten = [edits for suite in migrations.values() for edits in suite.rewritten(done)]
        rewritten += _history(store, lambda suite, case: _stored_id(migrations.get(suite), case))  # noqa: B023
        done.files += len(rewritten)
        edits = [edit for each in rewritten for edit in each]
        if step := journal.commit(
            store, f"Migrate {count(len(rewritten), 'file')}", [*migrations], edits, done.steps
        ):
            done.steps.append(step)
    return done


class _Today(NamedTuple):
    """A case as this release reads it, which is with more than format 1 kept, such as the digests of its files."""

    own: dict[str, Json]
    used: list[str] | None
    in_golden: bool = False


class _Migration:
    def __init__(self, project: Project, store: Store, name: str) -> None:
        self._store, self._name = store, name
        goldens, definition = RecordFolder(store, Golden, name), project.definitions.get(name)
        require_one_each(goldens)
        self.given = {
            golden.case
            for golden in goldens
            if not (golden.source and golden.case.startswith(made_id(golden.source)))
        }
        """The ids that the user chose, which stay readable however much they look like made ones."""
        self._needs_sources = definition is not None and not definition.spec.lists_cases
        self._today: dict[str, _Today] = {}
        self._knows_all = True
        """Whether a golden of any other case has lost it."""
        if definition and definition.spec.function is None and not definition.needs_kernel:
            resolved = resolve(definition)
            self.given |= {case.id for case in resolved.cases if not case.made}
            self._today = {case.id: _Today(case.own, variables_read(resolved)) for case in resolved.cases}
        elif definition and definition.spec.function and (listed := project.cases_of(name)) is not None:
            self._today = {case: _Today(own, None) for case, own in listed.items()}
        else:
            newest = [
                header
                for header in readable_headers(store, [])
                if header.format > 1 and name in header.suites
            ]
            opened = (read_run(store, runs.path_of(store, each.id)) for each in newest if not each.experiment)
            parts = [part for run in islice(opened, 1) for part in run.suites if part.id == name]
            cases = ((case.info, part.info.used) for part in parts for case in part.cases)
            self._today = {case.id: _Today(case.own, used, case.in_golden) for case, used in cases}
            self._knows_all = any(not (part.info.filtered or part.info.share) for part in parts)

    def rewritten(self, done: Migrated) -> Iterator[list[Edit]]:
        """The edits for each of its files of format 1."""
        for kind in (Golden, ClickedRule, Baseline, Recording):
            folder = RecordFolder(self._store, kind, self._name)
            for record in (each for each in folder if each.format == 1):
                key, today = record.key, self._today.get(record.case)
                has_input = isinstance(record, Golden) and record.source
                if folder.read(key)[0] != record:  # A merge brought it back beside the file that replaced it.
                    yield [Edit(folder.put(record).path, None)]
                elif has_input and (self._needs_sources or (today and today.in_golden)):
                    done.left.append(f"{self._name}/{record.case}")
                elif has_input and not (today or self._knows_all):
                    done.not_run.append(f"{self._name}/{record.case}")
                else:
                    self._drop_input(record, today)
                    yield folder.replace(key, record, folder.read(key)[1])

    def _drop_input(self, record: CaseRecord, today: _Today | None) -> None:
        record.case = _stored_id(self, record.case)
        if isinstance(record, Golden) and record.source:
            own, used, _ = today or _Today(record.source, None)
            record.remember(own if record.is_of(own, used) else record.source, used)
        elif isinstance(record, Baseline):
            record.label = ""


def _stored_id(suite: _Migration | None, case: str) -> str:
    return case if suite and case in suite.given else ids.hidden(case)


def _history(store: Store, stored_id: Callable[[str, str], str]) -> Iterator[list[Edit]]:
    """Only the ids change. A summary stays of format 1, as it lacks what later ones know."""
    for path in history.paths_in(history.folders(store)[:1]):
        before, summary = files.read_bytes(path) or b"", files.read_head(path, history.Summary)
        details = files.read_body(path, list[dict[str, Json]])
        if summary is None or details is None or summary.format != 1:
            continue
        for suite, part in zip(summary.suites, details, strict=False):
            for case in part["cases"]:
                case[0] = stored_id(suite.id, case[0])
        after = before.partition(b"\n")[0] + b"\n" + msgspec.json.encode(details) + b"\n"
        if after != before:
            yield [Edit(path, after, files.stamp(before))]
