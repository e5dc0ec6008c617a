"""One case of one run, beside its golden or beside the answer of another run."""

import datetime as dt
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from vibenb.actions.goldens import sections
from vibenb.actions.goldens.answers import Answers, judged_sample
from vibenb.actions.runs.divergence import Diverged, diverged
from vibenb.actions.runs.timeline import TimelineEvent, timeline
from vibenb.checks.base import GoldenCheck, Subject
from vibenb.diffing import Diff
from vibenb.engine import traces
from vibenb.engine.results import CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.store import files
from vibenb.store.changes import StoredDiff
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import Body, Trace
from vibenb.values import ABSENT


class CaseView(Struct, dict=True):
    run: RunResult
    suite: SuiteResult
    case: CaseResult
    repeat: int | None = None
    """Which sample is shown; by default the one that best explains the status."""
    against: "CaseView | None" = None
    """Its answer takes the place of the golden."""

    @property
    def name(self) -> str:
        name, variant = f"{self.suite.id}/{self.case.id}", self.suite.info.variant
        return f"{name} [{variant}]" if variant else name

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.suite)

    @cached_property
    def sample(self) -> SampleResult | None:
        return self.case.telling if self.repeat is None else judged_sample(self.suite, self.case, self.repeat)

    @cached_property
    def body(self) -> Body:
        return self.suite.body(self.sample) if self.sample else Body()

    @cached_property
    def trace(self) -> Trace:
        return traces.of(self.suite, self.case, self.sample) if self.sample else Trace()

    @cached_property
    def timeline(self) -> list[TimelineEvent]:
        return timeline(self.trace)

    @cached_property
    def diverged(self) -> Diverged | None:
        return diverged(self.suite, self.case, self.sample, self.trace) if self.sample else None

    @cached_property
    def check(self) -> GoldenCheck:
        return self.answers.check(self.case, self.sample)

    @property
    def answered(self) -> bool:
        return self.sample is not None and self.sample.answer.can_be_judged

    @property
    def other_goldens(self) -> int:
        own = files.file_name(self.case.id)
        return sum(name != own for name in self.answers.references.goldens.names())

    def require_answer(self) -> SampleResult:
        if self.sample is None or not self.answered:
            raise UsageError(f"{self.name} has no complete answer in run {self.run.id}. Name another run.")
        return self.sample

    @cached_property
    def subject(self) -> Subject | None:
        """None where there is no answer, or nothing to hold it to."""
        if self.against:
            other = self.against.answers.subject(self.against.case, self.against.require_answer())
            return self.answers.against(self.case, self.require_answer(), other)
        if self.sample is None or not self.answered:
            return None
        subject = self.answers.subject(self.case, self.sample)
        return None if subject.golden is ABSENT else subject

    @cached_property
    def diff(self) -> Diff | None:
        return self.check.diff(self.subject).by_passage() if self.subject else None

    @cached_property
    def comparison(self) -> StoredDiff | None:
        return sections.comparison(self.check, self.diff) if self.diff else None


def only_case(run: RunResult) -> CaseView | None:
    """The case of an `eval`; None if the run was stopped before it came to the case."""
    return next((CaseView(run, suite, case) for suite in run.suites for case in suite.cases), None)


def blessed_at(goldens: RecordFolder[Golden], case: str) -> dt.datetime | None:
    """When the golden's file was last written. It holds no time itself, as that would churn in git."""
    try:
        return dt.datetime.fromtimestamp(Path(goldens.path(case)).stat().st_mtime, dt.UTC)
    except OSError:
        return None
