"""Finds a provider by its name or path, and loads it on first use."""

import importlib
import pkgutil
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vibenb.errors import SuiteError
from vibenb.values import digest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "vibenb.providers"

# Written as entry points are, but listed here, because reading every package's metadata slows start-up.
BUILT_IN = {
    "openai": "vibenb.providers.wire.openai:OpenAI",
    "anthropic": "vibenb.providers.wire.anthropic:Anthropic",
    "google": "vibenb.providers.wire.google:Google",
    "azure": "vibenb.providers.wire.compatible:Azure",
    "openrouter": "vibenb.providers.wire.compatible:OpenRouter",
    "ollama": "vibenb.providers.wire.compatible:Ollama",
    "vllm": "vibenb.providers.wire.compatible:VLLM",
    "llamacpp": "vibenb.providers.wire.compatible:LlamaCpp",
    "litellm": "vibenb.providers.wire.litellm:LiteLLM",
}

_EXAMPLE = """\
def run(request):  # or async def; request has system, messages, model and max_tokens
    return {"content": "the reply", "usage": {"input_tokens": 100, "output_tokens": 50}}"""


def find(name: str) -> str | None:
    """The `module:object` that is registered under this name."""
    return BUILT_IN.get(name) or getattr(_installed().get(name), "value", None)


def load(name: str, folder: Path, lookup: Callable[[Any], Any]) -> tuple[Any, str]:
    """The module, object or class that offers `run`, and a text that identifies its code."""
    if re.search(r"\.[cm]?[jt]s$", name):
        python = name.rpartition(".")[0] + ".py"
        raise SuiteError(
            f"The provider {name} is JavaScript, and vibenb runs Python. "
            f"Write this in {python} and set `provider: {python}`:\n\n{_EXAMPLE}"
        )
    if name.endswith(".py"):
        if not (folder / name).is_file():
            raise SuiteError(
                f"There is no provider file {folder / name}. Give its path relative to the suite's file."
            )
        found, identity = lookup(name), f"{name}#{digest((folder / name).read_bytes())}"
    elif reference := find(name):
        try:
            found, identity = pkgutil.resolve_name(reference), reference
        except (Exception, SystemExit) as error:
            raise SuiteError(
                f"The provider {name} ({reference}) cannot be loaded: {type(error).__name__}: {error}. "
                "Reinstall the package that offers it."
            ) from None
    else:
        raise SuiteError(
            f"There is no provider {name!r}. Use one of {', '.join(names())}, "
            "the path of a Python file, or `base_url` for any OpenAI-compatible server."
        )
    if not callable(getattr(found, "run", None)):
        raise SuiteError(f"The provider {name} has no function `run`. Add:\n\n{_EXAMPLE}")
    return found, identity


def code_of(name: str, folder: Path, lookup: Callable[[Any], Any]) -> str:
    """A digest of a plugin's code and of the modules that it imports; empty for a built-in provider.

    It is the same on every machine. A package that is not installed as editable counts by its version.
    """
    if name in BUILT_IN:
        return ""
    from vibenb.spec.user_code.digests import code_digest
    from vibenb.spec.user_code.modules import users_file

    found, _ = load(name, folder, lookup)
    if name.endswith(".py"):
        return code_digest(found)
    point = _installed()[name]
    module = importlib.import_module(point.module)
    version = point.dist.version if point.dist and not users_file(vars(module)) else ""
    return digest([point.value, version, code_digest(module)])


def names() -> list[str]:
    return [*BUILT_IN, *_installed()]


def _installed() -> "dict[str, EntryPoint]":
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=GROUP)}
