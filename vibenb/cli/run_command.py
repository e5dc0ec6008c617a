"""`nbvibe run`."""

import re
from typing import Any

import click

from vibenb.actions.project import homes
from vibenb.actions.project.project import Project
from vibenb.actions.run.options import Options
from vibenb.actions.run.resuming import take_up
from vibenb.cli import old_tools, options, outputs, running, showing
from vibenb.errors import UsageError


def _shard(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}.")
    return int(match[1]), int(match[2])


@click.command(cls=outputs.Reporting)
@options.paths
@options.project
@options.suite
@options.tag
@options.cases
@options.variables()
@options.runs
@options.verbose
@outputs.option
@options.baseline
@options.write_baseline
@options.dry_run
@options.max_cost
@options.cached
@options.record
@options.replay
@click.option(
    "--resume", is_flag=False, flag_value="", metavar="[RUN]", help="Finish the last run, or the named one."
)
@click.option("--shard", metavar="I/N", callback=_shard, help="Run part I of N; see `nbvibe join`.")
@click.option(
    "--cell-timeout",
    type=click.IntRange(1),
    default=Options(door="cli").cell_timeout,
    show_default=True,
    metavar="SECONDS",
    help="For each ordinary cell of a notebook that needs its kernel.",
)
def command(project: Project, suite: str | None, verbose: bool, **given: Any) -> int:
    """Run the suites in PATHS (notebooks, suite files and folders), or with none, all of the project's.

    \b
    Exit codes:
      0    every check passed, and nothing regressed
      1    a check failed or regressed, or a case has no golden
      2    wrong usage, suite or stored file, or a suite is gone
      3    incomplete: errors, budget reached or a replay miss
      130  interrupted; the answers so far are kept
    """
    wanted = running.options_of(given)
    if given["resume"] is None:
        whole = suite is None and homes.is_whole(wanted.selection)
        definitions = homes.all_suites(project, wanted.baseline_file) if whole else project.suites(suite)
    else:
        definitions, wanted = take_up(project, suite, given["resume"], wanted)
    selection = wanted.selection
    options.require_baseline(wanted.baseline_file, selection.approving)
    old_tools.require_baseline(project, definitions, wanted)
    old_tools.mention_goldens(project, definitions)
    job = running.execute(definitions, wanted)
    if job.options.dry_run:
        return running.show_estimate(job, given["outputs"])
    code = job.run.exit_code
    if selection.approving and selection.shard:
        showing.note("A shard approves nothing. Make the baseline with: nbvibe join --write-baseline FOLDER")
        code = 0 if code == 1 else code
    elif selection.approving:
        code = running.approve(job.run)
    outputs.write(given["outputs"], job.run, verbose=verbose)
    return code
