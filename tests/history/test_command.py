"""`nbvibe history`, on runs that the CLI made."""

import json
import shlex
import shutil

import pytest

from tests.support.model_server import ModelServer
from tests.support.project import Scratch

SUITES = r"""
model: gpt-4o-mini
tests:
  - id: desk
    prompt_file: desk.txt
    runs: 2
    cases:
      - id: it's late
        input: "Where is it?"
        expect: [{type: contains, value: Where}, {type: contains, value: Sorry}]
      - {id: refund, input: "Money back", expect: [{type: contains, value: Money}]}
  - id: other
    prompt: Be kind.
    cases: [{input: hello, expect: [{type: contains, value: hello}]}]
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Passing; only the other suite; broken by a prompt edit; still broken."""
    project = Scratch(tmp_path_factory.mktemp("made"))
    project.write("vibenb.yaml", SUITES)
    project.git("init")
    project.commits = []
    with ModelServer(lambda request: request.input + " Sorry" * ("kind" in request.system)) as server:
        project.env |= server.env
        for prompt, runs in (("Be kind.", [[], ["-t", "other"]]), ("Be \x1b[2Jcurt.", [[], []])):
            project.write("desk.txt", f"You work at a desk.\n{prompt}")
            project.git("add", "desk.txt")
            project.git("commit", "-m", "Edit")
            project.commits.append(project.git("rev-parse", "--short=12", "HEAD").strip())
            for arguments in runs:
                project.cli("run", *arguments)
    return project


def test_json_has_wobbles_keys_and_counts_checks(made):
    runs = made.cli("history", "--json", code=0).json
    assert list(runs[0])[:5] == ["runAt", "passRate", "passed", "failed", "cost"]
    assert [(run["passed"], run["failed"], run["passRate"], run["scope"]) for run in runs] == [
        (4, 0, 1, "whole"),
        (1, 0, 1, "some suites"),
        (3, 1, 0.75, "whole"),
        (3, 1, 0.75, "whole"),
    ]
    assert runs[2]["changes"] == ["desk: prompt edited"]
    assert runs[2]["firstRegression"]["checks"] == [{"caseId": "it's late", "evalType": "contains#2"}]
    assert made.cli("history", "--last", "2", "--json", code=0).json == runs[2:]
    assert [run["passed"] for run in made.cli("history", "-t", "desk", "--json").json] == [3, 2, 2]


def test_the_first_regression_names_the_edit_and_a_command_that_works(made):
    out = made.cli("history", code=0).out
    assert "│ -Be kind.\n    │ +Be \\x1b[2Jcurt." in out
    assert f"git commit: {made.commits[0]} → {made.commits[1]}" in out
    shown = made.cli(*shlex.split(out.split("Follow it with: nbvibe ")[1]), code=0).out
    assert shown.startswith("desk/it's late (contains#2): 3 runs")
    assert [line.split()[2] for line in shown.splitlines()[2:5]] == ["passed", "failed", "failed"]


def test_show_follows_one_check_and_dates_its_regression_by_the_runs_that_have_it(made):
    show = ("history", "show", "-t", "desk", "-i", "Where is it?", "--json")
    points = made.cli(*show, "-e", "contains#2", code=0).json
    assert list(points[0])[:5] == ["runAt", "passCount", "totalRuns", "passRate", "passed"]
    assert [(p["passCount"], p["totalRuns"], p["passed"]) for p in points] == [
        (2, 2, True),
        *[(0, 2, False)] * 2,
    ]
    began = made.cli("history", "--json").json[2]["runId"]
    assert [p["runId"] for p in points if p["firstRegression"]] == [began]
    assert all(p["passed"] for p in made.cli(*show, "-e", "contains", code=0).json)
    assert f"run {began}" in made.cli(*show[:-1], "-e", "contains#2", "--last", "1", code=0).out
    assert "never failed after passing" in made.cli("history", "show", "-i", "refund", code=0).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("show", "Name one case"),
        ("-t dek", "Did you mean 'desk'?"),
        ("show --case refnd", "Did you mean 'refund'?"),
        ("show --case it", "Choose one with -e: contains, contains#2."),
        ("show --case refund -e regex", "never had the check 'regex'"),
        ("--history nowhere", "There is no folder"),
    ],
)
def test_a_wrong_name_says_what_there_is(made, arguments, message):
    result = made.cli("history", *arguments.split(), code=2)
    assert message in result.err and not result.out


def test_another_history_can_be_named(made, project):
    empty = project.cli("history", "--json", code=0)
    assert empty.json == [] and "no history yet" in empty.err
    shutil.copytree(made.folder / ".vibenb" / "history", project.folder / "artifact")
    for path in (made.folder, made.folder / ".vibenb", "artifact"):
        assert len(project.cli("history", "--history", path, "--json", code=0).json) == 4


@pytest.mark.parametrize("line", [0, 1])
def test_a_damaged_summary_is_named_and_the_rest_is_shown(made, project, line):
    shutil.copytree(made.folder / ".vibenb", project.folder / ".vibenb")
    path = sorted((project.folder / ".vibenb" / "history").iterdir())[2]
    lines = path.read_text().splitlines()
    lines[line] = lines[line][:40]
    path.write_text("\n".join(lines))
    result = project.cli("history", "--json", code=2)
    assert len(result.json) == 3 + line
    assert path.name in result.err and "Traceback" not in result.err


def test_wobbles_history_is_pointed_at_and_continued(project, model):
    project.write("prompt.txt", "Be kind.")
    case = "{input: hello, expect: [{type: contains, value: Sorry}]}"
    project.write(
        "wobble.yaml", f"version: 1\nruns: 1\ntests: [{{id: desk, prompt_file: prompt.txt, cases: [{case}]}}]"
    )
    check = {"evalType": "contains", "passCount": 3, "totalRuns": 3, "passRate": 1, "passed": True}
    tests = [{"testId": "desk", "cases": [{"input": "hello", "evals": [check]}]}]
    line = {"runAt": "2025-03-01T10:00:00.000Z", "passed": 1, "failed": 0, "totalCost": 0.5, "tests": tests}
    project.write(".wobble/history.jsonl", json.dumps(line) + "\n")
    assert "nbvibe import" in project.cli("history", code=0).out
    project.cli("import", code=0)
    project.cli("run", code=1)
    old, new = project.cli(
        "history", "show", "-t", "desk", "-i", "hello", "-e", "contains", "--json", code=0
    ).json
    assert (old["runAt"], old["passCount"], old["passed"]) == (line["runAt"], 3, True)
    assert new["firstRegression"]["lastPassedRunId"] == old["runId"] and not new["changes"]
