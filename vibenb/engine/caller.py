"""Getting one answer, from a model, a function or a judge, and putting it on disk."""

import contextlib
import functools
import inspect
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec

from vibenb.engine import functions
from vibenb.engine.answer_cache import AnswerCache
from vibenb.engine.budget import FREE, Budget, Quote, function_quote
from vibenb.engine.currency import origin_of
from vibenb.engine.estimate import quote, unreported
from vibenb.engine.plan import Ask, Plan
from vibenb.errors import CallError
from vibenb.marks import marked_json
from vibenb.providers.base import File, Part, Request
from vibenb.providers.secrets import RunSecrets
from vibenb.providers.thinking import split
from vibenb.spec.user_code.digests import code_digest
from vibenb.store import blobs
from vibenb.store.records import Answer, Body, Call, Sample, Trace
from vibenb.store.runs import Writer
from vibenb.values import ABSENT, Json, digest, own_copy, to_json

_LONGEST_DETAIL = 2000

_NOT_RECORDED = (
    "No recording of this request, as after a change of prompt, input, code, base_url, schema or a judge's golden. "
    "Make one with: nbvibe run --record"
)
_ONLY_THINKING = "the model thought, and gave no answer"

Run = Callable[[Answer], Awaitable[None]]


class Caller:
    def __init__(self, plan: Plan, answers: AnswerCache, budget: Budget, writer: Writer) -> None:
        self.plan, self.answers = plan, answers
        self.judge_calls: list[Call] = []
        self._budget, self._writer = budget, writer
        self.halted = ""
        self.secrets = RunSecrets(plan.scrubber, _folders_of(plan))
        self._origins: dict[int, str] = {}
        self._cases_written: set[int] = set()

    async def sample(self, index: int, repeat: int) -> tuple[Sample, Json]:
        """The stored sample and its output."""
        case = self.plan.cases[index]
        ask = self.plan.ask(case)
        key, origin = (
            self.answers.name_ask(ask, repeat) if ask else self.answers.name_function_call(index, repeat)
        )
        line = Sample(
            part=self.plan.info.part, case=index, repeat=repeat, key=key, origin=origin, answer=Answer()
        )
        if case.answer is ABSENT:
            await self._obtain(line, ask, functools.partial(self._run_function, index, repeat))
        else:
            line.answer, line.source = Answer(cost=0.0, body=Body(case.answer, trace=Trace())), "replay"
            self._prepare(line, ask)
        output = line.answer.body.output if line.answer.body else ABSENT
        line.digest = "" if output is ABSENT else digest(output)
        if ask and index not in self._cases_written:
            self._cases_written.add(index)
            line.sent = self._not_yet_stored(index)
        self._writer.add(line)
        return line, output

    def _not_yet_stored(self, index: int) -> dict[str, Json] | None:
        """The parts of a case's request that the lines of its suite and case do not give."""
        case, sent = self.plan.cases[index], {}
        if (system := case.system or "") != self.plan.info.target.prompt:
            sent["system"] = system
        if not case.turns and (given := to_json(case.input)) != self.plan.infos[index].input:
            sent["input"] = given
        return self.secrets.scrubber().value(to_json(sent)) if sent else None

    async def consult(self, line: Call, ask: Ask | None, run: Run | None = None, *, fresh: bool) -> Json:
        """A judge's reply, which is paid for and so is stored like any answer."""
        await self._obtain(line, ask, run, fresh=fresh)
        body = line.answer.body or Body()
        self._writer.add(line)
        self.judge_calls.append(line)
        if line.answer.state == "error":
            raise CallError(line.answer.detail, traceback=body.traceback)
        return body.output

    def origin_of_judge(self, judge: Callable[..., Any]) -> str:
        if id(judge) not in self._origins:
            self._origins[id(judge)] = origin_of(code_digest(judge))
        return self._origins[id(judge)]

    async def _obtain(self, line: Call, ask: Ask | None, run: Run | None, *, fresh: bool = False) -> None:
        """Fill in the line's answer: reused, or from the model if there is an `ask`, else by `run`."""
        case_id = self.plan.cases[line.case].id
        if not fresh and (found := self.answers.find(case_id, line.key, line.origin, model=ask is not None)):
            line.answer, line.source = found
            self._prepare(line, ask)
            return
        answer = line.answer
        answer.cost, answer.body = 0.0, Body()
        try:
            await self._pay_for(line, ask, run)
        except CallError as error:
            answer.state, answer.detail, answer.body.traceback = "error", str(error), error.traceback
            if error.fatal:
                self.halted = self.halted or str(error)
        self._prepare(line, ask)
        if ask and answer.state != "error":
            self.answers.cache.put(line.key + line.origin, answer)

    def _prepare(self, line: Call, ask: Ask | None) -> None:
        """Make an answer fit to store and judge. A stored one may date from before this was done.

        What a suite's function returns is what its callers get, so thinking that it leaves in stays in.
        """
        if body := line.answer.body:
            if ask or not isinstance(line, Sample):
                _set_thinking_aside(line.answer, body)
            self._mask(line.answer, body)

    async def _pay_for(self, line: Call, ask: Ask | None, run: Run | None) -> None:
        if self.answers.replay:
            raise CallError(_NOT_RECORDED)
        answer, budget, held = line.answer, self._budget, None
        if budget.cap is not None and not self.halted:
            account = f"{line.part} {type(line)} {ask and (ask.endpoint, ask.request.model)}"
            quoted = (
                quote(self.plan, ask) if ask else self._function_quote if isinstance(line, Sample) else FREE
            )
            held = await budget.reserve(account, quoted)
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
                budget.settle(account, quoted, held, self._counted(answer, ask, quoted))

    @functools.cached_property
    def _function_quote(self) -> Quote:
        """A function whose file never reports a cost is taken to be free, until it does report one."""
        assert self.plan.resolved.function is not None
        try:
            source = "".join(inspect.findsource(inspect.unwrap(self.plan.resolved.function))[0])
        except (OSError, TypeError):
            return function_quote(reports_cost=True)
        return function_quote(reports_cost="report_cost" in source)

    def _counted(self, answer: Answer, ask: Ask | None, quoted: Quote) -> float:
        """What a call counts toward the cap, also where its cost is unknown."""
        if answer.cost is not None:
            return answer.cost
        if ask and (body := answer.body) and body.output is not ABSENT:
            return unreported(self.plan, ask, len(str(body.output)) + len(body.thinking))
        return quoted.most

    async def _ask_model(self, answer: Answer, ask: Ask) -> None:
        reply = await self.plan.pool.complete(
            ask.endpoint,
            self._with_bytes(ask.request),
            lambda: self._budget.pay_again(unreported(self.plan, ask, 0)),
        )
        answer.state, answer.detail = reply.stop, reply.detail
        answer.usage, answer.cost = reply.usage, reply.cost
        if reply.cost is None and reply.usage is not None:
            answer.cost = self.plan.prices.cost(ask.endpoint, ask.request.model, reply.usage)
        assert answer.body is not None
        answer.body.thinking = to_json(reply.thinking)
        answer.body.served_model = to_json(reply.served_model)
        calls = [{"name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
        keep_output(answer, {"content": reply.content, "tool_calls": calls} if calls else reply.content)

    def _with_bytes(self, request: Request) -> Request:
        """A file is read only for the time of the call that sends it."""
        if not request.files:
            return request
        replace, store = msgspec.structs.replace, self.plan.store

        def loaded(part: Part) -> Part:
            return (
                replace(part, data=b"".join(blobs.read(store, part.digest)))
                if isinstance(part, File)
                else part
            )

        turns = (replace(turn, parts=tuple(map(loaded, turn.parts))) for turn in request.messages)
        return replace(request, messages=tuple(turns))

    async def _run_function(self, index: int, repeat: int, answer: Answer) -> None:
        case, resolved, deadline = self.plan.cases[index], self.plan.resolved, self.plan.deadline
        assert resolved.function is not None and answer.body is not None
        given, variables = own_copy(case.turns or case.input), own_copy(case.variables)
        if self.plan.info.variant:
            variables = functions.watched(variables, resolved.used)
        context = functions.Context(case.id, given, variables, repeat)
        if resolved.inputs is not None:
            loaded = await functions.guarded(deadline, resolved.inputs, case.id, context.vars)
            context.input = own_copy(loaded)
            answer.body.input = functions.remembered(context.input)
        call = (
            (functions.on_executor, resolved.executor, resolved.function)
            if resolved.executor
            else (resolved.function,)
        )
        started = time.perf_counter()
        try:
            output = await functions.guarded(deadline, call[0], *call[1:], context)
        except CallError as error:
            # Only a timeout has no traceback. The function may run on, and spend what it never gets to report.
            error.billable = not error.traceback and context.cost < self._function_quote.most
            raise
        finally:
            answer.seconds = round(time.perf_counter() - started, 4)
            answer.cost, answer.body.meta = context.cost, dict(context.meta)
        keep_output(answer, output)

    def _mask(self, answer: Answer, body: Body) -> None:
        scrubber = self.secrets.scrubber()
        if body.output is not ABSENT:
            found = set(answer.secrets)
            body.output = scrubber.value(body.output, found)
            answer.secrets = tuple(sorted(found))
        body.served_model = scrubber.text(body.served_model)
        if body.thinking:
            body.thinking = scrubber.text(body.thinking)
        if body.trace:
            body.trace = msgspec.convert(scrubber.value(msgspec.to_builtins(body.trace)), Trace)
        if body.input is not ABSENT:
            body.input = scrubber.value(body.input)
        if body.meta:
            body.meta = scrubber.value(body.meta)
        if answer.detail:
            answer.detail = scrubber.text(to_json(answer.detail))[:_LONGEST_DETAIL]
            body.traceback = scrubber.text(to_json(body.traceback))


def _folders_of(plan: Plan) -> set[Path]:
    """Where the suite's code may look for a `.env` file."""
    folders = {plan.definition.folder, plan.store.root, Path.cwd()}
    if plan.resolved.function is not None:
        with contextlib.suppress(TypeError):
            file = Path(inspect.getfile(inspect.unwrap(plan.resolved.function)))
            folders |= {file.parent} if file.is_file() else set()
    return folders


def _set_thinking_aside(answer: Answer, body: Body) -> None:
    """A reply that is all thinking has ended before its answer, so there is nothing to judge."""
    text = body.output.get("content") if isinstance(body.output, dict) else body.output
    if not isinstance(text, str):
        return
    thinking, rest = split(text)
    if rest is text and not body.thinking:
        return
    body.thinking = "\n\n".join(filter(None, (body.thinking, thinking)))
    body.output = body.output | {"content": rest} if isinstance(body.output, dict) else rest
    if answer.state == "complete" and not str(body.output).strip():
        answer.state, answer.detail = "truncated", _ONLY_THINKING


def keep_output(answer: Answer, output: object) -> None:
    assert answer.body is not None
    try:
        answer.body.output = marked_json(output)
    except ValueError as error:
        raise CallError(f"In the output, {error}.") from None
