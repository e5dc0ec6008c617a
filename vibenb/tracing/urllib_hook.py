"""The hook for the standard library's urllib, which pandas reads URLs with."""

import http.client
import io
import urllib.response
from typing import Any
from urllib.parse import urlsplit

import wrapt

from vibenb.providers.wire.captured.calls import could_be_model_call
from vibenb.tracing.exchange import Exchange, whole_body
from vibenb.tracing.scopes import current


def install(module: Any) -> None:
    wrapt.wrap_function_wrapper(module.AbstractHTTPHandler, "do_open", _open)


def _open(send: Any, _handler: Any, args: Any, kwargs: Any) -> Any:
    if (scope := current()) is None:
        return send(*args, **kwargs)
    request, body = args[1], None
    method, url = request.get_method(), request.full_url
    if could_be_model_call(method, urlsplit(url).path) and request.data:
        body = request._data = whole_body(request.data)  # Setting `data` would drop the Content-Length.
    exchange = Exchange(scope, method, url, dict(request.header_items()), body)
    return exchange.run(_UrllibClient(url), lambda: send(*args, **kwargs))


class _UrllibClient:
    def __init__(self, url: str) -> None:
        self._url = url

    def _response(self, file: Any, status: int, headers: Any) -> Any:
        response: Any = urllib.response.addinfourl(file, headers, self._url, status)
        response.msg = response.reason = http.client.responses.get(status, "")
        response.getheader, response.getheaders = headers.get, headers.items
        return response

    def build(self, status: int, headers: dict[str, str], chunks: list[bytes]) -> Any:
        message = http.client.HTTPMessage()
        for name, value in headers.items():
            message[name] = value
        return self._response(io.BytesIO(b"".join(chunks)), status, message)

    def tap(self, response: Any, exchange: Exchange) -> Any:
        exchange.begin(response.status, response.headers)
        return self._response(
            io.BufferedReader(_TappedFile(response, exchange)), response.status, response.headers
        )


class _TappedFile(io.RawIOBase):
    def __init__(self, response: Any, exchange: Exchange) -> None:
        self._response, self._exchange = response, exchange

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._exchange.reading():
            data = self._response.read1(len(buffer))
        self._exchange.feed(data)
        if not data:
            self._exchange.end()
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._exchange.abandon()
        self._response.close()
        super().close()
