"""A run, as Python sees it."""

import os
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

from vibenb.actions.goldens import bless, labels, merge
from vibenb.actions.goldens.answers import Answers, judged_sample, sample_at
from vibenb.actions.goldens.approve import Approval, approve
from vibenb.actions.goldens.editing import Edited
from vibenb.actions.goldens.grouping import group_differences
from vibenb.actions.goldens.labels import JudgeRates
from vibenb.actions.goldens.undo import undo_in
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.diffing import Diff, Group
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.marks import unmarked
from vibenb.memory import bulk
from vibenb.store import journal
from vibenb.store.case_records import Label
from vibenb.values import Json

if TYPE_CHECKING:
    import pandas as pd

    from vibenb.actions.run.job import Job
    from vibenb.notebook.display import Compared

alive: "weakref.WeakSet[Run]" = weakref.WeakSet()
"""pytest cuts an assertion's message short, so the plugin adds the report of the runs that it names."""


class Run:
    """The samples and verdicts of one execution. In a notebook it displays as the review widget.

    Where a run holds several suites or variants, `suite=` and `variant=` say which is meant.

    >>> run = suite.run()
    """

    def __init__(self, result: RunResult, job: "Job | None" = None) -> None:
        self._result, self._job = result, job
        alive.add(self)

    @property
    def id(self) -> str:
        """Its name in the store, which sorts by time.

        >>> same = vibenb.open_run(run.id)
        """
        return self._result.id

    @property
    def exit_code(self) -> int:
        """What `nbvibe run` would exit with.

        >>> run.exit_code
        1
        """
        return self._result.exit_code

    @property
    def passed(self) -> bool:
        """Whether CI would be green. An error that could matter, or a case with no golden, is no pass.

        >>> run.passed
        False
        """
        return self.exit_code == 0

    def assert_passed(self) -> None:
        """Raise AssertionError, with the report, unless the run passed.

        >>> judged.assert_passed()
        """
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(f"{self!r}\n\n{self}")

    @property
    def counts(self) -> dict[str, int]:
        """The number of cases by status.

        >>> run.counts["failed"]
        1
        """
        return {str(status): number for status, number in self._result.counts.items()}

    @property
    def calls(self) -> int:
        """The calls to the target and to judges. A reused answer is not a call.

        >>> run.calls
        2
        """
        return sum(
            not (call.reused or call.is_tool) for suite in self._result.suites for call in suite.calls()
        )

    @property
    def cost(self) -> float | None:
        """In US dollars; None if any call's price is unknown.

        >>> dollars = run.cost
        """
        return self._result.cost.total

    def output(
        self, case: str, sample: int = 1, *, suite: str | None = None, variant: str | None = None
    ) -> Json:
        """One answer to a case. Samples count from 1.

        >>> run.output("march")
        {'number': 'A-7', 'total': 120.0}
        """
        part, found = stored_runs.find_case(self._result, case, suite, variant)
        return unmarked(part.body(judged_sample(part, found, sample - 1)).output)

    def trace(
        self, case: str, sample: int = 1, *, suite: str | None = None, variant: str | None = None
    ) -> dict[str, Json]:
        """What one sample did, as JSON: its `calls`, `tool_calls` and `steps`, and its `cost`, `tokens` and `seconds`.

        >>> messages = [call["messages"] for call in run.trace("march")["calls"]]
        """
        part, found = stored_runs.find_case(self._result, case, suite, variant)
        return part.trace(found, sample_at(part, found, sample - 1))

    def diff(self, case: str, *, suite: str | None = None, variant: str | None = None) -> Diff:
        """Today's golden beside the sample that best explains the case's status.

        >>> run.diff("march").differences[0].path
        'total'
        """
        part, found = stored_runs.find_case(self._result, case, suite, variant)
        diff = Answers(part).diff(found, found.telling) if found.telling else None
        if diff is None:
            raise UsageError(f"{part.id}/{found.id} has no golden, or no complete answer, to compare.")
        return diff.by_value()

    def bless(
        self,
        case: str | None = None,
        sample: int | None = None,
        *,
        suite: str | None = None,
        variant: str | None = None,
        force: bool = False,
    ) -> Edited:
        """Bless one case, or every case that has no golden or differs from it. Samples count from 1.

        An answer that is out of date is taken only with `force`.

        >>> run.bless("march")
        <1 golden written>
        """
        if journal.running_as_ci():
            return Edited()
        if case is None and sample is not None:
            raise UsageError("`sample` goes with a case. Without one, each case gives its majority answer.")
        if case is None:
            cases = stored_runs.find_cases(self._result, suite, variant)
            return bless.bless_all(self._result, cases, force=force)
        part, found = stored_runs.find_case(self._result, case, suite, variant)
        return bless.bless(self._result, part, found, None if sample is None else sample - 1, force=force)

    def groups(self, *, suite: str | None = None, variant: str | None = None) -> list[Group]:
        """The run's differences, gathered by field and by old and new value.

        >>> [group.pattern for group in run.groups()]
        ['total']
        """
        if not self._result.suites:
            return []
        with bulk():
            return group_differences(stored_runs.find_suite(self._result, suite, variant)).groups()

    def accept(self, *groups: Group, suite: str | None = None, variant: str | None = None) -> Edited:
        """Merge these groups' differences into the goldens of all their cases.

        >>> run.accept(*run.groups())
        <1 golden written>
        """
        if journal.running_as_ci() or not groups:
            return Edited()
        return merge.accept_groups(self._result, stored_runs.find_suite(self._result, suite, variant), groups)

    def approve(self) -> Approval:
        """Make this run's pass counts the baseline.

        >>> run.approve()
        <Checks: 2 approved, 0 incomplete, 0 unreviewed>
        """
        return approve(self._result)

    def label(
        self,
        case: str,
        agree: bool,
        *,
        sample: int | None = None,
        check: int | None = None,
        reason: str = "",
        promote: bool = False,
        suite: str | None = None,
        variant: str | None = None,
    ) -> Label | None:
        """Agree or disagree with a judge's verdict. Samples and checks count from 1.

        With `promote`, later runs show the label to the judge as a calibration example.

        >>> label = judged.label("march", agree=False, reason="The total is wrong.")
        """
        if journal.running_as_ci():
            return None
        part, found = stored_runs.find_case(self._result, case, suite, variant)
        place = labels.pick(part, found, sample, check)
        return labels.label(self._result, part, found, *place, agree, reason, example=promote)[0]

    def judge_rates(self, *, suite: str | None = None, variant: str | None = None) -> list[JudgeRates]:
        """How often this run's judges miss a failure or raise a false alarm, on labels that are not examples.

        >>> missed = [each.missed.rate for each in judged.judge_rates()]
        """
        parts = stored_runs.find_suites(self._result, suite, variant)
        return [each for part in parts for each in labels.rates(part)]

    def undo(self) -> str:
        """Take back the latest change to this run's suites, and say what it was.

        >>> run.undo()
        'Bless 2 cases'
        """
        undone = undo_in(self._result)
        return undone.description if undone else ""

    def redo(self) -> str:
        """Make again what `undo` last took back, and say what it was.

        >>> run.undo() == run.redo()
        True
        """
        redone = undo_in(self._result, redo=True)
        return redone.description if redone else ""

    def compare(self, *others: "Run") -> "Compared":
        """This run beside others, case by case. In a notebook it displays as the comparison widget.

        >>> gaps = run.compare(suite.run()).sentences
        """
        from vibenb.notebook.display import Compared

        return Compared([run._result for run in (self, *others)])

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each sample.

        >>> verdicts = run.to_pandas()["check.golden"]
        """
        from vibenb.reports.runs.frames import samples_frame

        return samples_frame(self._result)

    def metrics(self) -> "pd.DataFrame":
        """A row for each metric: its value and 95% interval, its change since the baseline, and the gate's verdict.

        >>> rate = run.metrics().set_index("metric").loc["pass_rate", "value"]
        """
        from vibenb.reports.runs.frames import metrics_frame

        return metrics_frame(self._result)

    def field_accuracy(self) -> "pd.DataFrame":
        """A row for each field of the goldens: in how many of the cases that have it the answer matched.

        >>> table = run.field_accuracy()
        """
        from vibenb.reports.runs.frames import accuracy_frame

        return accuracy_frame(self._result)

    def __repr__(self) -> str:
        from vibenb.reports.phrases import case_tally
        from vibenb.reports.runs.metrics import gate_sentence

        suites = self._result.suites
        return (
            f"<Run {self.id}: {' · '.join([case_tally(suites), *filter(None, map(gate_sentence, suites))])}>"
        )

    def __str__(self) -> str:
        """The report that `nbvibe run` prints."""
        from vibenb.reports.runs.run_report import plain

        return plain(self._result)

    def _ipython_display_(self) -> None:
        from vibenb.notebook.display import show_run

        show_run(self._result, self._job)


def open_run(
    run: str | os.PathLike[str] | None = None,
    *,
    suite: str | None = None,
    folder: str | os.PathLike[str] = ".",
) -> Run:
    """A stored run by id, time or file, held to today's goldens. By default the latest (of `suite`), experiments aside.

    >>> vibenb.open_run(suite="totals").output("april")
    {'number': 'A-8', 'total': 64.0}
    """
    stores = Project(Path(folder).resolve()).stores
    return Run(stored_runs.named_or_latest(stores, os.fspath(run) if run else None, suite))
