"""The model calls of tests: traced, recorded, replayed and capped, also across xdist's workers."""

import vibenb
from tests.support.model_server import Answer
from tests.support.pytests import outcomes, pytest_in

CLIENT = """
import json, os, urllib.request

def ask(text):
    body = {"model": "tiny", "max_tokens": 5, "messages": [{"role": "user", "content": text}]}
    url, headers = os.environ["OPENAI_BASE_URL"] + "/chat/completions", {"content-type": "application/json"}
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]
"""
TESTS = """
import contextlib, os
import pytest, vibenb
from client import ask

@pytest.fixture(scope="module")
def shared():
    return ask("shared")

@pytest.fixture
def own():
    yield ask("own")
    ask("tidy")

def test_first(shared, own, golden):
    assert [shared, own, ask("first")] == golden

def test_second(shared, golden):
    assert shared == golden

def test_plain():
    with contextlib.suppress(Exception):
        assert ask(os.environ.get("WORD", "plain"))

def test_suite():
    vibenb.Suite("inner", model="gpt-6-luna", cases=[{"input": "inner", "expected": "inner"}]).run().assert_passed()

def test_message():
    run = vibenb.Suite("sums", function=lambda ctx: {"n": 2}, cases=[{"id": "march", "expected": {"n": 1}}]).run()
    assert run.passed, run
"""


def test_record_and_replay(project, model):
    project.write("client.py", CLIENT)
    project.write("test_calls.py", TESTS)
    recorded = pytest_in(project, "--vibenb-record", "--vibenb-bless", code=1)
    assert [name for name, outcome in outcomes(recorded).items() if outcome != "passed"] == ["test_message"]
    assert "✗ failed march" in recorded.out
    assert "n: 1 -> 2" in recorded.out
    calls = vibenb.open_run(suite="test_calls", folder=project.folder).trace("test_first")["calls"]
    assert [call["reply"]["parts"][0]["text"] for call in calls] == ["own", "first"]
    assert len(model.requests) == 6

    project.env["WORD"] = "edited"
    replayed = pytest_in(project, "--vibenb-replay", "-k", "not message and not first", code=1)
    assert outcomes(replayed) == {"test_second": "passed", "test_plain": "failed", "test_suite": "passed"}
    assert "+ user: edited" in replayed.out
    assert "pytest --vibenb-record" in replayed.out
    assert len(model.requests) == 6


def test_workers_share_one_cap_and_one_run(project, model):
    model.respond = lambda request: Answer("Fine.", usage=(0, 5), delay=0.05)
    project.write("client.py", CLIENT)
    project.write(
        "test_costly.py",
        """
        import pytest
        from client import ask

        @pytest.mark.vibenb(prices={"tiny": {"input": 0, "output": 20_000}})
        @pytest.mark.parametrize("number", range(8))
        def test_ten_cents(number, golden):
            assert ask(str(number)) == golden
        """,
    )
    result = pytest_in(project, "-n2", "--vibenb-bless", "--vibenb-max-cost", "0.55", code=1)
    assert len(model.requests) == 5
    assert "Budget reached: $0.5 spent" in result.out
    assert "--resume" not in result.out
    assert len(list((project.folder / ".vibenb/runs").glob("*.vibenb-run"))) == 1
    run = vibenb.open_run(folder=project.folder)
    assert (run.counts, round(run.cost, 6)) == ({"passed": 5, "error": 3}, 0.5)


def test_what_pytest_skips_or_expects_to_fail_is_not_red_and_can_be_replayed(project, model):
    project.write("client.py", CLIENT)
    project.write(
        "test_excused.py",
        """
        import pytest
        from client import ask

        @pytest.mark.xfail(reason="The model gets this wrong.")
        def test_known(golden):
            assert ask("wrong") == golden

        def test_blind(golden):
            if ask("no") == "no":
                pytest.skip("The model cannot see.")
        """,
    )
    for flag in ("--vibenb-record", "--vibenb-replay"):
        result = pytest_in(project, flag, code=0)
        assert "1 skipped, 1 xfailed" in result.out and "errored" not in result.out
    assert "no model was called" in result.out and len(model.requests) == 2


def test_a_replay_does_not_vouch_for_a_program_that_a_test_starts(project):
    project.write(
        "test_tool.py",
        """
        import subprocess, sys

        def test_tool(golden):
            assert subprocess.check_output([sys.executable, "-c", "print(1)"], text=True) == golden
        """,
    )
    assert "may have been made" in pytest_in(project, "--vibenb-replay", "--vibenb-bless", code=0).out
    pytest_in(project, "--vibenb-record", code=0)
    assert not project.files(".vibenb/recordings")
