"""`headers`, `extra_body` and `api`: what a suite, a case or a judge adds to its requests."""

import json
import re
from typing import Annotated, Final, Literal, Protocol

from msgspec.structs import replace
from pydantic import AfterValidator, Field

from vibenb.options import Data, Text, problem
from vibenb.spec.resolved import Extras, ModelChoice
from vibenb.values import Json

EXTRAS: Final = ("headers", "extra_body", "api")

_FRAMING = ("content-length", "transfer-encoding", "content-encoding", "connection")
# The estimate, the cap and the reading of the reply rest on these.
_OWN_KEYS = {
    **dict.fromkeys(("model", "models", "fallbacks"), "Write the one model under `model`."),
    **dict.fromkeys(("system", "instructions", "systemInstruction"), "Write it under `prompt`."),
    **dict.fromkeys(("messages", "input", "contents"), "Write them under `input` or `turns`."),
    **dict.fromkeys(
        ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"),
        "Write it as the suite's `max_tokens`, which the cost cap knows of.",
    ),
    **dict.fromkeys(("n", "candidateCount", "candidate_count"), "For more samples, use `runs`."),
    **dict.fromkeys(("stream", "background"), "Remove it: each reply is read whole."),
}


def _headers(written: dict[str, str]) -> dict[str, str]:
    seen = set()
    for name, value in written.items():
        if not re.fullmatch(r"[\w!#%&'*+.^`|~-]+", name, re.ASCII):
            raise problem("this is no header's name. Write each as `x-name: value`.", name, on_key=True)
        if name.lower() in seen or name.lower() in _FRAMING:
            raise problem(f"the header `{name}` is already set. Remove it.", name, on_key=True)
        if not re.fullmatch(r"[ -~]*", value.strip()):
            raise problem("a header's value should be one line of ASCII.", name)
        seen.add(name.lower())
    return written


def _body(written: dict[str, Json]) -> dict[str, Json]:
    nested = (written.get(key) for key in ("generationConfig", "generation_config", "extra_body"))
    for keys in (written, *(each for each in nested if isinstance(each, dict))):
        for key in keys.keys() & _OWN_KEYS:
            if not (keys[key] is False or (keys[key] == 1 and "runs" in _OWN_KEYS[key])):
                raise problem(f"`extra_body` cannot set `{key}`. {_OWN_KEYS[key]}")
    return written


Headers = Annotated[
    Annotated[dict[Text, Text], AfterValidator(_headers)] | None,
    Field(description="HTTP headers to send. `$NAME` is read from the environment, and is a secret."),
]
ExtraBody = Annotated[
    Annotated[dict[Text, Data], AfterValidator(_body)] | None,
    Field(description="Keys to merge into the body of each request."),
]
Api = Annotated[Literal["chat", "responses"] | None, Field(description="Which of OpenAI's two APIs to call.")]


class _ExtraKeys(Protocol):
    headers: dict[str, str] | None
    extra_body: dict[str, Json] | None
    api: Literal["chat", "responses"] | None


def with_extras(choice: ModelChoice, keys: _ExtraKeys) -> ModelChoice:
    """`keys` were written beside this choice of model, and so are for its server."""
    if not (keys.headers or keys.extra_body or keys.api):
        return choice
    headers = tuple((name.lower(), value.strip()) for name, value in (keys.headers or {}).items())
    own = Extras(replace(choice, extras=()), headers, json.dumps(keys.extra_body or {}), keys.api)
    return replace(choice, extras=(*choice.extras, own))
