"""Learns from a server's errors which parameters a model refuses, so that no other case asks again."""

import json
import re

from msgspec import structs

from vibenb.lazy_re import lazy
from vibenb.providers.base import Endpoint, Request
from vibenb.values import digest

_REJECTED = lazy(r"HTTP (400|404|422): (.*)", re.DOTALL)
_PARAMETER = (
    r"(?i)temperature|top.?[pk]\b|\bseed\b|['\"`]stop['\"`]|\bstop.?sequences|max.?(completion.?|output.?)?tokens|effort"
    r"|thinking|reasoning|budget \d|response.?(format|(json.?)?schema|mime)|output.?(config|format)|text\.format"
    r"|tool.?choice|generation.?config|prefill|end(s|ing)? with an? (user|model|assistant)"
    r"|(unsupported|unknown|unrecognized) (request )?(param|argument|field)|does not support param"
)
_TOOLS = r"(?i)\btools\b|function.?(declaration|calling)|schema for function"
_ONE_CASE = (
    r"(?i)context.?(length|window|limit|size)|too long|input.(length|token)|limit was reached|failed.generation"
    r"|\b(messages|contents|input)[.\[]\d|(usage|content).polic"
)


class Refusals:
    """Of one endpoint. An error that could be about one case's own messages stops no other case."""

    def __init__(self, endpoint: Endpoint) -> None:
        names = [*json.loads(endpoint.extra_body or "{}"), *(name for name, _ in endpoint.headers)]
        self._own = [rf"(?i)\b{re.escape(name)}\b" for name in names]
        self._said: dict[str, str] = {}
        self._answered: dict[tuple[object, ...], Request] = {}

    def reason(self, request: Request) -> str:
        """The error that a request with these parameters got, if any."""
        if not self._said:
            return ""
        return self._said.get(_shape(request, tools=False)) or self._said.get(_shape(request, tools=True), "")

    def answered(self, request: Request) -> None:
        """One request of each kind is kept, without its files. Its parameters are known to be accepted."""
        kind = (request.model, request.max_tokens, request.temperature, request.reasoning_effort)
        if kind not in self._answered and not request.files:
            self._answered[kind] = request

    def failed(self, request: Request, error: str) -> None:
        if not (rejected := _REJECTED.search(error)) or re.search(_ONE_CASE, words := rejected[2]):
            return
        tools = bool(request.tools and re.search(_TOOLS, words))
        if tools or rejected[1] == "404" or any(re.search(name, words) for name in (_PARAMETER, *self._own)):
            shape = _shape(request, tools=tools)
            if all(shape != _shape(each, tools=tools) for each in self._answered.values()):
                self._said[shape] = error


def _shape(request: Request, *, tools: bool) -> str:
    """All of a request but what its case says. Cases may have `tools` of their own."""
    bare = structs.replace(request, messages=(), system=None, tools=request.tools if tools else None)
    last = [turn.role for turn in request.messages[-1:]]
    return digest([bare, last, bool(request.tools), bool(request.files)])
