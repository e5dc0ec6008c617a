"""`nbvibe baseline approve` and `nbvibe baseline show`."""

from pathlib import Path
from typing import Any

import click

from vibenb.actions.goldens.approve import approved, stored_run
from vibenb.actions.project.project import Project
from vibenb.cli import options, running
from vibenb.cli.outputs import GivesVerdict, Outputs, Subcommands, note
from vibenb.errors import UsageError
from vibenb.importers import sources
from vibenb.reports import hints
from vibenb.reports.goldens import baselines
from vibenb.reports.text import command as next_command

_SAMPLING = ("runs", "max_cost", "dry_run", "reuse", "record", "replay")


@click.group(cls=Subcommands)
def baseline_command() -> None:
    """Approve or show the pass counts that runs are held to."""


@baseline_command.command(cls=GivesVerdict)
@options.paths
@options.selection
@click.option("--from-run", metavar="RUN", help="Approve this stored run, or `latest`, and call nothing.")
@options.baseline
@options.verbose
@options.dry_run
@options.record
@options.spending
def approve(
    project: Project, out: Outputs, suite: str | None, from_run: str | None, verbose: bool, **given: Any
) -> int:
    """Run the suites in PATHS, and make their pass counts the baseline.

    Only the selected cases are touched. It exits 0 whatever failed, but an incomplete check keeps its old baseline
    and gives exit 3.
    """
    if from_run is None:
        job = running.execute(project.suites(suite), running.options_of(given, approving=True))
        if job.options.dry_run:
            return running.show_estimate(job, out)
        run = job.run
    elif any(given[name] for name in _SAMPLING):
        raise UsageError("--from-run approves a run as it is. Leave out the options that shape a new one.")
    else:
        run = stored_run(project, from_run, suite, given["tag"], given["cases"], given["baseline"])
    code = running.approve(run)
    out.show_run(run, verbose=verbose)
    return code


@baseline_command.command()
@options.suite
@options.baseline
def show(project: Project, out: Outputs, suite: str | None, **given: Path | None) -> int:
    """Print the approved pass counts. Exits 1 if there are none."""
    records = approved(project, suite, given["baseline"])
    if not records:
        old = sources.ignored_baseline(project.folder, project.survey[0]).partition("\n")[0]
        approving = next_command("baseline", "approve", *hints.config(project))
        note(old or f"There is no baseline yet. Make one with: {approving}")
    out.show(baselines.compose(records), lambda: baselines.as_json(records))
    return 0 if records else 1
