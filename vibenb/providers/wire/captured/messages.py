"""The conversation in each API's request, as plain JSON.

A message is `{role, parts}`, and its role is `system`, `user`, `assistant` or `tool`. A part is one of:

    {type: text, text}
    {type: file, digest, media_type}
    {type: tool_call, id, name, arguments}
    {type: tool_result, id, content}

Thinking is left out. Where an API gives a tool call no id, the tool's name stands in.
"""

import base64
import hashlib
import mimetypes
from collections.abc import Callable, Iterator

from vibenb.providers.wire.adapter import parse_arguments
from vibenb.values import Json

JsonPart = dict[str, Json]
Messages = list[dict[str, Json]]

_ROLES = {"developer": "system", "model": "assistant", "function": "tool"}
_UNKNOWN = "application/octet-stream"


def _message(role: str | None, parts: list[JsonPart]) -> dict[str, Json]:
    if parts and all(part["type"] == "tool_result" for part in parts):
        role = "tool"
    return {"role": _ROLES.get(role or "", role or "user"), "parts": parts}


def _system(parts: list[JsonPart]) -> Messages:
    return [_message("system", parts)] if parts else []


def _parts(content: Json, read: Callable[[Json], Iterator[JsonPart]]) -> list[JsonPart]:
    blocks = content if isinstance(content, list) else [content] if content else []
    parts = [part for block in blocks for part in ([_text(block)] if isinstance(block, str) else read(block))]
    return [part for part in parts if part.get("text") != ""]


def _text(text: str) -> JsonPart:
    return {"type": "text", "text": text}


def _file(content: bytes, media_type: str | None) -> JsonPart:
    digest = hashlib.sha256(content).hexdigest()
    return {"type": "file", "digest": digest, "media_type": media_type or _UNKNOWN}


def _encoded_file(data: str, media_type: str | None) -> JsonPart:
    if data.startswith("data:"):
        head, _, data = data.partition(",")
        media_type = head.removeprefix("data:").partition(";")[0]
    try:
        return _file(base64.b64decode(data.replace("-", "+").replace("_", "/") + "=="), media_type)
    except ValueError:
        return _file(data.encode(), media_type)


def _named_file(name: str, media_type: str | None = None) -> JsonPart:
    """A file given by URL or id. Its bytes are not in the request, so the digest is of its name."""
    if name.startswith("data:"):
        return _encoded_file(name, media_type)
    return _file(name.encode(), media_type or _type_of(name.partition("?")[0]))


def _type_of(name: str) -> str | None:
    return mimetypes.guess_type(name)[0]


def _call(call_id: str | None, name: str, arguments: Json) -> JsonPart:
    return {"type": "tool_call", "id": call_id or name, "name": name, "arguments": arguments}


def _result(call_id: str | None, content: Json) -> JsonPart:
    return {"type": "tool_result", "id": call_id or "", "content": content}


def _result_of_parts(call_id: str | None, parts: list[JsonPart]) -> JsonPart:
    """Its content is a text, unless the tool also gave files."""
    texts = [part["text"] for part in parts if part["type"] == "text"]
    return _result(call_id, "".join(texts) if len(texts) == len(parts) else parts)


def _openai_part(block: Json) -> Iterator[JsonPart]:
    file = block.get("file") or block
    if isinstance(text := block.get("text", block.get("refusal")), str):
        yield _text(text)
    elif image := block.get("image_url"):
        yield _named_file(image if isinstance(image, str) else image["url"])
    elif audio := block.get("input_audio"):
        yield _encoded_file(audio["data"], f"audio/{audio.get('format')}")
    elif file.get("file_data"):
        yield _encoded_file(file["file_data"], _type_of(file.get("filename") or ""))
    elif name := file.get("file_url") or file.get("file_id"):
        yield _named_file(name)


def chat(body: Json) -> Messages:
    messages = []
    for turn in body["messages"]:
        parts = _parts(turn.get("content") or turn.get("refusal"), _openai_part)
        if turn.get("role") in ("tool", "function"):
            parts = [_result_of_parts(turn.get("tool_call_id") or turn.get("name"), parts)]
        older = [{"function": turn["function_call"]}] if turn.get("function_call") else []
        for call in turn.get("tool_calls") or older:
            tool = call.get("function") or call["custom"]
            parts.append(_call(call.get("id"), tool["name"], _arguments(tool)))
        messages.append(_message(turn.get("role"), parts))
    return messages


def _arguments(call: Json) -> Json:
    return call["input"] if "input" in call else parse_arguments(call.get("arguments", ""))


def responses(body: Json) -> Messages:
    """The items of one reply, which the API lists one by one, make one message."""
    items = body.get("input") or []
    messages = _system(_parts(body.get("instructions"), _openai_part))
    for item in [{"content": items}] if isinstance(items, str) else items:
        kind = item.get("type") or "message"
        if kind == "message":
            message = _message(item.get("role"), _parts(item.get("content"), _openai_part))
        elif kind in ("function_call", "custom_tool_call", "mcp_call"):
            call = _call(item.get("call_id") or item.get("id"), item["name"], _arguments(item))
            message = _message("assistant", [call])
        elif kind in ("function_call_output", "custom_tool_call_output"):
            message = _message(
                "tool", [_result_of_parts(item["call_id"], _parts(item["output"], _openai_part))]
            )
        else:
            continue
        if messages and messages[-1]["role"] == message["role"] == "assistant":
            messages[-1]["parts"] += message["parts"]
        else:
            messages.append(message)
    return messages


def embeddings(body: Json) -> Messages:
    """One part for each text. A text that was sent as token numbers is shown as those."""
    given = body["input"]
    several = isinstance(given, list) and not (given and isinstance(given[0], int))
    return [_message("user", [_text(str(each)) for each in (given if several else [given])])]


def _anthropic_part(block: Json) -> Iterator[JsonPart]:
    kind, source = block.get("type"), block.get("source")
    if kind == "text":
        yield _text(block["text"])
    elif kind in ("tool_use", "mcp_tool_use"):
        yield _call(block["id"], block["name"], block["input"])
    elif kind == "tool_result":
        yield _result_of_parts(block["tool_use_id"], _parts(block.get("content"), _anthropic_part))
    elif kind == "search_result":
        yield from _parts(block["content"], _anthropic_part)
    elif isinstance(source, dict):
        if source["type"] == "base64":
            yield _encoded_file(source["data"], source.get("media_type"))
        elif name := source.get("url") or source.get("file_id"):
            yield _named_file(name)
        else:
            yield from _parts(source.get("data") or source.get("content"), _anthropic_part)


def anthropic(body: Json) -> Messages:
    turns = [_message(turn["role"], _parts(turn["content"], _anthropic_part)) for turn in body["messages"]]
    return _system(_parts(body.get("system"), _anthropic_part)) + turns


def _either_case(fields: Json) -> dict[str, Json]:
    """Gemini takes `inlineData` and `inline_data` alike."""
    return {name.replace("_", "").lower(): value for name, value in fields.items()}


def _gemini_part(block: Json) -> Iterator[JsonPart]:
    block = _either_case(block)
    if block.get("text") and not block.get("thought"):
        yield _text(block["text"])
    elif call := block.get("functioncall"):
        yield _call(call.get("id"), call["name"], call.get("args", {}))
    elif result := block.get("functionresponse"):
        yield _result(result.get("id") or result["name"], result.get("response"))
    elif file := _either_case(block.get("inlinedata") or block.get("filedata") or {}):
        media_type = file.get("mimetype")
        yield (
            _encoded_file(file["data"], media_type)
            if "data" in file
            else _named_file(file["fileuri"], media_type)
        )


def gemini(body: Json) -> Messages:
    system, contents = _either_case(body).get("systeminstruction") or {}, body["contents"]
    turns = contents if isinstance(contents, list) else [contents]
    return _system(_parts(system.get("parts"), _gemini_part)) + [
        _message(turn.get("role"), _parts(turn.get("parts"), _gemini_part)) for turn in turns
    ]


def _converse_part(block: Json) -> Iterator[JsonPart]:
    if "text" in block:
        yield _text(block["text"])
    elif call := block.get("toolUse"):
        yield _call(call["toolUseId"], call["name"], call["input"])
    elif result := block.get("toolResult"):
        values = [each["json"] for each in result["content"] if "json" in each]
        if values:
            every = [each.get("json", each.get("text")) for each in result["content"]]
            yield _result(result["toolUseId"], every[0] if len(every) == 1 else every)
        else:
            yield _result_of_parts(result["toolUseId"], _parts(result["content"], _converse_part))
    elif file := block.get("image") or block.get("document") or block.get("video") or block.get("audio"):
        source, media_type = file["source"], _type_of(f"file.{file.get('format')}")
        yield (
            _encoded_file(source["bytes"], media_type)
            if "bytes" in source
            else _named_file(str(source), media_type)
        )


def converse(body: Json) -> Messages:
    turns = body.get("messages") or ()
    return _system(_parts(body.get("system"), _converse_part)) + [
        _message(turn["role"], _parts(turn["content"], _converse_part)) for turn in turns
    ]
