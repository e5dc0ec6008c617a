"""`nbvibe changes`."""

from pathlib import Path

import click

from vibenb.actions.goldens import changes
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.one_case import CaseView
from vibenb.cli import options, outputs, showing
from vibenb.errors import UsageError
from vibenb.reports import blocks, hints
from vibenb.reports.blocks import Text
from vibenb.reports.goldens import changes as drawn
from vibenb.reports.text import command as next_command
from vibenb.reports.text import safe

_case = click.option("-d", "--dataset", "--case", "case", metavar="CASE", help="Only this case's.")


@click.group()
def command() -> None:
    """Note experiments, each with its variables and diff, and read the notes. They are kept in git."""


@command.command("add")
@click.argument("case")
@click.argument("run", required=False)
@options.project
@options.suite
@options.variant
@click.option("--note", default="", metavar="TEXT", help="What was tried, and why.")
def add(
    project: Project, case: str, run: str | None, suite: str | None, variant: str | None, note: str
) -> None:
    """Note what RUN did to CASE. By default that is the case's newest run, which may be an experiment."""
    stores = project.stores
    result = (
        stored_runs.open_run(stores, run)
        if run
        else stored_runs.latest(stores, suite, case, experiments=True)
    )
    view = CaseView(result, *stored_runs.find_case(result, case, suite, variant))
    change = changes.add(view, note)
    noted = f"Noted {view.name} from run {result.id}. See it with:"
    showing.say(Text(noted, command=next_command("changes", "show", *hints.config(project), change.id)))


@command.command("list")
@options.project
@options.suite
@_case
@showing.option
def list_all(project: Project, suite: str | None, case: str | None, form: str) -> None:
    """List the changes, oldest first."""
    found = changes.listing(project.stores, suite, case)
    showing.show(form, drawn.listing(found), lambda: {"changes": [*map(drawn.summary_json, found)]})


@command.command("show")
@click.argument("change")
@options.project
@showing.option
def show(project: Project, change: str, form: str) -> None:
    """Show the CHANGE with this id or time, or the start of either."""
    found = changes.named(project.stores, change)
    showing.show(form, drawn.one(found), lambda: drawn.as_json(found))


@command.command("export")
@options.project
@options.suite
@_case
@click.option(
    "-o", "--out", type=click.Path(dir_okay=False, path_type=Path), help="A file in place of stdout."
)
@click.option("-y", "--yes", is_flag=True, help="Replace the file if it exists.")
def export(project: Project, suite: str | None, case: str | None, out: Path | None, yes: bool) -> None:
    """Write the changes as a Markdown changelog."""
    found = changes.listing(project.stores, suite, case)
    if not found:
        showing.note(blocks.plain([drawn.NONE_YET]))
        return
    text = drawn.changelog(found, found[0].case if case else None)
    if out is None:
        click.echo(text)
        return
    if out.exists() and not (yes or (showing.can_ask() and click.confirm(safe(f"Replace {out}?")))):
        raise UsageError(f"{out} exists, and was left as it is. Name another file, or add --yes.")
    outputs.write_file(out, text)
    showing.note(f"Wrote {out}")
