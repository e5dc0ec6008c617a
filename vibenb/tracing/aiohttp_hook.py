"""The hook for aiohttp, as the innermost of a session's middlewares."""

import asyncio
import http.client
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from types import SimpleNamespace
from typing import Any

import wrapt

from vibenb.errors import CallError
from vibenb.providers.wire.captured.calls import could_be_model_call
from vibenb.tracing.exchange import Exchange
from vibenb.tracing.scopes import current


def install(aiohttp: Any) -> None:
    async def middleware(request: Any, send: Any) -> Any:
        if (scope := current()) is None:
            return await send(request)
        body = None
        if could_be_model_call(request.method, request.url.path) and request.body:
            body = await request.body.as_bytes()
        exchange = Exchange(scope, request.method, str(request.url), request.headers, body)
        return await exchange.run_async(_AiohttpClient(aiohttp, request), lambda: send(request))

    def with_middleware(request: Any, session: Any, args: Any, kwargs: Any) -> Any:
        if current() is None:
            return request(*args, **kwargs)
        if not hasattr(session, "_middlewares"):
            raise CallError(
                "vibenb cannot see the requests of aiohttp before 3.12. Run: pip install -U aiohttp"
            )
        own = session._middlewares if kwargs.get("middlewares") is None else kwargs["middlewares"]
        return request(*args, **kwargs | {"middlewares": (*(own or ()), middleware)})

    wrapt.wrap_function_wrapper(aiohttp.ClientSession, "_request", with_middleware)


class _AiohttpClient:
    def __init__(self, aiohttp: Any, request: Any) -> None:
        self._aiohttp, self._request = aiohttp, request

    def build(self, status: int, headers: dict[str, str], chunks: list[bytes]) -> Any:
        aiohttp, request, loop = self._aiohttp, self._request, asyncio.get_running_loop()
        given = {
            "request_info": request.request_info,
            "traces": [],
            "loop": loop,
            "session": request.session,
            "stream_writer": SimpleNamespace(output_size=0),
        }
        # Its parameters differ between releases.
        names = list(inspect.signature(aiohttp.ClientResponse).parameters)[2:]
        response = request.response_class(
            request.method, request.url, **{name: given.get(name) for name in names}
        )
        response.version, response.status = aiohttp.HttpVersion11, status
        response.reason = http.client.responses.get(status, "")
        response._headers = aiohttp.client_reqrep.CIMultiDictProxy(type(request.headers)(headers))
        response._raw_headers = tuple((name.encode(), value.encode()) for name, value in headers.items())
        content = b"".join(chunks)
        no_socket = SimpleNamespace(_reading_paused=False, resume_reading=lambda **_: None)
        response.content = aiohttp.StreamReader(no_socket, max(len(content), 2**16), loop=loop)
        response.content.feed_data(content)
        response.content.feed_eof()
        return response

    def tap(self, response: Any, exchange: Exchange) -> Any:
        exchange.begin(response.status, response.headers)
        response.content = _TappedContent(response.content, exchange)
        return response


class _TappedContent:
    """Stands in for a response's `content`."""

    def __init__(self, inner: Any, exchange: Exchange) -> None:
        self._inner, self._exchange = inner, exchange

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    async def _take(self, reading: Awaitable[bytes], *, to_the_end: bool = False) -> bytes:
        with self._exchange.reading():
            data = await reading
        self._exchange.feed(data)
        if to_the_end or (not data and self._inner.at_eof()):
            self._exchange.end()
        return data

    async def read(self, n: int = -1) -> bytes:
        return await self._take(self._inner.read(n), to_the_end=n < 0)

    async def readany(self) -> bytes:
        return await self._take(self._inner.readany())

    async def readline(self, **options: Any) -> bytes:
        return await self._take(self._inner.readline(**options))

    async def readuntil(self, *args: Any, **options: Any) -> bytes:
        return await self._take(self._inner.readuntil(*args, **options))

    async def readexactly(self, n: int) -> bytes:
        return await self._take(self._inner.readexactly(n))

    async def readchunk(self) -> tuple[bytes, bool]:
        with self._exchange.reading():
            data, ends_chunk = await self._inner.readchunk()
        self._exchange.feed(data)
        if not data and not ends_chunk:
            self._exchange.end()
        return data, ends_chunk

    def read_nowait(self, n: int = -1) -> bytes:
        data: bytes = self._inner.read_nowait(n)
        self._exchange.feed(data)
        return data

    def __aiter__(self) -> AsyncIterator[bytes]:
        return _Until(self.readline, b"")

    def iter_any(self) -> AsyncIterator[bytes]:
        return _Until(self.readany, b"")

    def iter_chunked(self, n: int) -> AsyncIterator[bytes]:
        return _Until(lambda: self.read(n), b"")

    def iter_chunks(self) -> AsyncIterator[tuple[bytes, bool]]:
        return _Until(self.readchunk, (b"", False))

    def set_exception(self, *args: Any) -> None:
        """A response calls this when it is closed or released."""
        self._exchange.abandon()
        self._inner.set_exception(*args)


class _Until:
    """`iter(read, last)` for a coroutine."""

    def __init__(self, read: Callable[[], Awaitable[Any]], last: object) -> None:
        self._read, self._last = read, last

    def __aiter__(self) -> "_Until":
        return self

    async def __anext__(self) -> Any:
        if (item := await self._read()) == self._last:
            raise StopAsyncIteration
        return item
