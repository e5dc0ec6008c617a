"""`nbvibe undo`."""

from itertools import islice

import click

from vibenb.actions import undo
from vibenb.actions.project import Project
from vibenb.cli import options
from vibenb.reports.text import safe, table
from vibenb.store.ids import show_time


@click.command()
@click.argument("step", required=False)
@click.option("--list", "listing", is_flag=True, help="List the last 50 steps that can be undone.")
@options.project
def command(project: Project, step: str | None, listing: bool) -> None:
    """Take back the latest bless, merge, rule, approval or prune, or the one named by its id or time.

    A step whose files have changed again since is refused.
    """
    if listing:
        rows = [
            [each.id, show_time(each.time), each.description]
            for _, each in islice(undo.undoable(project.stores), 50)
        ]
        click.echo(
            "\n".join(table(["Step", "Time (UTC)", "What"], rows)) if rows else "There is nothing to undo."
        )
    elif undone := undo.undo(project.stores, step):
        click.echo(f"Undone: {safe(undone.description)}")
