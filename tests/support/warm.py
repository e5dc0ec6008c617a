"""`nbvibe` in a fork of a process that has done its imports, which are most of what a command in a test costs.

Each command is still a process of its own, with its own folder, environment, streams and exit code.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile

_LOADED = ("actions", "checks", "cli", "diffing", "engine", "providers", "reports", "spec", "store")
_LIBRARIES = ("httpx", "genai_prices.data", "vibenb.checks._validator")
_LEFT = (
    "vibenb.actions.run.kernel",
    "vibenb.providers.connection",
    "vibenb.reports.history.charts",
    "vibenb.reports.history.frames",
)
"""They bring in libraries that start threads, or that most commands never see."""
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TMPDIR", "TZ", "HOME", "COVERAGE")


@functools.cache
def _server():
    """The socket that takes requests, and the environment that its process started with."""
    ours, theirs = socket.socketpair(type=socket.SOCK_STREAM)
    with theirs:
        command = [sys.executable, "-P", __file__, str(theirs.fileno())]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours, dict(os.environ)


def can_run(env):
    """Not where Python itself would start differently."""
    if not sys.platform.startswith("linux"):
        return False
    first = _server()[1]
    return all(env.get(name) == first.get(name) for name in env | first if name.startswith(_READ_AT_START))


def run(command, cwd, env, timeout):
    """The exit code, stdout and stderr."""
    ours, theirs = socket.socketpair()
    with ours, ours.makefile("rw") as talk, contextlib.ExitStack() as files:
        streams = [files.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(2)]
        with theirs:
            socket.send_fds(_server()[0], [b"."], [theirs.fileno(), *(each.fileno() for each in streams)])
        print(json.dumps([command, str(cwd), env]), file=talk, flush=True)
        ours.settimeout(timeout)
        process = int(talk.readline())
        try:
            code = int(talk.readline())
        except BaseException:
            os.kill(process, signal.SIGKILL)
            raise
        for each in streams:
            each.seek(0)
        return code, *(each.read() for each in streams)


def _load():
    for package in _LOADED:
        folders = importlib.import_module(f"vibenb.{package}").__path__
        for found in pkgutil.walk_packages(folders, f"vibenb.{package}."):
            if found.name not in _LEFT:
                importlib.import_module(found.name)
    for name in _LIBRARIES:
        importlib.import_module(name)


def _serve(requests):
    """Returns only in the process of a command, once that is set up."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while handed := socket.recv_fds(requests, 1, 3)[1]:
        if not os.fork():
            requests.close()
            return _start(*handed)
        for each in handed:
            os.close(each)
    sys.exit()


def _start(connection, out, err):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with socket.socket(fileno=connection) as ours, ours.makefile("rw") as talk:
        sys.argv[:], cwd, env = json.loads(talk.readline())
        if process := os.fork():
            print(process, file=talk, flush=True)
            print(os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]), file=talk, flush=True)
            os._exit(0)
    for number, file in enumerate((out, err), 1):
        os.dup2(file, number)
        os.close(file)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)


if __name__ == "__main__":
    _load()
    gc.freeze()  # Or each fork would copy every page that the collector visits.
    _serve(socket.socket(fileno=int(sys.argv[1])))
    importlib.import_module("vibenb.cli").main()
