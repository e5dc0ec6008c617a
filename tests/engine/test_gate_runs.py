"""What a whole run may call green, and what an approval may pay for."""

import json

import pytest

from vibenb import Suite
from vibenb.actions.runs import stored_runs
from vibenb.errors import UsageError
from vibenb.review.session import Session
from vibenb.store.root import Store

SAYS_OK = [{"type": "contains", "value": "ok"}]


class Target:
    """Answers `ok`, except for the samples that `bad` picks by case number and repeat."""

    def __init__(self, folder):
        self.folder, self.bad, self.raises, self.calls = folder, lambda case, repeat: False, False, []

    def suite(self, size, **keys):
        async def answer(ctx):
            self.calls.append(ctx.case_id)
            bad = self.bad(int(ctx.input), ctx.repeat)
            if bad and self.raises:
                raise RuntimeError("down")
            return "no" if bad else "ok"

        cases = [{"id": f"c{number}", "input": str(number)} for number in range(size)]
        return Suite("s", folder=self.folder, function=answer, **{"cases": cases, "expect": SAYS_OK} | keys)

    def summary(self):
        session = Session(stored_runs.latest([Store.near(self.folder)]))
        return session.answer({"ask": "view"})["result"]["summary"]


@pytest.fixture
def target(project):
    return Target(project.folder)


def test_errors_that_would_be_a_drop_across_the_suite_are_not_green(target):
    suite = target.suite(50, runs="auto")
    suite.approve()
    target.bad = lambda case, repeat: case < 16 and repeat == 0
    assert suite.run().exit_code == 1
    target.raises = True
    run = suite.run()
    assert (run.exit_code, run.counts) == (3, {"passed": 34, "error": 16})
    assert "16 not yet compared with the baseline" in target.summary()["facts"]

    target.bad = lambda case, repeat: case == repeat == 0
    assert suite.run().exit_code == 0
    summary = target.summary()
    assert "no drop from the baseline" in summary["facts"]
    assert summary["notices"][0]["text"].startswith("Passed. No case fails often enough")

    target.bad = lambda case, repeat: True
    assert suite.run().exit_code == 3
    assert "no drop from the baseline" not in target.summary()["facts"]


@pytest.mark.parametrize(("errors", "code"), [(1, 0), (2, 3), (4, 3)])
def test_under_fixed_runs_errors_cannot_hide_a_drop(target, errors, code):
    suite = target.suite(2, runs=20, threshold=0.5)
    suite.approve()
    target.bad = lambda case, repeat: case == 0 and repeat < errors
    assert suite.run().exit_code == min(code, 1)
    target.raises = True
    assert suite.run().exit_code == code


def test_joined_shards_count_their_errors_across_the_suite(project):
    project.write(
        "pipeline.py",
        """
        import os
        def answer(ctx):
            if os.path.exists("down") and ctx.repeat == 0 and int(ctx.input) < 10:
                raise RuntimeError("down")
            return "ok"
        """,
    )
    cases = [{"id": f"c{number}", "input": str(number)} for number in range(20)]
    suite = {"id": "s", "function": "pipeline.py:answer", "runs": "auto", "cases": cases, "expect": SAYS_OK}
    project.write("vibenb.yaml", json.dumps({"tests": [suite]}))
    project.cli("baseline", "approve", code=0)
    project.write("down", "")
    for number in (1, 2):
        project.cli("run", "--shard", f"{number}/2")
    assert "errors that may hide a real problem" in project.cli("join", ".vibenb/runs", code=3).out


@pytest.mark.parametrize("runs", [1, 3, "auto"])
def test_threshold_zero_passes_no_check_that_never_passed(target, runs):
    target.bad = lambda case, repeat: case < 4
    run = target.suite(20, runs=runs, threshold=0).run()
    assert (run.exit_code, run.counts) == (1, {"passed": 16, "failed": 4})


def test_an_approval_does_not_call_a_check_that_never_passed_passed(target):
    target.bad = lambda case, repeat: True
    assert "passed" not in target.suite(1, runs="auto", threshold=0.05).approve().counts


@pytest.mark.parametrize("runs", [2, "auto"])
def test_an_approval_pays_only_for_cases_that_have_something_to_approve(target, runs):
    suite = target.suite(3, runs=runs, expect=[{"type": "golden"}])
    with pytest.raises(UsageError, match="nothing to approve"):
        suite.approve()
    assert target.calls == []

    suite.run(cases=["c1"]).bless()
    target.calls.clear()
    assert suite.approve().counts == {"passed": 1, "unreviewed": 2}
    assert target.calls == ["c1"] * (20 if runs == "auto" else 2)


def test_the_command_line_refuses_an_approval_of_nothing_before_any_call(project, model):
    suite = {"id": "s", "model": "gpt-4o-mini", "prompt": "Hi.", "runs": "auto"}
    cases = [{"id": "a", "input": "a"}, {"id": "b", "input": "b"}]
    project.write("vibenb.yaml", json.dumps({"tests": [suite | {"cases": cases}]}))
    for command in (["baseline", "approve"], ["run", "--write-baseline"]):
        assert "nothing to approve" in project.cli(*command, code=2).err
    assert model.requests == []

    project.cli("run", code=1)
    project.cli("bless", "a", code=0)
    model.requests.clear()
    assert "Left out 1 check with no golden" in project.cli("baseline", "approve").text
    assert [request.input for request in model.requests] == ["a"] * 20


@pytest.mark.parametrize("keys", [{"runs": 5, "threshold": 0.2}, {"runs": "auto"}, {"runs": 1}])
@pytest.mark.parametrize("expect", [SAYS_OK, [{"type": "golden"}]])
def test_one_answer_that_holds_a_secret_fails_its_case(project, monkeypatch, keys, expect):
    monkeypatch.setenv("DB_PASSWORD", secret := "correct-horse-battery-9")

    def answer(ctx):
        return "ok" if ctx.repeat else f"ok {secret}"

    suite = Suite("s", folder=project.folder, function=answer, cases=[{"id": "a"}], expect=expect, **keys)
    assert suite.run().counts == {"failed": 1}


def test_a_check_that_lost_its_golden_to_an_edit_is_unreviewed(project):
    def same(output, golden=None):
        return golden in (None, output)

    def run(text):
        cases, expect = [{"id": "a", "input": text}], [{"type": "custom", "evaluator": same}]
        return Suite("s", folder=project.folder, function=lambda ctx: "x", cases=cases, expect=expect).run()

    run("before").bless("a")
    assert run("before").counts == {"passed": 1}
    assert run("after").counts == {"unreviewed": 1}


def test_a_resume_does_not_pass_without_a_suite_that_its_run_had(project):
    project.write("pipeline.py", "def up(ctx): return 'ok'\ndef down(ctx): raise OSError")
    up, down = (
        {"id": name, "function": f"pipeline.py:{name}", "cases": [{"id": "a"}], "expect": SAYS_OK}
        for name in ("up", "down")
    )
    project.write("vibenb.yaml", json.dumps({"tests": [up, down]}))
    project.cli("run", code=3)
    project.write("vibenb.yaml", json.dumps({"tests": [up]}))
    assert "down can no longer be found" in project.cli("run", "--resume", code=2).err
