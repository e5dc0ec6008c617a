"""`nbvibe migrate`."""

import click

from vibenb.actions.project.migrate import migrate
from vibenb.actions.project.project import Project
from vibenb.cli import options, showing
from vibenb.reports import hints
from vibenb.reports.blocks import Text
from vibenb.reports.text import command as next_command
from vibenb.wording import count, listed


@click.command()
@options.project
def command(project: Project) -> None:
    """Take the input text out of the goldens, baselines and history that release 0.1.0 stored.

    They work as they are, and mean the same afterwards. Earlier commits still hold the text.
    """
    done = migrate(project)
    if done.steps:
        undo = next_command("undo", *hints.config(project))
        showing.say(
            Text(f"Rewrote {count(done.files, 'file')}. Commit them, or take it back with:", command=undo)
        )
    else:
        showing.say(Text("There is nothing to migrate."))
    if done.left:
        showing.note(f"These keep their input, as their suite lists no cases: {listed(done.left)}")
