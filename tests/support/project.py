"""A scratch project, worked on through the real `nbvibe` command."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from tests.support import warm

NBVIBE = str(Path(sys.executable).with_name("nbvibe"))
_PATIENCE = 120


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err

    @property
    def statuses(self):
        """By case id, from `-o json`."""
        return {
            case["caseId"]: case["status"] for suite in self.json["results"] for case in suite["caseResults"]
        }


class Scratch:
    cold = False
    """Start every command in a new interpreter. Otherwise only the first of each name is, and the rest are `warm`."""
    _started: ClassVar[set[str]] = set()

    def __init__(self, folder):
        self.folder = folder
        self.env = {}
        """Added to the environment of every command."""

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def notebook(self, name, *cells):
        """Each cell is its source, or its source and its tags."""
        made = []
        for number, cell in enumerate(cells):
            source, *tags = [cell] if isinstance(cell, str) else cell
            source = textwrap.dedent(source).strip("\n")
            code = {"cell_type": "code", "execution_count": None, "outputs": []}
            made.append(code | {"id": f"cell-{number}", "metadata": {"tags": tags}, "source": source})
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = {"cells": made, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
        return self.write(name, json.dumps(notebook, indent=1))

    def start(self, *arguments, cwd=".", **options):
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        } | options
        command = [NBVIBE, *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.folder / cwd, env=os.environ | self.env, encoding="utf-8", **options
        )

    def cli(self, *arguments, code=None, cwd=".", **options):
        """Run a command to its end. With `code`, require that exit code."""
        env, name = os.environ | self.env, str(arguments[:1])
        if self.cold or options or name not in self._started or not warm.can_run(env):
            self._started.add(name)
            with self.start(*arguments, cwd=cwd, **options) as process:
                try:
                    out, err = process.communicate(timeout=_PATIENCE)
                finally:
                    process.kill()
            result = Result(process.returncode, out, err)
        else:
            result = Result(*warm.run([NBVIBE, *map(str, arguments)], self.folder / cwd, env, _PATIENCE))
        assert code is None or result.code == code, f"exit {result.code}\n{result.out}\n{result.err}"
        return result

    def golden(self, suite, case):
        return json.loads((self.folder / ".vibenb" / "goldens" / suite / f"{case}.json").read_text())[
            "output"
        ]

    def files(self, under=".vibenb"):
        """The bytes of every file, by path."""
        paths = sorted(path for path in (self.folder / under).rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}

    def git(self, *arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout
