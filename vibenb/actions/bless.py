"""Making an answer its case's golden."""

from collections.abc import Iterable

from vibenb.actions.answers import Answers, judged_sample
from vibenb.actions.editing import Edited, NewGolden, Skipped, require_unchanged, write_goldens
from vibenb.diffing import diff, merge
from vibenb.engine.results import CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.memory import bulk
from vibenb.values import ABSENT, Json
from vibenb.wording import count


def bless(
    run: RunResult, suite: SuiteResult, case: CaseResult, repeat: int | None = None, stamp: str | None = None
) -> Edited:
    """Bless one sample or, with no `repeat`, the majority answer. `stamp` is the golden's as it was shown."""
    name = f"{suite.id}/{case.id}"
    if not any(check.info.reads_golden for check in case.checks):
        raise UsageError(
            f"No check of {name} reads a golden. Add `- type: golden` to its `expect`, and run it again."
        )
    answers = Answers(suite)
    if repeat is not None:
        value = answers.value(case, judged_sample(suite, case, repeat))
    elif majority := answers.majority(case):
        value = answers.value(case, majority)
    elif groups := answers.alike(case):
        numbers = ", ".join(str(group[0].repeat + 1) for group in groups)
        raise UsageError(
            f"{name} has no majority answer: samples {numbers} all differ. "
            "Choose one by adding --sample N (in Python, sample=N)."
        )
    else:
        why = case.samples[0].answer.detail if case.samples else "it was not run."
        raise UsageError(f"{name} has no complete answer to keep: {why}")
    new = _new_golden(answers, case, value, stamp)
    return Edited([new], [], write_goldens(run, f"Bless {name}", [new]))


@bulk()
def bless_all(
    run: RunResult, cases: Iterable[tuple[SuiteResult, CaseResult]], *, only_new: bool = False
) -> Edited:
    """Bless the majority answer of each case that has no golden or, unless `only_new`, differs from it."""
    edited = Edited()
    readers: dict[SuiteResult, Answers] = {}
    seen = set()
    for suite, case in cases:
        compared = [check for check in case.checks if check.info.needs_golden]
        if all(check.passes == check.total > 0 for check in compared) or (only_new and case.golden_digest):
            continue
        if (suite.id, case.id) in seen:
            raise UsageError(
                f"Run {run.id} has several answers to each case. Choose one variant to bless from."
            )
        seen.add((suite.id, case.id))
        answers = readers.get(suite) or readers.setdefault(suite, Answers(suite))
        majority = bulk_answer(answers, case)
        if isinstance(majority, str):
            edited.skipped.append(Skipped(suite, case, majority))
        elif not _matches(answers, case, majority):
            edited.written.append(_new_golden(answers, case, answers.value(case, majority)))
    edited.steps = write_goldens(run, f"Bless {count(len(edited.written), 'case')}", edited.written)
    return edited


def bulk_answer(answers: Answers, case: CaseResult) -> SampleResult | str:
    """The answer that an action on many cases may take from this one, or why there is none."""
    if "expected" in case.info.own:
        return "has an `expected` value"
    majority = answers.majority(case)
    if majority is None:
        return (
            "has no majority answer"
            if any(s.answer.can_be_judged for s in case.samples)
            else "was not judged"
        )
    return "was refused by the model" if majority.answer.state == "refused" else majority


def _matches(answers: Answers, case: CaseResult, sample: SampleResult) -> bool:
    outcomes = sample.outcomes
    return bool(outcomes) and all(outcomes[position].passed for position in answers.checks(case))


def _new_golden(answers: Answers, case: CaseResult, value: Json, stamp: str | None = None) -> NewGolden:
    reference = answers.references.of(case.info)
    require_unchanged(answers.suite, case, reference, stamp)
    old = reference.value if reference.state == "blessed" else reference.old
    if old is not ABSENT:
        # The same value, but in the old order of keys, so that git shows only what changed.
        value = merge(old, diff(old, value).differences)
    return NewGolden(answers.suite, case, value, reference)
