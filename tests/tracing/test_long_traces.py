"""An agent sends its whole conversation with each call. Each turn is held, converted and stored once."""

import json

from vibenb.engine import traces
from vibenb.engine.capture.calls import described
from vibenb.providers.wire.captured.calls import recognise
from vibenb.store.conversations import folded, unfolded
from vibenb.store.records import Answer, Trace


def call_of(messages, known):
    body = json.dumps({"model": "m", "messages": messages}).encode()
    return described(recognise("http://127.0.0.1", "/v1/chat/completions", body), known)


def round_of(tool, result="ok"):
    call = {"id": "call_0", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_0", "content": result},
    ]


def test_two_conversations_that_take_turns_hold_each_turn_once():
    known, calls = {}, []
    talks = {name: [{"role": "user", "content": name}] for name in ("a", "b")}
    for number in range(50):
        for name, talk in talks.items():
            talk += round_of(f"{name}{number}", str(number))
            calls.append(call_of(talk, known))
            assert calls[-1] == call_of(talk, {})
    stored = folded(Trace(calls))
    assert sum(len(call.messages) for call in stored.calls) == len(known) == 202
    assert unfolded(stored).calls == calls
    shown = traces.as_json(Trace(calls), Answer())["calls"]
    assert [len(call["messages"]) for call in shown] == [len(call.messages) for call in calls]
    assert len({id(turn) for call in shown for turn in call["messages"]}) == 202


def test_an_equal_result_under_an_equal_id_keeps_the_name_of_its_own_tool():
    call = call_of([*round_of("refund"), *round_of("cancel")], {})
    assert [turn.parts[0].name for turn in call.messages] == ["refund", "refund", "cancel", "cancel"]
