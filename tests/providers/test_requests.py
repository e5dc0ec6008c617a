"""Which provider, API and fields a request gets."""

import pytest

from tests.support.model_server import Answer
from vibenb.errors import UsageError
from vibenb.providers.base import Endpoint, Message, ToolCall
from vibenb.providers.choose import choose, parse_target
from vibenb.spec.resolved import ModelChoice


@pytest.mark.parametrize(
    ("target", "provider", "model"),
    [
        ("gpt-6-luna", "openai", "gpt-6-luna"),
        (" claude-haiku-5-5 ", "anthropic", "claude-haiku-5-5"),
        ("gemini-3.8-flash", "google", "gemini-3.8-flash"),
        ("openai:claude-haiku-5-5", "openai", "claude-haiku-5-5"),
        ("llama3:8b", "openai", "llama3:8b"),
        ("ollama:llama3:8b", "ollama", "llama3:8b"),
        ("ft:gpt-4o:acme::1", "openai", "ft:gpt-4o:acme::1"),
        ("./my.py:big:2", "./my.py", "big:2"),
        ("C:\\work\\my.py:big", "C:\\work\\my.py", "big"),
    ],
)
def test_targets(target, provider, model):
    assert choose(parse_target(target)) == (Endpoint(provider), model)


@pytest.mark.parametrize("target", ["", "openai:", "./my.py"])
def test_a_target_needs_a_model(target):
    with pytest.raises(UsageError, match="names no model"):
        parse_target(target)


@pytest.mark.parametrize(
    ("choice", "provider", "model"),
    [
        (ModelChoice("claude-x", base_url="http://127.0.0.1:1"), "openai", "claude-x"),
        (ModelChoice("anthropic:m", base_url="http://127.0.0.1:1"), "anthropic", "m"),
        (ModelChoice("a/b", base_url="https://openrouter.ai/api/v1"), "openrouter", "a/b"),
        (ModelChoice("claude-x", "ollama"), "ollama", "claude-x"),
        (ModelChoice("openai:m", "openai"), "openai", "m"),
        (ModelChoice("google:m", "openai"), "openai", "google:m"),
    ],
)
def test_a_stated_provider_or_address_wins_over_the_name(choice, provider, model):
    assert choose(choice) == (Endpoint(provider, choice.base_url), model)


def test_tools_go_to_the_responses_api_while_the_model_reasons(server, call):
    call("gpt-6-luna", tools=[{"name": "f"}])
    call("gpt-6-luna", tools=[{"name": "f"}], reasoning_effort="none")
    call("llama3", tools=[{"name": "f"}])
    assert [request.api for request in server.requests] == ["responses", "openai", "openai"]


def test_a_self_hosted_server_gets_the_cap_that_it_reads(server, call):
    call("gpt-6-luna", Endpoint("ollama", server.url), max_tokens=9)
    assert (server.requests[0].path, server.requests[0].body["max_tokens"]) == ("/v1/chat/completions", 9)


def test_a_refused_name_for_the_cap_is_swapped_once(server, call_all, make_pool):
    refusal = Answer("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", status=400)
    server.respond = lambda request: refusal if "max_tokens" in request.body else "Fine"
    replies = call_all("abc", pool=make_pool(concurrency=1), max_tokens=9)
    assert [reply.content for reply in replies] == ["Fine"] * 3
    assert [request.body.get("max_completion_tokens") for request in server.requests] == [None, 9, 9, 9]


def test_an_open_schema_is_not_sent_as_strict(server, call):
    call(response_schema={"type": "object", "properties": {"a": {"type": "string"}}})
    assert server.requests[0].body["response_format"]["json_schema"]["strict"] is False


def test_anthropic_gets_the_api_version_that_has_temperature(server, call):
    call("claude-sonnet-4-6", temperature=0)
    (request,) = server.requests
    assert (request.headers["anthropic-version"], request.body["temperature"]) == ("2023-06-01", 0)


@pytest.mark.parametrize("model", ["claude-haiku-5-5", "gemini-3.8-flash"])
def test_system_turns_are_folded_into_the_prompt(model, server, call):
    call(model, system="One", messages=(Message("system", "Two"), Message("user", "Hi")))
    assert (server.requests[0].system, len(server.requests[0].messages)) == ("One\n\nTwo", 1)


def test_openrouter_states_the_cost_and_broken_arguments_stay_text(server, call):
    message = {"content": None, "tool_calls": [{"function": {"name": "f", "arguments": '{"a": '}}]}
    body = {"choices": [{"message": message, "finish_reason": "tool_calls"}], "usage": {"cost": 0.25}}
    server.respond = lambda request: Answer(body=body)
    reply = call(endpoint=Endpoint("openrouter", server.url))
    assert (reply.cost, reply.tool_calls) == (0.25, (ToolCall("f", '{"a": '),))
