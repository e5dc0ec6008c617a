"""The bodies of OpenAI's Chat Completions API."""

from vibenb.errors import TransientError
from vibenb.providers.base import File, Message, Reply, Request, Text, ToolCall, ToolResult, Usage
from vibenb.providers.wire.adapter import (
    count,
    data_url,
    joined_thoughts,
    mark_truncated,
    parse_arguments,
    present,
)
from vibenb.providers.wire.schemas import for_openai
from vibenb.values import Json, as_text

TOOL_MODES = (None, "auto", "none", "required")
_THOUGHTS = ("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks")
_COMPLETE = (None, "", "stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence")


def encode(request: Request, cap_field: str) -> dict[str, Json]:
    system = [{"role": "system", "content": request.system}] if request.system else []
    schema, choice = request.response_schema, request.tool_choice
    return present(
        model=request.model,
        messages=system + [each for turn in request.messages for each in _messages(turn)],
        temperature=request.temperature,
        top_p=request.top_p,
        seed=request.seed,
        stop=request.stop or None,
        reasoning_effort=request.reasoning_effort,
        response_format=None
        if schema is None
        else {"type": "json_schema", "json_schema": for_openai(schema)},
        tools=[{"type": "function", "function": tool} for tool in request.tools or ()] or None,
        tool_choice=choice if choice in TOOL_MODES else {"type": "function", "function": {"name": choice}},
        **{cap_field: request.max_tokens},
    )


def _messages(turn: Message) -> list[dict[str, Json]]:
    """Each tool result is a message of its own."""
    if turn.echo:
        return [turn.echo]
    if not turn.parts:
        return [{"role": turn.role, "content": turn.content}]
    results = [
        {"role": "tool", "tool_call_id": part.id, "content": as_text(part.content)}
        for part in turn.parts
        if isinstance(part, ToolResult)
    ]
    calls = [
        {
            "id": part.id,
            "type": "function",
            "function": {"name": part.name, "arguments": as_text(part.arguments)},
        }
        for part in turn.parts
        if isinstance(part, ToolCall)
    ]
    if calls:
        return [present(role=turn.role, content=turn.content or None, tool_calls=calls)]
    content = [_content(part) for part in turn.parts if isinstance(part, Text | File)]
    return [*results, {"role": "user", "content": content}] if content else results


def _content(part: Text | File) -> dict[str, Json]:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    if part.is_image:
        return {"type": "image_url", "image_url": present(url=data_url(part), detail=part.detail or None)}
    return {"type": "file", "file": {"filename": part.name or part.digest, "file_data": data_url(part)}}


def _read_call(call: Json) -> ToolCall:
    function = call["function"]
    return ToolCall(function["name"], parse_arguments(function.get("arguments")), str(call.get("id") or ""))


def decode(request: Request, data: Json) -> Reply:
    choice = data["choices"][0]
    reason = choice.get("finish_reason")
    if reason == "error" or choice.get("error"):
        raise TransientError(f"The server failed while {request.model} was replying: {choice.get('error')}")
    message = choice["message"] if reason in _COMPLETE else choice.get("message") or {}
    content = message.get("content") or ""
    thoughts = [message.get("reasoning_content") or message.get("reasoning")]
    if not isinstance(content, str):
        thoughts += [each.get("text") for part in content for each in _listed(part.get("thinking"))]
        content = "".join(part["text"] for part in content if part["type"] == "text")
    reply = Reply(
        content,
        read_usage(data.get("usage"), "prompt_tokens", "completion_tokens"),
        tool_calls=tuple(map(_read_call, message.get("tool_calls") or ())),
        thinking=joined_thoughts(thoughts),
    )
    calls = message.get("tool_calls") or ()
    signed = any(call.get("extra_content") or call.get("provider_specific_fields") for call in calls)
    if calls and (signed or any(map(message.get, _THOUGHTS))):
        kept = {key: message.get(key) or None for key in ("content", "tool_calls", *_THOUGHTS)}
        reply.echo = present(role="assistant", **kept)
    if refusal := message.get("refusal"):
        reply.content = content or refusal
        reply.stop, reply.detail = "refused", "the model declined to answer"
    elif reason == "content_filter":
        reply.stop, reply.detail = "blocked", "stopped by the provider's content filter"
    elif reason not in _COMPLETE:
        mark_truncated(reply, reason, request.max_tokens)
    return reply


def _listed(parts: Json) -> list[dict[str, Json]]:
    return parts if isinstance(parts, list) else [{"text": parts}]


def read_usage(usage: Json, sent: str, made: str) -> Usage | None:
    """Servers that do not count send no usage, or zeros. Some leave reasoning out of the output, yet bill it."""
    taken, written = count(usage, sent), count(usage, made)
    reasoning = count(usage, f"{made}_details", "reasoning_tokens")
    written = max(written + (reasoning if reasoning > written else 0), count(usage, "total_tokens") - taken)
    if not taken and not written:
        return None
    details = f"{sent}_details"
    return Usage(
        taken, written, count(usage, details, "cached_tokens"), count(usage, details, "cache_write_tokens")
    )
