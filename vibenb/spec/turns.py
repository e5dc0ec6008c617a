"""A case's conversation, which is kept in OpenAI's shape. A turn that the model is to answer is `open`."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from vibenb.diffing import parts
from vibenb.errors import SuiteError
from vibenb.spec import templates
from vibenb.spec.checks import Check, read_check
from vibenb.values import Json, as_text

if TYPE_CHECKING:
    from vibenb.spec.suite import Turn

Turns = list[dict[str, Json]]


def plain(written: "Sequence[Turn]") -> Turns:
    """Without their checks. Each tool call has an id, and each result that of its call. Raises SuiteError."""
    turns: Turns = []
    waiting: dict[str, str] = {}
    for number, turn in enumerate(written, 1):
        said: dict[str, Json] = {"role": turn.role, "content": "" if turn.content is None else turn.content}
        if turn.role == "tool":
            fitting = (key for key, name in waiting.items() if turn.name in (None, name))
            said["tool_call_id"] = turn.tool_call_id or next(fitting, "")
            if waiting.pop(said["tool_call_id"], None) is None:
                advice = "Put it after the `tool_calls` that it answers, and check its `tool_call_id`."
                if turns and turns[-1].get("open"):
                    advice = "For the calls that the model makes, give `tool_results`."
                raise SuiteError(f"turn {number} is the result of no tool call. {advice}")
        elif waiting:
            break
        elif turn.tool_calls:
            calls = [call.as_openai(f"call{number:03}{n:02}") for n, call in enumerate(turn.tool_calls)]
            said["tool_calls"], waiting = calls, {call["id"]: call["function"]["name"] for call in calls}
            if len(waiting) < len(calls):
                raise SuiteError(f"two tool calls of turn {number} have one `id`. Give each its own.")
        elif turn.content is None:
            if not any(each["role"] == "user" for each in turns) or turns[-1]["role"] == "assistant":
                raise SuiteError(
                    f"the model has nothing to answer at turn {number}. Put a user's turn before it."
                )
            said["open"] = True
        turns.append(said)
    if waiting:
        raise SuiteError(
            f"the call of `{next(iter(waiting.values()))}` has no result. Follow it with a turn of `role: tool`; "
            "or, to check that the model makes this call, remove it and use `tool_called`."
        )
    return turns


def replies(turns: Turns | None) -> list[int]:
    """For each reply of the model, how many written turns come before it. It always has the last word."""
    places = [at for at, turn in enumerate(turns or ()) if turn.get("open")]
    return places if turns and turns[-1].get("open") else [*places, len(turns or ())]


def filled(turns: Turns, fill: Callable[[Json], Json]) -> Turns:
    """The JSON of a tool's call or result is filled as data, so that a value's quotes and backslashes stay its own."""

    def as_data(written: str) -> str:
        data = templates.parsed(written)
        return written if (new := fill(data)) == data else as_text(new)

    def call_filled(call: dict[str, Json]) -> Json:
        function = {
            "name": fill(call["function"]["name"]),
            "arguments": as_data(call["function"]["arguments"]),
        }
        return call | {"id": fill(call["id"]), "function": function}

    def value_filled(turn: dict[str, Json], key: str) -> Json:
        if key == "tool_calls":
            return [*map(call_filled, turn[key])]
        return as_data(turn[key]) if (turn["role"], key) == ("tool", "content") else fill(turn[key])

    return [{key: value_filled(turn, key) for key in turn} for turn in turns]


def check_arguments(turns: Turns) -> None:
    for function in (call["function"] for turn in turns for call in turn.get("tool_calls", ())):
        if not isinstance(templates.parsed(function["arguments"]), dict):
            raise SuiteError(f"the `arguments` of `{function['name']}` should be a JSON object.")


def arguments_of(call: dict[str, Json]) -> Json:
    return json.loads(call["function"]["arguments"])


def spoken(turn: dict[str, Json]) -> str:
    """Its text and its tool calls, for a judge to read."""
    calls = (call["function"] for call in turn.get("tool_calls", ()))
    return "\n".join(filter(None, [turn["content"], *(f"{f['name']}({f['arguments']})" for f in calls)]))


class ReplyChecks:
    """Points the checks of a turn at that reply. Checks that were one object stay one."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, str, bool], tuple[Check, Check]] = {}
        """The original is kept too, so that no other object takes its id."""

    def of(self, written: "Sequence[Turn]") -> list[Check]:
        found = []
        answered = [turn for turn in written if turn.is_open]
        for number, turn in enumerate(answered, 1):
            last = turn is written[-1]
            seen: Counter[str] = Counter()
            for check in turn.expect or ():
                seen[check.type] += 1
                name = f"reply {number}: {check.type}" + (
                    f"#{seen[check.type]}" if seen[check.type] > 1 else ""
                )
                if (key := (id(check), name, last)) not in self._made:
                    self._made[key] = (
                        check,
                        check if last and number == 1 else _pointed(check, number, name, last),
                    )
                found.append(self._made[key][1])
        return found


def _pointed(check: Check, number: int, name: str, last: bool) -> Check:
    """The last reply is the output."""
    if not last and "input" in templates.names(check.templates()):
        raise SuiteError(
            f"{{{{input}}}} is the last user turn, which comes after reply {number}. Use a variable."
        )
    written = _at_reply(check.model_dump(include={"path", "of", "min"}) | {"type": check.type}, number, last)
    name = check.name or name
    check = read_check(written) if check.type == "weighted" else check
    return check.model_copy(update={"path": written["path"], "reply": number, "name": name})


def _at_reply(written: dict[str, Json], number: int, last: bool) -> dict[str, Json]:
    """A check as it is written, with its path and those of any members leading into that reply."""
    path, reply = written.get("path"), f"$trace.replies[{number - 1}]"
    key = parts.key_of(path or ("$trace.tool_calls" if written["type"] in ("tool_called", "bfcl") else None))
    if key.startswith("$trace.tool_calls"):
        path = reply + key.removeprefix("$trace")
    elif key.startswith(parts.OUTPUT) and not last:
        path = f"{reply}.text{key.removeprefix(parts.OUTPUT)}"
    if written["type"] == "weighted":
        of = [
            part | {"expect": [_at_reply(each, number, last) for each in part["expect"]]}
            for part in written["of"]
        ]
        written = written | {"of": of}
    return written | {"path": path}
