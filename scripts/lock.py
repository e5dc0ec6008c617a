"""Bring requirements.lock in line with pyproject.toml. With --upgrade, move to the newest versions."""

import sys

from environment import LOCK, run

groups = [word for group in ("test", "lint", "bench") for word in ("--group", group)]
extras = ["--extra", "lab", "--extra", "parquet"]
options = ["--quiet", "--universal", "--python-version", "3.11", "--no-annotate", "--output-file", LOCK]
header = ["--custom-compile-command", "python scripts/lock.py"]
run("uv", "pip", "compile", "pyproject.toml", *groups, *extras, *options, *header, *sys.argv[1:])
