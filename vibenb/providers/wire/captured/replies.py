"""What a stored reply says: its text, tool calls, usage and the model that served it."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from vibenb.errors import CallError
from vibenb.providers.base import Endpoint, Reply, Request, Stop, Usage
from vibenb.providers.failures import readable
from vibenb.providers.wire import chat, responses
from vibenb.providers.wire.adapter import count, joined_thoughts
from vibenb.providers.wire.anthropic import Anthropic
from vibenb.providers.wire.captured import messages, streams
from vibenb.providers.wire.captured.calls import MISSHAPEN, Api, CallRequest
from vibenb.providers.wire.captured.framing import Event
from vibenb.providers.wire.captured.stored import StoredReply
from vibenb.providers.wire.compatible import OpenRouter
from vibenb.providers.wire.google import Google
from vibenb.values import ABSENT, Json, as_text


class Reading(Struct, omit_defaults=True):
    model: str = ""
    """The model that served the call, where the reply names it."""
    text: str = ""
    tool_calls: list[dict[str, Json]] = []
    """Each has `id`, `name` and `arguments`."""
    thinking: str = ""
    usage: Usage | None = None
    """None when it was not reported, or not to the end, so that the cost is unknown."""
    cost: float | None = None
    """In US dollars, when the server states it."""
    stop: Stop = "complete"
    error: str = ""
    """What the server sent in place of a reply, or in the middle of one."""
    whole: bool = False
    """Whether the content itself shows that nothing is missing."""


def _decode_embeddings(request: Request, data: Json) -> Reply:
    return Reply("", chat.read_usage(data.get("usage"), "prompt_tokens", "completion_tokens"))


def _decode_converse(request: Request, data: Json) -> Reply:
    blocks, reason, usage = data["output"]["message"]["content"], data.get("stopReason"), data.get("usage")
    read, written = count(usage, "cacheReadInputTokens"), count(usage, "cacheWriteInputTokens")
    sent, made = count(usage, "inputTokens") + read + written, count(usage, "outputTokens")
    thoughts = (block.get("reasoningContent", {}).get("reasoningText", {}).get("text") for block in blocks)
    reply = Reply(
        "".join(block.get("text", "") for block in blocks),
        Usage(sent, made, read, written) if sent or made else None,
        thinking=joined_thoughts(thoughts),
    )
    if reason in ("guardrail_intervened", "content_filtered"):
        reply.stop = "blocked"
    elif reason not in ("end_turn", "stop_sequence", "tool_use"):
        reply.stop = "truncated"
    return reply


class _Format(NamedTuple):
    decode: Callable[[Request, Json], Reply]
    join: Callable[[list[Event]], streams.Joined]
    turns: Callable[[Json], messages.Messages]
    """The reply as a turn of a conversation, which has the ids of its tool calls."""


_FORMATS: dict[Api, _Format] = {
    "chat": _Format(
        chat.decode,
        streams.chat,
        lambda data: messages.chat({"messages": [data["choices"][0].get("message") or {}]}),
    ),
    "responses": _Format(
        responses.decode, streams.responses, lambda data: messages.responses({"input": data["output"]})
    ),
    "embeddings": _Format(_decode_embeddings, streams.chat, lambda data: []),
    "anthropic": _Format(
        Anthropic(Endpoint("anthropic"), {}).decode,
        streams.anthropic,
        lambda data: messages.anthropic({"messages": [{"role": "assistant", "content": data["content"]}]}),
    ),
    "gemini": _Format(
        Google(Endpoint("google"), {}).decode,
        streams.gemini,
        lambda data: messages.gemini(
            {"contents": [each.get("content") or {} for each in (data.get("candidates") or [])[:1]]}
        ),
    ),
    "converse": _Format(
        _decode_converse,
        streams.converse,
        lambda data: messages.converse({"messages": [data["output"]["message"]]}),
    ),
}
_LAST_EVENTS = ("message_stop", "metadata", "response.completed", "response.incomplete", "response.failed")
_LONGEST_ERROR = 2000
_OPENROUTER = OpenRouter(Endpoint("openrouter"), {})


def read_reply(call: CallRequest, reply: StoredReply) -> Reading:
    """Never raises: what cannot be read stays unknown."""
    reading = Reading(whole=reply.body is not ABSENT)
    if not 200 <= reply.status < 300:
        reading.error = f"HTTP {reply.status}: {_complaint(reply.body or reply.text)}".removesuffix(": ")
    elif call.api == "other":
        reading.whole = reading.whole or any(series.data == "[DONE]" for series in reply.stream)
    else:
        try:
            _read(call, reply, reading)
        except (CallError, *MISSHAPEN):
            if reading.whole or not reply.partial:
                content = b"".join(reply.chunks()).decode(errors="replace")
                reading.error = (
                    reading.error or f"not a model's reply: {_complaint(content or 'an empty body')}"
                )
    return reading


def _read(call: CallRequest, reply: StoredReply, reading: Reading) -> None:
    (decode, join, turns), data = _FORMATS[call.api], reply.body
    if reply.stream:
        data, reading.whole = join(reply.events())
    elif isinstance(data, list):  # Gemini streams one JSON list unless it is asked for events.
        data, reading.whole = join([Event("", each) for each in data])
    if data.get("error"):
        reading.error = _complaint(data)
    reading.model = str(data.get("model") or data.get("modelVersion") or "")
    if call.api == "chat" and call.address.startswith("https://openrouter.ai/"):
        decode = _OPENROUTER.decode
    decoded = decode(Request(call.model, ()), data)
    reading.text, reading.thinking, reading.stop = decoded.content, decoded.thinking, decoded.stop
    if reading.whole:
        reading.usage, reading.cost = decoded.usage, decoded.cost
    reading.tool_calls = [
        {name: part[name] for name in ("id", "name", "arguments")}
        for turn in turns(data)
        for part in turn["parts"]
        if part["type"] == "tool_call"
    ]


def closes_stream(reply: StoredReply) -> bool:
    """Whether the last event is one that nothing follows. Usage often comes after the reason for stopping."""
    name, data = reply.events()[-1]
    if isinstance(data, str):
        return data == "[DONE]"
    return (data.get("type") or name) in _LAST_EVENTS or "usageMetadata" in data


def _complaint(data: Json) -> str:
    with contextlib.suppress(*MISSHAPEN):
        data = data.get("error") or data
        data = data["message"]
    return readable(as_text(data))[:_LONGEST_ERROR] if data else ""


def refusal(message: str) -> StoredReply:
    """An error that every SDK shows with this message, and that none tries again."""
    error = {
        "type": "invalid_request_error",
        "code": 400,
        "status": "FAILED_PRECONDITION",
        "message": message,
    }
    body = {"type": "error", "error": error, "message": message}
    return StoredReply(400, body=body, error_type="ValidationException")
