"""`same_meaning` and `grounded` through the CLI and Python, with a judge on loopback."""

import itertools
import json
import os
import re

import pytest

import vibenb
from tests.support import chat
from vibenb.actions.goldens.rules import add_rule
from vibenb.diffing import diff, noise, offers
from vibenb.errors import SuiteError, UsageError

GOLDEN = {"summary": "The shop is big. Ann buys tea. Refunds take 5 days.", "note": "We are very sorry."}
REWORDED = {"summary": "Refunds take five days. The shop is large. Ann buys tea.", "note": "We are so sorry."}
RULE = {"same_meaning": True}
CHECK = {"type": "golden", "rules": {"summary": RULE, "note": RULE}}


def judge(prompt):
    """Says no to whatever speaks of selling or of a pool."""
    asked = re.findall(r"<(?:second|claim)_(\d+)[-\w]*>\n(.*)", prompt)
    answers = [
        {"question": int(n), "answer": "no" if re.search("sells|pool", t) else "yes"} for n, t in asked
    ]
    return json.dumps({"answers": answers})


def answer(model, output):
    text = output if isinstance(output, str) else json.dumps(output)
    model.respond = lambda request: text if request.system == "Echo." else judge(request.input)
    model.requests.clear()


def suite(project, monkeypatch, outputs, **keys):
    """Of a function that gives the last of `outputs`, with the first blessed."""
    monkeypatch.chdir(project.folder)
    keys = {"meaning": "gpt-6-luna", "expect": [{"type": "golden", "rules": {"$": RULE}}]} | keys
    made = vibenb.Suite(id="s", function=lambda ctx: outputs[-1], cases=[{"id": "c", "input": "q"}], **keys)
    made.run().bless("c")
    return made


def test_rewording_passes_and_each_changed_fact_is_merged_alone(project, model, monkeypatch):
    chat.write(project, expect=[CHECK], cases=[{"id": "c0", "input": "q", "expected": GOLDEN}])
    answer(model, GOLDEN)
    assert re.search(r"Judge calls.*\nchat +1 +1 +1 ", project.cli("run", "--dry-run", code=0).text)
    project.cli("run", code=0)
    assert len(model.requests) == 1

    answer(model, REWORDED)
    project.cli("run", "--record", code=0)
    _, asked = model.requests
    assert "large" in asked.input and "so sorry" in asked.input and "tea" not in asked.input
    project.cli("run", "--replay", code=0)
    assert len(model.requests) == 2

    answer(model, REWORDED | {"summary": "The shop is large. Ann sells tea. Refunds take 50 days."})
    shown = project.cli("run", code=1).out
    assert "sells" in shown and "50" in shown and "large" not in shown
    project.cli("merge", "c0", "--take", "summary:2", code=0)
    assert project.golden("chat", "c0")["summary"] == "The shop is big. Ann buys tea. Refunds take 50 days."
    project.cli("merge", "c0", "--take", "summary", code=0)
    assert project.golden("chat", "c0")["summary"] == "The shop is big. Ann sells tea. Refunds take 50 days."
    monkeypatch.chdir(project.folder)
    assert vibenb.open_run().passed and len(model.requests) == 2


def test_without_a_stored_decision_there_is_no_verdict(project, model, monkeypatch):
    model.respond = lambda request: judge(request.input)
    outputs = ["The shop is very big."]
    made = suite(project, monkeypatch, outputs, expect=[{"type": "golden"}])
    outputs.append("The shop is very large.")
    run = made.run()
    found = run.diff("c")
    offer = offers(found, found.differences[0])[0]
    assert (run.exit_code, offer.label, model.requests) == (1, "Allow rewording", [])
    add_rule(run._result, run._result.suites[0], offer.path, offer.rule)
    assert vibenb.open_run().exit_code == 3
    assert made.run().passed

    path = project.folder / ".vibenb/goldens/s/c.json"
    path.write_text(path.read_text().replace("big", "small"))
    assert vibenb.open_run().exit_code == 3


def test_statements_past_what_one_call_holds_are_never_passed(project, model, monkeypatch):
    def told(size):
        names = ("".join(letters) for letters in itertools.product("bdgkmp", "aeiou", "lnrstvz"))
        return " ".join(f"The {name}o shop in {name}ia is {size}." for name in names)

    model.respond = lambda request: judge(request.input)
    outputs = [told("big")]
    made = suite(project, monkeypatch, outputs)
    outputs.append(told("large"))
    assert made.run().exit_code == vibenb.open_run().exit_code == 3
    assert "too much for one call" in project.cli("report", code=None).text


def test_prose_that_varies_is_offered_the_rule_once():
    texts = [{"a": "The shop is very big."}, {"a": "The shop is very large."}]
    assert noise(texts)[0].offers[0].rule == RULE
    assert not noise(texts, diff(*texts[:1] * 2, rules={"a": RULE}).differ)
    with pytest.raises(UsageError, match="only in a suite"):
        vibenb.diff(*texts, rules={"a": RULE})


@pytest.mark.parametrize(
    ("output", "least", "code"),
    [("It is large. Pay $5.", None, 3), ("It is large. Pay $5.", 0.5, 3), ("It is large. Pay $6.", None, 1)],
)
def test_a_judge_that_gives_no_verdict_passes_nothing(project, model, monkeypatch, output, least, code):
    model.respond = lambda request: "Yes!"
    outputs = ["It is big. Pay $5."]
    made = suite(
        project, monkeypatch, outputs, expect=[{"type": "golden", "rules": {"$": RULE}, "min": least}]
    )
    outputs.append(output)
    assert made.run().exit_code == code


def test_the_suites_own_judge_decides_and_labels_measure_it(project, model, monkeypatch):
    def call(prompt):
        return judge(prompt) if "<first_1>" in prompt else '{"pass": true}'

    checks = [
        {"type": "golden", "rules": {"$": RULE}},
        {"type": "llm_judge", "criteria": "Kind?", "call": call},
    ]
    outputs = ["Ann buys tea."]
    made = suite(project, monkeypatch, outputs, meaning=None, expect=checks)
    with pytest.raises(UsageError, match="no verdict"):
        made.run().label("c", agree=True, check=1)
    outputs.append("Ann sells tea.")
    run = made.run()
    run.label("c", agree=False, check=1)
    (rates,) = run.judge_rates()
    assert (rates.judge, rates.false_alarms.wrong, rates.false_alarms.total) == ("your own call", 1, 1)
    with pytest.raises(UsageError, match="takes no examples"):
        run.label("c", agree=False, check=1, promote=True)
    assert not model.requests


@pytest.mark.parametrize(("meaning", "said"), [(None, "has no model to ask"), ("./nli", "no folder ./nli")])
def test_a_decider_that_cannot_be_had_is_refused_before_any_call(project, monkeypatch, meaning, said):
    with pytest.raises(SuiteError, match=said):
        suite(project, monkeypatch, [], meaning=meaning)


@pytest.mark.skipif(not os.environ.get("VIBENB_TEST_LOCAL"), reason="downloads a model")
def test_the_local_model_decides_with_no_key_and_labels_measure_it(project, monkeypatch):
    outputs = ["Paris is the capital of France. The shop opens early."]
    made = suite(project, monkeypatch, outputs, meaning="local")
    outputs.append("The shop opens early. The capital of France is Paris.")
    assert made.run().passed
    outputs.append("The shop opens late. The capital of France is Paris.")
    run = made.run()
    assert [each.output for each in run.diff("c").differences] == ["The shop opens late."]
    run.label("c", agree=True)
    assert [(each.judge, each.missed.total) for each in run.judge_rates()] == [("local", 1)]


def test_a_label_is_not_judged_again_under_another_golden(project, model):
    chat.write(project, expect=[{"type": "golden", "rules": {"$": RULE}}])
    for text, then in (
        ("Ann buys tea.", "bless c0"),
        ("Ann gets tea.", "labels agree c0"),
        ("Ann has 9 pools.", "bless c0"),
    ):
        answer(model, text)
        project.cli("run")
        project.cli(*then.split(), code=0)
    before = project.files(".vibenb/labels")
    project.cli("labels", "rates", "--rejudge")
    assert project.files(".vibenb/labels") == before


def test_grounded_names_what_the_context_does_not_support(project, model):
    case = {"id": "c0", "input": "q", "variables": {"facts": "Our office is in Leeds. Refunds take 5 days."}}
    chat.write(project, expect=[{"type": "grounded", "context": "{{facts}}"}], cases=[case])
    answer(model, "We are based in Leeds. Refunds take 5 days.")
    project.cli("run", code=0)
    answer(model, "We are based in Leeds. We have a pool. Refunds take 9 days.")
    shown = project.cli("run", code=1).out
    assert '2 of 3 statements unsupported: "We have a pool.", "Refunds take 9 days."' in shown
    assert len(model.requests) == 2

    project.cli("labels", "agree", "c0", code=0)
    chat.write(
        project, expect=[{"type": "grounded", "context": "{{facts}}"}], cases=[case], meaning="gpt-6-sol"
    )
    assert re.search(r"gpt-6-sol.*0 of 1", project.cli("labels", "rates", "--rejudge", code=0).out, re.DOTALL)
    assert model.requests[-1].model == "gpt-6-sol"
