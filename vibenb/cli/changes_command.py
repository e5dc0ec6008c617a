"""`nbvibe changes`."""

from typing import Any

import click

from vibenb.actions.goldens import changes
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.one_case import CaseView
from vibenb.cli import options
from vibenb.cli.outputs import ALIASES, Outputs, Subcommands, note
from vibenb.errors import UsageError
from vibenb.reports import blocks
from vibenb.reports.formats import FORMATS
from vibenb.reports.goldens import changes as drawn
from vibenb.reports.hints import suggest
from vibenb.reports.text import safe
from vibenb.spec.files import shown

_case = click.option("-d", "--dataset", "--case", "case", metavar="CASE", help="Only this case's.")


@click.group(cls=Subcommands)
def changes_command() -> None:
    """Note experiments, each with its variables and diff, and read the notes. They are kept in git."""


@changes_command.command("add")
@click.argument("case")
@click.argument("run", required=False)
@options.suite
@options.variant
@click.option("--note", default="", metavar="TEXT", help="What was tried, and why.")
def add(project: Project, out: Outputs, case: str, run: str | None, suite: str | None, **given: Any) -> None:
    """Note what RUN did to CASE. By default that is the case's newest run, which may be an experiment."""
    stores = project.stores
    result = (
        stored_runs.open_run(stores, run)
        if run
        else stored_runs.latest(stores, suite, case, experiments=True)
    )
    view = CaseView(result, *stored_runs.find_case(result, case, suite, given["variant"]))
    change = changes.add(view, given["note"])
    noted = suggest(
        project, f"Noted {view.name} from run {result.id}. See it with:", "changes show", change.id
    )
    out.show([noted], lambda: drawn.as_json(change))


@changes_command.command("list")
@options.suite
@_case
def list_all(project: Project, out: Outputs, suite: str | None, case: str | None) -> None:
    """List the changes, oldest first."""
    found = changes.listing(project.stores, suite, case)
    out.show(drawn.listing(found), lambda: {"changes": [*map(drawn.summary_json, found)]})


@changes_command.command("show")
@click.argument("change")
def show(project: Project, out: Outputs, change: str) -> None:
    """Show the CHANGE with this id or time, or the start of either."""
    found = changes.named(project.stores, change)
    out.show(drawn.one(found), lambda: drawn.as_json(found))


def _file_or_format(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    return [text if text.partition("=")[0] in (*FORMATS, *ALIASES) else f"markdown={text}" for text in texts]


@changes_command.command("export")
@options.suite
@_case
@click.option(
    "-o",
    "--output",
    "--out",
    multiple=True,
    metavar="FORMAT[=FILE]",
    callback=_file_or_format,
    help="As for other commands, or a FILE alone for Markdown. [default: markdown]",
)
@click.option("-y", "--yes", is_flag=True, help="Replace the file if it exists.")
def export(project: Project, out: Outputs, suite: str | None, case: str | None, yes: bool) -> None:
    """Write the changes as a Markdown changelog."""
    found = changes.listing(project.stores, suite, case)
    if not found and out.printed != "json":
        note(blocks.plain([drawn.NONE_YET]))
        return
    for file in (shown(each) for each in out.files if each.exists()):
        if not (yes or (out.can_ask and click.confirm(safe(f"Replace {file}?")))):
            raise UsageError(f"{file} exists, and was left as it is. Name another file, or add --yes.")
    changelog = drawn.changelog(found, found[0].case if case and found else None)
    out = out.with_default(None if out.files else "markdown")
    out.show(changelog, lambda: {"changes": [*map(drawn.as_json, found)]})
    for each in out.files:
        note(f"Wrote {shown(each)}")
