"""The guard for a single case: when to look at it, and what each look may conclude."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from vibenb.engine.stats import Count, p_below, p_dropped

FIRST_SAMPLES = 3
APPROVAL_SAMPLES = 20
DEFAULT_CAP = 50
_LOOKS = (FIRST_SAMPLES, 6, 15, DEFAULT_CAP, 120, 300)

# The four ways in which an unchanged suite can turn red share 5% between them.
THRESHOLD_ALARMS = 0.015
POOLED_ALARMS = 0.005
BASELINE_ALARMS = 0.01
SUITE_ALARMS = 0.02

_STRONG = 0.01
"""A p-value that would convince if this were the only check."""

Verdict = Literal["passed", "failed", "regressed", "incomplete"]


@dataclass(frozen=True, slots=True)
class Evidence:
    """What is known of one case."""

    samples: Sequence[Sequence[bool | None]]
    """For each repeat in order, each check's result. None was not judged."""
    baseline: Sequence[Count | None]
    """For each check, its approved passes and total. None is absent or stale."""

    @property
    def has_errors(self) -> bool:
        return any(None in row for row in self.samples)

    def errored(self, position: int) -> bool:
        return any(row[position] is None for row in self.samples)

    def at_worst(self) -> "Evidence":
        """The same, with every error counted as a failure."""
        return Evidence([[bool(result) for result in row] for row in self.samples], self.baseline)


class Finding(NamedTuple):
    verdict: Verdict
    wants_more: bool = False
    borderline: bool = False
    """Passed only because sampling ended before it was shown to be bad."""
    errored: bool = False
    """Incomplete because of its errors, and not for want of samples."""
    pooled: bool = False
    """Decided by a test of the whole suite."""

    @property
    def red(self) -> bool:
        return self.verdict in ("failed", "regressed")


@dataclass(frozen=True)
class Schedule:
    """The sample sizes at which a suite's cases are looked at, and the rule applied there."""

    threshold: float
    looks: tuple[int, ...]
    tests: int
    """Checks times looks: every chance that the suite has to raise a false alarm."""
    approving: bool

    @classmethod
    def of(
        cls, cases: Sequence[Evidence], threshold: float, cap: int | None, approving: bool, shard_of: int = 0
    ) -> "Schedule":
        cap = cap or DEFAULT_CAP
        # An approval is as large whatever it sees, so that its counts are unbiased.
        looks = (min(cap, APPROVAL_SAMPLES),) if approving else (*(n for n in _LOOKS if n < cap), cap)
        checks = shard_of or sum(len(case.baseline) for case in cases)
        return cls(threshold, looks, max(1, checks) * len(looks), approving)

    def find(self, passes: int, judged: int, taken: int, baseline: Count | None) -> Finding:
        """Judge one check, of whose `taken` samples all but `judged` errored."""
        if not judged:
            return Finding("incomplete", errored=True)
        below = p_below(passes, judged, self.threshold)
        dropped = p_dropped(*baseline, passes, judged) if baseline else 1.0
        if below <= THRESHOLD_ALARMS / self.tests:
            return Finding("regressed" if dropped <= _STRONG else "failed")
        if dropped <= BASELINE_ALARMS / self.tests:
            return Finding("regressed")

        suspect = not passes or (passes < judged and _worth_pursuing(below, dropped, judged))
        last = taken >= self.looks[-1]
        if suspect and not last:
            return Finding("incomplete", wants_more=True)
        if judged < taken:
            at_worst = self.find(passes, taken, taken, baseline)
            if passes / taken < self.threshold or judged < FIRST_SAMPLES or at_worst.verdict != "passed":
                # Errors stand in the way of a pass. More samples help if the errors are few or may be a blip.
                hopeful = judged / taken >= self.threshold or (taken <= FIRST_SAMPLES and self.threshold < 1)
                return Finding("incomplete", wants_more=hopeful and not last, errored=True)
        if not passes:
            # No test can show a rate to lie under 0, so there the rule is one pass.
            return Finding("incomplete" if self.threshold else "failed")
        # A cap too low to prove anything must not turn a plainly bad check into a pass.
        looks_bad = min(below, dropped) <= _STRONG or (last and passes / judged < self.threshold / 2)
        if looks_bad and taken < DEFAULT_CAP and not self.approving:
            return Finding("incomplete")
        return Finding("passed", borderline=suspect)


def _worth_pursuing(below: float, dropped: float, judged: int) -> bool:
    """One failure in three makes a suspect, but p-values must then keep shrinking as samples come in.

    These bounds trade cost against power. The limit on false alarms holds whatever they are.
    """
    samples = max(judged, FIRST_SAMPLES)
    return below <= 2.5 / samples or dropped <= 5 / samples**2


class Guard:
    """Applies a plan to cases. Large suites repeat the same few counts, so each is judged once."""

    def __init__(self, plan: Schedule) -> None:
        self._plan = plan
        self._seen: dict[tuple[int, int, int, Count | None], Finding] = {}

    def wanted(self, case: Evidence) -> int:
        """How many samples the case should have. A round that was cut short is always finished."""
        taken = len(case.samples)
        ahead = [look for look in self._plan.looks if look > taken]
        behind = [look for look in self._plan.looks if look <= taken]
        if self._plan.approving and not case.baseline:  # It has no check that could be approved.
            return taken
        if ahead and (not behind or any(finding.wants_more for finding in self._at(case, behind[-1]))):
            return ahead[0]
        return taken

    def findings(self, case: Evidence) -> list[Finding]:
        """One for each check. None passes that its errors, as failures, would have failed at an earlier look."""
        findings = self._latest(case)
        if case.has_errors:
            at_worst = case.at_worst()
            for look in (look for look in self._plan.looks if look < len(case.samples)):
                for position, then in enumerate(self._at(at_worst, look)):
                    if then.red and findings[position].verdict == "passed" and case.errored(position):
                        findings[position] = Finding("incomplete", errored=True)
        return findings

    def _latest(self, case: Evidence) -> list[Finding]:
        """Between two looks a check can fail, but a suspect cannot be cleared."""
        taken = len(case.samples)
        now = self._at(case, taken)
        if taken in self._plan.looks or taken > self._plan.looks[-1]:
            return now
        before = self._at(case, max((look for look in self._plan.looks if look < taken), default=0))
        return [
            then if finding.verdict == "passed" and then.verdict == "incomplete" else finding
            for then, finding in zip(before, now, strict=True)
        ]

    def _at(self, case: Evidence, taken: int) -> list[Finding]:
        if not taken:
            return [Finding("incomplete", wants_more=True)] * len(case.baseline)
        findings = []
        for results, baseline in zip(zip(*case.samples[:taken], strict=True), case.baseline, strict=True):
            key = (results.count(True), taken - results.count(None), taken, baseline)
            if key not in self._seen:
                self._seen[key] = self._plan.find(*key)
            findings.append(self._seen[key])
        return findings
