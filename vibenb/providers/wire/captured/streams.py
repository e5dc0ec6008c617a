"""Joining the events of a stream into the body that its API sends when it does not stream.

Each function also tells whether the stream reached its end. None changes the events that it is given.
"""

import base64
import json

from vibenb.providers.wire.adapter import parse_arguments
from vibenb.providers.wire.captured.framing import Event
from vibenb.values import Json

Joined = tuple[dict[str, Json], bool]


def _objects(events: list[Event]) -> list[dict[str, Json]]:
    return [event.data for event in events if isinstance(event.data, dict)]


def _set(fields: Json) -> dict[str, Json]:
    return {name: value for name, value in (fields or {}).items() if value not in (None, "")}


def _append(whole: dict[str, Json], delta: Json, *names: str) -> None:
    for name in names:
        if isinstance(delta.get(name), str):
            whole[name] = (whole.get(name) or "") + delta[name]


def chat(events: list[Event]) -> Joined:
    body: dict[str, Json] = {}
    message: dict[str, Json] = {"role": "assistant"}
    calls: dict[Json, dict[str, Json]] = {}
    reason = None
    for chunk in _objects(events):
        body |= _set(chunk)
        for choice in chunk.get("choices") or ():
            if choice.get("index"):
                continue
            reason, delta = choice.get("finish_reason") or reason, choice.get("delta") or {}
            _append(message, delta, "content", "refusal", "reasoning", "reasoning_content")
            for piece in delta.get("tool_calls") or ():
                # Some servers give every call the same index, or none, and tell them apart by id.
                place = piece.get("index")
                same_place = [key for key in calls if key[0] == place]
                key = (place, piece.get("id")) if piece.get("id") or not same_place else same_place[-1]
                call = calls.setdefault(key, {"id": piece.get("id"), "function": {}})
                function = piece.get("function") or {}
                call["function"] |= _set({"name": function.get("name")})
                _append(call["function"], function, "arguments")
    message["tool_calls"] = list(calls.values())
    body["choices"] = [{"message": message, "finish_reason": reason}]
    return body, bool(reason) or events[-1].data == "[DONE]"


def responses(events: list[Event]) -> Joined:
    body: dict[str, Json] = {"status": "in_progress"}
    items: dict[int, Json] = {}
    for event in _objects(events):
        kind, place = event.get("type"), event.get("output_index", 0)
        body |= event.get("response") or ({"error": event} if kind == "error" else {})
        if kind == "response.output_item.done":
            items[place] = event["item"]
        elif kind == "response.output_text.delta":
            begun = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ""}]}
            items.setdefault(place, begun)["content"][0]["text"] += event["delta"]
    body["output"] = body.get("output") or list(items.values())
    return body, body["status"] not in ("in_progress", "queued")


def anthropic(events: list[Event]) -> Joined:
    body: dict[str, Json] = {"stop_reason": None}
    blocks: dict[int, dict[str, Json]] = {}
    for event in _objects(events):
        if "bytes" in event:  # As Bedrock wraps it.
            event = json.loads(base64.b64decode(event["bytes"]))
        kind = event.get("type")
        if kind == "message_start":
            body |= event["message"]
        elif kind == "content_block_start":
            blocks[event["index"]] = dict(event["content_block"])
        elif kind == "content_block_delta":
            _append(blocks[event["index"]], event["delta"], "text", "thinking", "partial_json")
        elif kind == "message_delta":
            body |= event["delta"] | {"usage": _set(body.get("usage")) | _set(event.get("usage"))}
        elif kind == "error":
            body["error"] = event["error"]
    for block in blocks.values():
        if block.get("partial_json"):
            block["input"] = parse_arguments(block["partial_json"])
    return body | {"content": list(blocks.values())}, body["stop_reason"] is not None


def gemini(events: list[Event]) -> Joined:
    body: dict[str, Json] = {}
    candidate: dict[str, Json] = {}
    parts: list[Json] = []
    for chunk in _objects(events):
        body |= chunk
        for each in chunk.get("candidates") or ():
            if not each.get("index"):
                candidate |= each
                parts += (each.get("content") or {}).get("parts") or ()
    joined: list[Json] = []
    for part in parts:
        if (
            joined
            and "text" in part
            and "text" in joined[-1]
            and part.get("thought") == joined[-1].get("thought")
        ):
            _append(joined[-1], part, "text")
        else:
            joined.append(dict(part))
    body["candidates"] = [candidate | {"content": {"role": "model", "parts": joined}}] if candidate else []
    return body, "finishReason" in candidate or "blockReason" in body.get("promptFeedback", {})


def converse(events: list[Event]) -> Joined:
    body: dict[str, Json] = {}
    blocks: dict[int, dict[str, Json]] = {}
    for name, event in events:
        if name.startswith("contentBlock"):
            block = blocks.setdefault(event["contentBlockIndex"], {})
            change = event.get("start") or event.get("delta") or {}
            _append(block, change, "text")
            if "toolUse" in change:
                call: Json = block.setdefault("toolUse", change["toolUse"] | {"input": ""})
                _append(call, change["toolUse"], "input")
            if "reasoningContent" in change:
                thought = block.setdefault("reasoningContent", {"reasoningText": {}})["reasoningText"]
                _append(thought, change["reasoningContent"], "text")
        elif name.startswith("exception:"):
            body["error"] = event or name
        else:
            body |= event
    for block in blocks.values():
        if "toolUse" in block:
            block["toolUse"]["input"] = parse_arguments(block["toolUse"]["input"])
    body["output"] = {"message": {"role": "assistant", "content": list(blocks.values())}}
    return body, "stopReason" in body
