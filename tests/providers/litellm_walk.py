"""Run by test_litellm.py. Credentials are dummies, and any connection that is not to loopback is refused and noted."""

import asyncio
import json
import os
import socket
import sys
from pathlib import Path

import pytest

from tests.support.model_server import Answer, ModelServer
from vibenb import Suite
from vibenb.errors import BudgetError, CallError, SuiteError
from vibenb.providers import retries
from vibenb.providers.base import Endpoint, File, Message, Request, Text, ToolCall, ToolResult, Usage
from vibenb.providers.pool import Pool

BEDROCK = "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0"
TOOL = {"name": "weather", "parameters": {"type": "object", "properties": {"city": {"type": "string"}}}}
SCHEMA = {**TOOL["parameters"], "required": ["city"], "additionalProperties": False}
HI = (Message("user", "Hi"),)
folder, elsewhere = Path(sys.argv[1]), []


def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host != "127.0.0.1":
            elsewhere.append(host)
            raise OSError("not loopback")


def converse(*blocks, stop="end_turn"):
    usage = {"inputTokens": 600, "cacheReadInputTokens": 400, "outputTokens": 100, "totalTokens": 1100}
    message = {"role": "assistant", "content": list(blocks) or [{"text": "Hi"}]}
    return Answer(body={"output": {"message": message}, "stopReason": stop, "usage": usage})


def call(*answers, model=BEDROCK, endpoint=None, timeout=None, messages=HI, **options):
    """The reply or the error. The last answer is repeated."""
    server.requests.clear()
    server.respond = lambda request: answers[min(request.number, len(answers) - 1)]
    pool = Pool(os.environ, folder, None, 1, timeout)
    try:
        return asyncio.run(
            pool.complete(endpoint or Endpoint("litellm"), Request(model, messages, **options))
        )
    except CallError as error:
        return error


def suite(**keys):
    server.requests.clear()
    cases = [{"input": f"Hi {number}"} for number in range(5)]
    usual = {"model": f"litellm:{BEDROCK}", "expect": [{"type": "contains", "value": "Hi"}], "concurrency": 1}
    return Suite("s", folder=folder, cases=cases, **usual | keys)


def a_suite_is_signed_priced_capped_and_replayed():
    server.respond = lambda request: converse()
    keys = {"prompt": "Be brief.", "max_tokens": 200, "headers": {"x-a": "$GATE"}, "extra_body": {"top_k": 3}}
    run, sent = suite(**keys).run(record=True), server.requests[0]
    assert run.passed and sent.path.endswith("v1%3A0/converse")
    assert (
        "Credential=AKIADUMMY/" in sent.headers["authorization"] and sent.headers["x-a"] == os.environ["GATE"]
    )
    assert sent.body == {
        "messages": [{"role": "user", "content": [{"text": "Hi 0"}]}],
        "system": [{"text": "Be brief."}],
        "inferenceConfig": {"maxTokens": 200},
        "additionalModelRequestFields": {"top_k": 3},
    }
    price = sys.modules["litellm"].model_cost[BEDROCK.removeprefix("bedrock/")]
    counts = {"input_cost_per_token": 600, "cache_read_input_token_cost": 400, "output_cost_per_token": 100}
    assert run.cost == pytest.approx(5 * sum(price[name] * count for name, count in counts.items()))
    assert suite(**keys).run(replay=True).passed and not server.requests
    with pytest.raises(BudgetError):
        suite(**keys).run(max_cost=0.0001)
    with pytest.raises((BudgetError, SuiteError), match="no known price"):
        suite(model="litellm:hosted_vllm/llama-3", base_url=server.url).run(max_cost=1)
    with pytest.raises(SuiteError, match="knows no vendor"):
        suite(model="litellm:nobody/m").run()
    assert not server.requests


def a_judge_stays_in_the_suites_region():
    server.respond = lambda request: converse({"text": '{"pass": true}'})
    judge = {"type": "llm_judge", "criteria": "Kind"}
    assert suite(expect=[judge], extra_body={"aws_region_name": "eu-central-1", "top_k": 3}).run().passed
    assert {request.headers["authorization"].split("/")[2] for request in server.requests} == {"eu-central-1"}
    assert ["top_k" in str(request.body) for request in server.requests] == [True, False] * 5


def tools_schemas_and_files_take_bedrocks_shape():
    thought = {"reasoningContent": {"reasoningText": {"text": "Hmm.", "signature": "signed"}}}
    use = {"toolUse": {"toolUseId": "t1", "name": "weather", "input": {"city": "Oslo"}}}
    reply = call(converse(thought, use, stop="tool_use"), tools=[TOOL], reasoning_effort="low")
    assert server.requests[0].body["toolConfig"]["tools"][0]["toolSpec"]["name"] == "weather"
    assert (reply.stop, reply.thinking, reply.usage) == ("complete", "Hmm.", Usage(1000, 100, 400))
    assert reply.tool_calls == (ToolCall("weather", {"city": "Oslo"}, "t1"),)
    said = Message("assistant", "", reply.tool_calls, reply.echo)
    turns = (*HI, said, Message.of("tool", ToolResult("t1", "weather", "Rain")))
    call(converse(), messages=turns, tools=[TOOL], reasoning_effort="low")
    _, assistant, result = server.requests[0].body["messages"]
    assert assistant["content"] == [thought, use]
    assert result["content"] == [{"toolResult": {"toolUseId": "t1", "content": [{"text": "Rain"}]}}]

    files = File("a", "image/png", data=b"PNG"), File("b", "application/pdf", "bill.pdf", b"PDF")
    shown = (Message.of("user", *files, Text("Where?")),)
    reply = call(converse({"text": '{"city": "Oslo"}'}), messages=shown, response_schema=SCHEMA)
    image, document, _ = server.requests[0].body["messages"][0]["content"]
    assert image == {"image": {"format": "png", "source": {"bytes": "UE5H"}}}
    assert (document["document"]["format"], document["document"]["source"]) == ("pdf", {"bytes": "UERG"})
    assert (
        "city" in json.dumps(server.requests[0].body["outputConfig"]) and reply.content == '{"city": "Oslo"}'
    )


def only_a_proper_end_is_complete():
    stops = {
        "max_tokens": "truncated",
        "malformed_model_output": "truncated",
        "guardrail_intervened": "blocked",
    }
    assert {word: call(converse(stop=word)).stop for word in stops} == stops
    gateway = Endpoint("litellm", server.url)
    for model in ("gemini/gemini-3.8-flash", "openai/m", "anthropic/claude-haiku-5-5"):
        assert call("Hi", model=model, endpoint=gateway).stop == "complete"
        assert call(Answer("Hi", "MALFORMED_RESPONSE"), model=model, endpoint=gateway).stop == "truncated"
    assert call(Answer("Hi", usage=None), model="hosted_vllm/llama-3", endpoint=gateway).usage is None


def retries_and_errors_are_ours():
    def failure(status, words="Its words"):
        return Answer(status=status, body={"message": words}, headers={"Retry-After": "0"})

    faults = failure(429), failure(500), Answer(reset=True), Answer(body="<html>")
    assert call(*faults, converse()).content == "Hi" and len(server.requests) == 5
    assert "HTTP 503: Its words" in str(call(failure(503))) and len(server.requests) == retries.ATTEMPTS
    for refused in (failure(401), failure(403, "The security token included in the request is invalid.")):
        assert call(refused).fatal and len(server.requests) == 1
    assert "No reply" in str(call(Answer(hang=True), timeout=0.3))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert call("", endpoint=Endpoint("litellm", f"http://127.0.0.1:{closed.getsockname()[1]}")).fatal
    server.respond = lambda request: failure(400, "`temperature` is deprecated for this model.")
    assert suite(temperature=0).run().counts["error"] == 5 and len(server.requests) == 1
    assert "does not support parameters: ['seed']" in str(call("", seed=1)) and not server.requests


def a_vendors_key_goes_to_no_other_address():
    for model in ("openai/m", "anthropic/claude-haiku-5-5", "gemini/gemini-3.8-flash", "groq/m"):
        call("Hi", model=model, endpoint=Endpoint("litellm", server.url))
        assert server.key not in repr(server.requests[0])
        for keys in ({"api_key_env": "GATE"}, {"headers": (("authorization", "Bearer $GATE"),)}):
            call("Hi", model=model, endpoint=Endpoint("litellm", server.url, **keys))
            assert server.requests[0].key == os.environ["GATE"], (model, keys)


sys.addaudithook(watch)
retries.FIRST_DELAY = 0.002
with ModelServer() as server:
    for name in [name for name in os.environ if name.startswith(("AWS_", "LITELLM_"))]:
        del os.environ[name]
    os.environ |= server.env | {
        "AWS_BEDROCK_RUNTIME_ENDPOINT": server.url,
        "AWS_ACCESS_KEY_ID": "AKIADUMMY",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret-1",
        "AWS_REGION_NAME": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(folder / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(folder / "none"),
        "GROQ_API_KEY": server.key,
        "GATE": "q7Zp-41xk-Vb09-tt",
    }
    a_suite_is_signed_priced_capped_and_replayed()
    a_judge_stays_in_the_suites_region()
    tools_schemas_and_files_take_bedrocks_shape()
    only_a_proper_end_is_complete()
    retries_and_errors_are_ours()
    a_vendors_key_goes_to_no_other_address()
print("elsewhere:", elsewhere)
