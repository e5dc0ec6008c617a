"""From a model as the user names it to the endpoint that serves it."""

import functools
import json
import re

from msgspec.structs import replace

from vibenb.errors import SuiteError, UsageError
from vibenb.lazy_re import lazy
from vibenb.providers import registry
from vibenb.providers.base import Endpoint
from vibenb.spec.resolved import ModelChoice, maker_of
from vibenb.wording import closest, did_you_mean

_PLUGIN_AND_MODEL = lazy(r"(.+?\.(?:py|[cm]?[jt]s)):(.*)")
_BY_ADDRESS = {
    "anthropic": r"https://api\.anthropic\.com(/|$)",
    "google": r"https://generativelanguage\.googleapis\.com(/v1(beta)?)?/?$",
    "openrouter": r"https://openrouter\.ai/",
    "azure": r"https://[\w-]+\.(openai|cognitiveservices)\.azure\.com(/|$)",
}
_OTHER_SERVICES = (
    r"(amazon|aws)?[-_]?bedrock\w*|(google[-_])?vertex\w*|google[-_]gla|gemini|claude|azure\w+|ollama_chat|aws|gcp"
    r"|groq|xai|grok|mistral|deepseek|cohere\w*|together\w*|fireworks\w*|perplexity|cerebras|sambanova|replicate"
    r"|huggingface|hf|deepinfra|databricks|watsonx|sagemaker|cloudflare\w*|github|nvidia_nim|hosted_vllm"
    r"|lm_?studio|localai|litellm\w*|portkey|ai21|moonshot|dashscope|openai[-_]\w+"
)
_VENDORS_MODEL = r"claude|gemini|gpt-\d|o\d(-|$)|grok-|anthropic[./]"
MAKERS = ("openai", "anthropic", "google")
_MAKERS_MODEL = lazy(r"claude|gemini|gpt-\d|o\d(-|$)")
_OPEN_WEIGHTS = lazy(r"openai/gpt-oss|google/(\w*gemma|flan)")
_BEDROCK_ID = lazy(r"(\w+\.)?(anthropic|amazon|meta|cohere|mistral|ai21|deepseek)\.[a-z]")
_OLLAMA_TAG = r"[eqv]?\d|latest|instruct|text|chat"


@functools.lru_cache(maxsize=256)
def choose(choice: ModelChoice) -> tuple[Endpoint, str]:
    """The endpoint and the bare model name."""
    prefix, model = _split(choice.model)
    if choice.provider and choice.provider != prefix:
        model = choice.model
    provider = choice.provider or prefix or _infer(model, choice.base_url)
    levels = [each for each in choice.extras if _is_for(each.written_for, choice)]
    headers = dict(header for each in levels for header in each.headers)
    body = {key: value for each in levels for key, value in json.loads(each.body).items()}
    api = next((each.api for each in reversed(levels) if each.api), None)
    extras = tuple(headers.items()), json.dumps(body) if body else "", api
    return Endpoint(provider, choice.base_url, choice.api_key_env, *extras), model


def server_of(choice: ModelChoice) -> tuple[str, str | None]:
    """Equal for the models that one server answers. Through litellm, a name begins with its vendor."""
    endpoint, model = choose(replace(choice, extras=()))
    vendor = model.partition("/")[0] if endpoint.provider == "litellm" else None
    return endpoint.provider, endpoint.base_url or vendor


def in_place_of(stated: ModelChoice, other: ModelChoice) -> ModelChoice:
    """A model that an experiment tries stays on the stated one's server, unless its name plainly leads elsewhere."""
    here, maker = choose(stated)[0].provider, maker_of(other.model)
    is_at_maker = here in MAKERS and not stated.base_url
    if other.provider:
        stays = other.provider == here
    elif is_at_maker:
        stays = maker == here
    else:
        is_makers = _MAKERS_MODEL.match(other.model) and (here, maker) != ("azure", "openai")
        stays = bool(stated.base_url or not is_makers)
    if not stays:
        return replace(other, extras=stated.extras)
    named = stated.provider or _split(stated.model)[0]
    tried = replace(stated, model=other.model, provider=other.provider or (None if is_at_maker else named))
    # With nothing beside it, a key may be any vendor's. litellm's vendors are one provider.
    owns_key = (stated.model or named or stated.base_url) and server_of(tried) == server_of(stated)
    return tried if owns_key else replace(tried, api_key_env=None)


def _is_for(written: ModelChoice, choice: ModelChoice) -> bool:
    """Whether what was written beside one choice may go with another. Beside no model, it is for any that fits."""
    if written.model:
        return server_of(written) == server_of(choice)
    return written.provider in (None, server_of(choice)[0]) and written.base_url in (None, choice.base_url)


def check_name(choice: ModelChoice) -> None:
    """Refuse a name that is plainly meant for another service than the one that it would be sent to."""
    name = choice.model.lower()
    if choice.provider or choice.base_url or _split(choice.model)[0] or _OPEN_WEIGHTS.match(name):
        return
    prefix, mark, rest = [*re.split(r"([:/])", name, maxsplit=1), "", ""][:3]
    meant = None
    if not _BEDROCK_ID.match(name):
        if not mark or prefix == "ft" or (mark == ":" and re.match(_OLLAMA_TAG, rest)):
            return
        aliases = {"gemini": "google", "claude": "anthropic"}
        is_family = re.search(r"\d|llama(?!.?cpp)", prefix) and prefix != "ollama"
        meant = aliases.get(prefix) or (None if is_family else closest(prefix, registry.names()))
        if re.fullmatch(_OTHER_SERVICES, prefix):
            meant = aliases.get(prefix)
        elif not re.match(_VENDORS_MODEL, rest) and not (meant and (mark == ":" or meant == prefix)):
            return
    guess = " " + did_you_mean(f"{meant}:{choice.model[len(prefix) + 1 :]}") if meant else ""
    if not meant and mark == "/":
        guess = f" If it is litellm's name, write `litellm:{choice.model}`."
    raise SuiteError(
        f"The model `{choice.model}` names no provider that vibenb has, so nothing was sent.{guess} "
        f"Write PROVIDER:MODEL with one of {', '.join(registry.names())}, or give the `base_url` of a server "
        f"that speaks OpenAI's API. To send this very name to OPENAI_BASE_URL, write `openai:{choice.model}`."
    )


def parse_target(text: str) -> ModelChoice:
    """One entry of `--targets`: `openai:gpt-6-luna`, `./my.py:model`, or a model's name alone."""
    provider, model = _split(text.strip())
    if not model or model.endswith(".py"):
        raise UsageError(
            f"The target {text!r} names no model. Write MODEL or PROVIDER:MODEL, as in openai:gpt-6-luna"
        )
    return ModelChoice(model, provider)


def _split(name: str) -> tuple[str | None, str]:
    """Only a known provider is a prefix: in `llama3:8b` the colon belongs to the model."""
    if plugin := _PLUGIN_AND_MODEL.fullmatch(name):
        return plugin[1], plugin[2]
    prefix, colon, model = name.partition(":")
    return (prefix, model) if colon and registry.find(prefix) else (None, name)


def _infer(model: str, base_url: str | None) -> str:
    if base_url:
        return next((name for name, host in _BY_ADDRESS.items() if re.match(host, base_url)), "openai")
    return maker_of(model)
