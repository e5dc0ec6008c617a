"""Each case's latest plain answer, and those that await review: they have no golden, or fail against today's.

An answer that is out of date awaits a new run instead, and a known failure awaits nothing.
"""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Final, Literal

from msgspec import Struct

from vibenb.actions.run import presets
from vibenb.actions.runs.stored_runs import noting, readable_headers
from vibenb.engine.currency import Currency
from vibenb.engine.references import Reference, References
from vibenb.engine.reopen import read_run, rejudge
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.engine.verdicts import decide
from vibenb.errors import StoreError
from vibenb.store import runs, verdict_index
from vibenb.store.files import CLOCK_SLACK, Marks
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder, name_among
from vibenb.store.records import Header
from vibenb.store.root import Store
from vibenb.store.verdict_index import Standing, Verdict
from vibenb.values import digest

_TRIES: Final = 3
"""Runs of one selection to look through for a case that gave no answer; it may never have given one."""

Answered = tuple[Header, SuiteResult]
"""A run, and its part cut down to the cases whose latest plain answer it holds."""


class StoredRuns:
    """One store's run files, each read once however many suites it speaks of."""

    def __init__(self, store: Store, problems: list[str]) -> None:
        self._store, self._problems = store, problems
        self._read = functools.cache(self._read_run)
        self.headers = list(readable_headers(store, problems))
        self.plain: dict[str, list[Header]] = {}
        """By suite, newest first."""
        for header in self.headers:
            for suite in () if header.experiment else header.suites:
                self.plain.setdefault(suite, []).append(header)

    def latest_answers(self, suite: str) -> Iterator[Answered]:
        """A run that can hold nothing newer is not read."""
        taken: set[str] = set()
        current: set[str] | None = None
        tries: Counter[str] = Counter()
        for header in self.plain.get(suite, ()):
            narrowing = map(header.selection.get, ("cases", "picked", "tag", "shard"))
            selection = digest([presets.of(header).of_goldens, *narrowing])
            if tries[selection] >= _TRIES:
                continue
            for part in (each for each in self._read(header.id) if each.id == suite):
                asked = [c for c in part.cases if c.id not in taken and (current is None or c.id in current)]
                answered = [case for case in asked if any(each.answer.can_be_judged for each in case.samples)]
                taken.update(case.id for case in answered)
                yield header, dataclasses.replace(part, cases=answered)
                if header.door != "import":
                    tries[selection] = _TRIES if len(answered) == len(asked) else tries[selection] + 1
                if current is None and not part.info.filtered:
                    current = {case.id for case in part.cases}
            if current is not None and current <= taken:
                return

    def _read_run(self, run_id: str) -> list[SuiteResult]:
        with noting(self._problems):
            return read_run(self._store, runs.path_of(self._store, run_id)).suites
        return []


_MANY: Final = 500


class Waiting(Struct, frozen=True, gc=False):
    suite: str
    case: str
    run: str
    """The id of the run that holds the answer."""
    status: Literal["failed", "unreviewed"]
    detail: str


def waiting(
    store: Store, suite: str, answers: Iterable[Answered], problems: list[str], seen: Marks | None = None
) -> tuple[list[Waiting], dict[tuple[str, str], Standing]]:
    """The queue, failures first; and by run and case, today's status of those that were held to a golden again.

    A golden is read only if it, or a rule, is not as the run saw it.
    """
    references = References(store, suite)
    touched, known = references.goldens.touched(seen), verdict_index.read(store, suite)
    verdicts: dict[str, Verdict] = {}
    queue: list[Waiting] = []
    statuses: dict[tuple[str, str], Standing] = {}
    for header, part in answers:
        compared = {number for number, info in enumerate(part.info.checks) if info.needs_golden}
        before_run = (header.started.timestamp() - CLOCK_SLACK) * 1e9
        bases, as_judged, stale = {}, [], []
        currency = Currency(part)
        for case in part.cases:
            if currency.reason(case):
                statuses[header.id, case.id] = "outdated"
                continue
            name = name_among(case.id, touched)
            if compared.isdisjoint(case.info.checks) and not (
                (name or case.info.lost_golden)
                and any(part.info.checks[n].reads_golden for n in case.info.checks)
            ):
                continue
            written, rules = touched.get(name, 0), references.rules_digest(case.id)
            golden = _golden_seen(case, rules) if 0 < written < before_run else ""
            if golden and all(sample.passed for sample in case.samples):
                continue
            bases[case.id] = basis = f"{_basis(header, case, rules)}{written}"
            if (verdict := known.get(case.id)) and verdict.basis == basis:
                verdicts[case.id] = verdict
            elif golden:
                case.compare_with(Reference("blessed", digest=golden), rules)
                as_judged.append(case)
            else:
                stale.append(case)
        if as_judged:
            decide(dataclasses.replace(part, cases=as_judged))
        for case in (*as_judged, *_judged(part, stale, problems)):
            verdicts[case.id] = _verdict(case, bases[case.id])
        excused = {case.id for case in part.cases if case.info.xfail and not case.leaked}
        for name in (name for name in bases if name in verdicts):
            verdict = verdicts[name]
            statuses[header.id, name] = verdict.overall
            if verdict.status == "unreviewed" or (verdict.status == "failed" and name not in excused):
                queue.append(Waiting(suite, name, header.id, verdict.status, verdict.detail))
    if verdicts != known:
        verdict_index.write(store, suite, verdicts.items())
    return sorted(queue, key=lambda each: each.status != "failed"), statuses


def verdicts_of(header: Header, cases: Iterable[CaseResult]) -> Iterator[tuple[str, Verdict]]:
    """For `note_verdicts`. The basis of each still lacks the time of its golden's file."""
    return (
        (case.id, _verdict(case, _basis(header, case, case.rules_digest)))
        for case in cases
        if not case.out_of_date
    )


def note_verdicts(suite: SuiteResult, verdicts: Iterable[tuple[str, Verdict]], total: int) -> None:
    """After many goldens were written and their cases judged again, spare the next look that work.

    What was noted of other cases is kept only if those are in memory too.
    """
    if total < _MANY or suite.header.experiment:
        return
    goldens = RecordFolder(suite.store, Golden, suite.id)
    others = verdict_index.read(suite.store, suite.id) if total < len(suite.cases) else {}

    def dated() -> Iterator[tuple[str, Verdict]]:
        for name, each in verdicts:
            others.pop(name, None)
            yield (
                name,
                Verdict(f"{each.basis}{goldens.touched_at(name)}", each.status, each.detail, each.overall),
            )
        yield from others.items()

    verdict_index.write(suite.store, suite.id, dated())


def _basis(header: Header, case: CaseResult, rules: str) -> str:
    return f"{header.id} {len(case.samples)} {rules} "


def _golden_seen(case: CaseResult, rules: str) -> str:
    """The digest of the golden that the run's checks saw, if they saw one, and under these rules."""
    golden = None
    for sample in case.samples:
        if sample.answer.can_be_judged:
            if sample.judged is None or sample.judged.rules != rules:
                return ""
            golden = sample.judged.golden if golden is None else golden
    return golden or ""


def _judged(part: SuiteResult, cases: list[CaseResult], problems: list[str]) -> list[CaseResult]:
    """The cases held to today's goldens, less those whose golden cannot be read."""
    try:
        if cases:
            rejudge(dataclasses.replace(part, cases=cases))
    except StoreError as error:
        if len(cases) == 1:
            problems.append(str(error))
            return []
        half = len(cases) // 2
        return _judged(part, cases[:half], problems) + _judged(part, cases[half:], problems)
    return cases


def _verdict(case: CaseResult, basis: str) -> Verdict:
    if case.out_of_date:
        return Verdict(basis, "passed", "", "outdated")
    for position, check in enumerate(case.checks):
        if check.status == "unreviewed":
            why = "edited since it was blessed" if case.golden == "outdated" else "no golden yet"
            return Verdict(basis, "unreviewed", why, case.status)
        if check.status == "failed" and check.info.needs_golden:
            outcomes = (sample.outcomes[position] for sample in case.samples if sample.outcomes)
            why = next((each.detail for each in outcomes if each.passed is False), "")
            return Verdict(basis, "failed", why, case.status)
    return Verdict(basis, "passed", "", case.status)
