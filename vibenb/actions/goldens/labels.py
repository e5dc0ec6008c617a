"""Agreeing or disagreeing with a judge, teaching it by example, and measuring how far it can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from vibenb.actions import names
from vibenb.actions.project.project import Project
from vibenb.actions.run import presets
from vibenb.actions.runs import stored_runs
from vibenb.diffing import parts
from vibenb.engine.dialogue.messages import turns_before
from vibenb.engine.references import NO_REFERENCE, References
from vibenb.engine.results import CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.engine.stats import wilson
from vibenb.engine.traces import for_a_judge, paths_read
from vibenb.errors import UsageError
from vibenb.outcome import MEANING
from vibenb.store import files, journal
from vibenb.store.case_records import Label, digest_of_examples, examples_for
from vibenb.store.journal import Step
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import CheckInfo
from vibenb.store.root import Store
from vibenb.values import ABSENT, Json, digest
from vibenb.wording import count

if TYPE_CHECKING:
    from vibenb.spec.definition import Definition

_Judging = tuple[CaseResult, int]
"""A case, and the position of a judge among its checks."""


@dataclass
class Rate:
    """How often the judge was wrong."""

    wrong: int = 0
    total: int = 0

    @property
    def rate(self) -> float | None:
        return self.wrong / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.wrong, self.total)


@dataclass
class JudgeRates:
    """How far one judge of one criterion agrees with the reviewer's labels.

    >>> false_alarms = [each.false_alarms.rate for each in judged.judge_rates()]
    """

    suite: str
    check: str
    judge: str
    missed: Rate = field(default_factory=Rate)
    """Of the answers that the reviewer failed, those that the judge passed."""
    false_alarms: Rate = field(default_factory=Rate)
    """Of the answers that the reviewer passed, those that the judge failed."""
    examples: int = 0
    unjudged: int = 0
    """Labels that only an earlier judge has seen. They are in neither rate."""


def stored(store: Store, suite: str) -> list[Label]:
    return list(RecordFolder(store, Label, suite))


def label_of(suite: SuiteResult, case: CaseResult, sample: SampleResult, position: int) -> Label | None:
    """The label that this answer has under the case's check at `position`, from whichever run."""
    if not sample.current or not case.checks[position].info.criterion:
        return None
    return RecordFolder(suite.store, Label, suite.id).read(_blank(suite, case, sample, position).key)[0]


def label(
    run: RunResult,
    suite: SuiteResult,
    case: CaseResult,
    repeat: int,
    position: int,
    agree: bool,
    reason: str = "",
    *,
    example: bool = False,
) -> tuple[Label, Step | None]:
    """Agree or disagree with the verdict of the case's check at `position` on the sample `repeat`, both from 0.

    Gives the label, and the step to undo if anything changed.
    """
    sample = next((each for each in case.samples if each.repeat == repeat), None)
    if position not in judge_positions(suite, case):
        raise UsageError(f"Check {position + 1} of {suite.id}/{case.id} asks no judge, so takes no label.")
    if sample is None or (verdict := verdict_of(case, sample, position)) is None:
        raise UsageError(
            f"The judge gave no verdict on sample {repeat + 1} of {suite.id}/{case.id} in run {run.id}."
        )
    folder, new = RecordFolder(suite.store, Label, suite.id), _blank(suite, case, sample, position)
    _require_teachable(new, example)
    old, stamp = folder.read(new.key)
    new.passed, new.reason, new.example = verdict == agree, reason, example
    if old:
        new.verdicts, new.example = old.verdicts, example or old.example
        if not reason and old.passed == new.passed:
            new.reason = old.reason
    _note(new, case, position, verdict)
    words = f"{'Agree' if agree else 'Disagree'} with the judge on {suite.id}/{case.id}"
    return new, journal.commit(suite.store, words, [suite.id], [folder.put(new, stamp)])


def verdict_of(case: CaseResult, sample: SampleResult, position: int) -> bool | None:
    """What the judge said. Text that equals its golden passed without one, and so is no test of it."""
    if not sample.outcomes:
        return None
    outcome = sample.outcomes[position]
    is_decider = case.checks[position].info.criterion.startswith(MEANING)
    return None if is_decider and outcome.decisions is None else outcome.passed


def _require_teachable(label: Label, example: bool) -> None:
    if example and label.criterion.startswith(MEANING):
        raise UsageError(
            f"The label {label.id} can measure `{label.check}`, but that check takes no examples."
        )


def judge_positions(suite: SuiteResult, case: CaseResult) -> list[int]:
    """Which of the case's checks take labels."""
    return [
        position for position, number in enumerate(case.info.checks) if suite.info.checks[number].criterion
    ]


def pick(
    suite: SuiteResult, case: CaseResult, sample: int | None = None, check: int | None = None
) -> tuple[int, int]:
    """The repeat and position that a person means by a sample and a check, both from 1, or by leaving them out."""
    name, positions = f"{suite.id}/{case.id}", judge_positions(suite, case)
    if not positions:
        raise UsageError(f"{name} has no check that asks a judge, so there is no verdict to label.")
    if check is None and len(positions) > 1:
        choices = "; ".join(f"{n + 1} is {case.checks[n].info.description}" for n in positions)
        raise UsageError(f"{name} has several judges. Say which check you mean: {choices}.")
    position = positions[0] if check is None else check - 1
    if sample is not None or position not in positions:
        return (sample or 1) - 1, position
    judged = [each for each in case.samples if verdict_of(case, each, position) is not None]
    if len({(each.line.digest, each.outcomes[position].passed) for each in judged}) > 1:
        raise UsageError(f"The samples of {name} differ. Say which you mean, from 1 to {len(case.samples)}.")
    return judged[0].repeat if judged else 0, position


def promote(store: Store, labels: Sequence[Label], example: bool = True) -> Step | None:
    """Show these labels to the judge as examples from the next run on or, with `example=False`, stop doing so."""
    words = f"{'Promote' if example else 'Demote'} {count(len(labels), 'label')}"
    edits = []
    for each in labels:
        _require_teachable(each, example)
        folder = RecordFolder(store, Label, each.suite)
        current, stamp = folder.read(each.key)
        if current is None:
            raise UsageError(f"The label {each.id} is gone. List the others with: nbvibe labels")
        edits.append(folder.put(msgspec.structs.replace(current, example=example), stamp))
    return journal.commit(store, words, sorted({each.suite for each in labels}), edits)


def rates(suite: SuiteResult) -> list[JudgeRates]:
    """One for each labelled criterion and judge of this run of the suite.

    A judge that has been given other examples since the run is another judge, so its verdicts no longer count.
    """
    labels = stored(suite.store, suite.id)
    by_case: dict[tuple[str, str], dict[str, _Judging]] = {}
    by_criterion: dict[str, dict[str, _Judging]] = {}
    for case in suite.cases if labels else ():
        for position in judge_positions(suite, case):
            info = case.checks[position].info
            judging = {_judge_of(case, info): (case, position)}
            by_case.setdefault((case.id, info.criterion), {}).update(judging)
            by_criterion.setdefault(info.criterion, judging)
    taught = {criterion: digest_of_examples(examples_for(criterion, labels)) for criterion in by_criterion}
    found: dict[str, JudgeRates] = {}
    for each in labels:
        judges = by_case.get((each.case, each.criterion)) or by_criterion.get(each.criterion, {})
        for judge, (case, position) in judges.items():
            info = case.checks[position].info
            tally = found.setdefault(judge, JudgeRates(suite.id, info.description, _model_of(case, info)))
            verdict = each.verdicts.get(judge, _verdicts(suite, case, position).get(each.key))
            if each.example:
                tally.examples += 1
            elif verdict is None or info.examples != taught[each.criterion]:
                tally.unjudged += 1
            else:
                rate = tally.false_alarms if each.passed else tally.missed
                rate.wrong += verdict != each.passed
                rate.total += 1
    return list(found.values())


def _keep_verdicts(suite: SuiteResult) -> None:
    """Note on each label what this run's judge said of its answer."""
    folder = RecordFolder(suite.store, Label, suite.id)
    changed: dict[str, tuple[Label, str]] = {}
    for case in suite.cases:
        for position in judge_positions(suite, case):
            for key, verdict in _verdicts(suite, case, position).items():
                known, stamp = changed.get(key) or folder.read(key)
                if known:
                    _note(known, case, position, verdict)
                    changed[key] = known, stamp
    edits = [folder.put(*each) for each in changed.values()]
    journal.commit(suite.store, f"Judge the labels of {suite.id} again", [suite.id], edits)


def _note(label: Label, case: CaseResult, position: int, verdict: bool) -> None:
    verdicts = label.verdicts | {_judge_of(case, case.checks[position].info): verdict}
    label.verdicts = dict(sorted(verdicts.items()))


def _verdicts(suite: SuiteResult, case: CaseResult, position: int) -> dict[str, bool]:
    """What the judge first said of each of the case's answers, by the key that its label would have."""
    return {
        _blank(suite, case, sample, position).key: verdict
        for sample in reversed(case.samples)
        if (verdict := verdict_of(case, sample, position)) is not None
    }


def _model_of(case: CaseResult, info: CheckInfo) -> str:
    return "your own call" if "call" in info.options else str(info.options.get("model") or case.info.judge)


def _judge_of(case: CaseResult, info: CheckInfo) -> str:
    return digest([info.options, _model_of(case, info)])


def _blank(suite: SuiteResult, case: CaseResult, sample: SampleResult, position: int) -> Label:
    info, body = case.checks[position].info, suite.body(sample)
    asked, path = case.info.turns or case.info.input, info.options.get("path") or ""
    golden = [case.golden_digest] if info.needs_golden else []  # The same meaning as which golden?
    read, turns = _read_by_judge(suite, case, sample, info), []
    if presets.name_in(suite.header) == "rejudge" and "label" in body.meta:  # Its answer has no trace.
        if known := RecordFolder(suite.store, Label, suite.id).read(body.meta["label"])[0]:
            asked, read, turns = known.input, known.parts, known.turns
    elif sample.line.composed and body.trace:
        turns = turns_before(body.trace, info.reply, case.info.turns, case.info.input)
    # An earlier reply is the same answer whatever the model said after it.
    answer = read if path and not parts.in_output(path) else [body.output, read] if read else body.output
    return Label(
        format=files.FORMAT,
        suite=suite.id,
        case=case.id,
        id=digest([suite.id, case.id, info.criterion, asked, answer, *golden])[:10],
        criterion=info.criterion,
        check=info.description,
        input=asked,
        output=body.output,
        passed=False,
        path=path,
        parts=read,
        turns=turns,
    )


def _read_by_judge(
    suite: SuiteResult, case: CaseResult, sample: SampleResult, info: CheckInfo
) -> dict[str, Json]:
    """What is at the check's `path`, and at its `context` if that is a path."""
    if not (paths := paths_read(info)):
        return {}
    subject = for_a_judge(References(suite.store, suite.id).subject(suite, case, sample, NO_REFERENCE), info)
    return {each: found for each in paths if (found := subject.read(each)) is not ABSENT}


def all_labels(project: Project, suite: str | None = None) -> list[tuple[Store, Label]]:
    return [(store, each) for store, name in project.holding(Label, suite) for each in stored(store, name)]


def promote_named(project: Project, starts: Sequence[str], *, example: bool) -> int:
    """Gives the number of labels that changed."""
    known = all_labels(project)
    ids = {names.pick(start, [label.id for _, label in known], "label") for start in starts}
    chosen = [(store, label) for store, label in known if label.id in ids and label.example != example]
    for store in dict.fromkeys(store for store, _ in chosen):
        promote(store, [label for home, label in chosen if home == store], example)
    return len(chosen)


def latest_rates(project: Project, suite: str | None = None) -> list[JudgeRates]:
    """From the newest run of each labelled suite that had the suite's own judge."""
    own = [
        h for h in stored_runs.headers(project.stores) if not h.experiment or presets.name_in(h) == "rejudge"
    ]
    found = []
    for name in dict.fromkeys(label.suite for _, label in all_labels(project, suite)):
        runs = (stored_runs.open_run(project.stores, header.id) for header in own if name in header.suites)
        if part := next((part for run in runs for part in run.suites if part.id == name), None):
            found += rates(part)
    return found


def labelled_suites(project: Project, suite: str | None = None) -> "list[Definition]":
    labelled = {label.suite for _, label in all_labels(project, suite)}
    return [each for each in project.suites(suite) if each.id in labelled]


def keep_verdicts(run: RunResult) -> list[str]:
    """Store what a run over the labelled answers said of them. Gives what kept the judge from a verdict."""
    for suite in run.suites:
        _keep_verdicts(suite)
    outcomes = (outcome for suite in run.suites for sample in suite.samples() for outcome in sample.outcomes)
    errors = [problem.message for problem in run.problems]
    return list(dict.fromkeys(errors + [outcome.detail for outcome in outcomes if outcome.passed is None]))
