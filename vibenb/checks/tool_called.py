"""A model asked for a tool: with which arguments, how often, and after which other. Or for just these tools."""

import re
from typing import Any

from pydantic import Field

from vibenb.checks.base import LocalCheck, Subject
from vibenb.checks.extract import parse_json
from vibenb.diffing.equality import equal, preview
from vibenb.errors import SuiteError
from vibenb.marks import unmarked
from vibenb.options import Data, Text
from vibenb.outcome import PASSED, Outcome
from vibenb.spec.checks import Lookup
from vibenb.values import ABSENT, Json, as_text
from vibenb.wording import clip, count, listed


class ToolCalled(LocalCheck):
    """A model asked for `tool`."""

    type = "tool_called"
    filled = ("args",)

    tool: Text = Field(min_length=1, description="The tool's name.")
    args: dict[Text, Data] = Field({}, description="Arguments that the call must have; it may have more.")
    times: int | None = Field(None, ge=0, description="Exactly how many such calls; by default one or more.")
    after: Text | None = Field(None, min_length=1, description="A tool that must have been called before.")

    def prepare(self, lookup: Lookup, diff_schema: Any) -> None:
        if self.times == 0 and self.after:
            raise SuiteError("`after` has no effect with `times: 0`. Remove one")

    def paths(self) -> list[str]:
        return [self.path or "$trace.tool_calls"]

    def tools(self) -> list[str]:
        in_trace = not self.path or self.path.startswith("$trace.replies")
        return [name for name in (self.tool, self.after) if name and in_trace]

    def ruled_out(self) -> list[tuple[str, str]]:
        return [(tool, name) for tool in self.tools() if self.times == 0 for name in self.args or [""]]

    def describe(self) -> str:
        times = "" if self.times is None else f" {count(self.times, 'time')}"
        return f"tool_called {self.tool}{times}" + (f" after {self.after}" if self.after else "")

    def judge(self, subject: Subject) -> Outcome:
        """With a `path`, the calls are the list that is there."""
        calls = unmarked(subject.output) if self.path else subject.read("$trace.tool_calls")
        if not (isinstance(calls, list) and all(isinstance(call, dict) and "name" in call for call in calls)):
            return Outcome(False, f"{preview(calls)} is not a list of tool calls")
        if problem := self._problem(calls, subject):
            return Outcome(False, clip(problem, 300))
        # A function whose calls may be unseen has no known cost, or one that it reported.
        if not (calls or self.path or subject.read("$trace.calls") or subject.read("$trace.cost") == 0):
            return Outcome(None, "no model call was seen, so it is not known which tools were asked for")
        return PASSED

    def _problem(self, calls: list[dict[str, Json]], subject: Subject) -> str:
        names = [call["name"] for call in calls]
        named = [at for at, name in enumerate(names) if name == self.tool]
        holds = _may_hold if self.times == 0 else _holds
        found = [at for at in named if holds(calls[at].get("arguments", {}), self.args, subject)]
        wanted = f" with {preview(subject.fill(self.args), 100)}" if self.args else ""
        if not found and self.times != 0:
            if named:
                given = preview(calls[named[0]].get("arguments"), 100)
                return f"{self.tool} was called with {given}, not{wanted}"
            called = listed(dict.fromkeys(map(as_text, names))) or "none"
            return f"{self.tool} was not called; tools called: {called}"
        if self.times not in (None, len(found)):
            return f"{self.tool} was called{wanted} {count(len(found), 'time')}, not {self.times}"
        if self.after and self.after not in names[: found[0]]:
            return f"{self.tool} was called with no call of {self.after} before it"
        return ""


def _holds(given: Json, wanted: Json, subject: Subject) -> bool:
    """A mapping may have more keys, at any depth. A placeholder is text, so it also matches what reads the same."""
    if type(wanted) is dict:
        fields = given if type(given) is dict else {}
        return all(_holds(fields.get(name, ABSENT), each, subject) for name, each in wanted.items())
    if type(wanted) is list and type(given) is list and len(given) == len(wanted):
        return all(_holds(*pair, subject) for pair in zip(given, wanted, strict=True))
    if type(wanted) is str and (filled := subject.fill(wanted)) != wanted:
        return given is not ABSENT and (filled == as_text(given) or equal(parse_json(filled), given))
    return given is not ABSENT and equal(wanted, given)


def _may_hold(given: Json, wanted: Json, subject: Subject) -> bool:
    """For a call that is ruled out. Arguments that cannot be read, or "7" for 7, do not excuse it."""
    if type(wanted) is dict and type(given) is dict:
        return all(_may_hold(given.get(name, ABSENT), each, subject) for name, each in wanted.items())
    if given is ABSENT:
        return False
    unread = type(wanted) is dict and type(given) is str
    return unread or as_text(given) == as_text(wanted) or _holds(given, wanted, subject)


class Bfcl(LocalCheck):
    """The model made these tool calls and no others, by the rules of BFCL's answers."""

    type = "bfcl"

    calls: list[dict[Text, dict[Text, list[Data]]]] | None = Field(
        None,
        description='In any order: `{tool: {argument: [each right value]}}`, with "" if it may be left out.',
    )

    def judge(self, subject: Subject) -> Outcome:
        """With no `calls`, any call will do."""
        made = unmarked(subject.output) if self.path else subject.read("$trace.tool_calls")
        if not (isinstance(made, list) and all(isinstance(call, dict) and "name" in call for call in made)):
            return Outcome(False, f"{preview(made)} is not a list of tool calls")
        if not (made or self.path or subject.read("$trace.calls")):
            return Outcome(None, "no model call was seen, so it is not known which tools were asked for")
        if self.calls is None:
            return PASSED if made else Outcome(False, "no tool was called")
        wanted = [pair for call in self.calls for pair in call.items()]
        if len(made) != len(wanted):
            names = listed([as_text(call["name"]) for call in made]) or "none"
            return Outcome(False, clip(f"{count(len(wanted), 'call')} expected; tools called: {names}", 300))
        taken: dict[int, int] = {}

        def place(number: int, tried: set[int]) -> bool:
            """Find a call for this answer, if need be by finding another for the answer that has taken it."""
            tool, arguments = wanted[number]
            for at, call in enumerate(made):
                if at not in tried and call["name"] == tool and _allowed(call.get("arguments"), arguments):
                    tried.add(at)
                    if at not in taken or place(taken[at], tried):
                        taken[at] = number
                        return True
            return False

        for number, (tool, arguments) in enumerate(wanted):
            if not place(number, set()):
                left = [call for at, call in enumerate(made) if at not in taken]
                return Outcome(
                    False, f"no call of {tool} with {preview(arguments, 150)} in {preview(left, 150)}"
                )
        return PASSED


def _allowed(given: Json, wanted: Json) -> bool:
    """A mapping lists the right values of each key. Texts may differ in case, spaces and punctuation."""
    if type(wanted) is dict:
        choices = {name: each if type(each) is list else [each] for name, each in wanted.items()}
        return (
            type(given) is dict
            and given.keys() <= choices.keys()
            and all(
                any(_allowed(given[name], value) for value in values) if name in given else "" in values
                for name, values in choices.items()
            )
        )
    if type(wanted) is list:
        return type(given) is list and len(given) == len(wanted) and all(map(_allowed, given, wanted))
    if type(wanted) is str and type(given) is str:
        return _bare(wanted) == _bare(given)
    return equal(wanted, given)


def _bare(text: str) -> str:
    return re.sub(r"[-_ ,./*^]", "", text).lower().replace("'", '"')
