"""What blessing, merging and adding a rule share: one undoable write, then fresh verdicts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from vibenb.actions.project import homes
from vibenb.actions.runs.review_queue import note_verdicts
from vibenb.checks.golden import default_value
from vibenb.diffing import diff, equal, parts
from vibenb.engine.currency import GOLDEN_REPLACED, Currency
from vibenb.engine.references import Reference
from vibenb.engine.reopen import refresh, rejudge
from vibenb.engine.results import CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.errors import ConflictError, UsageError
from vibenb.marks import unmarked
from vibenb.memory import bulk
from vibenb.store import files, journal, run_notes
from vibenb.store.goldens import Golden, digest_of_golden
from vibenb.store.journal import Step
from vibenb.store.record_folder import RecordFolder
from vibenb.values import ABSENT, Json, as_text, digest
from vibenb.wording import count, listed, more

_SHOWN = 10


@dataclass
class NewGolden:
    suite: SuiteResult
    case: CaseResult
    value: Json
    replaces: Reference
    returned: str

    def __post_init__(self) -> None:
        """Of a golden in parts, what the case's `expected` says already is left to that."""
        if not parts.has_parts(self.value):
            return
        own = {key: part for key, part in self.value.items() if not self._is_stated(key, part)}
        if any(map(parts.in_output, own)):
            own = {key: part for key, part in self.value.items() if key in own or parts.in_output(key)}
        self.value = parts.joined(own or self.value)
        self.returned = self.returned if parts.OUTPUT in parts.split(self.value) else ""

    def _is_stated(self, key: str, part: Json) -> bool:
        expected = Reference("expected", expected=self.case.info.own.get("expected", ABSENT))
        stated = expected.subject().golden_at(key)
        return stated is not ABSENT and (
            equal(unmarked(default_value(stated)), unmarked(part)) or stated == as_text(part)
        )

    @property
    def digest(self) -> str:
        return digest_of_golden(self.value, self.returned)

    @property
    def overrides_expected(self) -> bool:
        own = self.case.info.own
        if "expected" in own and parts.has_parts(self.value):
            roots = {parts.steps_of(key)[0] for key in parts.split(own["expected"])}
            return any(
                parts.steps_of(k)[0] in roots and not self._is_stated(k, v) for k, v in self.value.items()
            )
        return "expected" in own and digest(own["expected"]) != digest(unmarked(self.value))


@dataclass(frozen=True)
class Skipped:
    suite: SuiteResult
    case: CaseResult
    reason: str
    """It follows the case's name: `has no majority answer`."""


@dataclass
class Edited:
    """The goldens that a bless or a merge wrote, and the cases that it left alone.

    >>> [each.case.id for each in run.bless().written]
    ['march']
    """

    written: list[NewGolden] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """What to undo: one for each store that changed."""

    def __repr__(self) -> str:
        """A notebook prints this, and each entry leads to the whole run."""
        skipped = listed(f"{each.case.id} {each.reason}" for each in self.skipped)
        written = f"{count(len(self.written), 'golden')} written"
        if overridden := listed(new.case.id for new in self.written if new.overrides_expected):
            written += f", overriding the `expected` value of {overridden}"
        return f"<{written}; skipped: {skipped}>" if skipped else f"<{written}>"


def require_unchanged(
    suite: SuiteResult, case: CaseResult, reference: Reference, shown: str | None = None
) -> None:
    """`shown` is the stamp that a view had; by default, that of the case's verdict."""
    if reference.stamp != (case.stamp if shown is None else shown):
        rejudge(suite, [case])
        raise ConflictError(
            f"The golden of {suite.id}/{case.id} changed on disk after it was shown, so nothing was written. "
            "Look at the case again."
        )


def require_no_secret(suite: SuiteResult, case: CaseResult, sample: SampleResult) -> None:
    if names := sample.answer.secrets:
        raise UsageError(
            f"This answer to {suite.id}/{case.id} holds the value of {listed(names)}, so it cannot become a golden. "
            "Keep that out of the answer, and run it again."
        )


def require_current(suite: SuiteResult, case: CaseResult, reference: Reference, value: Json) -> None:
    if doubt := out_of_date(suite, case, reference, value):
        raise UsageError(
            f"{doubt}\nNothing was written. Run it again or, to go ahead, add --force (in Python, force=True)."
        )


def out_of_date(suite: SuiteResult, case: CaseResult, reference: Reference, value: Json) -> str:
    """For an answer that is out of date: why, and what writing `value` as its golden would undo."""
    if not (reason := Currency(suite).reason(case, reference)):
        return ""
    if (
        reason == GOLDEN_REPLACED
        and reference.state == "blessed"
        and digest(value) == digest(reference.value)
    ):
        return ""
    lines = [f"This answer to {suite.id}/{case.id} is out of date: {reason}."]
    if reference.stored is not ABSENT and (changes := diff(reference.stored, value).differences):
        lines += ["Taking it would change today's golden:", *(f"  {each}" for each in changes[:_SHOWN])]
        lines += more(len(changes) - _SHOWN, "  and {} more")
    return "\n".join(lines)


def write_goldens(
    run: RunResult, description: str, goldens: Sequence[NewGolden], *, of_run: bool = True
) -> list[Step]:
    """Goldens that come `of_run` leave its answers current, where any other new golden outdates them."""
    steps: list[Step] = []
    for store in dict.fromkeys(new.suite.store for new in goldens):
        here = [new for new in goldens if new.suite.store == store]
        folders = {suite: RecordFolder(store, Golden, suite) for suite in {new.suite.id for new in here}}
        edits = [
            edit
            for new in here
            for edit in folders[new.suite.id].replace(new.case.id, _record(run, new), new.replaces.stamp)
        ]
        edits += homes.claim(store, [new.suite.info for new in here], run.header.door)
        if of_run:
            run_notes.note_written(store, run.id, ((new.case.id, new.digest) for new in here))
        try:
            if step := journal.commit(store, description, sorted(folders), edits, steps):
                steps.append(step)
        finally:
            judge_again(run, [folders[new.suite.id].path(new.case.info.stored_id) for new in here])
    return steps


@bulk()
def judge_again(run: RunResult, paths: Collection[str]) -> None:
    """After these files have changed. A rule or a baseline bears on every case, a golden on one."""
    changed, left = set(paths), set(paths)
    for suite in run.suites:
        path_of = RecordFolder(suite.store, Golden, suite.id).path
        cases = [case for case in suite.cases if path_of(case.info.stored_id) in changed]
        left.difference_update(path_of(case.info.stored_id) for case in cases)
        if cases:
            rejudge(suite, cases)
            note_verdicts(run.header, suite, cases)
    if left:
        refresh(run)


def _record(run: RunResult, new: NewGolden) -> Golden:
    case = new.case.info
    golden = Golden(
        format=files.FORMAT,
        suite=new.suite.id,
        case=case.stored_id,
        listed=case.listed,
        returned=new.returned,
        output=new.value,
    )
    if run.header.door != "import":  # That never saw the case's data.
        golden.remember(case.own, new.suite.info.used)
    return golden
