import json

import pytest

import vibenb


def write(project, judge="gpt-6.1-terra", criteria="Is it polite?"):
    suite = {
        "id": "reply",
        "model": "gpt-6-luna",
        "prompt": "Echo.",
        "expect": [
            {"type": "max_length", "value": 99},
            {"type": "llm_judge", "criteria": criteria, "model": judge},
        ],
        "cases": [{"id": name, "input": name} for name in ("kind", "sly", "snide", "blunt")],
    }
    project.write("vibenb.yaml", json.dumps({"tests": [suite]}))


def respond(request):
    """The judge fails only bluntness, until it has seen an example or is the stronger model."""
    if request.system == "Echo.":
        return f"{request.input} words"
    strict = "Example 1" in request.system or request.model == "gpt-6.2-sol"
    return json.dumps(
        {"pass": "kind" in request.input if strict else "blunt" not in request.input, "reason": "So."}
    )


@pytest.fixture
def labelled(project, model):
    write(project)
    model.respond = respond
    project.cli("baseline", "approve", code=0)
    run = vibenb.open_run(folder=project.folder)
    run.label("kind", True)
    run.label("snide", False)
    run.label("blunt", False)
    return project


def rates(project, *options):
    (found,) = project.cli("labels", "rates", "--json", *options, code=0).json
    missed, alarms = (
        (found[name]["wrong"], found[name]["total"]) for name in ("missedFailures", "falseAlarms")
    )
    return missed, alarms, found["examples"], found["unjudged"]


def test_labels_give_error_rates_and_can_be_undone(labelled):
    assert "should fail" in labelled.cli("labels", "disagree", "sly", code=0).out

    text = labelled.cli("labels", "rates", code=0).out
    assert "Missed failures: 2 of 2 answers that should fail (100%; 95% interval 34–100%)" in text
    assert "False alarms: 1 of 2 answers that should pass" in text
    labelled.cli("undo", code=0)
    assert "sly" not in labelled.cli("labels", code=0).out
    (found,) = vibenb.open_run(folder=labelled.folder).judge_rates()
    assert (found.missed.wrong, found.missed.total) == (1, 1)


def test_a_promoted_label_teaches_the_judge_and_no_longer_tests_it(labelled, model):
    labelled.cli("labels", "disagree", "sly", "--reason", "It sneers.", code=0)
    (label,) = (each for each in labelled.cli("labels", "list", "--json").json if each["caseId"] == "sly")
    labelled.cli("labels", "promote", label["id"][:6], code=0)
    assert rates(labelled) == ((0, 0), (0, 0), 1, 3)

    report = labelled.cli("run", "-o", "json", code=1).json

    assert "sly words\n</output>\nVerdict: fail (It sneers.)" in model.requests[-1].system
    assert [each["evalType"] for each in report["staleChecks"]] == ["llm_judge"] * 4
    assert rates(labelled) == ((0, 1), (1, 2), 1, 0)


def test_labels_outlive_a_change_of_judge_but_its_verdicts_do_not(labelled, model):
    write(labelled, judge="gpt-6.2-sol")
    model.respond = lambda request: "other words" if request.system == "Echo." else respond(request)
    labelled.cli("run", code=1)
    assert rates(labelled) == ((0, 0), (0, 0), 0, 3)
    model.requests.clear()
    history = labelled.files(".vibenb/history")

    assert rates(labelled, "--rejudge") == ((0, 1), (1, 2), 0, 0)

    assert [request.model for request in model.requests] == ["gpt-6.2-sol"] * 3
    assert all("other words" not in request.input for request in model.requests)
    assert labelled.files(".vibenb/history") == history
    labelled.cli("run", code=1)
    assert rates(labelled) == ((0, 1), (1, 2), 0, 0)


def test_only_a_judges_verdict_on_one_answer_takes_a_label(project, model):
    write(project)
    model.respond = lambda request: (
        f"take {request.number}" if request.system == "Echo." else respond(request)
    )
    project.cli("run", "--runs", "2", code=1)
    run = vibenb.open_run(folder=project.folder)

    for place, message in (({}, "differ"), ({"check": 1}, "asks no judge"), ({"sample": 3}, "no verdict")):
        with pytest.raises(vibenb.VibenbError, match=message):
            run.label("kind", True, **place)
    assert run.label("kind", True, sample=2).output == run.output("kind", 2)


PLANNING = """
import vibenb

@vibenb.step
def plan(): return "FIRST"

@vibenb.step
def search(): return "Hello"

def answer(ctx): return plan() and search() and "LAST"
"""
POLITE = {"type": "llm_judge", "criteria": "Is it polite?"}


@pytest.mark.parametrize("in_conversation", [True, False])
def test_a_label_keeps_the_part_of_the_answer_that_its_judge_read(project, model, in_conversation):
    def run_with(judge):
        check = POLITE | {"model": judge}
        turns = [{"role": "user", "content": "Hello"}, {"role": "assistant", "expect": [check]}]
        suite = {
            "model": "echo",
            "cases": [{"id": "a", "turns": [*turns, {"role": "user", "content": "LAST"}]}],
        }
        if not in_conversation:
            check |= {"path": "$trace.steps.plan", "context": "$trace.steps.search"}
            suite = {"function": "job.py:answer", "cases": [{"id": "a"}], "expect": [check]}
        project.write("vibenb.yaml", json.dumps({"tests": [{"id": "s"} | suite]}))

    project.write("job.py", PLANNING)
    model.respond = lambda request: (
        request.input.replace("Hello", "FIRST") if request.model == "echo" else '{"pass": true}'
    )
    run_with("lax")
    project.cli("run", code=0)
    first = next(request for request in model.requests if request.model == "lax")
    assert project.cli("labels", "disagree", "a", "--json", code=0).json["output"] == "FIRST"

    run_with("as-lax")
    assert rates(project, "--rejudge") == ((1, 1), (0, 0), 0, 0)
    assert (model.requests[-1].model, model.requests[-1].input) == ("as-lax", first.input)

    project.cli("labels", "promote", project.cli("labels", "--json").json[0]["id"], code=0)
    project.cli("run", code=0)
    taught = next(request.system for request in model.requests if "Example 1" in (request.system or ""))
    assert "<output>\nFIRST\n</output>" in taught and "LAST" not in taught
