"""The rules on offer for a difference, a group of them, or a field that varies by itself."""

from typing import Final

import msgspec

from vibenb import diffing
from vibenb.actions.goldens.answers import Answers, judged_sample
from vibenb.checks.base import Subject
from vibenb.engine.results import CaseResult
from vibenb.errors import ConflictError
from vibenb.values import Json

_MOST_ANSWERS: Final = 20


def for_difference(answers: Answers, case: CaseResult, repeat: int, name: str) -> Json:
    diff = answers.diff(case, judged_sample(answers.suite, case, repeat))
    difference = next((each for each in diff.differences if each.id == name), None) if diff else None
    if diff is None or difference is None:
        raise ConflictError("That difference is no longer there. Look at the case again.")
    return {"offers": [_offer(each) for each in diffing.offers(diff, difference)]}


def for_group(answers: Answers, group: diffing.Group) -> Json:
    """Tolerances are wide enough for every member."""
    members, first, differences = group.members, None, []
    for case in answers.suite.cases:
        sample = answers.commonest(case) if case.id in members else None
        if sample and (diff := answers.diff(case, sample)):
            differences += [each for each in diff.differences if group.contains(each)]
            first = first or (diff if differences else None)
    offers = map(_offer, diffing.offers(first, *differences)) if first else ()
    return {"offers": [offer for offer in offers if not offer["ownCase"]]}


def noise(answers: Answers, case: CaseResult) -> list[Json]:
    if len({sample.line.digest for sample in case.samples}) < 2 or not answers.checks(case):
        return []
    values = [answers.value(case, group[0]) for group in answers.alike(case)[:_MOST_ANSWERS]]
    if len(values) < 2:
        return []
    rules = answers.references.rules(case.id)
    differ = answers.check(case).diff(Subject(values[0], values[0], rules)).differ
    return [
        {"pattern": each.pattern, "values": each.values, "offers": [*map(_offer, each.offers)]}
        for each in diffing.noise(values, differ)
    ]


def _offer(offer: diffing.Offer) -> Json:
    rule = msgspec.json.encode(offer.rule).decode()
    return {"label": offer.label, "path": offer.path, "rule": rule, "ownCase": "alternatives" in offer.rule}
