"""Running the real pytest in a scratch project."""

import contextlib
import os
import re
import shlex
import subprocess
import sys

from click.testing import CliRunner

from tests.support.project import Result
from vibenb import cli


def pytest_in(project, *arguments, code):
    """With no plugin but ours and those named, which saves most of its start."""
    command = [sys.executable, "-m", "pytest", "-p", "vibenb.pytest_plugin", "-rA", "-W", "error", *arguments]
    command += ["-p", "xdist.plugin"] * any(each.startswith("-n") for each in arguments)
    env = os.environ | project.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
    done = subprocess.run(command, cwd=project.folder, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == code, done.stdout + done.stderr
    return Result(done.returncode, done.stdout, done.stderr)


def outcomes(result):
    """By the last part of each item's id."""
    found = re.findall(r"^(PASSED|FAILED|ERROR|XFAIL) \S+::(.+?)(?: - .*)?$", result.out, re.MULTILINE)
    return {name: outcome.lower() for outcome, name in found}


def bless_commands(result):
    """The arguments of each that it suggests."""
    return [shlex.split(line) for line in dict.fromkeys(re.findall(r"with: nbvibe (bless .*)", result.out))]


def nbvibe(project, *arguments, code):
    """In this process. A refusal raises."""
    with contextlib.chdir(project.folder):
        result = CliRunner().invoke(cli.nbvibe, arguments, standalone_mode=False, catch_exceptions=False)
    assert (result.return_value or 0) == code, result.output
