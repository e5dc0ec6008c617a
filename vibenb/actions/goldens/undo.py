"""Taking back a bless, merge, rule, approval or prune, and making it again, also after a restart."""

import heapq
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, repeat
from typing import TYPE_CHECKING, NamedTuple

from vibenb.errors import UsageError
from vibenb.store import ids, journal
from vibenb.store.journal import Step
from vibenb.store.root import Store

if TYPE_CHECKING:
    from vibenb.engine.results import RunResult


class Undone(NamedTuple):
    description: str
    steps: list[tuple[Store, Step]]

    def paths(self) -> Iterator[str]:
        return (path for store, step in self.steps for path in journal.paths_in(store, step.id))


def undoable(
    stores: Sequence[Store], suites: Collection[str] | None = None, *, redo: bool = False
) -> Iterator[tuple[Store, Step]]:
    """Newest first; with `suites`, only the steps that touched one of them.

    With `redo`, what was undone since the last new step, oldest first.
    """
    each_store = (zip(repeat(store), journal.steps(store, undone=redo)) for store in stores)
    found = heapq.merge(*each_store, key=lambda pair: pair[1].id, reverse=not redo)
    return (pair for pair in found if suites is None or any(suite in suites for suite in pair[1].suites))


def undo(
    stores: Sequence[Store],
    name: str | None = None,
    suites: Collection[str] | None = None,
    *,
    redo: bool = False,
) -> Undone | None:
    """Undo, or redo, the named step or the next one, in every store that it wrote to."""
    if journal.running_as_ci():
        return None
    verb, steps = "redo" if redo else "undo", undoable(stores, suites, redo=redo)
    if name is not None:
        steps = iter(known := list(steps))
        listing = "nbvibe undo --list" + " --redo" * redo
        name = ids.match(name, (step.id for _, step in known), f"{verb}able step", listing)
    for step_id, group in groupby(steps, lambda pair: pair[1].id):
        if name in (None, step_id):
            parts = list(group)
            for store, step in parts:
                journal.undo(store, step, undone=redo)
            return Undone("; ".join(dict.fromkeys(step.description for _, step in parts)), parts)
    raise UsageError(f"There is nothing to {verb}.")


def undo_in(
    run: "RunResult", name: str | None = None, suites: Collection[str] = (), *, redo: bool = False
) -> Undone | None:
    """Undo a step that touched the run's suites or these others, and bring the verdicts that it bears on up to date."""
    from vibenb.actions.goldens.editing import judge_again

    if undone := undo(run.stores, name, {*suites, *(suite.id for suite in run.suites)}, redo=redo):
        judge_again(run, set(undone.paths()))
    return undone
