"""What the editor underlines, which is what a run would refuse."""

import os

import pytest

from vibenb.notebook.server.editor import problems

CASE = "cases: [{input: x}]\n"
RULES = "function: f\nexpect:\n- type: golden\n  rules: "


def marked(body, options=""):
    """The text from each mistake's place on, with its message."""
    source = f"%%vibecheck demo {options}\n{body}"
    lines = source.split("\n")
    return [(lines[each.line - 1][each.column - 1 :], each.message) for each in problems(source)]


@pytest.mark.parametrize(
    ("body", "place", "message"),
    [
        (f"prompt: Hi\n{CASE}", "cases:", "a `model` or a `function`"),
        ("cases_file: cases.csv", "cases_file:", "a `model` or a `function`"),
        ("cases:\n- {input: x, model: m}\n- input: y", "input: y", "a `model` or a `function`"),
        ("function: f\ncases:\n- id: a\n- id: a # again", "a # again", "already used at line 4"),
        ("model: m\ncases:\n- input: x\n- input: x # again", "input: x # again", "same input"),
        ("model: m\ncases:\n- input: '{{nmae}}'\n  variables: {name: x}", "input:", "Did you mean `name`"),
        (f"model: m\nprompt: '{{% if x %}}'\n{CASE}", "prompt:", "{%"),
        (f"model: m\nprovider: opnai\n{CASE}", "opnai", "openai"),
        ("model: m\ncases: [{input: x, provider: opnai}]", "opnai", "openai"),
        ("function: f\nexpect: [{type: llm_judge, criteria: c, provider: opnai}]", "opnai", "openai"),
        (RULES + "{a: {ignore: true}, 'b[*.c': {ignore: true}}", "'b[*.c", "b[*.c"),
        (RULES + "{totl: {ignore: true}}\ncases: [{expected: {total: 1}}]", "totl", "Did you mean total"),
        ("function: f\ncases: [{id: a, expect: [{type: regex, value: '(a'}]}]", "'(a'", "(a"),
    ],
)  # fmt: skip
def test_a_mistake_is_marked_where_it_is(body, place, message):
    [(text, said)] = marked(body)
    assert text.startswith(place)
    assert message in said


def test_no_mistake_hides_another():
    body = """\
modle: m
promt: Hi
provider: opnai
runs: many
cases:
- {id: a, inptu: x, tgas: y}
- {id: a, input: x}
- {id: a, input: x}
expect:
- {type: contains, vlue: x}
- {type: golden, rules: {'a[': {ignore: true}}}"""
    assert [text[:4] for text, _ in marked(body)] == (
        ["modl", "prom", "opna", "many", "inpt", "tgas", "a, i", "a, i", "vlue", "'a['"]
    )


def test_the_first_line_may_give_the_model_and_the_variables():
    body = "prompt: Be {{tone}}.\n" + CASE
    assert marked(body, "--targets a,b -v tone=brief") == []
    assert marked(body, "-v model=m -v tone=brief") == []


def test_no_code_is_run_and_no_file_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    files = [tmp_path / name for name in ("mine.py", "cases.csv", "prompt.txt", "schema.json")]
    for file in files:
        file.write_text("open('imported', 'w').close()")
        os.utime(file, (1, 2))
    checks = """
expect:
- {type: custom, evaluator: 'mine.py:check'}
- {type: llm_judge, criteria: c, call: 'mine:call'}
- {type: golden, schema: 'mine:Model'}
"""
    assert (
        marked("model: m\nprovider: mine.py\nprompt_file: prompt.txt\ncases_file: cases.csv" + checks) == []
    )
    assert marked("function: mine:f\ncases_from: mine:cases\ndiff_schema: mine:Model" + checks) == []
    marked(f"function: f\nexpect: [{{type: json_schema, schema: {{$ref: '{files[3].as_uri()}'}}}}]")
    marked("function: f\nexpect: [{type: json_schema, schema: schema.json}]")
    marked(
        "model: m\ncases: [{input: 'file://prompt.txt', expect: [{type: contains, value: 'file://prompt.txt'}]}]"
    )
    assert not (tmp_path / "imported").exists()
    assert [file.stat().st_atime for file in files] == [1] * 4
