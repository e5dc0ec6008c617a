"""`nbvibe run`, and `nbvibe join` for its shards."""

import re
from pathlib import Path
from typing import Any

import click

from vibenb.actions.project import homes
from vibenb.actions.project.project import Project
from vibenb.actions.run.options import Options
from vibenb.actions.run.resuming import take_up
from vibenb.cli import options, running, supervisor
from vibenb.cli.outputs import GivesVerdict, Outputs, note
from vibenb.errors import UsageError
from vibenb.importers import sources


def _shard(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}.")
    return int(match[1]), int(match[2])


@click.command(cls=GivesVerdict)
@options.paths
@options.selection
@options.variables()
@options.verbose
@options.baseline
@options.write_baseline
@options.dry_run
@options.record
@options.spending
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
def run_command(project: Project, out: Outputs, suite: str | None, verbose: bool, **given: Any) -> int:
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
    running.require_imported_baseline(project, definitions, wanted)
    note(*sources.unimported_goldens(project.folder, definitions))
    if not running.names_code(definitions):
        supervisor.skip_teardown()
    job = running.execute(definitions, wanted)
    if job.options.dry_run:
        return running.show_estimate(job, out)
    code = job.run.exit_code
    if selection.approving and selection.shard:
        note("A shard approves nothing. Make the baseline with: nbvibe join --write-baseline FOLDER")
        code = 0 if code == 1 else code
    elif selection.approving:
        code = running.approve(job.run)
    out.show_run(job.run, verbose=verbose)
    return code


@click.command(cls=GivesVerdict)
@click.argument(
    "shards", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE_OR_FOLDER..."
)
@options.verbose
@options.baseline
@options.write_baseline
def join_command(
    project: Project,
    out: Outputs,
    shards: tuple[Path, ...],
    verbose: bool,
    baseline: Path | None,
    approving: bool,
) -> int:
    """Join the run files of `nbvibe run --shard I/N` into one stored run, with one verdict. Nothing is called.

    A missing, repeated or unfinished shard is refused, and so are shards of different suites or selections,
    or of another commit than the checkout's. The exit codes are those of `nbvibe run`.
    """
    from vibenb.actions.run.join import join

    options.require_baseline(baseline, approving)
    run = join(project, shards, baseline, approving=approving)
    code = running.approve(run) if approving else run.exit_code
    out.show_run(run, verbose=verbose)
    return code
