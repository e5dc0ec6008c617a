"""A suite made ready to run: defaults applied, tables read, templates filled, names looked up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from vibenb.spec.attachments.attachment import Attachment, marked_in
from vibenb.values import ABSENT, Json

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from vibenb.spec.checks import Check
    from vibenb.spec.definition import Definition


class ModelChoice(Struct, frozen=True):
    """A model as the suite, a case or a judge states it. Choosing the provider is left to `providers`."""

    model: str
    provider: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    extras: "tuple[Extras, ...]" = ()
    """The nearest level's come last. Those that were written for another server are not sent."""


def maker_of(model: str) -> str:
    """The provider that a bare name goes to where nothing else says."""
    return "anthropic" if model.startswith("claude") else "google" if model.startswith("gemini") else "openai"


def leaves_vendor(base: ModelChoice, nearer: Any) -> bool:
    """Whether a nearer level's model goes to another vendor by its name, so that the key of `base` is not for it."""
    if not (base.model and nearer.model) or base.provider or base.base_url or nearer.base_url:
        return False

    def vendor(model: str) -> str:
        prefix, colon, _ = model.partition(":")
        return prefix if colon and prefix.isalpha() and prefix != "ft" else maker_of(model)

    return bool(vendor(base.model) != (nearer.provider or vendor(nearer.model)))


class Extras(Struct, frozen=True):
    """The `headers`, `extra_body` (as JSON) and `api` of one level."""

    written_for: ModelChoice
    headers: tuple[tuple[str, str], ...] = ()
    body: str = "{}"
    api: str | None = None


@dataclass(slots=True)
class Case:
    id: str
    label: str
    """One human-readable text for the case: its description, input, last user turn or id."""
    input: Any
    """With templates filled. Text for a prompt; for a function, the very object supplied. None if absent."""
    turns: list[dict[str, Json]] | None
    """In OpenAI's shape, templates filled. For a prompt, turns win over `input`."""
    variables: dict[str, Any]
    """The suite's, then the case's, then the overrides."""
    own: dict[str, Json]
    """The case's own `input`, `turns`, `variables` and `expected` before any template, as JSON.

    Keys that the case does not have are left out. This is what a golden remembers.
    """
    checks: "tuple[Check, ...]"
    """The suite's checks, then the case's; `golden` if there are none. Equal specs are one shared object."""
    tags: tuple[str, ...]
    """The suite's and the case's."""
    system: str | None
    """The suite's prompt, templates filled. None for a function, or where a system turn replaces it."""
    model: ModelChoice | None
    """None only for a function suite that names no model."""
    judge: ModelChoice | None = None
    """An experiment's model for those judges that name none."""
    answer: Json = ABSENT
    """A known output, which is judged in place of calling the target."""
    answer_parts: Mapping[str, Json] | None = None
    """By path, what is known of that answer's trace and other parts."""
    answer_name: str = ""
    """The key of the label that it comes from."""
    made: bool = False
    """Its id was made from its data."""
    placeholders: dict[str, str] = field(default_factory=dict)
    """The text of each `{{name}}` in its checks."""
    must_pass: bool = False
    xfail: str = ""
    """Why it is known to fail."""
    files: tuple[Attachment, ...] = ()
    """The images and PDFs among its values. A prompt's input and turns hold their markers."""
    model_keys: str = ""
    """A digest of the keys of a prompt's model that it states itself."""
    loaded: Json = ABSENT
    """For the checks of one sample, what the suite's `inputs` loader gave."""

    @property
    def holds_bytes(self) -> bool:
        """Whether its input may hold a file itself. What is stored and shown is then its `own` input."""
        return (
            any(file.path is None for file in self.files)
            and self.input is not None
            and not marked_in([self.input])
        )

    tools: list[dict[str, Json]] | None = None
    """Those that it offers in place of the suite's."""
    tool_results: dict[str, Any] = field(default_factory=dict)
    """By tool, what it returns, or the function that tells."""

    @property
    def is_dialogue(self) -> bool:
        """Whether a sample may take more than one call."""
        return bool(self.tool_results or (self.turns and any(turn.get("open") for turn in self.turns[:-1])))


class Resolved(Struct):
    definition: "Definition"
    cases: list[Case]
    lists_cases: bool
    """False for a function suite that names no source of cases: it takes them from its goldens."""
    function: Callable[..., Any] | None
    inputs: Callable[..., Any] | None
    """The optional loader: `inputs(case_id, vars)` gives `ctx.input`."""
    executor: "Executor | None"
    """Where the function runs, if not in this process."""
    function_name: str | None
    prompt: str | None
    """The prompt's template, read from its file if need be."""
    included: dict[Path, str]
    """The text of each file that a Jinja template includes."""
    in_templates: set[str]
    """The variables that shape a request: those that the prompt and the inputs read."""
    model: ModelChoice | None
    parameters: dict[str, Json]
    """The model parameters that are set, named as the fields of `providers.base.Request`."""
    variables: dict[str, Json]
    """The suite's variables, with the overrides."""
    used: set[str]
    """The variables that any template reads."""
    runs: int | Literal["auto"]
    threshold: float
    concurrency: int
    env: dict[str, str]
    """The suite's `env`, with `$NAME` expanded."""
    files: list[Path]
    """Every file that was read to make this: suite, prompt, cases, Python sources."""
    lookup: Callable[[Any], Any]
    """Turns `name`, `package.module:name` or `path.py:name` into its object; any other stays as it is."""
    make_case: Callable[[str, Mapping[str, Json]], Case]
    """Builds a case that the suite does not list, from an id and own data (which may be empty)."""

    @property
    def tool_functions(self) -> list[Callable[..., Any]]:
        results = (result for case in self.cases for result in case.tool_results.values())
        return list({id(each): each for each in results if callable(each)}.values())
