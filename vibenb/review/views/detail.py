"""One case: what it was asked, what each check said, and one of its answers beside the golden."""

from collections.abc import Collection, Iterator
from typing import Final

from vibenb import diffing
from vibenb.actions.goldens import keeping
from vibenb.actions.goldens.answers import Answers, judged_sample
from vibenb.diffing.paths import ROOT, Item
from vibenb.diffing.rows import TreeRow, passage_at, values_at
from vibenb.engine.references import Reference
from vibenb.engine.results import CaseResult, SampleResult
from vibenb.errors import ConflictError, UsageError
from vibenb.marks import untyped
from vibenb.outcome import Outcome
from vibenb.reports import phrases
from vibenb.review.common import (
    PASSAGE,
    Notice,
    Passage,
    Shown,
    TypedValue,
    View,
    inputs,
    notice,
    passage,
    sample_status,
    status_of,
    word,
)
from vibenb.review.views import groups, scans
from vibenb.review.views.labels import Labelling, Labels
from vibenb.review.views.trace import TraceView, trace_view
from vibenb.review.views.unsupported import Stretch, marked
from vibenb.store.records import Body, CheckInfo
from vibenb.values import ABSENT, Json, dump, laid_out
from vibenb.wording import clip, listed

_MORE: Final = 1_000_000
"""Characters of an output, an input or a judge's words that are shown on request."""
_AGAINST: Final = {"expected": "Expected", "outdated": "Old golden"}


class CheckView(View):
    description: str
    status: Shown
    word: str
    passes: str
    baseline: str
    passed: bool | None
    detail: str
    reasoning: str
    scores: list[str]
    raw: str
    labelling: Labelling | None


class DiffView(View):
    rows: list[TreeRow]
    noisy: list[str]
    """The ids of the differences in fields that vary by themselves."""
    kept: list[str]
    summary: str
    differences: int
    against: str


class SampleView(View):
    repeat: int
    facts: list[str]
    problem: str
    traceback: str
    output: str | None
    unsupported: list[Stretch]
    """The output again, where `grounded` has statements to mark in it."""
    clipped: bool
    thinking: str
    meta: list[Passage]
    diff: DiffView | None
    trace: TraceView | None
    blessable: bool
    usable: bool
    """There is a golden to edit, and parts of the answer may go into it."""
    needs_golden: bool
    """False where only a judge would read the golden."""
    takes_rules: bool


class SampleChip(View):
    """Stands for the samples that gave one answer."""

    repeat: int
    label: str
    status: Shown


class CaseDetailView(View):
    index: int
    id: str
    status: Shown
    word: str
    tags: list[str]
    stamp: str
    input: list[Passage]
    files: list[scans.ScanFile]
    notices: list[Notice]
    checks: list[CheckView]
    answers: list[SampleChip]
    sample: SampleView | None
    noise: list[groups.NoisyField]


class EditValues(View):
    """What an edit by hand can start from."""

    golden: TypedValue | None
    output: TypedValue | None
    steps: list[str | int] | None
    """Where the value is in the golden. None for one that only the output has."""


def detail(
    answers: Answers,
    labels: Labels,
    index: int,
    repeat: int | None = None,
    expanded: Collection[str] = (),
    *,
    noise: list[groups.NoisyField] | None = None,
) -> CaseDetailView:
    """With no `repeat`, the answer that most needs a look. `noise` is that of an earlier view of the case."""
    suite = answers.suite
    case = suite.cases[index]
    reference, folds = answers.references.of(case.info), folded(answers, case)
    fold = next((each for each in folds if repeat in (None, *(s.repeat for s in each))), None)
    if fold is None and repeat is not None:
        raise UsageError(f"{suite.id}/{case.id} has no sample {repeat + 1}.")
    sample = fold[0] if fold else None
    body = suite.body(sample) if sample else Body()
    noise = groups.noise(answers, case) if noise is None else noise
    noisy = {each.pattern for each in noise}
    most = _MORE if "texts" in expanded else PASSAGE
    return CaseDetailView(
        index=index,
        id=case.id,
        status=status_of(case),
        word=word(status_of(case)),
        tags=list(case.info.tags),
        stamp=reference.stamp,
        input=inputs(case, body, most),
        files=scans.files(case),
        notices=list(_notices(case, sample)),
        checks=[_check(labels, case, sample, n, most) for n in range(len(case.checks) if sample else 0)],
        answers=[_answer(each, len(case.samples)) for each in folds],
        sample=_sample(answers, case, sample, body, reference, expanded, noisy) if sample else None,
        noise=noise,
    )


def folded(answers: Answers, case: CaseResult) -> list[list[SampleResult]]:
    """Samples with one answer and the same verdicts, together. Those that failed come first, then the commonest."""
    numbers = {sample.repeat: number for number, group in enumerate(answers.alike(case)) for sample in group}
    folds: dict[object, list[SampleResult]] = {}
    for sample in case.samples:
        verdicts = tuple(outcome.passed for outcome in sample.outcomes)
        same = numbers.get(sample.repeat, sample.line.digest)
        key = same, sample.answer.state, sample.answer.detail, verdicts
        folds.setdefault(key, []).append(sample)
    rank = {"failed": 0, "error": 1 if case.status == "error" else 4, "unreviewed": 2, "passed": 3}
    return sorted(folds.values(), key=lambda fold: (rank[sample_status(fold[0])], -len(fold)))


def can_bless(answers: Answers, case: CaseResult, sample: SampleResult, reference: Reference) -> bool:
    if not _is_usable(case, sample):
        return False
    if reference.value is ABSENT:
        return True
    golden = answers.check(case).value(answers.subject(case, sample, reference).golden)
    if not diffing.equal(golden, answers.value(case, sample)):
        return True
    # Equal values may still fail a comparison, as when the text "1" has become the number.
    return any(
        sample.outcomes and sample.outcomes[position].passed is False for position in answers.checks(case)
    )


def _is_usable(case: CaseResult, sample: SampleResult) -> bool:
    answer = sample.answer
    return (
        answer.can_be_judged and not answer.secrets and any(check.info.reads_golden for check in case.checks)
    )


def _answer(fold: list[SampleResult], total: int) -> SampleChip:
    label = f"Sample {fold[0].repeat + 1}" if len(fold) == 1 else f"{len(fold)} of {total} alike"
    return SampleChip(fold[0].repeat, label, sample_status(fold[0]))


def _notices(case: CaseResult, sample: SampleResult | None) -> Iterator[Notice]:
    if sample is None:
        yield notice("info", "The run did not reach this case.")
    elif sample.answer.state == "refused":
        yield notice("warning", "The model refused. Its refusal was judged as the answer.")
    if sample and sample.answer.secrets:
        secrets = listed(sample.answer.secrets)
        yield notice("error", f"This answer held the value of {secrets}, so it cannot be blessed.")
    if case.out_of_date:
        yield notice("warning", f"This answer is out of date, as {case.out_of_date}. Run the suite again.")
    elif case.golden == "outdated":
        yield notice("warning", "The case was edited after its golden was blessed, so it needs a new one.")
    if case.needs_rerun:
        yield notice("warning", "A judge saw an earlier golden. Run the suite again for its verdict.")


def _check(
    labels: Labels, case: CaseResult, sample: SampleResult | None, position: int, most: int
) -> CheckView:
    check = case.checks[position]
    outcome = sample.outcomes[position] if sample and sample.outcomes else None
    baseline = f"{check.baseline.passes} of {check.baseline.total} in the baseline" if check.baseline else ""
    # The diff below says all that a comparison's own line would.
    said = "" if outcome is None or outcome.counts else outcome.detail
    reasoning = outcome.reasoning if outcome else ""
    status: Shown = "unsettled" if check.unsettled else check.status
    verdict = "measured" if status == "passed" and outcome and outcome.measured else word(status)
    return CheckView(
        description=check.info.description,
        status=status,
        word="incomplete" if status == "error" else verdict,
        passes=phrases.rate(check) if check.total > 1 and check.status != "unreviewed" else "",
        baseline="its baseline is stale" if check.stale else phrases.drop(check) or baseline,
        passed=outcome.passed if outcome else None,
        detail="" if " ".join(said.rstrip("…").split()) in " ".join(reasoning.split()) else clip(said, most),
        reasoning=clip(reasoning, most),
        scores=list(_scores(check.info, outcome)) if outcome else [],
        raw=clip(outcome.raw, most) if outcome else "",
        labelling=labels.of(case, sample, position) if sample else None,
    )


def _scores(info: CheckInfo, outcome: Outcome) -> Iterator[str]:
    """A score that only repeats the verdict or the diff is left out, unless the check has a name or a `min`."""
    least = info.options.get("min")
    tells_more = outcome.measured or (not info.needs_golden and outcome.score != outcome.passed)
    if outcome.score is not None and (info.is_named or least is not None or tells_more):
        yield f"score {outcome.score:.4g}" + (f", min {least:g}" if least is not None else "")
    for each in outcome.scores:
        yield f"{each.dimension} {each.score:g}" + f" (weight {each.weight:g})" * (each.weight != 1)


def _sample(
    answers: Answers,
    case: CaseResult,
    sample: SampleResult,
    body: Body,
    reference: Reference,
    expanded: Collection[str],
    noisy: Collection[str],
) -> SampleView:
    answer, most = sample.answer, _MORE if "output" in expanded else PASSAGE
    aside = _MORE if "texts" in expanded else PASSAGE
    text = None if body.output is ABSENT else laid_out(answers.check(case).value(untyped(body.output)))
    reads_golden = any(check.info.reads_golden for check in case.checks)
    diff = _diff(answers, case, sample, reference, expanded, noisy) if reads_golden else None
    return SampleView(
        repeat=sample.repeat,
        facts=list(_facts(sample)),
        problem="" if answer.can_be_judged else clip(phrases.unanswered(answer), PASSAGE),
        traceback=body.traceback[-PASSAGE:],
        output=text and clip(text, most),
        unsupported=marked(clip(text or "", most), case, sample),
        clipped=text is not None and len(text) > most and most < _MORE,
        thinking=clip(body.thinking, aside),
        meta=[passage(name, value, aside) for name, value in body.meta.items()],
        diff=diff,
        trace=trace_view(answers.suite, case, sample, body, expanded, aside),
        blessable=can_bless(answers, case, sample, reference),
        usable=_is_usable(case, sample) and (reference.value is not ABSENT or reference.old is not ABSENT),
        needs_golden=any(check.info.needs_golden for check in case.checks),
        takes_rules=bool(answers.checks(case)) and reference.value is not ABSENT,
    )


def _diff(
    answers: Answers,
    case: CaseResult,
    sample: SampleResult,
    reference: Reference,
    expanded: Collection[str],
    noisy: Collection[str],
) -> DiffView | None:
    diff = answers.diff(case, sample, reference)
    if diff is None:
        return None
    rows = diffing.tree(diff, expanded, display=answers.check(case, sample).diff_schema)
    if [(row.path, row.status) for row in rows] == [(ROOT, "same")]:
        return None  # Text that equals its golden reads best once, as the output.
    kept = keeping.kept(answers.suite).get(case.id)
    return DiffView(
        rows=rows,
        noisy=[each.id for each in diff.differences if each.pattern in noisy] if noisy else [],
        kept=[each.id for each in diff.differences if each.id in kept] if kept else [],
        summary=diff.summary(),
        differences=len(diff.differences),
        against=_AGAINST.get(reference.state, "Golden"),
    )


def _facts(sample: SampleResult) -> Iterator[str]:
    answer = sample.answer
    yield phrases.duration(answer.seconds)
    if answer.usage:
        yield f"{answer.usage.input_tokens:,} tokens in, {answer.usage.output_tokens:,} out"
    if answer.cost != 0:
        yield f"cost {phrases.money(answer.cost)}"
    if sample.line.reused:
        yield "replayed" if sample.line.source == "replay" else "reused"


def editing(
    answers: Answers, case: CaseResult, repeat: int, row: str, expanded: Collection[str]
) -> EditValues:
    """Of that row of the sample's diff or, with no `row`, of the whole."""
    sample = judged_sample(answers.suite, case, repeat)
    diff = answers.diff(case, sample)
    if diff is None:
        raise ConflictError("The golden is no longer there. Look at the case again.")
    if sides := passage_at(diff, row):  # Only its difference can place a passage.
        return EditValues(_typed(sides[0]), _typed(ABSENT if sample.answer.secrets else sides[1]), None)
    found = values_at(diff, row, expanded) if row else ((), diff.golden, diff.output)
    if found is None:
        raise ConflictError("That value is no longer there. Look at the case again.")
    steps, golden, output = found
    if not steps:  # A diff may have read the text "42" as a number.
        golden = answers.check(case).value(answers.subject(case, sample).golden)
    place: list[Json] = [step.index if isinstance(step, Item) else step for step in steps]
    shown = ABSENT if sample.answer.secrets else output
    return EditValues(_typed(golden), _typed(shown), None if golden is ABSENT else place)


def _typed(value: Json) -> TypedValue | None:
    """A browser's text box drops carriage returns, so text that has any is edited as JSON."""
    if value is ABSENT:
        return None
    if isinstance(value, str) and "\r" not in value:
        return TypedValue(value, json=False)
    return TypedValue(dump(value), json=True)
