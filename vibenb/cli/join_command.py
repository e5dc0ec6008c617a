"""`nbvibe join`."""

from pathlib import Path

import click

from vibenb.actions.project.project import Project
from vibenb.actions.run.join import join
from vibenb.cli import options, outputs, running


@click.command(cls=outputs.Reporting)
@click.argument(
    "shards", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE_OR_FOLDER..."
)
@options.project
@options.verbose
@outputs.option
@options.baseline
@options.write_baseline
def command(
    project: Project,
    shards: tuple[Path, ...],
    verbose: bool,
    baseline: Path | None,
    approving: bool,
    **given: list[outputs.Output],
) -> int:
    """Join the run files of `nbvibe run --shard I/N` into one stored run, with one verdict. Nothing is called.

    A missing, repeated or unfinished shard is refused, and so are shards of different suites or selections,
    or of another commit than the checkout's. The exit codes are those of `nbvibe run`.
    """
    options.require_baseline(baseline, approving)
    run = join(project, shards, baseline, approving=approving)
    code = running.approve(run) if approving else run.exit_code
    outputs.write(given["outputs"], run, verbose=verbose)
    return code
