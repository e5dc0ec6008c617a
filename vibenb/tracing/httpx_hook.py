"""The hook for httpx, and for httpx2, which has the same interface but its own classes."""

import functools
from collections.abc import AsyncIterator, Iterator
from typing import Any

import wrapt

from vibenb.providers.wire.captured.calls import could_be_model_call
from vibenb.tracing.exchange import Exchange
from vibenb.tracing.scopes import Scope, current

_IN_PROCESS = ("ASGITransport", "WSGITransport", "MockTransport", "_TestClientTransport")
"""These call the user's own code, whose requests are the ones to hear."""


def install(httpx: Any) -> None:
    """The hook sits between a client and its transport. vibenb's providers use no client, so they are not seen."""

    def transport_for_url(find: Any, _client: Any, args: Any, kwargs: Any) -> Any:
        transport, scope = find(*args, **kwargs), current()
        if scope is None or type(transport).__name__ in _IN_PROCESS:
            return transport
        return _Transport(httpx, transport, scope)

    for client in (httpx.Client, httpx.AsyncClient):
        wrapt.wrap_function_wrapper(client, "_transport_for_url", transport_for_url)


class _Transport:
    def __init__(self, httpx: Any, inner: Any, scope: Scope) -> None:
        self._httpx, self._inner, self._scope = httpx, inner, scope

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def handle_request(self, request: Any) -> Any:
        body = request.read() if could_be_model_call(request.method, request.url.path) else None
        exchange = Exchange(self._scope, request.method, str(request.url), request.headers, body)
        return exchange.run(self, lambda: self._inner.handle_request(request))

    async def handle_async_request(self, request: Any) -> Any:
        body = await request.aread() if could_be_model_call(request.method, request.url.path) else None
        exchange = Exchange(self._scope, request.method, str(request.url), request.headers, body)
        return await exchange.run_async(self, lambda: self._inner.handle_async_request(request))

    def build(self, status: int, headers: dict[str, str], chunks: list[bytes]) -> Any:
        return self._httpx.Response(
            status, headers=headers, stream=_stream_type(self._httpx, _Stored)(chunks)
        )

    def tap(self, response: Any, exchange: Exchange) -> Any:
        headers = response.headers
        exchange.begin(response.status_code, headers)
        if response.is_stream_consumed:
            exchange.feed(response.content)
            exchange.end()
        else:
            exchange.decompress = lambda raw: self._httpx.Response(200, headers=headers, content=raw).content
            response.stream = _stream_type(self._httpx, _TappedStream)(response.stream, exchange)
        return response


@functools.cache
def _stream_type(httpx: Any, behaviour: type) -> type:
    return type(behaviour.__name__, (behaviour, httpx.SyncByteStream, httpx.AsyncByteStream), {})


class _Stored:
    def __init__(self, chunks: list[bytes]) -> None:
        self._chunks = chunks

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._chunks)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self._chunks:
            yield chunk


class _TappedStream:
    def __init__(self, inner: Any, exchange: Exchange) -> None:
        self._inner, self._exchange = inner, exchange

    def __iter__(self) -> Iterator[bytes]:
        with self._exchange.reading():
            for chunk in self._inner:
                self._exchange.feed(chunk)
                yield chunk
        self._exchange.end()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._exchange.reading():
            async for chunk in self._inner:
                self._exchange.feed(chunk)
                yield chunk
        self._exchange.end()

    def close(self) -> None:
        self._exchange.abandon()
        self._inner.close()

    async def aclose(self) -> None:
        self._exchange.abandon()
        await self._inner.aclose()
