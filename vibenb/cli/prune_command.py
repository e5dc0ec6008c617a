"""`nbvibe prune`."""

from collections.abc import Iterator

import click

from vibenb.actions.project import prune
from vibenb.actions.project.project import Project
from vibenb.actions.project.prune import Preview, Pruning
from vibenb.cli import options, showing
from vibenb.reports import hints
from vibenb.reports.blocks import Block, Heading, Text, problems
from vibenb.reports.text import command as next_command
from vibenb.wording import count, listed


@click.command()
@options.project
@options.suite
@click.option(
    "--older-than",
    "days",
    type=click.IntRange(0, 36500),
    default=30,
    show_default=True,
    metavar="DAYS",
    help="The age from which runs, undo steps and cached answers go.",
)
@click.option("-y", "--yes", is_flag=True, help="Go ahead without asking.")
def command(project: Project, suite: str | None, days: int, yes: bool) -> int:
    """Remove goldens whose case or suite is gone, and trim old runs, undo steps and cached answers.

    It shows what would go, and removes nothing without a yes. History, changes, each suite's latest plain run and
    each case's latest plain answer are kept. Exits 2 if a file cannot be read.
    """
    found = prune.preview(project, days, suite)
    code = 2 if found.problems else 0
    todo = [each for each in found.prunings if not each.is_empty]
    if not todo:
        showing.say(*_preview(found, days), Text("There is nothing to prune."))
        return code
    showing.say(*_preview(found, days))
    if not (yes or showing.can_ask()):
        click.echo("\nNothing was removed. To go ahead, add --yes.")
    elif not (yes or click.confirm("\nRemove them?")):
        click.echo("\nNothing was removed.")
    else:
        steps = [step for pruning in todo if (step := prune.prune(pruning))]
        click.echo("\nRemoved.")
        for step in steps:
            undo = next_command("undo", *hints.config(project), step.id)
            showing.say(Text("Bring the goldens back with:", command=undo))
    return code


def _preview(found: Preview, days: int) -> Iterator[Block]:
    yield from problems(found.problems)
    yield from (Text(f"Skipped {suite}: {why}.", "yellow") for suite, why in found.skipped.items())
    for pruning in found.prunings:
        yield from _goldens(pruning)
        yield from _working_files(pruning, days)


def _goldens(pruning: Pruning) -> Iterator[Block]:
    for whole, what in ((True, "Suites that are gone"), (False, "Goldens whose case is gone")):
        if found := [gone for gone in pruning.gone if gone.whole == whole]:
            yield Heading(f"{what}. These can be brought back with nbvibe undo.")
        for gone in found:
            sizes = (count(len(edits), area.removesuffix("s")) for area, edits in gone.removals.items())
            which = "if it was only renamed, use nbvibe rename instead" if whole else listed(gone.cases, 200)
            yield Text(f"{gone.suite} ({', '.join(sizes)}): {which}")


def _working_files(pruning: Pruning, days: int) -> Iterator[Block]:
    sizes = {"run": len(pruning.runs), "undo step": len(pruning.steps), "cached answer": pruning.cached}
    old = ", ".join(count(number, noun) for noun, number in sizes.items() if number)
    if old or pruning.leftovers:
        yield Heading("Working files. These do not come back.")
    if old:
        yield Text(f"Older than {count(days, 'day')}: {old}")
    if pruning.leftovers:
        yield Text(f"Left by a crash: {count(len(pruning.leftovers), 'temporary file')}")
