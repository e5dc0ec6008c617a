"""`nbvibe rules`."""

import click

from vibenb.actions.goldens import rules
from vibenb.actions.project.project import Project
from vibenb.cli import options, showing
from vibenb.reports import hints
from vibenb.reports.blocks import Text
from vibenb.reports.goldens import rules as report
from vibenb.reports.text import command as next_command


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List or remove the rules that were added by a click in a review. Alone, it lists them."""
    if context.invoked_subcommand is None:
        context.invoke(listing, suite=None, form="table")


@command.command("list")
@options.project
@options.suite
@showing.option
def listing(project: Project, suite: str | None, form: str) -> None:
    """List the rules that were added by a click."""
    found = rules.all_rules(project, suite)
    cases = rules.case_ids(found)
    blocks = report.listing(found, cases, hints.config(project))
    showing.show(form, blocks, lambda: {"rules": report.records(found, cases)})


@command.command()
@click.argument("names", nargs=-1, required=True, metavar="RULE...")
@options.project
def remove(project: Project, names: tuple[str, ...]) -> None:
    """Remove rules. Each RULE is a rule's id, or its start. `nbvibe undo` brings them back."""
    for step in rules.remove_named(rules.all_rules(project), names):
        said = f"Removed {step.description.removeprefix('Remove ')}. Take that back with:"
        showing.say(Text(said, command=next_command("undo", *hints.config(project))))
