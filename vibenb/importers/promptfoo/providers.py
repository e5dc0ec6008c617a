"""promptfoo's `providers`, as the keys of a suite. No key is copied: it is named by its variable."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from vibenb.errors import SuiteError
from vibenb.importers.promptfoo.code import Code
from vibenb.importers.promptfoo.config import CODE, Config, Gap, as_list, is_file, mapping
from vibenb.lazy_re import lazy
from vibenb.providers.secrets import is_secret

_OURS = {
    "openai": "openai", "anthropic": "anthropic", "google": "google", "azure": "azure", "azureopenai": "azure",
    "openrouter": "openrouter", "ollama": "ollama",
}  # fmt: skip
_LIKE_OPENAI = {
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "deepseek": ("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "xai": ("https://api.x.ai/v1", "XAI_API_KEY"),
    "mistral": ("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "togetherai": ("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "fireworks": ("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "perplexity": ("https://api.perplexity.ai", "PERPLEXITY_API_KEY"),
    "cerebras": ("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
}
_BY_LITELLM = {"bedrock": "bedrock", "vertex": "vertex_ai", "cohere": "cohere_chat"}
_ID = lazy(r"([\w-]+):(?:(chat|messages|responses|converse|completion):)?(.+)")
_NO_CHAT = lazy(
    r"(assistant|agents?|chatkit|codex[\w-]*|embeddings?|foundry-agent|image|kb|live|moderation|realtime"
    r"|transcription|video|voice|claude-(agent-sdk|code))(:|$)"
)
_NO_TEMPERATURE = lazy(r"gpt-[5-9]|o\d|claude-[a-z]+-([5-9]|4-[7-9])")
_ANY_KEY = "x9Z" * 8
_ENV = lazy(r"\{\{\s*env\.(\w+)\s*\}\}")

_KEYS = {
    "temperature": "temperature", "top_p": "top_p", "topP": "top_p", "seed": "seed", "stop": "stop",
    "stop_sequences": "stop", "stopSequences": "stop", "reasoning_effort": "reasoning_effort",
    "effort": "reasoning_effort", "max_tokens": "max_tokens", "max_completion_tokens": "max_tokens",
    "max_output_tokens": "max_tokens", "maxOutputTokens": "max_tokens", "maxTokens": "max_tokens",
    "num_predict": "max_tokens",
}  # fmt: skip
_IN_BODY = {
    "anthropic": ("thinking", "top_k", "metadata", "cache_control"),
    "google": ("safetySettings",),
    "chat": ("frequency_penalty", "presence_penalty", "response_format", "logit_bias", "verbosity", "user"),
}
_NO_EFFECT = (
    "apiKeyRequired",
    "cost",
    "inputCost",
    "outputCost",
    "maxRetries",
    "stream",
    "omitDefaults",
    "isReasoningModel",
)


@dataclass
class Provider:
    name: str
    """For the suite's id."""
    keys: dict[str, Any] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    """Settings that did not convert."""
    missing: str = ""
    """Why nothing can be called in its place."""


def entries(config: Config, written: Any) -> Iterator[dict[str, Any]]:
    """Each provider as a mapping with an `id`, in whichever of its forms it is written."""
    for entry in as_list(written):
        if is_file(entry) and not CODE.fullmatch(entry):
            for path in config.files(entry):
                yield from (each for found in as_list(config.data_in(path)) for each in _entry(found))
        else:
            yield from _entry(entry)


def _entry(entry: Any) -> Iterator[dict[str, Any]]:
    if isinstance(entry, str):
        yield {"id": entry}
    elif "id" in (entry := mapping(entry, "a provider")):
        yield entry | {"id": str(entry["id"])}
    else:
        for name, rest in entry.items():
            rest = rest if isinstance(rest, dict) else {"id": rest}
            yield {"label": rest.get("id")} | rest | {"id": name}


def convert(config: Config, code: Code, entry: dict[str, Any], more: dict[str, Any]) -> Provider:
    """`more` is what a prompt or a test adds to the provider's `config`."""
    name, settings = entry["id"], mapping(entry.get("config"), "a provider's `config`") | more
    provider = Provider(str(entry.get("label") or _short(name)))
    if entry.get("transform"):
        provider.gaps.append(
            f"The `transform` of {name} is code. Give each check a `path`, or test a `function` that applies it."
        )
    if entry.get("env"):
        provider.keys["env"] = environment(config, entry["env"])
    try:
        if name == "echo":
            provider.keys["function"] = code.echo()
        elif found := re.fullmatch(r"(?:file://|python:)(.+\.py)(?::(\w+))?", name):
            settings = config.contents(settings)
            provider.keys["function"] = code.provider(found[1], found[2] or "call_api", settings)
        else:
            _model(config, name, settings, provider)
    except SuiteError as error:
        provider.missing = str(error)
    return provider


def _short(name: str) -> str:
    """The model or file that it names. An address may hold a key, so only its scheme is kept."""
    if re.match(r"(http|ws)s?:", name):
        return name.partition(":")[0]
    return re.sub(r".*/|^[\w-]+:(chat:|messages:|responses:)?", "", name)


def _is_key(config: Config, name: str, value: str) -> bool:
    """By its name, whatever its value, or else by its value."""
    return is_secret(name, _ANY_KEY) or "cookie" in name.lower() or config.secrets.text(value) != value


def environment(config: Config, written: Any) -> dict[str, str]:
    env = {}
    for name, value in mapping(written, "`env`").items():
        if _ENV.fullmatch(text := str(value)) or not _is_key(config, name, text):
            env[name.replace("OPENAI_API_BASE_URL", "OPENAI_BASE_URL")] = _ENV.sub(r"${\1}", text)
        else:
            config.note(f"The key in `env` was not copied. Set {name} in your environment.")
    return env


def _model(config: Config, name: str, settings: dict[str, Any], provider: Provider) -> None:
    keys, found = provider.keys, _ID.fullmatch(name)
    vendor, api, model = found.groups() if found else ("", None, "")
    if model in ("chat", "responses"):
        api, model = model, settings.pop("model", "")
    if (
        vendor not in _OURS | _LIKE_OPENAI | _BY_LITELLM
        or not model
        or "{{" in model
        or _NO_CHAT.match(model)
        or (api == "completion" and vendor not in ("ollama", "bedrock"))
    ):
        name = (
            re.sub(r"(?<=://)(?:[^/@]*@)?([^/?]*).*", r"\1", name)
            if name.startswith(("http", "ws"))
            else name
        )
        raise Gap(
            f"The provider `{name}` has no equivalent here. Give the suite a `model`, with a "
            "`base_url` if its server speaks OpenAI's API, or write a `function` that calls it."
        )
    if vendor in _LIKE_OPENAI:
        keys |= dict(zip(("model", "base_url", "api_key_env"), (model, *_LIKE_OPENAI[vendor]), strict=True))
    elif vendor in _BY_LITELLM:
        keys["model"] = f"litellm:{_BY_LITELLM[vendor]}/{model}"
        config.note(f"`{vendor}` is reached through litellm. Install it with: pip install 'vibenb[litellm]'")
    else:
        vendor = _OURS[vendor]
        keys["model"] = f"{vendor}:{model}"
    if api == "responses":
        keys["api"] = api
    _address(config, vendor, settings, keys)
    nested = settings.pop("generationConfig", None) or settings.pop("inferenceConfig", None)
    for key, value in (settings | mapping(nested, "`generationConfig`")).items():
        try:
            if value is not None and key not in _NO_EFFECT:
                _setting(config, vendor, key, config.contents(value), keys)
        except SuiteError as error:
            provider.gaps.append(f"The setting `{key}` of {name}: {error}")
    _defaults(vendor, model, keys, add=not (settings.get("omitDefaults") or settings.get("isReasoningModel")))


def _address(config: Config, vendor: str, settings: dict[str, Any], keys: dict[str, Any]) -> None:
    host, url = settings.pop("apiHost", None), settings.pop("apiBaseUrl", None)
    if url := f"https://{host}{'/v1' if vendor == 'openai' else ''}" if host else url:
        if "{{" in (url := str(url)) or config.secrets.text(url) != url:
            raise Gap(
                "The provider's address is a template or holds a key. Write it as the suite's `base_url`."
            )
        keys["base_url"] = url
    key, variable = settings.pop("apiKey", None), settings.pop("apiKeyEnvar", None)
    usual = keys.get("api_key_env") or f"{'AZURE_OPENAI' if vendor == 'azure' else vendor.upper()}_API_KEY"
    if key and (found := _ENV.fullmatch(str(key))):
        variable = found[1]
    elif key:
        variable = variable or usual
        config.note(f"A provider's `apiKey` was not copied. Set {variable} in your environment.")
    elif url and urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1") and vendor != "ollama":
        variable = variable or (usual if settings.get("apiKeyRequired", True) else None)
    if variable and (url or variable != usual):
        keys["api_key_env"] = variable


def _setting(config: Config, vendor: str, key: str, value: Any, keys: dict[str, Any]) -> None:
    shape = value if isinstance(value, dict) else {}
    wire = vendor if vendor in _IN_BODY else "" if keys.get("api") else "chat"
    if key == "headers" and shape:
        keys[key] = {name: _header(config, name, str(text)) for name, text in shape.items()}
    elif "{{" in str(value):
        raise Gap("it is a template. Write it out in the suite, or test a `function`.")
    elif key in _KEYS:
        keys[_KEYS[key]] = value
    elif key == "reasoning" and shape.keys() == {"effort"}:
        keys["reasoning_effort"] = shape["effort"]
    elif key in ("response_format", "output_format") and shape.get("type") == "json_schema":
        schema = mapping(shape.get("json_schema", shape), "`json_schema`").get("schema")
        keys["response_schema"] = mapping(schema, "`schema`")
    elif key == "tools":
        keys[key] = [_tool(each) for each in as_list(value)]
    elif key == "tool_choice":
        choice = shape.get("function", shape) if shape else {"type": value}
        choice = mapping(choice, "`tool_choice`")
        keys[key] = choice.get("name") or {"any": "required"}.get(str(choice.get("type")), choice.get("type"))
    elif key == "region" and vendor in _BY_LITELLM:
        variable = "AWS_REGION_NAME" if vendor == "bedrock" else "VERTEXAI_LOCATION"
        keys["env"] = keys.get("env", {}) | {variable: value}
    elif key in ("passthrough", "extra_body") and shape:
        keys["extra_body"] = keys.get("extra_body", {}) | shape
    elif key in _IN_BODY.get(wire, ()):
        keys["extra_body"] = keys.get("extra_body", {}) | {key: value}
    elif key != "showThinking" or value:
        raise Gap("it has no equivalent here. If the API takes it, put it under the suite's `extra_body`.")


def _header(config: Config, name: str, text: str) -> str:
    if "{{" in _ENV.sub("", text):
        raise Gap(f"the header {name} is a template. Write it under the suite's `headers`.")
    if _ENV.search(text) or not _is_key(config, name, text):
        return _ENV.sub(r"${\1}", text.replace("$", "$$"))
    variable = re.sub(r"\W", "_", name.upper()) + "_HEADER"
    config.note(f"The header {name} was not copied. Set {variable} to its value in your environment.")
    return f"${variable}"


def _tool(written: Any) -> dict[str, Any]:
    tool = mapping(written, "a tool")
    tool = mapping(tool.get("function", tool), "a tool")
    if "name" not in tool or written.get("type", "function") not in ("function", "custom"):
        raise Gap("only a function is a tool here. Put the others under the suite's `extra_body`.")
    parameters = tool.get("parameters", tool.get("input_schema"))
    parts = {"name": tool["name"], "description": tool.get("description"), "parameters": parameters}
    parts["strict"] = tool.get("strict")
    return {key: value for key, value in parts.items() if value is not None}


def _defaults(vendor: str, model: str, keys: dict[str, Any], *, add: bool) -> None:
    """promptfoo sends a temperature of 0 and a limit of 1,024 tokens unless told otherwise.

    It sends no temperature, even a stated one, to a model that takes none.
    """
    if vendor not in ("openai", "anthropic", "azure", "openrouter", *_LIKE_OPENAI):
        return
    if _NO_TEMPERATURE.match(model.rpartition("/")[2]) or "thinking" in keys.get("extra_body", {}):
        keys.pop("temperature", None)
    elif add:
        if vendor != "anthropic" or "top_p" not in keys:  # Anthropic takes only one of the two.
            keys.setdefault("temperature", 0)
        keys.setdefault("max_tokens", 1024)
