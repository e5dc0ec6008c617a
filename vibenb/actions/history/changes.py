"""What differs between two runs of a suite."""

from dataclasses import dataclass
from typing import Literal

from vibenb.actions.history.log import Entry, Log
from vibenb.store.history import digests
from vibenb.values import ABSENT, Json, as_text, digest
from vibenb.wording import clip

Kind = Literal["prompt", "model", "function", "parameters", "variables", "cases", "checks", "goldens"]
_LONGEST_VALUE = 60


@dataclass(slots=True)
class Change:
    kind: Kind
    old: Entry
    new: Entry
    detail: str = ""
    """Such as `temperature 0 → 0.7`."""

    @property
    def text(self) -> str:
        return f"{self.kind}: {self.detail}" if self.detail else f"{self.kind} edited"

    def prompts(self, log: Log) -> tuple[str, str] | None:
        """The text before and after, for a change of prompt where both were kept."""
        if self.kind != "prompt":
            return None
        old, new = log.details(self.old), log.details(self.new)
        return (old.prompt, new.prompt) if old and new else None


def of_target(old: Entry, new: Entry) -> list[Change]:
    """An imported run names no target, so nothing is said to differ from it."""
    a, b = old.suite, new.suite
    if not (a.target and b.target):
        return []
    found = []
    if a.prompt != b.prompt:
        found.append(Change("prompt", old, new))
    if a.target != b.target:
        found.append(Change("function" if b.code else "model", old, new, f"{a.target} → {b.target}"))
    elif a.code != b.code:
        found.append(Change("function", old, new))
    if detail := _values(a.parameters, b.parameters):
        found.append(Change("parameters", old, new, detail))
    if a.digested or b.digested:
        before, after = (each.variables if each.digested else digests(each.variables) for each in (a, b))
        if before != after:
            found.append(Change("variables", old, new))
    elif detail := _values(a.variables, b.variables):
        found.append(Change("variables", old, new, detail))
    return found


def of_cases(old: Entry, new: Entry) -> list[Change]:
    """Only whole runs can be compared: a filtered one has other cases without any having been edited."""
    a, b = old.suite, new.suite
    if a.filtered or b.filtered or not (a.inputs and b.inputs):
        return []
    found = []
    if a.inputs != b.inputs:
        before, after = sum(a.cases.values()), sum(b.cases.values())
        found.append(Change("cases", old, new, f"{before:,} → {after:,}" if before != after else ""))
    if a.expect != b.expect:
        found.append(Change("checks", old, new))
    if a.goldens != b.goldens:
        found.append(Change("goldens", old, new))
    return found


def _values(old: dict[str, Json], new: dict[str, Json]) -> str:
    if not (old or new) or digest(old) == digest(new):
        return ""
    return ", ".join(
        f"{name} {_short(old.get(name, ABSENT))} → {_short(new.get(name, ABSENT))}"
        for name in old | new
        if name not in old or name not in new or digest(old[name]) != digest(new[name])
    )


def _short(value: Json) -> str:
    text = "(unset)" if value is ABSENT else as_text(value) or '""'
    return clip(text, _LONGEST_VALUE)
