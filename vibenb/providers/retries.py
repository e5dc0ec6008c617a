"""When to try again, when to give up on a call, and when to give up on an endpoint."""

import asyncio
import contextlib
import random
from collections import defaultdict
from collections.abc import Callable

from vibenb.errors import CallError, TransientError
from vibenb.providers.base import Reply, Request
from vibenb.providers.plugin import Plugin
from vibenb.providers.refusals import Refusals
from vibenb.values import digest

FIRST_DELAY = 0.25
MAX_DELAY = 20.0
ATTEMPTS = 5
ATTEMPTS_IF_NEVER_REACHED = 3
THROTTLED_ATTEMPTS = 15
MAX_THROTTLED_WAIT = 180.0
MIN_OUTAGE = 20


class Retrier:
    """Makes the calls to one endpoint, and remembers what they showed about it."""

    def __init__(self, provider: Plugin, concurrency: int, refusals: Refusals) -> None:
        self.provider, self.refusals = provider, refusals
        self._reached = False
        self._stopped = asyncio.Event()
        self._why_stopped = ""
        # More than can be in flight, so that a few cases that always fail are not taken for an outage.
        self._outage = max(MIN_OUTAGE, 2 * concurrency)
        self._lost: defaultdict[str, set[str]] = defaultdict(set)
        """For each model, the different requests that were given up since its last answer."""
        self._last_loss: dict[str, str] = {}

    async def complete(self, request: Request, seconds: float, pay_again: Callable[[], bool]) -> Reply:
        """`seconds` covers all attempts and the pauses between them, except waits for a rate limit."""
        if refusal := self.refusals.reason(request):
            raise CallError(refusal)
        if len(lost := self._lost[request.model]) >= self._outage:
            raise CallError(
                f"Not sent, because the last {self._outage} calls to {request.model} all failed. "
                f"{self._last_loss[request.model]}"
            )
        try:
            reply = await self._retry(request, seconds, pay_again)
        except TransientError as error:
            lost.add(digest(repr((request.system, request.messages))))
            self._last_loss[request.model] = str(error)
            raise
        except CallError as error:
            if error.fatal:
                self._why_stopped = str(error)
                self._stopped.set()
            self.refusals.failed(request, str(error))
            raise
        self._reached = True
        self.refusals.answered(request)
        lost.clear()
        return reply

    async def _retry(self, request: Request, seconds: float, pay_again: Callable[[], bool]) -> Reply:
        now = asyncio.get_running_loop().time
        deadline = now() + seconds
        faults, throttles, waited = 0, 0, 0.0
        while not self._stopped.is_set():
            try:
                async with asyncio.timeout_at(deadline):
                    return await self.provider.run(request)
            except TimeoutError:
                failure = TransientError(
                    f"No reply from {request.model} within {seconds:g} s. "
                    "To allow more, raise limits.timeout_per_run (in milliseconds)."
                )
                failure.billable = True
                raise failure from None
            except TransientError as error:
                failure = error
            self._reached |= failure.reached
            if failure.throttled:
                throttles += 1
                pause = _pause(failure, throttles + 1)
                waited += pause
                deadline += pause
                spent = throttles >= THROTTLED_ATTEMPTS or waited > MAX_THROTTLED_WAIT
            else:
                faults += 1
                pause = _pause(failure, faults)
                attempts = ATTEMPTS if self._reached else ATTEMPTS_IF_NEVER_REACHED
                spent = faults >= attempts or now() + pause >= deadline
            if spent and not self._reached:
                raise CallError(str(failure), fatal=True)
            if spent or (failure.billable and not pay_again()):
                asked = f", asked to wait {failure.delay:g} s" if failure.delay else ""
                lost = TransientError(f"Gave up at attempt {faults + throttles}{asked}. {failure}")
                lost.billable = failure.billable
                raise lost
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._stopped.wait()
        raise CallError(self._why_stopped, fatal=True)


def _pause(failure: TransientError, count: int) -> float:
    """Never shorter than the server asked, and spread out so that calls do not all come back at once."""
    backoff = min(FIRST_DELAY * 2.0 ** (count - 1), MAX_DELAY)
    return (backoff if failure.delay is None else failure.delay) * random.uniform(1, 1.15)
