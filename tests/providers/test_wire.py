"""Reading other programs' model calls from their URLs and bodies."""

import base64
import hashlib
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import vendors
from vibenb.providers.base import Usage
from vibenb.providers.wire.captured.calls import recognise
from vibenb.providers.wire.captured.framing import AMAZON, SERVER_SENT, Event, write_amazon, write_server_sent
from vibenb.providers.wire.captured.replies import read_reply
from vibenb.providers.wire.captured.stored import StoredReply, store

HI = [{"role": "user", "content": "Hi"}]
CHAT = "/v1/chat/completions"
PNG = b"\x89PNG\xff\xfe\xfd?>"
DATA = base64.b64encode(PNG).decode()
URL = f"data:image/png;base64,{DATA}"
ARGS = {"a": 1}


def call(path, **body):
    return recognise("https://models.example", path, json.dumps(body).encode())


def streamed(events, media_type=SERVER_SENT):
    write = write_amazon if media_type == AMAZON else write_server_sent
    return store(200, media_type, b"".join(write(Event(*event)) for event in events))


@pytest.mark.parametrize(
    ("path", "body", "found"),
    [
        ("/openai/deployments/mine/chat/completions", {"messages": HI}, ("chat", "mine")),
        ("/v1beta/openai/chat/completions", {"model": "m", "messages": HI}, ("chat", "m")),
        (CHAT, {"messages": [{"role": "user", "content": "\ud83d"}], "top_p": float("nan")}, ("chat", "")),
        ("/model/arn%3Aaws%3Ax%2Fnova%3A0/converse", {"messages": []}, ("converse", "arn:aws:x/nova:0")),
        ("/model/claude/invoke", {"anthropic_version": "v", "messages": HI}, ("anthropic", "claude")),
        ("/v1/publishers/a/models/claude:rawPredict", {"anthropic_version": "v"}, ("anthropic", "claude")),
        ("/v1/projects/p/publishers/google/models/g:generateContent", {"contents": []}, ("gemini", "g")),
        ("/v1/models/e:batchEmbedContents", {"requests": []}, ("other", "e")),
        ("/v1/images/generations", {"model": "i", "prompt": "A cat"}, ("other", "i")),
        ("/api/chat", {"model": "llama", "messages": HI}, ("other", "llama")),
        ("/v1/messages", {"messages": ["a text for a phone"]}, None),
        ("/survey/responses", {"input": "Very good"}, None),
        ("/search", {"model": "m", "messages": HI}, None),
    ],
)
def test_what_is_a_model_call(path, body, found):
    made = call(path, **body)
    assert (made and (made.api, made.model)) == found
    assert made is None or made.identity()


CONVERSATIONS = {
    CHAT: {
        "messages": [
            {"role": "developer", "content": "Be kind"},
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": URL}}]},
            {
                "role": "assistant",
                "tool_calls": [{"id": "t", "function": {"name": "f", "arguments": '{"a": 1}'}}],
            },
            {"role": "tool", "tool_call_id": "t", "content": "done"},
        ]
    },
    "/v1/responses": {
        "instructions": "Be kind",
        "input": [
            {"role": "user", "content": [{"type": "input_file", "file_data": URL}]},
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "call_id": "t", "name": "f", "arguments": '{"a": 1}'},
            {"type": "function_call_output", "call_id": "t", "output": "done"},
        ],
    },
    "/v1/messages": {
        "system": [{"type": "text", "text": "Be kind"}],
        "messages": [
            {
                "role": "user",
                "content": [
                    {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}
                ],
            },
            {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "f", "input": ARGS}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "done"}]},
        ],
    },
    "/v1/models/m:generateContent": {
        "systemInstruction": {"parts": [{"text": "Be kind"}]},
        "contents": [
            {
                "parts": [
                    {
                        "inline_data": {
                            "mime_type": "image/png",
                            "data": base64.urlsafe_b64encode(PNG).decode(),
                        }
                    }
                ]
            },
            {"role": "model", "parts": [{"functionCall": {"id": "t", "name": "f", "args": ARGS}}]},
            {"role": "user", "parts": [{"functionResponse": {"id": "t", "name": "f", "response": "done"}}]},
        ],
    },
    "/model/m/converse": {
        "system": [{"text": "Be kind"}],
        "messages": [
            {"role": "user", "content": [{"image": {"format": "png", "source": {"bytes": DATA}}}]},
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "t", "name": "f", "input": ARGS}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "t", "content": [{"text": "done"}]}}]},
        ],
    },
}


@pytest.mark.parametrize("path", CONVERSATIONS)
def test_one_conversation_reads_the_same_in_each_api(path):
    made = call(path, model="m", seed=1, **CONVERSATIONS[path])
    file = {"type": "file", "digest": hashlib.sha256(PNG).hexdigest(), "media_type": "image/png"}
    assert made.messages == [
        {"role": "system", "parts": [{"type": "text", "text": "Be kind"}]},
        {"role": "user", "parts": [file]},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "t", "name": "f", "arguments": ARGS}]},
        {"role": "tool", "parts": [{"type": "tool_result", "id": "t", "content": "done"}]},
    ]
    assert made.settings == {"seed": 1}
    other_ids = json.loads(json.dumps(CONVERSATIONS[path]).replace('"t"', '"random"'))
    assert call(path, model="m", seed=1, **other_ids).identity() == made.identity()


def test_identity_sets_aside_only_what_the_model_does_not_see():
    def identity(rewrite=None, **more):
        return call(CHAT, **{"model": "m", "messages": HI} | more).identity(rewrite)

    def tool(**properties):
        return [{"type": "function", "name": "f", "parameters": {"type": "object", "properties": properties}}]

    same = identity(
        messages=[{"content": "Hi", "role": "user"}], stream=False, stop=None, user="u", api_key="k"
    )
    assert same == identity()
    changes = [
        {},
        {"model": "n"},
        {"stream": True},
        {"temperature": 0},
        {"tools": tool()},
        {"tools": tool(api_key={})},
    ]
    assert len({identity(**change) for change in changes}) == len(changes)
    dated = [[{"role": "user", "content": f"It is day {day}"}] for day in (1, 2)]
    assert len({identity(messages=each) for each in dated}) == 2
    assert len({identity(lambda text: text.rstrip("12"), messages=each) for each in dated}) == 1


def test_the_keys_of_a_vendors_tools_are_not_passed_on():
    mcp = {
        "type": "mcp",
        "server_url": "https://a:KEY@mcp.example/?k=KEY",
        "authorization": "KEY",
        "headers": ["KEY"],
    }
    source = {"parameters": {"authentication": {"key": "KEY"}}}
    assert "KEY" not in repr(call(CHAT, model="m", messages=HI, tools=[mcp], data_sources=[source]))


LEAVES = st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([1.0, "", "a", "é\n😀"])
KEYS = st.sampled_from(["a", "a/b", "~", "0", ""])
OBJECTS = st.dictionaries(
    KEYS, LEAVES | st.lists(LEAVES, max_size=2) | st.dictionaries(KEYS, LEAVES, max_size=2)
)
PAIRS = st.fixed_dictionaries(
    {"a": st.text(max_size=3), "b": st.lists(st.integers(0, 1), min_size=1, max_size=1)}
)
DATAS = OBJECTS | PAIRS | st.sampled_from(["[DONE]", "two\nlines"])


@given(
    st.lists(st.tuples(st.sampled_from(["x", "y"]), DATAS), min_size=1),
    st.sampled_from([SERVER_SENT, AMAZON]),
)
def test_a_stored_stream_gives_back_its_events(events, media_type):
    read = msgspec.json.decode(msgspec.json.encode(streamed(events, media_type)), type=StoredReply)
    assert json.dumps(store(200, media_type, b"".join(read.chunks())).events()) == json.dumps(events)


@pytest.mark.parametrize("content", [b"", b"<html>", PNG, b"null", b'{"cut": "of'])
def test_any_other_content_is_kept_as_it_is(content):
    reply = store(200, "application/json", content)
    assert reply.chunks() == [content]
    assert read_reply(call(CHAT, messages=HI), reply).error.startswith("not a model's reply")


def test_a_long_stream_is_stored_as_its_text():
    words = [f" word{number}" for number in range(500)]
    chunks = [{"id": "c", "obfuscation": word, "choices": [{"delta": {"content": word}}]} for word in words]
    text = msgspec.json.format(msgspec.json.encode(streamed(("", chunk) for chunk in chunks))).decode()
    assert "".join(words) in text
    assert text.count("\n") < 30 and len(text) < 1.5 * len("".join(words))


def test_a_failure_in_the_middle_of_a_stream():
    events = [
        *vendors.anthropic(False)[1][:3],
        ("error", {"type": "error", "error": {"message": "Overloaded"}}),
    ]
    reading = read_reply(call("/v1/messages", model="m", messages=HI), streamed(events))
    assert (reading.text, reading.error, reading.usage) == ("Hello", "Overloaded", None)
    events = [*vendors.converse(False)[1][:2], ("exception:throttlingException", {"message": "Slow down"})]
    reading = read_reply(call("/model/m/converse-stream"), streamed(events, AMAZON))
    assert (reading.text, reading.error, reading.usage) == ("Hello", "Slow down", None)


def test_other_ways_to_stream():
    listed = store(
        200, "application/json", json.dumps([data for _, data in vendors.gemini(False)[1]]).encode()
    )
    wrapped = [
        ("chunk", {"bytes": base64.b64encode(json.dumps(x).encode()).decode()})
        for _, x in vendors.anthropic(False)[1]
    ]
    for reading in (
        read_reply(call("/v1/models/m:streamGenerateContent", contents=[]), listed),
        read_reply(
            call("/model/m/invoke-with-response-stream", anthropic_version="v"), streamed(wrapped, AMAZON)
        ),
    ):
        assert (reading.text, reading.usage) == (vendors.TEXT, Usage(11, 7))
