"""What every provider, built in or plugged in, receives and returns."""

from typing import Literal

from msgspec import Struct

from vibenb.values import Json

Stop = Literal["complete", "truncated", "refused", "blocked"]


class Text(Struct, frozen=True, tag="text"):
    text: str


class File(Struct, frozen=True, omit_defaults=True, tag="file"):
    """An image or a document. It is named by the digest of its blob in the store."""

    digest: str
    media_type: str
    name: str = ""
    data: bytes = b""
    """Its bytes, which are there only while a provider has the request."""
    detail: str = ""
    """OpenAI's `detail` of an image; empty for `auto`."""

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")


class ToolCall(Struct, frozen=True, omit_defaults=True, tag="tool_call"):
    name: str
    arguments: Json
    id: str = ""


class ToolResult(Struct, frozen=True, tag="tool_result"):
    """What a tool returned. `id` and `name` are those of the call that it answers."""

    id: str
    name: str
    content: Json


Part = Text | File | ToolCall | ToolResult
Role = Literal["user", "assistant", "system", "tool"]


class Message(Struct, frozen=True, omit_defaults=True):
    """One turn. A user's may hold files, an assistant's tool calls, and a tool's holds results."""

    role: Role
    content: str
    """Its text."""
    parts: tuple[Part, ...] = ()
    """All that it holds, in order. Empty where that is only text, so that a text has one request key."""
    echo: Json = None
    """The `echo` of the reply that this turn was, which is sent in place of its parts."""

    @classmethod
    def of(cls, role: Role, *parts: Part) -> "Message":
        texts = [part.text for part in parts if isinstance(part, Text)]
        return cls(role, "\n\n".join(texts), parts if len(texts) < len(parts) else ())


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
    """Each has `name`, and optionally `description`, `parameters` (a JSON Schema) and `strict`."""
    tool_choice: str | None = None
    """`auto`, `none`, `required` or a tool's name."""

    @property
    def files(self) -> list[File]:
        return [part for turn in self.messages for part in turn.parts if isinstance(part, File)]


class Usage(Struct, frozen=True, omit_defaults=True):
    """Input includes cached tokens; output includes reasoning tokens."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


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
    served_model: str = ""
    """The model that the server says answered, often a dated version of the one asked for."""
    echo: Json = None
    """The turn in the API's own form, where it calls tools and holds thinking that must be sent back."""


class Endpoint(Struct, frozen=True, omit_defaults=True):
    """Where a request goes."""

    provider: str
    """`openai`, `anthropic`, `google`, another built-in name, an entry point, or the path of a plugin."""
    base_url: str | None = None
    api_key_env: str | None = None
    """The variable that holds the key, where it is not the provider's usual one."""
    headers: tuple[tuple[str, str], ...] = ()
    """As they are written, with `$NAME` not filled in. Their names are in lower case."""
    extra_body: str = ""
    """A JSON object to merge into each request's body."""
    api: str | None = None
    """`chat` or `responses`."""

    @property
    def has_extras(self) -> bool:
        return bool(self.headers or self.extra_body or self.api)
