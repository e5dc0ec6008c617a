"""The bodies of OpenAI's Responses API, for the requests that chat cannot serve."""

from vibenb.providers.base import Reply, Request, ToolCall
from vibenb.providers.wire.adapter import cut_off, ended_early, joined_thoughts, parse_arguments, present
from vibenb.providers.wire.chat import TOOL_MODES, read_usage
from vibenb.providers.wire.schemas import NO_PARAMETERS, for_openai
from vibenb.values import Json


def encode(request: Request) -> dict[str, Json]:
    schema, choice = request.response_schema, request.tool_choice
    tool_defaults = {"type": "function", "parameters": NO_PARAMETERS, "strict": False}
    return present(
        model=request.model,
        instructions=request.system or None,
        input=[{"role": turn.role, "content": turn.content} for turn in request.messages],
        store=False,  # Otherwise the vendor keeps every reply for a month.
        max_output_tokens=request.max_tokens,
        temperature=request.temperature,
        top_p=request.top_p,
        reasoning=present(effort=request.reasoning_effort) or None,
        text=None if schema is None else {"format": {"type": "json_schema", **for_openai(schema)}},
        tools=[tool_defaults | tool for tool in request.tools or ()] or None,
        tool_choice=choice if choice in TOOL_MODES else {"type": "function", "name": choice},
    )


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
        tool_calls=tuple(ToolCall(call["name"], parse_arguments(call["arguments"])) for call in calls),
        thinking=joined_thoughts(part.get("text") for part in thoughts),
    )
    reason = (data.get("incomplete_details") or {}).get("reason") or data["status"]
    if refusals := [part["refusal"] for part in parts if part["type"] == "refusal"]:
        reply.content = reply.content or "".join(refusals)
        reply.stop, reply.detail = "refused", "the model declined to answer"
    elif reason == "content_filter":
        reply.stop, reply.detail = "blocked", "stopped by the provider's content filter"
    elif reason != "completed":
        reply.stop = "truncated"
        reply.detail = cut_off(request.max_tokens) if reason == "max_output_tokens" else ended_early(reason)
    return reply
