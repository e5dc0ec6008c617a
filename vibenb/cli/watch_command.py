"""`nbvibe watch`."""

import contextlib
import multiprocessing
import signal
import sys
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import click
from msgspec import Struct
from msgspec.structs import replace

from vibenb.actions.project.project import Project
from vibenb.actions.run import spending
from vibenb.actions.run.options import Options
from vibenb.actions.run.watching import Watcher
from vibenb.cli import options, running, streams
from vibenb.cli.outputs import AboutRun, Outputs
from vibenb.errors import BudgetError, VibenbError
from vibenb.reports.text import error_text, safe
from vibenb.spec.definition import Definition
from vibenb.spec.files import shown
from vibenb.spec.user_code.modules import source_files
from vibenb.wording import listed

_GRACE = 10.0
"""Seconds for a run's process to store its answers and leave."""


@click.command(cls=AboutRun)
@options.paths
@options.selection
@options.variables()
@options.verbose
@options.baseline
@options.max_cost
@click.option("--fresh", is_flag=True, help="Call the model every time, and reuse no answer.")
@click.option("--follow-up", is_flag=True, help="Let `runs: auto` take more samples of suspects.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before a large run.")
def watch_command(project: Project, out: Outputs, suite: str | None, verbose: bool, **given: Any) -> None:
    """Run the suites in PATHS, and again whenever a file that they depend on is saved. Stop it with Ctrl-C.

    The stored answer to an identical model request is reused. Functions are called every time.
    """
    definitions, problems = project.survey
    if not (definitions or problems) or not all(path.exists() for path in project.paths):
        project.suites()  # Says why there is nothing to watch.
    options.require_baseline(given["baseline"])
    wanted = replace(
        running.options_of(given), door="watch", reuse=not given["fresh"], ask_first=not given["yes"]
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt, click.Abort):
        _watch(Project(project.folder, project.paths), suite, wanted, out, verbose)


def _watch(project: Project, suite: str | None, wanted: Options, out: Outputs, verbose: bool) -> None:
    watcher, aside = Watcher(project, suite), out.printed != "terminal"
    while True:
        watcher.begin()
        result = _run_apart(project, suite, wanted, out, verbose)
        if result.asks and sys.stdin.isatty() and click.confirm("Go ahead?", err=True):
            result = _run_apart(project, suite, replace(wanted, ask_first=False), out, verbose)
        watcher.learn(result.read, complete=result.complete)
        click.secho("Watching for changes. Stop with Ctrl-C.", dim=True, err=aside)
        changed = watcher.wait()
        if not aside:
            click.clear()
        click.secho(safe(f"Changed: {listed(map(shown, changed))}"), dim=True, err=aside)


class _Pass(Struct):
    error: str = ""
    read: list[Path] = []
    complete: bool = False
    """Whether `read` is all that the suites depend on."""
    asks: bool = False
    """It was refused only for want of a yes."""


def _run_apart(project: Project, suite: str | None, wanted: Options, out: Outputs, verbose: bool) -> _Pass:
    """One run, in a process of its own: edited modules load afresh, and a crash ends only that run."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(theirs, project, suite, wanted, out, verbose))
    process.start()
    theirs.close()
    try:
        result: _Pass = ours.recv()
    except EOFError:
        process.join(_GRACE)
        result = _Pass(
            f"The run's process died with exit code {process.exitcode}. Its answers so far are kept."
        )
    except KeyboardInterrupt:
        process.terminate()
        raise
    finally:
        ours.close()
        process.join(_GRACE)
        process.kill()
    if result.error:
        click.echo(result.error, err=out.printed != "terminal")
        out.refuse(result.error)
    return result


def _serve(
    connection: Connection, project: Project, suite: str | None, wanted: Options, out: Outputs, verbose: bool
) -> None:
    signal.signal(signal.SIGINT, lambda number, frame: None)  # The watcher passes Ctrl-C on, as SIGTERM.
    streams.prepare()
    definitions: Sequence[Definition] = []
    try:
        definitions = project.suites(suite)
        running.require_imported_baseline(project, definitions, wanted)
        job = running.execute(definitions, wanted)
        out.show_run(job.run, verbose=verbose)
        result = _Pass("", job.files, complete=not any(definition.needs_kernel for definition in definitions))
    except VibenbError as error:
        asks = isinstance(error, BudgetError) and spending.cap_of(definitions, wanted) is None
        result = _Pass(error_text(str(error)), asks=asks)
    result.read += source_files()
    sys.stdout.flush()
    with contextlib.suppress(BrokenPipeError):
        connection.send(result)
