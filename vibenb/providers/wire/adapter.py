"""What the adapters of all HTTP APIs share."""

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import urlsplit

import msgspec

from vibenb.errors import SuiteError, TransientError
from vibenb.providers.access import Access, Service
from vibenb.providers.base import Endpoint, File, Reply, Request
from vibenb.providers.failures import Failure, readable
from vibenb.values import Json, unique_keys

if TYPE_CHECKING:
    from vibenb.providers.connection import Connection

_read_strictly = json.JSONDecoder(object_pairs_hook=unique_keys).decode


class Adapter(ABC):
    """A subclass says how its API writes a request and a reply."""

    service: ClassVar[Service]
    sends_extras = True
    takes_api: ClassVar[bool] = False
    usual_path: ClassVar[str] = ""
    """Where the API is, at an address that has no path."""

    def __init__(self, endpoint: Endpoint, env: Mapping[str, str]) -> None:
        if endpoint.api and not self.takes_api:
            raise SuiteError(
                f"`api` chooses between OpenAI's two APIs, and {endpoint.provider} has neither. Remove it."
            )
        self.env, self.api = env, endpoint.api
        self.extra_body: dict[str, Json] = json.loads(endpoint.extra_body or "{}")
        self.access = Access(self.service, endpoint, env)
        self.address = self.access.base + ("" if urlsplit(self.access.base).path else self.usual_path)
        self._connection: Connection | None = None

    @abstractmethod
    def headers(self, request: Request) -> dict[str, str | None]:
        """Those that are None are left out."""

    @abstractmethod
    def encode(self, request: Request) -> tuple[str, dict[str, Json]]:
        """The URL and the body."""

    @abstractmethod
    def decode(self, request: Request, data: Json) -> Reply:
        """May raise whatever indexing raises when `data` has another shape."""

    @abstractmethod
    def objection(self, request: Request) -> str | None:
        """What this API has no way to say, and what to do about it. What a model refuses, its server tells."""

    def check(self, request: Request) -> None:
        if self.access.problem:
            raise SuiteError(self.access.problem)
        if objection := self.objection(request):
            raise SuiteError(f"{request.model} {objection}")

    async def run(self, request: Request) -> Reply:
        if self._connection is None:
            from vibenb.providers.connection import Connection  # A run that calls nothing needs no httpx.

            self._connection = Connection(self.address, self.env)
        url, body = self.encode(request)
        url += f"?{self.access.query}" if self.access.query else ""
        headers = {name: value for name, value in self.headers(request).items() if value}
        if self.access.basic:
            headers["authorization"] = self.access.basic
        if self.access.headers or self.extra_body:
            headers, body = headers | self.access.headers, merged(body, self.extra_body)
        status, received, text = await self._connection.post(url, msgspec.json.encode(body), headers)
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            data = None
        if status != 200 or (isinstance(data, dict) and data.get("error")):
            return Failure(status, received, text, data).outcome(self.access)
        try:
            reply = self.decode(request, data)
            served = data.get("model") or data.get("modelVersion")
        except (AttributeError, LookupError, TypeError, ValueError):
            raise TransientError(
                f"{self.address} did not send a model's reply. Check the base URL. It sent: {readable(text)}"
            ) from None
        reply.served_model = served if isinstance(served, str) else ""
        return reply

    async def aclose(self) -> None:
        if connection := self._connection:
            self._connection = None
            await connection.aclose()


def present(**fields: Json) -> dict[str, Json]:
    """The fields that are set. Several APIs refuse a null where they accept an absence."""
    return {name: value for name, value in fields.items() if value is not None}


def merged(body: Json, extra: Json) -> Json:
    """Objects are merged at every depth, since some APIs keep their parameters in one. Otherwise `extra` wins."""
    if isinstance(body, dict) and isinstance(extra, dict):
        return body | {key: merged(body.get(key), value) for key, value in extra.items()}
    return extra


def joined_system(request: Request) -> str | None:
    """The prompt and all system turns, for an API that has one place for them."""
    texts = [request.system, *(turn.content for turn in request.messages if turn.role == "system")]
    return "\n\n".join(filter(None, texts)) or None


def objection_to_detail(request: Request) -> str | None:
    has_one = any(file.detail for file in request.files)
    return "takes no `detail` for an image: only OpenAI's APIs have one. Remove it." if has_one else None


def in_base64(file: File) -> str:
    return base64.b64encode(file.data).decode()


def data_url(file: File) -> str:
    return f"data:{file.media_type};base64,{in_base64(file)}"


def joined_thoughts(texts: Iterable[Json]) -> str:
    return "\n\n".join(text.strip() for text in texts if isinstance(text, str) and text.strip())


def mark_truncated(reply: Reply, reason: object, cap: int | None) -> None:
    """For a reply that the server ended for `reason`, where the request allowed `cap` tokens."""
    reply.stop, reply.detail = "truncated", f"the server ended the reply early, with the reason {reason}"
    if reason in ("length", "max_output_tokens", "max_tokens", "MAX_TOKENS"):
        limit = f"the limit of {cap} output tokens" if cap else "the model's own token limit"
        reply.detail = (
            f"cut off at {limit}, thinking included; raise max_tokens or limits.max_tokens_per_case"
        )


def parse_arguments(arguments: Json) -> Json:
    """A tool call's arguments. Text that the model failed to write as JSON stays text, for checks to see."""
    if not isinstance(arguments, str):
        return arguments
    try:
        return _read_strictly(arguments or "{}")
    except (ValueError, KeyError, RecursionError):
        return arguments


def count(usage: Json, *path: str) -> int:
    """A token count, or 0 where the server left it out."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return int(usage) if isinstance(usage, (int, float)) and 0 < usage < 1e12 else 0
