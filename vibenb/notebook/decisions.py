"""A reviewer's decisions about cases: each calls its use case, and says what came of it."""

from dataclasses import dataclass, field

import msgspec

from vibenb.actions import bless, labels, merge
from vibenb.actions.answers import Answers, judged_sample
from vibenb.actions.editing import Edited
from vibenb.actions.rules import add_rule
from vibenb.diffing import Diff, Difference
from vibenb.diffing.paths import ROOT
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.notebook import requests
from vibenb.reports import phrases
from vibenb.reports.views.common import Part
from vibenb.reports.views.viewer import Viewer
from vibenb.store.journal import Step
from vibenb.values import Json
from vibenb.wording import count, listed


@dataclass
class Done:
    message: str = ""
    steps: list[Step] = field(default_factory=list)
    undid: bool = False


@dataclass
class Question:
    """Nothing was done. The same request, confirmed, goes ahead."""

    question: str
    answer: str


def decide(viewer: Viewer, request: requests.Deciding) -> Done | Question:
    part = viewer.part(request.part)
    run, suite, _ = part
    match request:
        case requests.Bless():
            return _bless(part, request)
        case requests.Merge():
            return _merge(part, request)
        case requests.Rule():
            return _rule(part, request)
        case requests.Label() | requests.Promote():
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


def case_at(suite: SuiteResult, index: int) -> CaseResult:
    if index >= len(suite.cases):
        raise UsageError(f"{suite.id} has no case number {index + 1} in this run. Open it again.")
    return suite.cases[index]


def _bless(part: Part, request: requests.Bless) -> Done | Question:
    run, suite, _ = part
    case = case_at(suite, request.case)
    if not request.confirmed and (doubt := _doubt(suite, case, request.repeat)):
        return Question(doubt, "Bless it anyway")
    edited = bless.bless(run, suite, case, request.repeat, request.stamp)
    return Done(f"Blessed {suite.id}/{case.id}.{_left(case)}", edited.steps)


def _doubt(suite: SuiteResult, case: CaseResult, repeat: int) -> str:
    if judged_sample(suite, case, repeat).answer.state == "refused":
        return f"The model refused to answer {case.id}. This would make its refusal the golden."
    groups = Answers(suite).alike(case)
    own = next(len(group) for group in groups if any(s.repeat == repeat for s in group))
    total = sum(map(len, groups))
    if 2 * own > total:
        return ""
    kind = "is a minority answer" if own < len(groups[0]) else "answer has no majority"
    return f"This {kind}: {own} of the {total} samples of {case.id} gave it."


def _merge(part: Part, request: requests.Merge) -> Done:
    run, suite, _ = part
    case, choose = case_at(suite, request.case), merge.by_id([request.difference or ""])

    def all_but_kept(diff: Diff) -> list[Difference]:
        return [each for each in diff.differences if each.id not in request.kept]

    if request.difference is None:
        choose = all_but_kept
    elif request.edit:
        choose = merge.by_id([], {request.difference: _value(request.edit)})
    edited = merge.merge_case(run, suite, case, request.repeat, choose, request.stamp)
    if not edited.steps:
        return Done("The golden has that value already.")
    return Done(f"Changed the golden of {suite.id}/{case.id}.{_left(case)}", edited.steps)


def _value(edit: requests.Edit) -> Json:
    try:
        return msgspec.json.decode(edit.text) if edit.json else edit.text
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f'{error}. Correct it, or untick "Read as JSON" to save it as text.') from None


def _left(case: CaseResult) -> str:
    return " It passes now." if case.status == "passed" and not case.needs_rerun else ""


def _rule(part: Part, request: requests.Rule) -> Done:
    run, suite, _ = part
    case = case_at(suite, request.case) if request.own_case else None
    rule = msgspec.json.decode(request.rule, type=dict[str, Json])
    step = add_rule(run, suite, request.path, rule, case)
    if step is None:
        return Done("That rule is there already. Where the suite's own rules say otherwise, they win.")
    scope = f"{suite.id}/{case.id}" if case else suite.id
    return Done(f"Added a rule for {_field(request.path)} to {scope}: {phrases.tally(suite.counts)}.", [step])


def _field(path: str) -> str:
    return "the whole output" if path == ROOT else path


def _label(part: Part, request: requests.Label | requests.Promote) -> Done:
    run, suite, _ = part
    case = case_at(suite, request.case)
    if isinstance(request, requests.Label):
        step = labels.label(run, suite, case, request.repeat, request.check, request.agrees).step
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
    by_reason: dict[str, list[str]] = {}
    for each in edited.skipped:
        by_reason.setdefault(each.reason, []).append(each.case.id)
    for reason, names in by_reason.items():
        said.append(f"Skipped, as {'it' if len(names) == 1 else 'each'} {reason}: {listed(names, 20)}.")
    return Done(" ".join(said), edited.steps)
