"""One run of `nbvibe watch`, in a process of its own: edited modules load afresh, and a crash ends only that run."""

import contextlib
import multiprocessing
import signal
import sys
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

from vibenb.actions.project.project import Project
from vibenb.actions.run import spending
from vibenb.actions.run.options import Options
from vibenb.errors import BudgetError, VibenbError
from vibenb.reports.text import error_text
from vibenb.spec.user_code.modules import source_files

_GRACE = 10.0
"""Seconds for the process to store its answers and leave."""


@dataclass
class Pass:
    report: str
    read: list[Path] = field(default_factory=list)
    complete: bool = False
    """Whether `read` is all that the suites depend on."""
    asks: bool = False
    """It was refused only for want of a yes."""


def run_apart(project: Project, suite: str | None, options: Options, verbose: bool) -> Pass:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(theirs, project, suite, options, verbose))
    process.start()
    theirs.close()
    try:
        result: Pass = ours.recv()
    except EOFError:
        process.join(_GRACE)
        return Pass(f"The run's process died with exit code {process.exitcode}. Its answers so far are kept.")
    except KeyboardInterrupt:
        process.terminate()
        raise
    else:
        return result
    finally:
        ours.close()
        process.join(_GRACE)
        process.kill()


def _serve(
    connection: Connection, project: Project, suite: str | None, options: Options, verbose: bool
) -> None:
    signal.signal(signal.SIGINT, lambda number, frame: None)  # The watcher passes Ctrl-C on, as SIGTERM.
    result = _run(project, suite, options, verbose)
    result.read += source_files()
    sys.stdout.flush()
    with contextlib.suppress(BrokenPipeError):
        connection.send(result)


def _run(project: Project, suite: str | None, options: Options, verbose: bool) -> Pass:
    from vibenb.cli import old_tools, running
    from vibenb.reports import terminal

    try:
        definitions = project.suites(suite)
        old_tools.require_baseline(project, definitions, options)
        job = running.execute(definitions, options)
    except VibenbError as error:
        asks = isinstance(error, BudgetError) and spending.cap_of(definitions, options) is None
        return Pass(error_text(str(error)), asks=asks)
    complete = not any(definition.needs_kernel for definition in definitions)
    return Pass(terminal.render(job.run, verbose=verbose, colour=True), job.files, complete)
