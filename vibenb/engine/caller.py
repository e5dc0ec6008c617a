"""Getting one answer, from a model, a function or a judge, and putting it on disk."""

import functools
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from vibenb.engine import functions
from vibenb.engine.budget import Budget
from vibenb.engine.earlier import Earlier
from vibenb.engine.estimate import quote
from vibenb.engine.plan import Ask, Plan
from vibenb.errors import CallError
from vibenb.providers.base import Reply, Request
from vibenb.spec.resolved import ModelChoice
from vibenb.store.records import Answer, Body, Call, Sample
from vibenb.store.runs import Writer
from vibenb.values import ABSENT, Json, digest, to_json

_LONGEST_DETAIL = 2000

_NOT_RECORDED = (
    "No recording of this request, as after a change of prompt, input or a judge's golden. "
    "Make one with: nbvibe run --record"
)


class Caller:
    def __init__(self, plan: Plan, earlier: Earlier, budget: Budget, writer: Writer) -> None:
        self.plan, self.earlier = plan, earlier
        self.judge_calls: list[Call] = []
        self._budget, self._writer = budget, writer
        self.halted = ""

    async def sample(self, index: int, repeat: int) -> tuple[Sample, Json, Json]:
        """The stored sample, its stored output, and that output as it came, with any key still in it."""
        ask = self.plan.ask(self.plan.cases[index])
        key, origin = (
            self.earlier.name_ask(ask, repeat) if ask else self.earlier.name_function_call(index, repeat)
        )
        line = Sample(
            part=self.plan.info.part, case=index, repeat=repeat, key=key, origin=origin, answer=Answer()
        )
        if (raw := self.plan.cases[index].answer) is ABSENT:
            raw = await self._obtain(line, ask, functools.partial(self._run_function, index, repeat))
        else:
            line.answer, line.source = Answer(cost=0.0, body=Body(raw)), "replay"
        output = line.answer.body.output if line.answer.body else ABSENT
        line.digest = "" if output is ABSENT else digest(output)
        self._writer.add(line)
        return line, output, raw

    async def consult(
        self, line: Call, ask: Ask | None, run: Callable[[Answer], Awaitable[None]] | None = None
    ) -> Json:
        """A judge's reply, which is paid for and so is stored like any answer."""
        await self._obtain(line, ask, run)
        body = line.answer.body or Body()
        self._writer.add(line)
        self.judge_calls.append(line)
        if line.answer.state == "error":
            raise CallError(line.answer.detail, traceback=body.traceback)
        return body.output

    async def _obtain(
        self, line: Call, ask: Ask | None, run: Callable[[Answer], Awaitable[None]] | None
    ) -> Json:
        """Fill in the line's answer: reused, or from the model if there is an `ask`, else by `run`."""
        if found := self.earlier.find(
            self.plan.cases[line.case].id, line.key, line.origin, model=ask is not None
        ):
            line.answer, line.source = found
            return line.answer.body.output if line.answer.body else ABSENT
        answer = line.answer
        answer.cost, answer.body = 0.0, Body()
        try:
            await self._pay_for(answer, ask, run, payee=f"{line.part} {type(line)}")
        except CallError as error:
            answer.state, answer.detail, answer.body.traceback = "error", str(error), error.traceback
            if error.fatal:
                self.halted = self.halted or str(error)
        raw = answer.body.output
        self._scrub(answer, answer.body)
        if ask and answer.state != "error" and answer.body.output == raw:
            self.earlier.cache.put(line.key + line.origin, answer)
        return raw

    async def _pay_for(
        self, answer: Answer, ask: Ask | None, run: Callable[[Answer], Awaitable[None]] | None, payee: str
    ) -> None:
        if self.earlier.replay:
            raise CallError(_NOT_RECORDED)
        budget, held = self._budget, None
        if budget.cap is not None and not self.halted:
            held = await budget.reserve(payee, quote(self.plan, ask) if ask else None)
        started = time.perf_counter()
        try:
            if self.halted:
                raise CallError(self.halted)
            if ask:
                await self._ask_model(answer, ask)
            elif run:
                await run(answer)
        except CallError as error:
            if error.billable:
                answer.cost = None
            raise
        finally:
            answer.seconds = answer.seconds or round(time.perf_counter() - started, 4)
            if held is not None:
                budget.settle(payee, held, held if answer.cost is None else answer.cost)

    async def _ask_model(self, answer: Answer, ask: Ask) -> None:
        reply = await self.plan.pool.complete(ask.endpoint, ask.request)
        answer.state, answer.detail, answer.usage, answer.cost = (
            reply.stop,
            reply.detail,
            reply.usage,
            reply.cost,
        )
        if reply.cost is None and reply.usage is not None:
            answer.cost = self.plan.prices.cost(ask.endpoint, ask.request.model, reply.usage)
        calls = [{"name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
        _keep(answer, {"content": reply.content, "tool_calls": calls} if calls else reply.content)

    async def _run_function(self, index: int, repeat: int, answer: Answer) -> None:
        case, resolved, deadline = self.plan.cases[index], self.plan.resolved, self.plan.deadline
        assert resolved.function is not None and answer.body is not None
        context = functions.Context(
            case.id, functions.own_copy(case.turns or case.input), dict(case.variables), repeat
        )
        if resolved.inputs is not None:
            context.input = await functions.guarded(deadline, resolved.inputs, case.id, context.vars)
            answer.body.input = functions.remembered(context.input)
        call = (
            (functions.on_executor, resolved.executor, resolved.function)
            if resolved.executor
            else (resolved.function,)
        )
        started = time.perf_counter()
        try:
            output = await functions.guarded(deadline, call[0], *call[1:], context)
        finally:
            answer.seconds = round(time.perf_counter() - started, 4)
            answer.cost, answer.body.meta = context.cost, dict(context.meta)
        _keep(answer, output)

    def _scrub(self, answer: Answer, body: Body) -> None:
        scrubber = self.plan.scrubber
        if body.output is not ABSENT:
            body.output = scrubber.value(body.output)
        if body.input is not ABSENT:
            body.input = scrubber.value(body.input)
        if body.meta:
            body.meta = scrubber.value(body.meta)
        if answer.detail:
            answer.detail = scrubber.text(to_json(answer.detail))[:_LONGEST_DETAIL]
            body.traceback = scrubber.text(to_json(body.traceback))


def _keep(answer: Answer, output: object) -> None:
    assert answer.body is not None
    try:
        answer.body.output = to_json(output)
    except ValueError as error:
        raise CallError(f"In the output, {error}.") from None


@dataclass(slots=True)
class SampleServices:
    """What the checks of one sample may call."""

    caller: Caller
    index: int
    repeat: int

    async def ask(self, choice: ModelChoice, request: Request, attempt: int = 0) -> Reply:
        ask = self.caller.plan.address(choice, request)
        line = self._line(*self.caller.earlier.name_ask(ask, self.repeat, attempt))
        content = await self.caller.consult(line, ask)
        assert line.answer.state != "error"
        return Reply(
            content if isinstance(content, str) else "",
            line.answer.usage,
            line.answer.state,
            line.answer.detail,
        )

    async def ask_function(self, function: Callable[..., Any], prompt: str, attempt: int = 0) -> str:
        async def run(answer: Answer) -> None:
            reply = await self.call(function, prompt)
            if not isinstance(reply, str):
                raise CallError(
                    f"The judge's `call` returned a {type(reply).__name__}. It must return the reply's text."
                )
            _keep(answer, reply)

        key = digest([getattr(function, "__name__", ""), to_json(prompt), self.repeat, attempt])
        return str(await self.caller.consult(self._line(key, functions.code_digest(function)), None, run))

    async def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return await functions.guarded(self.caller.plan.deadline, function, *arguments)

    def _line(self, key: str, origin: str) -> Call:
        part = self.caller.plan.info.part
        return Call(part=part, case=self.index, repeat=self.repeat, key=key, origin=origin, answer=Answer())
