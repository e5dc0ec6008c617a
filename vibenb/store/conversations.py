"""Writing each turn of a conversation once, though every later call of a trace sends it again."""

import operator
from itertools import takewhile

from msgspec.structs import replace

from vibenb.providers.base import Message
from vibenb.store.records import ModelCall, Trace

_LOOK_BACK = 32
"""How many calls may lie between two turns of a conversation, for it to be written once."""


def folded(trace: Trace) -> Trace:
    """Each call keeps only what it adds to an earlier one's conversation."""
    calls: list[ModelCall] = []
    for index, call in enumerate(trace.calls):
        count = at = 0
        for place in reversed(range(max(index - _LOOK_BACK, 0), index)):
            earlier = trace.calls[place]
            if len(earlier.messages or ()) >= count and (shared := _shared(earlier, call)) > count:
                count, at = shared, place
        if count and call.messages:
            settings = None if call.settings and call.settings == trace.calls[at].settings else call.settings
            call = replace(call, continues=(at, count), messages=call.messages[count:], settings=settings)
        calls.append(call)
    return Trace(calls, trace.steps)


def unfolded(trace: Trace) -> Trace:
    calls: list[ModelCall] = []
    for call in trace.calls:
        if call.continues and 0 <= call.continues[0] < len(calls):
            earlier = calls[call.continues[0]]
            messages = [*_conversation(earlier)[: call.continues[1]], *(call.messages or ())]
            settings = earlier.settings if call.settings is None else call.settings
            call = replace(call, continues=None, messages=messages, settings=settings)
        calls.append(call)
    return Trace(calls, trace.steps)


def _conversation(call: ModelCall) -> list[Message]:
    return [*(call.messages or ()), *([call.reply] if call.reply else ())]


def _shared(earlier: ModelCall, call: ModelCall) -> int:
    if not (earlier.messages and call.messages and earlier.messages[0] == call.messages[0]):
        return 0
    if (whole := _conversation(earlier)) == call.messages[: len(whole)]:  # The usual case, and much quicker.
        return len(whole)
    return len(list(takewhile(bool, map(operator.eq, whole, call.messages))))
