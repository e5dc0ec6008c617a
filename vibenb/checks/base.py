"""What a check looks at, and the kinds of check by how they judge."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from vibenb.outcome import Outcome
from vibenb.spec import templates
from vibenb.spec.checks import Check as Check
from vibenb.values import Json

if TYPE_CHECKING:
    from vibenb.diffing import Diff, TreeRow, Unmatched
    from vibenb.providers.base import Reply, Request
    from vibenb.spec.resolved import Case, ModelChoice


@dataclass(slots=True)
class Subject:
    """One answer, with the reference that it is held to."""

    output: Json
    """A model's text, its tool calls, or what a function returned."""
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

    def fill(self, template: Any) -> Any:
        """One of the check's `filled` options, with the case's text for each `{{name}}`."""
        return templates.fill(template, self.placeholders.__getitem__)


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


class GoldenCheck(LocalCheck):
    """A comparison with the golden: `golden`, `exact_match` and `fuzzy_match`."""

    needs_golden = True
    reads_golden = True

    @abstractmethod
    def value(self, output: Json) -> Json:
        """The output as it is compared and blessed: a reply that is JSON, parsed."""

    @abstractmethod
    def diff(self, subject: Subject) -> "Diff":
        """Merge its differences into its own `golden`, which is parsed where the subject's was JSON text."""

    @abstractmethod
    def tree(self, subject: Subject, expanded: Collection[str] = ()) -> "list[TreeRow]":
        """Golden beside output. With no golden, the output alone."""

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
