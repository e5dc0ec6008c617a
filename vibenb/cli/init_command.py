"""`nbvibe init`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

from vibenb.actions.names import pick
from vibenb.actions.project import init
from vibenb.actions.project.init import MODELS, Starter
from vibenb.actions.project.project import Project
from vibenb.cli.outputs import Command, Outputs
from vibenb.errors import UsageError
from vibenb.providers.choose import choose
from vibenb.reports import text
from vibenb.reports.blocks import Text
from vibenb.spec.discovery.magic_line import parse_runs
from vibenb.spec.files import shown
from vibenb.spec.resolved import ModelChoice


@click.command(cls=Command)
@click.option("--function/--prompt", default=None, help="What the suite tests. [default: prompt]")
@click.option("--notebook/--file", default=None, help="Where the suite lives. [default: file]")
@click.option("--provider", type=click.Choice(list(MODELS)), help="[default: the model's, else openai]")
@click.option("--model", metavar="MODEL", help="[default: the provider's cheap one]")
@click.option("--workflow/--no-workflow", default=None, help="Add a GitHub Actions workflow. [default: no]")
@click.option("-y", "--yes", is_flag=True, help="Ask nothing, and take the defaults.")
@click.option("-f", "--force", is_flag=True, help="Replace files that exist.")
def init_command(project: Project, out: Outputs, yes: bool, force: bool, **given: Any) -> None:
    """Write a first suite that runs, as vibenb.yaml, example.ipynb or the file named by -c.

    On a terminal, it asks about whatever the options leave open. Where there are suites already, --workflow alone
    writes only the workflow.
    """
    function, notebook, workflow = given["function"], given["notebook"], given["workflow"]
    provider, model = given["provider"], given["model"]
    only_workflow = workflow and function is notebook is provider is model is None
    if only_workflow and all(path.exists() for path in project.paths) and any(project.survey):
        written = [shown(path) for path in init.write_workflow(project, force=force)]
        keys = ", ".join(init.workflow_keys(project))
        step = Text(f"On GitHub, add the keys that you use as repository secrets. The workflow reads {keys}.")
        out.show([*(Text(f"Wrote {name}") for name in written), step], lambda: {"written": written})
        return
    asking = not yes and out.can_ask
    if len(project.paths) > 1:
        raise UsageError("init writes one suite. Give -c once.")
    if function is None:
        function = (
            asking and _choose("Test a prompt or a Python function?", ["prompt", "function"]) == "function"
        )
    config = (project.paths[0] if project.paths else project.folder).resolve()
    if config.is_dir() or not config.suffix:
        if notebook is None:
            notebook = (
                asking and _choose("In a suite file or a notebook?", ["file", "notebook"]) == "notebook"
            )
        config /= "example.ipynb" if notebook else "vibenb.yaml"
    elif notebook not in (None, config.suffix == ".ipynb"):
        raise UsageError(
            f"{shown(config)} is not a {'notebook' if notebook else 'suite file'}. Give another name."
        )
    if model and not provider and (inferred := choose(ModelChoice(model))[0].provider) in MODELS:
        provider = inferred
    starter = Starter(function=function, provider=provider or "openai", model=model or "")
    if asking and not function:
        starter = _ask(starter, ask_provider=provider is None)
    if workflow is None:
        workflow = asking and click.confirm("Add a GitHub Actions workflow?")
    written = [shown(path) for path in init.write_starter(starter, config, workflow=workflow, force=force)]
    steps = _next_steps(starter, init.path_arguments(config, project.folder), workflow)
    out.show([*(Text(f"Wrote {name}") for name in written), *steps], lambda: {"written": written})


def _choose(question: str, choices: list[str]) -> str:
    """The start of a choice will do."""
    while True:
        try:
            return pick(
                click.prompt(f"{question} ({', '.join(choices)})", choices[0]).lower(), choices, "choice"
            )
        except UsageError as error:
            click.echo(text.safe(str(error)))


def _ask(starter: Starter, *, ask_provider: bool) -> Starter:
    provider = _choose("Provider", list(MODELS)) if ask_provider else starter.provider
    model = starter.model or click.prompt("Model", MODELS[provider])
    runs = None
    while runs is None:
        try:
            runs = parse_runs(click.prompt("Samples per case (auto takes more only of suspects)", "auto"))
        except UsageError:
            click.echo("Give a whole number from 1, or auto.")
    share, positive = click.FloatRange(0, 1), click.FloatRange(0, min_open=True)
    return replace(
        starter,
        provider=provider,
        model=model,
        runs=runs,
        threshold=None if runs in (1, "auto") else click.prompt("Share that must pass", 0.8, type=share),
        multi_turn=click.confirm("Add a multi-turn example?"),
        judge=click.confirm("Add an llm_judge example?"),
        max_cost=click.prompt("US dollars per run", 1.0, type=positive)
        if click.confirm("Cap the cost?")
        else None,
        timeout=click.prompt("Milliseconds per call", 30_000, type=click.IntRange(1))
        if click.confirm("Set your own timeout?")
        else None,
    )


def _next_steps(starter: Starter, paths: list[str], workflow: bool) -> Iterator[Text]:
    key = init.KEYS[starter.provider]
    if not starter.function and not os.environ.get(key):
        yield Text(f"Put your key in the environment variable {key}, or in a .env file that git ignores.")
    yield Text("Run it with:", command=text.command("run", *paths))
    if not starter.function:
        approve = text.command("baseline", "approve", *paths)
        yield Text("Hold later runs to today's pass rates with:", command=approve)
    if workflow and not starter.function:
        yield Text(f"On GitHub, add the repository secret {key}.")
        yield Text(
            "For pull requests from forks, commit the answers of:",
            command=text.command("run", *paths, "--record"),
        )
