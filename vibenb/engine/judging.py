"""Putting one answer to its case's checks."""

import msgspec

from vibenb.checks.base import CallingCheck, GoldenCheck, LocalCheck, Subject
from vibenb.engine.caller import Caller, SampleServices
from vibenb.engine.references import NO_REFERENCE
from vibenb.engine.results import CaseResult
from vibenb.engine.verdicts import NO_GOLDEN
from vibenb.errors import CallError
from vibenb.outcome import PASSED, Outcome
from vibenb.providers.secrets import Scrubber
from vibenb.store.records import Judged, Sample
from vibenb.values import ABSENT, Json, to_json


async def judge(caller: Caller, case: CaseResult, line: Sample, output: Json, raw: Json) -> Judged:
    plan, reference = caller.plan, NO_REFERENCE
    if plan.reads_golden(case.info):
        reference = plan.references.of(case.info)
        case.hold_to(reference, plan.references.rules_digest(case.id))
    subject = reference.subject(output, plan.references.rules(case.id), plan.info.target)
    subject.placeholders = plan.cases[line.case].placeholders
    outcomes = []
    for number in case.info.checks:
        check = plan.checks[number]
        if check.needs_golden and reference.value is ABSENT:
            outcome = NO_GOLDEN
        elif isinstance(check, LocalCheck):
            # A check that an answer leaks no secret has to see the secret. A golden never holds one.
            unmasked = raw is not output and not isinstance(check, GoldenCheck)
            seen = Subject(raw, subject.golden, subject.rules, placeholders=subject.placeholders)
            outcome = check.judge(seen if unmasked else subject)
        else:
            assert isinstance(check, CallingCheck)
            services = SampleServices(caller, line.case, line.repeat)
            try:
                outcome = await check.judge(subject, plan.judged_case(line.case), services)
            except CallError as error:
                outcome = Outcome(None, f"Judge error: {error}", raw=error.traceback)
        outcomes.append(
            outcome if outcome is PASSED or outcome is NO_GOLDEN else _masked(outcome, plan.scrubber)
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


def _masked(outcome: Outcome, scrubber: Scrubber) -> Outcome:
    texts = [outcome.detail, outcome.reasoning, outcome.raw, outcome.metadata]
    detail, reasoning, raw, metadata = scrubber.value(to_json(texts))
    return msgspec.structs.replace(outcome, detail=detail, reasoning=reasoning, raw=raw, metadata=metadata)
