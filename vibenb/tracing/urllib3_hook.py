"""The hook for urllib3, which requests and boto3 send through."""

import contextlib
import inspect
import io
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import wrapt

from vibenb.providers.wire.captured.calls import could_be_model_call
from vibenb.tracing.exchange import Exchange, whole_body
from vibenb.tracing.scopes import current


def install(urllib3: Any) -> None:
    signature = inspect.signature(urllib3.HTTPConnectionPool.urlopen)
    tapped = type("HTTPResponse", (_TappedResponse, urllib3.HTTPResponse), {})

    def urlopen(send: Any, pool: Any, args: Any, kwargs: Any) -> Any:
        if (scope := current()) is None:
            return send(*args, **kwargs)
        options = dict(zip(list(signature.parameters)[1:], args, strict=False)) | kwargs
        method, url, body = options["method"].upper(), options["url"], None
        if url.startswith("/"):  # Only a proxy is sent the whole URL.
            host = f"[{pool.host}]" if ":" in pool.host else pool.host
            port = "" if pool.port in (None, pool.ConnectionCls.default_port) else f":{pool.port}"
            url = f"{pool.scheme}://{host}{port}{url}"
        if could_be_model_call(method, urlsplit(url).path) and options.get("body"):
            body = options["body"] = whole_body(options["body"])
        exchange = Exchange(scope, method, url, options.get("headers") or pool.headers, body)
        return exchange.run(_Urllib3Client(urllib3, tapped, options), lambda: send(**options))

    wrapt.wrap_function_wrapper(urllib3.HTTPConnectionPool, "urlopen", urlopen)


class _Urllib3Client:
    def __init__(self, urllib3: Any, tapped: type, options: dict[str, Any]) -> None:
        self._response, self._tapped, self._options = urllib3.HTTPResponse, tapped, options
        self._preloaded = options.get("preload_content", True)

    def build(self, status: int, headers: dict[str, str], chunks: list[bytes]) -> Any:
        content, url = io.BytesIO(b"".join(chunks)), self._options["url"]
        return self._response(content, headers, status, preload_content=self._preloaded, request_url=url)

    def tap(self, response: Any, exchange: Exchange) -> Any:
        headers = response.headers
        exchange.begin(response.status, headers)
        exchange.decompress = lambda raw: self._response(io.BytesIO(raw), headers).data
        if self._preloaded:
            if response.decode_content:
                exchange.decompress = None
            exchange.feed(response.data)
            exchange.end()
        else:
            response.__class__, response._exchange = self._tapped, exchange
        return response


class _TappedResponse:
    """Mixed into urllib3's response, all of whose ways to read come down to these."""

    _exchange: Exchange
    decode_content: bool
    _in_read = False

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        """urllib3 closes a response before it raises that it broke, and that is not the user's doing."""
        self._in_read = True
        try:
            with self._exchange.reading():
                yield
        finally:
            self._in_read = False

    def _feed(self, data: bytes, decode_content: bool | None) -> None:
        if self.decode_content if decode_content is None else decode_content:
            self._exchange.decompress = None
        self._exchange.feed(data)

    def read(self, amt: int | None = None, decode_content: bool | None = None, **options: Any) -> Any:
        with self._reading():
            data = super().read(amt, decode_content, **options)  # type: ignore[misc]
        self._feed(data, decode_content)
        if amt is None or amt < 0 or (amt and not data):
            self._exchange.end()
        return data

    def read1(self, amt: int | None = None, decode_content: bool | None = None) -> Any:
        with self._reading():
            data = super().read1(amt, decode_content)  # type: ignore[misc]
        self._feed(data, decode_content)
        if amt != 0 and not data:
            self._exchange.end()
        return data

    def read_chunked(self, amt: int | None = None, decode_content: bool | None = None) -> Iterator[bytes]:
        chunks = super().read_chunked(amt, decode_content)  # type: ignore[misc]
        with self._exchange.reading(), contextlib.closing(chunks):
            while True:
                with self._reading():
                    data = next(chunks, None)
                if data is None:
                    return
                self._feed(data, bool(decode_content))
                yield data

    def stream(self, *args: Any, **kwargs: Any) -> Iterator[bytes]:
        yield from super().stream(*args, **kwargs)  # type: ignore[misc]
        self._exchange.end()

    def close(self) -> None:
        if not self._in_read:
            self._exchange.abandon()
        super().close()  # type: ignore[misc]
