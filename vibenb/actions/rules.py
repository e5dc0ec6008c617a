"""Adding a rule by a click, without touching the suite's YAML."""

from collections.abc import Mapping

from vibenb.diffing import Differ
from vibenb.engine.reopen import rejudge
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.store import files, journal
from vibenb.store.goldens import Rule
from vibenb.store.journal import Step
from vibenb.store.shelf import Shelf
from vibenb.values import Json


def add_rule(
    run: RunResult, suite: SuiteResult, path: str, rule: Mapping[str, Json], case: CaseResult | None = None
) -> Step | None:
    """For one case or, with none, the whole suite. Options that the path has already are kept unless replaced."""
    Differ(rules={path: rule})  # Refuses a rule that would break every later run.
    shelf = Shelf(suite.store, Rule, suite.id)
    record = Rule(
        format=files.FORMAT, suite=suite.id, case=case.id if case else "", path=path, rule=dict(rule)
    )
    old, stamp = shelf.read(record.key)
    if old:
        record.rule = old.rule | record.rule
    scope = f"{suite.id}/{case.id}" if case else suite.id
    description = f"Add a rule for {path or 'the value'} to {scope}"
    step = journal.commit(suite.store, description, [suite.id], [shelf.put(record, stamp)])
    for each in run.suites:
        if each.id == suite.id:
            rejudge(each, None if case is None else [other for other in each.cases if other.id == case.id])
    return step
