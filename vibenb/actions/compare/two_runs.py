"""Stored runs to compare, and what differs between the answers of two, case by case."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from vibenb.actions.goldens.answers import Answers
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.one_case import CaseView
from vibenb.diffing import Group, Grouping
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.outcome import Counts
from vibenb.store.root import Store


def from_runs(stores: Sequence[Store], names: Sequence[str], suite: str | None = None) -> list[RunResult]:
    """Stored runs, with only the suites that are in them more than once. Nothing is called."""
    runs = [stored_runs.open_run(stores, name) for name in names]
    if len({run.id for run in runs}) < len(runs):
        raise UsageError("One run is named twice. List the others with: nbvibe runs")
    times = Counter(part.id for part in stored_runs.find_suites(as_one(runs), suite))
    for run in runs:
        run.suites = [part for part in run.suites if times[part.id] > 1]
        if not run.suites:
            raise UsageError(f"Run {run.id} has no suite to compare with another. Name runs of one suite.")
    return runs


def as_one(runs: Sequence[RunResult]) -> RunResult:
    """For one exit code over all of them. It stands under the name of any that did not finish."""
    lead = next((run for run in runs if run.unfinished), runs[-1])
    suites = [part for run in runs for part in run.suites]
    return RunResult(lead.header, suites, [each for run in runs for each in run.problems], lead.end)


class Contrast(Struct):
    same: int = 0
    differing: dict[str, Counts] = {}
    unpaired: list[str] = []
    """Cases that only one of the runs has a complete answer to."""
    groups: list[Group] = []


def same_case(view: CaseView, other: RunResult) -> CaseView:
    """The view's case in another run. One whose id only starts alike will not do."""
    found = CaseView(other, *stored_runs.find_case(other, view.case.id, view.suite.id))
    if found.case.id != view.case.id:
        raise UsageError(f"Run {other.id} has no case {view.case.id!r}. List its runs with: nbvibe runs CASE")
    return found


def contrast_runs(run: RunResult, other: RunResult) -> dict[str, Contrast]:
    """By name, for each suite that both runs have."""
    shared = [suite for suite in run.suites if any(each.id == suite.id for each in other.suites)]
    if not shared:
        raise UsageError(f"Runs {run.id} and {other.id} share no suite. List the runs with: nbvibe runs")
    return {suite.name: _contrast(suite, stored_runs.find_suite(other, suite.id)) for suite in shared}


def _contrast(suite: SuiteResult, against: SuiteResult) -> Contrast:
    """Each case's commonest answer, under `suite`'s rules, with that of `against` in the golden's place."""
    found, grouping = Contrast(), Grouping()
    answers, others = Answers(suite), Answers(against)
    before = {case.id: case for case in against.cases}
    for case in suite.cases:
        other = before.pop(case.id, None)
        ours, theirs = answers.commonest(case), others.commonest(other) if other else None
        if other is None or ours is None or theirs is None:
            found.unpaired.append(case.id)
            continue
        subject = answers.against(case, ours, others.subject(other, theirs))
        diff = answers.check(case).diff(subject)
        grouping.add(case.id, diff)
        if diff.differences:
            found.differing[case.id] = diff.counts
        else:
            found.same += 1
    found.unpaired += before
    found.groups = grouping.groups()
    return found
