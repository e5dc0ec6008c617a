"""Putting one answer to its case's checks."""

import msgspec

from vibenb.checks.base import CallingCheck, LocalCheck, Subject
from vibenb.engine.caller import Caller, SampleServices
from vibenb.engine.references import NO_REFERENCE
from vibenb.engine.results import CaseResult
from vibenb.engine.verdicts import NO_GOLDEN
from vibenb.errors import CallError
from vibenb.outcome import PASSED, Outcome, leaked
from vibenb.providers.secrets import Scrubber
from vibenb.store.records import Judged, Sample
from vibenb.values import ABSENT, Json, to_json


async def judge(caller: Caller, case: CaseResult, line: Sample, output: Json) -> Judged:
    plan, reference = caller.plan, NO_REFERENCE
    if plan.reads_golden(case.info):
        reference = plan.references.of(case.info)
        case.compare_with(reference, plan.references.rules_digest(case.id))
    subject = reference.subject(output, plan.references.rules(case.id), plan.info.target)
    subject.placeholders = plan.cases[line.case].placeholders
    outcomes = []
    for number in case.info.checks:
        check = plan.checks[number]
        if line.answer.secrets:
            outcome = leaked(line.answer.secrets)
        elif check.needs_golden and reference.value is ABSENT:
            outcome = NO_GOLDEN
        elif isinstance(check, LocalCheck):
            outcome = check.judge(subject)
        else:
            assert isinstance(check, CallingCheck)
            outcome = await _consult(caller, check, subject, line)
        outcomes.append(
            outcome
            if outcome is PASSED or outcome is NO_GOLDEN
            else _masked(outcome, caller.secrets.scrubber())
        )
    return Judged(
        part=line.part,
        case=line.case,
        repeat=line.repeat,
        outcomes=outcomes,
        golden=reference.digest,
        rules=case.rules_digest,
        outdated=reference.outdated,
    )


async def _consult(caller: Caller, check: CallingCheck, subject: Subject, line: Sample) -> Outcome:
    """Where stored replies give no verdict the judge is asked anew, or the error would last for ever."""
    case = caller.plan.judged_case(line.case)
    services = SampleServices(caller, line.case, line.repeat)
    try:
        outcome = await check.judge(subject, case, services)
        stored = services.lines and all(each.source != "call" for each in services.lines)
        if outcome.passed is None and stored and not caller.answers.replay:
            services.fresh = True
            outcome = await check.judge(subject, case, services)
    except CallError as error:
        return Outcome(None, f"Judge error: {error}", raw=error.traceback)
    return outcome


def _masked(outcome: Outcome, scrubber: Scrubber) -> Outcome:
    texts = [outcome.detail, outcome.reasoning, outcome.raw, outcome.metadata]
    detail, reasoning, raw, metadata = scrubber.value(to_json(texts))
    return msgspec.structs.replace(outcome, detail=detail, reasoning=reasoning, raw=raw, metadata=metadata)
