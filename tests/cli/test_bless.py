"""`nbvibe bless` and `undo`."""

import json
import re
import shlex

import pytest

JOB = """
import json
def answer(ctx):
    answers = json.load(open(".answers.json"))[ctx.case_id]
    if answers == "raise": raise ValueError("down")
    return {"value": ctx.vars.get("value") or answers[ctx.repeat % len(answers)]}
"""


@pytest.fixture
def answering(project):
    """Sets the suite's cases and what each answers, repeat by repeat."""
    project.write("job.py", JOB)

    def set_up(answers, suites=("job",), runs=1, **extra):
        project.write(".answers.json", json.dumps(answers))
        cases = [{"id": name, **extra.get(name, {})} for name in answers]
        tests = [{"id": name, "function": "job.py:answer", "runs": runs, "cases": cases} for name in suites]
        project.write("vibenb.yaml", json.dumps({"tests": tests}, ensure_ascii=False))

    return set_up


def test_bless_shows_what_it_replaces_and_undo_restores_every_byte(project, answering):
    answering({"march": [1], "april": [2]})
    project.cli("run")
    project.cli("bless", "--all", code=0)
    before = project.files(".vibenb/goldens")
    answering({"march": [5], "april": [6]})
    project.cli("run")
    assert "value: 1 -> 5" in project.cli("bless", "mar", code=0).out
    assert (project.golden("job", "march"), project.golden("job", "april")) == ({"value": 5}, {"value": 2})

    assert "Bless job/march" in project.cli("undo", code=0).out
    assert project.files(".vibenb/goldens") == before
    project.cli("undo", code=0)
    assert not project.files(".vibenb/goldens")
    assert "nothing to undo" in project.cli("undo", code=2).err


def test_undo_refuses_to_overwrite_a_later_edit(project, answering):
    answering({"a": [1]})
    project.cli("run")
    project.cli("bless", "a")
    path = project.folder / ".vibenb/goldens/job/a.json"
    path.write_text(path.read_text().replace('"value": 1', '"value": 99'))
    assert "changed again" in project.cli("undo", code=2).err
    assert project.golden("job", "a") == {"value": 99}


def test_bulk_bless_takes_majorities_and_lists_the_rest(project, answering):
    answers = {"most": [2, 1, 1], "split": [1, 2, 3], "down": "raise", "given": [1]}
    answering(answers, runs=3, given={"expected": {"value": 0}})
    project.cli("run")
    out = project.cli("bless", "--all", code=0).out
    assert list(project.files(".vibenb/goldens")) == [".vibenb/goldens/job/most.json"]
    assert project.golden("job", "most") == {"value": 1}
    assert all(each in out for each in ("majority answer: job/split", "judged: job/down", "value: job/given"))

    assert "--sample N" in project.cli("bless", "split", code=2).err
    project.cli("bless", "split", "--sample", "3", code=0)
    assert project.golden("job", "split") == {"value": 3}


def test_an_experiment_is_blessed_only_by_name(project, answering):
    answering({"a": ["plain"]})
    project.cli("run")
    experiment = project.cli("run", "--var", "value=tried", "-o", "json").json["runId"]
    project.cli("bless", "a", code=0)
    assert project.golden("job", "a") == {"value": "plain"}
    project.cli("undo", code=0)
    project.cli("bless", "a", "--from-run", experiment[:-3], code=0)
    assert project.golden("job", "a") == {"value": "tried"}


def test_blessing_one_suite_leaves_the_others_files_alone(project, answering):
    answering({"a": [1]}, suites=("one", "two"))
    project.cli("run")
    project.cli("bless", "--all")
    other = project.files(".vibenb/goldens/two")
    answering({"a": [2]}, suites=("one", "two"))
    project.cli("run")
    assert "Choose one with -t: one, two" in project.cli("bless", "a", code=2).err
    project.cli("bless", "--all", "-w", "one", code=0)
    assert project.golden("one", "a") == {"value": 2} and project.files(".vibenb/goldens/two") == other


def test_an_edited_case_is_unreviewed_again_with_its_old_golden_shown(project, answering):
    answering({"a": [1]}, a={"input": "first"})
    project.cli("run")
    project.cli("bless", "a")
    answering({"a": [2]}, a={"input": "second"})
    out = project.cli("run", code=1).out
    assert "1 unreviewed of 1" in out and "edited after its golden" in out and "value: 1 -> 2" in out


def test_a_function_that_lists_no_cases_takes_them_from_its_goldens(project, answering):
    answering({"a": [1], "b": [2]}, a={"input": "text"})
    project.cli("run")
    project.cli("bless", "--all")
    project.write("vibenb.yaml", "tests: [{id: job, function: job.py:answer}]")
    assert "blessed for an input that it does not hold" in project.cli("run", code=2).err
    (project.folder / ".vibenb/goldens/job/a.json").unlink()
    assert project.cli("run", "-o", "json", code=0).statuses == {"b": "passed"}


def test_any_id_gets_a_file_of_its_own_that_every_system_allows(project, answering):
    ids = [
        "a/b",
        "../up",
        "Case",
        "case",
        "é",
        "e\u0301",
        "con",
        "NUL.txt",
        "x.",
        "a b",
        "a:b*?",
        "-v",
        "l" * 300,
    ]
    answering({name: [number] for number, name in enumerate(ids)}, suites=("My/Suite",))
    project.cli("run")
    project.cli("bless", "--all")
    project.cli("run", code=0)
    paths = [path.split("/") for path in project.files(".vibenb/goldens")]
    assert {len(path) for path in paths} == {4} and len({path[3].lower() for path in paths}) == len(ids)
    for name in (part for path in paths for part in path[2:]):
        assert name.isascii() and len(name) < 100 and not set(name) & set('<>:"\\|?* ')
        assert name.split(".")[0].lower() not in ("con", "nul", "")


def test_a_suggested_command_acts_on_the_run_that_was_shown_from_where_the_user_is(project, answering):
    def paste(result):
        return project.cli(
            *shlex.split(re.search(r"with: nbvibe (.*)", result.out)[1]), cwd="../elsewhere", code=0
        )

    (project.folder.parent / "elsewhere").mkdir()
    answering({"-a b": ["old"]})
    first = project.cli("run", "../project", cwd="../elsewhere", code=1)
    paste(paste(first))  # The bless, then its undo.
    assert not project.files(".vibenb/goldens")
    answering({"-a b": ["new"]})
    project.cli("run", code=1)
    assert (
        '"old"'
        in paste(
            project.cli("report", "-c", "../project", first.out.split()[-1], cwd="../elsewhere", code=0)
        ).out
    )


def test_the_answers_of_an_unmerged_branch_are_taken_only_by_force(invoices):
    git = invoices.project.git
    invoices.blessed(march=1)
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Start")
    invoices.answer(march=2)
    invoices.cli("run", code=1)
    git("switch", "-c", "trial")
    invoices.cli("bless", "--all", code=0)
    run = invoices.cli("run", "-o", "json", code=0).json["runId"]
    git("commit", "-am", "Try")
    git("switch", "main")
    for command in ("bless --all", "merge march --take $"):
        assert "made on the branch trial" in invoices.cli(*command.split(), code=2).text
    assert invoices.golden("march") == 1
    invoices.cli("bless", "--all", "--from-run", run, "--force", code=0)
    assert invoices.golden("march") == 2


def test_one_undo_takes_back_a_bless_in_two_stores(project):
    project.write("f.py", "def f(ctx): return 'a'")
    for name in "xy":
        (project.folder / name / ".vibenb").mkdir(parents=True)
        project.write(
            f"{name}/vibenb.yaml", f"tests: [{{id: in-{name}, function: ../f.py:f, cases: [{{id: a}}]}}]"
        )
    project.cli("run", code=1)
    project.cli("bless", "--all", code=0)
    assert len(list(project.folder.glob("*/.vibenb/goldens/*/*.json"))) == 2
    assert "in-y" not in project.cli("status", cwd="x", code=0).out
    assert project.cli("undo", code=0).out == "Undone: Bless 2 cases\n"
    assert not list(project.folder.glob("*/.vibenb/goldens/*/*.json"))
