"""`%vibecheck SUBCOMMAND`: looking at stored state."""

from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from IPython.display import publish_display_data

from vibenb.actions.goldens import changes as noted
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.status import overview
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.memory import bulk
from vibenb.notebook import place
from vibenb.notebook.display import Compared, show_current, show_history
from vibenb.reports import blocks
from vibenb.reports.goldens import changes as drawn_changes
from vibenb.reports.runs import status as drawn_status
from vibenb.spec.discovery.magic_line import MAGIC, split_words
from vibenb.store import journal, runs
from vibenb.store.root import Store
from vibenb.wording import suggest


def run(shell: Any, line: str, sweep: Callable[[Any, list[str]], None]) -> None:
    """`sweep` is the one subcommand that runs a suite, so the cell magic provides it."""
    if journal.running_as_ci():
        return
    subcommands = {each.__name__: each for each in (review, compare, history, status, changes, sweep)}
    name, *words = split_words(line) or [""]
    if name not in subcommands:
        raise UsageError(
            f"%vibecheck {f'has no subcommand `{name}`' if name else 'needs a subcommand'}. "
            f"{suggest(name, subcommands)} To run a suite, start a cell with {MAGIC}."
        )
    subcommands[name](shell, words)


@bulk()
def review(shell: Any, words: list[str]) -> None:
    """A printed time has a space in it, so the words are one name."""
    show_current(_open(place.folder(shell), " ".join(words)))


@bulk()
def compare(shell: Any, words: list[str]) -> None:
    if not words:
        raise UsageError("Name the runs to compare: %vibecheck compare RUN RUN. List them with: nbvibe runs")
    folder = place.folder(shell)
    Compared([_open(folder, word) for word in words]).show_current()


def _open(folder: Path, name: str) -> RunResult:
    """A run's file, id or time; or the latest that is no experiment, of a suite or, with no name, of any."""
    stores = [Store.near(folder)]
    if name.endswith(runs.SUFFIX):
        return stored_runs.open_file(stores[0], folder / Path(name).expanduser())
    names_run = name[:4].isdigit() or name == stored_runs.LATEST
    if names_run and not any(name in header.suites for header in stored_runs.headers(stores)):
        return stored_runs.open_run(stores, name)
    return stored_runs.latest(stores, name or None)


def history(shell: Any, words: list[str]) -> None:
    if len(words) > 1 or any(word.startswith("-") for word in words):
        raise UsageError(
            "Name one suite, or none: %vibecheck history [SUITE]. For more, use vibenb.history()."
        )
    show_history(Project(place.folder(shell)), words[0] if words else None)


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


def _show(parts: Iterable[blocks.Block]) -> None:
    parts = list(parts)
    bundle = {"text/plain": blocks.plain(parts), "text/html": blocks.as_html(parts)}
    publish_display_data(bundle)  # type: ignore[no-untyped-call]
