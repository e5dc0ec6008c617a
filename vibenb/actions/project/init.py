"""Starting a project: a first suite and, on request, a GitHub Actions workflow."""

import dataclasses
import importlib.metadata
import itertools
import json
import os
import shlex
from pathlib import Path
from typing import Final

from vibenb.actions.project import starter as starters
from vibenb.actions.project.project import Project
from vibenb.actions.project.starter import Starter
from vibenb.errors import UsageError
from vibenb.spec.discovery.candidates import SUITE_FILES
from vibenb.spec.files import shown
from vibenb.store import files
from vibenb.store.root import find_root
from vibenb.wording import listed

KEYS: Final = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "google": "GOOGLE_API_KEY"}
_WORKFLOW: Final = """\
name: vibenb
on:
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  vibenb:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Install here, too, whatever your own functions import.
      - name: Install vibenb
        run: pip install "${{VIBENB_SOURCE:?Set it to the git+https URL of vibenb, or to a path in this repository}}"
        env:
          VIBENB_SOURCE: {source}
      - name: Run the suites
        run: |
          {run} -o markdown="$GITHUB_STEP_SUMMARY" -o junit=reports/junit.xml -o html=reports/vibenb.html
{env}      - uses: actions/upload-artifact@v5
        if: ${{{{ !cancelled() }}}}
        with:
          name: vibenb
          include-hidden-files: true
          path: |
            reports/
            **/.vibenb/runs/*.vibenb-run
"""


def write_starter(starter: Starter, config: Path, *, workflow: bool, force: bool) -> list[Path]:
    """Write all the files or, if one exists and `force` is not set, none. `config` is absolute."""
    if config.suffix not in (".ipynb", ".yaml", ".yml"):
        raise UsageError(f"{shown(config)} should end in .yaml for a suite file, or .ipynb for a notebook.")
    starter = dataclasses.replace(starter, id=free_id(Project(config.parent), starter.id, replacing=config))
    if config.suffix == ".ipynb":
        contents = {config: json.dumps(starters.starter_notebook(starter), indent=1, sort_keys=True) + "\n"}
    else:
        target, text = (
            ("pipeline.py", starters.FUNCTION)
            if starter.function
            else (f"prompts/{starter.id}.txt", starters.PROMPT)
        )
        contents = {config: starters.suite_file(starter, target), config.parent / target: text}
    if workflow:
        root = next((each for each in config.parents if (each / ".git").exists()), Path.cwd())
        contents[root / ".github" / "workflows" / "vibenb.yml"] = _workflow(starter, config, root)
    if not force and (taken := [shown(path) for path in contents if path.exists()]):
        raise UsageError(
            f"{listed(taken)} already {'exists' if len(taken) == 1 else 'exist'}, so nothing was written. "
            "Choose another place with -c, or replace with --force."
        )
    for path, text in contents.items():
        files.replace(path, text.encode())
    return list(contents)


def free_id(project: Project, wanted: str = "example", replacing: Path | None = None) -> str:
    """An id that no suite of the project has."""
    definitions, _ = project.survey
    taken = {each.id for each in definitions if each.file != replacing}
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def path_arguments(config: Path, folder: Path) -> list[str]:
    """What a command that starts in `folder` must be told to find the suite."""
    findable = config.suffix == ".ipynb" or config.name in SUITE_FILES
    found = findable and config.is_relative_to(find_root(folder))
    return [] if found else [Path(os.path.relpath(config, folder)).as_posix()]


def git_source() -> str | None:
    """The requirement that installs this very vibenb, if it came from a git server."""
    origin = json.loads(importlib.metadata.distribution("vibenb").read_text("direct_url.json") or "{}")
    if "vcs_info" not in origin or origin["url"].startswith("file:"):
        return None
    return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"


def _workflow(starter: Starter, config: Path, root: Path) -> str:
    key = KEYS[starter.provider]
    return _WORKFLOW.format(
        source=git_source() or "${{ vars.VIBENB_SOURCE }}",
        run=shlex.join(["nbvibe", "run", *path_arguments(config, root)]),
        env=f"        env:\n          {key}: ${{{{ secrets.{key} }}}}\n" if not starter.function else "",
    )
