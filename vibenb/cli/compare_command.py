"""`nbvibe compare`."""

from pathlib import Path
from typing import Any

import click

from vibenb.actions.compare import two_runs
from vibenb.actions.compare.comparison import compare_all
from vibenb.actions.project.project import Project
from vibenb.actions.run.options import named_variants, prompt_variants, variants_of
from vibenb.cli import options, running
from vibenb.cli.outputs import GivesVerdict, Outputs
from vibenb.errors import UsageError
from vibenb.reports.formats import Report
from vibenb.reports.runs import comparisons

_FOR_CALLS = (
    "tag", "cases", "variables", "runs", "judge", "dry_run", "max_cost", "reuse", "record", "replay",
)  # fmt: skip


def _split(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    return [word.strip() for text in texts for word in text.split(",") if word.strip()]


@click.command(cls=GivesVerdict)
@options.paths_or_runs
@click.option(
    "-m", "--targets", multiple=True, metavar="A,B", callback=_split, help="Each MODEL or PROVIDER:MODEL."
)
@click.option(
    "--variant",
    "settings",
    multiple=True,
    metavar="NAME[:KEY=VALUE]",
    help="A column with a variable overridden. Repeat a NAME for more keys; NAME alone is the suite as written.",
)
@click.option(
    "--prompts", multiple=True, metavar="FILE,FILE", callback=_split, help="A column for each prompt."
)
@click.option(
    "--judge",
    metavar="MODEL",
    help="Judges every column, where a check names no model. [default: the suite's]",
)
@options.selection
@options.variables()
@click.option("-v", "--verbose", is_flag=True, help="Show every row, and the outputs where they disagree.")
@options.dry_run
@options.record
@options.spending
def compare_command(
    project: Project, out: Outputs, names: tuple[str, ...], suite: str | None, verbose: bool, **given: Any
) -> int:
    """Put models, prompts or variables side by side, and say whether the differences are real.

    With --targets, --variant or --prompts, the suites in PATH run once for each. With none of them, the stored
    runs RUN are compared, and nothing is called. The exit codes are those of `nbvibe run`, over all columns.
    """
    others = [*named_variants(given["settings"]), *prompt_variants(given["prompts"])]
    columns = variants_of(given["targets"], others)
    if len(columns) == 1 or not (columns or names):
        raise UsageError(
            "Give two or more things to compare: --targets A,B, --variant, --prompts, or stored runs."
        )
    if columns:
        project = Project(project.folder, [*project.paths, *map(Path, names)])
        definitions = [project.suite(suite)] if given["prompts"] else project.suites(suite)
        job = running.execute(definitions, running.options_of(given, variants=columns))
        if job.options.dry_run:
            return running.show_estimate(job, out)
        runs = [job.run]
    elif any(given[name] for name in _FOR_CALLS):
        raise UsageError("Stored runs are compared as they are. Of the options, give only -c, -t, -v and -o.")
    else:
        runs = two_runs.from_runs(project.stores, names, suite)
    run, compared = two_runs.as_one(runs), compare_all(runs)
    parts = comparisons.compose(run, compared, verbose=verbose)
    out.write(Report(parts, lambda: comparisons.as_json(run, compared), run, runs))
    return run.exit_code
