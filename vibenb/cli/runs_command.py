"""`nbvibe runs`."""

import click

from vibenb.actions.project.project import Project
from vibenb.actions.runs.run_list import list_runs
from vibenb.cli import options, showing
from vibenb.reports.runs import run_list


@click.command()
@click.argument("case", required=False)
@options.project
@options.suite
@click.option(
    "-l", "--limit", type=click.IntRange(1), default=20, show_default=True, help="The latest so many."
)
@showing.option
def command(project: Project, case: str | None, suite: str | None, limit: int, form: str) -> None:
    """List the stored runs, or those of one CASE, oldest first. Other commands take a run's id or its time."""
    listed = list_runs(project.stores, suite, case, limit)
    showing.show(form, run_list.blocks(listed), lambda: run_list.as_json(listed))
