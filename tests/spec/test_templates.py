"""Jinja, dotted names and `x-` keys."""

import json

import jsonschema
import pytest

import vibenb
from vibenb.notebook.server.mistakes import mistakes
from vibenb.spec.definition import json_schema, read_suite_file

ORDER = {"id": 7, "items": [{"sku": "pen"}, {"sku": "ink"}], "late": False}


def suite(prompt, template=None, **keys):
    keys = {"model": "m", "template": template, "prompt": prompt, "variables": {"order": ORDER}} | keys
    return json.dumps({"cases": [{"input": "Hi"}]} | keys)


@pytest.mark.parametrize(
    ("prompt", "template", "sent"),
    [
        ("{{order.id}} {{ order.items.1.sku }} {{order.items[0].sku}}", None, "7 ink pen"),
        ("{{order.items.0}}", None, '{"sku": "pen"}'),
        ("{% for i in order.items %}{{ i.sku | upper }};{% endfor %}", "jinja", "PEN;INK;"),
        ("{% if order.late %}Sorry{% else %}Fine{% endif %}{# note #} <{{ input }}>", "jinja", "Fine <Hi>"),
        ("{{ tone | default('calm') }} {{ order.items[0] | dump }}", "jinja", 'calm {"sku":"pen"}'),
    ],
)
def test_what_a_template_sends(cell, prompt, template, sent):
    resolved = cell(suite(prompt, template))
    assert resolved.cases[0].system == sent
    assert "order" in resolved.used


@pytest.mark.parametrize(
    ("prompt", "template", "said"),
    [
        ("{{order.itmes}}", None, "`order` has no `itmes`. Did you mean `items`?"),
        ("{{order.items.2}}", None, "`order.items` has no `2`"),
        ("{{order.id.x}}", None, "`order.id` has no `x`"),
        ("{{ordr.id}}", None, "Did you mean `order`?"),
        ("{% if order %}x{% endif %}", None, "`template: jinja`"),
        ("{% if ordr %}x{% endif %}", "jinja", "{{ordr}} has no value in this case. Did you mean `order`?"),
        ("{{ order.name }}", "jinja", "has no attribute 'name'"),
        ("{{ order.items | map(attribute='skew') | list }}", "jinja", "has no attribute 'skew'"),
        ("a\n{% if order %}", "jinja", "line 2 of the template is not valid Jinja"),
        ("{{ order | shout }}", "jinja", "No filter named 'shout'"),
        ("{{ order.keys }}", "jinja", "prints a function"),
        ("{{ order.items | map(attribute='sku') }}", "jinja", "prints a generator"),
        ("{{ order.__class__.__name__ }}", "jinja", "unsafe"),
        ("{% include 'gone.j2' %}", "jinja", "includes `gone.j2`, which is not there"),
    ],
)
def test_a_template_that_cannot_be_filled_is_refused(cell, refusal, prompt, template, said):
    assert said in refusal(cell, suite(prompt, template))


def test_cells_of_a_table_in_both_kinds_of_template(cell, write):
    write("t.csv", 'input,Tags2,VIP,a.b\nHi,"[""x"",  ""y""]",FALSE,whole\n')
    table = {"cases": None, "cases_file": "t.csv"}
    prompt = "{{ tags2 | join('+') }} {{ tags2 }} {{ 'gold' if vip else 'plain' }}"
    assert cell(suite(prompt, "jinja", **table)).cases[0].system == 'x+y ["x",  "y"] plain'
    checks = [{"type": "contains", "value": "{{tags2.0}}"}]
    (case,) = cell(suite("{{tags2.1}} {{a.b}}", expect=checks, **table)).cases
    assert (case.system, case.placeholders) == ("y whole", {"tags2.0": "x"})


def test_a_template_cannot_change_the_next_case(cell):
    cases = [{"input": "{{ order.items.pop().sku }}", "id": name} for name in "ab"]
    assert [case.input for case in cell(suite("x", "jinja", cases=cases)).cases] == ["ink", "ink"]


def test_an_included_file_counts_for_reuse_and_blessing(project, model):
    project.write("prompts/main.j2", "{% include lang ~ '.j2' %}")
    project.write("prompts/en.j2", "Be {{ tone }}.")
    project.write(
        "vibenb.yaml",
        """
        tests:
          - id: s
            model: gpt-4o
            prompt_file: prompts/main.j2
            cases: [{id: a, input: Hi, variables: {lang: en, tone: calm}}]
        """,
    )
    project.cli("run", "--cached", code=1)
    project.write("prompts/en.j2", "Stay {{ tone }}.")
    assert "prompts/en.j2 was edited since" in project.cli("bless", "a").text
    project.cli("run", "--cached")
    assert [request.system for request in model.requests] == ["Be calm.", "Stay calm."]


def test_jinja_from_python(tmp_path, model):
    cases = [{"who": "ann", "expected": "Ann"}]
    assert (
        vibenb.Suite(
            "s", folder=tmp_path, model="gpt-4o", template="jinja", input="{{ who | title }}", cases=cases
        )
        .run()
        .passed
    )


def test_x_keys_hold_anchors_in_files_cells_and_the_schema(cell, write):
    body = (
        "x-polite: &polite {type: contains, value: please}\nmodel: m\ncases: [{input: Hi, expect: [*polite]}]"
    )
    assert cell(body).cases[0].checks[0].value == "please"
    assert mistakes(body, None) == []
    assert "unknown key `x-a`" in mistakes("model: m\ncases: [{input: Hi, x-a: 1}]", None)[0][2]
    file = write("vibenb.yaml", "x-m: &m {model: m}\ntests: [{<<: *m, id: s, cases: [{input: Hi}]}]")
    assert read_suite_file(file)[0].spec.model == "m"
    jsonschema.validate({"x-a": 1, "tests": [{"id": "s", "x-b": [2]}]}, json_schema())


def test_the_editor_marks_jinja_but_reads_no_file():
    body = "model: m\ntemplate: jinja\nprompt: '%s'\ncases: [{input: Hi}]"
    assert "not valid Jinja" in mistakes(body % "{% if %}", None)[0][2]
    assert "{{tone}} has no value" in mistakes(body % "{{ tone | upper }}", None)[0][2]
    assert mistakes(body % '{% include "a.j2" %}', None) == []


def test_the_editor_looks_for_no_file_and_still_sees_a_repeated_case():
    body = "model: m\ncases:\n- {id: a, input: [{file: scans/a.png}, Total]}\n- {id: %s, input: Hi}"
    assert mistakes(body % "b", None) == []
    assert [(line, "already used" in text) for line, _, text in mistakes(body % "a", None)] == [(4, True)]
