"""`nbvibe status`."""

from itertools import chain

import click

from vibenb.actions.project.project import Project
from vibenb.actions.runs.case_table import case_rows
from vibenb.actions.runs.status import overview
from vibenb.cli import old_tools, options, showing
from vibenb.reports import hints
from vibenb.reports.runs import status


@click.command()
@options.project
@options.suite
@click.option(
    "-l", "--limit", type=click.IntRange(0), default=100, show_default=True, help="Cases in the table."
)
@showing.option
def command(project: Project, suite: str | None, limit: int, form: str) -> int:
    """Show each suite and case: its golden, its runs, and whether it awaits review. No project code is run.

    Exits 2 if a file cannot be read.
    """
    found = overview(project, suite)
    rows = case_rows(project, found)
    config = hints.config(project)
    parts = chain(status.suites(found), status.cases(rows, limit, config), status.notes(found, config))
    showing.show(form, parts, lambda: status.as_json(found, rows))
    old_tools.mention_goldens(project, project.survey[0])
    return 2 if found.problems else 0
