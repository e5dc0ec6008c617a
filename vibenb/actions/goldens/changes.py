"""Noting an experiment, with its variables and its diff, and finding the notes again."""

from collections.abc import Sequence

from vibenb.actions.names import cases_named, find
from vibenb.actions.run.sweep import Sweep
from vibenb.actions.runs.one_case import CaseView
from vibenb.engine.results import CaseResult
from vibenb.providers.secrets import process_scrubber
from vibenb.store import changes, files, ids, journal
from vibenb.store.changes import NotedChange
from vibenb.store.root import Store
from vibenb.values import ABSENT, Json, to_json


def add(view: CaseView, note: str = "", sweep: Sweep | None = None) -> NotedChange:
    """Record what this run did to one case. The golden and the suite stay as they are."""
    run, suite, case, body = view.run, view.suite, view.case, view.body
    view.require_answer()
    time, swept = ids.now(), dict[str, list[str]]()
    for row in sweep.rows if sweep else ():
        swept.setdefault(row.verdict, []).append(row.case.id)
    change = NotedChange(
        format=files.FORMAT,
        id=ids.new_id(time),
        time=time,
        suite=suite.id,
        case=case.id,
        run=run.id,
        run_time=run.header.started,
        note=process_scrubber().text(to_json(note.strip())),
        variables=run.header.variables,
        target=suite.info.target.name,
        input=input_of(case, body.input),
        meta=body.meta,
        diff=view.comparison,
        sweep=swept,
    )
    edit = journal.Edit(str(changes.path_of(suite.store, change.id)), files.encode(change))
    journal.commit(suite.store, f"Note a change to {suite.id}/{case.id}", [suite.id], [edit])
    return change


def input_of(case: CaseResult, loaded: Json) -> Json:
    """What the suite's `inputs` loader gave, else the case's turns or input, else ABSENT."""
    if loaded is not ABSENT:
        return loaded
    return case.info.turns or (ABSENT if case.info.input is None else case.info.input)


def listing(stores: Sequence[Store], suite: str | None = None, case: str | None = None) -> list[NotedChange]:
    """Oldest first. `suite` and `case` may be the start of an id."""
    found = [changes.read(store, name) for store in stores for name in changes.list_ids(store)]
    if suite is not None:
        suite = find(suite, [each.suite for each in found], "suite")
        found = [each for each in found if each.suite == suite]
    if case is not None:
        found = cases_named(case, [(each.suite, each.case, each) for each in found])
    return sorted(found, key=lambda each: each.id)


def named(stores: Sequence[Store], name: str) -> NotedChange:
    """A change by its id, its time or the start of either."""
    homes = {each: store for store in stores for each in changes.list_ids(store)}
    found = ids.match(name, homes, "change", "nbvibe changes list")
    return changes.read(homes[found], found)
