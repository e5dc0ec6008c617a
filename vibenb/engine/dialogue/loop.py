"""Holding one conversation.

Each model call is a line of its own in the run file, and so is capped, stored, reused, recorded and resumed like any
answer. So is each run of a tool's function, which like a suite's function is always executed, also in a replay. The
sample is only put together from those lines.
"""

import functools
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec.structs import astuple, replace

from vibenb.engine import functions
from vibenb.engine.dialogue.messages import lasting, messages_of, reply_of
from vibenb.engine.planning.plan import Ask, Plan
from vibenb.engine.traces import sample_name
from vibenb.errors import CallError
from vibenb.providers.base import Message, ToolCall, ToolResult, Usage
from vibenb.spec.resolved import Case
from vibenb.spec.turns import replies
from vibenb.store.records import Answer, Body, Call, ModelCall, Sample, StepCall, Trace
from vibenb.values import ABSENT, Json, as_text, digest, own_copy, to_json
from vibenb.wording import clip

if TYPE_CHECKING:
    from vibenb.engine.answer_cache import AnswerCache
    from vibenb.engine.caller import Caller


def name_call(answers: "AnswerCache", case: Case, ask: Ask, repeat: int) -> tuple[str, str]:
    """A tool loop takes no reply that was stored outside one, which may lack what has to be sent back."""
    ask = replace(ask, request=lasting(ask.request)) if case.tool_results else ask
    return answers.name_ask(ask, repeat, -1 if case.tool_results else 0)


def name_whole(case: Case, key: str, origin: str) -> str:
    """Stands in the cache for all the calls of a conversation, given its first. A function may answer otherwise."""
    if any(map(callable, case.tool_results.values())):
        return ""
    return digest([key, origin, case.turns, case.tool_results])


def later_asks(plan: Plan, case: Case) -> list[Ask]:
    """The calls that are likely to follow the first: one for each reply, and one more for a round of tools."""
    asks = []
    for end in replies(case.turns):
        turns = [
            {"role": "assistant", "content": "?"} if t.get("open") else t for t in (case.turns or [])[:end]
        ]
        asks += [plan.ask(case, messages_of(turns) if turns else None)] * (2 if case.tool_results else 1)
    return [ask for ask in asks[1:] if ask]


class Dialogue:
    def __init__(self, caller: "Caller", sample: Sample) -> None:
        self._caller, self._plan, self._sample = caller, caller.plan, sample
        self._case = caller.plan.cases[sample.case]
        self._messages: list[Message] = []
        self._lines: list[Call] = []
        self._asked: Counter[str] = Counter()
        self._trace, self._last, self._clock = Trace([], []), Answer(body=Body()), 0.0

    async def hold(self) -> None:
        """Fill in the sample. One that did not reach its last reply cannot be judged."""
        turns, start = self._case.turns, 0
        ends = replies(turns)
        try:
            for number, end in enumerate(ends, 1):
                self._messages += messages_of(turns and turns[start:end], self._case.input)
                start = end + 1
                await self._reply(number, last=number == len(ends))
                if not self._last.can_be_judged:
                    break
        except CallError as error:
            self._last = Answer(state="error", detail=str(error), body=Body(traceback=error.traceback))
        if len(ends) > 1 and not self._last.can_be_judged:
            self._last.detail = f"reply {number} of {len(ends)}: {self._last.detail}"
        self._compose()
        first, answers = self._lines[0], self._caller.answers
        if (
            self._last.can_be_judged
            and not answers.replay
            and (name := name_whole(self._case, first.key, first.origin))
        ):
            answers.cache.put(name, True)

    async def _reply(self, number: int, *, last: bool) -> None:
        results, limit = self._case.tool_results, self._plan.limits.max_steps
        for step in range(1, limit + 1):
            if (reply := await self._ask(number, step)) is None:
                return
            calls = [part for part in reply.parts if isinstance(part, ToolCall)]
            if not (calls or last or reply.content.strip()):
                raise CallError("The model said nothing, so the conversation cannot go on.")
            if not calls or (last and not results):
                return
            for call in calls:
                if call.name not in results:
                    raise CallError(
                        f"The model called `{call.name}`, which has no result under `tool_results`."
                    )
                if not isinstance(call.arguments, dict):
                    written = clip(as_text(call.arguments), 200)
                    raise CallError(
                        f"The model called `{call.name}` with no JSON object as arguments: {written}"
                    )
            if step == limit:
                raise CallError(
                    f"The model still called `{calls[0].name}` at step {limit}, and gave no answer. "
                    "To allow more steps, set limits.max_steps."
                )
            after = self._lines[-1].key
            given = [await self._result(call, number, [after, at]) for at, call in enumerate(calls)]
            self._messages.append(Message.of("tool", *given))

    async def _ask(self, number: int, step: int) -> Message | None:
        """None for a reply that failed or was cut off."""
        ask = self._plan.ask(self._case, tuple(self._messages))
        assert ask is not None
        if step > 1 and ask.request.tool_choice not in (None, "auto", "none"):  # Or it could never answer.
            ask = replace(ask, request=replace(ask.request, tool_choice=None))
        line = await self._take(
            number, *name_call(self._caller.answers, self._case, ask, self._sample.repeat), ask
        )
        answer, body, request = line.answer, line.answer.body or Body(), ask.request
        resend = body.resend or {}
        reply = None if body.output is ABSENT else reply_of(body.output, resend.get("ids", ()))
        system = [Message("system", request.system)] if request.system else []
        call = ModelCall(
            model=request.model,
            served_model=body.served_model,
            messages=[*system, *(replace(each, echo=None) for each in request.messages)],
            reply=reply,
            usage=answer.usage,
            cost=answer.cost,
            turn=number,
            error=answer.detail if answer.state == "error" else "",
        )
        self._trace.calls.append(self._timed(call, line))
        self._last = replace(answer, body=replace(body, resend=None))
        if reply is None or not answer.can_be_judged:
            return None
        self._messages.append(replace(reply, echo=resend.get("echo")))
        return reply

    async def _result(self, call: ToolCall, number: int, place: Json) -> ToolResult:
        """Parallel calls are answered in order, as a tool may depend on what the one before it did."""
        if not callable(given := self._case.tool_results[call.name]):
            self._trace.steps.append(
                StepCall(name=call.name, arguments=call.arguments, result=given, started=self._tick(0.0))
            )
            return ToolResult(call.id, call.name, given)
        key = f"{sample_name(self._sample.repeat)}, tool {digest([place, call.name, call.arguments])}"
        run = functools.partial(self._run, given, call)
        # A tool that is asked again may answer otherwise, so each time has its own stored calls and steps.
        self._asked[asked := digest([call.name, call.arguments])] += 1
        caller = f"tool {asked} {self._asked[asked]}"
        line = await self._take(number, key, self._caller.origin_of_judge(given), None, run, caller)
        answer, body = line.answer, line.answer.body or Body()
        result = None if answer.state == "error" else body.output[0]
        step = StepCall(name=call.name, arguments=call.arguments, result=result, error=answer.detail)
        self._trace.steps.append(self._timed(step, line))
        if answer.state == "error":
            raise CallError(f"The tool `{call.name}` failed: {answer.detail}", traceback=body.traceback)
        return ToolResult(call.id, call.name, result)

    async def _run(self, function: Callable[..., Any], call: ToolCall, answer: Answer) -> None:
        """The result is kept in a list, so that it is never read as a model's text."""
        returned = await functions.guarded(
            self._plan.deadline, functools.partial(function, **own_copy(call.arguments))
        )
        assert answer.body is not None
        try:
            answer.body.output = [to_json(returned)]
        except ValueError as error:
            raise CallError(f"in its result, {error}.") from None

    async def _take(
        self, number: int, key: str, origin: str, ask: Ask | None, run: Any = None, caller: str = ""
    ) -> Call:
        of = self._sample
        line = Call(
            part=of.part, case=of.case, repeat=of.repeat, key=key, origin=origin, turn=number, answer=Answer()
        )
        self._lines.append(line)
        answer = await self._caller.take(line, ask, run, caller=caller)
        return replace(line, answer=answer)

    def _timed(self, event: Any, line: Call) -> Any:
        event.started, event.seconds = self._tick(line.answer.seconds), line.answer.seconds
        event.reused, event.secrets = line.reused, line.answer.secrets
        return event

    def _tick(self, seconds: float) -> float:
        """When an event began, had none been reused. No two begin at once, which keeps them in order."""
        started, self._clock = self._clock, round(self._clock + max(seconds, 0.0001), 4)
        return started

    def _compose(self) -> None:
        sample, answer, lines, calls = self._sample, self._last, self._lines, self._trace.calls
        assert answer.body is not None
        sample.answer, answer.body.trace, answer.seconds = answer, self._trace, self._clock
        costs, usages = [line.answer.cost for line in lines], [call.usage for call in calls if call.usage]
        answer.cost = None if None in costs else sum(filter(None, costs))
        answer.usage = (
            Usage(*map(sum, zip(*map(astuple, usages), strict=True))) if len(usages) == len(calls) else None
        )
        answer.secrets = tuple(sorted({name for call in calls for name in call.secrets}))
        sample.composed, sample.key = True, digest([line.key for line in lines])
        sample.saved = sum((line.answer.cost or 0.0) - (line.spent or 0.0) for line in lines)
        sample.reused_calls = sum(call.reused for call in calls)
        if sample.reused_calls == len(calls):
            sample.source = lines[0].source
        elif all(line.source != "call" for line in lines):
            sample.source = "resume"
