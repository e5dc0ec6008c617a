"""The messages and name of each request. An agent sends its earlier turns again each time, and they are read once."""

import contextlib
from collections.abc import Callable
from typing import Final, Literal

import msgspec
from msgspec import Struct

from vibenb.engine.capture import calls
from vibenb.providers.base import Message
from vibenb.providers.wire.captured.calls import MISSHAPEN, Api, CallRequest, call_ids, steady
from vibenb.store.records import ModelCall
from vibenb.values import Json

_RECENT: Final = 4
"""The last turns are read anew each time, as libraries move their marks for the vendor's cache among them."""
_MOST_KEPT: Final = 16
_MOST_BYTES: Final = 2**23


class _Beginning(Struct, frozen=True):
    """The first turns of a conversation, and what was made of them."""

    api: Api
    turns: int = 0
    sent: bytes = b""
    """The turns as JSON, each followed by a comma."""
    steady: bytes = b""
    """The same, as they count in a request's identity."""
    tool_calls: int = 0
    numbers: dict[str, int] = {}
    """Of the tool calls, by id."""
    mentioned: set[str] = set()
    """All that stands in a field for an id."""
    tools: dict[str, str] = {}
    messages: list[Message] = []


class Conversations:
    """Those of one execution. Several threads may use it at once."""

    def __init__(self, blank: Callable[[str], str] | None) -> None:
        self._blank = blank
        self._known: dict[bytes, Message] = {}
        self._beginnings: list[_Beginning] = []

    def read(self, request: CallRequest) -> tuple[ModelCall, str]:
        if len(request.turns) > _RECENT:
            with contextlib.suppress(*MISSHAPEN):
                if found := self._in_parts(request):
                    return found
        identity = request.identity(self._blank)
        return calls.described(request, self._known), calls.name_of(identity, request.settings)

    def _in_parts(self, request: CallRequest) -> tuple[ModelCall, str] | None:
        """The same as reading it whole. None for an odd request, such as one whose system prompt calls a tool."""
        bare: dict[str, Json] = request.body | {request.turns_field: []}
        tools: dict[str, str] = {}
        opening = calls.typed(request.read(bare), tools, self._known)
        whole = self._extended(self._beginning(request), request, len(request.turns))
        if tools or not whole.messages:
            return None
        body = steady(bare, whole.numbers, self._blank, set())
        body[request.turns_field] = msgspec.Raw(b"[%b]" % whole.steady[:-1])
        settings = request.besides_messages
        call = ModelCall(
            model=request.model, messages=opening + whole.messages, settings=calls.without_keys(settings)
        )
        return call, calls.name_of(request.identity_with(body), settings)

    def _beginning(self, request: CallRequest) -> _Beginning:
        """All but its recent turns. It takes the place of the one that it continues."""
        sent, kept = _listed(request.turns), self._beginnings
        most = len(request.turns) - _RECENT
        matches = (each for each in kept if each.turns <= most and sent.startswith(each.sent))
        earlier = next((each for each in matches if each.api == request.api), _Beginning(request.api))
        end = next((at for at in range(most, earlier.turns, -1) if request.can_part_at(at)), earlier.turns)
        if not end:
            return earlier
        found = self._extended(earlier, request, end)
        # Those that are never continued, as under a sliding window, must not pile up.
        others = [each for each in kept[: _MOST_KEPT - 1] if each is not earlier]
        while sum(len(each.sent) for each in others) > _MOST_BYTES:
            others.pop()
        self._beginnings = [found, *others]
        return found

    def _extended(self, earlier: _Beginning, request: CallRequest, end: int) -> _Beginning:
        if not (turns := request.turns[earlier.turns : end]):
            return earlier
        said = request.read({request.turns_field: turns})
        ids, tools, mentioned = call_ids(said), earlier.tools.copy(), earlier.mentioned.copy()
        numbers = earlier.numbers | {each: number for number, each in enumerate(ids, earlier.tool_calls)}
        # An id that is used again takes a new number, also where it stood before.
        before, renamed = (earlier.steady, turns) if mentioned.isdisjoint(ids) else (b"", request.turns[:end])
        return _Beginning(
            request.api,
            end,
            earlier.sent + _listed(turns),
            before + _listed(steady(renamed, numbers, self._blank, mentioned), order="sorted"),
            earlier.tool_calls + len(ids),
            numbers,
            mentioned,
            tools,
            earlier.messages + calls.typed(said, tools, self._known),
        )


def _listed(turns: list[Json], order: Literal["sorted"] | None = None) -> bytes:
    return msgspec.json.encode(turns, order=order)[1:-1] + b","
