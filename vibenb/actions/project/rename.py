"""Moving all that is stored of a suite to another id, as one step that can be undone."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from vibenb.actions.names import unknown
from vibenb.actions.project import homes as suite_homes
from vibenb.actions.project.project import Project
from vibenb.actions.runs.stored_runs import readable_headers
from vibenb.errors import UsageError
from vibenb.store import changes, files, history, homes, journal, runs
from vibenb.store.case_records import CASE_RECORDS
from vibenb.store.journal import Edit, Step
from vibenb.store.record_folder import CaseRecord, RecordFolder, suites_with
from vibenb.store.root import Store
from vibenb.values import Json

_MOST_RUN_BYTES = 100_000_000
"""The step holds each file twice, so of very many runs only the newest move."""


class Renamed(Struct):
    step: Step | None
    moved: dict[str, int]
    """Files by area of the store."""
    runs_left: int
    still_in: str
    """The file that has yet to be given the new id."""


def rename(project: Project, old: str, new: str) -> Renamed:
    if not new.strip() or not new.isprintable() or new == old:
        raise UsageError(
            f"{new!r} cannot be the new id. Give one line of text that differs from the old one."
        )
    store = _store_with(project, old)
    written = {each.id: each for each in project.survey[0] if Store.near(each.folder) == store}
    if old in written and new in written:
        raise UsageError(f"Both `{old}` and `{new}` are suites here, so nothing was moved. Remove one first.")
    edits = [edit for kind in CASE_RECORDS for edit in _moved_records(store, kind, old, new)]
    moved = {
        kind.area: number for kind in CASE_RECORDS if (number := len(RecordFolder(store, kind, old).names()))
    }
    stored = [
        runs.path_of(store, header.id) for header in readable_headers(store, []) if old in header.suites
    ]
    taken = list(_newest(stored))
    edits += [*_home(store, project, old, new), *_histories(store, old, new), *_notes(store, old, new)]
    edits += [edit for path in taken for edit in _rewritten(path, lambda line: _run_line(line, old, new))]
    step = journal.commit(store, f"Rename {old} to {new}", [old, new], edits)
    file = written[old].file if old in written else None
    return Renamed(step, moved, len(stored) - len(taken), store.relative(file) if file else "")


def _store_with(project: Project, suite: str) -> Store:
    known = {
        name: store
        for store in reversed(suite_homes.stores_of(project))
        for kind in CASE_RECORDS
        for name in suites_with(store, kind)
    }
    if suite not in known:
        raise unknown(suite, list(known), "stored suite")
    return known[suite]


def _moved_records(store: Store, kind: type[CaseRecord], old: str, new: str) -> Iterator[Edit]:
    source, target = RecordFolder(store, kind, old), RecordFolder(store, kind, new)
    if source.names() and target.names():
        raise UsageError(
            f"`{new}` has {kind.area} of its own, so nothing was moved. To keep those, drop the old ones with "
            f"nbvibe prune; else take them back with nbvibe undo, or delete {Path(target.path('a')).parent}."
        )
    for record in source:
        yield Edit(target.path(record.key), replace(record, suite=new).encoded(), "")
        yield source.remove(record.key)


def _home(store: Store, project: Project, old: str, new: str) -> Iterator[Edit]:
    """It is noted even if no file has the new id yet, so that a slip of the pen does not end the checking."""
    places = [each.file for each in project.survey[0] if each.id in (old, new) and each.file]
    home = homes.read(store, old)
    if places or home:
        yield homes.put(store, new, store.relative(places[0]) if places else home.file if home else "")
    yield homes.remove(store, old)


def _histories(store: Store, old: str, new: str) -> Iterator[Edit]:
    def head(line: Json) -> bool:
        parts = [part for part in line["suites"] if part["id"] == old] if "suites" in line else []
        for part in parts:
            part["id"] = new
        return bool(parts)

    for path in history.paths_in(history.folders(store)):
        summary = files.read_head(path, history.Summary)
        if summary and {part.id for part in summary.suites} & {old, new} == {old}:
            yield from _rewritten(Path(path), head)


def _notes(store: Store, old: str, new: str) -> Iterator[Edit]:
    for name in changes.list_ids(store):
        if (change := changes.read(store, name)).suite == old:
            yield Edit(str(changes.path_of(store, name)), files.encode(replace(change, suite=new)))


def _newest(paths: list[Path]) -> Iterator[Path]:
    size = 0
    for path in filter(runs.has_ended, paths):
        if (size := size + path.stat().st_size) > _MOST_RUN_BYTES:
            return
        yield path


def _run_line(line: Json, old: str, new: str) -> bool:
    if "line" not in line and new not in line["suites"]:
        line["suites"] = [new if suite == old else suite for suite in line["suites"]]
        return True
    key = {"suite": "id", "problem": "suite"}.get(line.get("line"))
    if key and line[key] == old:
        line[key] = new
        return True
    return False


def _rewritten(path: Path, change: Callable[[Json], bool]) -> Iterator[Edit]:
    """`change` alters a line of JSON, and says whether it did. A file whose first line stays is left alone."""
    content = files.read_bytes(path) or b""
    lines = content.split(b"\n")
    for number, text in enumerate(lines):
        if number == 0 or text.startswith((b'{"line":"suite"', b'{"line":"problem"')):
            if change(line := msgspec.json.decode(text)):
                lines[number] = msgspec.json.encode(line)
            elif number == 0:
                return
    yield Edit(str(path), b"\n".join(lines), files.stamp(content))
