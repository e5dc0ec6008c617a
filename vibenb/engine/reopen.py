"""Opening a stored run, and holding it to today's goldens, rules and baseline without any call."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from vibenb import checks
from vibenb.checks.base import Check, GoldenCheck, Subject, absent, held_to_min
from vibenb.engine.currency import Currency
from vibenb.engine.references import Reference, References
from vibenb.engine.results import CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.engine.verdicts import NO_GOLDEN, decide
from vibenb.errors import StoreError
from vibenb.memory import bulk
from vibenb.outcome import Outcome
from vibenb.progress import counted
from vibenb.store import baselines, runs
from vibenb.store.records import AnyLine, Call, CaseInfo, Data, End, Judged, Problem, Sample, SuiteInfo
from vibenb.store.root import Store
from vibenb.values import ABSENT, Json

_NOT_JUDGED = Outcome(None, "Not judged. Run the suite again.")
_NOTHING_FILLED: dict[str, Json] = {}


def read_run(store: Store, path: Path, spans: Iterable[runs.Span] | None = None) -> RunResult:
    """The samples of a run file, with no verdicts yet. What many of them have in common is held once."""
    run = RunResult(runs.read_header(path))
    parts: dict[int, SuiteResult] = {}
    with all_lines(path):
        for line in runs.read_lines(path, spans):
            _take(run, parts, line, store, path)
    run.suites = list(parts.values())
    return run


def read_cases(suite: SuiteResult, spans: Iterable[runs.Span], first: int) -> None:
    """Give the suite the cases in these lines of its run file, where the first of them has this number."""
    run, parts = RunResult(suite.header), {suite.info.part: suite}
    with all_lines(suite.path):
        for line in runs.read_lines(suite.path, spans):
            _take(run, parts, line, suite.store, suite.path, first)


@contextlib.contextmanager
def all_lines(path: Path) -> Iterator[None]:
    """Around the reading of lines that refer to earlier ones."""
    try:
        with bulk():
            yield
    except (LookupError, StopIteration):
        raise StoreError(f"The run file {path} has lost some of its lines. Run the suite again.") from None


def _take(
    run: RunResult, parts: dict[int, SuiteResult], line: AnyLine, store: Store, path: Path, first: int = 0
) -> None:
    match line:
        case Sample():
            line.origin = sys.intern(line.origin)
            parts[line.part].cases[line.case - first].add(line)
        case Judged():
            samples = parts[line.part].cases[line.case - first].samples
            if (sample := samples[-1]).line.repeat != line.repeat:
                sample = next(each for each in reversed(samples) if each.repeat == line.repeat)
            line.outcomes, line.case = _shared(line.outcomes), sample.line.case
            sample.judged = sample.current = line
        case CaseInfo():
            if (cases := parts[line.part].cases) and (last := cases[-1].info).checks == line.checks:
                line.checks, line.filled = last.checks, line.filled or _NOTHING_FILLED
            cases.append(CaseResult(line))
        case Call():
            parts[line.part].judge_calls.append(line)
        case SuiteInfo():
            parts[line.part] = SuiteResult(line, store, path)
            parts[line.part].header = run.header
        case Data():
            parts[line.part].info.sources |= line.sources
        case Problem():
            run.problems.append(line)
        case End():
            run.end = line


def _shared(outcomes: list[Outcome]) -> list[Outcome]:
    """Most samples of a large run have one of a few sets of outcomes, which need be in memory only once."""
    try:
        return _first_seen(*outcomes)
    except TypeError:  # One has metadata or decisions, and so no hash.
        return outcomes


@functools.lru_cache(maxsize=256)
def _first_seen(*outcomes: Outcome) -> list[Outcome]:
    return list(outcomes)


def refresh(run: RunResult) -> None:
    """Bring every verdict up to date with the store."""
    for suite in run.suites:
        read_baseline(run, suite)
        rejudge(suite)


def read_baseline(run: RunResult, suite: SuiteResult) -> None:
    """Baselines speak of the suite as it is written, so an experiment is held to its thresholds alone."""
    if not run.header.experiment:
        suite.baseline = baselines.read(suite.store, suite.id, run.baseline_file)


def comparisons(suite: SuiteResult) -> dict[int, GoldenCheck]:
    """The suite's comparisons with the golden, by number, rebuilt without the user's code."""
    restored = {
        n: checks.restore(info.options, info.diff_schema)
        for n, info in enumerate(suite.info.checks)
        if info.needs_golden
    }
    return {number: check for number, check in restored.items() if isinstance(check, GoldenCheck)}


@bulk()
def rejudge(
    suite: SuiteResult,
    cases: Iterable[CaseResult] | None = None,
    known: Mapping[str, "Foreseen"] | None = None,
    currency: Currency | None = None,
) -> None:
    """Redo the comparisons of those cases (by default all) whose golden or rules are not as the run saw them.

    `known` is what was foreseen of goldens that have just been written, by case. The slices of one
    suite share a `currency`, which then looks at the project once.
    """
    changed = None if cases is None else list(cases)
    readers = {number for number, info in enumerate(suite.info.checks) if info.reads_golden}
    references, restored = References(suite.store, suite.id, suite.info.used), comparisons(suite)
    currency = currency or Currency(suite)
    chosen = suite.cases if changed is None else changed
    for case in counted("Comparing", chosen, len(chosen)):
        reference = None
        if not readers.isdisjoint(case.info.checks):
            reference = _rejudge_case(
                suite, case, references, restored, known.get(case.id) if known else None
            )
        # An answer that agrees with a newer golden misleads nobody.
        agrees = not case.needs_rerun and all(
            sample.outcomes[position].passed
            for position, number in enumerate(case.info.checks if reference else ())
            if number in restored
            for sample in case.samples
            if sample.outcomes
        )
        case.out_of_date = currency.reason(case, None if agrees else reference)
    decide(suite, changed)


class Foreseen(msgspec.Struct, gc=False):
    """What a case's comparisons say of a golden that is about to be written. It holds none of the values."""

    digest: str
    stamp: str
    judged: tuple[Judged | None, ...]


def foresee(
    suite: SuiteResult,
    case: CaseResult,
    reference: Reference,
    references: References,
    restored: dict[int, GoldenCheck],
    output: Callable[[SampleResult], Json],
) -> Foreseen:
    """While the golden and the output are at hand, so that neither is read again."""
    judged = [
        _compare_again(suite, case, each, reference, references, restored, output(each))
        if _is_compared(each)
        else each.current
        for each in case.samples
    ]
    return Foreseen(reference.digest, reference.stamp, tuple(judged))


def _is_compared(sample: SampleResult) -> bool:
    answer = sample.line.answer
    return answer.can_be_judged and not answer.secrets


def _rejudge_case(
    suite: SuiteResult,
    case: CaseResult,
    references: References,
    restored: dict[int, GoldenCheck],
    known: Foreseen | None,
) -> Reference:
    rules = references.rules_digest(case.id)
    if known and all(each is None or each.rules == rules for each in known.judged):
        reference = Reference("blessed", digest=known.digest, stamp=known.stamp)
        for sample, judged in zip(case.samples, known.judged, strict=True):
            sample.current = judged
    else:
        reference = references.of(case.info)
        for sample in filter(_is_compared, case.samples):
            for seen in (sample.current, sample.judged):
                if seen and seen.golden == reference.digest and seen.rules == rules:
                    sample.current = seen
                    break
            else:
                sample.current = _compare_again(suite, case, sample, reference, references, restored)
    case.compare_with(reference, rules)
    if case.samples and (seen := case.samples[0].current) and seen.golden == case.golden_digest:
        case.golden_digest = seen.golden  # One copy is enough.
    case.needs_rerun = any(
        suite.info.checks[number].reads_golden and number not in restored for number in case.info.checks
    ) and any(sample.judged and sample.judged.golden != case.golden_digest for sample in case.samples)
    return reference


def unjudged(check: Check, part: Subject) -> Outcome | None:
    """The outcome where one side is missing, so that the check has nothing to say."""
    if part.output is ABSENT:
        return absent(check.path)
    return NO_GOLDEN if check.needs_golden and part.golden is ABSENT else None


def _compare_again(
    suite: SuiteResult,
    case: CaseResult,
    sample: SampleResult,
    reference: Reference,
    references: References,
    restored: dict[int, GoldenCheck],
    output: Json = ABSENT,
) -> Judged:
    line = sample.line
    judged = sample.judged or Judged(
        part=line.part, case=line.case, repeat=line.repeat, outcomes=[_NOT_JUDGED] * len(case.info.checks)
    )
    outcomes = list(judged.outcomes)
    subject = references.subject(suite, case, sample, reference, output)
    for position, number in enumerate(case.info.checks):
        if check := restored.get(number):
            part = subject.at(check.path, dig=check.parses_json)
            outcomes[position] = unjudged(check, part) or held_to_min(check, check.judge(part))
    return with_outcomes(judged, outcomes, reference, references.rules_digest(case.id))


def with_outcomes(judged: Judged, outcomes: list[Outcome], reference: Reference, rules: str) -> Judged:
    return msgspec.structs.replace(judged, outcomes=_shared(outcomes), golden=reference.digest, rules=rules)
