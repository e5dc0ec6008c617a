"""A prompt's trace says what the server got, though the run file holds no second copy of it."""

import json

import pytest

from tests.support.model_server import Answer
from vibenb.engine import reopen, traces
from vibenb.providers.base import Message, Text, ToolCall, Usage
from vibenb.store import records, runs
from vibenb.store.root import Store

TURNS = [{"role": "user", "content": "Hi {{who}}"}, {"role": "assistant", "content": "Yes?"}]
CASES = [
    {"id": "plain", "input": "one"},
    {"id": "filled", "input": "two {{who}}", "variables": {"who": "Bo"}},
    {"id": "data", "input": {"name": "{{who}}"}},
    {"id": "turns", "turns": [*TURNS, {"role": "user", "content": "Bye"}]},
]


def run(project, *flags, **keys):
    suite = {
        "id": "s",
        "model": "gpt-6-luna",
        "prompt": "Be brief.",
        "variables": {"who": "Al"},
        "cases": CASES,
    }
    suite |= {"concurrency": 1, "expect": [{"type": "regex", "value": "."}], **keys}
    project.write("vibenb.yaml", json.dumps({"tests": [suite]}))
    project.cli("run", *flags)
    store = Store(project.folder)
    return reopen.read_run(store, runs.path_of(store, runs.list_ids(store)[0])).suites[0]


@pytest.mark.parametrize(("prompt", "copies"), [("Be brief.", 1), ("Be brief, {{who}}.", 1 + len(CASES))])
def test_a_trace_holds_what_was_sent_and_received(project, model, prompt, copies):
    suite = run(project, "--record", prompt=prompt, runs=2)
    samples = [(case, sample) for case in suite.cases for sample in case.samples]
    assert len(samples) == 8
    for (case, sample), request in zip(samples, model.requests, strict=True):
        trace = suite.trace(case, sample)
        (call,) = trace["calls"]
        sent = [{"role": each["role"], "content": each["parts"][0]["text"]} for each in call["messages"]]
        assert sent == request.body["messages"]
        assert call["reply"] == {"role": "assistant", "parts": [{"type": "text", "text": request.input}]}
        assert (call["model"], call["served_model"]) == ("gpt-6-luna", "gpt-6-luna")
        assert all(trace[key] == call[key] > 0 for key in ("tokens", "cost", "seconds"))
        assert (sample.line.sent, sample.answer.body) == (None, None)
    assert suite.path.read_text().count("Be brief") == copies
    assert not any("Be brief" in each.read_text() for each in project.folder.glob(".vibenb/recordings/*/*"))


def test_tool_calls_are_listed_and_a_failed_call_has_no_reply(project, model):
    message = {"tool_calls": [{"id": "1", "function": {"name": "pay", "arguments": '{"sum": 2}'}}]}
    paying = Answer(body={"choices": [{"message": message}]})
    model.respond = lambda request: paying if request.input == "one" else Answer("No", status=400)
    suite = run(project, cases=CASES[:2])
    paid, failed = (suite.trace(case, case.samples[0]) for case in suite.cases)
    assert paid["tool_calls"] == [{"name": "pay", "arguments": {"sum": 2}}]
    assert (paid["tokens"], paid["cost"], failed["calls"][0]["reply"]) == (None, None, None)


def test_a_stored_trace_gives_calls_in_order_and_each_steps_last_result():
    reply = Message.of("assistant", Text("Wait."), ToolCall("find", {"q": 1}, "a"))
    calls = [records.ModelCall(model=name, messages=[], reply=reply, usage=Usage(3, 4)) for name in "xy"]
    steps = [records.StepCall(name="search", result=number) for number in (1, 2)]
    trace = traces.as_json(records.Trace(calls, steps), records.Answer(cost=0.5))
    assert [call["model"] for call in trace["calls"]] == ["x", "y"]
    assert (trace["steps"], trace["tokens"], trace["cost"]) == ({"search": 2}, 14, 0.5)
    assert trace["tool_calls"] == [{"name": "find", "arguments": {"q": 1}}] * 2
