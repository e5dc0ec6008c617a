"""`pytest --vibenb`, and saved suites from Python."""

import json

import pytest

import vibenb
from tests.support.model_server import Answer
from tests.support.pytests import bless_commands, nbvibe, outcomes, pytest_in

SUITES = """
model: gpt-6-luna
tests:
  - id: gated
    gate: {pass_rate: 0.5}
    cases:
      - {id: right, input: a, expected: a, must_pass: true}
      - {id: also, input: b, expected: b}
      - {id: wrong, input: c, expected: x}
  - id: plain
    cases:
      - {id: known, input: d, expected: x, xfail: Not yet.}
      - {id: fresh, input: e, tags: [smoke]}
"""


def test_items_give_the_verdict_of_nbvibe_run(project, model):
    model.respond = lambda request: Answer(request.input, until=lambda: model.most_in_flight >= 3, delay=0.05)
    project.write("vibenb.yaml", SUITES)
    project.write("pytest.ini", "[pytest]\ntestpaths = tests")
    project.write("tests/test_beside.py", "def test_beside(golden):\n    assert 1 == golden")
    project.notebook(
        "shout.ipynb",
        "def shout(ctx): return ctx.input.upper()",
        "rows = [{'id': 'loud', 'input': 'a', 'expected': 'A'}, {'id': 'off', 'input': 'b'}]",
        "%%vibecheck shout\nfunction: shout\ncases_from: rows",
    )
    result = pytest_in(project, "--vibenb", "-k", "not off", code=1)
    assert outcomes(result) == {
        **dict.fromkeys(["right", "also", "(suite)", "loud"], "passed"),
        **dict.fromkeys(["wrong", "known"], "xfail"),
        **dict.fromkeys(["fresh", "test_beside"], "failed"),
    }
    assert (len(model.requests), model.most_in_flight) == (5, 3)
    for command in bless_commands(result):
        nbvibe(project, *command, code=0)
    run = vibenb.open_run(folder=project.folder)
    assert run.passed, run
    assert sum(run.counts.values()) == 7

    some = pytest_in(project, "--vibenb", "vibenb.yaml", "-k", "wrong or smoke or (gated and suite)", code=1)
    assert outcomes(some) == {"wrong": "failed", "fresh": "passed"}
    assert [request.input for request in model.requests[5:]] == ["c", "e"]


def test_a_saved_suite_runs_from_python(project, model):
    path = project.write("vibenb.yaml", SUITES)
    vibenb.Suite.load(path, "gated").run().assert_passed()
    run = vibenb.Suite.load(path, "gated").run(cases=["wrong"])
    with pytest.raises(AssertionError, match=r'(?s)failed wrong.*"x" -> "c"'):
        run.assert_passed()
    assert '"x" -> "c"' in str(AssertionError(run))
    with pytest.raises(vibenb.VibenbError, match="Give the id of one: gated, plain"):
        vibenb.Suite.load(path)
    with pytest.raises(vibenb.VibenbError, match="no suite 'gate'"):
        vibenb.Suite.load(path, "gate")


def test_a_suite_in_a_test_keeps_its_own_lower_cap(project, model):
    project.write(
        "test_capped.py",
        """
        import vibenb

        def test_capped():
            prices = {"m": {"input": 0, "output": 1000}}
            vibenb.Suite("s", model="m", prices=prices, max_tokens=1000, cases=["a"]).run(max_cost=0.01)
        """,
    )
    assert "over the cap of $0.01" in pytest_in(project, "--vibenb-max-cost", "5", code=1).out
    assert model.requests == []


def test_a_gate_that_failed_last_time_is_decided_again(project):
    cases = [
        {"id": name, "input": name, "expected": name.upper(), "must_pass": name == "a"} for name in "abc"
    ]
    suite = {"id": "s", "function": "job.py:shout", "gate": {"pass_rate": 0.9}, "cases": cases}
    project.write("vibenb.yaml", json.dumps({"tests": [suite]}))
    project.write("job.py", "def shout(ctx): return ctx.input")
    project.write("pytest.ini", "[pytest]\naddopts = -m 'not slow'")
    pytest_in(project, "--vibenb", code=1)
    project.write("job.py", "def shout(ctx): return ctx.input.replace('a', 'A')")
    assert outcomes(pytest_in(project, "--vibenb", "--lf", code=1)) == {"a": "passed", "(suite)": "failed"}
    project.write("job.py", "def shout(ctx): return ctx.input.upper()")
    assert outcomes(pytest_in(project, "--vibenb", "--lf", code=0)) == {"(suite)": "passed"}


def test_suites_that_tests_run_are_blessed_by_the_flag_or_by_their_own_command(project):
    project.write(
        "test_two.py",
        """
        import os, pytest, vibenb

        known = pytest.param("known", marks=pytest.mark.xfail(strict=True))

        @pytest.mark.parametrize("name", ["extract", known, "summary"])
        def test_suite(name):
            answer = lambda ctx: f"{name} {os.environ['WORD']}"
            vibenb.Suite(name, function=answer, cases=[{"id": "march"}]).run().assert_passed()
        """,
    )
    project.env["WORD"] = "old"
    assert "Blessed" in pytest_in(project, "--vibenb-bless", code=0).out
    assert not project.files(".vibenb/goldens/known")
    project.env["WORD"] = "new"
    nbvibe(project, *bless_commands(pytest_in(project, code=1))[0], code=0)
    assert [project.golden(name, "march") for name in ("extract", "summary")] == [
        "extract new",
        "summary old",
    ]


def test_a_shared_fixtures_run_is_blessed_also_if_a_known_failure_needs_it_first(project):
    project.write(
        "test_shared.py",
        """
        import pytest, vibenb

        @pytest.fixture(scope="module")
        def run():
            return vibenb.Suite("s", function=lambda ctx: 1, cases=[{"id": "a"}]).run()

        @pytest.mark.xfail(strict=True)
        def test_known(run):
            assert run.output("a") == 2

        def test_all(run):
            run.assert_passed()
        """,
    )
    pytest_in(project, "--vibenb-bless", code=0)
    assert project.golden("s", "a") == 1
