"""The checkout's virtual environment, made on first use. Needs nothing but Python."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCK = ROOT / "requirements.lock"
VENV = Path(os.environ.get("VIBENB_VENV", ROOT / ".venv"))
BIN = VENV / ("Scripts" if sys.platform == "win32" else "bin")


def run(program: str, *arguments: object, cwd: Path = ROOT) -> None:
    """Run a program of the environment, or else of the machine. Its failure is the script's."""
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    command = [shutil.which(program, path=path) or program, *map(str, arguments)]
    environment = os.environ | {"PATH": path, "VIRTUAL_ENV": str(VENV)}
    if code := subprocess.run(command, cwd=cwd, env=environment, check=False).returncode:
        sys.exit(code)


def install(*groups: str) -> None:
    """Install vibenb, editable, and these dependency groups at their locked versions."""
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything has checked
        sys.exit(f"vibenb needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if not shutil.which("uv", path=BIN):
        print(f"Setting up {VENV}", flush=True)
        venv.create(VENV, with_pip=True, symlinks=sys.platform != "win32")
        run("python", "-m", "pip", "install", "--quiet", "--constraint", LOCK, "uv")
    wanted = [word for group in groups for word in ("--group", group)]
    run(
        "uv",
        "pip",
        "install",
        "--quiet",
        "--compile-bytecode",
        "--constraint",
        LOCK,
        "--editable",
        ".[lab,parquet]",
        *wanted,
    )
