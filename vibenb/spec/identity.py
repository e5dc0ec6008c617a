"""What a case is: the data that its golden remembers, and the id that is made from it."""

import datetime as dt
import unicodedata
from typing import Any

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.options import Plain, as_argument
from vibenb.spec.attachments.attachment import Attachment
from vibenb.spec.tables import folded
from vibenb.spec.tables.rows import WrittenCase
from vibenb.spec.tools import function_of
from vibenb.values import ABSENT, Json, as_text, digest, to_json

_SLUG_LENGTH = 32
_WORD = lazy("[a-z0-9]+")
_KEY_LIKE = lazy(r"(?<![\w-])(?=[\w-]{20})[\w-]*\d[\w-]*")
"""Left out of a slug: an id goes into file names and reports, where nothing masks it."""


def as_written(value: Any) -> Json:
    """A value as JSON, with YAML's `1.10` and a table's `2024-03-04` as they were typed."""
    if type(value) is str and value.isascii():
        return value
    if isinstance(value, dt.datetime) and value.tzinfo is None and value.time() == dt.time():
        return value.date().isoformat()
    if isinstance(value, Attachment):
        return {"file": value.name, "sha256": value.digest}
    return to_json(value)


def own_data(row: WrittenCase, is_prompt: bool) -> dict[str, Json]:
    own: dict[str, Json] = {}
    if row.input is not None:
        own["input"] = _remembered(row.input, row, is_prompt)
    if row.turns:
        own["turns"] = to_json(row.turns)
    if row.variables:
        own["variables"] = {
            to_json(name): _remembered(value, row, is_prompt) for name, value in row.variables.items()
        }
    if row.tools is not None:
        own["tools"] = row.tools
    if row.tool_results:
        own["tool_results"] = {
            tool: {"function": getattr(function, "__name__", "")}
            if callable(function := function_of(result))
            else result
            for tool, result in row.tool_results.items()
        }
    if row.expected is not ABSENT:
        own["expected"] = to_json(row.expected.value) if type(row.expected) is Plain else row.expected
    return own


def _remembered(value: Any, row: WrittenCase, is_prompt: bool) -> Json:
    try:
        if type(value) is str:
            return value if value.isascii() else to_json(value)
        if not is_prompt:
            return as_written(as_argument(value))
        written = as_written(value)  # A prompt cannot tell 3 from "3", so neither does its golden.
        return as_text(written) if isinstance(written, int | float) else written
    except (ValueError, RecursionError) as error:
        if is_prompt or row.id is None:
            advice = "" if is_prompt else " Or give the case an `id`."
            raise SuiteError(f"{error}.{advice}") from None
        return f"<{type(value).__name__}>"


def made_id(own: dict[str, Json]) -> str:
    """A readable slug and a hash. Neither the spelling of a header nor the type of a cell changes it."""
    variables = sorted([(folded(name), as_text(value)) for name, value in own.get("variables", {}).items()])
    given, turns = own.get("input"), own.get("turns")
    if turns:
        text = last_user_turn(turns) or ""
    elif given is not None:
        text = given if type(given) is str else as_text(_sorted(given))
    else:
        text = " ".join(value[:100] for _, value in variables)
    text = text[:100] if text[:100].isascii() else _without_accents(text[:100])
    slug = "-".join(_WORD.findall(_KEY_LIKE.sub("", text).lower()))
    if len(slug) > _SLUG_LENGTH:
        slug = slug[: _SLUG_LENGTH + 1].rpartition("-")[0] or slug[:_SLUG_LENGTH]
    tools = [own[key] for key in ("tools", "tool_results") if key in own]
    return f"{slug or 'case'}-{digest([given, turns, variables, *tools])[:10]}"


def _sorted(value: Json) -> Json:
    if isinstance(value, dict):
        return [_sorted(value[key]) for key in sorted(value)]
    return [_sorted(item) for item in value] if isinstance(value, list) else value


def _without_accents(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))


def last_user_turn(turns: list[dict[str, str]]) -> str | None:
    return next((turn["content"] for turn in reversed(turns) if turn["role"] == "user"), None)
