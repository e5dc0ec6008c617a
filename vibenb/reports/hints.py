"""The commands that reports suggest, worded so that, pasted where the user is, they act on what was shown."""

from pathlib import Path

from vibenb.actions.project.project import Project
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.reports.blocks import Text
from vibenb.reports.text import command
from vibenb.spec.files import shown
from vibenb.store import runs
from vibenb.store.root import Store, find_root


def place(store: Store) -> list[str]:
    """Nothing for the store that a command would find from here."""
    return [] if find_root(Path.cwd()) == store.root else ["-c", shown(store.root)]


def config(project: Project) -> list[str]:
    """The paths that a command was given, if they lead to a store that would not be found without them."""
    if not any(map(place, project.stores)):
        return []
    return [word for path in project.paths for word in ("-c", shown(path.resolve()))]


def answers(run: RunResult, suite: SuiteResult, *, name_suite: bool, name_run: bool) -> list[str]:
    """The options that lead to one suite's answers in this run. What would be in doubt is always named."""
    words = place(suite.store)
    if name_suite or len(run.header.suites) > 1:
        words += ["-t", suite.id]
    if name_run or run.header.experiment:
        stored = suite.path == runs.path_of(suite.store, run.id)
        words += ["--from-run", run.id if stored else shown(suite.path)]
    if run.header.selection.get("variants") or len(run.suites) > len({each.id for each in run.suites}):
        words += ["--variant", suite.info.variant]
    return words


def bless(run: RunResult, suite: SuiteResult, *, name_suite: bool = False) -> list[str]:
    """The words that keep this run's answers, up to those that say which. A program may go on to other runs."""
    latest = run.header.door != "python" and runs.list_ids(suite.store)[:1] == [run.id]
    return ["bless", *answers(run, suite, name_suite=name_suite, name_run=not latest)]


def case(case_id: str) -> list[str]:
    return ["--", case_id] if case_id.startswith("-") else [case_id]


def suggest(project: Project, sentence: str, name: str, *words: str) -> Text:
    """A sentence, then the command of that name for this project."""
    return Text(sentence, command=command(*name.split(), *config(project), *words))
