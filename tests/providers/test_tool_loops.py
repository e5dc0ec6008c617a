"""In a loop of tools, each vendor is sent back what its own SDK sends: signatures and reasoning too."""

import anthropic
import openai
import pytest
from google import genai

import vibenb
from tests.support.model_server import Answer

CITIES = ("Oslo", "Rome")
ASKED = {"role": "user", "content": "Weather?"}
CHAT_CALLS = [
    {"id": city, "type": "function", "function": {"name": "weather", "arguments": f'{{"city": "{city}"}}'}}
    for city in CITIES
]
FIRST = {
    "openai": {
        "choices": [
            {"finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": CHAT_CALLS}}
        ]
    },
    "responses": {
        "status": "completed",
        "output": [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"},
            *({"type": "function_call", "id": "fc", "call_id": c["id"], **c["function"]} for c in CHAT_CALLS),
        ],
    },
    "anthropic": {
        "stop_reason": "tool_use",
        "content": [
            {"type": "thinking", "thinking": "Look it up.", "signature": "c2lnbmVk"},
            {"type": "redacted_thinking", "data": "aGlkZGVu"},
            *(
                {"type": "tool_use", "id": city, "name": "weather", "input": {"city": city}}
                for city in CITIES
            ),
        ],
    },
    "google": {
        "candidates": [
            {
                "finishReason": "STOP",
                "content": {
                    "role": "model",
                    "parts": [
                        {
                            "functionCall": {"name": "weather", "args": {"city": "Oslo"}},
                            "thoughtSignature": "c2lnbmVk",
                        },
                        {"functionCall": {"name": "weather", "args": {"city": "Rome"}}},
                    ],
                },
            }
        ]
    },
}


def weather(city):
    return f"Rain in {city}"


def chat(server, model):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.key) as client:
        said = client.chat.completions.create(model=model, messages=[ASKED]).choices[0].message
        results = [{"role": "tool", "tool_call_id": c.id, "content": weather(c.id)} for c in said.tool_calls]
        client.chat.completions.create(model=model, messages=[ASKED, said, *results])


def responses(server, model):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.key) as client:
        said = client.responses.create(model=model, input=[ASKED]).output
        results = [
            {"type": "function_call_output", "call_id": c.call_id, "output": weather(c.call_id)}
            for c in said[1:]
        ]
        client.responses.create(model=model, input=[ASKED, *said, *results])


def claude(server, model):
    with anthropic.Anthropic(base_url=server.url, api_key=server.key) as client:
        said = client.messages.create(model=model, max_tokens=99, messages=[ASKED]).content
        results = [{"type": "tool_result", "tool_use_id": c.id, "content": weather(c.id)} for c in said[2:]]
        turns = [ASKED, {"role": "assistant", "content": said}, {"role": "user", "content": results}]
        client.messages.create(model=model, max_tokens=99, messages=turns)


def gemini(server, model):
    options = {"base_url": server.url, "client_args": {"trust_env": False}}
    with genai.Client(api_key=server.key, http_options=options) as client:
        talk = client.chats.create(model=model)
        result = genai.types.Part.from_function_response
        calls = talk.send_message(ASKED["content"]).function_calls
        talk.send_message([result(name=c.name, response={"output": weather(**c.args)}) for c in calls])


@pytest.mark.parametrize(
    ("name", "sdk", "key"),
    [
        ("gpt-4o", chat, "messages"),
        ("gpt-5.5-pro", responses, "input"),
        ("claude-haiku-5-5", claude, "messages"),
        ("gemini-3.8-flash", gemini, "contents"),
    ],
)
def test_the_second_call_is_the_sdks_also_after_a_reused_first(tmp_path, model, name, sdk, key):
    def respond(request):
        if len(request.messages) == 1:
            return Answer(body=FIRST[request.api])
        return Answer(status=400) if request.number == 1 else "Wet"

    model.respond = respond
    suite = vibenb.Suite(
        "s",
        folder=tmp_path,
        model=name,
        tools=[{"name": "weather"}],
        tool_results={"weather": weather},
        cases=[{"input": ASKED["content"], "expected": "Wet"}],
    )
    assert [suite.run(fresh=False).exit_code for _ in range(2)] == [3, 0]
    sdk(model, name)
    _, fresh, after_reuse, _, theirs = (request.body[key] for request in model.requests)
    assert fresh == after_reuse == theirs
