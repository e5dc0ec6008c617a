"""`nbvibe import promptfooconfig.yaml`: what is sent, what passes, and what never can."""

import base64
import json

import pytest
import yaml

from tests.support.model_server import Answer
from vibenb import Suite
from vibenb.errors import VibenbError
from vibenb.importers.promptfoo.conversion import convert

KEY = "sk-Abcdef0123456789abcdef0123"


@pytest.fixture
def imported(project, model):
    """Imports a config with these keys, runs each suite, and gives the status of each case."""

    def run(**keys):
        config = {"prompts": ["{{text}}"], "providers": ["openai:gpt-4.1"]} | keys
        run.done = convert(project.write("promptfooconfig.yaml", json.dumps(config, ensure_ascii=False)))
        run.text = "".join(path.read_text() for path in run.done.written)
        ids = [suite["id"] for suite in yaml.safe_load(run.done.written[0].read_text())["tests"]]
        runs = [Suite.load(run.done.written[0], each).run() for each in ids]
        return [status for each in runs for status in each.to_pandas()["status"]]

    return run


def says(text, *assertions, **keys):
    """A test whose answer, from the echoing model, is this text."""
    return {"vars": {"text": text}, "assert": list(assertions)} | keys


def check(kind, value=None, **keys):
    return {"type": kind, "value": value} | keys


HAS_A, HAS_B = check("contains", "a"), check("contains", "b")
VERDICTS = [
    (check("equals", "4"), "4", "4 "),
    (check("equals", 4), "4", "4.0"),
    (check("equals", {"a": 1}), '{"a":1}', '```json\n{"a":1}\n```'),
    (check("not-equals", "a.c"), "abc", "a.c"),
    (check("icontains", "HI"), "oh hi", "ho"),
    (check("not-icontains", "HI"), "ho", "oh hi"),
    (check("contains-any", "a.c, d"), "d", "abc"),
    (check("not-contains-any", ["x", "y"]), "z", "y"),
    (check("icontains-all", ["X", "y"]), "x Y", "x"),
    (check("not-contains-all", ["x", "y"]), "x", "y\nx"),
    (check("not-starts-with", "No"), "Oh No", "No"),
    (check("regex", r"^\d+$"), "12", "١٢"),
    (check("not-regex", "b|^c"), "a\nc", "a\nb"),
    (check("is-json"), "[1]", "Here: [1]"),
    (check("is-json", "required: [a]"), '{"a": 1}', '{"b": 1}'),
    (check("contains-json", {"required": ["a"]}), 'Here: {"a": 1}', "Here: [1]"),
    (check("levenshtein", "kitten", threshold=1), "mitten", "KITTEN"),
    (check("word-count", {"min": 2, "max": 3}), "a b", "a"),
    (check("word-count", 2), "c d", "a b c"),
    (check("python", "len(output) < 3"), "ab", "abc"),
    (check("not-python", "output == context['vars']['text'].lower()"), "A", "a"),
    (check("python", "float(output)"), "0.1", "0"),
    (check("python", "float(output)", threshold=0.5), "0.5", "0.4"),
    (check("python", "n = int(output)\nreturn {'pass': True, 'score': n}\n", threshold=2), "2", "1"),
    (check("python", "file://own/assert.py:fits", config={"most": 1}), "x", "xy"),
    ({"type": "assert-set", "threshold": 0.5, "assert": [HAS_A, check("equals", "z")]}, "z", "zz"),
    ({"type": "assert-set", "threshold": 0.6, "assert": [HAS_A | {"weight": 2}, HAS_B]}, "a", "b"),
    ({"type": "assert-set", "assert": [HAS_A, HAS_B, check("contains", "c", weight=0)]}, "ab", "a"),
    ({"$ref": "#/assertionTemplates/short"}, "abc", "abcd"),
]


def test_each_assertion_passes_and_fails_as_in_promptfoo(imported, project):
    project.write("own/limits.py", "def within(text, most): return len(text) <= most")
    project.write(
        "own/assert.py",
        "from limits import within\ndef fits(output, context): return within(output, context['config']['most'])",
    )
    tests = [says(text, assertion) for assertion, *texts in VERDICTS for text in texts]
    statuses = imported(tests=tests, assertionTemplates={"short": check("regex", "^.{3}$")})
    assert imported.done.gaps == {}
    found = list(zip(VERDICTS, statuses[::2], statuses[1::2], strict=True))
    assert [each for each in found if each[1:] != ("passed", "failed")] == []


def test_cost_latency_and_a_tests_threshold(imported):
    tests = [
        says("1", check("cost", threshold=1), check("latency", threshold=60_000)),
        says("2", check("cost", threshold=1e-9)),
        says("3", check("latency", threshold=0.001)),
        says("a", HAS_A, HAS_B, threshold=0.5),
        says("c", HAS_A, HAS_B, threshold=0.5),
        says("0.6", check("python", "float(output)"), threshold=0.9),
    ]
    assert imported(tests=tests) == ["passed", "failed", "failed", "passed", "failed", "failed"]


LOSSES = [
    says("a", HAS_A, check("javascript", "output.length < 9")),
    says("a", HAS_A, check("similar", "a")),
    says("a", HAS_A | {"transform": "output.trim()"}),
    says("a", HAS_A, options={"transform": "output.trim()"}),
    says("a", HAS_A, options={"transformVars": "({})"}),
    says("a", HAS_A, options={"mystery": 1}),
    says("a", HAS_A, providerOutput="b"),
    says("a", HAS_A, assertScoringFunction="file://score.js"),
    says("a", HAS_A, asserts=[HAS_B]),
    says("a", HAS_A, threshold=2),
    says("a", HAS_A | {"weight": 0}, threshold=0.5),
    says("a", HAS_A, {"type": "assert-set", "assert": [HAS_B | {"weight": 0}]}, threshold=0.9),
    says("a", {"type": "assert-set", "weight": 0, "assert": [HAS_A]}, threshold=0.5),
    says("a", check("not-contains-any", ["", "b"])),
    says("a", HAS_A, providers=["nobody"]),
    says("a", HAS_A, provider="file://own.js"),
    says("a", HAS_A, check("regex", "(")),
    says("a", HAS_A, check("contains", "")),
    says("a", HAS_A, check("not-contains", "{{typo}}")),
    says("a", HAS_A, check("not-contains", "{{text | upper}}")),
    says("a", HAS_A, check("not-contains", "file://gone.txt")),
    says("a", HAS_A, check("not-contains", KEY)),
    says("a", HAS_A, {"$ref": "#/assertionTemplates/gone"}),
    says("a", HAS_A, check("python", "not context.get('metadata')")),
    says("a", HAS_A, check("python", "if if")),
    {"text": "a", "__expected": "similar:a"},
    says("a", HAS_A, check("llm-rubric", "kind"), options={"rubricPrompt": "Grade it"}),
    says("a", HAS_A, check("llm-rubric", "kind", provider="file://grader.js")),
    says("a", {"type": "assert-set", "threshold": 0.5, "assert": [HAS_A, check("javascript", "true")]}),
    says("file://make.py", HAS_A),
    says("a {{stored}}", HAS_A),
    says("a", HAS_A, options={"storeOutputAs": "stored"}),
    "file://tests.py:make",
    "file://gone.yaml",
]


def test_a_case_that_lost_anything_cannot_pass_and_the_others_run(imported, project):
    for name in ("make.py", "tests.py"):
        project.write(name, "raise SystemExit('it was run')")
    statuses = imported(tests=[says("a fine one", HAS_A), *LOSSES])
    assert statuses == ["passed"] + ["error"] * len(LOSSES)
    assert (imported.done.cases, imported.done.red) == (len(LOSSES) + 1, len(LOSSES))
    assert KEY.lower() not in (imported.text + str(imported.done)).lower()


@pytest.mark.parametrize(
    "keys",
    [
        {"providers": [{"id": "openai:gpt-4.1", "config": {"mcp": {"enabled": True}}}]},
        {"providers": [{"id": "openai:gpt-4.1", "transform": "output.trim()"}]},
        {"providers": ["openai:assistant:asst_1"]},
        {"prompts": ["file://prompt.py:make"]},
        {"prompts": ["{{text | shout}}"]},
        {"prompts": ["{{text}} {{env.HOME}}"]},
        {"env": {"OPENAI_TEMPERATURE": 1}},
        {"defaultTest": {"asserts": [HAS_B]}},
        {"extensions": ["file://hooks.js:hook"]},
    ],
)
def test_a_loss_in_the_prompt_or_provider_keeps_its_cases_red(imported, keys):
    assert imported(tests=[says("a", HAS_A)], **keys) == ["error"]


def test_prompts_and_variables_are_sent_as_promptfoo_sends_them(imported, project, model):
    project.write("prompts/two.txt", "One {{x}}\n---\nTwo {{ x | upper }}\n")
    project.write("prompts/whole.md", "Whole {{x}}{{unset}}\n")
    project.write("chat.yaml", "- {role: system, content: 'Be {{tone}}'}\n- {role: user, content: '{{x}}'}")
    project.write(
        "history.json",
        '[{% for m in past %}{% for role, text in m %}{"role": "{{role}}", "content": {{text | dump}}},'
        '{% endfor %}{% endfor %} {"role": "user", "content": {{x | dump}}}]',
    )
    project.write("tone.txt", "kind\n")
    project.write("tests/more.yaml", "- vars: {x: 'very {{tone}}', unset: '!'}")
    imported(
        prompts=["file://prompts/*", {"id": "file://chat.yaml", "label": "chat"}, "history.json"],
        defaultTest={"vars": {"tone": "file://tone.txt", "past": [{"user": "hi"}, {"assistant": "yo"}]}},
        tests=[{"vars": {"x": ["NO", "1e3"]}}, "file://tests/*.yaml"],
        scenarios=[{"config": [{"vars": {"x": "s"}}], "tests": [{"prompts": ["chat"]}]}],
    )
    assert imported.done.gaps == {}
    sent = {(seen.system, *(turn["content"].strip() for turn in seen.messages)) for seen in model.requests}
    assert sent == {("Be kind", "s")} | {
        each
        for x, end in (("NO", ""), ("1e3", ""), ("very kind", "!"))
        for each in [
            (None, f"One {x}"),
            (None, f"Two {x.upper()}"),
            (None, f"Whole {x}{end}"),
            ("Be kind", x),
            (None, "hi", "yo", x),
        ]
    }


def test_a_prompt_file_and_a_table_stay_in_use(imported, project, model):
    project.write("ask.txt", "Say {{text}}\n")
    project.write("tests.csv", "text,__expected\nhi,icontains:SAY\nho,Say hi\n")
    keys = {"prompts": "ask.txt", "tests": "tests.csv", "defaultTest": {"assert": [check("contains", "h")]}}
    assert imported(**keys) == ["passed", "failed"]
    project.write("ask.txt", "Sing {{text}}\n")
    project.write("tests.csv", "text\nhe\n")
    assert imported(**keys) == ["passed"]
    assert model.requests[-1].input == "Sing he"


def test_a_prompt_can_load_json(imported, project):
    project.write("tests.csv", 'style,__expected\n"{""tone"": ""dry""}",Be dry\nno JSON,Be dry')
    assert imported(prompts=["Be {{ (style | load).tone }}"], tests="file://tests.csv") == ["passed", "error"]


def test_a_table_with_a_gap_is_written_out(imported, project):
    project.write("tests.csv", "text,expected,__expected\na,x,not-regex:b\nb,x,fn:true\n")
    assert imported(tests="file://tests.csv") == ["passed", "error"]


def test_settings_are_sent_and_keys_are_not_copied(imported, model, monkeypatch):
    monkeypatch.setenv("X_API_KEY_HEADER", "from-the-environment")
    settings = {
        "apiKey": "hunter2hunter2",
        "apiBaseUrl": f"{model.url}/v1",
        "headers": {"X-Api-Key": "swordfish99", "X-Team": "docs"},
        "top_p": 0.5,
        "presence_penalty": 1,
        "response_format": {"type": "json_object"},
    }
    providers = [{"id": "openai:chat:gpt-4.1", "config": settings}, "anthropic:messages:claude-haiku-5-5"]
    statuses = imported(providers=providers, env={"ANTHROPIC_API_KEY": KEY}, tests=[says("a", HAS_A)])
    assert statuses == ["passed", "passed"]
    assert not any(secret in imported.text for secret in ("hunter2", "swordfish", KEY))
    first, second = model.requests
    wanted = {
        "temperature": 0,
        "top_p": 0.5,
        "presence_penalty": 1,
        "response_format": {"type": "json_object"},
    }
    assert first.body.items() >= wanted.items()
    assert (first.headers["x-api-key"], first.headers["x-team"]) == ("from-the-environment", "docs")
    assert (second.api, second.model, "temperature" in second.body) == (
        "anthropic",
        "claude-haiku-5-5",
        False,
    )


def test_tools_and_a_schema_are_offered(imported, model):
    closed = {"type": "object", "properties": {}, "additionalProperties": False}
    tool = {"type": "function", "function": {"name": "look", "parameters": closed, "strict": True}}
    shape = {"type": "json_schema", "json_schema": {"name": "a", "schema": closed}}
    providers = [
        {
            "id": "openai:gpt-4.1",
            "config": {"tools": [tool], "tool_choice": "auto", "response_format": shape},
        },
        {"id": "anthropic:claude-haiku-4-5", "config": {"tools": [{"name": "look", "input_schema": closed}]}},
    ]
    assert imported(providers=providers, tests=[says("a", HAS_A)]) == ["passed", "passed"]
    first, second = (seen.body for seen in model.requests)
    assert (first["tools"], first["response_format"]["json_schema"]["schema"]) == ([tool], closed)
    assert second["tools"][0]["input_schema"] == closed


def test_a_text_that_spells_a_tool_call_in_promptfoos_way_cannot_pass(imported, model):
    model.respond = lambda request: Answer(None, tool_calls=[("delete", {})])
    provider = {
        "id": "openai:gpt-4.1",
        "config": {"tools": [{"type": "function", "function": {"name": "delete"}}]},
    }
    texts = ["refund", "delete", '"function"']
    tests = [says(text, check("not-contains", "{{text}}")) for text in texts]
    assert imported(providers=[provider], tests=tests) == ["passed", "failed", "error"]


def test_a_python_providers_data_and_cost_are_judged(imported, project):
    project.write("bot.py", "def call_api(*given): return {'output': {'status': 'error'}, 'cost': 0.5}")
    tests = [
        says("a", check("not-contains", '"status":"error"')),
        says("b", check("contains", '"status":"error"')),
        says("c", check("not-regex", '"status":"err')),
        says("d", check("cost", threshold=0.1)),
        says("e", check("cost", threshold=1)),
    ]
    assert imported(providers=["file://bot.py"], tests=tests) == [
        "failed",
        "passed",
        "error",
        "failed",
        "passed",
    ]


def test_an_image_is_sent_and_a_name_is_text(imported, project, model):
    pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
    (project.folder / "a.png").write_bytes(base64.b64decode(pixel))
    parts = [
        {"type": "text", "text": "Is it {{name}}?"},
        {"type": "image_url", "image_url": {"url": "{{scan}}"}},
    ]
    model.respond = lambda seen: "a"
    tests = [
        {"vars": {"scan": scan, "name": "a.png"}, "assert": [HAS_A]}
        for scan in ("file://a.png", "file://gone.png", f"{model.url}/a.png")
    ]
    prompts = [json.dumps([{"role": "user", "content": parts}])]
    assert imported(prompts=prompts, tests=tests) == ["passed", "error", "error"]
    [body] = (json.dumps(seen.body) for seen in model.requests)
    assert (body.count(pixel), "Is it a.png?" in body) == (1, True)


def test_an_images_address_is_text(imported, model):
    model.respond = lambda seen: "a"
    address = f"{model.url}/a.png?size=2"
    assert imported(
        prompts=["Is {{link}} safe?"], tests=[{"vars": {"link": address}, "assert": [HAS_A]}]
    ) == ["passed"]
    assert model.requests[0].input == f"Is {address} safe?"


def test_a_rubric_goes_to_its_grader(imported, model):
    def respond(seen):
        if seen.model != "claude-grader":
            return seen.input
        return json.dumps({"pass": "in French" in seen.system, "scores": {"meets the criteria": 8}})

    model.respond = respond
    default = {"options": {"provider": "anthropic:messages:claude-grader"}}
    tests = [
        says("French", check("llm-rubric", "Is in {{text}}")),
        says("Dutch", check("llm-rubric", "Is in {{text}}")),
        says("a", check("llm-rubric", "Is kind", threshold=0.7)),
        says("b", check("llm-rubric", "Is kind", threshold=0.9)),
    ]
    assert imported(tests=tests, defaultTest=default) == ["passed", "failed", "passed", "failed"]


def test_python_cannot_pass_for_lack_of_promptfoos_context(imported, project):
    project.write("own.py", "def get_assert(output, ctx): return not ctx.get('logProbs')")
    assert imported(tests=[says("a", check("python", "file://own.py"))]) == ["error"]


def test_a_python_provider_is_called_as_promptfoo_calls_it(imported, project):
    project.write(
        "bot.py",
        """
        async def call_api(prompt, options, context):
            if context["vars"]["text"] == "b":
                return {"output": "b!", "error": "down"}
            return {"output": prompt + options["config"]["end"]}
        """,
    )
    provider = {"id": "file://bot.py", "config": {"end": "!"}}
    tests = [says(text, check("equals", "{{text}}!")) for text in "ab"]
    assert imported(providers=[provider], tests=tests) == ["passed", "error"]
    project.write("bot.py", "async def call_api(*arguments): return {'output': 'worse'}")
    assert "out of date" in project.cli("status").text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("- a", "should be a mapping"),
        ("prompts: [a]", "has no `providers`"),
        ("providers: [a\nprompts: b", "line"),
        ("providers: [echo]\na: {b: {$ref: '#/a'}}", "leads back to itself"),
        ("providers: [echo]\ntests: [{vars: 3}]", "`vars` should be a mapping"),
    ],
)
def test_a_broken_config_writes_nothing(project, text, said):
    with pytest.raises(VibenbError, match=said):
        convert(project.write("promptfooconfig.yaml", text))
    assert not (project.folder / "vibenb.yaml").exists()


def test_the_commands(project, model):
    tests = [says("a", HAS_A), says("b", HAS_A, check("javascript", "true"))]
    project.write(
        "promptfooconfig.json",
        json.dumps({"prompts": "{{text}}", "providers": "openai:gpt-4.1", "tests": tests}, indent="\t"),
    )
    assert "nbvibe import promptfooconfig.json" in project.cli("run", "promptfooconfig.json", code=2).err
    mine = project.write("vibenb.yaml", "# mine")
    assert "--force" in project.cli("import", "promptfooconfig.json", code=2).err
    assert mine.read_text() == "# mine"
    said = project.cli("import", "--force", code=0).out
    assert "1 of 2 cases cannot pass" in said
    assert "1 case: The assertion `javascript`" in said
    assert model.requests == []
    again = project.cli("run", "--write-baseline")
    assert again.code != 0
    assert "Write it in Python" in again.out
