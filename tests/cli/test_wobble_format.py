"""A project in wobble's format, with every feature that its README describes."""

import json
from collections import Counter

import pytest

from tests.support.model_server import Answer

SUITES = r"""
version: 1
model: gpt-6-luna
provider: openai
runs: 5
concurrency: 2
threshold: 0.8
env:
  OPENAI_API_KEY: $LIBRARY_KEY
limits:
  max_cost_per_run: 1.00
  max_tokens_per_case: 128
  timeout_per_run: 30000
  regression_threshold: 0.25
tests:
  - id: desk
    prompt_file: prompts/desk.txt
    tags: [smoke]
    cases:
      - input: "Renew {{ title }}"
        variables: {title: Emma, branch: Leith}
        expect:
          - {type: contains, value: emma, case_sensitive: false}
          - {type: contains, value: Renew}
          - {type: not_contains, value: no}
          - {type: starts_with, value: Renew}
          - {type: ends_with, value: Emma}
          - {type: max_length, value: 2, unit: words}
          - {type: max_length, value: 10}
          - {type: regex, value: '^(?<verb>\w+) Emma$'}
          - {type: custom, evaluator: ./evaluators/same.py}
  - id: catalogue
    prompt_file: prompts/catalogue.txt
    provider: anthropic
    model: claude-haiku-5-5
    runs: 1
    threshold: 1
    concurrency: 1
    cases:
      - input: 'Here it is: {"title": "Emma", "year": 1815}'
        expect:
          - type: json_schema
            schema: {type: object, required: [title, year], properties: {year: {type: number}}}
      - provider: google
        model: gemini-3.5-flash-lite
        turns:
          - {role: system, content: Be curt.}
          - {role: user, content: Who wrote Emma?}
          - {role: assistant, content: Austen.}
          - {role: user, content: When?}
        expect:
          - type: llm_judge
            criteria: Is it curt?
            model: gpt-6-luna
            provider: openai
            examples:
              - {input: Where?, output: In a lovely village, pass: false, reason: Chatty}
          - type: llm_judge
            criteria: Rate the reply.
            threshold: 6
            rubric:
              - {dimension: tone, weight: 3}
              - {dimension: accuracy}
  - id: plugin
    prompt_file: prompts/catalogue.txt
    provider: ./provider.py
    model: gpt-6-luna
    runs: 1
    prices: {gpt-6-luna: {input: 1, output: 1}}
    cases:
      - input: ""
        expect:
          - {type: contains, value: gpt-6-luna}
"""


def answer(request):
    if "Is it curt?" in request.system:
        return '{"pass": true, "reason": "One word."}'
    if "Rate the reply." in request.system:
        return '{"scores": {"tone": 7, "accuracy": 3}, "reasoning": "Fair."}'
    return request.input


@pytest.fixture
def library(project, model):
    project.write("wobble.yaml", SUITES)
    project.write("prompts/desk.txt", "You work at the {{branch}} library.\n")
    project.write("prompts/catalogue.txt", "You keep the catalogue.\n")
    project.write(
        "evaluators/same.py", "def evaluate(output, input):\n    return {'passed': output == input}\n"
    )
    project.write(
        "provider.py",
        """
        def run(request):
            return {"content": request.model, "usage": {"input_tokens": 1, "output_tokens": 1}}
        """,
    )
    project.env["LIBRARY_KEY"] = "sk-from-the-suite"
    model.respond = answer
    return project


def test_every_feature_runs_unchanged(library, model):
    report = library.cli("run", "-o", "json", code=0).json

    assert (report["passed"], report["failed"], report["hasFailures"]) == (13, 0, False)
    assert Counter(request.api for request in model.requests) == {"openai": 6, "anthropic": 1, "google": 2}
    first = model.requests[0]
    assert (first.system, first.input) == ("You work at the Leith library.", "Renew Emma")
    assert first.key == "sk-from-the-suite"
    assert first.body["max_completion_tokens"] == 128
    assert model.most_in_flight <= 2
    conversation = next(request for request in model.requests if request.system == "Be curt.")
    assert [turn["role"] for turn in conversation.messages] == ["user", "assistant", "user"]
    judge = next(request for request in model.requests if "Is it curt?" in request.system)
    assert "In a lovely village" in judge.system
    assert "Who wrote Emma?" in judge.input
    assert "128" not in json.dumps(judge.body)


def test_a_drop_beyond_the_regression_threshold_is_red_though_the_threshold_holds(library, model):
    library.write("wobble.yaml", SUITES.replace("threshold: 0.8", "threshold: 0.6"))
    library.cli("baseline", "approve", "--tag", "smoke", code=0)

    def spoil(count):
        last = len(model.requests) + count
        model.respond = lambda request: Answer("Sorry" if request.number < last else request.input)

    spoil(1)
    library.cli("run", "--tag", "smoke", code=0)
    spoil(2)
    report = library.cli("run", "-t", "desk", "-o", "json", code=1).json
    assert report["failed"] == 0
    assert {(each["baselineRate"], each["currentRate"]) for each in report["regressions"]} == {(1, 0.6)}
    assert report["removedChecks"] == []
