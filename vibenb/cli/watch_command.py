"""`nbvibe watch`."""

import contextlib
import signal
import sys
from typing import Any

import click
from msgspec.structs import replace

from vibenb.actions.project.project import Project
from vibenb.actions.run.options import Options, Selection
from vibenb.actions.run.watching import Watcher
from vibenb.cli import options
from vibenb.cli.watch_pass import run_apart
from vibenb.reports.text import safe
from vibenb.spec.files import shown
from vibenb.wording import listed


@click.command()
@options.paths
@options.project
@options.suite
@options.tag
@options.cases
@options.variables()
@options.runs
@options.verbose
@options.baseline
@options.max_cost
@click.option("--fresh", is_flag=True, help="Call the model every time, and reuse no answer.")
@click.option("--follow-up", is_flag=True, help="Let `runs: auto` take more samples of suspects.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before a large run.")
def command(project: Project, suite: str | None, verbose: bool, **given: Any) -> None:
    """Run the suites in PATHS, and again whenever a file that they depend on is saved. Stop it with Ctrl-C.

    The stored answer to an identical model request is reused. Functions are called every time.
    """
    definitions, problems = project.survey
    if not (definitions or problems) or not all(path.exists() for path in project.paths):
        project.suites()  # Says why there is nothing to watch.
    options.require_baseline(given["baseline"])
    wanted = Options(
        door="watch",
        selection=Selection(**{name: given[name] for name in ("tag", "cases", "variables", "runs")}),
        reuse=not given["fresh"],
        ask_first=not given["yes"],
        follow_up=given["follow_up"],
        max_cost=given["max_cost"],
        baseline=str(given["baseline"] or ""),
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt, click.Abort):
        _watch(Project(project.folder, project.paths), suite, wanted, verbose)


def _watch(project: Project, suite: str | None, wanted: Options, verbose: bool) -> None:
    watcher = Watcher(project, suite)
    while True:
        watcher.begin()
        result = run_apart(project, suite, wanted, verbose)
        click.echo(result.report)
        if result.asks and sys.stdin.isatty() and click.confirm("Go ahead?", err=True):
            result = run_apart(project, suite, replace(wanted, ask_first=False), verbose)
            click.echo(result.report)
        watcher.learn(result.read, complete=result.complete)
        click.secho("Watching for changes. Stop with Ctrl-C.", dim=True)
        changed = watcher.wait()
        click.clear()
        click.secho(safe(f"Changed: {listed(map(shown, changed))}"), dim=True)
