"""What blessing, merging and adding a rule share: one undoable write, then fresh verdicts."""

import contextlib
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, NamedTuple, Self

from vibenb.actions.goldens.answers import Answers
from vibenb.actions.project import homes
from vibenb.actions.runs.review_queue import note_verdicts
from vibenb.checks.golden import default_value
from vibenb.diffing import diff, equal, parts
from vibenb.engine.currency import GOLDEN_REPLACED, Currency
from vibenb.engine.references import Reference
from vibenb.engine.reopen import Foreseen, refresh, rejudge
from vibenb.engine.results import CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.errors import ConflictError, UsageError
from vibenb.marks import unmarked
from vibenb.memory import bulk
from vibenb.store import files, journal, run_notes
from vibenb.store.goldens import Golden
from vibenb.store.journal import Edit, Step
from vibenb.store.record_folder import RecordFolder
from vibenb.store.root import Store
from vibenb.values import ABSENT, Json, as_text, digest
from vibenb.wording import count, listed, more

_SHOWN = 10
_REPORTED, _IN_MEMORY = 25, 2**22
"""The values of so many new goldens are kept for the report, and so many bytes of them before they are written."""
_Known = dict[SuiteResult, dict[str, Foreseen]]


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
    def overrides_expected(self) -> bool:
        own = self.case.info.own
        if "expected" in own and parts.has_parts(self.value):
            roots = {parts.steps_of(key)[0] for key in parts.split(own["expected"])}
            return any(
                parts.steps_of(k)[0] in roots and not self._is_stated(k, v) for k, v in self.value.items()
            )
        return "expected" in own and digest(own["expected"]) != digest(unmarked(self.value))


class Written(NamedTuple):
    suite: SuiteResult
    case: CaseResult
    overrides_expected: bool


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

    written: list[Written] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """What to undo: one for each store that changed."""
    first: list[NewGolden] = field(default_factory=list)
    """The first few of `written`, with their old and new values."""

    def __repr__(self) -> str:
        """A notebook prints this, and each entry leads to the whole run."""
        skipped = listed(f"{each.case.id} {each.reason}" for each in self.skipped)
        written = f"{count(len(self.written), 'golden')} written"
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
    with Draft(run) as draft:
        draft.add(answers, new)
        return draft.write(description, of_run=of_run)


class _Pending(NamedTuple):
    case: CaseResult
    foreseen: Foreseen
    edits: list[tuple[str, int, int | None, str | None]]
    """Of each: the path, where the content lies in the draft and its size, and the expected stamp."""


class Draft:
    """New goldens, to be written as one step. Their contents wait in a temporary file, so any number fits."""

    def __init__(self, run: RunResult) -> None:
        self.edited = Edited()
        self._run, self._files, self._size = run, contextlib.ExitStack(), 0
        self._contents: IO[bytes] | None = None
        self._pending: dict[SuiteResult, list[_Pending]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):  # On a full disk, closing fails again.
            self._files.close()

    def add(self, answers: Answers, new: NewGolden) -> None:
        record = _record(self._run, new)
        edits = answers.references.goldens.replace(new.case.id, record, new.replaces.stamp)
        reference = Reference.of_golden(record, files.stamp(edits[0].content), new.case.info)
        kept = [self._keep(new.suite.store, edit) for edit in edits]
        pending = _Pending(new.case, answers.foresee(new.case, reference), kept)
        self._pending.setdefault(new.suite, []).append(pending)
        self.edited.written.append(Written(new.suite, new.case, new.overrides_expected))
        if not self.edited.first or (len(self.edited.first) < _REPORTED and self._size < _IN_MEMORY):
            self.edited.first.append(new)

    def write(self, description: str, *, of_run: bool = True) -> Edited:
        """Goldens that come `of_run` leave its answers current, where any other new golden outdates them."""
        run, steps = self._run, self.edited.steps
        for store in dict.fromkeys(suite.store for suite in self._pending):
            here = {suite: found for suite, found in self._pending.items() if suite.store == store}
            pending = [each for found in here.values() for each in found]
            claims = homes.claim(store, [suite.info for suite in here], run.header.door)
            if of_run:
                run_notes.note_written(store, run.id, ((p.case.id, p.foreseen.digest) for p in pending))
            edits, total = chain(self._edits(pending), claims), len(pending) + len(claims)
            suites = sorted({suite.id for suite in here})
            known: _Known = {}
            try:
                if step := journal.commit(store, description, suites, edits, steps, total):
                    steps.append(step)
                    known = {suite: {p.case.id: p.foreseen for p in found} for suite, found in here.items()}
            finally:
                judge_again(run, [each.edits[0][0] for each in pending], known)
        return self.edited

    def _keep(self, store: Store, edit: Edit) -> tuple[str, int, int | None, str | None]:
        if self._contents is None:
            folder = str(store.folder) if store.folder.is_dir() else None
            self._contents = self._files.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=folder))  # noqa: SIM115
        start = self._size
        with files.writing(store.folder):
            self._size += self._contents.write(edit.content or b"")
        return edit.path, start, None if edit.content is None else self._size - start, edit.expected

    def _edits(self, pending: list[_Pending]) -> Iterator[Edit]:
        assert self._contents
        for path, start, size, expected in chain.from_iterable(each.edits for each in pending):
            self._contents.seek(start)
            yield Edit(path, None if size is None else self._contents.read(size), expected)


@bulk()
def judge_again(run: RunResult, paths: Collection[str], known: _Known | None = None) -> None:
    """After these files have changed. A rule or a baseline bears on every case, a golden on one."""
    changed, left = set(paths), set(paths)
    for suite in run.suites:
        path_of = RecordFolder(suite.store, Golden, suite.id).path
        found = [(path, c) for c in suite.cases if (path := path_of(c.info.stored_id)) in changed]
        left.difference_update(path for path, _ in found)
        if cases := [case for _, case in found]:
            rejudge(suite, cases, known.get(suite) if known else None)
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
