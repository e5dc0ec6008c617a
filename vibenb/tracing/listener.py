"""What a listener is told, and what it may answer."""

import asyncio
import ipaddress
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol
from urllib.parse import urlsplit

from vibenb.providers.wire.captured.stored import StoredReply

if TYPE_CHECKING:  # The readers of wire formats load only once the user's code has an HTTP client.
    from vibenb.providers.wire.captured.calls import CallRequest
    from vibenb.providers.wire.captured.replies import Reading


@dataclass(frozen=True, eq=False, slots=True)
class HttpRequest:
    """`before` and `after` get the same object, which can be a key of a dict."""

    method: str
    url: str
    """Without a user, password or query, and with `***` for a part of the path that may be a key."""
    call: "CallRequest | None"
    """None when the request is not a model call."""
    blocked_loop: asyncio.AbstractEventLoop | None = None
    """The loop that stands still until the request ends, when a coroutine uses a sync client.

    Waiting for that loop would never end.
    """

    @property
    def on_this_machine(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost"
        return address.is_loopback or address.is_unspecified

    def __str__(self) -> str:
        return f"{self.method} {self.url}"


@dataclass(frozen=True, slots=True)
class Refusal:
    """The user's code gets this message: from an SDK as its error for HTTP 400, otherwise as a `CallError`."""

    message: str


Decision = StoredReply | Refusal | None
"""Answer with this reply, refuse, or let the request go."""

Ending = Literal["complete", "abandoned", "broken", "unsent", "exhausted"]
"""
- `complete`: the whole reply arrived. It may be an error.
- `abandoned`: the user's code stopped reading or waiting, or had not finished when the listening ended.
- `broken`: the connection failed, or the stream ended early.
- `unsent`: it was let go, but no connection was made, so it cost nothing.
- `exhausted`: it was answered with a partial reply, and the user's code read past the end of that.
"""


@dataclass(frozen=True, slots=True)
class Outcome:
    ending: Ending
    seconds: float
    """From sending to the last byte, without the time that the request was held."""
    reply: StoredReply | None
    """As much as arrived. None when not even a status did."""
    reading: "Reading"
    detail: str = ""
    """The type of the exception that ended the call."""


class Listener(Protocol):
    """Both methods run on the thread or loop that makes the request, several at once, and must not block."""

    def before(self, request: HttpRequest) -> Decision | Future[Decision]:
        """Return a future to hold the request until it has a result. It is cancelled if the caller is."""

    def after(self, request: HttpRequest, outcome: Outcome) -> None:
        """Called exactly once for each model call that was let go, and for one that ends `exhausted`."""
