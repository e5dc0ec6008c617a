"""Reading the baseline, and choosing the part of a stored run that becomes it."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from vibenb.actions.names import pick
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.engine.results import RunResult
from vibenb.errors import SuiteError, UsageError
from vibenb.providers.secrets import Scrubber
from vibenb.spec.definition import Definition
from vibenb.spec.listing import list_cases, read_prompt
from vibenb.store import baselines, ids
from vibenb.store.baselines import Baseline
from vibenb.store.records import CaseInfo


def approved(project: Project, suite: str | None, file: Path | None) -> list[Baseline]:
    records = [
        each for store in project.stores[: 1 if file else None] for each in baselines.read_all(store, file)
    ]
    if suite is not None:
        suite = pick(suite, [*(each.suite for each in records), *project.suite_ids], "suite")
    records = [each for each in records if suite in (None, each.suite)]
    for definition in project.survey[0]:
        _name_cases([each for each in records if each.suite == definition.id], definition)
    return records


def _name_cases(records: list[Baseline], definition: Definition) -> None:
    """A baseline holds no input text, so ids and labels come from the suite, where its cases can be listed."""
    if not records or definition.spec.cases_from is not None:
        return
    by_id = {ids.hidden(record.case): record for record in records}
    scrubber = Scrubber(os.environ)
    with contextlib.suppress(SuiteError):
        for case in list_cases(definition, read_prompt(definition, []), None, []):
            if record := by_id.get(ids.hidden(case.id)):
                label = scrubber.text(CaseInfo(part=0, id=case.id, own=case.own, checks=()).label)
                record.case, record.label = case.id, label[: baselines.LONGEST_LABEL]


def stored_run(
    project: Project, name: str, suite: str | None, tag: str, cases: Sequence[str], file: Path | None
) -> RunResult:
    """The named run, or for `latest` the newest plain one, with only the selected suites and cases."""
    run = stored_runs.named_or_latest(project.stores, name, suite, baseline=file)
    run.suites = stored_runs.find_suites(run, suite)
    if project.paths:
        named = {definition.id for definition in project.suites()}
        run.suites = [part for part in run.suites if part.id in named]
    wanted = {id(stored_runs.find_case(run, case)[1]) for case in cases}
    for part in run.suites:
        kept = [c for c in part.cases if (not tag or tag in c.info.tags) and (not cases or id(c) in wanted)]
        if len(kept) < len(part.cases):
            part.cases, part.info = kept, msgspec.structs.replace(part.info, filtered=True)
    run.suites = [part for part in run.suites if part.cases]
    if not run.suites:
        raise UsageError(f"Run {run.id} holds none of the selected cases. List the runs with: nbvibe runs")
    return run
