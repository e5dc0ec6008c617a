"""Reading labels and fields from goldens and answers. Only an answer that differs is read from the run file."""

from collections import Counter
from dataclasses import dataclass
from typing import Final

from vibenb.diffing import Diff
from vibenb.diffing.paths import ANY_ITEM, Steps, format_pattern, generalise
from vibenb.diffing.policy import Policy
from vibenb.engine.references import Reference, References
from vibenb.engine.reopen import comparisons
from vibenb.engine.results import CaseResult, SampleResult, SuiteResult
from vibenb.engine.verdicts import NO_GOLDEN
from vibenb.marks import unmarked
from vibenb.store.baselines import Reading
from vibenb.values import ABSENT, Json, as_text, digest

_LONGEST_LABEL: Final = 100


@dataclass(frozen=True, slots=True, eq=False)
class Expected:
    """What a golden wants: a label, or some fields. One that is prose wants neither."""

    wanted: dict[str, int]
    """How many values it has of each."""
    label: str | None = None
    """The label as it is written. `wanted` has it as it is compared."""
    is_prose: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Mistakes:
    """How many values of each label or field an answer left out, and how many it gave wrongly."""

    missed: dict[str, int]
    extra: dict[str, int]


NO_MISTAKES: Final = Mistakes({}, {})


class Reader:
    """What it has read stays with the suite, so that after a bless only the new golden is read."""

    def __init__(self, suite: SuiteResult) -> None:
        self._suite, self._known = suite, suite.readings
        self.checks = {
            number: check
            for number, check in comparisons(suite).items()
            if not (check.path or "").startswith(("$trace", "$meta"))
        }
        self._references = References(suite.store, suite.id, suite.info.used)

    def expected(self, case: CaseResult, number: int) -> Expected | None:
        """None where the case has no golden."""
        if (found := self._known.get((number, case.golden_digest, case.rules_digest))) is None:
            reference = self._references.of(case.info)
            check = self.checks[number]
            if reference.subject().golden_at(check.path, dig=check.parses_json) is ABSENT:
                return None
            key = number, reference.digest, self._references.rules_digest(case.id)
            if (found := self._known.get(key)) is None:
                found = self._known[key] = _expected(self._diff(case, number, reference, ABSENT))
        assert isinstance(found, Expected)
        return found

    def mistakes(self, case: CaseResult, position: int, sample: SampleResult) -> Mistakes | None:
        """None where the sample has no verdict."""
        outcome, number = (
            sample.outcomes[position] if sample.outcomes else NO_GOLDEN,
            case.info.checks[position],
        )
        if outcome.passed and outcome.score in (None, 1):  # Under `min`, it may pass with mistakes.
            return NO_MISTAKES
        if outcome.passed is None or (expected := self.expected(case, number)) is None:
            return None
        key = number, case.golden_digest, case.rules_digest, sample.line.digest
        if (found := self._known.get(key)) is None:
            diff = self._diff(case, number, self._references.of(case.info), self._suite.body(sample).output)
            found = self._known[key] = _mistakes(expected, diff)
        assert isinstance(found, Mistakes)
        return found

    def for_baseline(self, case: CaseResult, position: int) -> tuple[Reading, ...]:
        """Each judged sample; none where the counts of passes say it all. Labels and fields are kept as digests."""
        readings = []
        for sample in (each for each in case.samples if each.outcomes):
            outcome, found = sample.outcomes[position], NO_MISTAKES
            if case.info.checks[position] in self.checks:
                found = self.mistakes(case, position, sample) or found
            if outcome.passed is not None or outcome.score is not None:
                missed, extra = (
                    {digest(k): n for k, n in side.items()} for side in (found.missed, found.extra)
                )
                readings.append(Reading(outcome.passed, outcome.score, missed, extra))
        plain = (
            [Reading(False)],
            [Reading(True), *[Reading(True, 1)] * case.checks[position].info.needs_golden],
        )
        return () if any(all(each in kind for each in readings) for kind in plain) else tuple(readings)

    def _diff(self, case: CaseResult, number: int, reference: Reference, output: Json) -> Diff:
        rules = self._references.rules(case.id)
        check = self.checks[number]
        subject = reference.subject(output, rules, self._suite.info.target)
        part = subject.at(check.path, dig=check.parses_json)
        if output is ABSENT:  # The golden beside itself.
            part.output = part.golden
        return check.diff(part)


def _expected(diff: Diff) -> Expected:
    if isinstance(diff.golden, dict | list):
        return Expected(_fields(diff.golden, (), diff.differ.policy(diff.golden, diff.golden)))
    label = _label(diff.golden, diff)
    return Expected({}, is_prose=True) if label is None else Expected({label: 1}, as_text(diff.golden))


def _mistakes(expected: Expected, diff: Diff) -> Mistakes:
    if expected.label is not None:
        label = _label(diff.output, diff)
        return Mistakes(expected.wanted, {} if label is None or label in expected.wanted else {label: 1})
    missed, extra = Counter[str](), Counter[str]()
    for each in diff.differences if expected.wanted else ():
        if each.kind != "moved":
            missed.update(_fields(each.golden, generalise(each.steps), None))
            extra.update(_fields(each.output, generalise(each.steps), None))
    return Mistakes(missed & Counter(expected.wanted), +extra)


def _label(value: Json, diff: Diff) -> str | None:
    """A short value as text, in lower case and trimmed if the check's rules allow that. None for any other."""
    if value is ABSENT or isinstance(value, dict | list):
        return None
    if len(text := as_text(value)) > _LONGEST_LABEL or "\n" in text.strip():
        return None
    trimmed = " ".join(text.split())
    forms = (each for each in (trimmed.casefold(), text.casefold(), trimmed) if each != text)
    return next((each for each in forms if not diff.differ.diff(text, each).differences), text)


def _fields(value: Json, steps: Steps, policy: Policy | None) -> dict[str, int]:
    """How many values each compared field has. A null is none."""
    found: dict[str, int] = {}

    def visit(value: Json, steps: Steps, policy: Policy | None) -> None:
        if value is ABSENT or (policy and policy.skipped):
            return
        if type(value) is dict:
            for name, child in value.items():
                visit(child, (*steps, name), policy and policy.field(name))
        elif type(value) is list:
            for index, child in enumerate(value):
                visit(child, (*steps, ANY_ITEM), policy and policy.item(index, child))
        elif not (policy and policy.ignored):
            pattern = format_pattern(steps)
            found[pattern] = found.get(pattern, 0) + (value is not None)

    visit(unmarked(value), steps, policy)
    return found
