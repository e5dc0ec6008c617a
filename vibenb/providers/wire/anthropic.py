"""Anthropic's Messages API."""

from vibenb.lazy_re import lazy
from vibenb.providers.access import Service
from vibenb.providers.base import File, Message, Part, Reply, Request, Text, ToolCall, Usage
from vibenb.providers.wire.adapter import (
    Adapter,
    count,
    in_base64,
    joined_system,
    joined_thoughts,
    mark_truncated,
    objection_to_detail,
    present,
)
from vibenb.providers.wire.schemas import NO_PARAMETERS, for_anthropic, free_keys
from vibenb.values import Json, as_text

DEFAULT_MAX_TOKENS = 8192
"""The API demands a cap, and thinking spends it too."""

_THINKS_BY_BUDGET = lazy(r"claude-(3|4|[a-z]+-4(?![-.][6-9]\b))")
_THINKS_IF_ASKED = lazy(r"claude-[a-z]+-4")
_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 10000, "high": 16384, "xhigh": 32768, "max": 32768}
_TOOL_MODES = {None: None, "auto": {"type": "auto"}, "none": {"type": "none"}, "required": {"type": "any"}}


class Anthropic(Adapter):
    service = Service(
        "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    )

    def headers(self, request: Request) -> dict[str, str | None]:
        sampled = request.temperature is not None or request.top_p is not None
        sampled = sampled or not self.extra_body.keys().isdisjoint(("temperature", "top_p", "top_k"))
        version = "2023-06-01" if sampled else "2026-10-21"  # The newer one has none of these.
        if self.access.variable == "ANTHROPIC_AUTH_TOKEN":
            return {"anthropic-version": version, "authorization": f"Bearer {self.access.key}"}
        return {"anthropic-version": version, "x-api-key": self.access.key}

    def objection(self, request: Request) -> str | None:
        if request.seed is not None:
            return "takes no `seed`: Anthropic's API has none. Remove it."
        if all(turn.role == "system" for turn in request.messages):
            return "needs a user turn. Give the case an `input`."
        users = (turn for turn in request.messages if turn.role == "user")
        if self.access.at_vendor and not all(turn.content.strip() or turn.parts for turn in users):
            return "refuses an empty user turn. Give the case an `input`."
        if request.response_schema and (place := free_keys(request.response_schema)):
            return (
                f"cannot be held to this `response_schema`: {place} is an object with keys of the model's choosing, "
                "which Anthropic's API would leave empty. Name its `properties`, or make it a list of objects."
            )
        if request.reasoning_effort not in (None, "none", *_BUDGETS) and _THINKS_BY_BUDGET.search(
            request.model
        ):
            return f"takes a budget for its thinking. Set `reasoning_effort` to one of none, {', '.join(_BUDGETS)}."
        return objection_to_detail(request)

    def encode(self, request: Request) -> tuple[str, dict[str, Json]]:
        schema, choice, effort = request.response_schema, request.tool_choice, request.reasoning_effort
        turns = [turn for turn in request.messages if turn.role != "system"]
        by_budget = _THINKS_BY_BUDGET.search(request.model) and "opus-4-5" not in request.model
        output = present(
            effort=None if effort == "none" or by_budget else effort,
            format=None if schema is None else {"type": "json_schema", "schema": for_anthropic(schema)},
        )
        return f"{self.address.removesuffix('/v1')}/v1/messages", present(
            model=request.model,
            max_tokens=request.max_tokens or DEFAULT_MAX_TOKENS,
            system=joined_system(request),
            messages=[_message(turn) for turn in turns],
            temperature=request.temperature,
            top_p=request.top_p,
            stop_sequences=request.stop or None,
            thinking=_thinking(request),
            output_config=output or None,
            tools=[_tool(tool) for tool in request.tools or ()] or None,
            tool_choice=_TOOL_MODES.get(choice, {"type": "tool", "name": choice}),
        )

    def decode(self, request: Request, data: Json) -> Reply:
        blocks, reason = data["content"], data["stop_reason"]
        calls = [block for block in blocks if block["type"] == "tool_use"]
        reply = Reply(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            _usage(data.get("usage")),
            tool_calls=tuple(ToolCall(call["name"], call["input"], call.get("id") or "") for call in calls),
            thinking=joined_thoughts(block.get("thinking") for block in blocks),
        )
        if calls and any(block["type"] in ("thinking", "redacted_thinking") for block in blocks):
            reply.echo = blocks
        if reason == "refusal":
            details = data.get("stop_details") or {}
            why = ": ".join(filter(None, (details.get("category"), details.get("explanation"))))
            reply.stop, reply.detail = "refused", "the model declined to answer" + (why and f" ({why})")
        elif reason == "model_context_window_exceeded":
            reply.stop, reply.detail = "truncated", "cut off at the model's context window; shorten the input"
        elif reason not in (None, "end_turn", "stop_sequence", "tool_use"):
            mark_truncated(reply, reason, request.max_tokens or DEFAULT_MAX_TOKENS)
        return reply


def _thinking(request: Request) -> dict[str, Json] | None:
    """From Claude 5 on, a model thinks unless it is told not to."""
    model, effort = request.model, request.reasoning_effort
    if effort is None:
        return None
    if effort == "none":
        return {"type": "between_tools" if "claude-sonnet-5-5" in model else "disabled"}
    if _THINKS_BY_BUDGET.search(model):
        least = _BUDGETS["minimal"]
        room = (request.max_tokens or DEFAULT_MAX_TOKENS) - least  # The answer needs some too.
        return {"type": "enabled", "budget_tokens": max(least, min(_BUDGETS[effort], room))}
    return {"type": "adaptive"} if _THINKS_IF_ASKED.search(model) else None


def _message(turn: Message) -> dict[str, Json]:
    role = "assistant" if turn.role == "assistant" else "user"
    return {"role": role, "content": turn.echo or [_block(part) for part in turn.parts] or turn.content}


def _block(part: Part) -> dict[str, Json]:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    if isinstance(part, File):
        source = {"type": "base64", "media_type": part.media_type, "data": in_base64(part)}
        return {"type": "image" if part.is_image else "document", "source": source}
    if isinstance(part, ToolCall):
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments}
    return {"type": "tool_result", "tool_use_id": part.id, "content": as_text(part.content)}


def _tool(tool: dict[str, Json]) -> dict[str, Json]:
    schema = tool.get("parameters") or NO_PARAMETERS
    return present(
        name=tool["name"], description=tool.get("description"), input_schema=schema, strict=tool.get("strict")
    )


def _usage(usage: Json) -> Usage | None:
    read, written = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    sent, made = count(usage, "input_tokens") + read + written, count(usage, "output_tokens")
    return Usage(sent, made, read, written) if sent or made else None
