"""Changing reviewed files: under a lock, only if they are as they were shown, and so that it can be undone."""

import contextlib
import datetime as dt
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from pathlib import Path
from time import time_ns

import msgspec
from msgspec import Struct

from vibenb.errors import ConflictError, StoreError, UsageError
from vibenb.lazy_re import lazy
from vibenb.progress import counted
from vibenb.store import files, ids
from vibenb.store.mover import Move, Mover, changed_on_disk
from vibenb.store.root import Store

_LEADS_OUT = lazy(r"(^|[/\\])\.\.([/\\]|$)|^[/\\]|^\w:").search
AS_CI_VARIABLE = "VIBENB_AS_CI"
"""Set in the kernel that `nbvibe run` starts, where a bless or approval saved in a cell must change nothing."""


class Edit(Struct, frozen=True):
    path: str
    content: bytes | None
    """None removes the file."""
    expected: str | None = None
    """The stamp that the file must still have; None to replace whatever is there."""


class Replaced(Struct, gc=False):
    """After a step's first line, each holds a list of these: of one, except in format 1."""

    path: str
    before: str | None
    after: str | None


class Step(files.Versioned, kw_only=True):
    id: str
    time: dt.datetime
    description: str
    suites: list[str]
    edits: int = 0
    """At most how many files it changes. Format 1 did not say."""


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
    store: Store,
    description: str,
    suites: Sequence[str],
    edits: Iterable[Edit],
    beside: Sequence[Step] = (),
    total: int | None = None,
) -> Step | None:
    """Make all the edits as one step, or none of them. Gives None when nothing had to change.

    `beside` are the same action's steps in other stores. They share an id, and are undone together.
    Given their `total`, edits are taken one at a time, and none is kept in memory.
    """
    if total is None:
        total = len(edits := list(edits))
    if running_as_ci() or not total:
        return None
    with locked(store):
        began = time_ns()
        changes = filter(None, (_plan(store, edit) for edit in counted("Saving for undo", edits, total)))
        if (first := next(changes, None)) is None:
            return None
        time = ids.now()
        name = beside[0].id if beside else ids.new_id(time)
        step = Step(
            format=files.FORMAT, id=name, time=time, description=description, suites=[*suites], edits=total
        )
        path, lines = path_of(store, step.id), chain([step, [first]], ([each] for each in changes))
        # Both versions of every file are synced here first, so the files themselves need no sync each.
        files.replace(path, (msgspec.json.encode(line) + b"\n" for line in lines))
        try:
            store.create(upgrade=True)
            _put(store, _changes(path), total, began, back=False)
        except (StoreError, ConflictError, KeyboardInterrupt):
            _roll_back(store, path, total, back=True, remedy="take it back with: nbvibe undo")
            path.unlink()
            raise
        # A new step ends what could be redone.
        shutil.rmtree(_folder(store, undone=True), ignore_errors=True)
        return step


def steps(store: Store, *, undone: bool = False) -> Iterator[Step]:
    """What can be undone, newest first; or with `undone`, what can be redone, oldest first."""
    for name in files.names_in(_folder(store, undone=undone), ".jsonl")[:: 1 if undone else -1]:
        if step := files.read_head(path_of(store, name, undone=undone), Step):
            yield step


def undo(store: Store, step: Step, *, undone: bool = False) -> None:
    """Take a step back or, with `undone`, make it again.

    While its files move, a step is among those that can be undone, so an undo mends whatever a crash leaves.
    """
    with locked(store):
        made, taken_back = path_of(store, step.id), path_of(store, step.id, undone=True)
        if not (path := taken_back if undone else made).exists():
            raise UsageError(f"{step.description}: this has been {'redone' if undone else 'undone'} already.")
        total = step.edits or sum(1 for _ in _changes(path))
        began, pending = time_ns(), _check(store, path, total, back=not undone)
        if undone:
            _file(taken_back, made)
        try:
            _move(store, made, pending, began, back=not undone)
        except (StoreError, ConflictError, KeyboardInterrupt):
            remedy = f"{'take it back' if undone else 'finish it'} with: nbvibe undo"
            _roll_back(store, made, total, back=undone, remedy=remedy)
            if undone:
                _file(made, taken_back)
            raise
        if not undone:
            _file(made, taken_back)


def _file(step: Path, place: Path) -> None:
    with files.writing(place):
        place.parent.mkdir(exist_ok=True)
        step.replace(place)


def paths_in(store: Store, step_id: str) -> Iterator[str]:
    """Of the files of a step, whether or not it is undone."""
    places = (path_of(store, step_id, undone=undone) for undone in (False, True))
    return (_inside(store, change.path) for place in places for change in _changes(place))


def spare_folder(store: Store) -> Path:
    """Its files hold nothing that is needed."""
    return store.folder / "undo" / "spare"


def _changes(step: Path) -> Iterator[Replaced]:
    return chain.from_iterable(files.read_bodies(step, list[Replaced]))


def _roll_back(store: Store, step: Path, total: int, *, back: bool, remedy: str) -> None:
    """A file that somebody else has changed meanwhile is left as they made it."""
    try:
        began = time_ns()
        _move(store, step, _check(store, step, total, back=back, strict=False), began, back=back)
    except (StoreError, ConflictError) as error:
        raise StoreError(f"{error}\nThe change is part done. Once that is mended, {remedy}") from None
    except KeyboardInterrupt:
        raise StoreError(f"Interrupted again, so the change is part done. Now {remedy}") from None


def _check(store: Store, step: Path, total: int, *, back: bool, strict: bool = True) -> bytearray:
    """For each of a step's files, whether it is yet to move. If `strict`, each must be on one side of its change."""
    pending = bytearray()
    for change in counted("Checking", _changes(step), total):
        old, new = (change.after, change.before) if back else (change.before, change.after)
        text = _as_text(files.read_bytes(_inside(store, change.path)))
        pending.append(text == old)
        if strict and text not in (old, new):
            raise ConflictError(
                f"{change.path} has changed again since, so nothing was {'undone' if back else 'redone'}. "
                "Undo the later change first, or restore the file from git."
            )
    return pending


def _move(store: Store, step: Path, pending: bytearray, began: int, *, back: bool) -> None:
    _put(store, compress(_changes(step), pending), pending.count(1), began, back=back)


def _plan(store: Store, edit: Edit) -> Replaced | None:
    before = files.read_bytes(edit.path)
    if before == edit.content:
        return None
    name = edit.path.removeprefix(f"{store.folder}{os.sep}").replace(os.sep, "/")
    if edit.expected is not None and files.stamp(before) != edit.expected:
        raise changed_on_disk(name)
    return Replaced(name, _as_text(before), _as_text(edit.content))


def _as_text(content: bytes | None) -> str | None:
    """Latin-1 carries any bytes through JSON unchanged, those of a damaged file too."""
    return None if content is None else content.decode("latin-1")


def _put(store: Store, changes: Iterable[Replaced], total: int, began: int, *, back: bool) -> None:
    """The files were read after the time `began`."""

    def move_of(change: Replaced) -> Move:
        old, new = (change.after, change.before) if back else (change.before, change.after)
        return Move(change.path, _inside(store, change.path), _as_bytes(old), _as_bytes(new))

    Mover(spare_folder(store), total, began).move(map(move_of, counted("Writing", changes, total)))


def _as_bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")


def _inside(store: Store, name: str) -> str:
    if (".." in name or not name[:2].isalpha()) and _LEADS_OUT(name):
        raise StoreError(f"{name} is not a file of the store at {store.folder}, so it was left alone.")
    return f"{store.folder}{os.sep}{name}"


def _folder(store: Store, *, undone: bool) -> Path:
    return store.folder / "undo" / "undone" if undone else store.folder / "undo"


def path_of(store: Store, step_id: str, *, undone: bool = False) -> Path:
    return files.child(_folder(store, undone=undone), f"{step_id}.jsonl")
