"""Checks that an installed package adds. The one that asks a model is the manual's own example."""

import re
from pathlib import Path

import pytest

from vibenb.spec.checks import built_in

MANUAL = (Path(__file__).parents[2] / "docs" / "checks.md").read_text(encoding="utf-8")
TONE = re.search(r"```python\n(# acme_checks\.py\n.*?)```", MANUAL, re.DOTALL)[1]
OTHERS = """
from vibenb.checks import LocalCheck, Outcome

class Shouts(LocalCheck):
    type = "shouts"

    def judge(self, subject):
        return Outcome(subject.output.isupper())

class Crashes(LocalCheck):
    type = "crashes"

    def judge(self, subject):
        raise RuntimeError("no luck")

class Vague(LocalCheck):
    type = "vague"

    def judge(self, subject):
        return Outcome(0.1)

class Unfinished(LocalCheck):
    type = "unfinished"
"""
POINTS = """
[vibenb.checks]
tone = acme_checks:Tone
shouts = acme_others:Shouts
crashes = acme_others:Crashes
vague = acme_others:Vague
unfinished = acme_others:Unfinished
gone = acme_gone:Gone
contains = acme_gone:Contains
"""


@pytest.fixture
def suite(project):
    project.write("site/acme_checks.py", TONE)
    project.write("site/acme_others.py", OTHERS)
    project.write("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
    project.write("site/acme-1.dist-info/entry_points.txt", POINTS)
    project.env["PYTHONPATH"] = str(project.folder / "site")

    def write(*checks):
        lines = ["tests:", "- id: s", "  model: gpt-4o-mini", "  variables: {mood: warm}"]
        lines += ["  cases: [{id: kind, input: THANKS}, {id: rude, input: GO}]", "  expect:"]
        project.write("vibenb.yaml", "\n".join([*lines, *(f"  - {check}" for check in checks)]))

    return write


def test_a_plugin_asks_a_model_and_is_replayed(project, model, suite):
    model.respond = lambda seen: {"THANKS": "5", "GO": "1"}[seen.input] if seen.system else seen.input
    suite("{type: tone, wanted: '{{mood}}', model: gpt-4o}", "{type: shouts}")
    live = project.cli("run", "--record", "-o", "json", code=1)
    assert live.statuses["kind"] != live.statuses["rude"] and "graded 1" in live.out
    asked = [(seen.model, seen.system[:9]) for seen in model.requests if seen.system]
    assert asked == [("gpt-4o", "How warm ")] * 2
    assert any(b'"score":5' in data for data in project.files().values())
    assert project.cli("run", "--replay", "-o", "json", code=1).statuses == live.statuses
    assert len(model.requests) == 4


def test_a_plugin_that_crashes_or_gets_no_verdict_passes_nothing(project, model, suite):
    suite("{type: crashes}", "{type: vague}", "{type: tone, wanted: warm}", "{type: contains, value: G}")
    said = project.cli("run", "--case", "rude", "-o", "json", code=3).out
    assert "no luck" in said and "unusable twice" in said and "True, False or None" in said


def test_mistakes_have_their_lines_and_cost_nothing(project, model, suite):
    suite("{type: tone, wanted: a, least: 9}", "{type: tonne}", "{type: gone}", "{type: unfinished}")
    said = project.cli("run", code=2).err
    assert "line 7: `least` should be less than or equal to 5" in said
    assert "line 8: unknown check `tonne`. Did you mean `tone`?" in said
    assert "line 9: the plugin `acme_gone:Gone` for the check `gone` cannot be loaded" in said
    assert "line 10: the plugin `acme_others:Unfinished` for the check `unfinished` should be" in said
    assert not model.requests


def test_the_schema_lists_plugins_beside_the_built_in_checks(project, suite):
    schema = project.cli("schema", code=0).json["$defs"]
    listed = schema["SuiteSpec"]["properties"]["expect"]["items"]["oneOf"]
    checks = [schema[each["$ref"].rpartition("/")[2]]["properties"] for each in listed]
    by_type = {each["type"]["const"]: each for each in checks}
    assert len(by_type) == len(built_in()) + 4 and {"wanted", "model"} <= by_type["tone"].keys()


def test_a_plugin_of_pydantics_sees_the_users_models_and_no_suite(project):
    project.write(
        "site/acme_log.py",
        "import sys\n"
        "def new_schema_validator(schema, kind, *_):\n"
        "    print('built', getattr(kind, '__name__', ''), file=sys.stderr)\n"
        "    return None, None, None\n",
    )
    project.write("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
    project.write("site/acme-1.dist-info/entry_points.txt", "[pydantic]\nlog = acme_log\n")
    project.write("app.py", "import pydantic\nclass Order(pydantic.BaseModel): ...\ndef f(ctx): return 'a'\n")
    case = "{input: a, expect: [{type: contains, value: a}]}"
    project.write("vibenb.yaml", f"tests: [{{id: s, function: 'app.py:f', cases: [{case}]}}]")
    project.env["PYTHONPATH"] = str(project.folder / "site")
    project.cold = True
    assert re.findall(r"built (\w+)", project.cli("run", code=0).err) == ["Order"]
