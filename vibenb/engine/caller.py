"""Getting one answer, from a model, a function or a judge, and putting it on disk."""

import contextlib
import functools
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from vibenb import threads
from vibenb.checks.user_code import name_of
from vibenb.diffing import parts
from vibenb.engine import functions, traces
from vibenb.engine.answer_cache import AnswerCache
from vibenb.engine.budget import Budget, Quote, function_quote
from vibenb.engine.currency import origin_of
from vibenb.engine.dialogue.loop import Dialogue
from vibenb.engine.planning.estimate import quote, unreported
from vibenb.engine.planning.plan import Ask, Plan
from vibenb.errors import CallError, StoreError
from vibenb.marks import marked_json
from vibenb.providers.base import File, Part, Request
from vibenb.providers.secrets import MASK, RunSecrets
from vibenb.providers.thinking import has_tag, split
from vibenb.spec.attachments.attachment import Attachment
from vibenb.spec.attachments.finding import seeing
from vibenb.spec.attachments.objects import holds_scan
from vibenb.spec.user_code.digests import code_digest
from vibenb.store import blobs
from vibenb.store.conversations import folded
from vibenb.store.records import Answer, Body, Call, Sample, Trace
from vibenb.store.runs import Writer
from vibenb.values import ABSENT, Json, digest, own_copy, to_json

if TYPE_CHECKING:
    from vibenb.engine.capture.executions import Execution

_LONGEST_DETAIL = 2000

_NOT_RECORDED = (
    "No recording of this request, as after a change of prompt, input, code, base_url, schema or a judge's golden. "
    "Make one with: nbvibe run --record"
)
_LOADED_UNSEEN = (
    "`inputs` loaded an image or a PDF, which the judge would not see. Put its path in a variable of the case, "
    "or give the judge `files: false` if it can do without."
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
        for stored in blobs.files_of(self.plan.store, self.plan.infos[index]) if case.files else ():
            if not stored.path.exists():
                await threads.call(self._keep, self.plan.files[stored.digest])
        ask = self.plan.ask(case)
        key, origin = (
            self.answers.name_ask(ask, repeat) if ask else self.answers.name_function_call(index, repeat)
        )
        line = Sample(
            part=self.plan.info.part, case=index, repeat=repeat, key=key, origin=origin, answer=Answer()
        )
        if case.answer is ABSENT and case.is_dialogue:
            await Dialogue(self, line).hold()
            self._prepare(line, None)
        elif case.answer is ABSENT:
            await self._obtain(line, ask, None)
        else:
            body = Body(case.answer, trace=Trace(), meta={"label": case.answer_name})
            line.answer, line.source = Answer(cost=0.0, body=body), "replay"
            if self.plan.resolved.inputs is not None:
                try:
                    with self._execution(line, "").capturing():
                        await self._load(line, own_copy(case.variables))
                except CallError as error:
                    self._fail(line.answer, error)
            self._prepare(line, ask)
        output = line.answer.body.output if line.answer.body else ABSENT
        line.digest = "" if output is ABSENT else digest(output)
        if ask and index not in self._cases_written:
            self._cases_written.add(index)
            line.sent = self._not_yet_stored(index)
        self._writer.add(line)
        return line, output

    def _keep(self, file: Attachment) -> None:
        """Requests and the review read this copy, which no later edit changes."""
        with file.open() as source:
            if blobs.put(self.plan.store, source) != file.digest:
                raise StoreError(f"{file.shown} changed while the suite ran. Run it again.")

    def _not_yet_stored(self, index: int) -> dict[str, Json] | None:
        """The parts of a case's request that the lines of its suite and case do not give."""
        case, sent = self.plan.cases[index], {}
        if (system := case.system or "") != self.plan.info.target.prompt:
            sent["system"] = system
        if not case.turns and (given := to_json(case.input)) != self.plan.infos[index].input:
            sent["input"] = given
        return self.secrets.scrubber().value(to_json(sent)) if sent else None

    async def consult(self, line: Call, ask: Ask | None, run: Run | None = None, *, fresh: bool) -> Json:
        """A judge's reply. Raises CallError."""
        answer = await self.take(line, ask, run, fresh=fresh)
        body = answer.body or Body()
        if answer.state == "error":
            if ask and not self.answers.replay and self.plan.pool.refuses(ask.endpoint, ask.request):
                self.halted = self.halted or answer.detail  # No more answers that cannot be judged.
            raise CallError(answer.detail, traceback=body.traceback)
        return body.output

    async def take(
        self, line: Call, ask: Ask | None, run: Run | None, *, fresh: bool = False, caller: str = "judge"
    ) -> Answer:
        """A call on the way to a sample or a verdict, which is paid for and so is stored like any answer.

        `caller` sets the model calls that `run` makes apart from equal ones of other code.
        """
        await self._obtain(line, ask, run, fresh=fresh, caller=caller)
        answer = line.answer  # The line loses its body once that is on disk.
        self._writer.add(line)
        self.judge_calls.append(line)
        return answer

    async def run_check(self, index: int, repeat: int, function: Callable[..., Any], *arguments: Any) -> Any:
        """A check's own code. If it calls a model, or a recorded step, that is stored as a judge's call is."""
        name, answer = f"check {name_of(function)}", Answer(body=Body())
        key = f"{traces.sample_name(repeat)}, {name}"
        line = Call(part=self.plan.info.part, case=index, repeat=repeat, key=key, answer=answer)
        try:
            with self._execution(line, name).capturing():
                return await functions.guarded(self.plan.deadline, function, *arguments)
        except CallError as error:
            self._fail(answer, error)
            raise
        finally:
            if answer.body and answer.body.trace:
                self._mask(answer, answer.body)
                self._writer.add(line)
                self.judge_calls.append(line)

    def origin_of_judge(self, function: Callable[..., Any]) -> str:
        if id(function) not in self._origins:
            self._origins[id(function)] = origin_of(code_digest(function))
        return self._origins[id(function)]

    async def _obtain(
        self, line: Call, ask: Ask | None, run: Run | None, *, fresh: bool = False, caller: str = ""
    ) -> None:
        """Fill in the line's answer: reused, or from the model of an `ask`, a judge's `run` or the suite's function."""
        case_id, function = self.plan.cases[line.case].id, not (ask or run)
        names = (case_id, line.key, line.origin)
        if not fresh and (found := self.answers.find(*names, model=ask is not None, function=function)):
            line.answer, line.source = found
            self._prepare(line, ask)
            return
        answer = line.answer
        answer.cost, answer.body = 0.0, Body()
        try:
            if function:
                await self._pay_for_function(line)
            elif self.answers.replay and not line.is_tool:
                raise CallError(_NOT_RECORDED)
            elif ask:
                await self._pay_for_model(line, ask)
            elif run:
                self._require_going()
                with (
                    self._execution(line, caller, fresh=fresh).capturing(),
                    _timed(answer),
                ):
                    await run(answer)
        except CallError as error:
            self._fail(answer, error)
        self._prepare(line, ask)
        if ask and answer.state != "error":
            self.answers.cache.put(line.key + line.origin, answer)

    def _fail(self, answer: Answer, error: CallError) -> None:
        assert answer.body is not None
        answer.state, answer.detail, answer.body.traceback = "error", str(error), error.traceback
        if error.billable:
            answer.cost = None
        if error.fatal:
            self.halted = self.halted or str(error)

    def _require_going(self) -> None:
        if self.halted:
            raise CallError(self.halted)

    def _prepare(self, line: Call, ask: Ask | None) -> None:
        """Make an answer fit to store and judge. A stored one may date from before this was done.

        What a suite's function returns is what its callers get, so thinking that it leaves in stays in.
        """
        if body := line.answer.body:
            if ask or not isinstance(line, Sample):
                own = line.turn or isinstance(line, Sample)
                _set_thinking_aside(line.answer, body, lambda: self._written(line.case) if own else None)
            if isinstance(line, Sample) and (body.trace or body.meta):
                self._note_secrets_in_parts(line, body)
            self._mask(line.answer, body)

    def _note_secrets_in_parts(self, line: Sample, body: Body) -> None:
        """What a check reads of the trace or the metadata belongs to the answer. The rest is only masked."""
        plan, answer, trace = self.plan, line.answer, body.trace or Trace()
        paths = [path for number in plan.infos[line.case].checks for path in plan.checks[number].paths()]
        if not (paths := [path for path in paths if not parts.in_output(path)]):
            return
        wholes, found = {"$trace": traces.as_json(trace, answer), "$meta": body.meta}, set(answer.secrets)
        for path in paths:
            if (part := parts.select(wholes, parts.steps_of(path))) is ABSENT:
                continue
            if MASK in str(part):  # A recording has it masked already.
                found.update(name for event in (*trace.calls, *trace.steps) for name in event.secrets)
            self.secrets.scrubber().value(part, found)
        answer.secrets = tuple(sorted(found))

    def _written(self, index: int) -> Json:
        """The suite's own words for a case. A tag that they name is part of the answer."""
        case, plan = self.plan.cases[index], self.plan
        systems = [turn["content"] for turn in case.turns or () if turn["role"] == "system"]
        checks = [plan.info.checks[number].options for number in plan.infos[index].checks]
        return [case.system, systems, plan.definition.spec.input, checks]

    @contextlib.asynccontextmanager
    async def _reserved(self, account: str, quoted: Quote, cost: Callable[[], float]) -> AsyncIterator[None]:
        """Hold room under the cap for this block, and then count its `cost`."""
        self._require_going()
        held = await self._budget.reserve(account, quoted)
        try:
            self._require_going()
            yield
        finally:
            self._budget.settle(account, quoted, held, cost())

    async def _pay_for_model(self, line: Call, ask: Ask) -> None:
        answer, prices = line.answer, self.plan.prices
        if self._budget.cap is None:
            self._require_going()
            return await self._ask_model(answer, ask)
        quoted = quote(prices, ask)

        def counted() -> float:
            """Also where the cost is unknown."""
            if answer.cost is not None:
                return answer.cost
            if (body := answer.body) and body.output is not ABSENT:
                return unreported(prices, ask, len(str(body.output)) + len(body.thinking))
            return quoted.most

        async with self._reserved(
            f"{line.part} {bool(line.turn) or type(line)} {ask.endpoint} {ask.request.model}", quoted, counted
        ):
            return await self._ask_model(answer, ask)

    async def _pay_for_function(self, line: Call) -> None:
        """Its captured calls are capped one by one. What is held here is for what it reports beyond them."""
        execution = self._execution(line, "")
        if self._budget.cap is None:
            self._require_going()
            return await self._run_function(line, execution)
        quoted = function_quote(reports_cost=self._reports_cost)

        def counted() -> float:
            return max(execution.uncounted, quoted.most if line.answer.cost is None else 0.0)

        async with self._reserved(f"{line.part} function", quoted, counted):
            return await self._run_function(line, execution)

    def _execution(self, line: Call, caller: str, *, fresh: bool = False) -> "Execution":
        from vibenb.engine.capture.executions import Execution

        terms = self.answers.terms(line, caller, fresh=fresh)
        terms.reports_cost = not caller and self._reports_cost
        return Execution(line, terms, self.answers, self._budget, self.secrets)

    @functools.cached_property
    def _reports_cost(self) -> bool:
        assert self.plan.resolved.function is not None
        return functions.reports_cost(self.plan.resolved.function)

    async def _ask_model(self, answer: Answer, ask: Ask) -> None:
        self.plan.prices.look_up_soon(ask.endpoint, ask.request.model)
        try:
            with _timed(answer):
                reply = await self.plan.pool.complete(
                    ask.endpoint,
                    self._with_bytes(ask.request),
                    lambda: self._budget.pay_again(unreported(self.plan.prices, ask, 0)),
                )
        except CallError as error:
            answer.cost = None if error.billable else answer.cost
            raise
        answer.state, answer.detail = reply.stop, reply.detail
        answer.usage, answer.cost = reply.usage, reply.cost
        if reply.cost is None and reply.usage is not None:
            answer.cost = self.plan.prices.cost(
                ask.endpoint, ask.request.model, reply.usage, reply.served_model
            )
        assert answer.body is not None
        answer.body.thinking = to_json(reply.thinking)
        answer.body.served_model = to_json(reply.served_model)
        calls = [{"name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
        if calls:
            answer.body.resend = to_json({"ids": [call.id for call in reply.tool_calls], "echo": reply.echo})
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

    async def _run_function(self, line: Call, execution: "Execution") -> None:
        case, resolved, deadline = self.plan.cases[line.case], self.plan.resolved, self.plan.deadline
        answer, function = line.answer, resolved.function
        assert function is not None and answer.body is not None
        given, variables = own_copy(case.turns or case.input), own_copy(case.variables)
        if self.plan.info.variant:
            variables = functions.watched(variables, resolved.used)
        execution.context = context = functions.Context(case.id, given, variables, line.repeat)
        if resolved.executor:
            function = functools.partial(execution.on_executor, resolved.executor, function)
        with execution.capturing():
            if resolved.inputs is not None:
                context.input = await self._load(line, context.vars)
            try:
                with _timed(answer):
                    output = await functions.guarded(deadline, function, context)
            finally:
                answer.body.meta = dict(context.meta)
            keep_output(answer, output)

    async def _load(self, line: Call, variables: dict[str, Any]) -> Any:
        """What the suite's `inputs` gives. The line keeps it for the judges and the review."""
        from vibenb.engine.capture.markers import Markers

        plan, case, body = self.plan, self.plan.cases[line.case], line.answer.body
        assert plan.resolved.inputs is not None and body is not None
        loaded = await functions.guarded(plan.deadline, plan.resolved.inputs, case.id, variables)
        if not case.files and seeing(case.checks) and holds_scan(loaded):
            raise CallError(_LOADED_UNSEEN)
        body.input = Markers(plan.store, case.files).shown(loaded)
        return own_copy(loaded)

    def _mask(self, answer: Answer, body: Body) -> None:
        scrubber = self.secrets.scrubber()
        if body.output is not ABSENT:
            found = set(answer.secrets)
            body.output = scrubber.value(body.output, found)
            answer.secrets = tuple(sorted(found))
        body.served_model = scrubber.text(body.served_model)
        if body.thinking:
            body.thinking = scrubber.text(body.thinking)
        body.trace = body.trace and folded(body.trace)
        if body.trace and (masked := scrubber.value(plain := msgspec.to_builtins(body.trace))) is not plain:
            body.trace = msgspec.convert(masked, Trace)
        if body.input is not ABSENT:
            body.input = scrubber.value(body.input)
        if body.resend:
            body.resend = scrubber.value(body.resend)
        if body.meta:
            body.meta = scrubber.value(body.meta)
        if answer.detail:
            answer.detail = scrubber.text(to_json(answer.detail))[:_LONGEST_DETAIL]
            body.traceback = scrubber.text(to_json(body.traceback))


@contextlib.contextmanager
def _timed(answer: Answer) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        answer.seconds = round(time.perf_counter() - started, 4)


def _folders_of(plan: Plan) -> set[Path]:
    """Where the suite's code may look for a `.env` file."""
    folders = {plan.definition.folder, plan.store.root, Path.cwd()}
    if plan.resolved.function is not None:
        with contextlib.suppress(TypeError):
            file = Path(inspect.getfile(inspect.unwrap(plan.resolved.function)))
            folders |= {file.parent} if file.is_file() else set()
    return folders


def _set_thinking_aside(answer: Answer, body: Body, written: Callable[[], Json]) -> None:
    """A reply that is all thinking has ended before its answer, so there is nothing to judge."""
    text = body.output.get("content") if isinstance(body.output, dict) else body.output
    if not isinstance(text, str):
        return
    thinking, rest = split(text, written()) if has_tag(text) else ("", text)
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
