"""`%vibecheck SUBCOMMAND`: looking at stored state."""

import importlib
from pathlib import Path
from typing import Any, Final

from vibenb.actions.runs import stored_runs
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.memory import bulk
from vibenb.notebook import place
from vibenb.notebook.display import Compared, show_current
from vibenb.spec.discovery.magic_line import MAGIC, split_words
from vibenb.spec.spelling import suggest
from vibenb.store import journal, runs
from vibenb.store.root import Store

SUBCOMMANDS: Final = {
    "review": "line_magic:review",
    "compare": "line_magic:compare",
    "history": "history.display:magic",
    "status": "golden_magics:status",
    "changes": "golden_magics:changes",
    "sweep": "golden_magics:sweep",
}
"""Each is `module:function` in this package, loaded when used and called with the shell and the other words."""


def run(shell: Any, line: str) -> None:
    if journal.running_as_ci():
        return
    name, *words = split_words(line) or [""]
    if name not in SUBCOMMANDS:
        raise UsageError(
            f"%vibecheck {f'has no subcommand `{name}`' if name else 'needs a subcommand'}. "
            f"{suggest(name, SUBCOMMANDS)} To run a suite, start a cell with {MAGIC}."
        )
    module, function = SUBCOMMANDS[name].split(":")
    getattr(importlib.import_module(f"vibenb.notebook.{module}"), function)(shell, words)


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
    """A run's file, id or time; a suite's latest plain run; or, with no name, the latest plain run of all."""
    stores = [Store.near(folder)]
    if name.endswith(runs.SUFFIX):
        return stored_runs.open_file(stores[0], folder / Path(name).expanduser())
    names_run = name[:4].isdigit() or name == stored_runs.LATEST
    if names_run and not any(name in header.suites for header in stored_runs.headers(stores)):
        return stored_runs.open_run(stores, name)
    return stored_runs.latest(stores, name or None)
