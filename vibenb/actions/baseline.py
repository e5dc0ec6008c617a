"""Reading the baseline, and choosing the part of a stored run that becomes it."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from vibenb.actions import stored_runs
from vibenb.actions.names import pick
from vibenb.actions.project import Project
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.store import baselines
from vibenb.store.baselines import Baseline


def approved(project: Project, suite: str | None, file: Path | None) -> list[Baseline]:
    records = [
        each for store in project.stores[: 1 if file else None] for each in baselines.read_all(store, file)
    ]
    if suite is not None:
        suite = pick(suite, [*(each.suite for each in records), *project.suite_ids], "suite")
    return [each for each in records if suite in (None, each.suite)]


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
