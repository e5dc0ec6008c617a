"""`nbvibe bless`."""

import click

from vibenb.actions.goldens import bless
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.cli import options
from vibenb.errors import UsageError
from vibenb.reports.goldens import edits


@click.command()
@click.argument("case", required=False)
@click.option("--all", "everything", is_flag=True, help="Every case that has no golden, or differs from it.")
@click.option("--new", "only_new", is_flag=True, help="Every case that has no golden.")
@click.option(
    "--sample", type=click.IntRange(1), metavar="N", help="This sample, from 1. [default: the majority]"
)
@click.option("--force", is_flag=True, help="Also take an answer that is out of date.")
@options.project
@options.suite
@options.from_run
@options.variant
def command(
    project: Project,
    case: str | None,
    everything: bool,
    only_new: bool,
    sample: int | None,
    force: bool,
    suite: str | None,
    from_run: str | None,
    variant: str | None,
) -> int:
    """Make a stored answer the golden of CASE, and show what it replaces. Nothing is called.

    With --all or --new, each case gives its majority answer. Cases that have none, were not judged, are out of
    date, have a kept difference or have an `expected` value are skipped and listed.
    """
    if (case is None) != (everything or only_new) or (sample and case is None):
        raise UsageError("Name one CASE, or give --all or --new. --sample goes with a CASE.")
    run = stored_runs.named_or_latest(project.stores, from_run, suite, case)
    if case is None:
        cases = stored_runs.find_cases(run, suite, variant)
        edited = bless.bless_all(run, cases, only_new=only_new, force=force)
    else:
        part, found = stored_runs.find_case(run, case, suite, variant)
        edited = bless.bless(run, part, found, sample - 1 if sample else None, force=force)
    click.echo(f"From run {run.id}\n{edits.render(edited, 'Blessed')}")
    return 2 if not edited.written and any(each.case.out_of_date for each in edited.skipped) else 0
