"""Stand-ins for the keys that SDKs demand before they will make a client."""

import contextlib
import os
import threading
from collections.abc import Iterator

PLACEHOLDER = "placeholder"
"""A word that is never masked as a secret."""

_VENDORS = (
    "OPENAI AZURE_OPENAI AZURE OPENROUTER GROQ MISTRAL DEEPSEEK TOGETHER FIREWORKS XAI CEREBRAS COHERE CO"
)
_KEYS = [
    # The variable to set, and others that make it needless.
    *((f"{vendor}_API_KEY",) for vendor in _VENDORS.split()),
    ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ("GEMINI_API_KEY",),
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    ("AWS_ACCESS_KEY_ID",),
    ("AWS_SECRET_ACCESS_KEY",),
]


_STAY_AT_HOME = ("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS")
"""Without these, litellm fetches files of its own."""
_lock = threading.Lock()
_users: list[None] = []
_replaced: dict[str, tuple[str, str | None]] = {}


@contextlib.contextmanager
def placeholder_keys() -> Iterator[None]:
    """Fill in each key that is unset or empty, until the last such block ends. Enter it before any import."""
    with _lock:
        _users.append(None)
        missing = {names[0]: PLACEHOLDER for names in _KEYS if not any(map(os.environ.get, names))}
        missing |= {name: "True" for name in _STAY_AT_HOME if name not in os.environ}
        _replaced.update({name: (value, os.environ.get(name)) for name, value in missing.items()})
        os.environ.update(missing)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            while _replaced and not _users:
                name, (value, before) = _replaced.popitem()
                if os.environ.get(name) == value:
                    del os.environ[name]
                    os.environ.update({} if before is None else {name: before})
