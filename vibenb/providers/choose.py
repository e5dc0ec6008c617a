"""From a model as the user names it to the endpoint that serves it."""

import functools
import re

from vibenb.errors import UsageError
from vibenb.providers import registry
from vibenb.providers.base import Endpoint
from vibenb.spec.resolved import ModelChoice

_PLUGIN_AND_MODEL = re.compile(r"(.+?\.(?:py|[cm]?[jt]s)):(.*)")
_BY_ADDRESS = {
    "anthropic": r"https://api\.anthropic\.com(/|$)",
    "google": r"https://generativelanguage\.googleapis\.com(/v1(beta)?)?/?$",
    "openrouter": r"https://openrouter\.ai/",
    "azure": r"https://[\w-]+\.openai\.azure\.com(/|$)",
}


@functools.lru_cache(maxsize=256)
def choose(choice: ModelChoice) -> tuple[Endpoint, str]:
    """The endpoint and the bare model name."""
    prefix, model = _split(choice.model)
    if choice.provider and choice.provider != prefix:
        model = choice.model
    provider = choice.provider or prefix or _infer(model, choice.base_url)
    return Endpoint(provider, choice.base_url, choice.api_key_env), model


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
    if model.startswith("claude"):
        return "anthropic"
    return "google" if model.startswith("gemini") else "openai"
