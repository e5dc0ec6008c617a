"""A run in memory: its samples, without their outputs, and the verdicts drawn from them."""

import bisect
import functools
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct

from vibenb.engine import traces
from vibenb.engine.references import NO_REFERENCE, GoldenState, Reference
from vibenb.outcome import Outcome
from vibenb.store import runs
from vibenb.store.baselines import ApprovedCheck, Baseline
from vibenb.store.history import Status
from vibenb.store.records import (
    Answer,
    Body,
    Call,
    CaseInfo,
    CheckInfo,
    End,
    Header,
    Judged,
    Problem,
    Sample,
    SuiteInfo,
)
from vibenb.store.root import Store
from vibenb.values import Json

if TYPE_CHECKING:
    from vibenb.engine.metrics import Metrics

T = TypeVar("T")
STATUSES: tuple[Status, ...] = ("failed", "regressed", "error", "unreviewed", "passed")
"""Worst first."""


def worst(counts: Mapping[Status, int]) -> Status | None:
    return next((status for status in STATUSES if counts.get(status)), None)


class SampleResult(Struct, gc=False):
    line: Sample
    judged: Judged | None = None
    """What the checks said in the run."""
    current: Judged | None = None
    """The same, with the comparisons redone if the golden or the rules have changed since."""

    @property
    def repeat(self) -> int:
        return self.line.repeat

    @property
    def answer(self) -> Answer:
        return self.line.answer

    @property
    def outcomes(self) -> list[Outcome]:
        """One for each of the case's checks; none for a sample that was not judged."""
        return self.current.outcomes if self.current else []

    @property
    def passed(self) -> bool | None:
        """False if any check failed it, True if every check passed it."""
        if self.line.answer.secrets:
            return False
        passed = True if (outcomes := self.outcomes) else None
        for outcome in outcomes:
            if outcome.passed is False:
                return False
            passed = passed and outcome.passed
        return passed


class CheckResult(Struct, gc=False):
    info: CheckInfo
    key: str
    """The type, with `#2` and so on where the case has several of one type."""
    fingerprint: str
    """A digest of the check's options and golden. A baseline entry is stale when it differs."""
    status: Status
    passes: int
    judged: int
    total: int
    baseline: ApprovedCheck | None = None
    stale: bool = False
    """Its baseline entry was approved for other options or another golden, so is not applied."""
    regressed: bool = False
    """Also true of a check that failed outright."""
    improved: bool = False
    noise: bool | None = None
    """For a drop under a fixed number of runs: whether chance alone could explain it."""
    measured: bool = False
    """It gives a score and no verdict."""

    @property
    def unsettled(self) -> bool:
        """Nothing errored: it has no verdict only because it needs more samples."""
        return self.status == "error" and 0 < self.judged == self.total


class CaseResult(Struct):
    info: CaseInfo
    samples: list[SampleResult] = []
    """In order of repeat."""
    status: Status = "error"
    checks: list[CheckResult] = []
    golden: GoldenState = "none"
    golden_digest: str = ""
    stamp: str = ""
    """Of the golden's file when the verdict was drawn. A write on the strength of that verdict expects it."""
    rules_digest: str = ""
    needs_rerun: bool = False
    """A judge that reads the golden saw another one than today's."""
    out_of_date: str = ""
    """Why its answers no longer speak of the project as it is, such as `its golden was replaced since`."""
    kind: dict[object, Any] | None = None
    """Shared by the cases that the metrics cannot tell apart. None again each time its checks are counted."""

    @property
    def id(self) -> str:
        return self.info.id

    @property
    def unsettled(self) -> bool:
        return self.status == "error" and {c.unsettled for c in self.checks if c.status == "error"} == {True}

    @property
    def leaked(self) -> bool:
        for sample in self.samples:  # noqa: SIM110 - asked of every case, and `any` takes thrice as long
            if sample.line.answer.secrets:
                return True
        return False

    @property
    def fails_as_known(self) -> bool:
        return bool(self.info.xfail) and self.status in ("failed", "regressed") and not self.leaked

    @property
    def only_measured(self) -> bool:
        """It has scores, and no check that could pass it."""
        return self.status == "unreviewed" and all(check.measured for check in self.checks)

    @property
    def seconds(self) -> float:
        """The time that all its answers took."""
        return sum(sample.answer.seconds for sample in self.samples)

    def add(self, line: Sample) -> SampleResult:
        sample = SampleResult(line)
        if self.samples:
            bisect.insort(self.samples, sample, key=lambda each: each.line.repeat)
        else:
            self.samples = [sample]
        return sample

    def compare_with(self, reference: Reference = NO_REFERENCE, rules_digest: str = "") -> None:
        self.golden, self.golden_digest, self.stamp = reference.state, reference.digest, reference.stamp
        self.rules_digest = rules_digest

    @property
    def telling(self) -> SampleResult | None:
        """The sample that best explains the status: one that failed, else one with no verdict, else the first."""
        if len(self.samples) == 1:
            return self.samples[0]
        order = {False: 0, None: 1 if self.status == "error" else 3, True: 2}
        return min(self.samples, key=lambda each: (order[each.passed], not each.outcomes), default=None)


class Cost(Struct, frozen=True):
    known: float
    unknown: int
    """The number of calls whose price is not known."""

    @classmethod
    def of(cls, costs: Iterable[float | None]) -> "Cost":
        costs = list(costs)
        return cls(sum(cost for cost in costs if cost is not None), costs.count(None))

    @property
    def total(self) -> float | None:
        return None if self.unknown else self.known


@dataclass(eq=False)
class SuiteResult:
    """One suite on one target. A comparison has several with one id, told apart by `info.variant`."""

    info: SuiteInfo
    store: Store
    path: Path
    """The run file that holds its outputs."""
    cases: list[CaseResult] = field(default_factory=list)
    judge_calls: list[Call] = field(default_factory=list)
    baseline: dict[str, Baseline] = field(default_factory=dict)
    removed: list[tuple[Baseline, ApprovedCheck]] = field(default_factory=list)
    """Baseline entries whose case or check is gone."""
    gone: list[str] = field(default_factory=list)
    """Goldens whose case is gone. Only a run of all the cases knows, and only when it has just ended."""
    regressed: bool = False
    """Under `runs: auto`, the suite as a whole has dropped."""
    notes: list[str] = field(default_factory=list)
    """What adaptive sampling concluded, in plain words."""
    planned: int = 0
    done: int = 0
    """Samples asked for and finished so far, while it runs."""
    known_metrics: "dict[bool, Metrics]" = field(default_factory=dict)
    """What `metrics` has worked out since the verdicts were drawn."""
    readings: dict[tuple[object, ...], object] = field(default_factory=dict)
    """What the metrics have read from its goldens and answers, and made of that. It outlasts a bless."""
    slices: "list[SuiteResult]" = field(default_factory=list)
    """Its cases in order, where a review has divided them."""
    first: int = 0
    worked_out: dict[object, Any] = field(default_factory=dict)
    """Of a slice: the place of its first case in the suite, and what `by_slice` has made of it."""

    @property
    def id(self) -> str:
        return self.info.id

    @functools.cached_property
    def header(self) -> Header:
        """Of the run that it belongs to."""
        return runs.read_header(self.path)

    @property
    def name(self) -> str:
        return f"{self.id} [{self.info.variant}]" if self.info.variant else self.id

    def by_slice(self, work: "Callable[[SuiteResult], T]") -> list[T]:
        """What `work` makes of each slice, or of the whole. It is remembered, so must not be changed."""
        for each in self.slices:
            if work not in each.worked_out:
                each.worked_out[work] = work(each)
        return [each.worked_out[work] for each in self.slices] or [work(self)]

    def summed(self, count: "Callable[[SuiteResult], Counter[T]]") -> Counter[T]:
        return sum(self.by_slice(count), Counter())

    @property
    def counts(self) -> Counter[Status]:
        return Counter(case.status for case in self.cases)

    @property
    def check_counts(self) -> Counter[Status]:
        return Counter([check.status for case in self.cases for check in case.checks])

    @property
    def gated(self) -> bool:
        """Its gate decides. A gate speaks of all the cases, so where only some were selected, each stands alone."""
        share = self.info.share
        return bool(self.info.gate) and not (share.filtered if share else self.info.filtered)

    def metrics(self, *, fields: bool = True) -> "Metrics":
        """Without `fields`, those of extraction, which read every golden, may be left out unless they are gated."""
        found = self.headline(fields=fields)
        for work in found.pending:
            work()
        found.pending = []
        return found

    def headline(self, *, fields: bool = False) -> "Metrics":
        """As `metrics`, but only the gate, the gated metrics and the scores are sure to be worked out."""
        from vibenb.engine.metrics.gate import metrics_of

        if (found := self.known_metrics.get(True) or self.known_metrics.get(fields)) is None:
            found = metrics_of(self, fields=fields)
            self.known_metrics[not found.lacks_fields] = found
        return found

    def excuses(self, case: CaseResult, check: CheckResult) -> bool:
        """Whether the check may fail or err without making the suite red: it is known to, or the gate decides."""
        if not (case.info.xfail or self.gated) or case.leaked:
            return False
        if check.status == "unreviewed" and not self.info.is_tests:  # pytest's `xfail` excuses any failure.
            gate = self.info.gate if self.gated and not case.info.must_pass else ()
            return case.only_measured and any(each.key in gate for each in case.checks)
        return not case.info.must_pass

    @property
    def has_excuses(self) -> bool:
        """Its verdict may not be that of its worst case."""
        return self.gated or any(self.by_slice(_has_xfail))

    @property
    def deciding(self) -> Counter[Status]:
        """The statuses that its verdict rests on: of the checks with no excuse, the gate, and the whole."""
        counts = self.summed(_unexcused)
        if self.gated:
            counts[self.headline().gate or "error"] += 1
        elif self.regressed:
            counts["regressed"] += 1
        return counts

    @property
    def status(self) -> Status:
        """The one verdict that every door gives."""
        return worst(self.deciding) or "passed"

    def samples(self) -> Iterator[SampleResult]:
        return (sample for case in self.cases for sample in case.samples)

    def calls(self) -> Iterator[Call]:
        """The target's and the judges'. A conversation counts by its steps, which are kept with the judges'."""
        yield from (sample.line for sample in self.samples() if not sample.line.composed)
        yield from self.judge_calls

    @property
    def cost(self) -> Cost:
        """What this run paid. Reused answers are free."""
        return Cost.of(call.spent for call in self.calls())

    def cost_of(self, case: CaseResult) -> Cost:
        """Of all the case's samples and their judges."""
        index = case.samples[0].line.case if case.samples else None
        return Cost.of(call.spent for call in self.calls() if call.case == index)

    @property
    def reused(self) -> int:
        return sum(sample.line.reused for sample in self.samples())

    @property
    def latency(self) -> float | None:
        """The median time to an answer, in seconds."""
        times = [sample.answer.seconds for sample in self.samples() if sample.answer.state != "error"]
        return statistics.median(times) if times else None

    def body(self, sample: SampleResult) -> Body:
        """The output and all else that is large, read from the run file."""
        return runs.read_call(self.path, sample.line.at).answer.body or Body()

    def trace(self, case: CaseResult, sample: SampleResult) -> dict[str, Json]:
        """The sample's model calls, tool calls, steps and totals, read from the run file."""
        return traces.read(self, case, sample)


def _has_xfail(suite: SuiteResult) -> bool:
    return any(case.info.xfail for case in suite.cases)


def _unexcused(suite: SuiteResult) -> Counter[Status]:
    if not suite.has_excuses:
        return suite.check_counts
    return Counter(
        each.status for case in suite.cases for each in case.checks if not suite.excuses(case, each)
    )


@dataclass(eq=False)
class RunResult:
    header: Header
    suites: list[SuiteResult] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    end: End | None = None
    """None while it runs, and if its process was killed."""
    baseline_file: Path | None = None

    @property
    def id(self) -> str:
        return self.header.id

    @property
    def stores(self) -> list[Store]:
        return list(dict.fromkeys(suite.store for suite in self.suites))

    @property
    def interrupted(self) -> bool:
        return self.end is not None and self.end.interrupted

    @property
    def unfinished(self) -> bool:
        """It was interrupted or killed, or is still under way."""
        return self.end is None or self.end.interrupted

    @property
    def counts(self) -> Counter[Status]:
        return sum((suite.counts for suite in self.suites), Counter())

    @property
    def check_counts(self) -> Counter[Status]:
        return sum((suite.check_counts for suite in self.suites), Counter())

    @property
    def deciding(self) -> Counter[Status]:
        return sum((suite.deciding for suite in self.suites), Counter())

    @property
    def cost(self) -> Cost:
        return Cost.of(call.spent for suite in self.suites for call in suite.calls())

    @property
    def exit_code(self) -> int:
        if self.interrupted:
            return 130
        checks = self.deciding
        if checks["failed"] or checks["regressed"] or checks["unreviewed"]:
            return 1
        if self.problems:
            return min(problem.exit_code for problem in self.problems)
        return 3 if checks["error"] or self.end is None else 0
