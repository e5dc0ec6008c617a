"""Changing reviewed files: under a lock, only if they are as they were shown, and so that it can be undone."""

import contextlib
import datetime as dt
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from vibenb.errors import ConflictError, StoreError, UsageError
from vibenb.store import files, ids
from vibenb.store.root import Store

AS_CI_VARIABLE = "VIBENB_AS_CI"
"""Set in the kernel that `nbvibe run` starts, where a bless or approval saved in a cell must change nothing."""


class Edit(Struct, frozen=True):
    path: str
    content: bytes | None
    """None removes the file."""
    expected: str | None = None
    """The stamp that the file must still have; None to replace whatever is there."""


class Replaced(Struct):
    path: str
    before: str | None
    after: str | None


class Step(files.Versioned, kw_only=True):
    id: str
    time: dt.datetime
    description: str
    suites: list[str]


def running_as_ci() -> bool:
    return bool(os.environ.get(AS_CI_VARIABLE))


@contextlib.contextmanager
def locked(store: Store) -> Iterator[None]:
    from filelock import FileLock, Timeout

    store.create()
    with files.writing(store.folder):
        (store.folder / "undo").mkdir(exist_ok=True)
        try:
            with FileLock(store.folder / "undo" / "lock", timeout=60):
                yield
        except Timeout:
            raise StoreError(
                f"Another process has been writing to {store.folder} for a minute. Try again."
            ) from None


def commit(
    store: Store, description: str, suites: Sequence[str], edits: Sequence[Edit], beside: Sequence[Step] = ()
) -> Step | None:
    """Make all the edits as one step, or none of them. Gives None when nothing had to change.

    `beside` are the same action's steps in other stores. They share an id, and are undone together.
    """
    if running_as_ci() or not edits:
        return None
    with locked(store):
        changes = [change for edit in edits if (change := _plan(store, edit))]
        if not changes:
            return None
        store.create(upgrade=True)
        time = ids.now()
        name = beside[0].id if beside else ids.new_id(time)
        step = Step(format=files.FORMAT, id=name, time=time, description=description, suites=[*suites])
        # Both versions of every file are synced here first, so the files themselves need no sync each.
        files.replace(path_of(store, step.id), files.encode_lines(step, changes))
        try:
            for change in changes:
                _put(store, change.path, change.after)
        except StoreError:
            with contextlib.suppress(StoreError):
                _move(store, changes, back=True)
                path_of(store, step.id).unlink()
            raise
        shutil.rmtree(
            _folder(store, undone=True), ignore_errors=True
        )  # A new step ends what could be redone.
        return step


def steps(store: Store, *, undone: bool = False) -> Iterator[Step]:
    """What can be undone, newest first; or with `undone`, what can be redone, oldest first."""
    for name in files.names_in(_folder(store, undone=undone), ".jsonl")[:: 1 if undone else -1]:
        if step := files.read_head(path_of(store, name, undone=undone), Step):
            yield step


def undo(store: Store, step: Step, *, undone: bool = False) -> list[str]:
    """Take a step back or, with `undone`, make it again. Gives the paths of its files."""
    with locked(store):
        path, after = path_of(store, step.id, undone=undone), path_of(store, step.id, undone=not undone)
        changes = files.read_body(path, list[Replaced])
        if changes is None:
            raise UsageError(f"{step.description}: this has been {'redone' if undone else 'undone'} already.")
        _move(store, changes, back=not undone)
        with files.writing(after):
            after.parent.mkdir(exist_ok=True)
            path.replace(after)
    return [_inside(store, change.path) for change in changes]


def _move(store: Store, changes: list[Replaced], *, back: bool) -> None:
    """Bring every file to one side of its change, or none if any is on neither."""
    pending = []
    for change in changes:
        old, new = (change.after, change.before) if back else (change.before, change.after)
        text = _text(store, change.path)
        if text == old:
            pending.append((change.path, new))
        elif text != new:
            raise ConflictError(
                f"{change.path} has changed again since, so nothing was {'undone' if back else 'redone'}. "
                "Undo the later change first, or restore the file from git."
            )
    for name, text in pending:
        _put(store, name, text)


def _plan(store: Store, edit: Edit) -> Replaced | None:
    before = files.read_bytes(edit.path)
    if before == edit.content:
        return None
    name = edit.path.removeprefix(f"{store.folder}{os.sep}").replace(os.sep, "/")
    if edit.expected is not None and files.stamp(before) != edit.expected:
        raise ConflictError(
            f"{name} changed on disk after it was shown, so nothing was written. Look at it again."
        )
    return Replaced(name, _as_text(before), _as_text(edit.content))


def _as_text(content: bytes | None) -> str | None:
    """Latin-1 carries any bytes through JSON unchanged, those of a damaged file too."""
    return None if content is None else content.decode("latin-1")


def _text(store: Store, name: str) -> str | None:
    return _as_text(files.read_bytes(_inside(store, name)))


def _put(store: Store, name: str, text: str | None) -> None:
    path = _inside(store, name)
    if text is None:
        with files.writing(path):
            Path(path).unlink(missing_ok=True)
    else:
        files.replace(path, text.encode("latin-1"), durable=False)


def _inside(store: Store, name: str) -> str:
    if re.search(r"(^|[/\\])\.\.([/\\]|$)|^[/\\]|^\w:", name):
        raise StoreError(f"{name} is not a file of the store at {store.folder}, so it was left alone.")
    return f"{store.folder}{os.sep}{name}"


def _folder(store: Store, *, undone: bool) -> Path:
    return store.folder / "undo" / "undone" if undone else store.folder / "undo"


def path_of(store: Store, step_id: str, *, undone: bool = False) -> Path:
    return files.child(_folder(store, undone=undone), f"{step_id}.jsonl")
