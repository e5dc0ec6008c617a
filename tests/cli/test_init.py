import json
import os
import subprocess
import sys

import nbformat
import pexpect
import pytest
import yaml

from tests.support.project import NBVIBE
from vibenb.actions.project.workflow import workflow_files


def test_the_default_starter_runs_on_few_calls_and_replaces_nothing(project, model):
    model.respond = lambda request: "It is 4."
    project.cli("init", "--yes", code=0)
    project.cli("run", code=0)
    assert [request.model for request in model.requests] == ["gpt-6-luna"] * 3

    prompt = project.write("prompts/example.txt", "Mine.")
    (project.folder / "vibenb.yaml").unlink()
    assert "prompts/example.txt already exists" in project.cli("init", code=2).err
    assert (prompt.read_text(), (project.folder / "vibenb.yaml").exists()) == ("Mine.", False)
    project.cli("init", "--force", code=0)
    assert prompt.read_text() != "Mine."


def test_the_other_starters_run_together_in_one_project(project, model):
    model.respond = lambda request: "It is 4."
    project.cli("init", "--function", code=0)
    project.cli("init", "--notebook", "--model", "claude-haiku-5-5", code=0)
    project.cli("init", "--function", "-c", "own.ipynb", code=0)

    report = project.cli("run", "-o", "json", code=0).json

    assert sorted(each["testId"] for each in report["results"]) == ["example", "example-2", "example-3"]
    assert {request.api for request in model.requests} == {"anthropic"}
    nbformat.validate(nbformat.read(project.folder / "own.ipynb", 4))


def test_the_wizard_writes_what_was_answered(project, model):
    answers = {
        "prompt or a Python function": "",
        "file or a notebook": "",
        "Provider": "goo",
        "Model": "",
        "Samples per case": "2",
        "Share that must pass": "0.5",
        "multi-turn": "y",
        "llm_judge": "y",
        "Cap the cost": "y",
        "US dollars": "",
        "timeout": "y",
        "Milliseconds": "",
        "workflow": "y",
    }
    with pexpect.spawn(
        NBVIBE, ["init", "-c", "evals"], cwd=project.folder, env=os.environ | project.env
    ) as wizard:
        wizard.delaybeforesend = None
        for question, answer in answers.items():
            wizard.expect(question)
            wizard.sendline(answer)
        wizard.expect("Run it with: nbvibe run")
        wizard.expect(pexpect.EOF)
    model.respond = lambda request: json.dumps({"pass": True, "reason": "4 and 8"})

    project.cli("run", code=0)

    assert [request.model for request in model.requests] == ["gemini-3.5-flash-lite"] * 6
    (suite,) = yaml.safe_load((project.folder / "evals/vibenb.yaml").read_text())["tests"]
    assert (suite["threshold"], suite["limits"]) == (0.5, {"max_cost_per_run": 1, "timeout_per_run": 30000})
    workflow = yaml.safe_load((project.folder / ".github/workflows/vibenb.yml").read_text())
    (step,) = (each for each in workflow["jobs"]["vibenb"]["steps"] if "nbvibe run" in each.get("run", ""))
    assert step["env"]["GOOGLE_API_KEY"] == "${{ secrets.GOOGLE_API_KEY }}"


def test_a_project_that_has_suites_gets_the_workflow_alone(project):
    project.git("init")
    text = "tests: [{id: own, model: m, api_key_env: OWN_KEY, prompt: Hi., cases: [{input: a}]}]\n"
    suite = project.write("evals/own.yaml", text)

    written = project.cli("init", "--workflow", "-c", "own.yaml", "--json", cwd="evals", code=0).json[
        "written"
    ]

    assert [name for name in written if ".github/" not in name] == []
    workflow = yaml.safe_load((project.folder / ".github/workflows/vibenb.yml").read_text())
    step = workflow["jobs"]["vibenb"]["steps"][3]
    assert step["run"].startswith("nbvibe run evals/own.yaml ")
    for key in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "OWN_KEY"):
        assert step["env"][key] == f"${{{{ secrets.{key} }}}}"
        assert f"&& secrets.{key} == '' &&" in step["env"]["REPLAY"]
    assert "already exist" in project.cli("init", "--workflow", "-c", suite, code=2).err
    project.cli("init", "--workflow", "--force", "-c", suite, code=0)
    assert suite.read_text() == text


@pytest.mark.parametrize(
    ("url", "vcs", "source"),
    [
        ("https://example.com/team/vibenb.git", True, "git+https://example.com/team/vibenb.git@0a1b2c"),
        ("https://example.com/vibenb.whl", False, "https://example.com/vibenb.whl"),
        ("ssh://git@example.com/team/vibenb.git", True, ".github/vibenb/vibenb-9.0-py3-none-any.whl"),
        ("file:///home/me/vibenb", True, ".github/vibenb/vibenb-9.0-py3-none-any.whl"),
    ],
)
def test_the_workflow_installs_vibenb_from_where_a_fork_can(tmp_path, monkeypatch, url, vcs, source):
    installed = tmp_path / "site" / "vibenb-9.0.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: vibenb\nVersion: 9.0\n")
    origin = {"vcs_info": {"vcs": "git", "commit_id": "0a1b2c"}} if vcs else {"archive_info": {}}
    (installed / "direct_url.json").write_text(json.dumps({"url": url, **origin}))
    monkeypatch.syspath_prepend(installed.parent)
    workflow, *wheel = workflow_files(tmp_path, [], []).items()
    assert yaml.safe_load(workflow[1])["jobs"]["vibenb"]["steps"][2]["run"] == f"pip install {source}\n"
    assert [path for path, _ in wheel] == [tmp_path / source] * source.startswith(".")


def test_the_wheel_that_the_workflow_names_installs_and_runs_the_suite(project, tmp_path):
    project.cli("init", "--yes", "--function", "--workflow", code=0)
    workflow = (project.folder / ".github/workflows/vibenb.yml").read_text()
    assert "vars." not in workflow
    wheel = yaml.safe_load(workflow)["jobs"]["vibenb"]["steps"][2]["run"].split()[-1]
    install = ["pip", "install", "--quiet", "--offline", "--no-deps", "--target", tmp_path / "site", wheel]
    subprocess.run(
        [sys.executable, "-m", "uv", *install, "--python", sys.executable], cwd=project.folder, check=True
    )
    project.env["PYTHONPATH"] = str(tmp_path / "site")
    with (project.folder / "pipeline.py").open("a") as code:
        code.write(f"import vibenb\nassert vibenb.__file__.startswith({str(tmp_path)!r})")
    project.cli("run", "-o", "html=report.html", code=0)


@pytest.mark.parametrize("flags", [["--yes"], ["--workflow"]])
def test_a_file_of_keys_is_kept_out_of_git(project, model, flags):
    project.git("init")
    project.write(".gitignore", "build")
    if "--workflow" in flags:
        project.cli("init", "--yes", code=0)
    project.write(".env", "OPENAI_API_KEY=sk-mine")
    assert ("Git does not ignore .env" in project.cli("validate").text) == ("--workflow" in flags)
    assert "Wrote .gitignore" in project.cli("init", *flags, code=0).out
    assert project.git("check-ignore", ".env", "build").split() == [".env", "build"]
    assert "Git does not ignore" not in project.cli("validate", code=0).text
