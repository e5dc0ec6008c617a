"""A sample's trace as JSON. That of a prompt is put together from what the run file holds anyway."""

import dataclasses
import operator
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, groupby
from typing import TYPE_CHECKING

import msgspec

from vibenb.diffing.parts import is_path
from vibenb.engine.dialogue.messages import messages_of, reply_of
from vibenb.marks import untyped
from vibenb.providers.base import Message, Text, ToolCall
from vibenb.providers.vision import with_files
from vibenb.store import runs
from vibenb.store.case_records import Recording
from vibenb.store.conversations import unfolded
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import Answer, Body, Call, CheckInfo, ModelCall, Sample, Trace
from vibenb.values import ABSENT, Json, as_text

if TYPE_CHECKING:
    from vibenb.checks.base import Subject
    from vibenb.engine.results import CaseResult, SampleResult, SuiteResult


def of(suite: "SuiteResult", case: "CaseResult", sample: "SampleResult") -> Trace:
    body = suite.body(sample)
    if body.trace is not None:
        return body.trace
    return Trace([] if suite.info.target.function else [_prompts_call(suite, case, sample.answer, body)])


def read(suite: "SuiteResult", case: "CaseResult", sample: "SampleResult") -> dict[str, Json]:
    return as_json(of(suite, case, sample), sample.answer)


def as_json(trace: Trace, answer: Answer) -> dict[str, Json]:
    """What is not known is None, and so is a total of which any part is not known."""
    calls = [
        {
            "model": call.model,
            "served_model": call.served_model or None,
            "messages": said,
            "reply": call.reply and _message_json(call.reply),
            "tokens": call.usage and call.usage.input_tokens + call.usage.output_tokens,
            "cost": call.cost,
            "seconds": call.seconds,
            **({"error": call.error} if call.error else {}),
        }
        for call, said in zip(trace.calls, _messages_json(trace.calls), strict=True)
    ]
    tokens: list[Json] = [call["tokens"] for call in calls]
    turns = [list(each) for turn, each in groupby(trace.calls, lambda call: call.turn) if turn]
    replies = [
        {"text": each[-1].reply and each[-1].reply.content, "tool_calls": _tool_calls(each)} for each in turns
    ]
    return {
        "calls": calls,
        "tool_calls": _tool_calls(trace.calls),
        **({"replies": replies} if replies else {}),
        "steps": {step.name: step.result for step in trace.steps},
        "cost": answer.cost,
        "tokens": None if not tokens or None in tokens else sum(tokens),
        "seconds": answer.seconds,
    }


def lasting(trace: dict[str, Json]) -> dict[str, Json]:
    """`as_json` without its times and the server's ids. A judge's request must be the same in a replay."""
    return _without_time(trace) | {"calls": [_numbered(_without_time(call)) for call in trace["calls"]]}


def _numbered(call: dict[str, Json]) -> dict[str, Json]:
    """Each tool call has its place as its id, and so does its result. With no id, results are in the calls' order."""
    waiting: dict[str, list[int]] = defaultdict(list)
    places = count(1)

    def part_with_place(part: Json) -> Json:
        if part["type"] not in ("tool_call", "tool_result"):
            return part
        calls = waiting[part.get("id", "")]
        if part["type"] == "tool_call":
            calls.append(next(places))
        place = calls[-1] if part["type"] == "tool_call" else calls.pop(0) if calls else None
        return {"type": part["type"], "id": place} | {key: each for key, each in part.items() if key != "id"}

    def message(said: Json) -> Json:
        return said and said | {"parts": [*map(part_with_place, said["parts"])]}

    return call | {
        "messages": call["messages"] and [*map(message, call["messages"])],
        "reply": message(call["reply"]),
    }


def paths_read(judge: CheckInfo) -> list[str]:
    """Its `path`, and its `context` if that is a path."""
    path, context = (judge.options.get(key) or "" for key in ("path", "context"))
    return [path] * bool(path) + [context] * is_path(context)


def for_a_judge(subject: "Subject", check: CheckInfo) -> "Subject":
    """With a `lasting` trace, if the check is a judge that is shown its calls and does not ask for their times."""
    if not check.criterion or check.needs_golden:  # A golden holds the trace as it is.
        return subject
    paths = paths_read(check)
    if not any(
        (path == "$trace" or path.startswith("$trace.calls")) and "seconds" not in path for path in paths
    ):
        return subject
    trace = lasting(subject.whole("$trace"))
    return dataclasses.replace(subject, whole=lambda root: trace if root == "$trace" else subject.whole(root))


def _without_time(mapping: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in mapping.items() if name != "seconds"}


def shown_for(check: CheckInfo, body: Body) -> str:
    """The text to quote beside a check: the output or, for an earlier turn's check, that reply."""
    if body.trace and (found := re.match(r"\$trace\.replies\[(\d+)\]", check.options.get("path") or "")):
        said = [call.reply for call in body.trace.calls if call.turn == int(found[1]) + 1 and call.reply]
        return f"reply {int(found[1]) + 1}: {said[-1].content}" if said else ""
    return "" if body.output is ABSENT else as_text(untyped(body.output))


def _tool_calls(calls: list[ModelCall]) -> list[Json]:
    parts = (part for call in calls if call.reply for part in call.reply.parts)
    return [{"name": part.name, "arguments": part.arguments} for part in parts if isinstance(part, ToolCall)]


def recorded(suite: "SuiteResult", case: "CaseResult", repeat: int = 0) -> Trace | None:
    """What a case's function did when it was recorded."""
    recording, _ = RecordFolder(suite.store, Recording, suite.id).read(case.id)
    trace = recording.traces.get(suite.info.variant, {}).get(sample_name(repeat)) if recording else None
    return trace and unfolded(trace)


def sample_name(repeat: int) -> str:
    return f"sample {repeat + 1}"


def recorded_name(line: Call, *, of_function: bool) -> str:
    """What a line's trace is called in a recording. Empty for a line whose answer is recorded whole."""
    name = sample_name(line.repeat)
    if isinstance(line, Sample):
        return name if of_function else ""
    return line.key if line.key.startswith(f"{name},") else ""


def _messages_json(calls: list[ModelCall]) -> Iterator[list[Json] | None]:
    """Each call's. Most go on from the one before, and a turn that several have is converted once."""
    known: dict[int, Json] = {}
    earlier, said = list[Message](), list[Json]()
    for call in calls:
        messages = call.messages or []
        goes_on = len(earlier) <= len(messages) and all(map(operator.is_, earlier, messages))
        said, earlier = said.copy() if goes_on else [], messages
        for each in messages[len(said) :]:
            said.append(known.get(id(each)) or known.setdefault(id(each), _message_json(each)))
        yield None if call.messages is None else said


def _message_json(message: Message) -> dict[str, Json]:
    return {
        "role": message.role,
        "parts": msgspec.to_builtins(list(message.parts or [Text(message.content)])),
    }


def _prompts_call(suite: "SuiteResult", case: "CaseResult", answer: Answer, body: Body) -> ModelCall:
    return ModelCall(
        model=case.info.model.partition(":")[2] or suite.info.target.model,
        served_model=body.served_model,
        messages=_prompts_messages(suite, case),
        reply=None if body.output is ABSENT else reply_of(body.output),
        usage=answer.usage,
        cost=answer.cost,
        seconds=answer.seconds,
    )


def _prompts_messages(suite: "SuiteResult", case: "CaseResult") -> list[Message] | None:
    if suite.header.format == 1 or suite.header.door == "import":  # Neither kept a prompt as it was filled.
        return None
    first = runs.read_call(suite.path, min(sample.line.at for sample in case.samples))
    assert isinstance(first, Sample)
    sent = {"system": suite.info.target.prompt, "input": case.info.input, **(first.sent or {})}
    system = [Message("system", sent["system"])] if sent["system"] else []
    return [*system, *with_files(messages_of(case.info.turns, sent["input"]), case.info.files)]
