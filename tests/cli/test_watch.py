import contextlib
import json
import os
import time

import pexpect

from tests.support.model_server import Answer
from tests.support.project import NBVIBE

SUITE = """
model: gpt-6-luna
prompt_file: prompt.txt
cases_file: cases.csv
expect: [{type: contains, value: a}]
"""


@contextlib.contextmanager
def watching(project, *arguments):
    """`nbvibe watch` on a terminal. Ctrl-C must end it with exit 0."""
    env = os.environ | project.env
    with pexpect.spawn(
        NBVIBE, ["watch", *arguments], cwd=project.folder, env=env, encoding="utf-8"
    ) as process:
        process.timeout = 60
        yield process
        process.sendintr()
        process.expect(pexpect.EOF)
        assert "Traceback" not in process.before
        assert process.wait() == 0


def report(process):
    process.expect("Watching for changes")
    return process.before


def test_each_save_runs_again_and_pays_only_for_what_is_new(project, model):
    notebook = project.notebook("review.ipynb", f"%%vibecheck words{SUITE}")
    project.write("cases.csv", "input\na\n")
    with watching(project) as process:
        assert "prompt.txt" in report(process)
        table = project.folder / "cases.csv"
        model.respond = lambda request: Answer(request.input, until=lambda: "b" in table.read_text())
        project.write("prompt.txt", "Echo.")
        while not model.requests and process.isalive():
            time.sleep(0.01)
        model.respond = lambda request: request.input
        project.write("cases.csv", "input\na\nb\n")
        assert "1 passed of 1" in report(process)
        second = report(process)
        assert "1 passed, 1 failed of 2" in second
        assert "1 of 2 answers reused" in second

        saved = json.loads(notebook.read_text())
        saved["cells"][0]["execution_count"] = 7
        notebook.write_text(json.dumps(saved))
        project.write("prompt.txt", "Repeat.")
        assert "Changed: prompt.txt\x1b" in report(process)
    assert [request.input for request in model.requests][:2] == ["a", "b"]
    assert len(model.requests) == 4


def test_a_helper_is_followed_through_errors_and_crashes(project):
    project.write(
        "vibenb.yaml", "tests: [{id: f, function: 'pipeline.py:answer', cases: [{id: a, expected: 1}]}]"
    )
    project.write("pipeline.py", "from lib.helper import VALUE\ndef answer(ctx):\n    return VALUE\n")
    project.write("lib/helper.py", "VALUE = (")
    with watching(project) as process:
        assert "SyntaxError" in report(process)
        for source, expected in (
            ("VALUE = 1", "1 passed"),
            ("VALUE = 2", "1 failed"),
            ("import os; os._exit(9)", "died"),
        ):
            project.write("lib/helper.py", source)
            assert expected in report(process)


def test_a_large_run_waits_for_a_yes_and_a_refusal_is_survived(project, model):
    suite = "tests: [{id: f, model: gpt-6.2-sol, prompt: Echo., max_tokens: 100000, cases: [{input: a}], %s}]"
    project.write("vibenb.yaml", suite % "runs: 2, limits: {max_cost_per_run: 0.01}")
    with watching(project) as process:
        assert "over the cap" in report(process)
        project.write("vibenb.yaml", suite % "runs: auto, expect: [{type: contains, value: b}]")
        process.expect("Go ahead")
        assert model.requests == []
        process.sendline("y")
        assert "needed more samples" in report(process)
        assert len(model.requests) == 3

        model.respond = lambda request: Answer(hang=True)
        project.write("vibenb.yaml", suite % "runs: 4, limits: {max_cost_per_run: 50}")
        while len(model.requests) == 3 and process.isalive():
            time.sleep(0.01)


def test_there_must_be_something_to_watch(project):
    assert "No suite found" in project.cli("watch", code=2).err


def test_a_key_in_an_error_is_masked_by_watch_and_validate(project):
    project.env["SERVICE_API_KEY"] = "sk-watched-0123456789"
    project.write("vibenb.yaml", "tests: [{id: f, function: 'pipeline.py:answer', cases: [{id: a}]}]")
    project.write("pipeline.py", "import os\nraise ValueError('refused ' + os.environ['SERVICE_API_KEY'])\n")
    with watching(project) as process:
        watched = report(process)
    for said in (watched, project.cli("validate", code=2).text, project.cli("validate", "-f", "json").text):
        assert "refused [redacted]" in said and "sk-watched" not in said
