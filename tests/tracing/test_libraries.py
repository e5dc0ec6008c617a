"""Each library that users call models with: live, answered from the stored form, and refused."""

import asyncio
import gc
import inspect
import json

import pytest

from tests.support.vendors import ARGUMENTS, PIECES, SERVED, TEXT, Player, Recorder
from vibenb import Suite
from vibenb.providers.base import Usage
from vibenb.tracing import Refusal, listening, placeholder_keys

# The libraries warn of each other, and some leave their connections to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore")

KEY = "sk-test-4f9a8b7c6d5e"
MODEL = "gpt-6-luna"
HI = [{"role": "user", "content": "Hi"}]
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
CHAT = {"model": MODEL, "messages": HI, "tools": [{"type": "function", "function": {"name": "weather"}}]}
RESPONSES = {"model": MODEL, "input": "Hi", "tools": [{"type": "function", "name": "weather"}]}
MESSAGES = {
    "model": MODEL,
    "messages": HI,
    "max_tokens": 9,
    "tools": [{"name": "weather", "input_schema": SCHEMA}],
}
GEMINI = {
    "model": MODEL,
    "contents": "Hi",
    "config": {"tools": [{"function_declarations": [{"name": "weather"}]}]},
}
CONVERSE = {
    "modelId": MODEL,
    "messages": [{"role": "user", "content": [{"text": "Hi"}]}],
    "toolConfig": {"tools": [{"toolSpec": {"name": "weather", "inputSchema": {"json": SCHEMA}}}]},
}
CALLS = {}


@pytest.fixture(scope="module", autouse=True)
def _collect_what_they_left():
    yield
    gc.collect()


def speaks(api):
    """Each of these functions makes one call, and returns all that the library gave it."""
    return lambda function: CALLS.setdefault(function, api) and function


def run(function, url):
    result = function(url)
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def weather(city: str) -> str:
    """The weather in a city."""
    return f"Snow in {city}"


def openai_client(url, kind="OpenAI"):
    import openai

    return getattr(openai, kind)(base_url=f"{url}/v1", api_key=KEY)


@speaks("chat")
def openai_chat(url):
    return openai_client(url).chat.completions.create(**CHAT)


@speaks("chat")
def openai_chat_streamed(url):
    return list(openai_client(url).chat.completions.create(**CHAT, stream=True))


@speaks("chat")
async def openai_chat_async(url):
    async with openai_client(url, "AsyncOpenAI") as client:
        return await client.chat.completions.create(**CHAT)


@speaks("chat")
async def openai_chat_async_streamed(url):
    async with openai_client(url, "AsyncOpenAI") as client:
        return [chunk async for chunk in await client.chat.completions.create(**CHAT, stream=True)]


@speaks("chat")
def azure(url):
    import openai

    client = openai.AzureOpenAI(azure_endpoint=url, api_key=KEY, api_version="2024-10-21")
    return client.chat.completions.create(**CHAT)


@speaks("responses")
def openai_responses(url):
    return openai_client(url).responses.create(**RESPONSES)


@speaks("responses")
async def openai_responses_async_streamed(url):
    async with openai_client(url, "AsyncOpenAI") as client:
        return [event async for event in await client.responses.create(**RESPONSES, stream=True)]


def anthropic_client(url, kind="Anthropic"):
    import anthropic

    return getattr(anthropic, kind)(base_url=url, api_key=KEY)


@speaks("anthropic")
def anthropic_messages(url):
    return anthropic_client(url).messages.create(**MESSAGES)


@speaks("anthropic")
def anthropic_streamed(url):
    with anthropic_client(url).messages.stream(**MESSAGES) as stream:
        return list(stream.text_stream), stream.get_final_message()


@speaks("anthropic")
async def anthropic_async_streamed(url):
    async with anthropic_client(url, "AsyncAnthropic") as client:
        return [event async for event in await client.messages.create(**MESSAGES, stream=True)]


def google_client(url):
    from google import genai

    return genai.Client(api_key=KEY, vertexai=False, http_options={"base_url": url})


@speaks("gemini")
def google(url):
    with google_client(url) as client:
        return client.models.generate_content(**GEMINI).candidates


@speaks("gemini")
def google_streamed(url):
    with google_client(url) as client:
        return [chunk.candidates for chunk in client.models.generate_content_stream(**GEMINI)]


@speaks("gemini")
async def google_async(url):
    client = google_client(url)
    async with client.aio:
        return (await client.aio.models.generate_content(**GEMINI)).candidates


@speaks("gemini")
async def google_async_streamed(url):
    client = google_client(url)
    async with client.aio:
        return [chunk.candidates async for chunk in await client.aio.models.generate_content_stream(**GEMINI)]


def bedrock(url):
    import boto3

    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": KEY}
    return boto3.client("bedrock-runtime", "us-east-1", endpoint_url=url, **keys)


@speaks("converse")
def boto3_converse(url):
    return bedrock(url).converse(**CONVERSE)["output"]


@speaks("converse")
def boto3_streamed(url):
    return list(bedrock(url).converse_stream(**CONVERSE)["stream"])


def langchain_model(url):
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model=MODEL, base_url=f"{url}/v1", api_key=KEY, use_responses_api=False)
    return model.bind_tools([weather])


@speaks("chat")
def langchain(url):
    reply = langchain_model(url).invoke("Hi")
    return reply.content, reply.tool_calls, reply.usage_metadata


@speaks("chat")
async def langchain_async_streamed(url):
    return [(chunk.content, chunk.tool_call_chunks) async for chunk in langchain_model(url).astream("Hi")]


@speaks("anthropic")
def langchain_anthropic_streamed(url):
    from langchain_anthropic import ChatAnthropic

    model = ChatAnthropic(model=MODEL, base_url=url, api_key=KEY, max_tokens=9).bind_tools([weather])
    return [chunk.content for chunk in model.stream("Hi")]


def litellm_call(url, name, **options):
    import litellm

    options = CHAT | {"model": "hosted_vllm/gpt-6-luna", "api_base": f"{url}/v1", "api_key": KEY} | options
    return getattr(litellm, name)(**options)


@speaks("chat")
def litellm_sync(url):
    return litellm_call(url, "completion").choices


@speaks("chat")
def litellm_streamed(url):
    return [chunk.choices for chunk in litellm_call(url, "completion", stream=True)]


@speaks("chat")
async def litellm_async(url):
    """This one goes through httpx and then aiohttp."""
    return (await litellm_call(url, "acompletion")).choices


@speaks("chat")
async def litellm_async_streamed(url):
    return [chunk.choices async for chunk in await litellm_call(url, "acompletion", stream=True)]


def post(url, **options):
    import requests

    response = requests.post(f"{url}/v1/chat/completions?key={KEY}", json=CHAT | options, **options)
    if not response.ok:
        raise RuntimeError(response.text)
    return response


@speaks("chat")
def requests_plain(url):
    return post(url).json()


@speaks("chat")
def requests_streamed(url):
    lines = post(url, stream=True).iter_lines(decode_unicode=True)
    return [json.loads(line[6:]) for line in lines if line.startswith("data: {")]


@pytest.mark.parametrize("function", CALLS)
def test_a_call_is_heard_once_then_replayed_and_refused(function, vendors):
    with listening(recorder := Recorder()):
        live = run(function, vendors.url)
    (request,), (outcome,) = recorder.requests, recorder.outcomes
    call, reading = request.call, outcome.reading
    assert (call.api, call.model, call.streamed) == (CALLS[function], MODEL, "streamed" in function.__name__)
    assert call.messages == [{"role": "user", "parts": [{"type": "text", "text": "Hi"}]}]
    assert (outcome.ending, reading.text, reading.usage, reading.error) == (
        "complete",
        TEXT,
        Usage(11, 7),
        "",
    )
    assert reading.tool_calls == [{"id": "t1", "name": "weather", "arguments": ARGUMENTS}]
    assert reading.model == ("" if call.api == "converse" else SERVED)
    assert outcome.seconds > 0
    assert KEY not in repr((request, outcome)) and "cookie" not in repr(outcome)
    assert all(piece in repr(live) for piece in PIECES)

    with listening(player := Player(recorder)):
        assert run(function, vendors.url) == live
    assert (len(player.requests), player.outcomes) == (1, [])

    with (
        listening(refuser := Recorder(Refusal("The cap is spent"))),
        pytest.raises(Exception, match="cap is spent"),
    ):
        run(function, vendors.url)
    assert len(refuser.requests) == 1
    assert len(vendors.paths) == 1


def test_embeddings(vendors):
    def embed():
        return openai_client(vendors.url).embeddings.create(model="small", input=["a", "b"]).data[0].embedding

    with listening(recorder := Recorder()):
        assert embed() == [0.25, -0.5]
    with listening(Player(recorder)):
        assert embed() == [0.25, -0.5]
    assert [part["text"] for part in recorder.requests[0].call.messages[0]["parts"]] == ["a", "b"]
    assert (recorder.outcomes[0].reading.usage, len(vendors.paths)) == (Usage(11, 0), 1)


def langgraph_agent(url):
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    model, graph = langchain_model(url), StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([weather]))
    graph.add_edge(START, "model").add_edge("tools", "model").add_conditional_edges("model", tools_condition)
    return graph.compile()


def langgraph_sync(url):
    return langgraph_agent(url).invoke({"messages": HI})["messages"][-1].content


async def langgraph_async(url):
    return (await langgraph_agent(url).ainvoke({"messages": HI}))["messages"][-1].content


def pydantic_agent(url, kind):
    from pydantic_ai import Agent
    from pydantic_ai.models import openai
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(base_url=f"{url}/v1", api_key=KEY)
    return Agent(getattr(openai, kind)("local", provider=provider), tools=[weather])


async def pydantic_ai_responses(url):
    return (await pydantic_agent(url, "OpenAIResponsesModel").run("Hi")).output


async def pydantic_ai_streamed(url):
    async def watch(_context, events):
        async for _ in events:
            pass

    return (await pydantic_agent(url, "OpenAIChatModel").run("Hi", event_stream_handler=watch)).output


@pytest.mark.parametrize(
    "agent", [langgraph_sync, langgraph_async, pydantic_ai_responses, pydantic_ai_streamed]
)
def test_an_agent_with_a_tool_is_replayed_turn_by_turn(agent, vendors):
    with listening(recorder := Recorder()):
        assert run(agent, vendors.url) == TEXT
    assert [outcome.ending for outcome in recorder.outcomes] == ["complete", "complete"]
    call = {"type": "tool_call", "id": "t1", "name": "weather", "arguments": ARGUMENTS}
    assert recorder.requests[1].call.messages[1:] == [
        {"role": "assistant", "parts": [{"type": "text", "text": TEXT}, call]},
        {"role": "tool", "parts": [{"type": "tool_result", "id": "t1", "content": "Snow in Oslo"}]},
    ]
    with listening(player := Player(recorder)):
        assert run(agent, vendors.url) == TEXT
    assert (len(player.requests), len(vendors.paths)) == (2, 2)


def test_an_sdk_does_not_retry_a_refused_request_that_is_no_model_call(vendors):
    for ask in (openai_client(vendors.url).models.list, bedrock(vendors.url).list_async_invokes):
        with listening(refuser := Recorder(Refusal("Offline"))), pytest.raises(Exception, match="Offline"):
            ask()
        assert [request.call for request in refuser.requests] == [None]
    assert not vendors.paths


def test_an_error_that_quotes_the_key_is_stored_without_it(vendors):
    vendors.status = 401
    with listening(recorder := Recorder()), pytest.raises(Exception, match=KEY):
        openai_chat(vendors.url)
    assert recorder.outcomes[0].reading.error == "HTTP 401: Wrong key: Bearer ***"
    assert KEY not in repr(recorder.outcomes)


def test_clients_made_with_no_key_replay_what_was_recorded_with_one(vendors):
    import anthropic
    import boto3
    from google import genai

    with listening(recorder := Recorder()):
        live = [function(vendors.url) for function in (anthropic_messages, google, boto3_converse)]
    with placeholder_keys(), listening(Player(recorder)):
        claude = anthropic.Anthropic(base_url=vendors.url)
        gemini = genai.Client(http_options={"base_url": vendors.url})
        amazon = boto3.Session().client("bedrock-runtime", "us-east-1", endpoint_url=vendors.url)
        assert live == [
            claude.messages.create(**MESSAGES),
            gemini.models.generate_content(**GEMINI).candidates,
            amazon.converse(**CONVERSE)["output"],
        ]
    assert len(vendors.paths) == 3


def test_every_library_through_the_runner_live_and_replayed(vendors, project):
    agents = [langgraph_sync, langgraph_async, pydantic_ai_responses, pydantic_ai_streamed]
    functions = {each.__name__: each for each in [*CALLS, *agents]}
    suite = Suite(
        "libraries",
        folder=project.folder,
        function=lambda ctx: repr(run(functions[ctx.case_id], vendors.url)),
        cases=[{"id": name} for name in functions],
        expect=[{"type": "contains", "value": PIECES[0]}],
        prices={model: {"input": 0, "output": 1000} for model in (MODEL, "local")},
        concurrency=1,  # Some of the libraries cannot be imported from two threads at once.
    )
    calls = len(CALLS) + 2 * len(agents)
    live, replayed = suite.run(record=True, max_cost=1000), suite.run(replay=True)
    assert (live.passed, replayed.passed, len(vendors.paths)) == (True, True, calls)
    assert (live.cost, replayed.cost) == (pytest.approx(0.007 * calls), 0)
    for name in functions:
        assert live.trace(name)["tool_calls"] == [{"name": "weather", "arguments": ARGUMENTS}]
        assert replayed.trace(name)["calls"] == live.trace(name)["calls"]
    assert not any(KEY.encode() in content for content in project.files().values())
