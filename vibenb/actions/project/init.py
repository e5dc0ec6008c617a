"""Starting a project: a first suite that runs as it is and, on request, a GitHub Actions workflow."""

import itertools
import json
import os
import re
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final, Literal

from vibenb.actions.project.project import Project
from vibenb.actions.project.workflow import workflow_files
from vibenb.errors import UsageError
from vibenb.spec import env_file
from vibenb.spec.discovery.candidates import SUITE_FILES, would_be_committed
from vibenb.spec.discovery.magic_line import MAGIC
from vibenb.spec.files import shown
from vibenb.store import files
from vibenb.store.root import find_root
from vibenb.values import Json
from vibenb.wording import listed

MODELS: Final = {"openai": "gpt-6-luna", "anthropic": "claude-haiku-5-5", "google": "gemini-3.5-flash-lite"}
"""Each provider's cheap model."""

PROMPT: Final = "You are a helpful assistant. Answer in one short sentence, with numbers as digits.\n"
FUNCTION: Final = '''\
def extract(ctx):
    """Put your own pipeline here. It may be async, and may return text, JSON values or a DataFrame."""
    quantity, _, item = ctx.input.partition(" ")
    return {"item": item, "quantity": int(quantity)}
'''
_FUNCTION_CASES: Final = """\
cases:  # `expected` is a case's golden until you bless one.
  - id: pens
    input: 3 pens
    expected: {item: pens, quantity: 3}
  - id: notebooks
    input: 12 notebooks
    expected: {item: notebooks, quantity: 12}
"""
_AUTO_RUNS: Final = "runs: auto  # A few samples a case, and more only of suspects."
_QUESTION: Final = """\
cases:
  - id: sum
    input: What is 2 + 2?
    expect:
      - {type: contains, value: "4"}
      - {type: max_length, value: 200}
"""
_JUDGE: Final = """\
      - type: llm_judge
        criteria: The answer is correct and brief.
"""
_CONVERSATION: Final = """\
  - id: follow-up
    turns:
      - {role: user, content: "What is 2 + 2?"}
      - {role: assistant, content: It is 4.}
      - {role: user, content: "And twice that?"}
    expect:
      - {type: contains, value: "8"}
"""


@dataclass(frozen=True)
class Starter:
    id: str = "example"
    function: bool = False
    """A Python function in place of a prompt. The fields below are for a prompt."""
    provider: str = "openai"
    model: str = ""
    """By default, the provider's cheap one."""
    runs: int | Literal["auto"] = "auto"
    threshold: float | None = None
    multi_turn: bool = False
    judge: bool = False
    max_cost: float | None = None
    timeout: int | None = None
    """Milliseconds per call."""


def suite_file(starter: Starter, target_file: str) -> str:
    """`target_file` is where `PROMPT` or `FUNCTION` is kept, from the suite file's folder."""
    target = f"function: {target_file}:extract" if starter.function else f"prompt_file: {target_file}"
    return f"version: 2\ntests:\n  - id: {starter.id}\n{textwrap.indent(_body(starter, target), ' ' * 4)}"


def starter_notebook(starter: Starter) -> dict[str, Json]:
    """The content of an `.ipynb` file."""
    target = "function: extract" if starter.function else f"prompt: |\n  {PROMPT.strip()}"
    subject = "`extract`" if starter.function else "the prompt"
    cells = [
        (
            "markdown",
            f"# Regression tests\n\nRun the cells, then edit {subject} and run them again to see what changed. "
            "Once the notebook is saved, `nbvibe run` holds the same line in a terminal or in CI.",
        ),
        ("code", "%load_ext vibenb"),
        *([("code", FUNCTION)] if starter.function else []),
        ("code", f"{MAGIC} {starter.id}\n{_body(starter, target)}"),
    ]
    return {
        "cells": [
            {"cell_type": kind, "id": f"starter-{number}", "metadata": {}}
            | ({"execution_count": None, "outputs": []} if kind == "code" else {})
            | {"source": source.strip().splitlines(keepends=True)}
            for number, (kind, source) in enumerate(cells)
        ],
        "metadata": {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }


def _body(starter: Starter, target: str) -> str:
    if starter.function:
        return f"{target}\n{_FUNCTION_CASES}"
    from vibenb.providers.choose import choose
    from vibenb.spec.resolved import ModelChoice

    model = starter.model or MODELS[starter.provider]
    inferred = choose(ModelChoice(model))[0].provider
    limits = {"max_cost_per_run": starter.max_cost, "timeout_per_run": starter.timeout}
    stated = ", ".join(f"{name}: {value}" for name, value in limits.items() if value)
    lines = [] if inferred == starter.provider else [f"provider: {starter.provider}"]
    lines += [
        f"model: {model if re.fullmatch(r'[A-Za-z][-./:A-Za-z0-9_]*(?<!:)', model) else json.dumps(model)}",
        target,
        _AUTO_RUNS if starter.runs == "auto" else f"runs: {starter.runs}",
    ]
    if starter.threshold is not None:
        lines.append(f"threshold: {starter.threshold}")
    if stated:
        lines.append(f"limits: {{{stated}}}")
    lines.append(
        _QUESTION + (_JUDGE if starter.judge else "") + (_CONVERSATION if starter.multi_turn else "")
    )
    return "\n".join(lines)


KEYS: Final = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "google": "GOOGLE_API_KEY"}


def write_starter(starter: Starter, config: Path, *, workflow: bool, force: bool) -> list[Path]:
    """Write all the files or, if one exists and `force` is not set, none. `config` is absolute."""
    if config.suffix not in (".ipynb", ".yaml", ".yml"):
        raise UsageError(f"{shown(config)} should end in .yaml for a suite file, or .ipynb for a notebook.")
    starter = replace(starter, id=free_id(Project(config.parent), starter.id, replacing=config))
    if config.suffix == ".ipynb":
        texts = {config: json.dumps(starter_notebook(starter), indent=1, sort_keys=True) + "\n"}
    else:
        target, text = (
            ("pipeline.py", FUNCTION) if starter.function else (f"prompts/{starter.id}.txt", PROMPT)
        )
        texts = {config: suite_file(starter, target), config.parent / target: text}
    contents = {path: text.encode() for path, text in texts.items()}
    if workflow:
        root = _repository(config.parent)
        keys = [] if starter.function else [KEYS[starter.provider]]
        contents |= workflow_files(root, path_arguments(config, root), keys)
    written = _write_all(contents, force, "Choose another place with -c, or replace with --force.")
    return written + _ignore_keys(config.parent)


def workflow_keys(project: Project) -> list[str]:
    """Every usual key, since a function may call any vendor, and those that the suites name."""
    named = (each.spec.api_key_env for each in project.suites())
    return list(dict.fromkeys([*KEYS.values(), *filter(None, named)]))


def write_workflow(project: Project, *, force: bool) -> list[Path]:
    """For the suites that the project already has."""
    root = _repository(project.folder.resolve())
    paths = [Path(os.path.relpath(path, root)).as_posix() for path in project.paths]
    written = _write_all(workflow_files(root, paths, workflow_keys(project)), force, "Replace with --force.")
    return written + _ignore_keys(project.folder.resolve())


def _ignore_keys(folder: Path) -> list[Path]:
    """Have git ignore the `.env` that a suite in this folder would read. Gives the file that was written, if any."""
    if not ((keys := env_file.nearest(folder)) and would_be_committed(keys)):
        return []
    rules = keys.with_name(".gitignore")
    before = files.read_bytes(rules) or b""
    if b".env" in before.split():  # It was committed before that.
        return []
    files.replace(rules, before + b"\n" * (before[-1:] not in (b"", b"\n")) + b".env\n")
    return [rules]


def _repository(folder: Path) -> Path:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), Path.cwd())


def _write_all(contents: dict[Path, bytes], force: bool, advice: str) -> list[Path]:
    if not force and (taken := [shown(path) for path in contents if path.exists()]):
        raise UsageError(
            f"{listed(taken)} already {'exists' if len(taken) == 1 else 'exist'}, so nothing was written. "
            + advice
        )
    for path, content in contents.items():
        files.replace(path, content)
    return list(contents)


def free_id(project: Project, wanted: str = "example", replacing: Path | None = None) -> str:
    """An id that no suite of the project has."""
    taken = {each.id for each in project.definitions.values() if each.file != replacing}
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def path_arguments(config: Path, folder: Path) -> list[str]:
    """What a command that starts in `folder` must be told to find the suite."""
    findable = config.suffix == ".ipynb" or config.name in SUITE_FILES
    found = findable and config.is_relative_to(find_root(folder))
    return [] if found else [Path(os.path.relpath(config, folder)).as_posix()]
