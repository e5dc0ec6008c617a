"""The cost cap of one invocation, with the calls in flight counted."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass

from vibenb.errors import CallError
from vibenb.wording import dollars

FUNCTION_CALL_USD = 1.0
FUNCTION_MARGIN = 10
"""A function has no limit of its own, so its call may cost that sum, or this many times its costliest so far."""


@dataclass(slots=True, frozen=True)
class Quote:
    """What a call may cost, in US dollars."""

    likely: float
    most: float
    """If the server keeps to its limit on tokens."""
    unbounded: float
    """If it does not, which is assumed until it has shown that it does."""
    function: bool = False


FREE = Quote(0.0, 0.0, 0.0)


def function_quote(*, reports_cost: bool) -> Quote:
    most = FUNCTION_CALL_USD if reports_cost else 0.0
    return Quote(0.0, most, most, function=True)


@dataclass(slots=True)
class _Account:
    """What the calls to one model or function have shown."""

    in_flight: int = 0
    calls: int = 0
    total: float = 0.0
    costliest: float = 0.0
    overran: bool = False

    def worst_case(self, quote: Quote) -> float:
        if quote.function:
            return max(FUNCTION_CALL_USD, FUNCTION_MARGIN * self.costliest) if self.costliest else quote.most
        if self.overran or not self.costliest:
            return max(quote.unbounded, 2 * self.costliest)
        return quote.most


class Budget:
    """A call starts only if it is likely to fit even when all those in flight cost the most that they can.

    So only the last call to start can pass the cap.
    """

    def __init__(self, cap: float | None, spent: float = 0.0) -> None:
        self.cap = cap
        self.spent = spent
        self._held = 0.0
        self._in_flight = 0
        self._accounts: defaultdict[str, _Account] = defaultdict(_Account)
        self._settled = asyncio.Event()

    async def reserve(self, name: str, quote: Quote) -> float:
        """Wait until the call fits under the cap, and give the sum set aside. `name` is its model or function."""
        assert self.cap is not None
        account = self._accounts[name]
        while True:
            likely = max(quote.likely, account.total / max(account.calls, 1))
            fits = self.spent + self._held + likely <= self.cap + 1e-12
            # Only its finished calls tell what a function costs, so no more than that many run at once.
            too_early = quote.function and account.in_flight >= max(account.calls, 1)
            if fits and not too_early:
                held = account.worst_case(quote)
                self._held += held
                self._in_flight += 1
                account.in_flight += 1
                return held
            if not self._in_flight:
                raise CallError(
                    f"Budget reached: ${dollars(self.spent)} spent, and the next call might pass the cap of "
                    f"${dollars(self.cap)}. Raise the cap, or finish this run with: "
                    f"nbvibe run --resume --max-cost {dollars(self.cap)}",
                    fatal=True,
                )
            await self._settled.wait()

    def pay_again(self, cost: float) -> bool:
        """Count a reply that was lost on its way, if that leaves room for all the calls in flight."""
        if self.cap is None:
            return True
        fits = self.spent + self._held + cost <= self.cap
        self.spent += cost if fits else 0.0
        return fits

    def settle(self, name: str, quote: Quote, held: float, cost: float) -> None:
        account = self._accounts[name]
        account.in_flight -= 1
        account.calls += 1
        account.total += cost
        account.costliest = max(account.costliest, cost)
        account.overran |= cost > quote.most + 1e-12
        self._in_flight -= 1
        self._held = self._held - held if self._in_flight else 0.0
        self.spent += cost
        self._settled.set()
        self._settled.clear()
