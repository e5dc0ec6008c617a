"""One cost cap for several processes, which tell each other through a file what they have spent and hold."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path

import msgspec
from filelock import FileLock

from vibenb.engine.budget import Budget, Quote
from vibenb.errors import UsageError
from vibenb.store import files

_RETRY = 0.02
_OTHERS = "other processes"


class _Share(msgspec.Struct):
    spent: float = 0.0
    likely: float = 0.0
    held: float = 0.0
    """What its calls in flight are likely to cost, and the most that they can."""


@contextlib.contextmanager
def _ledger(path: Path) -> Iterator[dict[str, _Share]]:
    with FileLock(f"{path}.lock"):
        shares = msgspec.json.decode(files.read_bytes(path) or b"{}", type=dict[str, _Share])
        yield shares
        files.replace(path, msgspec.json.encode(shares), durable=False)


def write_off(path: Path, process: str) -> None:
    """The calls of a process that died may have been paid for, and must not be waited for."""
    with _ledger(path) as shares:
        share = shares.get(process, _Share())
        shares[process] = _Share(share.spent + share.likely)


class SharedBudget(Budget):
    """The calls that other processes have in flight count as one more of its own."""

    def __init__(self, cap: float, path: Path, process: str) -> None:
        super().__init__(cap)
        self._path, self._process = path, process
        self._others, self._in_turn, self._retrying = _Share(), False, False

    def request(self, name: str, quote: Quote, *, can_wait: bool = True) -> Future[float]:
        with self._turn():
            return super().request(name, quote, can_wait=can_wait)

    def pay_again(self, cost: float) -> bool:
        with self._turn():
            return super().pay_again(cost)

    def settle(self, name: str, quote: Quote, held: float, cost: float) -> None:
        with self._turn():
            super().settle(name, quote, held, cost)

    @contextlib.contextmanager
    def alone(self) -> Iterator[list[float]]:
        """Hold back all other calls, for a job with a budget of its own. It is to append what it spends."""
        assert self.cap is not None
        if self._holds:  # What it would wait for may be waiting for it.
            raise UsageError(
                "Under the session's cap, a suite cannot start while another suite or a model call of the same "
                "test is under way. Run one after the other."
            )
        name, quote, costs = os.urandom(8).hex(), Quote(0.0, 2 * self.cap, 2 * self.cap), list[float]()
        held = self.request(name, quote).result()
        try:
            while self._others.held:
                time.sleep(_RETRY)
                self._retry()
            yield costs
        finally:
            self.settle(name, quote, held, sum(costs))

    @property
    def _holds(self) -> bool:
        with self._lock:
            return bool(self._held)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            if self._in_turn:
                yield
                return
            with _ledger(self._path) as shares:
                rest = [share for process, share in shares.items() if process != self._process]
                others = _Share(*map(sum, zip(*map(msgspec.structs.astuple, rest), strict=True)))
                self.spent += others.spent - self._others.spent
                self._others, self._in_turn = others, True
                if others.held:
                    self._held.append((_OTHERS, Quote(others.likely, others.held, others.held), others.held))
                try:
                    yield
                finally:
                    self._held, self._in_turn = [each for each in self._held if each[0] != _OTHERS], False
                likely = sum(self._accounts[name].likely(quote) for name, quote, _ in self._held)
                held = sum(most for *_, most in self._held)
                shares[self._process] = _Share(self.spent - others.spent, likely, held)
            if self._waiting and others.held and not self._retrying:  # Nobody says when their calls end.
                self._retrying, timer = True, threading.Timer(_RETRY, self._retry)
                timer.daemon = True
                timer.start()

    def _retry(self) -> None:
        with self._turn():
            waiting, self._waiting, self._retrying = self._waiting, [], False
            self._decide(waiting)
