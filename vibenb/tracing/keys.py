"""Stand-ins for the keys that SDKs demand before they will make a client."""

import contextlib
import os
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


@contextlib.contextmanager
def placeholder_keys() -> Iterator[None]:
    """Fill in each key that is unset or empty. Enter this before the user's code is imported."""
    missing = {names[0]: os.environ.get(names[0]) for names in _KEYS if not any(map(os.environ.get, names))}
    os.environ.update(dict.fromkeys(missing, PLACEHOLDER))
    try:
        yield
    finally:
        for name, before in missing.items():
            if os.environ.get(name) == PLACEHOLDER:
                del os.environ[name]
                os.environ.update({} if before is None else {name: before})
