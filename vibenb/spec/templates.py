"""`{{name}}` in prompts and inputs. Filling is one pass, so a variable's value is never a template."""

import re
from collections.abc import Callable, Iterator
from typing import Any

_PLACEHOLDER = re.compile(r"\{\{[ \t]*+([^\s{}\"'][^{}\n]*+)\}\}")
"""Doubled braces around nothing, a quote or a line break are JSON in a prompt, and stay as they are."""
_SINGLE = re.compile(r"(?<![{$])\{(\w+)\}(?!\})")


def names(template: Any) -> Iterator[str]:
    """The variables that a text uses, or the texts within a list or mapping."""
    return (name.rstrip() for text in _texts(template) for name in _PLACEHOLDER.findall(text))


def in_single_braces(template: Any) -> set[str]:
    """The names that it holds as an f-string would."""
    return {name for text in _texts(template) for name in _SINGLE.findall(text)}


def _texts(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        if "{" in template:
            yield template
    elif isinstance(template, list | dict):
        for item in template.values() if isinstance(template, dict) else template:
            yield from _texts(item)


def fill(template: Any, text_of: Callable[[str], str]) -> Any:
    """Replace each placeholder in a text, or in the texts within a list or mapping, by `text_of(name)`."""
    if isinstance(template, str):
        if "{{" not in template:
            return template
        parts = _PLACEHOLDER.split(template)
        parts[1::2] = map(text_of, map(str.rstrip, parts[1::2]))
        return "".join(parts)
    if isinstance(template, dict):
        return {key: fill(item, text_of) for key, item in template.items()}
    return [fill(item, text_of) for item in template] if isinstance(template, list) else template
