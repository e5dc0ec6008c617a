"""A sample's trace as JSON. That of a prompt is put together from what the run file holds anyway."""

from typing import TYPE_CHECKING

import msgspec

from vibenb.providers.base import Message, Text, ToolCall
from vibenb.store import runs
from vibenb.store.case_records import Recording
from vibenb.store.conversations import unfolded
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import Answer, Body, Call, ModelCall, Sample, Trace
from vibenb.values import ABSENT, Json, as_text

if TYPE_CHECKING:
    from vibenb.engine.results import CaseResult, SampleResult, SuiteResult


def messages_of(turns: list[dict[str, Json]] | None, given: Json) -> tuple[Message, ...]:
    """What a case says to a model: its turns, or else its input."""
    if not turns:
        return (Message("user", as_text(given)),)
    return tuple(Message(turn["role"], turn["content"]) for turn in turns)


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
            "messages": None if call.messages is None else list(map(_message_json, call.messages)),
            "reply": call.reply and _message_json(call.reply),
            "tokens": call.usage and call.usage.input_tokens + call.usage.output_tokens,
            "cost": call.cost,
            "seconds": call.seconds,
            **({"error": call.error} if call.error else {}),
        }
        for call in trace.calls
    ]
    tokens: list[Json] = [call["tokens"] for call in calls]
    parts = (part for call in trace.calls if call.reply for part in call.reply.parts)
    return {
        "calls": calls,
        "tool_calls": [{"name": p.name, "arguments": p.arguments} for p in parts if isinstance(p, ToolCall)],
        "steps": {step.name: step.result for step in trace.steps},
        "cost": answer.cost,
        "tokens": None if not tokens or None in tokens else sum(tokens),
        "seconds": answer.seconds,
    }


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
        reply=None if body.output is ABSENT else _reply(body.output),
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
    return [*system, *messages_of(case.info.turns, sent["input"])]


def _reply(output: Json) -> Message:
    if not isinstance(output, dict) or "tool_calls" not in output:
        return Message("assistant", as_text(output))
    text = [Text(output["content"])] if output["content"] else []
    calls = [ToolCall(call["name"], call["arguments"]) for call in output["tool_calls"]]
    return Message.of("assistant", *text, *calls)
