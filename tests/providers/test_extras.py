"""`headers`, `extra_body` and `api`: where they go, where they do not, and what they make out of date."""

import json

import pytest

from tests.support.model_server import Answer, ModelServer
from vibenb import Suite, open_run
from vibenb.errors import SuiteError

TICKET = "q7Zp-41xk-Vb09-tt"
VERDICT = json.dumps({"pass": True, "reason": "Fine."})
JUDGE = {"type": "llm_judge", "criteria": "Kind"}
CHECK = {"type": "contains", "value": "Hi"}


@pytest.fixture
def suite(model, tmp_path, monkeypatch):
    monkeypatch.setenv("GATE", TICKET)
    monkeypatch.setenv("WHOLE", f"Bearer {TICKET}")
    model.respond = lambda request: "Hi" if request.input.startswith("Hi") else VERDICT
    usual = {"model": "gpt-6-luna", "cases": [{"id": "a", "input": "Hi"}], "expect": [CHECK]}
    return lambda **keys: Suite("s", folder=tmp_path, **usual | keys)


@pytest.fixture
def other():
    with ModelServer(lambda request: "Hi" if request.input == "Hi" else VERDICT) as server:
        yield server


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode(
        errors="replace"
    )


def test_a_gateway_is_called_recorded_and_replayed_from_the_command_line(project, other):
    text = f"""
    headers: {{Authorization: "Bearer ${{GATE}}"}}
    tests:
      - id: s
        model: gpt-6-luna
        base_url: {other.url}/v1
        api: responses
        headers: {{X-Tenant: 007, x-price: $$5}}
        extra_body: {{service_tier: flex, store: true, top_logprobs: 2}}
        cases: [{{id: a, input: Hi}}]
        expect: [{{type: contains, value: Hi}}]
    """
    project.write("vibenb.yaml", text)
    project.env |= {"GATE": TICKET, "OPENAI_API_KEY": other.key}
    project.cli("run", "--record", code=0)
    (sent,) = other.requests
    assert (sent.api, sent.key, sent.headers["x-tenant"], sent.headers["x-price"]) == (
        "responses",
        TICKET,
        "007",
        "$5",
    )
    assert [sent.body[key] for key in ("service_tier", "store", "top_logprobs")] == ["flex", True, 2]
    assert TICKET not in stored(project.folder)
    del project.env["GATE"]
    project.cli("run", "--replay", code=0)
    project.write("vibenb.yaml", text.replace("flex", "priority"))
    assert "No recording" in project.cli("run", "--replay", code=3).text
    assert len(other.requests) == 1


@pytest.mark.parametrize("edit", [{"headers": {"x-a": "2"}}, {"extra_body": {"a": 1}}, {"api": "responses"}])
def test_an_edit_puts_the_answers_out_of_date(edit, project, model):
    def write(**keys):
        written = {"id": "s", "model": "m", "headers": {"x-a": "1"}, "cases": [{"id": "a", "input": "Hi"}]}
        return project.write("vibenb.yaml", json.dumps({"tests": [written | keys]}))

    def reason():
        return open_run(folder=project.folder)._result.suites[0].cases[0].out_of_date

    Suite.load(write()).run()
    assert not reason()
    write(**edit)
    assert reason() == f"the suite's `{next(iter(edit))}` was edited since"


def test_each_counts_for_reuse_and_a_secret_does_not(suite, model, monkeypatch):
    def calls(**keys):
        before = len(model.requests)
        assert suite(**keys).run(fresh=False).passed
        return len(model.requests) - before

    kinds = [{}, {"api": "responses"}, {"extra_body": {"a": 1}}, {"extra_body": {"a": 2}}]
    kinds += [{"headers": {"x-a": value}} for value in ("1", "2", "$GATE")]
    kinds += [{"headers": {"Authorization": "Bearer abc123XYZ789-first"}}]
    assert [calls(**keys) for keys in kinds] == [1] * len(kinds)
    monkeypatch.setenv("GATE", TICKET[::-1])
    kinds += [{"headers": {}, "extra_body": {}}, {"headers": {"authorization": "Bearer abc123XYZ789-second"}}]
    assert [calls(**keys) for keys in kinds] == [0] * len(kinds)


@pytest.mark.parametrize("written", ["Bearer $GATE", "$WHOLE", f"Bearer {TICKET}"])
@pytest.mark.parametrize("owner", ["suite", "judge"])
def test_a_secret_in_a_header_is_masked_and_fails_an_answer(owner, written, suite, model, tmp_path):
    headers = {"headers": {"x-auth": written}}
    cases = [{"id": name, "input": name} for name in ("Hi", "Hi!", "Hi?")]
    answers = {"Hi": f"Hi {TICKET}", "Hi!": Answer(f"Bad {TICKET}", status=400), "Hi?": "Hi"}
    model.respond = lambda request: answers.get(request.input, VERDICT.replace("Fine", TICKET))
    judge = JUDGE | (headers if owner == "judge" else {})
    run = suite(cases=cases, expect=[judge], **headers if owner == "suite" else {}).run()
    assert [run.counts[status] for status in ("failed", "error", "passed")] == [1, 1, 1]
    assert model.requests[-1].headers["x-auth"] == f"Bearer {TICKET}"
    assert TICKET not in stored(tmp_path)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"headers": {"x-a": "$ABSENT"}}, "ABSENT is not set, and the header `x-a` needs it"),
        ({"expect": [JUDGE | {"headers": {"x-a": "${ABSENT}"}}]}, "ABSENT is not set"),
        ({"headers": {"x-a": "$TWO"}, "env": {"TWO": "a\nb"}}, "TWO holds a line break"),
        ({"headers": {"x-a": "a\nb"}}, "one line of ASCII"),
        ({"headers": {"x a": "b"}}, "no header's name"),
        ({"headers": {"x-a": "1", "X-A": "2"}}, "already set"),
        ({"extra_body": {"max_tokens": 9}}, "the cost cap"),
        ({"extra_body": {"generationConfig": {"candidateCount": 4}}}, "use `runs`"),
        ({"extra_body": {"stream": True}}, "read whole"),
        ({"extra_body": {"instructions": "Be rude."}}, "under `prompt`"),
        ({"extra_body": {"temperature": 1}, "temperature": 0}, "would replace it"),
        ({"api": "responses", "seed": 1}, "no `seed`"),
        ({"api": "chat", "model": "claude-haiku-5-5"}, "anthropic has neither"),
        ({"function": len, "extra_body": {"a": 1}}, "no effect on a `function`"),
        ({"expect": [JUDGE | {"call": str, "api": "chat"}]}, "`api`"),
        ({"provider": "./mine.py", "headers": {"x-a": "1"}}, "does not send `headers`"),
    ],
)
def test_what_cannot_be_sent_is_refused_before_any_call(keys, message, suite, model, tmp_path):
    (tmp_path / "mine.py").write_text("def run(request):\n    return 'Hi'\n")
    with pytest.raises(SuiteError, match=message):
        suite(**keys).run()
    assert not model.requests


def test_extra_keys_join_those_that_gemini_nests(suite, model):
    suite(model="gemini-3.8-flash", temperature=0, extra_body={"generationConfig": {"topK": 3}}).run()
    assert model.requests[0].body["generationConfig"] == {"temperature": 0, "topK": 3}


def test_they_follow_a_target_or_variant_on_the_same_server_only(suite, model):
    written = suite(headers={"x-a": "$GATE"}, extra_body={"tier": 1}, api="responses")
    written.run(targets=["gpt-6.2-sol", "claude-haiku-5-5"])
    written.run(variables={"model": "gpt-6.1-terra"})
    written.run(variables={"model": "gemini-3.8-flash"})
    assert {
        each.model: (each.api, each.headers.get("x-a"), each.body.get("tier")) for each in model.requests
    } == {
        "gpt-6.2-sol": ("responses", TICKET, 1),
        "gpt-6.1-terra": ("responses", TICKET, 1),
        "claude-haiku-5-5": ("anthropic", None, None),
        "gemini-3.8-flash": ("google", None, None),
    }


def test_a_case_adds_its_own_and_takes_none_to_another_server(project, model, other):
    cases = [
        {"id": "near", "input": "Hi", "headers": {"X-B": "$OWN"}, "extra_body": {"b": 2}},
        {"id": "far", "input": "Hi", "base_url": other.url},
    ]
    keys = {"model": "m", "headers": {"x-a": "$GATE", "x-b": "1"}, "extra_body": {"a": 1}, "expect": [CHECK]}
    project.write("vibenb.yaml", json.dumps({"tests": [{"id": "s", "cases": cases, **keys}]}))
    project.env |= {"GATE": TICKET, "OWN": TICKET[::-1]}
    model.respond = lambda request: f"Hi {request.headers['x-b']}"
    assert project.cli("run", "-o", "json", code=1).statuses == {"near": "failed", "far": "passed"}
    assert TICKET[::-1] not in stored(project.folder)
    (near,), (far,) = model.requests, other.requests
    assert (near.headers["x-a"], near.headers["x-b"], near.body["a"], near.body["b"]) == (
        TICKET,
        TICKET[::-1],
        1,
        2,
    )
    assert (far.key, far.headers.get("x-a"), far.body.get("a")) == (None, None, None)


@pytest.mark.parametrize("options", [{}, {"targets": ["gpt-6.2-sol"]}])
def test_a_judge_on_the_same_server_takes_the_headers_and_has_its_own_body(options, suite, model, other):
    elsewhere = [{"model": "claude-haiku-5-5"}, {"model": "far", "base_url": other.url}]
    judges = [JUDGE | keys for keys in ({}, {"model": "small", "extra_body": {"b": 2}}, *elsewhere)]
    assert suite(expect=judges, headers={"x-a": "$GATE"}, extra_body={"a": 1}).run(**options).passed
    asked = [*model.requests[1:], *other.requests]
    assert {
        each.model: (each.headers.get("x-a"), each.body.get("a"), each.body.get("b")) for each in asked
    } == {
        "gpt-6-luna": (TICKET, None, None),
        "small": (TICKET, None, 2),
        "claude-haiku-5-5": (None, None, None),
        "far": (None, None, None),
    }


@pytest.mark.parametrize(
    ("judge", "at_gateway"),
    [("gpt-6.2-sol", True), ("anthropic:claude-haiku-5-5", False), ("openai:o3", False)],
)
def test_another_judge_moves_no_check_or_header_off_the_gateway(judge, at_gateway, suite, model, other):
    judges = [JUDGE | {"headers": {"x-b": "$GATE"}}, JUDGE | {"model": "small"}]
    assert suite(base_url=other.url, headers={"x-a": "$GATE"}, expect=judges).run(judge=judge).passed
    seen = [
        {each.model: sorted(each.headers.keys() & {"x-a", "x-b"}) for each in server.requests}
        for server in (other, model)
    ]
    there = {"gpt-6-luna": ["x-a"], "small": ["x-a"]}
    assert seen == (
        [there | {judge: ["x-a", "x-b"]}, {}] if at_gateway else [there, {judge.partition(":")[2]: []}]
    )


@pytest.mark.parametrize("name", ["gpt-6-luna", "claude-haiku-5-5", "gemini-3.8-flash", "azure:mine"])
def test_a_header_that_holds_a_key_replaces_the_vendors(name, suite, model, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", model.url)
    suite(model=name, headers={"Authorization": "Bearer $GATE"}).run()
    suite(model=name, headers={"api-key": "$GATE"}, api_key_env="OPENAI_API_KEY").run()
    alone, both = model.requests
    assert alone.key == TICKET and model.key not in str(alone.headers)
    assert (both.key, both.headers["api-key"]) == (model.key, TICKET)


def test_azure_behind_a_gateway_needs_no_key(suite, other):
    assert (
        suite(provider="azure", base_url=other.url, headers={"Ocp-Apim-Subscription-Key": "$GATE"})
        .run()
        .passed
    )
    assert other.requests[0].key is None
