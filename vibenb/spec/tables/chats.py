"""Conversations in the forms that other tools write them."""

import json
import re
from typing import Any

import yaml

from vibenb.lazy_re import lazy
from vibenb.spec.yaml import yaml_reader

_ROLES = {"system", "developer", "user", "human", "assistant", "ai", "model", "tool", "function"}
_SAID = {"content", "parts", "tool_calls", "function_call"}
_EXAMPLE_ROLES = {"example_user": "user", "example_assistant": "assistant"}
_JSON_START = lazy(r'\s*(?:\[\s*[\[{]|\{\s*")')
_YAML_LIST = lazy(rf"^\s*- +\{{?(?:role|content|{'|'.join(sorted(_ROLES))}):", re.MULTILINE)


def is_chat(value: Any) -> bool:
    """Whether it is a list of messages, even if some are of a kind that cannot be sent."""
    if not (isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1) or not len(value):
        return False
    if not all(isinstance(turn, dict) for turn in value):
        return False
    return all({"role", "content"} <= turn.keys() for turn in value) or any(
        str(turn.get("role")) in _ROLES and not _SAID.isdisjoint(turn) for turn in value
    )


def spells_chat(text: str, *, in_yaml: bool = False) -> bool:
    """Whether all of the text is a conversation written as JSON or, if `in_yaml`, as YAML or JSON Lines."""
    try:
        if _JSON_START.match(text):
            lines = text.split("\n") if in_yaml and re.search(r"\}\s*\n\{", text) else None
            data = [json.loads(line) for line in lines if line.strip()] if lines else json.loads(text)
        elif in_yaml and _YAML_LIST.search(text):
            data = yaml_reader.load(text)
        else:
            return False
    except (ValueError, RecursionError, yaml.YAMLError):
        return False
    turns = data.get("messages", data.get("contents")) if isinstance(data, dict) else data
    return is_chat(turns) or (isinstance(turns, list) and bool(turns) and all(map(_is_short_turn, turns)))


def _is_short_turn(turn: Any) -> bool:
    """As in `{system: Be brief}` or `["human", "Hello"]`."""
    size = 1 if isinstance(turn, dict) else 2
    return isinstance(turn, dict | list) and len(turn) == size and str(next(iter(turn))) in _ROLES


def plain_turn(turn: Any) -> Any:
    """Read the chat formats' other spellings: few-shot examples by name, and content as text parts."""
    if not isinstance(turn, dict):
        return turn
    turn = {key: value for key, value in turn.items() if value is not None}
    if str(turn.get("name")) in _EXAMPLE_ROLES:
        turn["role"] = _EXAMPLE_ROLES[turn.pop("name")]
    parts = turn.get("content")
    if isinstance(parts, list) and all(
        isinstance(part, dict) and type(part.get("text")) is str for part in parts
    ):
        turn["content"] = "\n".join(part["text"] for part in parts)
    return turn
