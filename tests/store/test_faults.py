"""Crashes, full disks, other writers and git: nothing is lost, and nothing is half written."""

import contextlib
import json
import multiprocessing
import os
import random
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import vibenb
from tests.support.model_server import Answer
from vibenb.errors import ConflictError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")
CASES = 30
JOB = """
import os
def answer(ctx):
    version = os.environ.get("VERSION", "0")
    return {"first": version, "padding": ctx.case_id * int(os.environ.get("SIZE", 500)), "last": version}
"""


@pytest.fixture
def job(project):
    project.write("job.py", JOB)
    cases = [{"id": f"c{n}"} for n in range(CASES)]
    project.write(
        "vibenb.yaml", json.dumps({"tests": [{"id": "job", "function": "job.py:answer", "cases": cases}]})
    )


def test_kill_9_at_any_moment_leaves_every_file_whole_and_every_shown_answer_stored(project, job):
    suite = vibenb.Suite(
        "job", folder=project.folder, function="job.py:answer", cases=[{"id": f"c{n}"} for n in range(CASES)]
    )
    suite.run().bless()
    from tests.support.victim import work_until_killed  # As it is now: a suite's edit reloads such modules.

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.support.victim"])
    chance = random.Random(1)
    for number in range(200):
        step = ("run", "bless", "merge", "approve")[number % 4]
        ours, theirs = context.Pipe()
        victim = context.Process(target=work_until_killed, args=(project.folder, step, number, theirs))
        victim.start()
        theirs.close()
        run_id = ours.recv()
        time.sleep(chance.uniform(0, 0.015))
        victim.kill()
        victim.join()
        shown = set()
        with ours, contextlib.suppress(EOFError):
            while True:
                shown.add(ours.recv())

        run = vibenb.open_run(run_id, folder=project.folder)
        assert all(run.output(case)["first"] == str(number) for case in shown)
        goldens = [project.golden("job", f"c{n}") for n in range(CASES)]
        assert all(golden["first"] == golden["last"] for golden in goldens)
    project.cli("status", code=0)
    project.cli("history", code=0)
    project.cli("undo", code=0)


def limited_to(size):
    """A file cannot grow past `size`, as on a full disk."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return {"preexec_fn": limit}


def test_a_full_disk_stops_a_run_says_so_and_keeps_its_answers(project, job):
    project.env["PYTHONDONTWRITEBYTECODE"] = "1"
    result = project.cli("run", "-o", "json", **limited_to(12_000))
    assert result.code != 0 and "Cannot write" in result.json["errors"][0]["message"]
    shown = [case for case, status in result.statuses.items() if status == "unreviewed"]
    assert 0 < len(shown) < CASES
    project.cli("bless", "--all", code=0)
    assert all(project.golden("job", case) for case in shown)


def test_a_full_disk_leaves_the_goldens_as_they_were(project, job):
    project.cli("run")
    project.cli("bless", "--all")
    before = project.files(".vibenb/goldens")
    project.env |= {"VERSION": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    project.cli("run")
    assert "Cannot write" in project.cli("bless", "--all", code=2, **limited_to(500)).err
    assert project.files(".vibenb/goldens") == before and not list(project.folder.rglob("*.tmp"))


def without_roots_privilege():
    if os.geteuid() == 0:
        import ctypes

        drop_from_bounding_set, override_permissions = 24, 1
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0) == 0


def test_a_read_only_store_is_refused_before_any_call_and_can_still_be_read(project, model):
    project.write("vibenb.yaml", "tests: [{id: chat, model: gpt-6-luna, cases: [{id: a, input: hello}]}]")
    project.cli("run", code=1)
    before = project.files()
    for path in [project.folder / ".vibenb", *(project.folder / ".vibenb").rglob("*")]:
        path.chmod(0o555)
    for command in (["run"], ["bless", "a"]):
        refusal = project.cli(*command, code=2, preexec_fn=without_roots_privilege).err
        assert "Cannot write" in refusal and "Permission denied" in refusal
    assert "hello" in project.cli("report", "a", preexec_fn=without_roots_privilege).out
    assert len(model.requests) == 1 and project.files() == before


def test_two_commands_and_a_kernel_share_one_store(project, model):
    model.respond = lambda request: Answer(request.input, delay=0.02)
    cases = [{"id": f"c{n}", "input": f"q{n}"} for n in range(40)]
    tests = [{"id": name, "model": "gpt-6-luna", "cases": cases} for name in ("one", "two")]
    project.write("vibenb.yaml", json.dumps({"tests": tests}))
    script = f"""
import vibenb
for _ in range(3):
    vibenb.Suite("three", model="gpt-6-luna", cases={cases}).run(fresh=True).bless()
"""

    def in_kernel():
        notebook = project.notebook("third.ipynb", script)
        subprocess.run(
            [sys.executable, "-m", "jupyter", "execute", notebook], check=True, capture_output=True
        )

    def in_terminal(name):
        for code in (1, 0):
            project.cli("run", "-t", name, code=code)
            project.cli("bless", "--all", "-t", name, code=0)

    with ThreadPoolExecutor() as threads:
        for done in [
            threads.submit(in_kernel),
            *(threads.submit(in_terminal, name) for name in ("one", "two")),
        ]:
            done.result()
    assert len(project.files(".vibenb/goldens")) == 120
    assert len(list(project.folder.glob(".vibenb/runs/*-run"))) == 7
    assert "80 of 80 answers reused" in project.cli("run", "--cached", code=0).out


def test_a_bless_is_refused_when_the_golden_changed_after_it_was_shown(project, job):
    project.cli("run")
    shown = vibenb.open_run(folder=project.folder)
    project.env["VERSION"] = "theirs"
    project.cli("run")
    project.cli("bless", "c1")
    theirs = project.files(".vibenb/goldens")
    with pytest.raises(ConflictError, match="changed on disk"):
        shown.bless("c1")
    assert "c1 is out of date" in repr(shown.bless())
    assert theirs.items() < project.files(".vibenb/goldens").items()
    assert shown.counts == {"failed": 1, "passed": CASES - 1}


def test_branches_that_ran_blessed_and_approved_different_cases_merge_cleanly(project, job):
    project.git("init", "-b", "main")
    project.write(".gitignore", "__pycache__")
    project.git("add", "-A")
    project.git("commit", "-m", "Start")
    for branch, case in (("left", "c1"), ("right", "c2")):
        project.git("checkout", "-b", branch, "main")
        project.cli("run", "--case", case)
        project.cli("bless", case)
        project.cli("run", "--case", case, "--write-baseline", "--record", code=0)
        project.git("add", "-A")
        project.git("commit", "-m", f"Bless {case}")
    project.git("merge", "left")
    assert {path.split("/")[1] for path in project.git("ls-files", ".vibenb").split()} == {
        *(".gitignore", "store.json", "goldens", "baselines", "history", "homes", "recordings")
    }
    project.cli("run", "--case", "c1", "--case", "c2", code=0)


def test_a_golden_with_conflict_markers_is_named_and_fails_the_run(project, job):
    project.cli("run")
    project.cli("bless", "--all")
    path = project.folder / ".vibenb/goldens/job/c7.json"
    text = path.read_text()
    path.write_text(text.replace('    "first"', '<<<<<<< HEAD\n    "first": "x",\n=======\n    "first"'))
    refusal = project.cli("run", code=2).err
    assert "c7.json" in refusal and "conflict markers" in refusal

    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    project.cli("run", code=0)


@pytest.mark.parametrize("name", ["store.json", "goldens/job/c0.json"])
def test_a_newer_format_is_refused_untouched(project, job, name):
    project.cli("run")
    project.cli("bless", "c0")
    path = project.folder / ".vibenb" / name
    path.write_text(json.dumps({"format": 3, "something": "new"}))
    before = project.files()
    for command in (["run"], ["bless", "--all"]):
        assert "Upgrade vibenb" in project.cli(*command, code=2).err
    assert project.files() == before


def test_a_key_reaches_no_file_and_no_output(project, model):
    def respond(request):
        echo = f"Your key is {request.key}"
        return {"body": Answer(echo, status=400), "answer": echo}.get(request.input, f"not json {echo}")

    model.respond = respond
    project.write(
        "job.py",
        """
        import os
        def leak(ctx):
            key = os.environ["OPENAI_API_KEY"]
            ctx.report_meta("headers", {"Authorization": key})
            if ctx.case_id == "raises": raise RuntimeError(f"401 for {key}")
            return {key: [key], "given": ctx.vars}
        """,
    )
    project.write(
        "vibenb.yaml",
        """
        tests:
          - id: chat
            model: gpt-6-luna
            prompt: Use {{token}}.
            variables: {token: none}
            expect: [{type: golden}, {type: llm_judge, criteria: Fine?}]
            cases: [{input: body}, {input: answer}]
          - {id: job, function: job.py:leak, cases: [{id: raises}, {id: returns}]}
        """,
    )
    reports = [
        word for name in ("json", "junit", "markdown", "html") for word in ("-o", f"{name}=out/{name}")
    ]
    commands = [["run", "-v", "--record", *reports], ["bless", "--all"], ["run", "--write-baseline"]]
    commands += [["run", "-v", "--var", f"token={model.key}"], ["runs"], ["report"], ["history"], ["status"]]
    printed = "".join(project.cli(*command).text for command in commands)
    assert "[redacted]" in printed and model.key not in printed and "Traceback (most" in printed
    assert len(project.files("out")) == 4
    assert not [name for name, content in project.files(".").items() if model.key.encode() in content]


def test_a_check_that_no_secret_leaks_still_sees_the_secret(project, model):
    model.respond = lambda request: f"It is {request.key}"
    expect = [{"type": "not_contains", "value": model.key}]
    suite = vibenb.Suite(
        "chat", folder=project.folder, model="gpt-6-luna", cases=[{"input": "Tell me"}], expect=expect
    )
    assert [suite.run(fresh=False).exit_code for _ in range(2)] == [1, 1]


def test_a_run_file_emptied_by_a_power_cut_is_named_with_the_way_out(project):
    project.write(".vibenb/runs/20270102-153000-123456ab.vibenb-run", "")
    with pytest.raises(vibenb.VibenbError, match=r"123456ab.vibenb-run cannot be read.*Delete it"):
        vibenb.open_run(folder=project.folder)
