"""No golden or `expected` is without effect, and none puts input text into git."""

import json

import pytest

import vibenb
from vibenb import Suite

CONTAINS = {"type": "contains", "value": "total"}
JUDGE = {"type": "llm_judge", "criteria": "It agrees with the reference.", "model": "gpt-4o"}


@pytest.fixture
def run(project):
    def run(answer, cases=("one",), **keys):
        return Suite(
            "job", folder=project.folder, function=lambda ctx: answer, cases=list(cases), **keys
        ).run()

    return run


def test_a_golden_that_no_check_reads_is_compared(run):
    run({"total": 10}).bless()
    assert run({"total": 10}, expect=[CONTAINS]).passed
    assert run({"total": 99}, expect=[CONTAINS]).counts == {"failed": 1}
    assert run({"total": 99}, expect=[CONTAINS], golden=False).passed
    assert run({"total": 99}, ["one", "two"], expect=[CONTAINS]).counts == {"failed": 1, "passed": 1}


def test_an_expected_value_that_no_check_reads_is_compared(run):
    cases = [{"input": "one", "expected": "total"}]
    assert run("a total", cases, expect=[CONTAINS]).counts == {"failed": 1}
    assert run("a total", cases, expect=[CONTAINS], golden=False).passed


@pytest.mark.parametrize("named", [{"id": "a"}, {}])
@pytest.mark.parametrize("check", [JUDGE, CONTAINS])
def test_a_case_that_loses_its_golden_to_an_edit_is_unreviewed(run, model, named, check):
    model.respond = lambda request: '{"pass": true}'
    run("total", [{"input": "one", **named}]).bless()
    edited = run("total", [{"input": "uno", **named}], expect=[check])
    assert edited.counts == {"unreviewed": 1}
    assert len(edited.bless().written) == 1
    assert run("total", [{"input": "uno", **named}], expect=[check]).passed


def same(output, golden):
    return output == golden


@pytest.mark.parametrize("check", [JUDGE, {"type": "custom", "evaluator": same}])
def test_a_bulk_bless_serves_a_judge_or_a_custom_check(run, model, project, check):
    model.respond = lambda request: json.dumps({"pass": request.input.count("first") != 1})
    cases = [{"id": "a", "input": "a"}]
    run("first", cases, expect=[check])
    assert "Blessed 1 case" in project.cli("bless", "--new", code=0).out
    assert not run("first", cases, expect=[check]).bless().written
    assert run("second", cases, expect=[check]).counts == {"failed": 1}
    project.cli("bless", "--all", code=0)
    assert project.golden("job", "a") == "second"


def test_an_approval_of_nothing_is_not_green(project):
    project.write("job.py", "def answer(ctx): return 1")
    project.write("vibenb.yaml", "tests: [{id: job, function: 'job.py:answer', cases: [{input: a}]}]")
    project.cli("run", code=1)
    project.cli("baseline", "approve", "--from-run", "latest", code=1)


def test_git_gets_no_input_text_and_the_ids_that_are_shown_still_work(project, model):
    model.respond = lambda request: "fine"
    project.git("init")
    project.write(".gitignore", "cases.csv")
    project.write("cases.csv", "input,ward,notes\nMarguerite has asthma,Larch,Zebulon called\n")
    project.write(
        "vibenb.yaml", "tests: [{id: job, model: gpt-4o, prompt: 'In {{ward}}', cases_file: cases.csv}]"
    )
    (shown,) = project.cli("run", "-o", "json", code=1).statuses
    assert shown.startswith("marguerite-has-asthma-")
    project.cli("bless", "marguerite", code=0)
    project.cli("baseline", "approve", "--record", code=0)
    project.cli("run", "--case", shown, "--replay", code=0)
    project.git("add", ".")
    committed = project.git("diff", "--cached").lower()
    assert "goldens/job/case-" in committed and "baselines/job/case-" in committed
    assert not [word for word in ("marguerite", "asthma", "larch", "zebulon") if word in committed]

    (golden,) = project.folder.glob(".vibenb/goldens/job/*.json")
    assert vibenb.open_run(folder=project.folder).output(golden.stem) == "fine"
    assert shown in project.cli("baseline", "show", code=0).out
    (row,) = project.cli("status", "-f", "json").json["datasets"]
    assert (row["datasetId"], row["hasGolden"], row["runCount"]) == (shown, True, 3)
    model.respond = lambda request: "worse"
    report = project.cli("run", "-o", "json", code=1).json
    assert (report["goneGoldens"], report["removedChecks"], len(report["regressions"])) == ([], [], 1)


def test_a_function_that_returned_data_may_not_return_its_text(run):
    run({"total": 10}).bless()
    fenced = run('```json\n{"total": 10}\n```')
    assert fenced.counts == {"failed": 1}
    fenced.bless()
    assert fenced.passed and not run({"total": 10}).passed
