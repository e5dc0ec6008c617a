"""Between a case's turns and the messages that a provider is given."""

import dataclasses
from collections.abc import Iterable

from msgspec.structs import replace

from vibenb.providers.base import Message, Part, Request, Text, ToolCall, ToolResult
from vibenb.spec.attachments.attachment import marked_in
from vibenb.spec.identity import last_user_turn
from vibenb.spec.resolved import Case
from vibenb.spec.turns import Turns, arguments_of
from vibenb.store.records import Trace
from vibenb.values import Json, as_text


def messages_of(turns: Turns | None, given: Json = None) -> tuple[Message, ...]:
    """What a case says to a model: its turns, or else its input. The results of one turn's calls are one message."""
    if not turns:
        return (Message("user", as_text(given)),)
    messages: list[Message] = []
    names: dict[str, str] = {}
    for turn in turns:
        if turn["role"] == "tool":
            earlier = messages.pop().parts if messages[-1].role == "tool" else ()
            result = ToolResult(turn["tool_call_id"], names[turn["tool_call_id"]], turn["content"])
            messages.append(Message.of("tool", *earlier, result))
        elif "tool_calls" in turn:
            names = {call["id"]: call["function"]["name"] for call in turn["tool_calls"]}
            calls = [
                ToolCall(names[call["id"]], arguments_of(call), call["id"]) for call in turn["tool_calls"]
            ]
            messages.append(
                Message.of("assistant", *([Text(turn["content"])] if turn["content"] else []), *calls)
            )
        elif not turn.get("open"):
            messages.append(Message(turn["role"], turn["content"]))
    return tuple(messages)


def turns_of(messages: Iterable[Message]) -> Turns:
    """A conversation as it took place, in the shape of a case's turns."""
    turns: Turns = []
    for message in messages:
        results = [part for part in message.parts if isinstance(part, ToolResult)]
        turns += [
            {"role": "tool", "content": as_text(each.content), "tool_call_id": each.id} for each in results
        ]
        calls = [
            {
                "id": part.id,
                "type": "function",
                "function": {"name": part.name, "arguments": as_text(part.arguments)},
            }
            for part in message.parts
            if isinstance(part, ToolCall)
        ]
        if not results:
            turns.append(
                {"role": message.role, "content": message.content} | ({"tool_calls": calls} if calls else {})
            )
    return turns


def turns_before(trace: Trace, reply: int, written: Turns | None, given: Json) -> Turns:
    """The conversation that led to the model's reply of that number, from 1, or with 0 to its last."""
    written = written or [{"role": "user", "content": given}]
    messages = next(call for call in reversed(trace.calls) if reply in (0, call.turn)).messages or []
    has_prompt = messages[0].role == "system" and written[0]["role"] != "system"
    said = (turn for turn in written if turn["role"] == "user")  # As written, with any files.
    return [next(said) if turn["role"] == "user" else turn for turn in turns_of(messages[has_prompt:])]


def as_far_as(case: Case, turns: Turns) -> Case:
    """The case with these turns, and without the files of those that come after."""
    all_along, so_far = (marked_in(turn["content"] for turn in each) for each in (case.turns or (), turns))
    files = tuple(file for file in case.files if file.digest[:12] not in all_along - so_far)
    return dataclasses.replace(case, turns=turns, files=files, label=last_user_turn(turns) or case.label)


def reply_of(output: Json, ids: Iterable[str] = ()) -> Message:
    """A model's stored output as its turn. `ids` are those of its tool calls."""
    if not isinstance(output, dict) or "tool_calls" not in output:
        return Message("assistant", as_text(output))
    text, known = [Text(output["content"])] if output["content"] else [], iter(ids)
    calls = [ToolCall(call["name"], call["arguments"], next(known, "")) for call in output["tool_calls"]]
    return Message.of("assistant", *text, *calls)


def lasting(request: Request) -> Request:
    """Without the ids and signatures that a server makes up anew each time, so that it has one key."""

    def bare(part: Part) -> Part:
        return replace(part, id="") if isinstance(part, ToolCall | ToolResult) else part

    messages = (Message(each.role, each.content, tuple(map(bare, each.parts))) for each in request.messages)
    return replace(request, messages=tuple(messages))
