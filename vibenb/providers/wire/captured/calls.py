"""Recognising a model call, and naming it so that the same call is known again."""

import contextlib
import functools
import gzip
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

import msgspec

from vibenb.lazy_re import lazy
from vibenb.providers.base import Endpoint
from vibenb.providers.wire.captured import messages
from vibenb.providers.wire.captured.messages import Messages
from vibenb.values import Json, digest, to_json

Api = Literal["chat", "responses", "embeddings", "anthropic", "gemini", "converse", "other"]
"""A call to an `other` API can be capped, stored and replayed, but its messages and usage are not read."""

MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, RecursionError)
"""What reading a body raises when it has another shape than its API's."""

_DEPLOYMENT = r"(/deployments/(?P<model>[^/]+))?"
_ROUTES: list[tuple[Api, str, tuple[str, ...]]] = [
    # The API, the end of its path, and fields of which its body has at least one.
    ("chat", rf"{_DEPLOYMENT}/chat/completions", ("messages",)),
    ("responses", rf"{_DEPLOYMENT}/responses", ("input", "prompt", "previous_response_id", "conversation")),
    ("embeddings", rf"{_DEPLOYMENT}/embeddings", ("input",)),
    ("anthropic", r"(/v1)?/messages", ("messages",)),
    ("anthropic", r"/models/(?P<model>[^/]+):(rawPredict|streamRawPredict)", ("anthropic_version",)),
    ("anthropic", r"/model/(?P<model>.+)/invoke(-with-response-stream)?", ("anthropic_version",)),
    ("gemini", r"/(models|tunedModels|endpoints)/(?P<model>[^/]+):(g|streamG)enerateContent", ("contents",)),
    ("converse", r"/model/(?P<model>.+)/converse(-stream)?", ()),
    ("other", r"/model/(?P<model>.+)/invoke(-with-response-stream)?", ()),
    ("other", r"/models/(?P<model>[^/]+):(\w*[eE]mbedContents?|\w*[pP]redict|countTokens)", ()),
    (
        "other",
        rf"{_DEPLOYMENT}/(completions|embeddings|rerank|moderations|interactions|images/generations"
        r"|audio/speech|count_tokens|input_tokens|responses/compact)|/api/(chat|generate|embed)|/v2/(chat|embed)",
        (),
    ),
]
_PATTERNS = [(api, re.compile(rf"(?:{path})/?$"), fields) for api, path, fields in _ROUTES]
_MODEL_IS_OPTIONAL = lazy(r"/chat/completions|/v1/(responses|embeddings)")

_CONVERSATIONS: dict[Api, tuple[Callable[[Json], Messages], tuple[str, ...]]] = {
    "chat": (messages.chat, ("messages",)),
    "responses": (messages.responses, ("instructions", "input")),
    "embeddings": (messages.embeddings, ("input",)),
    "anthropic": (messages.anthropic, ("system", "messages")),
    "gemini": (messages.gemini, ("systemInstruction", "system_instruction", "contents")),
    "converse": (messages.converse, ("system", "messages")),
}
"""How each API's conversation is read, and the fields that hold it. The last has its turns."""
_PROVIDERS = {"anthropic": "anthropic", "gemini": "google", "converse": "aws"}

_ID_FIELDS = {"id", "tool_call_id", "call_id", "tool_use_id", "toolUseId"}
_LABELS = {"user", "metadata", "safety_identifier", "prompt_cache_key", "requestMetadata", "labels"}
"""Fields that say who is calling. They often differ on each call, and the model does not see them."""
_CREDENTIALS = {
    "api_key",
    "authorization",
    "authorization_token",
    "authentication",
    "headers",
    "embedding_dependency",
}


@dataclass
class CallRequest:
    api: Api
    model: str
    """The model asked for. At Azure this is the deployment."""
    address: str
    """The URL up to the API's own path."""
    action: str
    """The last word of the path, such as `completions` or `converse-stream`."""
    streamed: bool
    body: dict[str, Json]
    """Without the model, credentials, labels and empty fields. It holds the bytes of files."""

    @functools.cached_property
    def messages(self) -> Messages:
        """Empty for a body that the API would refuse as well."""
        with contextlib.suppress(*MISSHAPEN):
            return self.read(self.body)
        return []

    def read(self, body: dict[str, Json]) -> Messages:
        """The messages in all or part of its body. Raises one of MISSHAPEN."""
        return _CONVERSATIONS[self.api][0](body)

    @property
    def turns_field(self) -> str:
        return _CONVERSATIONS[self.api][1][-1]

    @property
    def turns(self) -> list[Json]:
        """As they were sent. Empty where the body has no list of them."""
        found = None if self.api in ("embeddings", "other") else self.body.get(self.turns_field)
        return found if isinstance(found, list) else []

    def can_part_at(self, place: int) -> bool:
        """Whether no message has parts in the turns on both sides."""
        if self.api != "responses":
            return True
        return any(each["role"] != "assistant" for each in self.read({"input": [self.turns[place - 1]]}))

    @property
    def settings(self) -> dict[str, Json]:
        """What the body holds besides the messages: tools, temperature and so on."""
        return self.besides_messages if self.messages else dict(self.body)

    @property
    def besides_messages(self) -> dict[str, Json]:
        return {name: value for name, value in self.body.items() if name not in _CONVERSATIONS[self.api][1]}

    @property
    def endpoint(self) -> Endpoint:
        """Whose prices apply."""
        return Endpoint(_PROVIDERS.get(self.api, "openai"), self.address)

    def identity(self, rewrite: Callable[[str], str] | None = None) -> str:
        """The same for the same request to any address, whatever the order of its keys.

        `rewrite` is applied to each text first, to blank out what varies by itself. Tool calls count by their
        order and not by their ids, which some libraries make up at random.
        """
        numbers = {call_id: number for number, call_id in enumerate(call_ids(self.messages))}
        return self.identity_with(
            steady(self.body, numbers, rewrite, set()) if numbers or rewrite else self.body
        )

    def identity_with(self, steady_body: Json) -> str:
        return digest([self.api, self.action, self.model, self.streamed, steady_body])


def call_ids(said: Messages) -> list[str]:
    parts = (part for message in said for part in message["parts"])
    return [part["id"] for part in parts if part["type"] == "tool_call" and part["id"] != part["name"]]


def steady(
    value: Json, numbers: dict[str, int], rewrite: Callable[[str], str] | None, mentioned: set[str]
) -> Json:
    """A copy with its texts rewritten, and numbers for the ids of tool calls. `mentioned` gains each id in it."""

    def copy(value: Json, field: str) -> Json:
        if isinstance(value, dict):
            return {
                name: copy(item, name) if rewrite or type(item) is not str or name in _ID_FIELDS else item
                for name, item in value.items()
            }
        if isinstance(value, list):
            return [copy(item, field) for item in value]
        if not isinstance(value, str):
            return value
        if field in _ID_FIELDS:
            mentioned.add(value)
            if value in numbers:
                return f"call {numbers[value]}"
        return rewrite(value) if rewrite else value

    return copy(value, "")


@functools.lru_cache(256)
def could_be_model_call(method: str, path: str) -> bool:
    """Whether the body is worth reading."""
    return method == "POST" and any(pattern.search(unquote(path)) for _, pattern, _ in _PATTERNS)


def recognise(origin: str, path: str, content: bytes) -> CallRequest | None:
    """The model call that a POST makes, if it is one."""
    body, path = _parse(content), unquote(path)
    if not isinstance(body, dict):
        return None
    for api, pattern, fields in _PATTERNS:
        found = pattern.search(path)
        if not found or (fields and not any(field in body for field in fields)):
            continue
        model = found.groupdict().get("model") or body.get("model")
        if isinstance(model, str) or _MODEL_IS_OPTIONAL.search(path):
            action = re.split("[/:]", path.rstrip("/"))[-1]
            streamed = bool(body.get("stream")) or "stream" in action
            return CallRequest(
                api, str(model or ""), origin + path[: found.start()], action, streamed, _essence(api, body)
            )
    return None


def _parse(content: bytes) -> Json:
    with contextlib.suppress(ValueError, RecursionError):
        return msgspec.json.decode(content)
    with contextlib.suppress(ValueError, RecursionError, OSError, EOFError):
        # Python's own reader also takes NaN and half a surrogate pair, as its writer sends them.
        return to_json(json.loads(gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content))
    return None


def _essence(api: Api, body: dict[str, Json]) -> dict[str, Json]:
    left_out = {"model", "stream", *_CREDENTIALS, *(() if api == "other" else _LABELS)}
    kept = {
        name: value for name, value in body.items() if name not in left_out and value not in (None, [], {})
    }
    for name in ("tools", "mcp_servers", "data_sources"):
        if isinstance(kept.get(name), list):
            kept[name] = [_without_credentials(each) for each in kept[name]]
    return kept


def _without_credentials(tool: Json) -> Json:
    """A tool that the vendor runs, such as an MCP server or a search index, comes with its own key."""
    if not isinstance(tool, dict):
        return tool
    kept = {name: value for name, value in tool.items() if name not in _CREDENTIALS}
    for name in {"url", "server_url"} & kept.keys():
        kept[name] = re.sub(r"(?<=//)[^/]*@|\?.*", "", str(kept[name]))
    if "parameters" in kept:
        kept["parameters"] = _without_credentials(kept["parameters"])
    return kept
