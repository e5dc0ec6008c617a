"""Adding, listing and removing the rules that a click makes, without touching the suite's YAML."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vibenb.actions.names import pick
from vibenb.actions.project.project import Project
from vibenb.actions.runs.review_queue import StoredRuns
from vibenb.diffing import Differ
from vibenb.engine.reopen import rejudge
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.errors import ConflictError
from vibenb.store import files, ids, journal
from vibenb.store.goldens import ClickedRule
from vibenb.store.journal import Step
from vibenb.store.record_folder import RecordFolder
from vibenb.store.root import Store
from vibenb.values import Json, digest
from vibenb.wording import count


class StoredRule(NamedTuple):
    store: Store
    record: ClickedRule

    @property
    def id(self) -> str:
        """The same whether the rule's case is stored under its readable id or its hidden one."""
        return digest([self.record.suite, ids.hidden(self.record.case), self.record.path])[:8]


def add_rule(
    run: RunResult, suite: SuiteResult, path: str, rule: Mapping[str, Json], case: CaseResult | None = None
) -> Step | None:
    """For one case or, with none, the whole suite. Options that the path has already are kept unless replaced."""
    Differ(rules={path: rule})  # Refuses a rule that would break every later run.
    folder = RecordFolder(suite.store, ClickedRule, suite.id)
    name = case.info.stored_id if case else ""
    record = ClickedRule(format=files.FORMAT, suite=suite.id, case=name, path=path, rule={})
    edits = []
    for old in rules_of(suite.store, suite.id):
        if old.id == StoredRule(suite.store, record).id:
            record.rule |= old.record.rule
            if old.record.key != record.key:
                edits.append(folder.remove(old.record.key))
    record.rule |= rule
    edits.append(folder.put(record, folder.read(record.key)[1]))
    scope = f"{suite.id}/{case.id}" if case else suite.id
    step = journal.commit(suite.store, f"Add a rule for {path or 'the value'} to {scope}", [suite.id], edits)
    _rejudge(run, suite.id, name)
    return step


def rules_of(store: Store, suite: str) -> list[StoredRule]:
    """Those of the whole suite come first."""
    records = sorted(RecordFolder(store, ClickedRule, suite), key=lambda record: (record.case, record.path))
    return [StoredRule(store, record) for record in records]


def all_rules(project: Project, suite: str | None = None) -> list[StoredRule]:
    """Of every suite, or the one that `suite` begins."""
    return [each for store, name in project.holding(ClickedRule, suite) for each in rules_of(store, name)]


def case_ids(rules: Sequence[StoredRule]) -> list[str]:
    """The readable ids of the cases that these rules may be for. Only the runs on this machine know them."""
    folders = dict.fromkeys((each.store, each.record.suite) for each in rules if each.record.case)
    stored = {store: StoredRuns(store, problems=[]) for store, _ in folders}
    return [
        case.id
        for store, suite in folders
        for _, part in stored[store].latest_answers(suite)
        for case in part.cases
    ]


def remove_named(known: Sequence[StoredRule], names: Sequence[str]) -> list[Step]:
    """Each name is a rule's id, or its start. One undo brings them all back."""
    chosen = {pick(name, [each.id for each in known], "rule") for name in names}
    found = [each for each in known if each.id in chosen]
    first = found[0].record
    what = f"the rule for {first.path} from {first.suite}" if len(chosen) == 1 else count(len(chosen), "rule")
    steps: list[Step] = []
    for store in dict.fromkeys(each.store for each in found):
        records = [each.record for each in found if each.store == store]
        edits = [RecordFolder(store, ClickedRule, record.suite).remove(record.key) for record in records]
        suites = sorted({record.suite for record in records})
        if step := journal.commit(store, f"Remove {what}", suites, edits, steps):
            steps.append(step)
    return steps


def remove_rule(run: RunResult, suite: SuiteResult, name: str) -> Step:
    """Remove the rule with this id, and bring the run's verdicts up to date."""
    found = [each for each in rules_of(suite.store, suite.id) if each.id == name]
    steps = remove_named(found, [name]) if found else []
    if not steps:
        raise ConflictError("That rule is no longer there, so nothing was changed.")
    _rejudge(run, suite.id, found[0].record.case)
    return steps[0]


def _rejudge(run: RunResult, suite_id: str, case: str) -> None:
    for suite in run.suites:
        if suite.id == suite_id:
            own = (each for each in suite.cases if ids.hidden(each.id) == ids.hidden(case))
            rejudge(suite, own if case else None)
