"""`nbvibe compare`."""

from pathlib import Path
from typing import Any

import click

from vibenb.actions.compare import variants
from vibenb.actions.compare.comparison import compare_all
from vibenb.actions.project.project import Project
from vibenb.actions.run.options import variants_of
from vibenb.cli import options, outputs, running
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.reports import formats
from vibenb.reports.runs import comparisons

_FOR_CALLS = (
    "tag", "cases", "variables", "runs", "judge", "dry_run", "max_cost", "cached", "record", "replay",
)  # fmt: skip


def _split(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    return [word.strip() for text in texts for word in text.split(",") if word.strip()]


@click.command(cls=outputs.Reporting)
@click.argument("names", nargs=-1, metavar="[PATH... | RUN...]")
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
@options.project
@options.suite
@options.tag
@options.cases
@options.variables()
@options.runs
@click.option("-v", "--verbose", is_flag=True, help="Show every row, and the outputs where they disagree.")
@outputs.option
@options.dry_run
@options.max_cost
@options.cached
@options.record
@options.replay
def command(project: Project, names: tuple[str, ...], suite: str | None, verbose: bool, **given: Any) -> int:
    """Put models, prompts or variables side by side, and say whether the differences are real.

    With --targets, --variant or --prompts, the suites in PATH run once for each. With none of them, the stored
    runs RUN are compared, and nothing is called. The exit codes are those of `nbvibe run`, over all columns.
    """
    others = [*variants.named(given["settings"]), *variants.from_prompts(given["prompts"])]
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
            return running.show_estimate(job, given["outputs"])
        runs = [job.run]
    elif any(given[name] for name in _FOR_CALLS):
        raise UsageError("Stored runs are compared as they are. Of the options, give only -c, -t, -v and -o.")
    else:
        runs = variants.from_runs(project.stores, names, suite)
    return _report(given["outputs"], runs, verbose)


def _report(wanted: list[outputs.Output], runs: list[RunResult], verbose: bool) -> int:
    run = variants.as_one(runs)
    compared = compare_all(runs)

    def render(output: outputs.Output) -> formats.Rendered:
        match output.format:
            case "terminal":
                return comparisons.terminal(run, compared, verbose=verbose, colour=output.file is None)
            case "json":
                return comparisons.as_json(run, compared)
            case "markdown":
                return comparisons.markdown(run, compared)
            case "html":
                from vibenb.review import html_report

                return html_report.render(*runs)
        return formats.render(output.format, run)

    outputs.write_each(wanted, render)
    return run.exit_code
