"""Putting one answer to its case's checks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec

from vibenb.checks.base import CallingCheck, Check, GoldenCheck, LocalCheck, Subject, held_to_min
from vibenb.engine import functions, traces
from vibenb.engine.caller import Caller, keep_output
from vibenb.engine.dialogue.messages import as_far_as, turns_before
from vibenb.engine.references import NO_REFERENCE
from vibenb.engine.reopen import unjudged
from vibenb.engine.results import CaseResult, SampleResult, SuiteResult
from vibenb.engine.verdicts import NO_GOLDEN
from vibenb.errors import CallError, VibenbError
from vibenb.outcome import PASSED, Outcome, leaked
from vibenb.providers.base import Reply, Request
from vibenb.providers.secrets import Scrubber
from vibenb.spec.resolved import Case, ModelChoice
from vibenb.store.records import Answer, Call, Judged, Sample
from vibenb.values import ABSENT, Json, digest, to_json

ONLY_MEASURED = "a score alone passes no case: give the check a `min`, or its name a floor in `gate`"


async def judge(
    caller: Caller, suite: SuiteResult, case: CaseResult, sample: SampleResult, output: Json
) -> Judged:
    plan, reference, line = caller.plan, NO_REFERENCE, sample.line
    if plan.reads_golden(case.info):
        reference = plan.references.of(case.info, case)
        case.compare_with(reference, plan.references.rules_digest(case.id))
    subject = plan.references.subject(suite, case, sample, reference, output)
    planned = plan.cases[line.case]
    subject.placeholders, subject.known = planned.placeholders, planned.answer_parts
    outcomes = []
    for number in case.info.checks:
        check = plan.checks[number]
        part = traces.for_a_judge(subject, plan.info.checks[number]).at(check.path, dig=check.parses_json)
        if line.answer.secrets:
            outcome = leaked(line.answer.secrets)
        elif missing := unjudged(check, part):
            outcome = missing
        else:
            try:
                if isinstance(check, LocalCheck) and not check.decider:
                    outcome = check.judge(part)
                else:
                    assert isinstance(check, CallingCheck | GoldenCheck)
                    outcome = await _consult(caller, check, part, line, _case(caller, suite, sample, check))
                outcome = held_to_min(check, outcome)
            except VibenbError:
                raise
            except Exception as error:  # A plugin's check may raise anything.
                outcome = Outcome(None, f"the {check.type} check failed: {error!r}")
        outcomes.append(
            outcome
            if outcome is PASSED or outcome is NO_GOLDEN
            else _masked(outcome, caller.secrets.scrubber())
        )
    if all(outcome.measured for outcome in outcomes):
        outcomes = [msgspec.structs.replace(each, passed=None, detail=ONLY_MEASURED) for each in outcomes]
    return Judged(
        part=line.part,
        case=line.case,
        repeat=line.repeat,
        outcomes=outcomes,
        golden=reference.digest,
        rules=case.rules_digest,
        outdated=reference.outdated,
    )


def _case(caller: Caller, suite: SuiteResult, sample: SampleResult, check: Check) -> Case:
    """A conversation's turns are those that led to the reply that the check judges."""
    case = caller.plan.judged_case(sample.line.case)
    if caller.plan.resolved.inputs and (loaded := suite.body(sample).input) is not ABSENT:
        return replace(case, loaded=loaded)
    if not (sample.line.composed and (trace := suite.body(sample).trace)):
        return case
    return as_far_as(case, turns_before(trace, check.reply, case.turns, case.input))


async def _consult(
    caller: Caller, check: CallingCheck | GoldenCheck, subject: Subject, line: Sample, case: Case
) -> Outcome:
    """Where stored replies give no verdict the judge is asked anew, or the error would last for ever."""
    services = SampleServices(caller, line.case, line.repeat)
    judged = check.judge if isinstance(check, CallingCheck) else check.consult
    try:
        outcome = await judged(subject, case, services)
        stored = services.lines and all(each.source != "call" for each in services.lines)
        if outcome.passed is None and stored and not caller.answers.replay:
            services.fresh = True
            outcome = await judged(subject, case, services)
    except CallError as error:
        return Outcome(None, f"Judge error: {error}", raw=error.traceback)
    return outcome


def _masked(outcome: Outcome, scrubber: Scrubber) -> Outcome:
    if outcome.differences and scrubber.text(outcome.differences) != outcome.differences:
        outcome = msgspec.structs.replace(outcome, differences="")
    if not (outcome.detail or outcome.reasoning or outcome.raw) and outcome.metadata is None:
        return outcome
    texts = [outcome.detail, outcome.reasoning, outcome.raw, outcome.metadata]
    detail, reasoning, raw, metadata = scrubber.value(to_json(texts))
    return msgspec.structs.replace(outcome, detail=detail, reasoning=reasoning, raw=raw, metadata=metadata)


class SampleServices(msgspec.Struct):
    """What the checks of one sample may call."""

    caller: Caller
    index: int
    repeat: int
    fresh: bool = False
    """Take no stored reply."""
    lines: list[Call] = []

    async def ask(self, choice: ModelChoice, request: Request, attempt: int = 0) -> Reply:
        ask = self.caller.plan.address(choice, request)
        line = self._line(*self.caller.answers.name_ask(ask, self.repeat, attempt))
        content = await self.caller.consult(line, ask, fresh=self.fresh)
        assert line.answer.state != "error"
        return Reply(
            content if isinstance(content, str) else "",
            line.answer.usage,
            line.answer.state,
            line.answer.detail,
        )

    async def ask_function(self, function: Callable[..., Any], prompt: str, attempt: int = 0) -> str:
        async def run(answer: Answer) -> None:
            reply = await functions.guarded(self.caller.plan.deadline, function, prompt)
            if not isinstance(reply, str):
                raise CallError(
                    f"The judge's `call` returned a {type(reply).__name__}. It must return the reply's text."
                )
            keep_output(answer, reply)

        key = digest([getattr(function, "__name__", ""), to_json(prompt), self.repeat, attempt])
        line = self._line(key, self.caller.origin_of_judge(function))
        return str(await self.caller.consult(line, None, run, fresh=self.fresh))

    async def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return await self.caller.run_check(self.index, self.repeat, function, *arguments)

    def _line(self, key: str, origin: str) -> Call:
        part = self.caller.plan.info.part
        line = Call(part=part, case=self.index, repeat=self.repeat, key=key, origin=origin, answer=Answer())
        self.lines.append(line)
        return line
