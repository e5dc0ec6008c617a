"""What a check looks at, and the kinds of check by how they judge."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import structs

from vibenb.checks.extract import dig_json, whole_json
from vibenb.diffing import parts
from vibenb.marks import unmarked
from vibenb.outcome import Decision, Outcome
from vibenb.spec import templates
from vibenb.spec.checks import Check as Check
from vibenb.values import ABSENT, Json

if TYPE_CHECKING:
    from vibenb.diffing import Diff, Unmatched
    from vibenb.diffing.paths import Steps
    from vibenb.providers.base import Reply, Request
    from vibenb.spec.resolved import Case, ModelChoice


@dataclass(slots=True)
class Subject:
    """One answer, with the reference that it is held to."""

    output: Json
    """A model's text, its tool calls, or what a function returned; with a `path`, the part that is there."""
    golden: Json
    """The blessed output, else the case's `expected`, else ABSENT."""
    rules: Mapping[str, Mapping[str, Json]]
    """Rules added by a click, by path. A check's own rule for the same path and option wins."""
    typed: bool = False
    """Both sides could have been numbers, as a model's reply and a table's cell could not: "4" is not 4."""
    placeholders: Mapping[str, str] = field(default_factory=dict)
    """The case's text for each `{{name}}` in a check's options."""
    returned: str = ""
    """`text` or `data`: what the function returned when its golden was blessed. Empty where either will do."""
    whole: Callable[[str], Json] = lambda root: ABSENT
    """Reads the answer's `$output`, `$trace` or `$meta`."""
    goldens: Mapping[str, Json] = field(default_factory=dict)
    """Every part of the golden, by its key."""
    expected: bool = False
    """The output's golden is the case's `expected`, which may be just the part that a path names."""
    decisions: Mapping[str, Decision] = field(default_factory=dict)
    """What a decider has said of this answer's statements."""
    known: Mapping[str, Json] | None = None
    """By path, the parts of an answer that is not there whole, as a label keeps them."""

    def read(self, path: str, *, dig: bool = False) -> Json:
        """What the whole answer has at a path, or ABSENT. `dig` finds a reply's JSON among prose too."""
        if self.known and path in self.known:
            return self.known[path]
        root, *steps = parts.steps_of(path)
        if root == "$trace" and steps[:3:2] == ["replies", "text"]:  # Like the output, it may spell JSON.
            return _inside(parts.select(self.whole("$trace"), tuple(steps[:3])), tuple(steps[3:]), dig)
        return _inside(self.whole(str(root)), tuple(steps), dig)

    def context(self, option: str) -> Json:
        """An option of the type `Context`: what is at its path (maybe ABSENT), or else its text, filled."""
        return unmarked(self.read(option)) if parts.is_path(option) else self.fill(option)

    def golden_at(self, path: str | None, *, dig: bool = False) -> Json:
        """The golden of that part, or ABSENT."""
        for key, golden in self.goldens.items():
            if (steps := parts.below(path, key)) is not None:
                found = _inside(golden, steps, dig)
                return golden if found is ABSENT and self.expected and key == parts.OUTPUT else found
        return ABSENT

    def at(self, path: str | None, *, dig: bool = False) -> "Subject":
        """The subject of a check that has this `path`. Either side may be ABSENT."""
        if path is None:
            return self
        return self.part(path, self.read(path, dig=dig), self.golden_at(path, dig=dig))

    def part(self, path: str, output: Json, golden: Json) -> "Subject":
        """With these two as the sides at that path."""
        if parts.key_of(path) == parts.OUTPUT:
            return replace(self, output=output, golden=golden)
        typed = not (self.expected and parts.in_output(path) and type(golden) is str)
        rules = parts.clicked_within(path, self.rules)
        return replace(self, output=output, golden=golden, rules=rules, typed=typed, returned="")

    def fill(self, template: Any) -> Any:
        """One of the check's `filled` options, with the case's text for each `{{name}}`."""
        return templates.fill(template, self.placeholders.__getitem__)


def _inside(value: Json, steps: "Steps", dig: bool) -> Json:
    if steps and type(value) is str:
        value = dig_json(value) if dig else whole_json(value)
    return parts.select(value, steps)


def absent(path: str | None) -> Outcome:
    return Outcome(False, f"the answer has nothing at {path}")


def held_to_min(check: Check, outcome: Outcome) -> Outcome:
    """With `min`, the score decides."""
    if (least := check.least_score) is None or outcome.passed is None:
        return outcome
    if outcome.score is None:
        return outcome if not outcome.passed else Outcome(None, "it gave no score to hold to `min`")
    scored = f"scored {math.floor(outcome.score * 1e4 + 1e-9) / 1e4:g}, needs {least:g}"
    detail = f"{scored}: {outcome.detail}" if outcome.detail and not outcome.scores else scored
    return structs.replace(outcome, passed=outcome.score >= least, detail=detail, measured=False)


class Services(Protocol):
    """The engine's help for checks that call out. Each counts toward the budget and obeys the deadline."""

    async def ask(self, choice: "ModelChoice", request: "Request", attempt: int = 0) -> "Reply":
        """Ask a model, with retries, reuse and replay. Raises CallError."""

    async def ask_function(self, function: Callable[..., Any], prompt: str, attempt: int = 0) -> str:
        """Ask a user's own `call(prompt)`, with recording and replay. Raises CallError."""

    async def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run a user's sync or async function. Raises CallError, with their traceback, if it raises."""


class LocalCheck(Check):
    """Needs no model and none of the user's code, so `checks.restore(options)` can rebuild it from a run file."""

    @abstractmethod
    def judge(self, subject: Subject) -> Outcome: ...

    def warm_up(self) -> None:
        """Load what `prepare` left for later. It may be called while the first calls are in flight, or never."""


class GoldenCheck(LocalCheck):
    """A comparison with the golden: `golden`, `exact_match` and `fuzzy_match`."""

    needs_golden = True
    reads_golden = True
    scored = True

    @abstractmethod
    def value(self, output: Json) -> Json:
        """The output as it is compared and blessed: a reply that is JSON, parsed."""

    @abstractmethod
    def diff(self, subject: Subject) -> "Diff":
        """Merge its differences into its own `golden`, which is parsed where the subject's was JSON text."""

    async def consult(self, subject: Subject, case: "Case", services: Services) -> Outcome:
        """`judge`, after its decider has been asked about the texts that differ. Raises CallError."""
        return self.judge(subject)

    @abstractmethod
    def unmatched(self, documents: Iterable[Json]) -> "list[Unmatched]":
        """The check's own rule paths, fields and sections that none of these goldens or outputs has."""


class CallingCheck(Check):
    """Calls models or the user's code, through the engine. For one question to a model, see `ModelCheck`."""

    calls_out = True

    @abstractmethod
    async def judge(self, subject: Subject, case: "Case", services: Services) -> Outcome:
        """Raises CallError when no verdict could be had."""

    def planned(self, case: "Case") -> "tuple[ModelChoice, Request] | None":
        """The model call that judging `case` will make, less the output, for the estimate and the key check."""
        return None
