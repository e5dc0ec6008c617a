"""`nbvibe run` on suite files: verdicts, exit codes and messages."""

import json
import os

import pytest

from tests.support.model_server import Answer

FUNCTION = """
tests:
  - id: invoices
    function: job.py:extract
    cases:
      - {id: march, input: "12"}
      - {id: april, input: "30"}
"""


def prompt_suite(project, expect="{type: contains, value: ok}", cases="[{id: a, input: one}]", more=""):
    keys = f"model: gpt-6-luna, prompt: Be brief., expect: [{expect}], cases: {cases}"
    project.write("vibenb.yaml", f"tests:\n  - {{id: chat, {keys}{', ' * bool(more)}{more}}}")


def in_turn(*answers):
    return lambda request: answers[request.number % len(answers)]


def test_a_case_is_unreviewed_then_passes_then_fails_on_the_changed_field(project):
    project.write("vibenb.yaml", FUNCTION)
    project.write("job.py", "def extract(ctx): return {'total': int(ctx.input), 'currency': 'EUR'}")
    assert "No golden yet. Keep this output with: nbvibe bless march" in project.cli("run", code=1).out
    assert not project.files(".vibenb/goldens")
    project.cli("bless", "--all", code=0)
    assert "2 passed of 2" in project.cli("run", code=0).out

    blessed = project.files(".vibenb/goldens")
    project.write("job.py", "def extract(ctx): return {'currency': 'EUR', 'total': min(int(ctx.input), 20)}")
    failed = project.cli("run", code=1)
    assert "total: 30 -> 20" in failed.out and "1 passed, 1 failed of 2" in failed.out
    assert project.files(".vibenb/goldens") == blessed


def test_json_goes_to_stdout_alone_whatever_the_function_prints(project):
    project.write("vibenb.yaml", FUNCTION)
    project.write(
        "job.py", "import os\nprint('loading')\nasync def extract(ctx): os.system('echo child'); return 1"
    )
    result = project.cli("run", "-o", "json", "-o", "terminal=out/report.txt", code=1)
    assert result.statuses == {"march": "unreviewed", "april": "unreviewed"}
    assert {"passed", "failed", "totalCost", "hasFailures", "regressions", "errors"} <= result.json.keys()
    assert "loading" in result.err and "child" in result.err
    assert result.json["runId"] in (project.folder / "out/report.txt").read_text()


@pytest.mark.parametrize(
    "failure", ["raise ValueError('no total')", "raise SystemExit(0)", "raise StopIteration"]
)
def test_a_function_that_raises_errors_its_own_case_with_its_own_traceback(project, failure):
    project.write("vibenb.yaml", FUNCTION + "    expect: [{type: contains, value: ok}]")
    project.write(
        "job.py", f"def extract(ctx):\n    if ctx.case_id == 'march':\n        {failure}\n    return 'ok'"
    )
    result = project.cli("run", code=3)
    assert 'job.py", line 3, in extract' in result.out and failure in result.out
    assert "engine" not in result.out and "threads.py" not in result.out
    assert "1 passed, 1 errored of 2" in result.out


@pytest.mark.parametrize("leave", ["os._exit(0)", "asyncio.get_running_loop().call_soon(sys.exit, 0)"])
def test_a_function_that_ends_the_process_cannot_make_the_build_green(project, leave):
    project.write("vibenb.yaml", FUNCTION)
    project.write(
        "job.py", f"import asyncio, os, sys\nasync def extract(ctx): {leave}; await asyncio.sleep(1)"
    )
    assert "ended the process" in project.cli("run", code=3).err


def test_a_file_that_a_function_leaves_open_is_written_out(project):
    project.write("vibenb.yaml", FUNCTION + "    expect: [{type: contains, value: ok}]")
    project.write(
        "job.py", "import sys\nsys.log = open('log', 'w')\ndef extract(ctx): sys.log.write('.'); return 'ok'"
    )
    project.cli("run")
    assert (project.folder / "log").read_text() == ".."


def test_a_function_that_hangs_meets_its_deadline_and_does_not_hold_the_process(project):
    project.write("vibenb.yaml", FUNCTION + "    limits: {timeout_per_run: 200}")
    project.write("job.py", "import time\ndef extract(ctx): time.sleep(1000)")
    assert "No answer within 0.2 s" in project.cli("run", code=3).out


def test_a_function_reads_files_from_its_suites_folder_wherever_the_command_starts(project):
    project.git("init")
    project.write("evals/vibenb.yaml", FUNCTION + "    expect: [{type: contains, value: ok}]")
    project.write("evals/job.py", "def extract(ctx): return open('note.txt').read()")
    project.write("evals/note.txt", "ok")
    project.write("docs/readme", "")
    project.cli("run", cwd="docs", code=0)
    assert (project.folder / ".vibenb/history").is_dir()


@pytest.mark.parametrize(
    ("suite", "words"),
    [
        (FUNCTION.replace("cases:", "casse:"), ["vibenb.yaml, line 4", "casse", "cases"]),
        (FUNCTION.replace('"30"}', '"30"'), ["vibenb.yaml, line"]),
        (FUNCTION.replace(":extract", ":extrakt"), ["vibenb.yaml, line 3", "extrakt", "extract"]),
        (FUNCTION + "    expect: [{type: regex, value: '('}]", ["vibenb.yaml, line 7"]),
    ],
)
def test_a_mistake_in_a_suite_is_one_short_message_with_its_place(project, suite, words):
    project.write("vibenb.yaml", suite)
    project.write("job.py", "def extract(ctx): return 1")
    result = project.cli("run", code=2)
    assert all(word in result.err for word in words), result.err
    assert len(result.err.splitlines()) == 1 and not result.out
    assert not project.files()


def test_a_missing_key_in_the_second_suite_stops_the_first_from_being_paid_for(project, model):
    project.write(
        "vibenb.yaml",
        """
        model: gpt-6-luna
        tests:
          - {id: first, cases: [{input: a}]}
          - {id: second, cases: [{input: b}], api_key_env: TEAM_KEY}
        """,
    )
    result = project.cli("run", code=2)
    assert "vibenb.yaml, line" in result.err and "TEAM_KEY" in result.err and "Traceback" not in result.err
    assert not model.requests


def test_nothing_to_run_is_an_error(project):
    assert "No suite found" in project.cli("run", code=2).err
    prompt_suite(project)
    assert "tag 'smoke'" in project.cli("run", "--tag", "smoke", code=2).err
    assert "Did you mean 'chat'" in project.cli("run", "-t", "chta", code=2).err
    assert "no case 'b'" in project.cli("run", "--case", "b", code=2).err


@pytest.mark.parametrize(
    ("answers", "threshold", "status", "code"),
    [
        (["ok"] * 7 + ["no"] * 18, 0.28, "passed", 0),
        (["ok"] * 4 + [Answer(status=400)], 0.8, "passed", 0),
        (["ok"] * 3 + ["no", Answer(status=400)], 0.8, "error", 3),
        (["ok"] * 2 + ["no", "no", Answer(status=400)], 0.8, "failed", 1),
        ([Answer(status=400)], 0, "error", 3),
    ],
)
def test_an_error_is_neither_a_pass_nor_a_failure(project, model, answers, threshold, status, code):
    model.respond = in_turn(*answers)
    prompt_suite(project, more=f"runs: {len(answers)}, threshold: {threshold}")
    result = project.cli("run", "-o", "json", code=code)
    assert result.statuses == {"a": status}
    assert len(result.json["errors"]) == sum(isinstance(answer, Answer) for answer in answers)
    assert len(model.requests) == len(answers)


def test_the_output_shown_is_one_that_failed(project, model):
    model.respond = in_turn("ok", "wrong", "ok")
    prompt_suite(project, more="runs: 3, concurrency: 1")
    (case,) = project.cli("run", "-o", "json", code=1).json["results"][0]["caseResults"]
    assert case["output"] == "wrong"
    assert case["tokenUsage"] == {"inputTokens": 30, "outputTokens": 15}


@pytest.mark.parametrize("text", ['{"items": [{"sku": "A', None])
def test_a_truncated_answer_is_paid_for_but_neither_judged_nor_blessed(project, model, text):
    model.respond = lambda request: Answer(text, stop="truncated", usage=(1000, 64))
    prompt_suite(project, "{type: golden}", more="limits: {max_tokens_per_case: 64}")
    result = project.cli("run", "-o", "json", code=3).json
    assert result["errors"][0]["kind"] == "truncated" and "64" in result["errors"][0]["message"]
    assert result["totalCost"] > 0
    assert "was not judged: chat/a" in project.cli("bless", "--all", code=0).out
    assert not project.files(".vibenb/goldens")


def test_a_judge_that_raises_errors_its_cases(project):
    project.write(
        "job.py",
        """
        def answer(ctx): return ctx.input
        def judge(prompt):
            if "lucky" not in prompt: raise TimeoutError("the judge is down")
            return '{"pass": true, "reason": "fine"}'
        """,
    )
    project.write(
        "vibenb.yaml",
        """
        tests:
          - id: judged
            function: job.py:answer
            expect: [{type: llm_judge, call: job.py:judge, rubric: Be right.}]
            cases: [{input: lucky}, {input: b}, {input: c}, {input: d}]
        """,
    )
    result = project.cli("run", code=3)
    assert "1 passed, 3 errored of 4" in result.out and "the judge is down" in result.out


def test_an_unusable_verdict_is_asked_for_once_more_then_kept_as_an_error(project, model):
    model.respond = lambda request: "An answer." if request.number == 0 else "Looks fine to me."
    prompt_suite(project, "{type: llm_judge, criteria: Is it right}", more="max_tokens: 5")
    result = project.cli("run", code=3)
    assert "Looks fine to me." in result.out and len(model.requests) == 3
    assert all(5 not in request.body.values() for request in model.requests[1:])


def test_a_misspelt_rule_path_is_refused_before_any_call(project, model):
    model.respond = lambda request: json.dumps({"total": 1, "tax": 2})
    prompt_suite(project, "{type: golden}")
    project.cli("run", code=1)
    project.cli("bless", "a", code=0)
    prompt_suite(project, "{type: golden, rules: {totl: {ignore: true}}}")
    assert "Did you mean total" in project.cli("run", code=2).err
    assert len(model.requests) == 1


def test_a_rule_may_name_a_field_that_only_the_answers_have_but_not_one_that_nothing_has(project, model):
    model.respond = lambda request: json.dumps(
        {"total": 1} | {"request_id": 7} if request.number else {"total": 1}
    )
    prompt_suite(project, "{type: golden}")
    project.cli("run", code=1)
    project.cli("bless", "a", code=0)
    prompt_suite(project, "{type: golden, rules: {request_id: {ignore: true}}}")
    project.cli("run", code=0)
    prompt_suite(project, "{type: golden, rules: {request_id: {ignore: true}, zebra: {ignore: true}}}")
    assert "zebra matches nothing" in project.cli("run", code=2).out


def test_concurrency_bounds_the_calls_in_flight_across_cases(project, model):
    model.respond = lambda request: Answer("ok", until=lambda: model.most_in_flight >= 8, delay=0.05)
    prompt_suite(project, cases=str([{"input": f"q{n}"} for n in range(24)]))
    project.cli("run", code=0)
    assert model.most_in_flight == 8


def test_control_sequences_and_ci_commands_in_an_answer_stay_text(project, model):
    model.respond = lambda request: (
        "\x1b]0;title\x07\x1b[2J\r::error::forged\n::stop-commands::x ##[group]y \u202e"
    )
    prompt_suite(project)
    out = project.cli("run", "-v", code=1).out
    assert not {"\x1b", "\x07", "\r", "\u202e"} & set(out) and r"\x1b[2J" in out
    assert "##[" not in out and not any(line.lstrip().startswith("::") for line in out.splitlines())


def test_a_reader_that_leaves_changes_neither_the_verdict_nor_the_report_files(project):
    project.write("job.py", "def f(ctx):\n    print('working')\n    return 1")
    project.write("vibenb.yaml", "tests: [{id: j, function: 'job.py:f', cases: [{id: é, expected: 1}]}]")
    project.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        project.cli("run", "-v", "-o", "json=out.json", stdout=closed, stderr=closed, code=0)
    assert json.loads((project.folder / "out.json").read_bytes())["passed"] == 1


def test_an_argument_that_is_not_text_is_refused(project):
    project.write("vibenb.yaml", FUNCTION)
    assert "is not text in this locale" in project.cli("run", "--var", "city=Z\udcfcrich", code=2).err


def test_an_expected_value_that_no_check_reads_is_compared(project, model):
    prompt_suite(project, cases="[{id: a, input: ok, expected: other}]")
    assert 'golden: "other" -> "ok"' in project.cli("run", code=1).out


@pytest.mark.parametrize("option", ["-t", "--tag"])
def test_a_second_selection_does_not_silently_replace_the_first(project, option):
    assert "takes one name" in project.cli("run", option, "a", option, "b", code=2).err
