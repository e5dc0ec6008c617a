"""`nbvibe history` and `nbvibe history show`."""

from pathlib import Path

import click

from vibenb.actions import history
from vibenb.actions.project.project import Project
from vibenb.cli import options
from vibenb.errors import StoreError, UsageError
from vibenb.importers import wobble_files
from vibenb.reports import hints
from vibenb.reports.history import records, terminal
from vibenb.reports.history.phrases import NO_RUNS
from vibenb.spec.files import shown
from vibenb.values import dump


@click.command()
@click.argument("show", required=False, type=click.Choice(["show"]), metavar="[show]")
@options.suite
@click.option("-i", "--input", "label", metavar="TEXT", help="For show: the case, by its input or id.")
@click.option("--case", metavar="CASE", help="For show: the case, by its id.")
@click.option(
    "-e", "--eval", "check", metavar="TYPE", help="For show: the check. A second of one type is TYPE#2."
)
@click.option("--last", type=click.IntRange(1), metavar="N", help="Only the last N runs.")
@click.option("--all", "experiments", is_flag=True, help="List experiments too.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list with an item for each run.")
@click.option(
    "--history",
    "path",
    type=click.Path(resolve_path=True, path_type=Path),
    metavar="PATH",
    help="Another project, store or folder of summaries.",
)
@options.project
def command(
    project: Project,
    show: str | None,
    suite: str | None,
    label: str | None,
    case: str | None,
    check: str | None,
    last: int | None,
    experiments: bool,
    as_json: bool,
    path: Path | None,
) -> None:
    """Show pass rate, cost and latency from run to run, with the first regression and what changed there.

    `history show` follows one check of one case.
    """
    names = [name for name in (case, label) if name is not None]
    if len(names) != 1 and (show or names or check):
        raise UsageError("Name one case to follow: nbvibe history show --case CASE, or -i INPUT")
    log = history.read_path(path, project.stores) if path else history.read_project(project)
    try:
        if not log.entries:
            if as_json:
                click.echo("[]")
            click.echo(NO_RUNS, err=as_json)
            if (project.folder / wobble_files.FOLDER / wobble_files.HISTORY).is_file():
                click.echo("There is one of wobble's here. Bring it over with: nbvibe import", err=as_json)
        elif names:
            one = history.check_trend(
                log, names[0], suite, check, last, by_input=case is None, experiments=experiments
            )
            click.echo(dump(records.check_records(one)) if as_json else terminal.render_check(one))
        else:
            trend = history.trend(log, suite, last, experiments=experiments)
            found = history.find_regressions(trend)
            config = ["--history", shown(path)] if path else hints.config(project)
            click.echo(
                dump(records.run_records(trend, found))
                if as_json
                else terminal.render_trend(trend, found, config)
            )
    finally:
        if log.damaged:
            raise StoreError("\n".join(["Left out of this history:", *log.damaged.values()]))
