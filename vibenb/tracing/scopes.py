"""Which listener a request belongs to, also on the threads that the user's code starts."""

import contextlib
import contextvars
import functools
import importlib
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import wrapt

from vibenb.tracing.listener import Listener

if TYPE_CHECKING:
    from vibenb.tracing.exchange import Exchange

_HOOKS = {
    "httpx": "httpx_hook",
    "httpx2": "httpx_hook",
    "aiohttp": "aiohttp_hook",
    "urllib3": "urllib3_hook",
    "urllib.request": "urllib_hook",
}
_OWN_PROCESSES = {
    "multiprocessing.process": "BaseProcess.start",
    "multiprocessing.pool": "Pool._check_running",  # Each way of giving it work begins with this.
    "concurrent.futures.process": "ProcessPoolExecutor.submit",
}
_HOUSEKEEPING = ("platform", "uuid", "ctypes.util", "importlib._bootstrap")
"""Programs that are started under these ask about the machine, as SDKs do for their headers."""


@dataclass(eq=False, slots=True)
class Scope:
    listener: Listener | None
    outer: "Scope | None"
    process: int = field(default_factory=os.getpid)
    """A forked process inherits the scope, but not the loop and files that its listener needs."""
    ended: bool = False
    lasting: bool = False
    """Set by its owner, so that the listener still hears the threads that outlive the block."""
    unfinished: "set[Exchange]" = field(default_factory=set)


_scope: contextvars.ContextVar[Scope | None] = contextvars.ContextVar("vibenb_scope", default=None)
_fallbacks: list[Scope] = []
_installing = threading.Lock()


@contextlib.contextmanager
def listening(listener: Listener | None, *, fallback: bool = False) -> Iterator[Scope]:
    """Tell `listener` of the requests made in this block, and in the tasks and threads that it starts.

    The innermost block counts, and with None its requests are left alone. A `fallback` also hears the requests
    of the whole process that belong to no block. Calls still open at the end are reported as abandoned.
    """
    if listener is not None:
        with _installing:
            _install()
    scope = Scope(listener, _scope.get())
    token = _scope.set(scope)
    if fallback:
        _fallbacks.append(scope)
    try:
        yield scope
    finally:
        scope.ended = not scope.lasting
        if fallback:
            _fallbacks.remove(scope)
        _scope.reset(token)
        for exchange in list(scope.unfinished):
            exchange.abandon()


def current() -> Scope | None:
    """The scope whose listener is to hear a request made here."""
    scope = _scope.get()
    while scope and scope.ended:
        outlived, scope = scope, scope.outer
        if scope and scope.listener is None and outlived.listener is not None:
            scope = None  # What was heard once is not left alone for having outlived its block.
    scope = scope or next(iter(_fallbacks[-1:]), None)
    return scope if scope and scope.listener is not None and scope.process == os.getpid() else None


@functools.cache
def _install() -> None:
    """The hooks stay for the life of the process. Without a listener they pass each call straight on."""
    wrapt.wrap_function_wrapper(threading.Thread, "start", _start_thread)
    wrapt.wrap_function_wrapper(ThreadPoolExecutor, "submit", _submit)
    wrapt.register_post_import_hook(_hook_programs, "subprocess")
    for module, method in _OWN_PROCESSES.items():
        wrapt.register_post_import_hook(functools.partial(_hook_processes, method), module)
    for client, hook in _HOOKS.items():
        wrapt.register_post_import_hook(functools.partial(_hook, hook), client)


def _hook(name: str, client: Any) -> None:
    importlib.import_module(f"vibenb.tracing.{name}").install(client)


def _hook_programs(module: Any) -> None:
    wrapt.wrap_function_wrapper(module, "Popen.__init__", functools.partial(_start_process, False))


def _hook_processes(method: str, module: Any) -> None:
    wrapt.wrap_function_wrapper(module, method, functools.partial(_start_process, True))


def _start_process(own_code: bool, start: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    """Its calls cannot be heard, so a listener that cares is told that there may be some."""
    scope = current()
    if scope and (tell := getattr(scope.listener, "process_started", None)):
        callers = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(sys._getframe()))
        if not any(name in _HOUSEKEEPING for name in callers):
            tell(own_code=own_code)
    return start(*args, **kwargs)


def _within(scope: Scope | None, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    token = _scope.set(scope)
    try:
        return function(*args, **kwargs)
    finally:
        _scope.reset(token)


def _start_thread(start: Any, thread: Any, args: Any, kwargs: Any) -> Any:
    if scope := _scope.get():
        run = thread.run

        def run_in_scope() -> None:
            del thread.run  # It would keep the thread's object alive in a cycle.
            _within(scope, run)

        thread.run = run_in_scope
    return start(*args, **kwargs)


def _submit(submit: Any, _pool: Any, args: Any, kwargs: Any) -> Any:
    """The scope goes with the task. A worker that starts now gets none, since it will serve other samples too."""
    scope = _scope.get()
    if scope is None or not args:
        return submit(*args, **kwargs)
    return _within(None, submit, functools.partial(_within, scope, args[0]), *args[1:], **kwargs)
