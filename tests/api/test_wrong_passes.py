"""Inputs that look checked and are not, and ordinary ones that look wrong."""

import dataclasses
import enum
import json
import sys
from collections import namedtuple
from pathlib import Path
from urllib.parse import quote_plus

import pandas as pd
import pytest

import vibenb
from vibenb.checks.extract import dig_json
from vibenb.checks.judge_reply import read_reply
from vibenb.diffing import diff
from vibenb.diffing.groups import Grouping
from vibenb.errors import SuiteError, UsageError
from vibenb.providers.secrets import Scrubber
from vibenb.values import ABSENT

Approve, Reject = namedtuple("Approve", "claim"), namedtuple("Reject", "reason")
Pet, Food = enum.StrEnum("Pet", ["fish"]), enum.StrEnum("Food", ["fish"])


@dataclasses.dataclass
class Order:
    item: Pet | Food


def suite(project, **keys):
    return vibenb.Suite("s", folder=project.folder, **{"cases": [{"id": "a", "input": "x"}], **keys})


@pytest.mark.parametrize(
    ("one", "other", "plain"),
    [
        (Approve("c1"), Reject("c1"), ["c1"]),
        (Pet.fish, Food.fish, "fish"),
        ({"items": [Pet.fish]}, {"items": [Food.fish]}, {"items": ["fish"]}),
        (Order(Pet.fish), Order(Food.fish), {"item": "fish"}),
        ([Approve(1), Reject(2)], [Reject(1), Approve(2)], [[1], [2]]),
        (pd.DataFrame(columns=["a"]), pd.DataFrame(columns=["b"]), []),
    ],
)
def test_values_of_another_type_differ_and_a_golden_with_no_types_passes(project, one, other, plain):
    def run(value, **keys):
        return suite(project, function=lambda ctx: value, **keys).run()

    first = run(one, cases=[{"id": "old", "input": "x", "expected": plain}])
    assert first.passed
    assert first.output("old") == plain
    assert "__types__" not in str(first.to_pandas()["output"][0])
    run(one).bless()
    assert run(one).passed
    changed = run(other)
    assert not changed.passed
    changed.bless()
    assert run(other).passed


def test_a_typed_value_is_kept_against_bless_all(project):
    project.write("vibenb.yaml", "tests: [{id: s, function: 'job.py:f', cases: [{id: a, input: x}]}]")
    project.write("job.py", "def f(ctx): return {'total': 20}")
    golden = {"format": 1, "suite": "s", "case": "a", "output": {"total": 10}}
    project.write(".vibenb/goldens/s/a.json", json.dumps(golden))
    project.cli("run", code=1)
    project.cli("merge", "a", "--set", "total", "15", code=0)
    assert "was kept" in project.cli("bless", "--all", code=0).out
    assert project.golden("s", "a") == {"total": 15}


@pytest.mark.parametrize("text", ["Refunds for order {} are {} within thirty days.", "{}: {}"])
def test_texts_are_grouped_by_the_words_that_changed(text):
    grouping = Grouping()
    for n in range(10):
        new = "permitted" if n else "not allowed"
        grouping.add(str(n), diff({"a": text.format(n, "allowed")}, {"a": text.format(n, new)}))
    usual, odd = grouping.groups()
    assert (usual.how, len(usual.cases), odd.cases) == ("by `allowed` -> `permitted`", 9, ["0"])


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        ('If it were polite I would say {"pass": true}. It is not. Verdict: FAIL', None),
        ('A polite one would get {"pass": true}', None),
        ('I thought {"pass": true}, but it is rude.', None),
        ('{"pass": true}\nOn reflection, this fails.', None),
        ('Verdict: fail\n{"pass": true}', None),
        ('I checked if it would fail. It does not.\n```json\n{"pass": true}\n```\nHope that helps!', True),
        ('Having checked if it is polite, here is my verdict: {"pass": true, "reason": "no FAIL"}', True),
        ('It is rude, so {"pass": false}. Verdict: FAIL', False),
    ],
)
def test_a_judge_must_stand_by_its_verdict(reply, passed):
    assert read_reply(reply, {}, 0).passed is passed


def test_a_tag_that_the_prompt_asks_for_is_judged(project, model):
    model.respond = lambda request: "<think>refund</think><reasoning>Late.</reasoning><answer>no</answer>"
    expect = [{"type": "contains", "value": "Late."}, {"type": "not_contains", "value": "refund"}]
    assert suite(project, model="m", prompt="Use <reasoning>...</reasoning>.", expect=expect).run().passed


@pytest.mark.parametrize(
    ("name", "value", "leak"),
    [
        ("OPENAIKEY", "sk-Zx81abQ7", "sk-Zx81abQ7"),
        ("MODEL_ACCESS", "sk-Zx81abQ7Zx81abQ7Zx81abQ7", "sk-Zx81abQ7Zx81abQ7Zx81abQ7"),
        ("SLACK_WEBHOOK_URL", "https://chat.example/services/T0/B0/Xk29aB7cD1eF", "Xk29aB7cD1eF"),
        ("ALERTS", "https://chat.example/api/webhooks/12/Xk29aB7cD1eF", "Xk29aB7cD1eF"),
        ("DB_PASSWORD", "p@ss word/1", quote_plus("p@ss word/1")),
        ("GITHUB_TOKEN_CI", "a81Kz7Qp22", "a81Kz7Qp22"),
        ("SECRET_MANAGER", "internal", None),
        ("TOKEN_ENCODING", "cl100k_base", None),
        ("MAX_TOKEN_COUNT", "100000000", None),
        ("ORDER_WEBHOOK_URL", "https://shop.example/hooks/new-orders", None),
    ],
)
def test_secrets_are_told_from_settings(name, value, leak):
    scrubber = Scrubber({name: value})
    assert scrubber.text(f"<{leak or value}>") == ("<[redacted]>" if leak else f"<{value}>")


@pytest.mark.parametrize(
    "keys",
    [
        {"model": "m", "expect": [{"type": "not_contains", "value": "{{{ssn}}}"}]},
        {"function": str, "expect": [{"type": "not_contains", "value": "${ssn}"}]},
        {"model": "m", "expect": [{"type": "regex", "value": "^(?!.*${ssn})"}]},
        {"model": "m", "prompt": "Never say ${ssn}"},
    ],
)
def test_another_tools_placeholder_is_refused(project, keys):
    with pytest.raises(SuiteError, match=r"write \{\{ssn\}\}"):
        suite(project, cases=[{"input": "x", "ssn": "123"}], **keys).run()


@pytest.mark.parametrize("column", ["desired_output", "forbidden", "Banned Words", "must_not_say"])
def test_an_unread_answer_or_check_is_refused(project, column):
    with pytest.raises(SuiteError, match="nothing reads it"):
        suite(project, model="m", cases=[{"input": "x", column: "y"}]).run()


def test_variables_that_are_spread_count_as_read_only_where_they_may_be(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.syspath_prepend(project.folder)
    monkeypatch.delitem(sys.modules, "translating", raising=False)
    project.write("translating.py", "def translate(text, **options): return text")
    project.write("style.txt", "Write like {reference}")
    from translating import translate

    def run(function, column, **options):
        cases, expect = [{"input": "x", column: "fr", "q": "x"}], [{"type": "contains", "value": "x"}]
        return suite(project, function=function, cases=cases, expect=expect).run(**options)

    def asks(ctx):
        return "{q}".format(**ctx.vars)

    def fills(ctx):
        return ctx.input + Path("style.txt").read_text().format(**ctx.vars)

    assert run(lambda ctx: translate(ctx.input, **ctx.vars), "target").passed
    assert run(fills, "reference").passed
    with pytest.raises(SuiteError, match="nothing reads it"):
        run(asks, "target")
    with pytest.raises(UsageError, match="never reads the variable `model`"):
        run(asks, "note", targets=["a", "b"])
    del sys.modules["translating"]


def test_brackets_that_lead_up_to_a_fence_are_no_answer():
    assert dig_json('Here (use [] if none):\n```json\n{"a": []}\n```') == {"a": []}
    assert dig_json('```json\n{"a": 1}\n```\nCorrection: []') is ABSENT
    assert dig_json('Draft: [1.5]\n```json\n{"a": 1}\n```') is ABSENT


def test_blessing_what_a_recorded_judge_reads_says_to_record_again(project, model):
    model.respond = lambda request: '{"pass": true}'
    expect = "[{type: llm_judge, criteria: Good}, {type: golden}]"
    project.write(
        "vibenb.yaml", f"tests: [{{id: s, model: m, cases: [{{id: a, input: x}}], expect: {expect}}}]"
    )
    project.cli("run", "--record", code=1)
    assert "nbvibe run --record" in project.cli("bless", "--all", code=0).out
