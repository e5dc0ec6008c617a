"""Taking back a bless, merge, rule, approval or prune, also after a restart."""

import heapq
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from vibenb.errors import UsageError
from vibenb.store import ids, journal
from vibenb.store.journal import Step
from vibenb.store.root import Store

if TYPE_CHECKING:
    from vibenb.engine.results import RunResult


class Undone(NamedTuple):
    description: str
    paths: list[str]


def undoable(stores: Sequence[Store], suites: Collection[str] | None = None) -> Iterator[tuple[Store, Step]]:
    """Newest first; with `suites`, only the steps that touched one of them."""
    found = heapq.merge(*map(_steps, stores), key=lambda pair: pair[1].id, reverse=True)
    return (pair for pair in found if suites is None or any(suite in suites for suite in pair[1].suites))


def undo(
    stores: Sequence[Store], name: str | None = None, suites: Collection[str] | None = None
) -> Undone | None:
    """Undo the named step, or the newest, in every store that it wrote to."""
    if journal.in_gate():
        return None
    steps = undoable(stores, suites)
    if name is not None:
        name = ids.match(
            name, (step.id for _, step in undoable(stores, suites)), "undoable step", "nbvibe undo --list"
        )
    for step_id, group in groupby(steps, lambda pair: pair[1].id):
        if name in (None, step_id):
            parts = list(group)
            paths = [path for store, step in parts for path in journal.undo(store, step)]
            return Undone("; ".join(dict.fromkeys(step.description for _, step in parts)), paths)
    raise UsageError("There is nothing to undo.")


def undo_in(run: "RunResult", name: str | None = None, suites: Collection[str] = ()) -> Undone | None:
    """Undo a step that touched the run's suites or these others, and bring the verdicts that it bears on up to date."""
    from vibenb.actions.editing import judge_again

    if undone := undo(run.stores, name, {*suites, *(suite.id for suite in run.suites)}):
        judge_again(run, undone.paths)
    return undone


def _steps(store: Store) -> Iterator[tuple[Store, Step]]:
    return ((store, step) for step in journal.steps(store))
