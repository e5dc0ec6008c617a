"""A reviewer's decisions about cases: each calls its use case, and says what came of it."""

import msgspec
from msgspec import Struct

from vibenb import diffing
from vibenb.actions.goldens import bless, keeping, labels, merge
from vibenb.actions.goldens.answers import Answers, judged_sample
from vibenb.actions.goldens.editing import Edited, as_shown, out_of_date
from vibenb.actions.goldens.rules import add_rule, remove_rule
from vibenb.diffing import Diff, Difference
from vibenb.diffing.paths import ROOT
from vibenb.engine.references import Reference
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.reports import phrases
from vibenb.reports.goldens.edits import record_again, skips
from vibenb.review import requests
from vibenb.review.common import ReviewedSuite, TypedValue, View, status_of
from vibenb.review.viewer import Viewer
from vibenb.store.journal import Step
from vibenb.values import Json
from vibenb.wording import count


class Done(Struct):
    message: str = ""
    steps: list[Step] = []
    undid: str = ""
    """The id of the step that was undone or redone."""


class Message(View):
    """What came of an action that was done."""

    message: str


class Question(View):
    """Nothing was done. The same request, confirmed, goes ahead."""

    question: str
    answer: str


def decide(viewer: Viewer, request: requests.Deciding) -> Done | Question:
    part = viewer.part(request.part)
    run, suite, _ = part
    match request:
        case requests.BlessSample():
            return _bless(part, request)
        case requests.AcceptDifferences():
            return _merge(part, request)
        case requests.SetValue():
            return _set_value(part, request)
        case requests.KeepDifference():
            case = case_at(suite, request.case)
            keeping.keep(suite, {case.id: [request.difference]}, request.kept)
            kept = f"Kept in {case.id}, for this run. Bless asks first, and bulk actions leave it."
            return Done(kept if request.kept else f"No longer kept in {case.id}.")
        case requests.AddRule():
            return _rule(part, request)
        case requests.LabelVerdict() | requests.PromoteLabel():
            return _label(part, request)
        case requests.BlessAll(query=query):
            shown = (
                range(len(suite.cases)) if query is None else viewer.listing(request.part, query, keep=True)
            )
            cases = ((suite, suite.cases[index]) for index in shown if suite.cases[index].samples)
            return _bulk("Blessed", bless.bless_all(run, cases, only_new=query is None))
        case requests.AcceptGroup():
            group = viewer.group(request.part, request.group)
            return _bulk(f"Accepted {_field(group.pattern)} in", merge.accept_groups(run, suite, [group]))
        case requests.KeepGroup():
            group = viewer.group(request.part, request.group)
            keeping.keep(suite, group.members, request.kept)
            where = f"{_field(group.pattern)} in {count(len(group.cases), 'case')}"
            return Done(f"Kept {where}." if request.kept else f"No longer keeping {where}.")
        case requests.RemoveRule():
            step = remove_rule(run, suite, request.rule)
            return Done(f"Removed the rule: {phrases.case_tally([suite])}.", [step])


def case_at(suite: SuiteResult, index: int) -> CaseResult:
    if index >= len(suite.cases):
        raise UsageError(f"{suite.id} has no case number {index + 1} in this run. Open it again.")
    return suite.cases[index]


def _bless(part: ReviewedSuite, request: requests.BlessSample) -> Done | Question:
    run, suite, _ = part
    case = case_at(suite, request.case)
    as_shown(Answers(suite), case, request.stamp)  # No question is asked about a golden that was not seen.
    if not request.confirmed:
        doubts = bless.doubts(suite, case, request.repeat), _sample_doubt(suite, case, request.repeat)
        if any(doubts):
            return Question("\n".join(filter(None, doubts)), "Bless it anyway")
    edited = bless.bless(run, suite, case, request.repeat, request.stamp, force=request.confirmed)
    return Done(f"Blessed {suite.id}/{case.id}.{_left(case)} {record_again(edited)}".rstrip(), edited.steps)


def _sample_doubt(suite: SuiteResult, case: CaseResult, repeat: int) -> str:
    if judged_sample(suite, case, repeat).answer.state == "refused":
        return f"The model refused to answer {case.id}. This would make its refusal the golden."
    groups = Answers(suite).alike(case)
    own = next(len(group) for group in groups if any(s.repeat == repeat for s in group))
    total = sum(map(len, groups))
    if 2 * own > total:
        return ""
    kind = "is a minority answer" if own < len(groups[0]) else "answer has no majority"
    return f"This {kind}: {own} of the {total} samples of {case.id} gave it."


def _merge(part: ReviewedSuite, request: requests.AcceptDifferences) -> Done | Question:
    run, suite, _ = part
    case, answers = case_at(suite, request.case), Answers(suite)
    reference, choose = as_shown(answers, case, request.stamp), _chosen(suite, case, request)
    diff = answers.diff(case, judged_sample(suite, case, request.repeat), reference)
    if diff and not request.confirmed:
        merged = diffing.merge(diff.golden, choose(diff))
        if doubt := out_of_date(suite, case, reference, merged) or _override(case, reference):
            return Question(doubt, "Change it anyway")
    edited = merge.merge_case(
        run, suite, case, request.repeat, choose, request.stamp, force=request.confirmed
    )
    return _changed(suite, case, edited)


def _chosen(suite: SuiteResult, case: CaseResult, request: requests.AcceptDifferences) -> merge.Choose:
    def all_but_kept(diff: Diff) -> list[Difference]:
        kept = {*request.kept, *keeping.kept(suite).get(case.id, ())}
        return [each for each in diff.differences if each.id not in kept]

    if request.difference is None:
        return all_but_kept
    if request.edit:
        return merge.by_id([], {request.difference: _value(request.edit)})
    return merge.by_id([request.difference])


def _set_value(part: ReviewedSuite, request: requests.SetValue) -> Done | Question:
    run, suite, _ = part
    case, value = case_at(suite, request.case), _value(request.edit)
    reference = as_shown(Answers(suite), case, request.stamp)
    if not request.confirmed and (doubt := _override(case, reference)):
        return Question(doubt, "Change it anyway")
    return _changed(
        suite, case, merge.set_value(run, suite, case, tuple(request.steps), value, request.stamp)
    )


def _override(case: CaseResult, reference: Reference) -> str:
    if reference.state != "expected":
        return ""
    return f"This gives {case.id} a golden, which overrides its `expected` value from now on."


def _changed(suite: SuiteResult, case: CaseResult, edited: Edited) -> Done:
    if not edited.steps:
        return Done("The golden has that value already.")
    return Done(f"Changed the golden of {suite.id}/{case.id}.{_left(case)}", edited.steps)


def _value(edit: TypedValue) -> Json:
    try:
        return msgspec.json.decode(edit.text) if edit.json else edit.text
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f'{error}. Correct it, or untick "Read as JSON" to save it as text.') from None


def _left(case: CaseResult) -> str:
    return " It passes now." if status_of(case) == "passed" and not case.needs_rerun else ""


def _rule(part: ReviewedSuite, request: requests.AddRule) -> Done:
    run, suite, _ = part
    case = case_at(suite, request.case) if request.own_case else None
    rule = msgspec.json.decode(request.rule, type=dict[str, Json])
    step = add_rule(run, suite, request.path, rule, case)
    if step is None:
        return Done("That rule is there already. Where the suite's own rules say otherwise, they win.")
    scope = f"{suite.id}/{case.id}" if case else suite.id
    tally = (
        "run the suite again for its verdicts" if rule.get("same_meaning") else phrases.case_tally([suite])
    )
    return Done(f"Added a rule for {_field(request.path)} to {scope}: {tally}.", [step])


def _field(path: str) -> str:
    return "the whole output" if path == ROOT else path


def _label(part: ReviewedSuite, request: requests.LabelVerdict | requests.PromoteLabel) -> Done:
    run, suite, _ = part
    case = case_at(suite, request.case)
    if isinstance(request, requests.LabelVerdict):
        reason = request.reason.strip()
        _, step = labels.label(run, suite, case, request.repeat, request.check, request.agrees, reason)
        message = f"Noted that you {'agree' if request.agrees else 'disagree'} with the judge on {case.id}."
    else:
        sample = judged_sample(suite, case, request.repeat)
        takes_label = request.check in labels.judge_positions(suite, case)
        label = labels.label_of(suite, case, sample, request.check) if takes_label else None
        if label is None:
            raise UsageError("This sample has no label yet. Agree or disagree with the judge first.")
        step = labels.promote(suite.store, [label])
        message = "From the next run on, the judge is shown this sample with your verdict."
    return Done(message, [step] if step else [])


def _bulk(verb: str, edited: Edited) -> Done:
    said = [f"{verb} {count(len(edited.written), 'case')}." if edited.steps else "No golden changed."]
    said += (f"{line}." for line in skips(edited, lambda each: each.case, 20))
    said += filter(None, [record_again(edited)])
    return Done(" ".join(said), edited.steps)
