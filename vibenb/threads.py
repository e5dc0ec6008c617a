"""Running users' code, sync or async, without blocking the loop."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


async def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Await an async function on this loop; give a sync one a thread."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments)
    result = await _in_thread(function, arguments)
    return await result if inspect.isawaitable(result) else result


async def _in_thread(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """A daemon thread, because a pool's threads would keep an interrupted process alive until they return."""
    done: Future[tuple[Any, BaseException | None]] = Future()
    done.set_running_or_notify_cancel()

    def work() -> None:
        try:
            done.set_result((function(*arguments), None))
        except BaseException as error:  # Sent as a result, since a future cannot hold StopIteration.
            done.set_result((None, error))

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    result, error = await asyncio.wrap_future(done)
    if error is not None:
        raise error
    return result
