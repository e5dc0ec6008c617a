"""`nbvibe run`."""

import re
from pathlib import Path
from typing import Any

import click
import msgspec

from vibenb.actions.options import Options, Selection
from vibenb.actions.project import Project
from vibenb.actions.run import Job, to_resume
from vibenb.cli import options, outputs, running
from vibenb.errors import UsageError


def _shard(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}.")
    return int(match[1]), int(match[2])


@click.command()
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
@click.option(
    "--write-baseline", "approving", is_flag=True, help="Make the result the baseline, whatever failed."
)
@click.option("--dry-run", is_flag=True, help="Print the calls and their estimated cost, and make none.")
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
      2    wrong usage, suite or stored file
      3    incomplete: errors, budget reached or a replay miss
      130  interrupted; the answers so far are kept
    """
    definitions, resumes = project.suites(suite), ""
    selection = Selection(**{name: given[name] for name in Selection.__struct_fields__ if given.get(name)})
    if given["resume"] is not None:
        header, before = to_resume(project.stores, given["resume"])
        definitions = [each for each in definitions if each.id in header.suites] or project.suites(
            header.suites[0]
        )
        selection, resumes = (
            msgspec.convert(msgspec.to_builtins(before) | msgspec.to_builtins(selection), Selection),
            header.id,
        )
    _refuse_clashes(selection, given["baseline"], record=given["record"], replay=given["replay"])
    job = running.execute(
        definitions,
        Options(
            door="cli",
            selection=selection,
            reuse=given["cached"],
            resumes=resumes,
            baseline=str(given["baseline"] or ""),
            **{name: given[name] for name in ("replay", "record", "max_cost", "dry_run", "cell_timeout")},
        ),
    )
    if job.options.dry_run:
        return _show_estimate(job, given["outputs"])
    code = running.approve(job.run) if selection.approving else job.run.exit_code
    outputs.write(given["outputs"], job.run, verbose=verbose)
    return code


def _refuse_clashes(selection: Selection, baseline: Path | None, *, record: bool, replay: bool) -> None:
    if record and replay:
        raise UsageError("--record keeps new answers and --replay makes none. Give one of them.")
    if selection.approving and selection.variables:
        raise UsageError(
            "A baseline speaks of the suite as it is written. Leave out --var, or --write-baseline."
        )
    if baseline and not selection.approving and not baseline.exists():
        raise UsageError(f"There is no baseline file {baseline}. Make it with --write-baseline.")


def _show_estimate(job: Job, wanted: list[outputs.Output]) -> int:
    from vibenb.actions.spending import admit
    from vibenb.reports import estimates

    as_json = outputs.Output("json", None) in wanted
    click.echo((estimates.as_json if as_json else estimates.render)(job.estimates, job.cap))
    for problem in job.run.problems:
        running.note(problem.message)
    admit(job.estimates, job.cap, job.options)
    return job.run.exit_code
