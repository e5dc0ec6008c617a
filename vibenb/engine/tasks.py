"""Running coroutines so that they stop promptly: side by side, under a watch, or from code that cannot await."""

import asyncio
import concurrent.futures
import contextvars
import functools
import os
import threading
from collections.abc import Callable, Coroutine, Iterable
from typing import Any

from vibenb.errors import UsageError

Work = Coroutine[Any, Any, None]
TICK = 0.1


async def together(works: Iterable[Work], tick: Callable[[], None] | None = None) -> None:
    """Run all, calling `tick` meanwhile. If one fails or this is cancelled, the rest are stopped first."""
    pending = {asyncio.ensure_future(work) for work in works}
    try:
        while pending:
            # Waking often also lets a kernel's loop notice Interrupt.
            done, pending = await asyncio.wait(pending, timeout=TICK, return_when=asyncio.FIRST_EXCEPTION)
            for error in [task.exception() for task in done]:
                if error is not None:
                    raise error
            if tick is not None:
                tick()
    finally:
        await _stop(pending)


async def _stop(tasks: set[asyncio.Task[None]]) -> None:
    """Users' code and HTTP clients may swallow one cancellation, so it is repeated."""
    while tasks:
        for task in tasks:
            task.cancel()
        done, tasks = await asyncio.wait(tasks, timeout=TICK)
        for task in done:
            if not task.cancelled():
                task.exception()


@functools.cache
def _worker() -> tuple[asyncio.AbstractEventLoop, threading.Thread]:
    """One loop for the life of the process, since a user's async client stays bound to the loop that first used it."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="vibenb", daemon=True)
    thread.start()
    return loop, thread


if hasattr(os, "register_at_fork"):  # A forked child has the loop, but not its thread.
    os.register_at_fork(after_in_child=_worker.cache_clear)


def block_on(work: Work) -> None:
    """Wait for a coroutine whether or not this thread has a loop. KeyboardInterrupt stops it, then is raised."""
    loop, thread = _worker()
    if thread is threading.current_thread():
        work.close()
        raise UsageError(
            "A suite's async function cannot wait for another suite with run(). Use: await suite.arun()"
        )
    started: concurrent.futures.Future[asyncio.Task[None]] = concurrent.futures.Future()
    finished = threading.Event()

    def start() -> None:
        task = loop.create_task(work)
        task.add_done_callback(lambda _: finished.set())
        started.set_result(task)

    loop.call_soon_threadsafe(start, context=contextvars.copy_context())
    try:
        while not finished.wait(TICK):
            pass
    except KeyboardInterrupt:
        loop.call_soon_threadsafe(started.result().cancel)
        finished.wait()
        raise
    started.result().result()
