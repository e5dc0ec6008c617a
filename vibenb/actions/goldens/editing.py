"""What blessing, merging and adding a rule share: one undoable write, then fresh verdicts."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain, starmap
from typing import NamedTuple, Self, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from vibenb.actions.goldens.answers import Answers
from vibenb.actions.goldens.spool import Spool
from vibenb.actions.project import homes
from vibenb.actions.runs.review_queue import note_verdicts, verdicts_of
from vibenb.actions.runs.slices import SlicedSuite
from vibenb.checks.golden import default_value
from vibenb.diffing import diff, equal, parts
from vibenb.engine.currency import GOLDEN_REPLACED, Currency
from vibenb.engine.references import Reference
from vibenb.engine.reopen import Foreseen, refresh, rejudge
from vibenb.engine.results import CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.errors import ConflictError, UsageError
from vibenb.marks import unmarked
from vibenb.memory import bulk
from vibenb.outcome import Outcome
from vibenb.store import files, journal, run_notes
from vibenb.store.goldens import Golden
from vibenb.store.journal import Edit, Step
from vibenb.store.record_folder import RecordFolder
from vibenb.store.root import Store
from vibenb.store.verdict_index import Verdict
from vibenb.values import ABSENT, Json, as_text, digest
from vibenb.wording import count, listed, more

K = TypeVar("K")
_SHOWN = 10
_REPORTED, _REPORTED_BYTES = 25, 2**22
"""The values of so many new goldens are kept for the report, up to so many bytes."""


@dataclass
class NewGolden:
    suite: SuiteResult
    case: CaseResult
    value: Json
    replaces: Reference
    returned: str
    outcomes: list[Outcome] | None = None
    """Those of the case's only sample against it, where they are known without a diff."""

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
    def overrides_expected(self) -> bool:
        own = self.case.info.own
        if "expected" in own and parts.has_parts(self.value):
            roots = {parts.steps_of(key)[0] for key in parts.split(own["expected"])}
            return any(
                parts.steps_of(k)[0] in roots and not self._is_stated(k, v) for k, v in self.value.items()
            )
        return "expected" in own and digest(own["expected"]) != digest(unmarked(self.value))


class Written(Struct, frozen=True, gc=False):
    suite: SuiteResult
    case: CaseResult
    overrides_expected: bool


@dataclass(frozen=True)
class Skipped:
    suite: SuiteResult
    case: CaseResult
    reason: str
    """It follows the case's name: `has no majority answer`."""


class Entry(NamedTuple):
    """What a report needs of a case that was written or skipped."""

    suite: SuiteResult
    case: str
    skipped: str
    """The reason; empty for one that was written."""
    out_of_date: bool
    judge_reads_golden: bool

    @classmethod
    def of(cls, each: Written | Skipped) -> "Entry":
        case, reason = each.case, each.reason if isinstance(each, Skipped) else ""
        is_judged = any(check.info.criterion and check.info.reads_golden for check in case.checks)
        return cls(each.suite, case.id, reason, bool(case.out_of_date), is_judged)


@dataclass
class Edited:
    """The goldens that a bless or a merge wrote, and the cases that it left alone.

    >>> [each.case.id for each in run.bless().written]
    ['march']
    """

    written: list[Written] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """What to undo: one for each store that changed."""
    first: list[NewGolden] = field(default_factory=list)
    """The first few of `written`, with their old and new values."""
    total: int = 0
    """How many were written."""
    _earlier: dict[SuiteResult, Spool] = field(default_factory=dict)
    """Of a run that is read in slices, the entries that have left `written` and `skipped`."""

    def entries(self) -> Iterator[Entry]:
        for suite, rows in self._earlier.items():
            yield from (Entry(suite, *row) for row in rows)
        yield from self._in_memory()

    def _in_memory(self) -> Iterator[Entry]:
        return chain(map(Entry.of, self.written), map(Entry.of, self.skipped))

    def _set_aside(self, suite: SuiteResult) -> None:
        _spool_of(self._earlier, suite, suite.store).add([each[1:] for each in self._in_memory()])
        self.written.clear()
        self.skipped.clear()

    def __repr__(self) -> str:
        """A notebook prints this, and each entry leads to the whole run."""
        skipped = listed(f"{each.case.id} {each.reason}" for each in self.skipped)
        written = f"{count(self.total, 'golden')} written"
        if overridden := listed(new.case.id for new in self.written if new.overrides_expected):
            written += f", overriding the `expected` value of {overridden}"
        return f"<{written}; skipped: {skipped}>" if skipped else f"<{written}>"


def as_shown(answers: Answers, case: CaseResult, stamp: str | None = None) -> Reference:
    """The case's golden, which must be the one that was shown."""
    return require_unchanged(answers.suite, case, answers.references.of(case.info), stamp)


def require_unchanged(
    suite: SuiteResult, case: CaseResult, reference: Reference, shown: str | None = None
) -> Reference:
    """`shown` is the stamp that a view had; by default, that of the case's verdict."""
    if reference.stamp != (case.stamp if shown is None else shown):
        rejudge(suite, [case])
        raise ConflictError(
            f"The golden of {suite.id}/{case.id} changed on disk after it was shown, so nothing was written. "
            "Look at the case again."
        )
    return reference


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


def write_golden(
    run: RunResult, description: str, answers: Answers, new: NewGolden, *, of_run: bool = True
) -> Edited:
    with Draft(run, of_run=of_run) as draft:
        draft.add(answers, new)
        return draft.write(description)


def _spool_of(spools: dict[K, Spool], key: K, store: Store) -> Spool:
    return spools.get(key) or spools.setdefault(key, Spool(store))


class Draft:
    """New goldens, to be written as one step."""

    def __init__(self, run: RunResult, *, of_run: bool = True) -> None:
        """Goldens that come `of_run` leave its answers current, where any other new golden outdates them."""
        self.edited = Edited()
        self._run, self._of_run, self._size = run, of_run, 0
        self._edits: dict[Store, Spool] = {}
        self._foreseen: dict[SuiteResult, dict[str, Foreseen]] = defaultdict(dict)
        self._verdicts: dict[SuiteResult, Spool] = {}
        """Of the slices that were set aside."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for spool in (*self._edits.values(), *self._verdicts.values()):
            spool.close()

    def add(self, answers: Answers, new: NewGolden) -> None:
        record, store, edited = _record(self._run, new), new.suite.store, self.edited
        edits = answers.references.goldens.replace(new.case.id, record, new.replaces.stamp)
        reference = Reference.of_golden(record, files.stamp(edits[0].content), new.case.info)
        self._size += _spool_of(self._edits, store, store).add([*map(astuple, edits)])
        self._foreseen[new.suite][new.case.id] = answers.foresee(new.case, reference, new.outcomes)
        edited.written.append(Written(new.suite, new.case, new.overrides_expected))
        edited.total += 1
        if not edited.first or (len(edited.first) < _REPORTED and self._size < _REPORTED_BYTES):
            edited.first.append(new)

    def set_aside(self, suite: SlicedSuite, some: SuiteResult) -> None:
        """Once a slice is done with: move to disk what is still needed of its cases, and let them go."""
        self.edited._set_aside(suite)
        if known := self._foreseen.pop(some, None):
            self._note_written(some, known)
            suite.judge(some, known)
            verdicts = verdicts_of(self._run.header, (case for case in some.cases if case.id in known))
            _spool_of(self._verdicts, suite, suite.store).add([(n, astuple(each)) for n, each in verdicts])
        some.cases, some.judge_calls = [], []  # `Edited.first` may lead here.

    def write(self, description: str) -> Edited:
        steps = self.edited.steps
        for store, spool in self._edits.items():
            whole, sliced = (
                [s for s in each if s.store == store] for each in (self._foreseen, self._verdicts)
            )
            infos = [suite.info for suite in (*whole, *sliced)]
            claims = homes.claim(store, infos, self._run.header.door)
            for suite in whole:
                self._note_written(suite, self._foreseen[suite])
            suites, edits, step = (
                sorted({each.id for each in infos}),
                chain(starmap(Edit, spool), claims),
                None,
            )
            try:
                if step := journal.commit(store, description, suites, edits, steps, spool.rows + len(claims)):
                    steps.append(step)
            finally:
                for suite in whole:
                    self._judge_again(suite, as_foreseen=step is not None)
            for suite in sliced if step else ():
                rows = self._verdicts[suite]
                note_verdicts(suite, ((name, Verdict(*fields)) for name, fields in rows), rows.rows)
        return self.edited

    def _note_written(self, suite: SuiteResult, known: dict[str, Foreseen]) -> None:
        if self._of_run:
            run_notes.note_written(suite.store, self._run.id, ((n, each.digest) for n, each in known.items()))

    @bulk()
    def _judge_again(self, suite: SuiteResult, *, as_foreseen: bool) -> None:
        """The suite's variants share its goldens."""
        known = self._foreseen.pop(suite)
        for part in self._run.suites:
            if (part.id, part.store) == (suite.id, suite.store):
                cases = [case for case in part.cases if case.id in known]
                _rejudge(self._run, part, cases, known if as_foreseen and part is suite else None)


@bulk()
def judge_again(run: RunResult, paths: Collection[str]) -> None:
    """After these files have changed. A rule or a baseline bears on every case, a golden on one."""
    changed, left = set(paths), set(paths)
    for suite in run.suites:
        path_of = RecordFolder(suite.store, Golden, suite.id).path
        found = [(path, c) for c in suite.cases if (path := path_of(c.info.stored_id)) in changed]
        left.difference_update(path for path, _ in found)
        _rejudge(run, suite, [case for _, case in found])
    if left:
        refresh(run)


def _rejudge(
    run: RunResult, suite: SuiteResult, cases: list[CaseResult], known: dict[str, Foreseen] | None = None
) -> None:
    if cases:
        rejudge(suite, cases, known)
        note_verdicts(suite, verdicts_of(run.header, cases), len(cases))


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
    # A run of format 1 does not say where its cases came from.
    in_golden = case.in_golden or (run.header.format == 1 and new.suite.info.target.function)
    old = RecordFolder(new.suite.store, Golden, new.suite.id).read(case.id)[0] if in_golden else None
    if old and old.source and old.is_of(case.own, None):
        golden.source = old.source  # It may be the only copy.
    elif run.header.door != "import":  # That never saw the case's data.
        golden.remember(case.own, new.suite.info.used)
    return golden
