"""A model that refuses a parameter is asked once; an error about one case stops no other."""

import pytest

from tests.support.model_server import Answer
from vibenb import Suite
from vibenb.providers.base import Message

CASES = [{"input": f"Hi {number}"} for number in range(6)]
CHECK = {"type": "contains", "value": "Hi"}


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "Unsupported value: 'temperature' does not support 0 with this model."),
        (400, "Unsupported value: 'reasoning_effort' does not support 'none' with this model."),
        (400, "Invalid schema for response_format 'response': 'uri' is not a valid format."),
        (400, "Function tools with reasoning_effort are not supported in /v1/chat/completions."),
        (400, "`temperature` is deprecated for this model."),
        (400, "This model does not support assistant message prefill."),
        (400, 'tool_choice: type "tool" and "any" are not supported for this model.'),
        (400, "max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens"),
        (400, "Thinking level MINIMAL is not supported for this model."),
        (400, "Budget 0 is invalid. This model only works in thinking mode."),
        (422, "mirostat: Extra inputs are not permitted"),
        (404, "The model `gpt-7` does not exist or you do not have access to it."),
    ],
)
def test_a_refused_parameter_is_sent_once(status, words, model, tmp_path):
    model.respond = lambda request: Answer(words, status=status)
    keys = {
        "cases": CASES,
        "expect": [CHECK],
        "concurrency": 1,
        "threshold": 0,
        "extra_body": {"mirostat": 1},
    }
    run = Suite("s", folder=tmp_path, model="m", **keys).run()
    assert (run.exit_code, run.counts["error"], len(model.requests)) == (3, 6, 1)
    assert run.to_pandas().map(lambda cell: words in str(cell)).any(axis=1).all()


@pytest.mark.parametrize(
    "words",
    [
        "Bad request",
        "input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000",
        "'max_tokens' is too large: 900. This model's maximum context length is 4096 tokens",
        "Could not finish the message because max_tokens or model output limit was reached.",
        "messages.1.content.0: Invalid `signature` in `thinking` block",
        "Invalid prompt: your prompt was flagged as potentially violating our usage policy. See /guides/reasoning",
    ],
)
def test_an_error_about_one_case_stops_no_other(words, server, call_all, make_pool):
    server.respond = lambda request: Answer(words, status=400) if request.input == "a" else "Fine"
    assert [each.content for each in call_all("abc", pool=make_pool(concurrency=1))[1:]] == ["Fine"] * 2


def test_parameters_that_were_once_accepted_are_not_blamed(server, call_all, make_pool):
    server.respond = lambda request: Answer("Bad temperature", status=400) if request.input == "b" else "Fine"
    assert call_all("abc", pool=make_pool(concurrency=1), temperature=0)[2].content == "Fine"


def test_other_models_and_other_parameters_go_on(server, call, make_pool):
    def respond(request):
        if request.messages[-1]["role"] == "assistant":
            return Answer("No prefill", status=400)
        if "bad" in str(request.body.get("tools")):
            return Answer("Invalid schema for function 'bad'", status=400)
        return (
            Answer("No temperature", status=400)
            if request.model == "new" and "temperature" in request.body
            else ""
        )

    server.respond, pool = respond, make_pool()
    prefill = {"messages": (Message("user", "Hi"), Message("assistant", "Well"))}
    bad, good, other = ({"tools": [{"name": name}]} for name in ("bad", "good", "other"))
    refused = [
        ("new", {"temperature": 0}),
        ("new", prefill),
        ("new", bad),
        ("new", good | {"temperature": 0}),
    ]
    for name, options in [*refused, *refused, ("new", other | {"temperature": 0})]:
        assert "HTTP 400" in str(call(name, pool=pool, **options))
    assert len(server.requests) == len(refused)
    for name, options in [("old", {"temperature": 0}), ("new", {}), ("new", good)]:
        assert call(name, pool=pool, **options).stop == "complete"


def test_no_answer_is_paid_for_once_the_judge_has_refused(model, tmp_path):
    model.respond = lambda request: (
        Answer("Unknown parameter: 'a'.", status=400) if "a" in request.body else "Hi"
    )
    judge = {"type": "llm_judge", "criteria": "Kind", "extra_body": {"a": 1}}
    run = Suite("s", folder=tmp_path, model="m", cases=CASES, expect=[judge], concurrency=1).run()
    assert (run.exit_code, len(model.requests)) == (3, 2)
