"""`nbvibe undo`."""

from itertools import islice

import click

from vibenb.actions.goldens import undo
from vibenb.actions.project.project import Project
from vibenb.cli import options
from vibenb.reports.text import safe, table
from vibenb.store.ids import show_time


@click.command()
@click.argument("step", required=False)
@click.option("--list", "listing", is_flag=True, help="List the last 50 steps that can be undone.")
@click.option("--redo", is_flag=True, help="Make a step again that was undone.")
@options.project
def command(project: Project, step: str | None, listing: bool, redo: bool) -> None:
    """Take back the latest bless, merge, rule, approval or prune, or the one named by its id or time.

    A step whose files have changed again since is refused.
    """
    verb = "redo" if redo else "undo"
    if listing:
        steps = (undo.redoable if redo else undo.undoable)(project.stores)
        rows = [[each.id, show_time(each.time), each.description] for _, each in islice(steps, 50)]
        click.echo(
            "\n".join(table(["Step", "Time (UTC)", "What"], rows)) if rows else f"There is nothing to {verb}."
        )
    elif undone := undo.undo(project.stores, step, redo=redo):
        click.echo(f"{verb.capitalize()}ne: {safe(undone.description)}")
