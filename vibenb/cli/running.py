"""Carrying out a job in a terminal: progress on stderr, and nothing on stdout, which is the report's."""

import asyncio
import contextlib
import importlib
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from vibenb.actions.project.project import Project
from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options, Selection
from vibenb.cli import supervisor
from vibenb.cli.meter import Meter
from vibenb.cli.outputs import Outputs, note
from vibenb.engine.results import RunResult
from vibenb.engine.tasks import TICK
from vibenb.errors import CallError, UsageError
from vibenb.importers import sources
from vibenb.memory import collect_rarely
from vibenb.reports import hints
from vibenb.reports.text import command
from vibenb.spec.definition import Definition
from vibenb.wording import count, listed


def options_of(given: Mapping[str, Any], **selected: Any) -> Options:
    """From a command's parameters, which are named as the fields that they set. `selected` adds to the selection."""
    chosen = {name: given[name] for name in Selection.__struct_fields__ if given.get(name)}
    fields = {name: given[name] for name in Options.__struct_fields__ if name in given and name != "baseline"}
    return Options(
        door="cli",
        selection=Selection(**chosen | selected),
        baseline=str(given.get("baseline") or ""),
        **fields,
    )


def execute(definitions: Sequence[Definition], options: Options, spent: float = 0.0) -> Job:
    """Run to the end, or to Ctrl-C or SIGTERM; then `job.run` says that it was interrupted."""
    for definition in definitions:
        if definition.ignored_options:
            note(f"{definition.id}: ignoring the cell's options {definition.ignored_options}")
    if not names_code(definitions):
        collect_rarely()
    with stdout_to_stderr():
        job = Job(definitions, options, spent=spent)
        before = signal.getsignal(signal.SIGINT)
        try:
            asyncio.run(_with_progress(job))
        except (KeyboardInterrupt, asyncio.CancelledError):
            pass
        except SystemExit:  # From a task that the function started.
            raise CallError(supervisor.ENDED_EARLY) from None
        finally:
            signal.signal(signal.SIGINT, before)
    return job


def names_code(definitions: Sequence[Definition]) -> bool:
    """Whether the suites use any Python of the user's."""
    specs = (definition.spec for definition in definitions)
    return any(any(spec.references()) or ".py" in f"{spec.provider} {spec.model}" for spec in specs)


async def _with_progress(job: Job) -> None:
    loop, meter = asyncio.get_running_loop(), Meter()
    task = cast("asyncio.Task[None]", asyncio.current_task())

    def cancel() -> None:
        """Only once, so that what it has to tidy up is not cancelled too."""
        if not task.cancelling():
            task.cancel()

    def interrupt(number: int, frame: None) -> None:
        """A second Ctrl-C also stops a function that blocks the loop."""
        supervisor.on_interrupt(signal.default_int_handler)
        loop.call_soon_threadsafe(cancel)

    supervisor.on_interrupt(interrupt)
    if sys.platform != "win32":  # How CI cancels a job.
        loop.add_signal_handler(signal.SIGTERM, cancel)
    # The report's code is loaded while calls are in flight.
    loop.call_later(TICK, importlib.import_module, "vibenb.reports.runs.run_report")
    try:
        await job.execute(lambda progress: meter.show(progress.suite, progress.done, progress.total))
    finally:
        meter.clear()


def require_imported_baseline(project: Project, definitions: Sequence[Definition], options: Options) -> None:
    """A run that makes a new baseline is only told. One that is held to none, or to a named file, is let be."""
    if options.baseline or options.selection.variables:
        return
    if message := sources.ignored_baseline(project.folder, definitions):
        if not options.selection.approving:
            raise UsageError(message)
        note("This run makes a new baseline. wobble's has not been imported, and is not used.")


def approve(run: RunResult) -> int:
    """Make the run the baseline, say what that did, and give the exit code."""
    from vibenb.actions.goldens import approve

    if run.interrupted:
        return run.exit_code
    approval = approve.approve(run)
    note(f"Approved {count(approval.approved, 'check')} as the baseline.")
    if approval.unreviewed:
        store = next((each for each in run.suites if each.check_counts["unreviewed"]), run.suites[0]).store
        again, bless = (command(*words, *hints.place(store)) for words in (["run"], ["bless", "--new"]))
        note(
            f"Left out {count(approval.unreviewed, 'check')} with no golden. "
            f"Get their answers with `{again}`, and keep the right ones with: {bless}"
        )
    if approval.incomplete:
        names = listed(f"{suite.id}/{case.id}" for suite, case, _ in approval.incomplete)
        note(f"Kept the old baseline of {count(len(approval.incomplete), 'incomplete check')}: {names}")
    return approval.exit_code


def show_estimate(job: Job, out: Outputs) -> int:
    from vibenb.actions.run.spending import admit
    from vibenb.reports.runs import estimates

    parts = estimates.compose(job.estimates, job.cap, job.executed)
    files = {file: form for file, form in out.files.items() if form != "junit"}  # An estimate is no verdict.
    shown = Outputs("terminal" if out.printed == "junit" else out.printed, files)
    shown.show(parts, lambda: estimates.as_json(job.estimates, job.cap))
    note(*(problem.message for problem in job.run.problems))
    admit(job.estimates, job.cap, job.options)
    return job.run.exit_code


@contextlib.contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """For whatever the user's code prints, from Python, C or a child process."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)
