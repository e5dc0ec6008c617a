"""What differs between two runs of a suite."""

from dataclasses import dataclass

from vibenb.actions.history.log import Log, SuiteRun
from vibenb.store.history import Spread, SuiteSummary, digests
from vibenb.values import ABSENT, Json, as_text, digest
from vibenb.wording import clip, listed

_LONGEST_VALUE = 60


@dataclass(slots=True)
class SuiteEdit:
    kind: str
    """Such as `prompt`, `model` or `checks`."""
    old: SuiteRun
    new: SuiteRun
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


def of_target(old: SuiteRun, new: SuiteRun) -> list[SuiteEdit]:
    """What holds for every case. An imported run names no target, so nothing is said to differ from it."""
    a, b = old.suite, new.suite
    if not (a.target and b.target):
        return []
    found = {"prompt": ""} if a.prompt != b.prompt else {}
    if a.target != b.target:
        found["function" if b.code else "model"] = f"{a.target} → {b.target}"
    elif a.code != b.code and bool(a.setup) == bool(b.setup):  # Format 1 digested less of the code.
        found["function"] = ""
    if detail := _values(a.parameters, b.parameters):
        found["parameters"] = detail
    if a.digested or b.digested:
        found |= {"variables": ""} if _digests(a) != _digests(b) else {}
    elif detail := _values(a.variables, b.variables):
        found["variables"] = detail
    if a.setup and b.setup:
        was, now = a.setup.suite, b.setup.suite
        found |= {kind: "" for kind in was | now if was.get(kind) != now.get(kind)}
        if a.setup.runs != b.setup.runs:
            found["runs"] = f"{a.setup.runs} → {b.setup.runs}"
    return [SuiteEdit(kind, old, new, detail) for kind, detail in found.items()]


def of_cases(old: SuiteRun, new: SuiteRun) -> list[SuiteEdit]:
    """What depends on which cases ran."""
    a, b = old.suite, new.suite
    if not _comparable(a, b):
        return []
    found, same_cases = {}, a.inputs == b.inputs
    if not same_cases:
        before, after = sum(a.cases.values()), sum(b.cases.values())
        found["cases"] = f"{before:,} → {after:,}" if before != after else ""
    if a.expect != b.expect:
        found["checks"] = ""
    if a.goldens != b.goldens:
        found["goldens"] = ""
    if a.setup and b.setup:
        for kind in a.setup.cases | b.setup.cases:
            was, now = a.setup.cases.get(kind, Spread()), b.setup.cases.get(kind, Spread())
            if was.values != now.values or (same_cases and was.owners != now.owners):
                found[kind] = f"{_names(was)} → {_names(now)}" if was.names != now.names else ""
        explained = not same_cases or {"input template", "variables"} & {c.kind for c in of_target(old, new)}
        if a.setup.sent != b.setup.sent and not explained:
            found["text filled into the inputs"] = ""
    return [SuiteEdit(kind, old, new, detail) for kind, detail in found.items()]


def not_known(old: SuiteRun, new: SuiteRun) -> str:
    """Why the two may differ in more than is found; empty if they cannot."""
    a, b = old.suite, new.suite
    if not (a.target and b.target):
        return "an imported run names no prompt or model"
    if not (a.setup and b.setup):
        return "vibenb 0.1.0 kept no record of the input template, cases' models, `base_url`, `env` or helper code"
    if not _comparable(a, b):
        return (
            "the two ran different selections of cases, so an edit to cases, checks or goldens would not show"
        )
    return ""


def _comparable(a: SuiteSummary, b: SuiteSummary) -> bool:
    """A filtered run has other cases without any having been edited."""
    return bool(a.inputs and b.inputs) and (a.inputs == b.inputs or not (a.filtered or b.filtered))


def _digests(suite: SuiteSummary) -> dict[str, Json]:
    return suite.variables if suite.digested else digests(suite.variables)


def _names(spread: Spread) -> str:
    return listed(spread.names, 3) or "(unset)"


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
