"""A request that was heard, in the terms of a trace and of the cap."""

from collections.abc import Callable, Iterator

import msgspec

from vibenb.engine.planning.plan import Ask
from vibenb.providers.base import File, Message, Part, Request, Role, Text, ToolCall, ToolResult, Usage
from vibenb.providers.prices import Prices
from vibenb.providers.secrets import MASK, is_secret
from vibenb.providers.wire.captured.calls import CallRequest
from vibenb.store.records import ModelCall
from vibenb.tracing.listener import Outcome
from vibenb.values import Json, digest

_FREE_ACTIONS = ("count_tokens", "countTokens", "input_tokens", "moderations")
_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens")
_LONGEST_SETTING = 20_000
"""A longer text among the settings of a request whose messages cannot be read is likely a file."""


def name_of(identity: str, settings: Json) -> str:
    """A model answers in the order of a schema's keys, so that order is part of a request."""
    return digest([identity, list(_schema_keys(settings))])


def _schema_keys(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value["properties"] if isinstance(value.get("properties"), dict) else ()
        value = [value[key] for key in sorted(value)]
    for item in value if isinstance(value, list) else ():
        yield from _schema_keys(item)


def is_free(request: CallRequest) -> bool:
    return request.action in _FREE_ACTIONS


def described(request: CallRequest, known: dict[bytes, Message]) -> ModelCall:
    messages = typed(request.messages, {}, known)
    settings = request.settings if messages else map_texts(request.settings, _without_file)
    return ModelCall(model=request.model, messages=messages, settings=without_keys(settings))


def typed(turns: list[dict[str, Json]], tools: dict[str, str], known: dict[bytes, Message]) -> list[Message]:
    """`tools` has the names of the tools called so far, by id. `known` has earlier turns, so that each is held once."""

    def part_of(part: Json) -> Part:
        if part["type"] == "text":
            return Text(str(part["text"]))
        if part["type"] == "file":
            return File(part["digest"], str(part["media_type"]))
        if part["type"] == "tool_call":
            return ToolCall(str(part["name"]), part["arguments"], str(part["id"]))
        return ToolResult(str(part["id"]), tools.get(str(part["id"]), ""), part["content"])

    messages = []
    for turn in turns:
        key = msgspec.json.encode(turn)
        for part in turn["parts"]:
            if part["type"] == "tool_call":
                tools[str(part["id"])] = str(part["name"])
            elif part["type"] == "tool_result":
                key += msgspec.json.encode(tools.get(str(part["id"])))
        if turn["parts"]:
            if key not in known:
                role: Role = turn["role"] if turn["role"] in ("assistant", "system", "tool") else "user"
                known[key] = Message.of(role, *map(part_of, turn["parts"]))
            messages.append(known[key])
    return messages


def without_keys(value: Json, name: str = "") -> Json:
    """A key that is in no variable of the environment is known by the name that it is passed under."""
    if isinstance(value, dict):
        return {key: without_keys(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [without_keys(item) for item in value]
    return MASK if isinstance(value, str) and is_secret(name, value) else value


def map_texts(value: Json, change: Callable[[str], str]) -> Json:
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _without_file(text: str) -> str:
    return text if len(text) < _LONGEST_SETTING else f"<{len(text):,} characters, {digest(text)}>"


def as_ask(request: CallRequest, call: ModelCall) -> Ask:
    """What the cap needs to know of it. The settings stand in for the tools, which are most of them."""
    settings = call.settings or {}
    places = [settings, *(each for each in settings.values() if isinstance(each, dict))]
    limits = (place.get(name) for place in places for name in _TOKEN_LIMITS)
    limit = 1 if request.api == "embeddings" else next((each for each in limits if type(each) is int), None)
    tools = [settings] if len(msgspec.json.encode(settings)) > 200 else None
    return Ask(
        request.endpoint, Request(request.model, tuple(call.messages or ()), max_tokens=limit, tools=tools)
    )


def complete(call: ModelCall, request: CallRequest, outcome: Outcome, prices: Prices) -> None:
    """Fill in what came back. A request that the server refused, or that never reached it, cost nothing."""
    reading, response = outcome.reading, outcome.reply
    call.seconds, call.served_model, call.error = round(outcome.seconds, 4), reading.model, reading.error
    if outcome.ending in ("broken", "unsent") or response is None:
        ending = "no connection" if outcome.ending == "unsent" else "the reply did not arrive whole"
        call.error = call.error or f"{ending}: {outcome.detail}".removesuffix(": ")
    else:
        call.response = response
    parts: list[Part] = [Text(reading.text)] if reading.text else []
    parts += [ToolCall(str(each["name"]), each["arguments"], str(each["id"])) for each in reading.tool_calls]
    if parts or not (call.error or request.api in ("embeddings", "other")):
        call.reply = Message.of("assistant", *parts)
    if outcome.ending == "unsent" or (response and response.status >= 300) or is_free(request):
        call.usage, call.cost = Usage(), 0.0
        return
    call.usage, call.cost = reading.usage, reading.cost
    for model in (request.model, reading.model):  # At Azure, only the reply names the model.
        if call.cost is None and model:
            call.cost = prices.cost(request.endpoint, model, reading.usage)
