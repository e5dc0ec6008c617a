"""What a suite's answers are held to today: goldens, `expected` values and clicked rules."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from vibenb.checks.base import Subject
from vibenb.diffing import parts
from vibenb.store import ids
from vibenb.store.goldens import ClickedRule, Golden, digest_of_golden
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import CaseInfo, Target
from vibenb.store.root import Store
from vibenb.values import ABSENT, Json, digest

if TYPE_CHECKING:
    from vibenb.engine.results import CaseResult, SampleResult, SuiteResult

GoldenState = Literal["blessed", "expected", "outdated", "none"]
Rules = Mapping[str, Mapping[str, Json]]


class Reference(Struct, frozen=True):
    state: GoldenState = "none"
    value: Json = ABSENT
    digest: str = ""
    """Of `value`; empty when there is none."""
    stamp: str = ""
    """Of the golden's file; empty when there is none."""
    old: Json = ABSENT
    """For an outdated golden, its output: the case was edited after that was blessed."""
    returned: str = ""
    """As in the golden's file."""
    expected: Json = ABSENT
    """The case's `expected`, which holds for each part that no golden has."""

    @classmethod
    def of_golden(cls, golden: Golden, stamp: str, case: CaseInfo, name: str = "") -> "Reference":
        name = name or digest_of_golden(golden.output, golden.returned)
        expected = case.own.get("expected", ABSENT)
        return cls("blessed", golden.output, name, stamp, returned=golden.returned, expected=expected)

    @property
    def stored(self) -> Json:
        """The output in the golden's file, outdated or not; ABSENT when there is no file."""
        return self.value if self.state == "blessed" else self.old

    @property
    def outdated(self) -> str:
        """A digest of `old`; empty when there is none."""
        return "" if self.old is ABSENT else digest(self.old)

    @property
    def blessed(self) -> dict[str, Json]:
        """The parts in the golden's file, by key, unless it is outdated."""
        return parts.split(self.value) if self.state == "blessed" else {}

    @property
    def stated(self) -> dict[str, Json]:
        """The parts of `expected` that are in force. A golden of any part of the output replaces all of that."""
        if self.expected is ABSENT:
            return {}
        blessed = self.blessed
        replaced = any(map(parts.in_output, blessed))
        return {
            key: value
            for key, value in parts.split(self.expected).items()
            if key not in blessed and not (replaced and parts.in_output(key))
        }

    def subject(
        self, output: Json = ABSENT, rules: Rules | None = None, target: Target | None = None
    ) -> Subject:
        stated = self.stated
        goldens = self.blessed | stated if stated else self.blessed
        return Subject(
            output,
            goldens.get(parts.OUTPUT, ABSENT),
            rules or {},
            typed=bool(target and target.function) and not isinstance(stated.get(parts.OUTPUT), str),
            returned=self.returned if parts.OUTPUT not in stated else "",
            whole={parts.OUTPUT: output}.__getitem__,
            goldens=goldens,
            expected=parts.OUTPUT in stated,
        )


NO_REFERENCE = Reference()


class References:
    def __init__(self, store: Store, suite: str, used: Collection[str] | None = None) -> None:
        """`used` are the variables that the suite reads; None is all."""
        self._used = used
        self.goldens = RecordFolder(store, Golden, suite)
        self._glanced: dict[str, tuple[Golden, Reference]] = {}
        self._rules: dict[str, dict[str, Mapping[str, Json]]] = {"": {}}
        for record in RecordFolder(store, ClickedRule, suite):
            self._rules.setdefault(ids.hidden(record.case), {})[record.path] = record.rule
        shared = self._rules[""]
        for case, own in self._rules.items():
            self._rules[case] = {path: {**shared.get(path, {}), **own.get(path, {})} for path in shared | own}
        self._digests = {case: digest(rules) if rules else "" for case, rules in self._rules.items()}

    def of(self, case: CaseInfo, seen: "CaseResult | None" = None) -> Reference:
        """A golden whose file is as `seen` had it is not checked and digested again."""
        golden, stamp = self.goldens.read(case.id)
        if golden and seen and seen.stamp == stamp and seen.golden == "blessed":
            return Reference.of_golden(golden, stamp, case, seen.golden_digest)
        if golden and golden.is_of(case.own, self._used):
            return Reference.of_golden(golden, stamp, case)
        if (expected := case.own.get("expected", ABSENT)) is not ABSENT:
            return Reference("expected", expected, digest(expected), stamp, expected=expected)
        if golden:
            return Reference("outdated", stamp=stamp, old=golden.output)
        return Reference("outdated") if case.lost_golden else NO_REFERENCE

    def parts_of(self, case_id: str) -> list[str]:
        """The keys of the parts that a case's golden holds. `summary` then need not read it again."""
        golden, stamp = self.goldens.read(case_id)
        if golden is None:
            return []
        output, golden.output = golden.output, None
        name = digest_of_golden(output, golden.returned)
        self._glanced[case_id] = golden, Reference("blessed", digest=name, stamp=stamp)
        return list(parts.split(output))

    def summary(self, case: CaseInfo) -> Reference:
        """As `of`, but only its state, digest and stamp are sure to be there."""
        known = self._glanced.pop(case.id, None)
        return known[1] if known and known[0].is_of(case.own, self._used) else self.of(case)

    def subject(
        self,
        suite: "SuiteResult",
        case: "CaseResult",
        sample: "SampleResult",
        reference: Reference | None = None,
        output: Json = ABSENT,
    ) -> Subject:
        """A whole answer beside its golden. Pass `reference` and `output` where they have been read already."""
        output = suite.body(sample).output if output is ABSENT else output
        read = {parts.OUTPUT: output}

        def whole(root: str) -> Json:
            if root not in read:
                read[root] = suite.trace(case, sample) if root == "$trace" else suite.body(sample).meta
            return read[root]

        reference = reference or self.of(case.info)
        subject = reference.subject(output, self.rules(case.id), suite.info.target)
        subject.whole = whole
        for outcome in sample.judged.outcomes if sample.judged else ():
            if outcome.decisions:
                subject.decisions = {**subject.decisions, **outcome.decisions}
        return subject

    def rules(self, case_id: str) -> Rules:
        return self._rules[self._scope(case_id)]

    def rules_digest(self, case_id: str) -> str:
        return self._digests[self._scope(case_id)]

    def _scope(self, case_id: str) -> str:
        return name if len(self._rules) > 1 and (name := ids.hidden(case_id)) in self._rules else ""
