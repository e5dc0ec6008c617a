"""The bodies of OpenAI's Responses API, for the requests that chat cannot serve."""

from vibenb.providers.base import File, Message, Reply, Request, Text, ToolCall, ToolResult
from vibenb.providers.wire.adapter import data_url, joined_thoughts, mark_truncated, parse_arguments, present
from vibenb.providers.wire.chat import TOOL_MODES, read_usage
from vibenb.providers.wire.schemas import NO_PARAMETERS, for_openai
from vibenb.values import Json, as_text


def encode(request: Request, *, reasons: bool) -> dict[str, Json]:
    schema, choice = request.response_schema, request.tool_choice
    tool_defaults = {"type": "function", "parameters": NO_PARAMETERS, "strict": False}
    return present(
        model=request.model,
        instructions=request.system or None,
        input=[item for turn in request.messages for item in _items(turn)],
        store=False,  # Otherwise the vendor keeps every reply for a month.
        include=["reasoning.encrypted_content"] if reasons and request.tools else None,
        max_output_tokens=request.max_tokens,
        temperature=request.temperature,
        top_p=request.top_p,
        reasoning=present(effort=request.reasoning_effort) or None,
        text=None if schema is None else {"format": {"type": "json_schema", **for_openai(schema)}},
        tools=[tool_defaults | tool for tool in request.tools or ()] or None,
        tool_choice=choice if choice in TOOL_MODES else {"type": "function", "name": choice},
    )


def _items(turn: Message) -> list[dict[str, Json]]:
    """Tool results come before the turn's message and tool calls after it, each as an item of its own."""
    if turn.echo:
        return list(turn.echo)
    if not turn.parts:
        return [{"role": turn.role, "content": turn.content}]
    items: list[dict[str, Json]] = [
        {"type": "function_call_output", "call_id": part.id, "output": as_text(part.content)}
        for part in turn.parts
        if isinstance(part, ToolResult)
    ]
    if content := [_content(part) for part in turn.parts if isinstance(part, Text | File)]:
        said = turn.role == "assistant"
        items.append({"role": turn.role if said else "user", "content": turn.content if said else content})
    return items + [
        {"type": "function_call", "call_id": part.id, "name": part.name, "arguments": as_text(part.arguments)}
        for part in turn.parts
        if isinstance(part, ToolCall)
    ]


def _content(part: Text | File) -> dict[str, Json]:
    if isinstance(part, Text):
        return {"type": "input_text", "text": part.text}
    if part.is_image:
        return {"type": "input_image", "image_url": data_url(part), "detail": part.detail or "auto"}
    return {"type": "input_file", "filename": part.name or part.digest, "file_data": data_url(part)}


def decode(request: Request, data: Json) -> Reply:
    items = data["output"]
    messages = [item for item in items if item["type"] == "message" and item.get("phase") != "commentary"]
    parts = [part for message in messages for part in message["content"]]
    calls = [item for item in items if item["type"] == "function_call"]
    thoughts = [
        part
        for item in items
        if item["type"] == "reasoning"
        for part in item.get("content") or item.get("summary") or ()
    ]
    reply = Reply(
        "".join(part["text"] for part in parts if part["type"] == "output_text"),
        read_usage(data.get("usage"), "input_tokens", "output_tokens"),
        tool_calls=tuple(
            ToolCall(call["name"], parse_arguments(call["arguments"]), call.get("call_id") or "")
            for call in calls
        ),
        thinking=joined_thoughts(part.get("text") for part in thoughts),
    )
    if calls and any(item["type"] == "reasoning" for item in items):
        reply.echo = items
    reason = (data.get("incomplete_details") or {}).get("reason") or data["status"]
    if refusals := [part["refusal"] for part in parts if part["type"] == "refusal"]:
        reply.content = reply.content or "".join(refusals)
        reply.stop, reply.detail = "refused", "the model declined to answer"
    elif reason == "content_filter":
        reply.stop, reply.detail = "blocked", "stopped by the provider's content filter"
    elif reason != "completed":
        mark_truncated(reply, reason, request.max_tokens)
    return reply
