"""A suite's differences as a few decisions, and the rules that would settle one, a group or a field's noise."""

from collections.abc import Sequence
from typing import Final

import msgspec

from vibenb import diffing
from vibenb.actions.goldens.answers import Answers, judged_sample
from vibenb.actions.goldens.grouping import Outlook, outlooks
from vibenb.actions.goldens.rules import rules_of
from vibenb.checks.base import Subject
from vibenb.diffing import FieldAccuracy, Group
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.errors import ConflictError
from vibenb.reports.goldens import grouped as report
from vibenb.reports.goldens import rules
from vibenb.review.common import View
from vibenb.wording import listed, percent

MOST: Final = 200
AT_ONCE: Final = 200
"""Cases to read for their accuracy in one request, so that a click never waits long behind it."""
_VALUES: Final = 50
_MOST_ANSWERS: Final = 20


class ValuePair(View):
    golden: str | None
    output: str | None
    cases: str


class GroupView(View):
    id: str
    path: str
    kind: str
    how: str
    """What its members have in common. Empty if they have the same values."""
    cases: int
    values: list[ValuePair]
    """The first of its `distinct` pairs."""
    distinct: int
    accepts: int
    """In how many cases Accept would change the golden. `skips` say why not in the others."""
    kept: bool
    skips: list[str]


class AccuracyRow(View):
    pattern: str
    matched: int
    present: int
    percent: str


class AccuracyView(View):
    fields: list[AccuracyRow] | None
    """None while it is being worked out, which each request takes a step further."""


class RuleRow(View):
    id: str
    case: str | None
    path: str
    effect: str


class GroupsView(View):
    groups: list[GroupView]
    accuracy: AccuracyView
    rules: list[RuleRow]
    left_out: str


class RuleOffer(View):
    label: str
    path: str
    rule: str
    """As JSON text, so that large integers survive."""
    own_case: bool


class RuleOffers(View):
    offers: list[RuleOffer]


class NoisyField(View):
    pattern: str
    values: list[str]
    offers: list[RuleOffer]


def view(suite: SuiteResult, groups: Sequence[Group], fields: Sequence[FieldAccuracy] | None) -> GroupsView:
    more, shown = len(groups) - MOST, groups[:MOST]
    stored = rules.records(rules_of(suite.store, suite.id), (case.id for case in suite.cases))
    notes = [f"{more:,} smaller groups are not listed."] * (more > 0) + report.not_grouped(suite)
    return GroupsView(
        groups=[_group(*each) for each in zip(shown, outlooks(suite, shown), strict=True)],
        accuracy=accuracy(fields),
        rules=[RuleRow(each["id"], each["case"], each["path"], each["effect"]) for each in stored],
        left_out=" ".join(notes),
    )


def accuracy(fields: Sequence[FieldAccuracy] | None) -> AccuracyView:
    rows = [AccuracyRow(*each, percent(each.matched / each.present)) for each in (fields or ())[:MOST]]
    return AccuracyView(None if fields is None else rows)


def _group(group: Group, outlook: Outlook) -> GroupView:
    return GroupView(
        id=group.id,
        path=group.path,
        kind=group.kind,
        how=group.how.replace("`", ""),
        cases=len(group.cases),
        values=[
            ValuePair(golden, output, listed(cases, 3)) for golden, output, cases in group.values[:_VALUES]
        ],
        distinct=len(group.values),
        accepts=len(outlook.accepts),
        kept=outlook.kept,
        skips=report.skips(outlook),
    )


def for_difference(answers: Answers, case: CaseResult, repeat: int, name: str) -> RuleOffers:
    diff = answers.diff(case, judged_sample(answers.suite, case, repeat))
    difference = next((each for each in diff.differences if each.id == name), None) if diff else None
    if diff is None or difference is None:
        raise ConflictError("That difference is no longer there. Look at the case again.")
    return RuleOffers([_offer(each) for each in diffing.offers(diff, difference)])


def for_group(answers: Answers, group: Group) -> RuleOffers:
    """Tolerances are wide enough for every member."""
    members, first, differences = group.members, None, []
    for case in answers.suite.cases:
        sample = answers.commonest(case) if case.id in members else None
        if sample and (diff := answers.diff(case, sample)):
            differences += [each for each in diff.differences if group.contains(each)]
            first = first or (diff if differences else None)
    offers = map(_offer, diffing.offers(first, *differences)) if first else ()
    return RuleOffers([offer for offer in offers if not offer.own_case])


def noise(answers: Answers, case: CaseResult) -> list[NoisyField]:
    if len(case.samples) < 2 or not answers.checks(case):
        return []
    values = [answers.value(case, group[0]) for group in answers.alike(case)[:_MOST_ANSWERS]]
    if len(values) < 2:
        return []
    rules = answers.references.rules(case.id)
    differ = answers.check(case).diff(Subject(values[0], values[0], rules)).differ
    return [
        NoisyField(each.pattern, list(each.values), [*map(_offer, each.offers)])
        for each in diffing.noise(values, differ)
    ]


def _offer(offer: diffing.Offer) -> RuleOffer:
    rule = msgspec.json.encode(offer.rule).decode()
    return RuleOffer(offer.label, offer.path, rule, "alternatives" in offer.rule)
