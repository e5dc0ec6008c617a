"""A model that is meant for another service is not sent to OpenAI."""

import pytest

from tests.support import chat
from vibenb.errors import SuiteError
from vibenb.providers.choose import check_name
from vibenb.spec.resolved import ModelChoice

TYPO = "antropic:claude-haiku-5-5"


def judge(model):
    return {"type": "llm_judge", "criteria": "Is it right?", "model": model}


@pytest.mark.parametrize(
    "name",
    [
        TYPO,
        "Anthropic:claude-haiku-5-5",
        "opnai:gpt-6-luna",
        "olama:llama3:8b",
        "bedrock:amazon.nova-pro-v1:0",
        "us.anthropic.claude-haiku-5-5-v1:0",
        "anthropic/claude-haiku-5-5",
        "ollama/llama3",
        "groq:llama-3.3-70b",
        "mistral:mistral-large-latest",
        "vertex_ai/gemini-3.8-flash",
        "gemini/gemini-3.8-flash",
        "acme:claude-haiku-5-5",
    ],
)
def test_names_that_are_refused_unless_their_server_is_stated(name):
    with pytest.raises(SuiteError, match="names no provider"):
        check_name(ModelChoice(name))
    check_name(ModelChoice(name, provider="openrouter"))
    check_name(ModelChoice(name, base_url="http://127.0.0.1:1"))
    check_name(ModelChoice(f"openai:{name}"))


def test_real_names_are_sent_as_they_are(project, model):
    names = [
        "llama3:8b",
        "llama3:mine",
        "mistral:7b",
        "mistral:latest",
        "gpt-oss:20b",
        "ft:gpt-6-luna:acme::x1",
    ]
    names += ["meta-llama/Llama-3.3-70B", "Qwen/Qwen3-8B", "openai/gpt-oss-20b", "hf.co/acme/model:Q4_K_M"]
    chat.write(project, cases=[{"id": f"c{n}", "input": "q", "model": name} for n, name in enumerate(names)])
    project.cli("run", code=0)
    assert {request.model for request in model.requests} == set(names)


@pytest.mark.parametrize(
    ("keys", "arguments"),
    [
        ({"model": TYPO}, ["run"]),
        ({"cases": [{"input": "q1"}, {"input": "q2", "model": TYPO}]}, ["run"]),
        ({"expect": [judge(TYPO)], "provider": "openai"}, ["run"]),
        ({}, ["compare", "--targets", f"gpt-6-luna,{TYPO}"]),
    ],
)
def test_it_is_refused_before_any_call_wherever_it_stands(project, model, keys, arguments):
    chat.write(project, **keys)
    assert "Did you mean `anthropic:claude-haiku-5-5`?" in project.cli(*arguments, code=2).err
    assert not model.requests


def test_a_judge_on_the_suites_own_server_may_have_any_name(project, model):
    model.respond = lambda request: '{"pass": true}'
    chat.write(project, expect=[judge("anthropic/claude-haiku-5-5")], base_url=f"{model.url}/v1")
    project.cli("run", code=0)
