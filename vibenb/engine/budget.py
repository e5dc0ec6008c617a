"""The cost cap of one invocation, with the calls in flight counted."""

import asyncio
import math
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future

from msgspec import Struct

from vibenb.errors import CallError
from vibenb.wording import dollars

FUNCTION_CALL_USD = 1.0
FUNCTION_MARGIN = 10
"""A function has no limit of its own, so its call may cost that sum, or this many times its costliest so far."""


class Quote(Struct, frozen=True):
    """What a call may cost, in US dollars."""

    likely: float
    most: float
    """If the server keeps to its limit on tokens."""
    unbounded: float
    """If it does not, which is assumed until it has shown that it does."""
    function: bool = False
    captured: bool = False
    """It is made inside a function, so it must not wait for functions to end, nor count what is held for them."""


def function_quote(*, reports_cost: bool) -> Quote:
    most = FUNCTION_CALL_USD if reports_cost else 0.0
    return Quote(0.0, most, most, function=True)


class _Account(Struct):
    """What the calls to one model or function have shown."""

    in_flight: int = 0
    calls: int = 0
    total: float = 0.0
    costliest: float = 0.0
    overran: bool = False

    def likely(self, quote: Quote) -> float:
        return max(quote.likely, self.total / max(self.calls, 1))

    def worst_case(self, quote: Quote) -> float:
        if quote.function:
            return max(FUNCTION_CALL_USD, FUNCTION_MARGIN * self.costliest) if self.costliest else quote.most
        if self.overran or not self.costliest:
            return max(quote.unbounded, 2 * self.costliest)
        return quote.most


class Budget:
    """A call starts only if it is likely to fit even when all those in flight cost the most that they can.

    So only the last call to start can pass the cap. Any thread may use it.
    """

    def __init__(
        self, cap: float | None, spent: float = 0.0, is_large: Callable[[int, float], bool] | None = None
    ) -> None:
        """Captured calls cannot be counted beforehand, so they stop once `is_large` holds of their number and cost."""
        self.cap = cap
        self.spent = spent
        self.needs_consent = ""
        """Why no more captured calls may be sent."""
        self._is_large, self._noted = is_large, (0, 0.0)
        self._held: list[tuple[str, Quote, float]] = []
        self._accounts: defaultdict[str, _Account] = defaultdict(_Account)
        self._waiting: list[tuple[str, Quote, bool, Future[float]]] = []
        self._lock = threading.RLock()  # The garbage collector may end a stream, and so settle, at any point.

    async def reserve(self, name: str, quote: Quote) -> float:
        """Wait until the call fits under the cap, and give the sum set aside. `name` is its model or function."""
        granted = self.request(name, quote)
        return granted.result() if granted.done() else await asyncio.wrap_future(granted)

    def request(self, name: str, quote: Quote, *, can_wait: bool = True) -> Future[float]:
        """A call that cannot wait is decided at once, on what those in flight are likely to cost."""
        granted: Future[float] = Future()
        self._decide([(name, quote, can_wait, granted)])
        return granted

    def pay_again(self, cost: float) -> bool:
        """Count a reply that was lost on its way, if that leaves room for all the calls in flight."""
        if self.cap is None:
            return True
        with self._lock:
            fits = self.spent + sum(held for *_, held in self._held) + cost <= self.cap
            self.spent += cost if fits else 0.0
        return fits

    def settle(self, name: str, quote: Quote, held: float, cost: float) -> None:
        with self._lock:
            account = self._accounts[name]
            account.in_flight -= 1
            account.calls += 1
            account.total += cost
            account.costliest = max(account.costliest, cost)
            account.overran |= cost > quote.most + 1e-12
            self._held.remove((name, quote, held))
            self.spent += cost
            waiting, self._waiting = self._waiting, []
        self._decide(waiting)

    def note(self, cost: float | None) -> None:
        """Count a captured call toward the question before a large run."""
        if self._is_large and cost != 0:
            with self._lock:
                calls, total = self._noted = self._noted[0] + 1, self._noted[1] + (cost or 0.0)
            if self._is_large(calls, total):
                self.needs_consent = (
                    f"Stopped after {calls:,} calls{f' for ${total:,.2f}' if total else ''}, whose replies can be "
                    "reused. To go on, add --yes (in Python, yes=True), or give the suite a cap: "
                    "`limits: {max_cost_per_run: 5}`."
                )

    def _decide(self, requests: list[tuple[str, Quote, bool, Future[float]]]) -> None:
        assert self.cap is not None
        for name, quote, can_wait, granted in requests:
            with self._lock:
                account, held = self._accounts[name], None
                ahead = [each for each in self._held if not (quote.captured and each[1].function)]
                aside = sum(most if can_wait else self._accounts[who].likely(its) for who, its, most in ahead)
                fits = self.spent + aside + account.likely(quote) <= self.cap + 1e-12
                # Only its finished calls tell what a function costs, so no more than that many run at once.
                too_early = quote.function and account.in_flight >= max(account.calls, 1)
                if (too_early or not fits) and ahead and can_wait:
                    self._waiting.append((name, quote, can_wait, granted))
                    continue
                if not granted.set_running_or_notify_cancel():
                    continue
                if fits:
                    held = account.worst_case(quote)
                    self._held.append((name, quote, held))
                    account.in_flight += 1
            if held is not None:
                granted.set_result(held)
            else:
                granted.set_exception(self._reached(self.cap, account.likely(quote)))

    def _reached(self, cap: float, next_call: float) -> CallError:
        """The cap that it suggests has room for that call."""
        enough = cap if next_call <= cap else math.ceil(100 * (cap + next_call)) / 100
        its_cost = "" if next_call <= cap else f", at up to ${dollars(next_call)},"
        return CallError(
            f"Budget reached: ${dollars(self.spent)} spent, and the next call{its_cost} might pass the cap of "
            f"${dollars(cap)}. Raise the cap, or finish this run with: "
            f"nbvibe run --resume --max-cost {dollars(enough)}",
            fatal=True,
        )
