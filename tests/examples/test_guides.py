"""The tutorial and the guides are followed as they are written, with the stand-in model that they offer.

A block is a file if the paragraph before it ends with the file's name, and a `diff` block edits that file. Cells
are saved in a notebook. In a
`console` block each command must exit as its comment says, or with 0, and print the lines under it in that order.
"""

import os
import re
import runpy
import shlex
import subprocess
import sys
import threading
from pathlib import Path
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from tests.examples import manual
from tests.support.project import Scratch
from vibenb.cli import nbvibe

GUIDES = manual.ROOT / "docs/guides"
PAGES = [page for page in manual.WALKS if not page.endswith("README.md")]


@pytest.fixture(scope="module")
def stand_in():
    script = runpy.run_path(str(GUIDES / "stand_in.py"))
    with script["Server"](("127.0.0.1", 0), script["Handler"]) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def edited(text, diff):
    old, new = ("".join(re.findall(rf"(?m)^[{sign}](.*\n)", diff)) for sign in "-+")
    assert not old or text.count(old) == 1, f"{old} is not once in the file"
    return text.replace(old, new) if old else text + new


def execute(program, *arguments):
    """The exit code and the output. nbvibe runs in this process, since there are dozens of commands."""
    if program == "cd":
        return os.chdir(*arguments) or 0, ""
    if program == "nbvibe":
        result = CliRunner().invoke(nbvibe, arguments, standalone_mode=False, catch_exceptions=False)
        return result.return_value or 0, result.output
    start = (
        [sys.executable, "-m", "pytest", "-p", "vibenb.pytest_plugin"] if program == "pytest" else [program]
    )
    done = subprocess.run([*start, *arguments], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def lacking(shown, printed):
    """The first line of `shown` that was not printed in its place. `...` is any text, and spacing is free."""
    rest = (" ".join(line.split()) for line in printed.splitlines())
    for line in (" ".join(line.split()) for line in shown.splitlines()):
        pattern = ".*".join(map(re.escape, line.split("...")))
        if line not in ("", "...") and not any(re.fullmatch(pattern, each) for each in rest):
            return line
    return None


def follow(session, no_model):
    for line, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", session):
        words = [
            word.replace("path/to/vibenb", str(manual.ROOT)) for word in shlex.split(line, comments=True)
        ]
        with patch.dict(os.environ, no_model if "replay" in line or "--dry-run" in line else {}):
            code, printed = execute(*words)
        assert code == int(line.partition("# exits ")[2] or 0), f"{line}\n{printed}"
        assert lacking(shown, printed) is None, f"{line}\n{printed}"


@pytest.mark.parametrize("page", PAGES)
def test_a_reader_sees_what_the_page_shows(page, stand_in, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    no_model = {
        "OPENAI_BASE_URL": os.environ["OPENAI_BASE_URL"],
        "OPENAI_API_KEY": "",
    }  # A port that refuses.
    if page != "docs/tutorial.md":
        monkeypatch.setenv("OPENAI_BASE_URL", stand_in)
        monkeypatch.setenv("OPENAI_API_KEY", "stand-in-key")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Reader")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "reader@example.com")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # Other plugins take seconds to load.
    cells = []
    for block in manual.blocks(page):
        if block.language == "console":
            follow(block.text, no_model)
        elif block.language == "diff":
            file = Path(block.file)
            file.write_text(edited(file.read_text(encoding="utf-8"), block.text), encoding="utf-8")
        elif block.file:
            Path(block.file).write_text(block.text, encoding="utf-8")
        else:
            assert block.text.startswith("%"), f"{block} is not followed"
            cells.append(block.text)
            Scratch(Path.cwd()).notebook("cells.ipynb", *cells)


@pytest.mark.parametrize("shown", ["2 passed", "1 passed ...\nRun 7", "Run 7\n2 passed ..."])
def test_a_wrong_listing_would_be_noticed(shown):
    assert lacking(shown, "2 passed of 2\nRun 7\n")


def test_the_stand_in_prints_the_line_that_the_page_shows():
    with subprocess.Popen(
        [sys.executable, GUIDES / "stand_in.py", "0"], stdout=subprocess.PIPE, text=True
    ) as served:
        line = served.stdout.readline()
        served.kill()
    assert re.sub(r":\d+", ":8123", line) in manual.read("docs/guides/README.md")
