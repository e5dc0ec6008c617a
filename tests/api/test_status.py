"""The review queue, and a run as tables."""

import time

import pandas as pd
import pytest

from vibenb import Suite
from vibenb.actions.project import prune
from vibenb.actions.project.project import Project
from vibenb.actions.runs.status import overview
from vibenb.store.files import CLOCK_SLACK


@pytest.fixture
def answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {"a": 1, "b": 2, "c": 3}


@pytest.fixture
def suite(answers):
    def answer(ctx):
        return {"value": ctx.vars.get("value") or 6 // answers[ctx.case_id], "unit": "kg"}

    return Suite("job", function=answer, cases=[{"id": name} for name in answers])


def queue(folder):
    (status,) = overview(Project(folder)).suites
    return {each.case: (each.status, each.run) for each in status.queue}


def test_the_queue_follows_each_cases_latest_plain_answer_and_todays_golden(suite, answers, tmp_path):
    first = suite.run()
    assert queue(tmp_path) == dict.fromkeys("abc", ("unreviewed", first.id))
    first.bless("a")
    first.bless("b")
    assert list(queue(tmp_path)) == ["c"]

    answers["a"] = 6
    filtered = suite.run(cases=["a"])
    suite.run(variables={"value": 99})
    waiting = {"a": ("failed", filtered.id), "c": ("unreviewed", first.id)}
    assert queue(tmp_path) == waiting
    filtered.bless("a")
    assert list(queue(tmp_path)) == ["c"]
    filtered.undo()
    assert queue(tmp_path) == waiting

    answers.update(a=0, b=0, c=0)
    assert suite.run().counts == {"error": 3}
    assert queue(tmp_path) == waiting


def test_pruning_old_runs_does_not_bring_an_older_answer_back_into_the_queue(suite, answers, tmp_path):
    suite.run().bless()
    answers["a"] = 6
    suite.run()
    answers["a"] = 1
    suite.run(cases=["a"])
    suite.run(cases=["b"])
    (pruning,) = prune.preview(Project(tmp_path), days=0).prunings
    prune.prune(pruning)
    assert (len(pruning.runs), queue(tmp_path)) == (1, {})


def test_a_golden_that_changes_after_a_run_is_read_again(suite, answers, tmp_path):
    suite.run().bless()
    time.sleep(CLOCK_SLACK + 0.1)  # Younger goldens are always read.
    answers["c"] = 6
    run = suite.run()
    assert queue(tmp_path) == {"c": ("failed", run.id)}
    run.bless("c")
    goldens = tmp_path / ".vibenb/goldens/job"
    (goldens / "a.json").write_text((goldens / "a.json").read_text().replace("kg", "lb"))
    (goldens / "b.json").unlink()
    assert queue(tmp_path) == {"b": ("unreviewed", run.id)}
    assert overview(Project(tmp_path)).suites[0].counts == {"outdated": 1, "unreviewed": 1, "passed": 1}


def test_tables_keep_no_verdict_apart_from_a_failure(suite, answers):
    assert suite.run().field_accuracy().dtypes["accuracy"] == "float64"
    suite.run().bless()
    answers.update(b=6, c=0)
    run = suite.run()
    table = run.to_pandas().set_index("case")
    assert list(table["status"]) == ["passed", "failed", "error"]
    assert table["check.golden"].tolist() == table["passed"].tolist() == [True, False, pd.NA]
    assert table.loc["b", "output"] == {"value": 1, "unit": "kg"}
    assert run.field_accuracy().set_index("field")["accuracy"].to_dict() == {"value": 0.5, "unit": 1.0}
