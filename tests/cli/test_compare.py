import json

import pytest

from tests.support.model_server import Answer


def write(project, cases=10, **keys):
    suite = {
        "id": "tone",
        "model": "gpt-6-luna",
        "prompt": "Be {{mood}}.",
        "variables": {"mood": "good"},
        "expect": [{"type": "contains", "value": "good"}],
        "cases": [{"id": f"c{number}", "input": f"c{number}"} for number in range(cases)],
    }
    project.write("vibenb.yaml", json.dumps({"tests": [suite | keys]}))


def test_targets_stand_side_by_side_under_one_judge(project, model):
    write(project, expect=[{"type": "llm_judge", "criteria": "Is it good?"}], model="gpt-6.1-terra")

    def respond(request):
        if "Is it good?" in request.system:
            return json.dumps({"pass": "<output>\ngood" in request.input, "reason": "So."})
        return "good" if request.api == "anthropic" else "poor"

    model.respond = respond
    result = project.cli("compare", "-m", "claude-haiku-5-5,llama3:8b", "-o", "json=out.json", code=1)

    judges = [request for request in model.requests if "Is it good?" in request.system]
    assert {request.model for request in judges} == {"gpt-6.1-terra"}
    report = json.loads((project.folder / "out.json").read_text())
    assert [(t["provider"], t["model"], t["passed"], t["failed"]) for t in report["targets"]] == [
        ("anthropic", "claude-haiku-5-5", 10, 0),
        ("openai", "llama3:8b", 0, 10),
    ]
    first, second = report["rows"][0]["results"]
    assert (first["passRate"], second["passRate"]) == (1, 0)
    assert first["cost"] == pytest.approx(report["targets"][0]["cost"] / 10)
    assert first["cost"] > 0
    assert second["cost"] is None
    assert "plus unknown" in result.out
    assert "72–100%" in result.out
    assert "claude-haiku-5-5 is 100.0 points ahead of llama3:8b" in result.out
    assert "The difference is real" in result.out


def test_several_variants_share_the_chance_of_a_false_difference(project, model):
    write(project, cases=6)
    model.respond = lambda request: request.system
    variants = ["--variant", "plain", "--variant", "grim:mood=grim", "--variant", "mood=very good"]

    (suite,) = project.cli("compare", *variants, "-o", "json", code=1).json["suites"]

    assert [(c["label"], c["passRate"]) for c in suite["columns"]] == [
        ("plain", 1),
        ("grim", 0),
        ("mood=very good", 1),
    ]
    assert [each["pValue"] for each in suite["differences"]] == pytest.approx([3 / 32, 1, 3 / 32])
    assert not any(each["real"] for each in suite["differences"])


def test_prompt_files_are_compared_in_markdown(project, model):
    write(project, cases=1)
    project.write("a.txt", "Stay {{mood}}.\n")
    project.write("b.txt", "Stay quiet.\n")
    model.respond = lambda request: request.system

    text = project.cli("compare", "--prompts", "a.txt,b.txt", "-o", "markdown", code=1).out

    assert {request.system for request in model.requests} == {"Stay good.", "Stay quiet."}
    assert "| c0 | `contains` | ✓ | ✗ |" in text


def test_a_target_that_errors_is_incomplete_and_no_evidence(project, model):
    write(project)
    model.respond = lambda request: Answer("No such model", status=400) if request.api == "google" else "good"

    result = project.cli("compare", "-m", "gpt-6-luna,gemini-3.5-flash-lite", code=3)

    assert "10 of 10 samples" in result.out
    assert "No such model" in result.out
    assert "cannot be compared" in result.out


def test_reused_answers_keep_their_cost_and_count_once(project, model):
    write(project)
    model.respond = lambda request: "good"
    runs = [project.cli("run", "--cached", "-o", "json", code=0).json["runId"] for _ in range(2)]

    (suite,) = project.cli("compare", *runs, "-o", "json", "-o", "html=out.html", code=0).json["suites"]

    assert all(run in (project.folder / "out.html").read_text() for run in runs)
    assert len(model.requests) == 10
    assert suite["columns"][0]["cost"] == suite["columns"][1]["cost"] > 0
    assert suite["differences"][0]["cases"] == 0
    assert "10 reused answers" in suite["differences"][0]["sentence"]


def test_one_cap_covers_every_target_and_the_judge(project, model):
    judge = [{"type": "llm_judge", "criteria": "Is it good?", "model": "gpt-6.1-terra"}]
    write(
        project, cases=100, runs=5, expect=judge, limits={"max_cost_per_run": 0.5, "max_tokens_per_case": 50}
    )

    shown = project.cli("compare", "-m", "gpt-6-luna,claude-haiku-5-5", "--dry-run", code=2)
    unpriced = project.cli("compare", "-m", "gpt-6-luna,home-made", "--max-cost", "99", code=2)

    assert "2,000 calls" in shown.out
    assert "over the cap of $0.5" in shown.err
    assert "home-made has no known price" in unpriced.err
    assert model.requests == []


@pytest.mark.parametrize("arguments", [[], ["-m", "gpt-6-luna"], ["2020", "2021", "--runs", "2"]])
def test_what_is_no_comparison_is_refused(project, model, arguments):
    write(project)
    assert "compare" in project.cli("compare", *arguments, code=2).err
    assert model.requests == []
