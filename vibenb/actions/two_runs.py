"""What differs between the answers of two runs, case by case."""

from dataclasses import dataclass, field

from vibenb.actions.answers import Answers
from vibenb.checks.base import Subject
from vibenb.diffing import Group, Grouping
from vibenb.engine.results import CaseResult, SampleResult, SuiteResult
from vibenb.outcome import Counts


@dataclass
class Contrast:
    same: int = 0
    differing: dict[str, Counts] = field(default_factory=dict)
    unpaired: list[str] = field(default_factory=list)
    """Cases that only one of the runs has a complete answer to."""
    groups: list[Group] = field(default_factory=list)


def contrast(suite: SuiteResult, against: SuiteResult) -> Contrast:
    """Each case's commonest answer, under `suite`'s rules, with that of `against` in the golden's place."""
    found, grouping = Contrast(), Grouping()
    answers, others = Answers(suite), Answers(against)
    before = {case.id: case for case in against.cases}
    for case in suite.cases:
        other = before.pop(case.id, None)
        ours, theirs = _commonest(answers, case), _commonest(others, other) if other else None
        if ours is None or theirs is None:
            found.unpaired.append(case.id)
            continue
        subject = Subject(
            suite.body(ours).output, against.body(theirs).output, answers.references.rules(case.id)
        )
        diff = answers.check(case).diff(subject)
        grouping.add(case.id, diff)
        found.same += not diff.differences
        found.differing |= {case.id: diff.counts} if diff.differences else {}
    found.unpaired += before
    found.groups = grouping.groups()
    return found


def _commonest(answers: Answers, case: CaseResult) -> SampleResult | None:
    return next((group.samples[0] for group in answers.alike(case)), None)
