"""What every provider, built in or plugged in, receives and returns."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from vibenb.values import Json

Stop = Literal["complete", "truncated", "refused", "blocked"]


class Message(Struct, frozen=True):
    role: Literal["user", "assistant", "system"]
    content: str


class Request(Struct, frozen=True, omit_defaults=True):
    """One call to a model. An option left at None is not sent."""

    model: str
    messages: tuple[Message, ...]
    system: str | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    stop: list[str] | None = None
    reasoning_effort: str | None = None
    response_schema: dict[str, Json] | None = None
    tools: list[dict[str, Json]] | None = None
    """Each has `name`, and optionally `description` and `parameters` (a JSON Schema)."""
    tool_choice: str | None = None
    """`auto`, `none`, `required` or a tool's name."""


class Usage(Struct, frozen=True, omit_defaults=True):
    """Input includes cached tokens; output includes reasoning tokens."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class ToolCall(Struct, frozen=True):
    name: str
    arguments: Json


class Reply(Struct, omit_defaults=True):
    content: str
    usage: Usage | None = None
    """None when the server reported no usage, so that the cost is unknown and not zero."""
    stop: Stop = "complete"
    detail: str = ""
    """Why the reply is not complete, naming the limit or the filter."""
    tool_calls: tuple[ToolCall, ...] = ()
    cost: float | None = None
    """In US dollars, when the server or plugin states it."""
    thinking: str = ""
    """Reasoning that the server sent apart from the content."""


class Endpoint(Struct, frozen=True, omit_defaults=True):
    """Where a request goes."""

    provider: str
    """`openai`, `anthropic`, `google`, another built-in name, an entry point, or the path of a plugin."""
    base_url: str | None = None
    api_key_env: str | None = None
    """The variable that holds the key, where it is not the provider's usual one."""


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """A model as the suite, a case or a judge states it. Choosing the provider is left to `providers`."""

    model: str
    provider: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
