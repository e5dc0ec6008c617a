"""A case's answers as a reviewer sees them: equal ones folded, and each beside its golden."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from vibenb import checks
from vibenb.checks.base import GoldenCheck, Subject, held_to_min
from vibenb.checks.by_parts import ByParts
from vibenb.checks.golden import Comparison, after_taking
from vibenb.diffing import Diff, Difference, parts
from vibenb.diffing.difference import unpacked
from vibenb.diffing.equality import fingerprints
from vibenb.engine.references import NO_REFERENCE, Reference, References
from vibenb.engine.reopen import Foreseen, comparisons, foresee, with_outcomes
from vibenb.engine.results import CaseResult, SampleResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.marks import has_marks, untyped
from vibenb.outcome import Counts, Outcome
from vibenb.store.files import stamp
from vibenb.values import ABSENT, Json

Alike = list[SampleResult]
"""Samples of one case whose answers are equal as values, however their JSON was laid out."""
ALIKE = 1024
"""The cases of a group mostly differ in the same ways. What follows from so many of those is remembered."""


class Answers:
    """Reads a suite's outputs from its run file, and its goldens and rules as they are when it is made."""

    def __init__(self, suite: SuiteResult) -> None:
        self.suite = suite
        self.references = References(suite.store, suite.id, suite.info.used)
        self._comparisons = comparisons(suite)
        self._values: dict[tuple[str, str], str] = {}
        """A digest of the value, by case and digest of the text."""
        self._keys: dict[tuple[int, ...], list[str]] = {}
        self._checks: dict[tuple[int, ...], dict[int, GoldenCheck]] = {}
        self._soles: dict[tuple[int, ...], int | None] = {}
        self._last_read: tuple[SampleResult | None, Json] = None, ABSENT
        self._last_whole: tuple[SampleResult | None, Callable[[str], Json]] = None, lambda root: ABSENT
        """What reads the last sample's trace, and remembers it."""
        self.unpacked = lru_cache(ALIKE)(unpacked)
        self._after_taking = lru_cache(ALIKE)(partial(_after_taking, self.unpacked))

    def output(self, sample: SampleResult) -> Json:
        """The last one is kept, since each step on a case asks for it. It must not be changed."""
        if self._last_read[0] is not sample:
            self._last_read = sample, self.suite.body(sample).output
        return self._last_read[1]

    def checks(self, case: CaseResult) -> dict[int, GoldenCheck]:
        """The case's comparisons with its golden, by their position among its checks."""
        if (numbers := case.info.checks) not in self._checks:
            self._checks[numbers] = {
                position: self._comparisons[n] for position, n in enumerate(numbers) if n in self._comparisons
            }
        return self._checks[numbers]

    def foresee(self, case: CaseResult, reference: Reference, outcomes: list[Outcome] | None) -> Foreseen:
        """`outcomes` are from `after_taking`."""
        if outcomes and (judged := case.samples[0].current):
            judged = with_outcomes(judged, outcomes, reference, judged.rules)
            return Foreseen(reference.digest, reference.stamp, (judged,))
        return foresee(self.suite, case, reference, self.references, self._comparisons, self.output)

    def _sole(self, case: CaseResult) -> int | None:
        """The position of the case's comparison, if it has just one and that is of the whole output."""
        if (numbers := case.info.checks) not in self._soles:
            whole = [position for position, check in self.checks(case).items() if check.path is None]
            alone = len(self.checks(case)) == 1 and self.keys(case) == [parts.OUTPUT]
            self._soles[numbers] = whole[0] if whole and alone else None
        return self._soles[numbers]

    def keys(self, case: CaseResult) -> list[str]:
        """The parts of an answer that the case's golden holds: those that its checks read."""
        if (numbers := case.info.checks) not in self._keys:
            infos = (self.suite.info.checks[number] for number in numbers)
            found = parts.outermost(info.options.get("path") for info in infos if info.reads_golden)
            self._keys[numbers] = sorted(found, key=lambda key: not parts.in_output(key)) or [parts.OUTPUT]
        return self._keys[numbers]

    def check(self, case: CaseResult, sample: SampleResult | None = None) -> GoldenCheck:
        """The comparison to show. Where the golden has parts, one that shows them all."""
        if (position := self._sole(case)) is not None:
            return self.checks(case)[position]
        shown = {key: self._check_of(key, case, sample) for key in self.keys(case)}
        return (
            shown[parts.OUTPUT] if shown.keys() == {parts.OUTPUT} else ByParts.model_construct(checks=shown)
        )

    def _check_of(self, key: str, case: CaseResult, sample: SampleResult | None) -> GoldenCheck:
        """Of those within this part, the first that the sample does not pass, else the widest, else a plain one."""
        outcomes = sample.outcomes if sample else []
        ranked = [
            (not (outcomes and outcomes[position].passed is False), len(way), position, check)
            for position, check in self.checks(case).items()
            if (way := parts.below(check.path, key)) is not None
        ]
        check = min(ranked)[-1] if ranked else self._plain
        return check.seen_from(key) if isinstance(check, Comparison) else check

    def value(self, case: CaseResult, sample: SampleResult) -> Json:
        """The answer as it would be blessed."""
        whole = self.keys(case) == [parts.OUTPUT]
        return self.check(case).value(
            self.output(sample) if whole else self.subject(case, sample, NO_REFERENCE).output
        )

    def golden(self, case: CaseResult, reference: Reference) -> Json:
        """As the case's diff has it, outdated or not. ABSENT if there is none."""
        check = self.check(case)
        golden = self._in_parts(case, _or_old(reference).subject(), output=False).golden
        if isinstance(check, ByParts):
            return {key: untyped(part) for key, part in check.value(golden).items()} or ABSENT
        return untyped(check.value(golden))

    def returned(self, sample: SampleResult) -> str:
        """Whether a function returned `text` or `data`, which a golden remembers. A model has only text."""
        if not self._has_returned:
            return ""
        return "text" if type(self.output(sample)) is str else "data"

    def alike(self, case: CaseResult) -> list[Alike]:
        """The answers that can be judged, the commonest first."""
        if len(case.samples) == 1:
            return [[*case.samples]] if case.samples[0].answer.can_be_judged else []
        by_text: dict[str, Alike] = {}
        by_output = all(map(parts.in_output, self.keys(case)))  # Equal outputs may have unlike traces.
        for sample in case.samples:
            if sample.answer.can_be_judged:
                by_text.setdefault(sample.line.digest if by_output else str(sample.repeat), []).append(sample)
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
        groups = self.alike(case)
        return groups[0][0] if groups else None

    def majority(self, case: CaseResult) -> SampleResult | None:
        """A sample with the answer that more than half of the judged samples gave."""
        groups = self.alike(case)
        return groups[0][0] if groups and 2 * len(groups[0]) > sum(map(len, groups)) else None

    def subject(self, case: CaseResult, sample: SampleResult, reference: Reference | None = None) -> Subject:
        """The golden is today's or, for a case edited since it was blessed, the old one. It may be ABSENT."""
        reference = reference or self.references.of(case.info)
        subject = self.references.subject(self.suite, case, sample, _or_old(reference), self.output(sample))
        if self._last_whole[0] is not sample:
            self._last_whole = sample, subject.whole
        subject.whole = self._last_whole[1]
        return self._in_parts(case, subject)

    def against(self, case: CaseResult, sample: SampleResult, other: Subject) -> Subject:
        """With another answer, of any run, in the golden's place."""
        subject = self.subject(case, sample, NO_REFERENCE)
        theirs = self._in_parts(case, replace(other, output=other.whole(parts.OUTPUT)))
        return replace(subject, golden=theirs.output, typed=False)

    def _in_parts(self, case: CaseResult, subject: Subject, *, output: bool = True) -> Subject:
        """Where the golden has parts, each side as a mapping of those that it has."""
        if self.keys(case) == [parts.OUTPUT]:
            return subject
        digs = {key: self._check_of(key, case, None).parses_json for key in self.keys(case)}
        ours = {key: subject.golden_at(key, dig=dig) for key, dig in digs.items()}
        theirs = {key: subject.read(key, dig=dig) for key, dig in digs.items() if output}
        subject.golden, subject.output = (
            {key: part for key, part in side.items() if part is not ABSENT} for side in (ours, theirs)
        )
        return subject

    def diff(self, case: CaseResult, sample: SampleResult, reference: Reference | None = None) -> Diff | None:
        """A long text is divided into passages. None where there is no golden or no answer to compare."""
        if not sample.answer.can_be_judged:
            return None
        subject = self.subject(case, sample, reference)
        return None if subject.golden is ABSENT else self.check(case, sample).diff(subject).by_passage()

    def known_differences(
        self, case: CaseResult, sample: SampleResult, reference: Reference
    ) -> dict[str, Difference] | None:
        """Those of `diff`, by packed line, if the verdict has them and they are of the golden just as it is stored."""
        golden, judged = reference.value, sample.current
        if (
            reference.state == "blessed"
            and judged
            and (judged.golden, judged.rules) == (reference.digest, self.references.rules_digest(case.id))
            and type(golden) in (dict, list)
            and not (parts.has_parts(golden) or has_marks(golden))
            and (lines := self.packed(case, sample))
        ):
            known = {line: self.unpacked(line) for line in lines}
            if all(each.steps for each in known.values()):  # Else the golden may have been compared as text.
                return known
        return None

    def after_taking(
        self, case: CaseResult, reference: Reference, taken: tuple[str, ...]
    ) -> list[Outcome] | None:
        """The outcomes of a case's only sample once these `known_differences` are merged, if they tell them.

        Its golden then keeps its `returned`: a function that changed from text to data would differ as a whole.
        """
        position = self._sole(case)
        if position is None or len(case.samples) > 1 or bool(reference.returned) != self._has_returned:
            return None
        check, outcomes = self.checks(case)[position], [*case.samples[0].outcomes]
        if check.parses_json or (old := outcomes[position]).decisions is not None or old.counts is None:
            return None
        if not (outcome := self._after_taking(old.counts, old.differences, taken)):
            return None
        outcomes[position] = held_to_min(check, outcome)
        return outcomes

    def packed(self, case: CaseResult, sample: SampleResult) -> list[str] | None:
        """The differences of `diff` as the case's verdict has them. None if it kept too little of them."""
        position, judged = self._sole(case), sample.current
        if position is None or judged is None or not isinstance(self.checks(case)[position], Comparison):
            return None
        outcome = judged.outcomes[position]
        if outcome.differences:
            return outcome.differences.split("\n")
        return [] if outcome.counts and outcome.counts == Counts(outcome.counts.matches) else None

    @cached_property
    def _has_returned(self) -> bool:
        return bool(self.suite.info.target.function) and self.suite.header.door != "import"

    @cached_property
    def _plain(self) -> GoldenCheck:
        check = checks.restore({"type": "golden"})
        assert isinstance(check, GoldenCheck)
        return check


def _after_taking(
    unpack: Callable[[str], Difference], counts: Counts, lines: str, taken: tuple[str, ...]
) -> Outcome | None:
    return after_taking(counts, [*map(unpack, lines.split("\n"))], [*map(unpack, taken)])


def _or_old(reference: Reference) -> Reference:
    return reference if reference.old is ABSENT else Reference("blessed", reference.old)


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
