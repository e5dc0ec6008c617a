"""A trace as one list of events: its model calls, the tools that they asked for, and its steps."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from vibenb.providers.base import File, Message, Part, Text, ToolCall, ToolResult
from vibenb.store.records import ModelCall, StepCall, Trace
from vibenb.values import ABSENT, Json, laid_out


class Said(NamedTuple):
    """A message, an argument or a result, as it is shown and compared."""

    name: str
    text: str


class TimelineEvent(Struct, eq=False, dict=True):
    kind: Literal["call", "tool", "step"]
    label: str
    """`call 2`, `tool refund` or `step search`."""
    source: ModelCall | StepCall
    timed: bool = True
    """False for a tool that is known only from the messages."""
    earlier: int = 0
    """How many of a call's messages only repeat the call that it `continues`."""
    continues: str = ""

    @property
    def end(self) -> float:
        return self.source.started + self.source.seconds

    @cached_property
    def settings(self) -> list[Said]:
        """A call's request, apart from its messages."""
        if isinstance(self.source, StepCall):
            return []
        options = sorted((self.source.settings or {}).items())
        return [Said("model", self.source.model), *(Said(name, laid_out(value)) for name, value in options)]

    @cached_property
    def asked(self) -> list[Said]:
        """A call's messages, or the arguments of a step or tool."""
        if isinstance(self.source, StepCall):
            return [Said(name, laid_out(value)) for name, value in self.source.arguments.items()]
        return _said(self.source.messages or [])

    @cached_property
    def answered(self) -> list[Said]:
        source = self.source
        if source.error:
            return [Said("error", source.error)]
        if isinstance(source, StepCall):
            return [] if source.result is ABSENT else [Said("result", laid_out(source.result))]
        return [Said("reply", _message_text(source.reply))] if source.reply else []


def _calls_and_steps(trace: Trace) -> list[TimelineEvent]:
    """In the order in which they began."""
    seen: Counter[str] = Counter()
    events = []
    for step in trace.steps:
        seen[step.name] += 1
        again = f" #{seen[step.name]}" if seen[step.name] > 1 else ""
        events.append(TimelineEvent("step", f"step {step.name}{again}", step))
    events += [TimelineEvent("call", f"call {number}", call) for number, call in enumerate(trace.calls, 1)]
    return sorted(events, key=lambda event: event.source.started)


def timeline(trace: Trace) -> list[TimelineEvent]:
    """A tool follows the call that asked for it. One that is also a step is listed once, with the step's time."""
    events, found = _calls_and_steps(trace), []
    calls = [(event, event.source) for event in events if isinstance(event.source, ModelCall)]
    _mark_continued(calls)
    results: dict[str, deque[tuple[float, Json]]] = defaultdict(deque)
    for event, call in calls:
        for part in (part for message in (call.messages or [])[event.earlier :] for part in message.parts):
            if isinstance(part, ToolResult):
                results[part.id or part.name].append((call.started, part.content))
    for at, event in enumerate(events):
        found.append(event)
        reply = event.source.reply if isinstance(event.source, ModelCall) else None
        for tool in (part for part in (reply.parts if reply else ()) if isinstance(part, ToolCall)):
            waiting = results[tool.id] or results[tool.name]
            while waiting and waiting[0][0] <= event.source.started:  # It answers an earlier turn.
                waiting.popleft()
            returned, result = waiting.popleft() if waiting else (float("inf"), ABSENT)
            if step := _step_of(tool, events[at:], returned):
                step.kind, step.label = "tool", step.label.replace("step", "tool", 1)
                continue
            arguments = tool.arguments if isinstance(tool.arguments, dict) else {"arguments": tool.arguments}
            ran = StepCall(name=tool.name, arguments=arguments, result=result, started=event.end)
            found.append(TimelineEvent("tool", f"tool {tool.name}", ran, timed=False))
    return found


def _step_of(tool: ToolCall, later: Sequence[TimelineEvent], before: float) -> TimelineEvent | None:
    for event in later:
        if event.source.started > before:
            break
        if event.kind == "step" and isinstance(event.source, StepCall) and event.source.name == tool.name:
            return event
    return None


def _mark_continued(calls: Sequence[tuple[TimelineEvent, ModelCall]]) -> None:
    """A conversation sends all its turns each time, and only the new ones are worth reading."""
    for at, (event, call) in enumerate(calls):
        messages = call.messages or []
        for before, sent in reversed(calls[:at]):
            size = len(sent.messages or ())
            if 0 < size < len(messages) and messages[:size] == sent.messages:
                event.asked = before.asked + _said(messages[size:])
                echoed = [event.asked[size].text] == [said.text for said in before.answered]
                event.earlier, event.continues = size + echoed, before.label
                break


def _said(messages: Sequence[Message]) -> list[Said]:
    return [Said(each.role, _message_text(each)) for each in messages]


def _message_text(message: Message) -> str:
    """Without the ids of tool calls, which a server makes up afresh each time."""
    return "\n".join(_part_texts(message.parts)) if message.parts else message.content


def _part_texts(parts: Sequence[Part]) -> Iterator[str]:
    for part in parts:
        match part:
            case Text():
                yield part.text
            case ToolCall():
                yield f"{part.name}({msgspec.json.format(msgspec.json.encode(part.arguments), indent=0).decode()})"
            case ToolResult():
                yield laid_out(part.content)
            case File():
                yield f"[{part.name or part.media_type} {part.digest[:12]}]"
