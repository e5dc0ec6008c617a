"""One request on its way: asking the listener, then collecting the reply as the user's code reads it."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from typing import Any, Protocol
from urllib.parse import parse_qsl, urlsplit

from vibenb.errors import CallError
from vibenb.lazy_re import lazy
from vibenb.providers.secrets import could_be_secret, is_secret
from vibenb.providers.wire.captured.calls import recognise
from vibenb.providers.wire.captured.replies import Reading, closes_stream, read_reply, refusal
from vibenb.providers.wire.captured.stored import StoredReply, store
from vibenb.tracing.listener import Decision, Ending, HttpRequest, Outcome, Refusal
from vibenb.tracing.scopes import Scope, listening

_MAYBE_KEY = lazy(r"(?=[^/]*\d)[^/]{16,}|[^/]{24,}")
_SDK_HEADERS = ("x-stainless-lang", "amz-sdk-invocation-id", "x-goog-api-client")
"""These SDKs take any exception for a lost connection, and try again after a wait."""
_NOT_CONNECTED = lazy(
    r"Connect(Error|Timeout)|NewConnection|Connector|Connection(Refused|Timeout)|PoolTimeout"
)
_EXHAUSTED = (
    "The stored reply ends here, because the rest was not read when it was recorded. Record it again."
)


class Client(Protocol):
    """What differs between HTTP libraries, for one request."""

    def build(self, status: int, headers: dict[str, str], chunks: list[bytes]) -> Any:
        """A response of the library's own type, with this content."""

    def tap(self, response: Any, exchange: "Exchange") -> Any:
        """The response, made to tell the exchange what is read from it."""


class Exchange:
    def __init__(
        self, scope: Scope, method: str, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> None:
        """`body` is None where the URL rules out a model call."""
        assert scope.listener is not None
        self._scope, self._listener, self._headers = scope, scope.listener, headers
        self._method, self._url = method, urlsplit(url)
        self._origin = f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}"
        self._call = None if body is None else recognise(self._origin, self._url.path, body)
        if self._call:
            prefix = self._call.address.removeprefix(self._origin)
            self._call.address = self._origin + _MAYBE_KEY.sub("***", prefix)
        self._chunks: list[bytes] = []
        self._head: tuple[int, Mapping[str, str]] | None = None
        self.decompress: Callable[[bytes], bytes] | None = None
        """Set by a client that feeds bytes as they were sent."""
        self._answered = False
        self._reported = threading.Lock()
        self._started = self._last_byte = 0.0

    def run(self, client: Client, send: Callable[[], Any]) -> Any:
        decision = self._ask(asyncio._get_running_loop())
        if isinstance(decision, Future):
            with self._held(decision):
                decision = decision.result()
        if decision is not None:
            return self._answer(client, decision)
        with self._sending():
            response = send()
            return client.tap(response, self) if self._call else response

    async def run_async(self, client: Client, send: Callable[[], Awaitable[Any]]) -> Any:
        decision = self._ask(None)
        if isinstance(decision, Future):
            with self._held(decision):
                decision = await asyncio.wrap_future(decision)
        if decision is not None:
            return self._answer(client, decision)
        with self._sending():
            response = await send()
            return client.tap(response, self) if self._call else response

    def _ask(self, blocked_loop: asyncio.AbstractEventLoop | None) -> Decision | Future[Decision]:
        url = self._origin + _MAYBE_KEY.sub("***", self._url.path)
        self._request = HttpRequest(self._method, url, self._call, blocked_loop)
        return self._listener.before(self._request)

    @contextlib.contextmanager
    def _held(self, future: Future[Decision]) -> Iterator[None]:
        """A caller may give up just as it is let go, and the listener has then set money aside for it."""

        def release(done: Future[Decision]) -> None:
            if not done.cancelled() and done.exception() is None and done.result() is None:
                self._report("unsent")

        try:
            yield
        except BaseException:
            future.cancel()
            future.add_done_callback(release)
            raise

    def _answer(self, client: Client, reply: StoredReply | Refusal) -> Any:
        if isinstance(reply, Refusal):
            if not self._call and not any(name.lower() in _SDK_HEADERS for name in self._headers):
                raise CallError(reply.message)
            reply = refusal(reply.message)
        self._answered = True
        chunks = reply.chunks()
        charset = "; charset=utf-8" if reply.media_type.startswith("text/") else ""
        headers = {"content-type": reply.media_type + charset}
        if not reply.stream:
            headers["content-length"] = str(sum(map(len, chunks)))
        if reply.error_type:
            headers["x-amzn-errortype"] = reply.error_type
        if reply.status >= 400:
            headers["retry-after-ms"] = "1"  # A recorded failure that is tried again needs no wait.
        response = client.build(reply.status, headers, chunks)
        return client.tap(response, self) if reply.partial else response

    @contextlib.contextmanager
    def _sending(self) -> Iterator[None]:
        """One client may hand the request to another, whose hook must then leave it alone."""
        self._started = time.perf_counter()
        if self._call:
            self._scope.unfinished.add(self)
        with self.reading(), listening(None):
            yield

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Report whatever interrupts this block."""
        try:
            yield
        except Exception as error:
            cause = getattr(error, "reason", None)  # As urllib and urllib3 wrap it.
            name = type(cause if isinstance(cause, Exception) else error).__name__
            self._report("unsent" if not self._head and _NOT_CONNECTED.search(name) else "broken", name)
            raise
        except BaseException:
            self.abandon()
            raise

    def begin(self, status: int, headers: Mapping[str, str]) -> None:
        self._head, self._last_byte = (status, headers), time.perf_counter()

    def feed(self, chunk: bytes) -> None:
        if chunk and not self._reported.locked():
            self._chunks.append(chunk)
            self._last_byte = time.perf_counter()

    def end(self) -> None:
        """The user's code has read all that there is."""
        self._report("exhausted" if self._answered else "complete")
        if self._answered:
            raise CallError(_EXHAUSTED)

    def abandon(self) -> None:
        self._report("abandoned")

    def _report(self, ending: Ending, detail: str = "") -> None:
        if not self._call or (self._answered and ending != "exhausted"):
            return
        if not self._reported.acquire(blocking=False):
            return
        reply, reading = None, Reading()
        if self._head and not self._answered:
            reply = self._stored(*self._head)
            reply.partial = ending != "complete"
            reading = read_reply(self._call, reply)
            # SDKs close a stream at its last event, and a server can close one before it.
            if ending == "abandoned" and reading.whole and (not reply.stream or closes_stream(reply)):
                ending = "complete"
            elif ending == "complete" and reply.stream and self._call.api != "other":
                ending = "complete" if reading.whole or reading.error else "broken"
            reply.partial = ending != "complete"
        until = self._last_byte if ending == "complete" else time.perf_counter()
        seconds = until - self._started if self._started else 0.0
        self._chunks = []
        self._scope.unfinished.discard(self)
        request, self._call = self._request, None
        del self._request  # A response keeps this object, and with httpx does so until the collector comes.
        self._listener.after(request, Outcome(ending, seconds, reply, reading, detail))

    def _stored(self, status: int, headers: Mapping[str, str]) -> StoredReply:
        content = b"".join(self._chunks)
        if self.decompress and headers.get("content-encoding"):
            try:
                content = self.decompress(content)
            except Exception:  # Each library has its own error for content that was cut off.
                content = b""
        if status >= 400:
            for key in self._keys():
                content = content.replace(key.encode(errors="replace"), b"***")
        reply = store(status, headers.get("content-type", ""), content)
        reply.error_type = headers.get("x-amzn-errortype", "").partition(":")[0]
        return reply

    def _keys(self) -> list[str]:
        """The request's credentials, which an error may quote."""
        fields = [*self._headers.items(), *parse_qsl(self._url.query), ("password", self._url.password or "")]
        texts = [
            (name, value.decode("latin-1") if isinstance(value, bytes) else value) for name, value in fields
        ]
        keys = [value.rpartition(" ")[2] for name, value in texts if is_secret(name, value)]
        return [key for key in keys if could_be_secret(key)]


def whole_body(body: Any) -> bytes:
    """A request's body, which the user may have given as text, a file or an iterator."""
    if hasattr(body, "read"):
        body = body.read()
    pieces = [body] if isinstance(body, str | bytes | bytearray | memoryview) else body
    return b"".join(piece.encode() if isinstance(piece, str) else piece for piece in pieces)
