"""Any vendor that litellm knows. It writes and sends the request; retries, the cap and errors stay ours."""

import contextlib
import copy
import functools
import importlib
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from vibenb import threads
from vibenb.errors import MissingExtra, SuiteError, TransientError
from vibenb.lazy_re import lazy
from vibenb.providers.access import Access, Service
from vibenb.providers.base import Endpoint, Reply, Request, Usage
from vibenb.providers.failures import Failure
from vibenb.providers.wire import chat
from vibenb.providers.wire.adapter import present
from vibenb.values import Json, digest

# Or, as it is imported, litellm would download its tables and load a .env file.
_AT_HOME = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_CLOUDS = ("bedrock", "sagemaker", "vertex_ai", "azure")
"""Each account has addresses of its own there, so its credentials go with a `base_url`."""
_PLACES = lazy(r"(_API_BASE|_BASE_URL|_ENDPOINT(_URL)?|AWS_\w*REGION\w*|VERTEX\w*_(PROJECT|LOCATION))$")
_FINISHED = lazy(r"(?i)stop|end|complete|finish(ed)?$|tool.?(use|calls?)$|function_call|eos")


@functools.cache
def _library() -> Any:
    for name, value in _AT_HOME.items():
        os.environ.setdefault(name, value)
    try:
        litellm: Any = importlib.import_module("litellm")
    except ImportError:
        raise MissingExtra("`provider: litellm`", "litellm") from None
    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    return litellm


class _Access(Access):
    """litellm finds each vendor's address and key itself, where the suite gives none."""

    def __init__(self, endpoint: Endpoint, env: Mapping[str, str]) -> None:
        super().__init__(Service("https://litellm", "", (), hosted=False), endpoint, env)
        self.base = self.base if endpoint.base_url else "litellm's vendor"
        self._elsewhere = bool(endpoint.base_url)

    @property
    def key_advice(self) -> str:
        if self.variable or self.headers:
            return super().key_advice
        advice = "Check the credentials that litellm reads for this vendor"
        return advice + "; for a `base_url`, name a key with `api_key_env`" * self._elsewhere

    def key_for(self, model: str) -> str | None:
        """None lets litellm send the vendor's own key, which another address must not get."""
        if self.key or not self._elsewhere or model.startswith(_CLOUDS):
            return self.key
        return self.headers.get("authorization", "").removeprefix("Bearer ") or "none"


class LiteLLM:
    sends_extras = True

    def __init__(self, endpoint: Endpoint, env: Mapping[str, str]) -> None:
        if endpoint.api == "responses":
            raise SuiteError(
                "litellm takes the API from the name, as in `openai/responses/MODEL`. Remove `api`."
            )
        self._base_url = endpoint.base_url
        self._extra_body: dict[str, Json] = json.loads(endpoint.extra_body or "{}")
        self._access = _Access(endpoint, env)
        places = {name: value for name, value in env.items() if _PLACES.search(name)}
        self.address = self._access.base if endpoint.base_url else digest(places)
        self._known: set[str] = set()

    def check(self, request: Request) -> None:
        litellm = _library()
        if self._access.problem:
            raise SuiteError(self._access.problem)
        if request.model not in self._known:
            try:
                litellm.get_llm_provider(request.model)
            except litellm.BadRequestError:
                raise SuiteError(
                    f"litellm knows no vendor for `{request.model}`. Write VENDOR/MODEL, as in "
                    "`bedrock/us.amazon.nova-pro-v1:0`."
                ) from None
            self._known.add(request.model)

    async def run(self, request: Request) -> Reply:
        """On a thread: litellm's async clients would outlive our loop, and its credentials may block."""
        reply: Reply = await threads.call(self._complete, request)
        return reply

    def _complete(self, request: Request) -> Reply:
        heard: dict[str, Any] = {}
        route = present(
            base_url=self._base_url,
            api_key=self._access.key_for(request.model),
            extra_headers=dict(self._access.headers) or None,
        )
        ours = {
            "num_retries": 0,
            "max_retries": 0,
            "drop_params": False,
            "caching": False,
            "logger_fn": heard.update,
        }
        # litellm edits the messages and schemas that it is given.
        arguments = copy.deepcopy(chat.encode(request, "max_tokens") | route | self._extra_body)
        try:
            data = _library().completion(**ours | arguments).model_dump()
        except Exception as error:
            return self._failed(error)
        choice, word = data["choices"][0], _vendors_stop(heard.get("original_response"))
        if word and choice["finish_reason"] in ("stop", "tool_calls") and not _FINISHED.match(word):
            choice["finish_reason"] = word
        reply = chat.decode(request, data)
        reply.served_model = data.get("model") or ""
        return reply

    def _failed(self, error: Exception) -> Reply:
        """Read as any server's error, from the vendor's own response where litellm kept it."""
        causes = {type(each).__name__: each for each in _causes(error)}
        status, text, headers = getattr(error, "status_code", 400), str(error), {}
        if response := getattr(causes.get("HTTPStatusError"), "response", None):
            status, text, headers = response.status_code, response.text, response.headers
        elif "JSONDecodeError" in causes:
            raise TransientError(f"{self._access.base} did not send a model's reply. Check the base URL.")
        elif status >= 500:
            reached = not causes.keys().isdisjoint(("ReadError", "RemoteProtocolError"))
            raise TransientError(f"The call to {self._access.base} failed: {text}", reached=reached)
        return Failure(status, headers, text, _parsed(text)).outcome(self._access)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _parsed(text: Any) -> Json:
    with contextlib.suppress(ValueError):
        return json.loads(text) if isinstance(text, str) else text


def _vendors_stop(response: Any) -> str:
    """Why the vendor ended its reply. litellm reports most reasons that it does not know as a proper end."""
    with contextlib.suppress(AttributeError, LookupError, TypeError):
        data = _parsed(response)
        first = (data.get("choices") or data.get("candidates") or [data])[0]
        keys = ("finish_reason", "finishReason", "stopReason", "stop_reason")
        return next((first[key] for key in keys if isinstance(first.get(key), str)), "")
    return ""


def cost(model: str, usage: Usage) -> float | None:
    """By the table that litellm ships. It is not asked about other models, which it may look up on the network."""
    litellm = _library()
    vendor, _, bare = model.partition("/")
    listed = litellm.model_cost.get(model)
    if not listed and (entry := litellm.model_cost.get(bare.removeprefix("converse/"))):
        listed = entry if str(entry.get("litellm_provider")).startswith(vendor) else None
    if not (listed and listed.get("output_cost_per_token")):
        return None
    cached = {"cached_tokens": usage.cache_read_tokens, "cache_creation_tokens": usage.cache_write_tokens}
    counts = litellm.Usage(usage.input_tokens, usage.output_tokens, prompt_tokens_details=cached)
    return float(
        sum(litellm.cost_per_token(model, usage.input_tokens, usage.output_tokens, usage_object=counts))
    )
