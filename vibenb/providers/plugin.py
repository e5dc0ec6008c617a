"""The one contract between the pool and a provider, whether built in, installed or in a file."""

import inspect
import json
import math
import traceback
from collections.abc import Mapping
from typing import Any

import msgspec

from vibenb import threads
from vibenb.errors import CallError, SuiteError
from vibenb.providers.base import Endpoint, Reply, Request, Usage
from vibenb.values import Json, to_json

_USAGE_KEYS = {
    **{name: name for name in Usage.__struct_fields__},
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "prompt_tokens": "input_tokens",
    "completion_tokens": "output_tokens",
}


class Plugin:
    """Wraps anything with `run(request)`.

    A class is called with the endpoint and the environment, and may also offer `check(request)`,
    `address` and `aclose()`. With `sends_extras`, it says that it honours the endpoint's `headers`,
    `extra_body` and `api`.
    """

    def __init__(self, found: Any, identity: str, endpoint: Endpoint, env: Mapping[str, str]) -> None:
        self._name = endpoint.provider
        try:
            self._provider = found(endpoint, env) if isinstance(found, type) else found
        except SuiteError:
            raise
        except (Exception, SystemExit) as error:
            raise SuiteError(self._describe(error)) from None
        instance = self._provider if isinstance(found, type) else None
        if endpoint.has_extras and not getattr(instance, "sends_extras", False):
            raise SuiteError(
                f"The provider {self._name} does not send `headers`, `extra_body` or `api`. Remove them."
            )
        self._extra_keys = list(json.loads(endpoint.extra_body or "{}"))
        self.address: str = getattr(instance, "address", identity)
        self._check = getattr(instance, "check", None)
        self._close = getattr(instance, "aclose", None)
        self._is_async = inspect.iscoroutinefunction(self._provider.run)

    def check(self, request: Request) -> None:
        for key in self._extra_keys:
            if key in Request.__struct_fields__ and getattr(request, key) is not None:
                raise SuiteError(f"`{key}` is set, and `extra_body` would replace it. Keep one.")
        if self._check:
            self._check(request)

    async def run(self, request: Request) -> Reply:
        run = self._provider.run
        try:
            result = await (run(request) if self._is_async else threads.call(run, request))
        except CallError:
            raise
        except (Exception, SystemExit) as error:
            raise CallError(self._describe(error)) from None
        try:
            return _as_reply(result)
        except (TypeError, ValueError) as error:
            raise CallError(
                f"The provider {self._name} must return text, a Reply, or a dict with `content`: {error}"
            ) from None

    async def aclose(self) -> None:
        if self._close:
            await self._close()

    def _describe(self, error: BaseException) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename.endswith(self._name.rpartition("/")[2])]
        place = f" at line {own[-1].lineno}" if own else ""
        return f"The provider {self._name} raised {type(error).__name__}{place}: {error}"


def _as_reply(result: object) -> Reply:
    """Hold a reply to its declared types, so that nothing later trips over an answer that was paid for."""
    if isinstance(result, Reply):
        fields = msgspec.to_builtins(result)
        for key in fields.keys() - {"usage", "cost"}:
            fields[key] = to_json(fields[key])
    else:
        fields = _reply_fields({"content": result} if isinstance(result, str) else result)
    reply = msgspec.convert(fields, Reply)
    if not (0 <= (reply.cost or 0) < math.inf and min(msgspec.structs.astuple(reply.usage or Usage())) >= 0):
        raise ValueError("`cost` and `usage` must be numbers from 0 up")
    return reply


def _reply_fields(result: object) -> Json:
    if not isinstance(result, Mapping):
        raise TypeError(f"it returned {type(result).__name__}")
    fields = to_json(result)
    if unknown := fields.keys() - set(Reply.__struct_fields__):
        raise ValueError(f"{min(unknown)!r} is not one of {', '.join(Reply.__struct_fields__)}")
    if isinstance(usage := fields.get("usage"), dict):
        counts = {_USAGE_KEYS[key]: n for key, n in usage.items() if key in _USAGE_KEYS}
        if total := usage.get("total_tokens") or usage.get("totalTokens"):
            rest = total - counts.get("input_tokens", 0)
            counts["output_tokens"] = max(counts.get("output_tokens", 0), rest)
        fields["usage"] = counts or None
    return fields
