"""`nbvibe history` and `nbvibe history show`."""

from pathlib import Path
from typing import Any

import click

from vibenb.actions import history
from vibenb.actions.project.project import Project
from vibenb.cli import options
from vibenb.cli.outputs import Command, Outputs, note
from vibenb.errors import StoreError, UsageError
from vibenb.importers import sources
from vibenb.reports import hints
from vibenb.reports.blocks import Text
from vibenb.reports.history import records, trends
from vibenb.reports.history.phrases import NO_RUNS
from vibenb.spec.files import shown


@click.command(cls=Command)
@click.argument("show", required=False, type=click.Choice(["show"]), metavar="[show]")
@options.suite
@click.option("-i", "--input", "label", metavar="TEXT", help="For show: the case, by its input or id.")
@click.option("--case", metavar="CASE", help="For show: the case, by its id.")
@click.option(
    "-e", "--eval", "check", metavar="TYPE", help="For show: the check. A second of one type is TYPE#2."
)
@options.number("--last", "Only the last N runs.")
@click.option("--all", "experiments", is_flag=True, help="List experiments too.")
@click.option(
    "--history",
    "path",
    type=click.Path(resolve_path=True, path_type=Path),
    metavar="PATH",
    help="Another project, store or folder of summaries.",
)
def history_command(
    project: Project, out: Outputs, suite: str | None, path: Path | None, **given: Any
) -> None:
    """Show pass rate, cost and latency from run to run, with the run at which checks broke and what changed there.

    `history show` follows one check of one case.
    """
    case, check, last, experiments = (given[name] for name in ("case", "check", "last", "experiments"))
    names = [name for name in (case, given["label"]) if name is not None]
    if len(names) != 1 and (given["show"] or names or check):
        raise UsageError("Name one case to follow: nbvibe history show --case CASE, or -i INPUT")
    log = history.read_path(path, project.stores) if path else history.read_project(project)
    try:
        if not log.entries:
            said = [NO_RUNS]
            if (project.folder / sources.WOBBLE_HISTORY).is_file():
                said.append("There is one of wobble's here. Bring it over with: nbvibe import")
            out.show(map(Text, said), list)
            if out.printed == "json":
                note(" ".join(said))
        elif names:
            one = history.check_trend(
                log, names[0], suite, check, last, by_input=case is None, experiments=experiments
            )
            out.show(trends.one_check(one), lambda: records.check_records(one))
        else:
            trend = history.trend(log, suite, last, experiments=experiments)
            found = history.find_regressions(trend)
            config = ["--history", shown(path)] if path else hints.config(project)
            out.show(trends.overall(trend, found, config), lambda: records.run_records(trend, found))
    finally:
        if log.damaged:
            raise StoreError("\n".join(["Left out of this history:", *log.damaged.values()]))
