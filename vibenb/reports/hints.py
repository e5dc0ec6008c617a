"""The commands that reports suggest, worded so that, pasted where the user is, they act on what was shown."""

from pathlib import Path

from vibenb.engine.results import RunResult, SuiteResult
from vibenb.spec.files import shown
from vibenb.store import runs
from vibenb.store.root import Store, find_root


def place(store: Store) -> list[str]:
    """Nothing for the store that a command would find from here."""
    return [] if find_root(Path.cwd()) == store.root else ["-c", shown(store.root)]


def name(run: RunResult, suite: SuiteResult) -> str:
    """A run's id or, if it is not in the store, its file."""
    return run.id if suite.path == runs.path_of(suite.store, run.id) else shown(suite.path)


def bless(run: RunResult, suite: SuiteResult, *, name_suite: bool = False) -> list[str]:
    """The words that keep this run's answers, up to those that say which."""
    suites = {each.id for each in run.suites}
    latest = runs.list_ids(suite.store)[:1] == [run.id] and not run.header.experiment
    return [
        "bless",
        *place(suite.store),
        *["-t", suite.id] * (name_suite or len(run.header.suites) > 1),
        *["--from-run", name(run, suite)] * (not latest),
        *["--variant", suite.info.variant]
        * (bool(run.header.selection.get("variants")) or len(run.suites) > len(suites)),
    ]


def case(case_id: str) -> list[str]:
    return ["--"] * case_id.startswith("-") + [case_id]
