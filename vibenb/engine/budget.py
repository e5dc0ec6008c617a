"""The cost cap of one invocation, with the calls in flight counted."""

import asyncio
from dataclasses import dataclass

from vibenb.errors import CallError
from vibenb.wording import dollars


@dataclass(slots=True, frozen=True)
class Quote:
    likely: float
    most: float
    """What to set aside while other calls are in flight."""


class Budget:
    def __init__(self, cap: float | None, spent: float = 0.0) -> None:
        self.cap = cap
        self.spent = spent
        self._held = 0.0
        self._in_flight = 0
        self._dearest: dict[str, float] = {}
        self._settled = asyncio.Event()

    async def reserve(self, payee: str, quote: Quote | None) -> float:
        """Wait until the call fits under the cap, and give the sum set aside for it.

        A function gives no quote: its first call goes alone, and later ones are taken to cost as much as its dearest.
        """
        assert self.cap is not None
        while True:
            seen = self._dearest.get(payee)
            left = self.cap - self.spent - self._held + 1e-12
            if quote is not None:
                likely, most = quote.likely, quote.most
            else:
                likely, most = (0.0, self.cap + 1) if seen is None else (seen, seen)
            if most <= left or (not self._in_flight and likely <= left):
                self._held += most
                self._in_flight += 1
                return most
            if not self._in_flight:
                raise CallError(
                    f"Budget reached: ${dollars(self.spent)} spent, and the next call might pass the cap of "
                    f"${dollars(self.cap)}. Raise the cap, or finish this run with: "
                    f"nbvibe run --resume --max-cost {dollars(self.cap)}",
                    fatal=True,
                )
            await self._settled.wait()

    def settle(self, payee: str, held: float, cost: float) -> None:
        self._in_flight -= 1
        self._held = self._held - held if self._in_flight else 0.0
        self.spent += cost
        self._dearest[payee] = max(cost, self._dearest.get(payee, 0.0))
        self._settled.set()
        self._settled.clear()
