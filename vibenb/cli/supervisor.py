"""A thin parent for the commands that run the user's code, so that this code cannot end them with a green exit code.

The work is done in a child, which says its exit code when it has reached its end. The parent exits with that code, and
never with the one that the child's process had.
"""

import atexit
import contextlib
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from vibenb.errors import CallError

ENDED_EARLY = (
    "The suite's own code ended the process, so the run is incomplete. Have it raise an exception instead."
)
_ECHO = 0.2
"""Seconds. Ctrl-C reaches the child twice: from the terminal, and through the parent."""
_SPAWNED = (
    "import sys, pathlib, vibenb.cli; pathlib.Path(sys.argv.pop(1)).write_bytes(bytes([vibenb.cli.work()]))"
)
_teardown = True


def skip_teardown() -> None:
    """End without freeing each object in turn. Not after the user's code, whose open files are written out by that."""
    global _teardown
    _teardown = False


def supervise(work: Callable[[], int]) -> NoReturn:
    if sys.platform == "win32":
        sys.exit(spawn())
    passed_on = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    parents_end, childs_end = socket.socketpair()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, passed_on)  # Until each side has its handlers.
    if not (child := os.fork()):
        parents_end.close()
        threading.Thread(target=_die_with_parent, args=[childs_end], daemon=True).start()
        on_interrupt(signal.default_int_handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        process, code = os.getpid(), work()
        if os.getpid() == process:  # A fork by the user's code may come this far too.
            childs_end.send(bytes([code]))
        if not _teardown:
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)
        sys.exit(code)

    def pass_on(number: int, frame: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, number)

    for number in passed_on:
        signal.signal(number, pass_on)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    parents_end.setblocking(False)
    os._exit(_exit_code(parents_end.makefile("rb", buffering=0).read(1), status))


def spawn() -> int:
    """Windows has no fork, and its console gives Ctrl-C to both processes."""
    import subprocess
    import tempfile
    from pathlib import Path

    signal.signal(signal.SIGINT, lambda number, frame: None)
    with tempfile.TemporaryDirectory() as folder:
        said = Path(folder, "exit-code")
        said.touch()
        status = subprocess.call([sys.executable, "-P", "-c", _SPAWNED, said, *sys.argv[1:]])
        return _exit_code(said.read_bytes(), status)


def on_interrupt(handler: Callable[[int, None], object]) -> None:
    """Have it called once for each Ctrl-C. A process that was started to ignore Ctrl-C goes on doing so."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda number, frame: _is_echo() or handler(number, None))


_last_interrupt = -_ECHO


def _is_echo() -> bool:
    global _last_interrupt
    before, _last_interrupt = _last_interrupt, time.monotonic()
    return _last_interrupt - before < _ECHO


def _die_with_parent(connection: socket.socket) -> None:
    """A parent that was killed could pass nothing on, and the calls must not go on without it."""
    with contextlib.suppress(ConnectionError):
        connection.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)


def _exit_code(said: bytes | None, status: int) -> int:
    if said:
        return said[0]
    if status < 0:  # By a signal, which a shell would report in this way.
        return 128 - status
    print(ENDED_EARLY, file=sys.stderr, flush=True)
    return CallError.exit_code
