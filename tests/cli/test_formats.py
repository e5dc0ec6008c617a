"""`-o FORMAT[=FILE]` on every command, and the parent that stands between the user's code and the exit code."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from tests.cli.test_ci_reports import HOSTILE, Page
from vibenb.cli import nbvibe
from vibenb.errors import UsageError

SUITE = "tests: [{id: s, function: 'job.py:answer', cases: [{id: a}, {id: b}]}]"


@pytest.fixture
def invoke(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return lambda line: CliRunner().invoke(
        nbvibe, line.split(), standalone_mode=False, catch_exceptions=False
    )


def test_every_command_writes_every_format(project, invoke):
    project.write("vibenb.yaml", SUITE)
    project.write("job.py", f"def answer(ctx): return {HOSTILE!r}")
    project.cli("run", code=1)
    lines = """bless --all; status; runs; report; report a; history; history show --case a; merge; rules; labels;
        run --dry-run; labels rates; changes add a; changes list; changes export -y; baseline approve --from-run latest;
        baseline show; undo --list; undo; prune; migrate; schema; rename s t; init -c other.yaml"""
    for line in lines.split(";"):
        files = {form: project.folder / f"out.{form}" for form in ("terminal", "md", "html")}
        printed = invoke(f"{line} -o json " + " ".join(f"-o {form}=out.{form}" for form in files)).stdout
        assert isinstance(json.loads(printed), list | dict), line
        assert "\x1b" not in files["terminal"].read_text(), line
        assert not {"img", "a"} & set(Page(files["md"].read_text()).tags), line
        assert "<img src=x>" not in files["html"].read_text(), line
        for file in files.values():
            file.unlink()


def test_the_older_spellings_mean_the_same(invoke):
    assert invoke("runs -f json").stdout == invoke("runs --json").stdout == invoke("runs -o json").stdout
    assert invoke("runs -f table").stdout == invoke("runs").stdout != invoke("runs -f md").stdout
    with pytest.raises(UsageError, match="no output format 'junit' here"):
        invoke("runs -o junit")


@pytest.mark.parametrize("command", ["run", "compare", "watch", "baseline approve"])
def test_a_variable_after_verbose_is_pointed_to_var(invoke, command):
    with pytest.raises(UsageError, match="write: --var model=x"):
        invoke(f"{command} -v model=x")


@pytest.mark.parametrize(
    ("command", "source", "code"),
    [
        ("run", "import ctypes\ndef answer(ctx): ctypes.CDLL(None).exit(0)", 3),
        ("eval a", "import os\ndef answer(ctx): os.execvp('true', ['true'])", 3),
        ("validate", "import os\nos._exit(0)", 3),
        ("run", "import atexit, os\natexit.register(os._exit, 0)\ndef answer(ctx): return 1", 1),
    ],
)
def test_the_users_code_cannot_choose_the_exit_code(project, command, source, code):
    project.cold = True
    project.write("vibenb.yaml", SUITE)
    project.write("job.py", source)
    project.cli(*command.split(), *(["--probe", "a"] if command == "validate" else []), code=code)


def test_nor_can_it_where_there_is_no_fork(project):
    project.write("vibenb.yaml", SUITE)
    script = "import sys; from vibenb.cli import supervisor; sys.exit(supervisor.spawn())"
    for body, code in (("return 1", 1), ("os._exit(0)", 3)):
        project.write("job.py", f"import os\ndef answer(ctx): {body}")
        done = subprocess.run([sys.executable, "-c", script, "run"], cwd=project.folder, capture_output=True)
        assert done.returncode == code and (b"ended the process" in done.stderr) == (code == 3)


def test_the_users_code_finds_python_as_it_always_is(project):
    project.cold = True
    project.write("vibenb.yaml", SUITE)
    facts = "[gc.isenabled(), gc.get_freeze_count(), gc.get_threshold()[0], repr(os._exit)]"
    project.write("job.py", f"import gc, os\ndef answer(ctx): return {facts}")
    plain = subprocess.check_output(
        [sys.executable, "-c", f"import gc, os, json; print(json.dumps({facts}))"]
    )
    assert project.cli("eval", "a", "-o", "json", code=0).json["run"]["output"] == json.loads(plain)


def test_ctrl_c_for_the_whole_group_still_gives_a_report(project):
    project.write("vibenb.yaml", SUITE)
    project.write("job.py", "import time\ndef answer(ctx): open('started', 'w').close(); time.sleep(60)")
    with project.start("run", "-o", "json", start_new_session=True) as process:
        while not (project.folder / "started").exists() and process.poll() is None:
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)
        out, _ = process.communicate(timeout=30)
    assert process.returncode == 130 and json.loads(out)["interrupted"]
