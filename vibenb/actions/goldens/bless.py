"""Making an answer its case's golden."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from vibenb.actions.goldens import keeping
from vibenb.actions.goldens.answers import Answers, judged_sample
from vibenb.actions.goldens.editing import (
    Draft,
    Edited,
    NewGolden,
    Skipped,
    as_shown,
    out_of_date,
    require_current,
    require_no_secret,
    require_unchanged,
    write_golden,
)
from vibenb.actions.runs.slices import SlicedSuite
from vibenb.diffing import diff, format_path, merge, parts, preview
from vibenb.engine.currency import Currency
from vibenb.engine.references import Reference
from vibenb.engine.results import CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.memory import bulk
from vibenb.progress import counted
from vibenb.store.goldens import digest_of_golden
from vibenb.values import ABSENT, Json
from vibenb.wording import count, listed


def bless(
    run: RunResult,
    suite: SuiteResult,
    case: CaseResult,
    repeat: int | None = None,
    stamp: str | None = None,
    *,
    force: bool = False,
) -> Edited:
    """Bless one sample or, with no `repeat`, the majority answer. `stamp` is the golden's as it was shown.

    Without `force`, an answer that is out of date, or has a difference that was kept, is refused.
    """
    name = f"{suite.id}/{case.id}"
    if not any(check.info.reads_golden for check in case.checks):
        for each in case.samples:
            require_no_secret(suite, case, each)
        raise UsageError(
            f"No check of {name} reads a golden. Add `- type: golden` to its `expect`, and run it again."
        )
    answers = Answers(suite)
    if repeat is not None:
        sample = judged_sample(suite, case, repeat)
    elif majority := answers.majority(case):
        sample = majority
    elif groups := answers.alike(case):
        numbers = ", ".join(str(group[0].repeat + 1) for group in groups)
        raise UsageError(
            f"{name} has no majority answer: samples {numbers} all differ. "
            "Choose one by adding --sample N (in Python, sample=N)."
        )
    else:
        why = case.samples[0].answer.detail if case.samples else "it was not run."
        raise UsageError(f"{name} has no complete answer to keep: {why}")
    require_no_secret(suite, case, sample)
    if lacking := _lacking(answers, case, sample):
        raise UsageError(
            f"{name} {lacking}, so there is nothing to keep there. Correct the check's `path`. "
            "If only the old golden has that path, set `golden: false`, then run and bless again."
        )
    new = _new_golden(answers, case, sample, as_shown(answers, case, stamp))
    if not force:
        require_current(suite, case, new.replaces, new.value)
        if doubt := _kept_doubt(answers, case):
            raise UsageError(
                f"{doubt} Nothing was written. To go ahead, add --force (in Python, force=True)."
            )
    return write_golden(run, f"Bless {name}", answers, new)


def doubts(suite: SuiteResult, case: CaseResult, repeat: int) -> str:
    """What a reviewer should know before blessing this sample; empty if there is nothing."""
    answers = Answers(suite)
    value = _to_bless(answers, case, judged_sample(suite, case, repeat), answers.references.of(case.info))
    new = NewGolden(suite, case, value, answers.references.of(case.info), "")
    found = [out_of_date(suite, case, new.replaces, value), _kept_doubt(answers, case)]
    if new.overrides_expected:
        expected = preview(case.info.own["expected"], 100)
        found.append(f"This would override the `expected` value that {case.id} has, {expected}.")
    return "\n".join(filter(None, found))


def _kept_doubt(answers: Answers, case: CaseResult) -> str:
    kept = keeping.still_differing(answers, case, keeping.kept(answers.suite).get(case.id))
    paths = listed(each.path or "the whole value" for each in kept)
    return f"In the review of this run, the golden of {case.id} was kept at {paths}." if kept else ""


@bulk()
def bless_all(
    run: RunResult,
    cases: Iterable[tuple[SuiteResult, CaseResult]],
    *,
    only_new: bool = False,
    force: bool = False,
) -> Edited:
    """Bless the majority answer of each case that has no golden or, unless `only_new`, differs from it.

    `force` also takes answers that are out of date.
    """
    by_suite = defaultdict(list)
    for suite, case in cases:
        by_suite[suite].append(case)
    with Draft(run) as draft:
        each = ((suite, suite, case) for suite, found in by_suite.items() for case in found)
        sizes = {suite: len(found) for suite, found in by_suite.items()}
        return _bless_each(run, draft, each, sizes, only_new=only_new, force=force)


def bless_sliced(
    run: RunResult, suites: Iterable[SuiteResult], *, only_new: bool = False, force: bool = False
) -> Edited:
    """As `bless_all`, for these suites of a run from `read_sliced`. Only `Edited.entries` names the cases."""
    sizes = {suite: suite.size for suite in suites if isinstance(suite, SlicedSuite)}

    def each() -> Iterator[tuple[SuiteResult, SuiteResult, CaseResult]]:
        for suite in sizes:
            for some in suite.judged_slices():
                yield from ((suite, some, case) for case in some.cases)
                draft.set_aside(suite, some)

    with Draft(run) as draft:
        return _bless_each(run, draft, each(), sizes, only_new=only_new, force=force)


def _bless_each(
    run: RunResult,
    draft: Draft,
    cases: Iterable[tuple[SuiteResult, SuiteResult, CaseResult]],
    sizes: Mapping[Any, int],
    *,
    only_new: bool,
    force: bool,
) -> Edited:
    """Each case comes after its whole suite, and that suite or its slice. `sizes` counts them by whole suite."""
    edited = draft.edited
    answers_of = functools.lru_cache(1)(Answers)
    state_of = functools.cache(lambda whole: (Currency(whole), keeping.kept(whole)))
    seen: dict[str, set[str]] = defaultdict(set)
    variants = Counter(suite.id for suite in sizes)
    for whole, suite, case in counted("Preparing", cases, sum(sizes.values())):
        if not awaits_golden(case) or (only_new and case.golden_digest and not has_new_part(case)):
            continue
        if case.id in seen[suite.id]:
            raise UsageError(
                f"Run {run.id} has several answers to each case. Choose one variant to bless from."
            )
        if variants[suite.id] > 1:
            seen[suite.id].add(case.id)
        answers, (currency, kept) = answers_of(suite), state_of(whole)
        reference = answers.references.of(case.info, case)
        majority = bulk_answer(answers, case, "" if force else currency.reason(case, reference))
        if isinstance(majority, str):
            edited.skipped.append(Skipped(suite, case, majority))
        elif only_new and case.stamp and not has_new_part(case):
            edited.skipped.append(
                Skipped(suite, case, "has a golden from before it was edited, so is not new")
            )
        elif keeping.still_differing(answers, case, kept.get(case.id)):
            edited.skipped.append(Skipped(suite, case, "has a difference that was kept"))
        elif not _matches(answers, case, majority):
            draft.add(
                answers, _new_golden(answers, case, majority, require_unchanged(suite, case, reference))
            )
    return draft.write(f"Bless {count(edited.total, 'case')}")


def has_new_part(case: CaseResult) -> bool:
    """Whether a check has a path that the case's golden lacks, while the majority answer meets the rest of it."""
    if len(case.checks) == 1 and case.checks[0].status != "unreviewed":
        return False
    # Not by their statuses, which also rest on the baseline and, under `runs: auto`, on the other cases.
    unmet = {c.status for c in case.checks if c.info.reads_golden and 2 * c.passes <= c.total}
    return bool(case.golden_digest) and unmet == {"unreviewed"}


def awaits_golden(case: CaseResult) -> bool:
    """Whether a check reads the case's golden, and either there is none or some sample did not pass it."""
    readers = [check for check in case.checks if check.info.reads_golden]
    return bool(readers) and not (
        case.golden_digest and all(each.passes == each.total > 0 for each in readers)
    )


def bulk_obstacle(case: CaseResult, out_of_date: str | None = None) -> str:
    """Why an action on many cases leaves this one alone, as far as is known without its outputs."""
    if reason := case.out_of_date if out_of_date is None else out_of_date:
        return f"is out of date ({reason}) and must be run again"
    if case.info.xfail:
        return "is marked as a known failure"
    if "expected" in case.info.own and not _leaves_expected(case):
        return "has an `expected` value"
    return "holds a secret" if any(sample.answer.secrets for sample in case.samples) else ""


def _leaves_expected(case: CaseResult) -> bool:
    """Whether the case's `expected` is of its output, and met, while a golden of its trace is wanted."""
    of_output = [
        (parts.in_output(check.info.options.get("path")), check)
        for check in case.checks
        if check.info.reads_golden
    ]
    return (
        not parts.has_parts(case.info.own["expected"])
        and not all(inside for inside, _ in of_output)
        and all(check.passes == check.total for inside, check in of_output if inside)
    )


def _lacking(answers: Answers, case: CaseResult, sample: SampleResult) -> str:
    """What to say of an answer that lacks a part of what its golden is to hold."""
    if (keys := answers.keys(case)) == [parts.OUTPUT]:
        return ""
    of_golden = (
        each for check, each in zip(case.checks, sample.outcomes, strict=False) if check.info.reads_golden
    )
    if sample.outcomes and all(each.counts is not None for each in of_golden):
        return ""  # Each part was compared, so is there.
    present = answers.subject(case, sample).output
    absent = [format_path([key]) for key in keys if key not in present]
    return f"has nothing at {listed(absent)}" if absent else ""


def bulk_answer(answers: Answers, case: CaseResult, out_of_date: str | None = None) -> SampleResult | str:
    """The answer that an action on many cases may take from this one, or why there is none."""
    if obstacle := bulk_obstacle(case, out_of_date):
        return obstacle
    majority = answers.majority(case)
    if majority is None:
        judged = any(each.answer.can_be_judged for each in case.samples)
        return "has no majority answer" if judged else "was not judged"
    if majority.answer.state == "refused":
        return "was refused by the model"
    return _lacking(answers, case, majority) or majority


def _matches(answers: Answers, case: CaseResult, sample: SampleResult) -> bool:
    """By the comparisons with the golden or, where only a judge or a custom check reads it, by those."""
    if not (case.golden_digest and sample.outcomes):
        return False
    if compared := answers.checks(case):
        return all(sample.outcomes[position].passed for position in compared)
    verdicts = (sample.outcomes[n].passed for n, check in enumerate(case.checks) if check.info.reads_golden)
    names = (digest_of_golden(answers.value(case, sample), each) for each in ("", answers.returned(sample)))
    return False not in verdicts or case.golden_digest in names


def _to_bless(answers: Answers, case: CaseResult, sample: SampleResult, reference: Reference) -> Json:
    """Where one part is blessed, the others stay as they are if they hold. They may have been edited by hand."""
    value = answers.value(case, sample)
    if len(answers.keys(case)) == 1 or reference.value is ABSENT:
        return value
    unsettled = [
        check.info.options.get("path")
        for check, outcome in zip(case.checks, sample.outcomes, strict=False)
        if check.info.reads_golden and not (outcome.passed and (outcome.counts is None or outcome.score == 1))
    ]
    golden = answers.subject(case, sample, reference).golden
    held = {key: part for key, part in golden.items() if all(parts.below(p, key) is None for p in unsettled)}
    return value | answers.check(case).value(held) if unsettled else value


def _new_golden(answers: Answers, case: CaseResult, sample: SampleResult, reference: Reference) -> NewGolden:
    value = _to_bless(answers, case, sample, reference)
    if (old := reference.stored) is not ABSENT:
        # The same value, but in the old order of keys, so that git shows only what changed.
        value = merge(old, diff(old, value).differences)
    return NewGolden(answers.suite, case, value, reference, answers.returned(sample))
