"""`nbvibe undo`."""

from itertools import islice

import click

from vibenb.actions.goldens import undo
from vibenb.actions.project.project import Project
from vibenb.cli.outputs import Command, Outputs
from vibenb.reports.blocks import Table, Text
from vibenb.store.ids import show_time


@click.command(cls=Command)
@click.argument("step", required=False)
@click.option("--list", "listing", is_flag=True, help="List the last 50 steps that can be undone.")
@click.option("--redo", is_flag=True, help="Make a step again that was undone.")
def undo_command(project: Project, out: Outputs, step: str | None, listing: bool, redo: bool) -> None:
    """Take back the latest bless, merge, rule, approval or prune, or the one named by its id or time.

    A step whose files have changed again since is refused.
    """
    verb = "redo" if redo else "undo"
    if listing:
        found = undo.undoable(project.stores, redo=redo)
        steps = [each for _, each in islice(found, 50)]
        rows = [[each.id, show_time(each.time), each.description] for each in steps]
        table = Table(["Step", "Time (UTC)", "What"], rows) if rows else Text(f"There is nothing to {verb}.")
        out.show([table], lambda: {"steps": steps})
    elif undone := undo.undo(project.stores, step, redo=redo):
        said = Text(f"{verb.capitalize()}ne: {undone.description}")
        out.show([said], lambda: {"steps": [{"description": undone.description, "paths": undone.paths()}]})
