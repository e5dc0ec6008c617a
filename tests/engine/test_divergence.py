"""A trace as a timeline, and where it first leaves another."""

import pytest
from msgspec.structs import replace

from vibenb.actions.runs.divergence import first_divergence
from vibenb.actions.runs.timeline import timeline
from vibenb.providers.base import Message, ToolCall, ToolResult
from vibenb.store.records import ModelCall, StepCall, Trace


def call(at, asked, reply="ok", seconds=0.5, **more):
    messages = [Message("user", asked)] if isinstance(asked, str) else asked
    reply = Message("assistant", reply) if isinstance(reply, str) else reply
    return ModelCall(model="m", messages=messages, reply=reply, started=at, seconds=seconds, **more)


def step(at, result, seconds=0.5, name="search", **arguments):
    return StepCall(name=name, arguments=arguments, result=result, started=at, seconds=seconds)


def trace(*events):
    return Trace(*([each for each in events if isinstance(each, kind)] for kind in (ModelCall, StepCall)))


def agent(ids, result="late"):
    asks = Message.of("assistant", *(ToolCall("get", {"order": n}, each) for n, each in enumerate(ids)))
    results = [Message.of("tool", ToolResult(each, "get", f"{result} {n}")) for n, each in enumerate(ids)]
    return [call(0, "where?", asks), call(2, [Message("user", "where?"), asks, *results[::-1]])]


PLAN, WRITE, CHECK = call(0, "plan the trip"), call(1, "write it in verse"), call(2, "check the spelling")
TABLE = {
    "a changed request": (
        [PLAN, WRITE, CHECK],
        [PLAN, call(1, "write it in prose", "other"), call(2, "check other")],
        "Same until call 2, whose request changed.",
        [("message 1 (user)", "write it in verse", "write it in prose")],
    ),
    "a changed setting": (
        [PLAN],
        [replace(PLAN, settings={"temperature": 1})],
        "Differs from the start, at call 1, whose request changed.",
        [("temperature", "1")],
    ),
    "another reply comes before the request that it changes": (
        [PLAN, WRITE],
        [call(0, "plan the trip", "no"), call(1, "write no")],
        "Same until call 1: same request, different reply.",
        [("reply", "ok", "no")],
    ),
    "another version": (
        [replace(PLAN, served_model="m-1")],
        [call(0, "plan the trip", "no", served_model="m-2")],
        "Same until call 1: same request, different reply. m is now m-2, was m-1.",
        [("reply", "ok", "no")],
    ),
    "a call that failed": (
        [PLAN],
        [call(0, "plan the trip", None, error="HTTP 500")],
        "Same until call 1: same request, but it failed.",
        [("reply", "ok"), ("error", "HTTP 500")],
    ),
    "a step's result": (
        [step(0, "a", query="q"), WRITE],
        [step(0, "b", query="q"), call(1, "write b")],
        "Same until step search: same arguments, different result.",
        [("result", "a", "b")],
    ),
    "a step's arguments": (
        [PLAN, step(1, "a", query="q")],
        [PLAN, step(1, "a", query="r")],
        "Same until step search, whose arguments changed.",
        [("query", "q", "r")],
    ),
    "a step is not blamed for the call within it": (
        [step(0, "a", seconds=3), WRITE],
        [step(0, "b", seconds=3), call(1, "write it in prose")],
        "Same until call 1, whose request changed.",
        [("message 1 (user)", "write it in verse", "write it in prose")],
    ),
    "a call more, which changes the next": (
        [PLAN, CHECK],
        [PLAN, WRITE, call(2, "check the spelling again")],
        "Same until call 2, which is new.",
        [("user", "write it in verse"), ("reply", "ok")],
    ),
    "a call fewer, which changes the next": (
        [PLAN, WRITE, CHECK],
        [PLAN, call(1, "check the spelling again")],
        "Same until what was call 2, which did not happen this time.",
        [("user", "write it in verse"), ("reply", "ok")],
    ),
    "parallel calls in another order hide no change": (
        [call(0, "apples", "1"), call(0.1, "pears", "2"), call(0.2, "plums", "3")],
        [call(0, "plums", "3"), call(0.1, "pears!", "2"), call(0.2, "apples", "1")],
        "Same until call 2, whose request changed.",
        [("message 1 (user)", "pears", "pears!")],
    ),
    "only the order": (
        [call(0, "roll", "1"), call(0.1, "roll", "2")],
        [call(0, "roll", "2"), call(0.1, "roll", "1")],
        "The same requests and results in another order: what was call 2 now comes before what was call 1.",
        [],
    ),
    "the ids of tool calls are no difference": (
        agent("ab"),
        agent("xy"),
        "The same requests and results, so look at the rest of the code, or at the checks.",
        [],
    ),
    "what varies by itself is no difference": (
        [call(0, "it is Monday", key="k")],
        [call(0, "it is Friday", "no", key="k")],
        "Same until call 1: same request, different reply.",
        [("reply", "ok", "no")],
    ),
    "a tool's result": (
        agent("a"),
        agent("x", "lost"),
        "Same until call 2, whose request changed.",
        [("message 3 (tool)", "late 0", "lost 0")],
    ),
}


@pytest.mark.parametrize(("old", "new", "sentence", "differences"), TABLE.values(), ids=TABLE)
def test_the_first_divergence(old, new, sentence, differences):
    found = first_divergence(trace(*old), trace(*new))
    assert found.sentence == sentence
    sides = [(each.path, each.golden, each.output) for each in found.differences]
    assert [tuple(text for text in each if isinstance(text, str)) for each in sides] == differences


def test_tools_follow_their_call_with_their_own_results():
    events = timeline(trace(*agent("ab")))
    assert [(each.label, each.answered[0].text) for each in events[1:3]] == [
        ("tool get", "late 0"),
        ("tool get", "late 1"),
    ]
    assert (events[3].earlier, events[3].continues) == (2, "call 1")


def test_a_tool_that_is_a_step_is_listed_once():
    steps = [step(1, "x", name="get", order=0), step(1.2, "y", name="get", order=1), step(3, "z", name="get")]
    events = timeline(trace(*agent("ab"), *steps))
    assert [each.label for each in events] == ["call 1", "tool get", "tool get #2", "call 2", "step get #3"]
    assert all(each.timed for each in events)
