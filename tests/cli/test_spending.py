"""Not paying twice, and never more than the cap."""

import json
import signal
import time

import pytest

from tests.support.model_server import Answer

VERDICT = '{"pass": true, "reason": "fine"}'
JUDGE = {"type": "llm_judge", "criteria": "Is it right?", "model": "gpt-6.1-terra"}


def write(project, count=3, expect=({"type": "contains", "value": "q"},), **keys):
    cases = [{"id": f"c{n}", "input": f"q{n}"} for n in range(count)]
    suite = {"id": "chat", "model": "gpt-6-luna", "prompt": "Echo.", "cases": cases, "expect": list(expect)}
    project.write("vibenb.yaml", json.dumps({"tests": [suite | keys]}))


def echo_or_judge(request):
    return VERDICT if request.model == JUDGE["model"] else request.input


def calls(project, model, *arguments, code=0):
    before = len(model.requests)
    project.cli("run", *arguments, code=code)
    return len(model.requests) - before


def test_reuse_is_by_request_and_repeat(project, model):
    model.respond = lambda request: f"q{'ABCDE'[request.number]}"
    write(project, 1, concurrency=1)
    assert [calls(project, model, "--cached", "--runs", runs) for runs in (3, 3, 5)] == [3, 0, 2]
    out = project.cli("run", "--cached", "--runs", 5, "-v").out
    assert all(f"│ q{letter}" in out for letter in "ABCDE") and "5 of 5 answers reused" in out


def test_editing_a_check_calls_nothing_and_editing_a_case_calls_for_it_alone(project, model):
    model.respond = echo_or_judge
    write(project, expect=[JUDGE])
    assert calls(project, model) == 6
    write(project, expect=[JUDGE, {"type": "contains", "value": "1"}])
    assert calls(project, model, "--cached", code=1) == 0
    suite = project.folder / "vibenb.yaml"
    suite.write_text(suite.read_text().replace("q2", "q21"))
    assert calls(project, model, "--cached", code=1) == 2
    assert calls(project, model, code=1) == 6


def test_another_variable_or_server_is_another_request(project, model):
    write(project, 1, prompt="Order {{order}}", variables={"order": "A1"})
    assert [calls(project, model, "--cached", "--var", f"order={each}") for each in ("A1", "B2", "A1")] == [
        1,
        1,
        0,
    ]
    project.env["OPENAI_BASE_URL"] = f"{model.url}/other/v1"
    assert calls(project, model, "--cached") == 1


def test_replay_needs_no_key_calls_nothing_and_names_every_miss(project, model):
    model.respond = echo_or_judge
    write(project, expect=[JUDGE], api_key_env="TEAM_KEY")
    project.env["TEAM_KEY"] = model.key
    assert calls(project, model, "--record") == 6
    del project.env["TEAM_KEY"]
    project.env["OPENAI_BASE_URL"] = f"{model.url}/elsewhere"
    assert "replies are recordings" in project.cli("run", "--replay", code=0).out

    write(project, 5, expect=[JUDGE], api_key_env="TEAM_KEY")
    result = project.cli("run", "--replay", "-o", "json", code=3).json
    assert [error["caseId"] for error in result["errors"]] == ["c3", "c4"] and result["totalCost"] == 0
    assert len(model.requests) == 6


def test_a_replayed_function_runs_its_real_code(project):
    project.write("job.py", "def answer(ctx): return 'q'")
    project.write("vibenb.yaml", "tests: [{id: f, function: job.py:answer, cases: [{id: a, expected: q}]}]")
    project.cli("run", "--record", code=0)
    assert "no model was called" in project.cli("run", "--replay", code=0).out
    project.write("job.py", "def answer(ctx): raise RuntimeError")
    assert "RuntimeError" in project.cli("run", "--replay", code=3).out
    project.cli("run", "--record", "--cached", code=3)
    project.write("job.py", "def answer(ctx): return 'q'")
    project.cli("run", "--replay", code=0)


@pytest.mark.parametrize(
    ("sign", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_resume_pays_again_only_for_the_calls_that_were_in_flight(project, model, sign, code):
    model.respond = lambda request: echo_or_judge(request) if request.number < 25 else Answer(hang=True)
    write(project, 30, expect=[JUDGE], concurrency=4)
    with project.start("run", "--runs", 2) as process:
        while len(model.requests) < 29 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(sign)
        process.communicate()
    assert process.returncode == code

    model.respond = echo_or_judge
    assert calls(project, model, "--resume") == 120 - 25
    assert len(project.files(".vibenb/history")) == 1
    assert "nothing to resume" in project.cli("run", "--resume", code=2).err


@pytest.mark.parametrize(
    ("status", "code", "words"), [(429, "insufficient_quota", "quota"), (401, None, "OPENAI_API_KEY")]
)
def test_a_spent_quota_or_bad_key_stops_at_once_and_keeps_the_work(project, model, status, code, words):
    model.respond = lambda request: request.input if request.number < 5 else Answer(status=status, code=code)
    write(project, 50, concurrency=1)
    result = project.cli("run", code=3)
    assert "5 passed, 45 errored of 50" in result.out and words in result.out and len(model.requests) == 6
    model.respond = lambda request: request.input
    assert calls(project, model, "--resume") == 45
    assert len(project.files(".vibenb/history")) == 1


def test_a_dry_run_counts_judges_and_never_prices_the_unknown_at_nothing(project, model):
    write(project, 100, expect=[JUDGE], runs=5)
    priced = project.cli("run", "--dry-run", "-o", "json", code=0).json
    assert priced["calls"] == 1000 and priced["estimatedCost"] > 0.5

    write(project, 100, expect=[JUDGE], runs=5, limits={"max_cost_per_run": 0.5})
    assert "over the cap of $0.5" in project.cli("run", code=2).err
    write(project, 100, model="house-model")
    assert "estimated cost unknown" in project.cli("run", "--dry-run", code=0).out
    assert "house-model has no known price" in project.cli("run", "--max-cost", 1, code=2).err
    assert not model.requests and not project.files(".vibenb/runs")
    assert project.cli("run", "-o", "json", code=0).json["totalCost"] is None


def test_a_call_that_timed_out_may_have_been_billed_so_counts_in_full_toward_the_cap(project, model):
    model.respond = lambda request: Answer(hang=True) if request.number % 2 else Answer("q", usage=(10, 1000))
    limits = {"max_cost_per_run": 0.1, "timeout_per_run": 200}
    write(project, 15, prices={"gpt-6-luna": {"input": 0, "output": 10}}, limits=limits, concurrency=1)
    assert project.cli("run", "-o", "json", code=3).json["totalCost"] is None
    assert len(model.requests) < 6


def test_the_cap_counts_judges_and_calls_in_flight(project, model):
    """The estimate expects a short verdict; this judge thinks for as long as it may."""

    def respond(request):
        cap = request.body.get("max_tokens") or request.body.get("max_completion_tokens") or 4000
        return Answer(echo_or_judge(request), usage=(10, cap), delay=0.01)

    model.respond = respond
    prices = {name: {"input": 1, "output": 10} for name in ("gpt-6-luna", JUDGE["model"])}
    limits = {"max_cost_per_run": 0.5, "max_tokens_per_case": 50}
    write(project, 60, expect=[JUDGE], prices=prices, limits=limits, concurrency=20)
    result = project.cli("run", "-o", "json", code=3).json
    paid = sum(10 + 10 * respond(request).usage[1] for request in model.requests) / 1e6
    assert 0.3 < paid <= 0.5 and result["totalCost"] == pytest.approx(paid)
    assert all("Budget reached" in error["message"] for error in result["errors"])


def test_a_resumed_run_keeps_its_file_baseline_recording_and_replay(project, model):
    write(project)
    (project.folder / "vibenb.yaml").rename(project.folder / "nightly.yaml")
    model.respond = lambda request: Answer(status=400) if request.input == "q1" else request.input
    project.cli("baseline", "approve", "nightly.yaml", "--baseline", "night.json", "--record", code=3)
    model.respond = echo_or_judge
    assert calls(project, model, "--resume") == 1
    assert not project.files(".vibenb/baselines")
    assert len(json.loads((project.folder / "night.json").read_text())["baselines"]) == 3
    (project.folder / ".vibenb/recordings/chat/c1.json").unlink()
    assert calls(project, model, "nightly.yaml", "--replay", code=3) == 0
    assert calls(project, model, "--resume", code=3) == 0


def test_a_resumed_run_keeps_its_cap(project):
    project.write("job.py", "def answer(ctx):\n    ctx.report_cost(0.4)\n    return 'ok'")
    cases = [{"id": name, "expected": "ok"} for name in "abcdef"]
    project.write(
        "vibenb.yaml", json.dumps({"tests": [{"id": "j", "function": "job.py:answer", "cases": cases}]})
    )
    assert "nbvibe run --resume --max-cost 1" in project.cli("run", "--max-cost", 1, code=3).out
    assert "4 passed, 2 errored of 6" in project.cli("run", "--resume", code=3).out


def test_a_run_that_left_out_the_judge_cannot_take_its_baseline_away(project, model):
    write(project, 1, [{"type": "contains", "value": "q"}, JUDGE])
    model.respond = echo_or_judge
    project.cli("baseline", "approve", code=0)
    before = project.files(".vibenb/baselines")
    project.cli("eval", "c0", "--no-diff", code=0)
    assert "--no-diff" in project.cli("baseline", "approve", "--from-run", "latest", code=2).err
    assert project.files(".vibenb/baselines") == before


def test_recording_again_changes_only_the_cases_whose_answer_changed(project, model):
    write(project)
    project.cli("run", "--record", code=0)
    before = project.files(".vibenb/recordings")
    model.respond = lambda request: "wrong" if request.input == "q0" else request.input
    project.cli("run", "--record", code=1)
    after = project.files(".vibenb/recordings")
    assert [name for name in before if before[name] != after[name]] == [".vibenb/recordings/chat/c0.json"]
