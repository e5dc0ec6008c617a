"""A project's labels as a whole: finding them by id, and the judge's rates in each suite's latest run."""

from collections.abc import Sequence

from vibenb.actions.goldens import labels
from vibenb.actions.goldens.labels import JudgeRates
from vibenb.actions.names import pick
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.engine.results import RunResult
from vibenb.spec.definition import Definition
from vibenb.store.labels import Label
from vibenb.store.record_folder import suites_with
from vibenb.store.root import Store


def all_labels(project: Project, suite: str | None = None) -> list[tuple[Store, Label]]:
    folders = [(store, name) for store in project.stores for name in suites_with(store, Label)]
    if suite is not None:
        suite = pick(suite, [*(name for _, name in folders), *project.suite_ids], "suite")
    return [
        (store, each)
        for store, name in folders
        if suite in (None, name)
        for each in labels.stored(store, name)
    ]


def promote_named(project: Project, names: Sequence[str], *, example: bool) -> int:
    """Gives the number of labels that changed."""
    known = all_labels(project)
    ids = {pick(name, [label.id for _, label in known], "label") for name in names}
    chosen = [(store, label) for store, label in known if label.id in ids and label.example != example]
    for store in dict.fromkeys(store for store, _ in chosen):
        labels.promote(store, [label for home, label in chosen if home == store], example)
    return len(chosen)


def latest_rates(project: Project, suite: str | None = None) -> list[JudgeRates]:
    """From the newest run of each labelled suite that had the suite's own judge."""
    own = [h for h in stored_runs.headers(project.stores) if not h.experiment or h.selection.get("labelled")]
    found = []
    for name in dict.fromkeys(label.suite for _, label in all_labels(project, suite)):
        runs = (stored_runs.open_run(project.stores, header.id) for header in own if name in header.suites)
        if part := next((part for run in runs for part in run.suites if part.id == name), None):
            found += labels.rates(part)
    return found


def labelled_suites(project: Project, suite: str | None = None) -> list[Definition]:
    labelled = {label.suite for _, label in all_labels(project, suite)}
    return [each for each in project.suites(suite) if each.id in labelled]


def keep_verdicts(run: RunResult) -> list[str]:
    """Store what a run over the labelled answers said of them. Gives what kept the judge from a verdict."""
    for suite in run.suites:
        labels.keep_verdicts(suite)
    outcomes = (outcome for suite in run.suites for sample in suite.samples() for outcome in sample.outcomes)
    errors = [problem.message for problem in run.problems]
    return list(dict.fromkeys(errors + [outcome.detail for outcome in outcomes if outcome.passed is None]))
