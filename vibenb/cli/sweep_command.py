"""`nbvibe sweep`."""

import click

from vibenb.actions.project.project import Project
from vibenb.actions.run import sweep
from vibenb.actions.run.options import Options
from vibenb.actions.runs.run_lookup import suite_of_case
from vibenb.cli import old_tools, options, running, showing
from vibenb.reports import hints
from vibenb.reports.blocks import Text
from vibenb.reports.runs import sweeps
from vibenb.reports.text import command as next_command
from vibenb.values import Json


@click.command()
@click.argument("case", required=False)
@options.project
@options.suite
@options.variables("-v")
@showing.option
@options.max_cost
@options.cached
@options.replay
def command(
    project: Project,
    case: str | None,
    suite: str | None,
    variables: dict[str, Json],
    form: str,
    max_cost: float | None,
    cached: bool,
    replay: bool,
) -> int:
    """Run every case that has a golden or, given a CASE, the others of its suite. Exits as `run` does."""
    if case is None:
        definitions = project.suites(suite)
    else:
        definition, case = suite_of_case(project, case, suite)
        definitions = [definition]
    old_tools.mention_goldens(project, definitions)
    selection = sweep.selection(variables, case)
    wanted = Options(door="cli", selection=selection, reuse=cached, replay=replay, max_cost=max_cost)
    swept = sweep.summarise(running.execute(definitions, wanted).run)
    parts = list(sweeps.blocks(swept))
    if swept.rows and not swept.clean:
        report = next_command("report", *hints.config(project), "CASE", swept.run.id)
        parts.append(Text("Look at one with:", command=report))
    showing.show(form, parts, lambda: sweeps.as_json(swept, case))
    return swept.run.exit_code
