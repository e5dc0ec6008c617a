"""The way in to every model: checks requests beforehand, then makes the calls."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from vibenb.errors import CallError, SuiteError
from vibenb.providers import registry
from vibenb.providers.base import Endpoint, Reply, Request
from vibenb.providers.headers import scrubber_for
from vibenb.providers.plugin import Plugin
from vibenb.providers.refusals import Refusals
from vibenb.providers.retries import Retrier
from vibenb.providers.secrets import Scrubber

DEFAULT_TIMEOUT = 600.0
_MAX_MESSAGE = 600


class Pool:
    """The providers of one run. `timeout` is in seconds; at most `concurrency` calls are in flight."""

    def __init__(
        self,
        env: Mapping[str, str],
        folder: Path,
        lookup: Callable[[Any], Any],
        concurrency: int,
        timeout: float | None,
    ) -> None:
        self._env = env
        self._folder = folder
        self._lookup = lookup
        self._concurrency = concurrency
        self._timeout = timeout
        self._slots = asyncio.Semaphore(concurrency)
        self._retriers: dict[Endpoint, Retrier] = {}
        self._scrubber = Scrubber({})

    def check(self, endpoint: Endpoint, request: Request) -> None:
        """Raise SuiteError if this call is bound to fail."""
        self._retrier(endpoint).provider.check(request)

    def address(self, endpoint: Endpoint) -> str:
        """What tells this endpoint's answers from another's. It holds no credentials and needs no key."""
        return self._retrier(endpoint).provider.address

    def refuses(self, endpoint: Endpoint, request: Request) -> bool:
        """Whether the model has refused these parameters."""
        return endpoint in self._retriers and bool(self._retriers[endpoint].refusals.reason(request))

    async def complete(
        self, endpoint: Endpoint, request: Request, pay_again: Callable[[], bool] = lambda: True
    ) -> Reply:
        """The model's reply, or CallError. `pay_again` is asked before an attempt that follows a billed one."""
        try:
            retrier = self._retrier(endpoint)
            retrier.provider.check(request)
            async with self._slots:
                reply = await retrier.complete(request, self._timeout or DEFAULT_TIMEOUT, pay_again)
        except (CallError, SuiteError) as error:
            cause = error if isinstance(error, CallError) else CallError(str(error))
        else:
            reply.detail = reply.detail and self._brief(reply.detail)
            return reply
        # Out here, it carries no unscrubbed context.
        raise CallError(self._brief(str(cause)), fatal=cause.fatal, billable=cause.billable)

    async def aclose(self) -> None:
        for retrier in self._retriers.values():
            await retrier.provider.aclose()

    def _retrier(self, endpoint: Endpoint) -> Retrier:
        if endpoint not in self._retriers:
            self._scrubber = scrubber_for(self._env, [endpoint, *self._retriers])
            try:
                found, identity = registry.load(endpoint.provider, self._folder, self._lookup)
                provider = Plugin(found, identity, endpoint, self._env)
            except SuiteError as error:
                raise SuiteError(self._scrubber.text(str(error))) from None
            self._retriers[endpoint] = Retrier(provider, self._concurrency, Refusals(endpoint))
        return self._retriers[endpoint]

    def _brief(self, text: str) -> str:
        """One line. Scrubbing comes first, because half a key would no longer be recognised."""
        line = " ".join(self._scrubber.text(text)[: 20 * _MAX_MESSAGE].split())
        return line if len(line) <= _MAX_MESSAGE else f"{line[:_MAX_MESSAGE]}…"
