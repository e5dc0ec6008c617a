"""`nbvibe rename`."""

import click

from vibenb.actions.project.project import Project
from vibenb.actions.project.rename import rename
from vibenb.cli import options, showing
from vibenb.reports import hints
from vibenb.reports.blocks import Text
from vibenb.reports.text import command as next_command
from vibenb.wording import count


@click.command()
@click.argument("old")
@click.argument("new")
@options.project
def command(project: Project, old: str, new: str) -> int:
    """Move what is stored of the suite OLD to the id NEW, as one step that can be undone.

    That is its goldens, rules, baseline, recordings, labels, changes, history and stored runs. Change the id in the
    suite's cell or file yourself, before or after.
    """
    done = rename(project, old, new)
    moved = ", ".join(count(number, area.removesuffix("s")) for area, number in done.moved.items())
    said = [Text(f"Renamed {old} to {new}, with its history: {moved}.")]
    if done.runs_left:
        said.append(Text(f"{count(done.runs_left, 'stored run')}, unfinished or older, kept the old id."))
    if done.still_in:
        said.append(Text(f"Now change the id in {done.still_in}.", "yellow"))
    if done.step:
        said.append(
            Text("Take it back with:", command=next_command("undo", *hints.config(project), done.step.id))
        )
    showing.say(*said)
    return 0
