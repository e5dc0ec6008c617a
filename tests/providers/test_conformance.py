"""Each adapter and the vendor's own SDK talk to one server, and must send and understand the same."""

import json
import re

import anthropic
import msgspec
import openai
import pydantic
import pytest
from genai_prices import extract_usage
from google import genai
from google.genai import errors as genai_errors

from tests.support.model_server import Answer
from vibenb.errors import CallError
from vibenb.providers.base import File, Message, Text, ToolCall, ToolResult, Usage

MODELS = {
    "openai": "gpt-6-luna",
    "responses": "gpt-5.5-pro",
    "anthropic": "claude-haiku-5-5",
    "google": "gemini-3.8-flash",
}
TURNS = [
    {"role": "user", "content": "Héllo 👋"},
    {"role": "assistant", "content": "Yes?"},
    {"role": "user", "content": "Weather?"},
]
SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
TOOL = {"name": "weather", "description": "Look it up", "parameters": SCHEMA}
HI = [{"role": "user", "content": "Hi"}]


@pytest.fixture(autouse=True)
def default_reply(server):
    server.respond = lambda request: "Fine"


@pytest.fixture(scope="module")
def sdk(lasting_server):
    server = lasting_server
    options = {"base_url": server.url, "client_args": {"trust_env": False}}
    with (
        openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.key, max_retries=0) as first,
        anthropic.Anthropic(base_url=server.url, api_key=server.key, max_retries=0) as second,
        genai.Client(api_key=server.key, http_options=options) as third,
    ):

        def google(**options):
            config = {"automatic_function_calling": {"disable": True}, **options.pop("config", {})}
            return third.models.generate_content(config=config, **options)

        creators = {
            "openai": (first.chat.completions.create, {"messages": HI}),
            "responses": (first.responses.create, {"input": HI, "store": False}),
            "anthropic": (second.messages.create, {"messages": HI, "max_tokens": 8192}),
            "google": (google, {"contents": "Hi"}),
        }
        yield lambda api, **options: creators[api][0](**{"model": MODELS[api], **creators[api][1], **options})


def assert_same_request(server):
    ours, theirs = server.requests
    assert (ours.path, ours.key) == (theirs.path, theirs.key)
    assert ours.headers.get("anthropic-version") == theirs.headers.get("anthropic-version")
    assert ours.body == (as_documented(theirs.body) if ours.api == "google" else theirs.body)


def as_documented(value):
    """Google's SDK writes some keys in snake case, an empty config, and a role for the system prompt."""
    if isinstance(value, list):
        return [as_documented(item) for item in value]
    if not isinstance(value, dict):
        return value
    value.get("systemInstruction", {}).pop("role", None)
    return {re.sub("_(.)", lambda m: m[1].upper(), k): as_documented(v) for k, v in value.items() if v != {}}


@pytest.fixture
def full(call):
    turns = tuple(Message(**turn) for turn in TURNS)
    shared = {"system": "Be brief.", "max_tokens": 50, "response_schema": SCHEMA, "tools": [TOOL]}
    return lambda api, **options: call(
        MODELS[api], messages=turns, tool_choice="weather", **shared, **options
    )


@pytest.mark.parametrize("api", MODELS)
def test_a_plain_request_sends_nothing_that_was_not_set(api, server, call, sdk):
    call(MODELS[api])
    sdk(api)
    assert server.requests[0].api == api
    assert_same_request(server)


def test_chat_request_with_every_option(server, full, sdk):
    options = {"temperature": 0, "top_p": 0.5, "seed": 0, "stop": ["END"], "reasoning_effort": "none"}
    full("openai", **options)
    sdk(
        "openai",
        messages=[{"role": "system", "content": "Be brief."}, *TURNS],
        max_completion_tokens=50,
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "response", "schema": SCHEMA, "strict": True},
        },
        tools=[{"type": "function", "function": TOOL}],
        tool_choice={"type": "function", "function": {"name": "weather"}},
        **options,
    )
    assert_same_request(server)


def test_responses_request_with_every_option(server, full, sdk):
    full("responses", reasoning_effort="low")
    sdk(
        "responses",
        instructions="Be brief.",
        input=TURNS,
        max_output_tokens=50,
        include=["reasoning.encrypted_content"],
        reasoning={"effort": "low"},
        text={"format": {"type": "json_schema", "name": "response", "schema": SCHEMA, "strict": True}},
        tools=[{"type": "function", "strict": False, **TOOL}],
        tool_choice={"type": "function", "name": "weather"},
    )
    assert_same_request(server)


def test_anthropic_request_with_every_option(server, full, sdk):
    full("anthropic", reasoning_effort="low", stop=["END"])
    sdk(
        "anthropic",
        system="Be brief.",
        messages=TURNS,
        max_tokens=50,
        stop_sequences=["END"],
        output_config={"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
        tools=[{"name": "weather", "description": "Look it up", "input_schema": SCHEMA}],
        tool_choice={"type": "tool", "name": "weather"},
    )
    assert_same_request(server)


def test_anthropic_schema_is_reduced_as_the_sdk_does(server, call):
    tags = {"type": "array", "items": {"type": "string", "format": "email", "maxLength": 9}, "minItems": 2}
    score = {"type": "integer", "description": "Score", "minimum": 1, "maximum": 10}
    schema = {"type": "object", "properties": {"tags": tags, "minimum": score}, "required": ["tags"]}
    call(MODELS["anthropic"], response_schema=schema)
    assert server.requests[0].body["output_config"]["format"]["schema"] == anthropic.transform_schema(schema)


def test_google_request_with_every_option(server, full, sdk):
    full("google", temperature=0, top_p=0.5, seed=1, stop=["END"], reasoning_effort="low")
    declaration = {"name": "weather", "description": "Look it up", "parameters_json_schema": SCHEMA}
    sdk(
        "google",
        contents=[
            {"role": turn["role"].replace("assistant", "model"), "parts": [{"text": turn["content"]}]}
            for turn in TURNS
        ],
        config={
            "system_instruction": "Be brief.",
            "max_output_tokens": 50,
            "temperature": 0,
            "top_p": 0.5,
            "seed": 1,
            "stop_sequences": ["END"],
            "thinking_config": {"thinking_level": "LOW"},
            "response_mime_type": "application/json",
            "response_json_schema": SCHEMA,
            "tools": [{"function_declarations": [declaration]}],
            "tool_config": {
                "function_calling_config": {"mode": "ANY", "allowed_function_names": ["weather"]}
            },
        },
    )
    assert_same_request(server)


def read(api, reply):
    """The text, stop reason and tool names, as the SDK reads them."""
    if api == "openai":
        message = reply.choices[0].message
        tools = [call.function.name for call in message.tool_calls or ()]
        return message.content or message.refusal, reply.choices[0].finish_reason, tools
    if api == "responses":
        reason = reply.incomplete_details.reason if reply.incomplete_details else reply.status
        tools = [item.name for item in reply.output if item.type == "function_call"]
        return reply.output_text or reply.output[1].content[0].refusal, reason, tools
    if api == "anthropic":
        text = "".join(block.text for block in reply.content if block.type == "text")
        return text, reply.stop_reason, [block.name for block in reply.content if block.type == "tool_use"]
    return (
        reply.text,
        reply.candidates[0].finish_reason.value,
        [call.name for call in reply.function_calls or ()],
    )


STOPS = {
    "openai": {"complete": "stop tool_calls", "truncated": "length", "blocked": "content_filter"},
    "responses": {"truncated": "max_output_tokens max_messages", "blocked": "content_filter"},
    "anthropic": {
        "complete": "end_turn stop_sequence tool_use",
        "truncated": "max_tokens model_context_window_exceeded pause_turn schema_enforcement_failed",
        "refused": "refusal",
    },
    "google": {
        "complete": "STOP",
        "truncated": "MAX_TOKENS MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL OTHER",
        "blocked": "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII LANGUAGE IMAGE_SAFETY",
    },
}


@pytest.mark.parametrize(
    ("api", "word", "stop"),
    [(api, word, stop) for api in STOPS for stop, words in STOPS[api].items() for word in words.split()],
)
def test_stop_reasons(api, word, stop, server, call, sdk):
    server.respond = lambda request: Answer("Ünï 👋", stop=word)
    reply = call(MODELS[api])
    assert read(api, sdk(api)) == (reply.content, word, [])
    assert (reply.stop, bool(reply.detail), reply.usage) == (stop, stop != "complete", Usage(10, 5))


@pytest.mark.parametrize("api", ["openai", "responses"])
def test_a_refusal_keeps_its_words(api, server, call, sdk):
    server.respond = lambda request: Answer("I won't.", stop="refused")
    reply = call(MODELS[api])
    assert (reply.stop, reply.content) == ("refused", read(api, sdk(api))[0])


@pytest.mark.parametrize("api", MODELS)
def test_tool_calls_and_usage(api, server, call, sdk):
    server.respond = lambda request: Answer(
        "On it", tool_calls=[("weather", {"city": "Oslo"})], usage=(100, 7, 60)
    )
    reply, theirs = call(MODELS[api]), sdk(api)
    assert read(api, theirs)[::2] == (reply.content, ["weather"])
    assert (reply.stop, reply.tool_calls) == (
        "complete",
        (ToolCall("weather", {"city": "Oslo"}, "" if api == "google" else "weather"),),
    )
    provider, flavor = {"openai": ("openai", "chat"), "responses": ("openai", "responses")}.get(
        api, (api, "default")
    )
    raw = theirs.model_dump(mode="json", by_alias=True, exclude_none=True)
    usage = extract_usage(raw, provider_id=provider, api_flavor=flavor).usage
    assert (
        reply.usage
        == Usage(usage.input_tokens, usage.output_tokens, usage.cache_read_tokens)
        == Usage(100, 7, 60)
    )


def test_gemini_blocked_prompt(server, call, sdk):
    server.respond = lambda request: Answer(body={"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})
    reply = call(MODELS["google"])
    assert reply.stop == "blocked"
    assert sdk("google").prompt_feedback.block_reason.value in reply.detail


def test_gemini_cap_spent_on_thinking(server, call, sdk):
    usage = {"promptTokenCount": 9, "thoughtsTokenCount": 512}
    body = {
        "candidates": [{"content": {"role": "model"}, "finishReason": "MAX_TOKENS"}],
        "usageMetadata": usage,
    }
    server.respond = lambda request: Answer(body=body)
    reply = call(MODELS["google"], max_tokens=512)
    assert not sdk("google").text
    assert (reply.content, reply.stop, reply.usage) == ("", "truncated", Usage(9, 512))


@pytest.mark.parametrize("api", MODELS)
@pytest.mark.parametrize(
    "status", [400, 401, 402, 403, 404, 408, 409, 413, 422, 429, 500, 502, 503, 504, 529]
)
def test_errors(api, status, server, call, sdk):
    server.respond = lambda request: Answer("It went wrong", status=status, headers={"Retry-After": "0"})
    error = call(MODELS[api])
    retried = len(server.requests) > 1
    with pytest.raises((openai.APIStatusError, anthropic.APIStatusError, genai_errors.APIError)) as theirs:
        sdk(api)
    assert "It went wrong" in str(theirs.value)
    assert isinstance(error, CallError)
    assert f"HTTP {theirs.value.response.status_code}: It went wrong" in str(error)
    assert (retried, error.fatal) == (status in (408, 409, 429) or status >= 500, status in (401, 402))


IMAGE, DOCUMENT = File("a", "image/png", data=b"PNG"), File("b", "application/pdf", "bill.pdf", b"PDF")
WITH_PARTS = (
    Message.of("user", IMAGE, DOCUMENT, Text("Where?")),
    Message.of("assistant", Text("Wait."), ToolCall("weather", {"city": "Oslo"}, "c1")),
    Message.of("tool", ToolResult("c1", "weather", "Rain")),
)
PNG, PDF, OSLO = "data:image/png;base64,UE5H", "data:application/pdf;base64,UERG", '{"city": "Oslo"}'


def test_parts_in_chat(server, call, sdk):
    call(MODELS["openai"], messages=WITH_PARTS)
    content = [
        {"type": "image_url", "image_url": {"url": PNG}},
        {"type": "file", "file": {"filename": "bill.pdf", "file_data": PDF}},
        {"type": "text", "text": "Where?"},
    ]
    asked = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": OSLO}}
    messages = [
        {"role": "user", "content": content},
        {"role": "assistant", "content": "Wait.", "tool_calls": [asked]},
        {"role": "tool", "tool_call_id": "c1", "content": "Rain"},
    ]
    sdk("openai", messages=typed(openai.types.chat.ChatCompletionMessageParam, messages))
    assert_same_request(server)


def test_parts_in_responses(server, call, sdk):
    call(MODELS["responses"], messages=WITH_PARTS)
    content = [
        {"type": "input_image", "image_url": PNG, "detail": "auto"},
        {"type": "input_file", "filename": "bill.pdf", "file_data": PDF},
        {"type": "input_text", "text": "Where?"},
    ]
    items = [
        {"role": "user", "content": content},
        {"role": "assistant", "content": "Wait."},
        {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": OSLO},
        {"type": "function_call_output", "call_id": "c1", "output": "Rain"},
    ]
    sdk("responses", input=typed(openai.types.responses.ResponseInputItemParam, items))
    assert_same_request(server)


def test_parts_at_anthropic(server, call, sdk):
    call(MODELS["anthropic"], messages=WITH_PARTS)
    content = [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "UE5H"}},
        {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "UERG"}},
        {"type": "text", "text": "Where?"},
    ]
    asked = {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}}
    messages = [
        {"role": "user", "content": content},
        {"role": "assistant", "content": [{"type": "text", "text": "Wait."}, asked]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Rain"}]},
    ]
    sdk("anthropic", messages=typed(anthropic.types.MessageParam, messages))
    assert_same_request(server)


def test_parts_at_google(server, call, sdk):
    call(MODELS["google"], messages=WITH_PARTS)
    part = genai.types.Part
    files = [part.from_bytes(data=each.data, mime_type=each.media_type) for each in (IMAGE, DOCUMENT)]
    asked = part(function_call={"id": "c1", "name": "weather", "args": {"city": "Oslo"}})
    asked.thought_signature = b"skip_thought_signature_validator"
    answered = part(function_response={"id": "c1", "name": "weather", "response": {"output": "Rain"}})
    turns = [
        ("user", [*files, part(text="Where?")]),
        ("model", [part(text="Wait."), asked]),
        ("user", [answered]),
    ]
    sdk("google", contents=[genai.types.Content(role=role, parts=parts) for role, parts in turns])
    assert_same_request(server)


def typed(kind, values):
    """The values as the SDK's own type reads them: it refuses a wrong shape and drops an unknown key."""
    adapter = pydantic.TypeAdapter(list[kind])
    return json.loads(json.dumps(adapter.validate_python(values), default=list))


def test_a_message_of_text_alone_has_no_parts_and_so_keeps_its_key():
    assert msgspec.json.encode(Message.of("user", Text("Hi"))) == b'{"role":"user","content":"Hi"}'
