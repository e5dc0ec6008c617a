"""An agent sends its whole conversation with each call. Each turn is held, converted and stored once."""

import json
import random

import pytest

from vibenb.engine import traces
from vibenb.engine.capture.calls import described, name_of
from vibenb.engine.capture.conversations import Conversations
from vibenb.engine.capture.terms import blanking
from vibenb.providers.wire.captured import messages as readers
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


def chat_round(call_id, text):
    call = {"id": call_id, "function": {"name": text[:4], "arguments": "{}"}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": text},
    ]


def responses_round(call_id, text):
    return [
        {"role": "assistant", "content": text},
        {"type": "reasoning", "id": "r"},
        {"type": "function_call", "call_id": call_id, "name": text[:4], "arguments": "{}"},
        {"type": "function_call_output", "call_id": call_id, "output": text},
    ]


def anthropic_round(call_id, text):
    call = {"type": "tool_use", "id": call_id, "name": text[:4], "input": {"n": 1, "id": "c7"}}
    return [
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": text}]},
    ]


def gemini_round(call_id, text):
    return [
        {"role": "model", "parts": [{"functionCall": {"id": call_id, "name": text[:4]}}]},
        {"parts": [{"functionResponse": {"id": call_id, "name": text[:4], "response": {"n": 1}}}]},
    ]


def converse_round(call_id, text):
    call = {"toolUseId": call_id, "name": text[:4], "input": {"n": 1}}
    return [
        {"role": "assistant", "content": [{"toolUse": call}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": call_id, "content": [{"text": text}]}}]},
    ]


CALLING = [{"type": "tool_use", "id": "c1", "name": "odd", "input": {}}]
APIS = [
    ("/v1/chat/completions", "messages", chat_round, [{}, {"seed": 1}]),
    ("/v1/responses", "input", responses_round, [{}, {"instructions": "At 10:30"}]),
    ("/v1/messages", "messages", anthropic_round, [{"system": "a"}, {"system": CALLING}, {"system": [1]}]),
    ("/models/m:generateContent", "contents", gemini_round, [{"systemInstruction": {"parts": ["a"]}}]),
    ("/model/m/converse", "messages", converse_round, [{"system": [{"text": "a"}], "x": {"id": "c2"}}]),
]


@pytest.mark.parametrize("ignored", [(), ("time",)])
@pytest.mark.parametrize(("path", "field", "make_round", "extras"), APIS)
def test_a_request_reads_the_same_whatever_came_before_it(path, field, make_round, extras, ignored):
    chance, blank = random.Random(path), blanking(ignored)
    conversations, talks = Conversations(blank), [[], []]
    for number in range(120):
        talk = chance.choice(talks)
        talk += make_round(f"c{chance.choice([number] * 5 + [1, 7])}", f"{number} at 10:{number % 60:02}")
        sent, place = list(talk), chance.randrange(len(talk))
        match chance.randrange(12):
            case 0:
                del talk[:place]
            case 1:
                del sent[place + 1 :]
            case 2:
                sent[place] = sent[place] | {"cache_control": {}}
            case 3:
                sent[place] = "no turn"
            case 4:
                sent = json.loads(json.dumps(sent).replace('"n": 1', '"n": true'))
        body = json.dumps({"model": "m", field: sent} | chance.choice(extras)).encode()
        whole = recognise("http://127.0.0.1", path, body)
        call, name = conversations.read(recognise("http://127.0.0.1", path, body))
        assert repr(call) == repr(described(whole, {}))
        assert name == name_of(whole.identity(blank), whole.settings)


def test_the_work_for_a_call_does_not_grow_with_its_history(monkeypatch):
    read, message = [], readers._message
    monkeypatch.setattr(readers, "_message", lambda *given: read.append(given) or message(*given))
    conversations, talks = Conversations(None), {"a": [], "b": []}
    for number in range(100):
        for name, talk in talks.items():
            talk += chat_round(f"{name}{number}", name)
            marked = [*talk[:-1], talk[-1] | {"cache_control": {}}]
            read.clear()
            body = json.dumps({"model": "m", "messages": marked}).encode()
            call, _ = conversations.read(recognise("http://127.0.0.1", "/v1/chat/completions", body))
            assert len(call.messages) == len(talk)
            assert len(read) <= 6
