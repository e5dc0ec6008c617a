"""Schemas, thinking and Azure's routes, held to what the vendors' SDKs send."""

import datetime as dt
import enum
from typing import Literal

import anthropic
import openai
import pytest
from google import genai
from pydantic import AnyUrl, BaseModel, ConfigDict, Field, TypeAdapter

from tests.support.model_server import Answer
from vibenb import Suite
from vibenb.providers.base import Endpoint, Usage
from vibenb.providers.choose import choose
from vibenb.providers.pool import DEFAULT_TIMEOUT
from vibenb.providers.prices import Prices
from vibenb.spec.resolved import ModelChoice

HI = [{"role": "user", "content": "Hi"}]


@pytest.fixture(autouse=True)
def default_reply(server):
    server.respond = lambda request: ""


@pytest.fixture(scope="module")
def sdk(lasting_server):
    server = lasting_server
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.key, max_retries=0) as client:
        yield client


class Currency(enum.Enum):
    EUR = "EUR"
    USD = "USD"


class Line(BaseModel):
    """One line."""

    kind: Literal["line"]
    amount: float = Field(ge=0)


class Note(BaseModel):
    kind: Literal["note"]
    text: str = "none"


class Invoice(BaseModel):
    due: dt.date | None = None
    currency: Currency = Field(description="As printed")
    first: Line = Field(description="The first line")
    last: Line | None = None
    rest: list[Line] = Field(default_factory=list)
    either: Line | Note = Field(discriminator="kind")


class Tree(BaseModel):
    name: str
    children: list["Tree"] = []


class Scores(BaseModel):
    by_name: dict[str, float]


class Link(BaseModel):
    model_config = ConfigDict(extra="forbid")
    url: AnyUrl


class Loose(BaseModel):
    things: list


@pytest.mark.parametrize("kind", [Line, Invoice, Tree])
def test_a_pydantic_model_goes_as_parse_sends_it(kind, server, call, sdk):
    server.respond = lambda request: Answer("No", stop="refused")
    schema = kind.model_json_schema()
    call("gpt-6-luna", response_schema=schema)
    sdk.chat.completions.parse(model="gpt-6-luna", messages=HI, response_format=kind)
    call("gpt-6-luna", Endpoint("openai", api="responses"), response_schema=schema)
    sdk.responses.parse(model="gpt-6-luna", input=HI, text_format=kind, store=False)
    ours, theirs, *responses = (request.body for request in server.requests)
    assert theirs.pop("stream") is False and ours == theirs and responses[0] == responses[1]
    assert schema == kind.model_json_schema()


def closed(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    "schema",
    [
        *(kind.model_json_schema() for kind in (Scores, Link, Loose)),
        closed(a={"type": "string", "pattern": "^(?!x)"}),
        closed(a={"type": "string"}, b={"$ref": "#/properties/a"}),
        closed(a={"type": "string"}) | {"title": "Mine", "required": []},
        {"type": "array", "items": {"type": "string"}},
    ],
)
def test_a_schema_that_strict_mode_refuses_goes_as_it_is(schema, server, call):
    call(response_schema=schema)
    sent = server.requests[0].body["response_format"]["json_schema"]
    assert (sent["strict"], sent["schema"]) == (False, schema)


def test_a_written_reference_keeps_no_key_beside_it(server, call):
    node = closed(next={"$ref": "#/$defs/node", "description": "After"})
    call(
        response_schema=closed(a={"$ref": "#/$defs/node", "description": "First"}) | {"$defs": {"node": node}}
    )
    sent = server.requests[0].body["response_format"]["json_schema"]
    inner = {"description": "After", "anyOf": [{"$ref": "#/$defs/node"}]}
    assert sent["strict"] and sent["schema"]["properties"]["a"] == closed(next=inner) | {
        "description": "First"
    }


@pytest.mark.parametrize("schema", [Scores.model_json_schema(), closed(by_name={"type": "object"})])
def test_anthropic_is_not_sent_an_object_that_could_only_be_empty(schema, server, call):
    assert "`by_name` is an object with keys of the model's choosing" in str(
        call("claude-x", response_schema=schema)
    )
    assert not server.requests


@pytest.mark.parametrize(
    ("model", "options", "api"),
    [
        ("gpt-5.4", {"tools": [{"name": "f"}]}, "openai"),
        ("gpt-5.4-mini", {"tools": [{"name": "f"}], "reasoning_effort": "low"}, "responses"),
        ("gpt-5.5", {"tools": [{"name": "f"}], "reasoning_effort": "low"}, "responses"),
        ("gpt-5.2", {"tools": [{"name": "f"}], "reasoning_effort": "low"}, "openai"),
        ("gpt-6-astra", {"reasoning_effort": "max"}, "responses"),
        ("gpt-6-astra", {"reasoning_effort": "xhigh", "temperature": 0}, "openai"),
        ("deepseek-v4", {"reasoning_effort": "max"}, "openai"),
        ("gpt-5.5-pro", {"endpoint": Endpoint("openai", api="chat")}, "openai"),
    ],
)
def test_which_of_openais_apis_is_called(model, options, api, server, call):
    call(model, **options)
    assert server.requests[0].api == api


@pytest.mark.parametrize(
    ("model", "effort", "thinking", "sent_effort"),
    [
        ("claude-sonnet-4-6", "low", {"type": "adaptive"}, "low"),
        ("claude-opus-4-8", "max", {"type": "adaptive"}, "max"),
        ("claude-opus-5-6", "high", None, "high"),
        ("claude-haiku-4-5-20251001", "low", {"type": "enabled", "budget_tokens": 2048}, None),
        ("claude-sonnet-4-20250514", "high", {"type": "enabled", "budget_tokens": 7168}, None),
        ("claude-opus-4-5", "low", {"type": "enabled", "budget_tokens": 2048}, "low"),
        ("claude-haiku-5-5", "none", {"type": "disabled"}, None),
        ("claude-sonnet-5-5", "none", {"type": "between_tools"}, None),
    ],
)
def test_how_claude_is_told_to_think(model, effort, thinking, sent_effort, server, call):
    call(model, reasoning_effort=effort)
    body = server.requests[0].body
    assert (body.get("thinking"), body.get("output_config", {}).get("effort")) == (thinking, sent_effort)
    if thinking:
        assert TypeAdapter(anthropic.types.ThinkingConfigParam).validate_python(thinking) == thinking


@pytest.mark.parametrize(("effort", "budget"), [("none", 0), ("low", 2048), ("high", 24576)])
def test_gemini_2_takes_a_budget(effort, budget, server, call):
    call("gemini-2.5-flash", reasoning_effort=effort)
    theirs = genai.types.ThinkingConfig(thinking_budget=budget).model_dump(by_alias=True, exclude_none=True)
    assert server.requests[0].body["generationConfig"]["thinkingConfig"] == theirs


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_azures_older_route_with_headers_and_an_extra_body(api, server, call, make_pool):
    address = f"{server.url}/openai/deployments/mine?api-version=2025-04-01"
    endpoint = Endpoint("azure", address, None, (("x-a", "1"),), '{"user": "me"}', api)
    call("mine", endpoint, make_pool({"AZURE_OPENAI_API_KEY": "azure"}))
    place = {"azure_endpoint": server.url, "azure_deployment": "mine", "api_version": "2025-04-01"}
    extras = {"model": "mine", "extra_headers": {"x-a": "1"}, "extra_body": {"user": "me"}}
    with openai.AzureOpenAI(api_key="azure", **place) as client:
        if api == "chat":
            client.chat.completions.create(messages=HI, **extras)
        else:
            client.responses.create(input=HI, store=False, **extras)
    ours, theirs = (
        (each.path, each.body, each.headers["api-key"], each.headers["x-a"]) for each in server.requests
    )
    assert ours == theirs


def test_a_cognitive_services_address_is_azure():
    assert (
        choose(ModelChoice("mine", base_url="https://a-1.cognitiveservices.azure.com/"))[0].provider
        == "azure"
    )


def test_a_deployment_is_priced_by_the_model_that_answers(server, tmp_path):
    choices = [{"message": {"content": "Hi"}, "finish_reason": "stop"}]
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    server.respond = lambda request: Answer(
        body={"model": "gpt-4.1-2025-04-14", "choices": choices, "usage": usage}
    )
    keys = {"provider": "azure", "base_url": server.url, "env": {"AZURE_OPENAI_API_KEY": "azure"}}
    keys |= {"folder": tmp_path, "cases": [{"input": "Hi"}], "expect": [{"type": "contains", "value": "Hi"}]}
    listed = Prices({}).cost(Endpoint("azure"), "gpt-4.1", Usage(1000, 100))
    assert (
        listed
        and [Suite("s", model=name, **keys).run().cost for name in ("mine", "gpt-4o-mini")] == [listed] * 2
    )
    assert Suite("s", model="mine", prices={"mine": {"input": 1, "output": 0}}, **keys).run().cost == 0.001


@pytest.mark.parametrize("model", ["gpt-6-luna", "gpt-5.5-pro", "claude-haiku-5-5", "gemini-3.8-flash"])
def test_a_server_that_hangs_is_asked_once(model, server, call, make_pool):
    server.respond = lambda request: Answer(hang=True)
    error = call(model, pool=make_pool(timeout=0.2))
    assert "No reply" in str(error) and error.billable and len(server.requests) == 1


def test_the_deadline_is_the_sdks():
    assert DEFAULT_TIMEOUT == openai.DEFAULT_TIMEOUT.read == anthropic.DEFAULT_TIMEOUT.read
