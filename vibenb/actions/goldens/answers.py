"""A case's answers as a reviewer sees them: equal ones folded, and each beside its golden."""

from functools import cached_property

from vibenb import checks
from vibenb.checks.base import GoldenCheck, Subject
from vibenb.diffing import Diff
from vibenb.diffing.equality import fingerprints
from vibenb.engine.references import Reference, References
from vibenb.engine.reopen import comparisons
from vibenb.engine.results import CaseResult, SampleResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.store.files import stamp
from vibenb.values import ABSENT, Json

Alike = list[SampleResult]
"""Samples of one case whose answers are equal as values, however their JSON was laid out."""


class Answers:
    """Reads a suite's outputs from its run file, and its goldens and rules as they are when it is made."""

    def __init__(self, suite: SuiteResult) -> None:
        self.suite = suite
        self.references = References(suite.store, suite.id, suite.info.used)
        self._comparisons = comparisons(suite)
        self._values: dict[tuple[str, str], str] = {}
        """A digest of the value, by case and digest of the text."""

    def checks(self, case: CaseResult) -> dict[int, GoldenCheck]:
        """The case's comparisons with its golden, by their position among its checks."""
        numbers = enumerate(case.info.checks)
        return {
            position: self._comparisons[number] for position, number in numbers if number in self._comparisons
        }

    def check(self, case: CaseResult, sample: SampleResult | None = None) -> GoldenCheck:
        """The comparison to show: the first that this sample fails, else the first, else a plain one."""
        found = self.checks(case)
        outcomes = sample.outcomes if sample else []
        failing = (
            check for position, check in found.items() if outcomes and outcomes[position].passed is False
        )
        return next(failing, None) or next(iter(found.values()), None) or self._plain

    def value(self, case: CaseResult, sample: SampleResult) -> Json:
        """The answer as it would be blessed."""
        return self.check(case).value(self.suite.body(sample).output)

    def returned(self, sample: SampleResult) -> str:
        """Whether a function returned `text` or `data`, which a golden remembers. A model has only text."""
        if not self.suite.info.target.function or self.suite.header.door == "import":
            return ""
        return "text" if type(self.suite.body(sample).output) is str else "data"

    def alike(self, case: CaseResult) -> list[Alike]:
        """The answers that can be judged, the commonest first."""
        by_text: dict[str, Alike] = {}
        for sample in case.samples:
            if sample.answer.can_be_judged:
                by_text.setdefault(sample.line.digest, []).append(sample)
        if len(by_text) < 2:
            return list(by_text.values())
        groups: dict[str, Alike] = {}
        for text, samples in by_text.items():
            if (key := (case.id, text)) not in self._values:
                self._values[key] = stamp(fingerprints([self.value(case, samples[0])])[0])
            groups.setdefault(self._values[key], []).extend(samples)
        return sorted(groups.values(), key=len, reverse=True)

    def commonest(self, case: CaseResult) -> SampleResult | None:
        """A sample with the answer that most gave, of those that can be judged."""
        return next((group[0] for group in self.alike(case)), None)

    def majority(self, case: CaseResult) -> SampleResult | None:
        """A sample with the answer that more than half of the judged samples gave."""
        groups = self.alike(case)
        return groups[0][0] if groups and 2 * len(groups[0]) > sum(map(len, groups)) else None

    def subject(self, case: CaseResult, sample: SampleResult, reference: Reference | None = None) -> Subject:
        """The golden is today's or, for a case edited since it was blessed, the old one. It may be ABSENT."""
        reference = reference or self.references.of(case.info)
        subject = self.references.subject(self.suite, case, sample, reference)
        if subject.golden is ABSENT:
            subject.golden = reference.old
        return subject

    def diff(self, case: CaseResult, sample: SampleResult, reference: Reference | None = None) -> Diff | None:
        """A long text is divided into passages. None where there is no golden or no answer to compare."""
        if not sample.answer.can_be_judged:
            return None
        subject = self.subject(case, sample, reference)
        return None if subject.golden is ABSENT else self.check(case, sample).diff(subject).by_passage()

    @cached_property
    def _plain(self) -> GoldenCheck:
        check = checks.restore({"type": "golden"})
        assert isinstance(check, GoldenCheck)
        return check


def sample_at(suite: SuiteResult, case: CaseResult, repeat: int) -> SampleResult:
    """Repeats count from 0."""
    sample = next((each for each in case.samples if each.repeat == repeat), None)
    if sample is None:
        raise UsageError(f"{suite.id}/{case.id} has no sample {repeat + 1}; it has {len(case.samples)}.")
    return sample


def judged_sample(suite: SuiteResult, case: CaseResult, repeat: int) -> SampleResult:
    """The sample at this repeat, if it is fit to become a golden."""
    if not (sample := sample_at(suite, case, repeat)).answer.can_be_judged:
        raise UsageError(f"{suite.id}/{case.id} has no complete answer to keep: {sample.answer.detail}")
    return sample
