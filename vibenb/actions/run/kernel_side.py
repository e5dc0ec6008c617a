"""What takes the place of a `%%vibecheck` cell when the CLI executes its notebook."""

import contextlib
import contextvars
import functools
import time
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from vibenb.actions.run import spending
from vibenb.actions.run.batch import Batch, Progress
from vibenb.actions.run.options import Options
from vibenb.engine.budget import Budget
from vibenb.engine.planning.estimate import Estimate
from vibenb.engine.results import RunResult
from vibenb.engine.verdicts import decide
from vibenb.errors import VibenbError
from vibenb.providers.secrets import process_scrubber
from vibenb.spec.definition import Definition, read_notebook
from vibenb.store.records import End, Header, Problem
from vibenb.values import to_json

PROGRESS = "application/vnd.vibenb.progress+json"
REPORT = "application/vnd.vibenb.report+json"
_LONGEST_ERROR = 5000
_for_life = contextlib.ExitStack()


class Orders(Struct, frozen=True, kw_only=True):
    """The CLI's run, which the kernel adds to: answers travel by way of the run file."""

    header: Header
    options: Options
    cap: float | None
    spent: float
    committed: float
    first_part: int


class Report(Struct, kw_only=True):
    refusal: str = ""
    """Why the suite could not run."""
    estimates: list[Estimate] = []
    problems: list[Problem] = []
    found: list[str] = []
    case_ids: list[str] = []
    spent: float = 0.0


async def run_suite(notebook: str, suite: str, encoded_orders: bytes, namespace: dict[str, Any]) -> RunResult:
    orders = msgspec.json.decode(encoded_orders, type=Orders)
    run = RunResult(orders.header)
    try:
        report = await _fill(run, Path(notebook), suite, orders, namespace)
    except VibenbError as error:
        report_error(str(error))
    else:
        _send(REPORT, report)
    return run


def call_no_model(*, replay: bool) -> None:
    """For the rest of the kernel's life, which is one run."""
    from vibenb.engine.capture.outside import setting_up

    contextvars.Context().run(_for_life.enter_context, setting_up(replay=replay, everywhere=True))


def report_error(message: str) -> None:
    masked = process_scrubber().text(to_json(message))[:_LONGEST_ERROR]
    _send(REPORT, Report(refusal=masked))


async def _fill(
    run: RunResult, notebook: Path, suite: str, orders: Orders, namespace: dict[str, Any]
) -> Report:
    started = time.perf_counter()
    options = orders.options
    definition = _suites_in(notebook)[suite]
    batch = Batch(orders.header.id, options, namespace, orders.cap)
    batch.add(definition)
    estimates = [part.estimate for part in batch.parts]
    if not options.dry_run:
        spending.admit(estimates, orders.cap, options, orders.spent + orders.committed)
        await batch.sample(run, Budget(orders.cap, orders.spent), _send_progress, orders.first_part)
    for result in run.suites:
        decide(result)
    run.end = End(seconds=time.perf_counter() - started)
    return Report(
        estimates=estimates,
        problems=run.problems,
        found=[*batch.found],
        case_ids=batch.case_ids,
        spent=run.cost.known,
    )


@functools.cache
def _suites_in(notebook: Path) -> dict[str, Definition]:
    """Read once, as the kernel lives for one run."""
    return {each.id: each for each in read_notebook(notebook) if not each.variant}


def _send_progress(progress: Progress) -> None:
    _send(PROGRESS, progress)


def _send(kind: str, data: object) -> None:
    from IPython.display import publish_display_data

    publish_display_data({kind: msgspec.to_builtins(data)})  # type: ignore[no-untyped-call]
