"""`%vibecheck status`, `changes` and `sweep`."""

import shlex
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

from IPython.display import publish_display_data

from vibenb.actions.goldens import changes as noted
from vibenb.actions.names import pick
from vibenb.actions.project.project import Project
from vibenb.actions.run import sweep as sweeping
from vibenb.actions.runs.status import overview
from vibenb.errors import UsageError
from vibenb.notebook import place
from vibenb.reports import blocks
from vibenb.reports import changes as drawn_changes
from vibenb.reports import status as drawn_status
from vibenb.spec.discovery.magic_line import MAGIC, parse_line
from vibenb.wording import listed

if TYPE_CHECKING:
    from vibenb.notebook.live import LiveSession
    from vibenb.notebook.magic import Vibecheck


def status(shell: Any, words: list[str]) -> None:
    if len(words) > 1:
        raise UsageError("Write: %vibecheck status [SUITE]")
    found = overview(Project(place.folder(shell)), *words)
    _show(chain(drawn_status.suites(found), drawn_status.queue(found), drawn_status.notes(found)))


def changes(shell: Any, words: list[str]) -> None:
    """All of them, a case's, or one by its id or time. `list` and `show` may be said, as on the command line."""
    stores = Project(place.folder(shell)).stores
    name = " ".join(words[1:] if words[:1] in (["list"], ["show"]) else words)
    found = noted.listing(stores, case=name or None) if words[:1] != ["show"] else []
    _show(drawn_changes.listing(found) if found or not name else drawn_changes.one(noted.named(stores, name)))


def sweep(shell: Any, words: list[str]) -> None:
    magic: Vibecheck = shell.find_cell_magic("vibecheck").__self__
    magic.block(start_sweep(magic, words))


def start_sweep(magic: "Vibecheck", words: list[str]) -> "LiveSession":
    """The words are those of a cell's first line, but the suite may be left out, and `--case` leaves a case out."""
    executed = magic.executed
    if not executed:
        raise UsageError(f"No {MAGIC} cell has run in this kernel yet. Run the suite's cell, then sweep.")
    if not words or words[0].startswith("-"):
        if len(executed) > 1:
            raise UsageError(f"Name the suite to sweep, as in %vibecheck sweep SUITE: {listed(executed)}.")
        words = [*executed, *words]
    given = parse_line(shlex.join(words))
    if len(given.cases) > 1:
        raise UsageError("A sweep takes at most one --case, which it leaves out.")
    suite = pick(given.suite, list(executed), "executed cell of suite")
    if (definition := executed[suite].get(given.variant)) is None:
        cell = f"{MAGIC} {suite}" + f" --variant {given.variant}" * bool(given.variant)
        raise UsageError(f"The cell `{cell}` has not run in this kernel yet. Run it, then sweep.")
    return magic.start(definition, given, sweeping.selection(given.variables, *given.cases))


def _show(parts: Iterable[blocks.Block]) -> None:
    parts = list(parts)
    bundle = {"text/plain": blocks.plain(parts), "text/html": blocks.as_html(parts)}
    publish_display_data(bundle)  # type: ignore[no-untyped-call]
