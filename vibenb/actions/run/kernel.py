"""Running a saved notebook's suites in a kernel of this Python. The notebook's file is only read."""

import asyncio
import contextlib
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

import vibenb.light_jsonschema  # noqa: F401

# isort: split
import msgspec
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4

from vibenb.actions.run.batch import OnProgress, Progress
from vibenb.actions.run.kernel_side import PROGRESS, REPORT, Orders, Report
from vibenb.errors import UsageError
from vibenb.spec.definition import Definition
from vibenb.spec.discovery.magic_line import parse_line, split_cell
from vibenb.spec.discovery.notebooks import cells_to_run
from vibenb.spec.files import shown
from vibenb.store.journal import AS_CI_VARIABLE
from vibenb.store.records import Problem


class _QuietClient(NotebookClient):
    """Keeps no output: it listens only for what `kernel_side` sends back."""

    on_progress: OnProgress
    report: Report | None = None
    error: tuple[str, str] | None = None
    """The name and text of the first error that the cell showed. `%run`, `%%capture` and widgets only show theirs."""

    def output(
        self, outs: list[NotebookNode], msg: dict[str, Any], display_id: str | None, cell_index: int
    ) -> None:
        data = msg["content"].get("data", {})
        if msg["msg_type"] == "error":
            self.error = self.error or (msg["content"]["ename"], msg["content"]["evalue"])
        elif PROGRESS in data:
            self.on_progress(Progress(**data[PROGRESS]))
        elif REPORT in data:
            self.report = msgspec.convert(data[REPORT], Report)


async def run_notebook(
    definitions: Sequence[Definition], orders: Orders, on_progress: OnProgress
) -> AsyncIterator[Report]:
    """One report for each suite, or one that says which cell stopped the notebook."""
    path = definitions[0].file
    assert path is not None
    suites = {definition.cell: definition for definition in definitions}
    on_progress(Progress(f"starting {path.name}", 0, 0))
    with tempfile.TemporaryDirectory() as sockets:
        client = await _start(path, Path(sockets), on_progress)
        try:
            if orders.options.replay or orders.options.dry_run:
                await _execute(client, f"{_KERNEL_SIDE}.call_no_model(replay={orders.options.replay})")
            for index, source in cells_to_run(path, [cell for cell in suites if cell is not None]):
                definition = suites.get(index)
                client.timeout, client.report = None if definition else orders.options.cell_timeout, None
                code = _call(definition, source, orders) if definition else source
                if failure := await _execute(client, code, shown_errors=definition is None):
                    waiting = ", ".join(each.id for each in suites.values() if (each.cell or 0) >= index)
                    message = (
                        f"{path.name}, cell {index + 1} {failure}\nSo {waiting} did not finish. {_ADVICE}"
                    )
                    yield Report(problems=[Problem(suite="", message=message, notebook=shown(path))])
                    return
                if definition:
                    report = client.report
                    assert report is not None
                    if report.refusal:
                        raise UsageError(report.refusal)
                    orders = msgspec.structs.replace(
                        orders,
                        spent=orders.spent + report.spent,
                        first_part=orders.first_part + len(report.estimates),
                    )
                    yield report
        finally:
            await _stop(client)


_LONGEST_SOCKET_FOLDER = 90
"""A socket's whole path must fit in about 100 bytes. Past this, the kernel listens on loopback."""
_KERNEL_SIDE = "__import__('vibenb.actions.run.kernel_side', fromlist=['_'])"
_ADVICE = "Fix that cell or, if the suites do not need it, tag it skip-vibecheck."


def _call(definition: Definition, source: str, orders: Orders) -> str:
    arguments = f"{str(definition.file)!r}, {definition.id!r}, {msgspec.json.encode(orders)!r}, globals()"
    call = f"await {_KERNEL_SIDE}.run_suite({arguments})"
    magic = split_cell(source)
    out = parse_line(magic.line).out if magic else None
    return f"{out} = __import__('vibenb').Run({call})" if out else f"{call};"  # Later cells may use the run.


async def _start(path: Path, sockets: Path, on_progress: OnProgress) -> _QuietClient:
    # With no kernel folders, only the kernel of this very Python is found, whatever the notebook names.
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    if sys.platform != "win32" and len(os.fsencode(sockets)) <= _LONGEST_SOCKET_FOLDER:
        manager.transport, manager.ip = "ipc", str(sockets / "kernel")
    notebook = v4.new_notebook(cells=[v4.new_code_cell()])  # type: ignore[no-untyped-call]
    client = _QuietClient(
        notebook, manager, store_widget_state=False, force_raise_errors=True, record_timing=False
    )
    client.on_progress = on_progress
    try:
        # What a C library prints in the kernel must not land in a report on our stdout.
        environment = os.environ | {AS_CI_VARIABLE: "1"}
        await client.async_start_new_kernel(cwd=str(path.parent), env=environment, stdout=2)
        await client.async_start_new_kernel_client()
    except BaseException:
        await _stop(client)
        raise
    return client


async def _execute(client: _QuietClient, source: str, *, shown_errors: bool = True) -> str | None:
    """Run code as a cell; say how it failed, if it did. An error that it only shows counts with `shown_errors`."""
    cell = client.nb.cells[0]
    cell.source, client.error = source, None
    try:
        await client.async_execute_cell(cell, 0)
    except CellExecutionError as error:
        return await _raised(client, error.ename, error.evalue)
    except CellTimeoutError:
        return f"was still running after {client.timeout} s (see --cell-timeout)."
    except DeadKernelError:
        if (task := asyncio.current_task()) and task.cancelling():  # nbclient reports Ctrl-C this way too.
            raise asyncio.CancelledError from None
        return "ended the kernel."
    return await _raised(client, *client.error) if client.error and shown_errors else None


async def _raised(client: _QuietClient, name: str, text: str) -> str:
    """Only the kernel knows the keys that the notebook put into its environment, so it masks the text."""
    cell = client.nb.cells[0]
    cell.source, client.report = f"{_KERNEL_SIDE}.report_error({text!r})", None
    with contextlib.suppress(CellExecutionError, CellTimeoutError, DeadKernelError):
        await client.async_execute_cell(cell, 0)
    return f"raised {name}: {client.report.refusal if client.report else ''}".removesuffix(": ")


async def _stop(client: _QuietClient) -> None:
    if client.kc is not None:
        client.kc.stop_channels()
    manager = client.km
    assert isinstance(manager, AsyncKernelManager)
    if manager.has_kernel:
        await manager.shutdown_kernel(now=True)
