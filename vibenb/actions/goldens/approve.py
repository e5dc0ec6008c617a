"""The baseline: making a run's pass counts into it, and reading it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from vibenb.actions.names import pick
from vibenb.actions.project import homes
from vibenb.actions.project.project import Project
from vibenb.actions.run import presets
from vibenb.actions.runs import stored_runs
from vibenb.engine import summary
from vibenb.engine.metrics.readings import Reader
from vibenb.engine.results import CaseResult, CheckResult, RunResult, SuiteResult
from vibenb.engine.verdicts import decide, pair
from vibenb.errors import UsageError
from vibenb.memory import bulk
from vibenb.providers.secrets import process_scrubber
from vibenb.store import baselines, files, ids, journal
from vibenb.store.baselines import ApprovedCheck, Baseline
from vibenb.store.journal import Step
from vibenb.store.records import CaseInfo
from vibenb.values import digest


@dataclass
class Approval:
    """How many checks became the baseline, and which were left out.

    >>> run.approve().approved
    2
    """

    approved: int = 0
    unreviewed: int = 0
    """Checks with no golden, which have nothing to approve."""
    incomplete: list[tuple[SuiteResult, CaseResult, CheckResult]] = field(default_factory=list)
    """These keep their old baseline."""
    steps: list[Step] = field(default_factory=list)
    exit_code: int = 0

    def __repr__(self) -> str:
        left_out = f"{len(self.incomplete):,} incomplete, {self.unreviewed:,} unreviewed"
        return f"<Checks: {self.approved:,} approved, {left_out}>"


@bulk()
def approve(run: RunResult) -> Approval:
    """Only the run's own cases are touched, and an outage never replaces what was approved before."""
    approval = Approval()
    if journal.running_as_ci():
        return approval
    if run.header.experiment:
        raise UsageError(
            f"Run {run.id} is an experiment, and a baseline speaks of the suite as it is written. "
            "Put the change into the suite, run that, and approve it."
        )
    if not presets.of(run.header).all_checks:
        raise UsageError(
            f"Run {run.id} was made with --no-diff, which leaves out checks, so their baseline would be lost. "
            "Make a whole one with: nbvibe baseline approve"
        )
    held: dict[SuiteResult, dict[str, Baseline]] = {}
    for store in run.stores:
        suites = [suite for suite in run.suites if suite.store == store]
        changes: dict[tuple[str, str], Baseline | None] = {}
        approved_before = approval.approved
        for suite in suites:
            held[suite] = baselines.read(store, suite.id, run.baseline_file)
            changes |= _update(held[suite], suite, approval)
        names, infos = [suite.id for suite in suites], [suite.info for suite in suites]
        claims = homes.claim(store, infos, run.header.door) if approval.approved > approved_before else []
        if run.baseline_file:
            baselines.write_file(store, run.baseline_file, changes)
        elif step := journal.commit(
            store,
            f"Approve {', '.join(names)}",
            names,
            baselines.edits(store, changes) + claims,
            approval.steps,
        ):
            approval.steps.append(step)
    if approval.approved:
        summary.remember(run, approval=True)
    for suite, baseline in held.items():
        suite.baseline = baseline
        decide(suite)
    approval.exit_code = 3 if approval.incomplete or run.problems or run.unfinished else 0
    if approval.unreviewed and not approval.approved:
        approval.exit_code = approval.exit_code or 1
    return approval


def _update(baseline: dict[str, Baseline], suite: SuiteResult, approval: Approval) -> baselines.Changes:
    """Make a suite's baseline say what its cases do, and give the records that this changes."""
    old, target, approved_before = dict(baseline), suite.info.target, approval.approved
    changes: dict[tuple[str, str], Baseline | None] = {}
    prompt = digest(target.prompt) if target.prompt else ""
    reader = Reader(suite)
    for case in suite.cases:
        before = old.pop(name := ids.hidden(case.id), None)
        entries, fresh = [], False
        paired = pair(case.checks, before.checks if before else [])
        for position, (check, entry) in enumerate(zip(case.checks, paired, strict=True)):
            if check.status == "unreviewed" and not check.measured:
                approval.unreviewed += 1
            elif _is_complete(case, check):
                samples = reader.for_baseline(case, position)
                counts = (len(samples),) * 2 if check.measured else (check.passes, check.judged)
                entry = ApprovedCheck(
                    check.info.type, check.info.description, check.fingerprint, *counts, samples=samples
                )
                approval.approved += 1
                fresh = True
            else:
                approval.incomplete.append((suite, case, check))
            entries += [entry] if entry else []
        if fresh:
            baseline[name] = Baseline(
                format=files.FORMAT,
                suite=suite.id,
                case=case.info.stored_id,
                target=target.name,
                prompt=prompt,
                checks=entries,
            )
            if baseline[name] != before:
                changes[suite.id, case.id] = baseline[name]
    if approval.approved > approved_before and not suite.info.filtered:
        changes |= {(suite.id, baseline.pop(name).case): None for name in old}
    return changes


def _is_complete(case: CaseResult, check: CheckResult) -> bool:
    if case.out_of_date:
        return False
    if case.needs_rerun and check.info.reads_golden and not check.info.needs_golden:
        return False
    if check.measured and sum(bool(sample.outcomes) for sample in case.samples) == check.total:
        return True
    return check.judged == check.total > 0 or check.status == "passed"


def approved(project: Project, suite: str | None, file: Path | None) -> list[Baseline]:
    """A baseline holds no input text, so ids and labels come from the suite, where its cases can be listed."""
    records = [
        each for store in project.stores[: 1 if file else None] for each in baselines.read_all(store, file)
    ]
    if suite is not None:
        suite = pick(suite, [*(each.suite for each in records), *project.definitions], "suite")
    records = [each for each in records if suite in (None, each.suite)]
    by_id, scrubber = {(each.suite, ids.hidden(each.case)): each for each in records}, process_scrubber()
    for name in {each.suite for each in records}:
        for case, own in (project.cases_of(name) or {}).items():
            if record := by_id.get((name, ids.hidden(case))):
                label = scrubber.text(CaseInfo(part=0, id=case, own=own, checks=()).label)
                record.case, record.label = case, label[: baselines.LONGEST_LABEL]
    return records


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
