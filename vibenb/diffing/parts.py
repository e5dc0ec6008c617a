"""The parts of an answer that a check's `path` names, and goldens that hold several of them.

A part's *key* is its path from `$output`, `$trace` or `$meta`. A golden of more or less than the whole output
is a mapping by key, such as `{"$output": "Refunded.", "$trace.tool_calls": [...]}`.
"""

import functools
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Final

from vibenb.diffing.equality import key_text
from vibenb.diffing.paths import ANY_DEPTH, Glob, Item, Steps, format_path, is_key, parse_path
from vibenb.diffing.paths import OUTPUT as OUTPUT
from vibenb.diffing.policy import Rule, Rules
from vibenb.errors import SuiteError
from vibenb.marks import CLASS, INDEX, typed_like, unmarked, untyped
from vibenb.values import ABSENT, Json
from vibenb.wording import suggest

_MARKS: Final = (CLASS, INDEX)
_TRACE: Final = ("calls", "tool_calls", "replies", "steps", "cost", "tokens", "seconds")


def is_path(text: str) -> bool:
    """For an option that holds either a text or a path."""
    return bool(is_key(text) or re.fullmatch(r"\$([a-z]*[.\[]\S.*)?", text))


@functools.lru_cache(maxsize=1024)
def steps_of(path: str | None) -> Steps:
    """They begin with `$output`, `$trace` or `$meta`. None is the whole output."""
    steps = parse_path(path or "$")
    return steps if path and is_key(path) else (OUTPUT, *steps)


@functools.lru_cache(maxsize=1024)
def key_of(path: str | None) -> str:
    root, *steps = steps_of(path)
    return str(root) + format_path(["_", *steps])[1:]


def in_output(path: str | None) -> bool:
    return steps_of(path)[0] == OUTPUT


def check_path(path: str) -> None:
    """Raises SuiteError for a path that no answer could have."""
    root, *steps = steps_of(path)
    if re.match(r"\$\w", path) and not is_key(path):
        advice = suggest(str(steps[0]), ["$trace", "$meta"])
        raise SuiteError(f"`{path}` starts nowhere. {advice} For a key of the output, write `$.{path}`.")
    if ANY_DEPTH in steps:
        raise SuiteError(f"`{path}` has `**`, which only a rule may have. Name each step.")
    if root == "$trace" and steps and steps[0] not in _TRACE:
        raise SuiteError(f"a trace has no `{format_path(steps[:1])}`. {suggest(str(steps[0]), _TRACE)}")


def below(path: str | None, above: str | None) -> Steps | None:
    """The way from `above` down to `path`; None if it does not lie at or below it."""
    steps, start = steps_of(path), steps_of(above)
    return steps[len(start) :] if steps[: len(start)] == start else None


def outermost(paths: Iterable[str | None]) -> list[str]:
    """The keys of these paths, less those that lie inside another."""
    keys = list(dict.fromkeys(map(key_of, paths)))
    return [key for key in keys if not any(below(key, other) for other in keys)]


def select(value: Json, steps: Steps) -> Json:
    """ABSENT if there is nothing there. `*`, and a selector that several items fit, give a list of all."""
    if not steps:
        return value
    step, rest = steps[0], steps[1:]
    value = untyped(value)
    if (type(value), isinstance(step, Item)) not in ((list, True), (dict, False)):
        return ABSENT
    if isinstance(step, str):
        return select(value.get(step, ABSENT), rest)
    if isinstance(step, Glob):
        found = [item for name, item in value.items() if fnmatchcase(name, step.text) and name not in _MARKS]
    elif step.index is not None:
        return select(value[step.index], rest) if step.index < len(value) else ABSENT
    elif step.field is None:
        found = value
    else:
        found = [item for item in value if key_text(unmarked(item), step.field) == step.text]
        if len(found) < 2:
            return select(found[0], rest) if found else ABSENT
    selected = [select(item, rest) for item in found]
    return ABSENT if any(each is ABSENT for each in selected) else selected


def has_parts(golden: Json) -> bool:
    return type(golden) is dict and bool(golden) and all(map(is_key, golden))


def split(golden: Json) -> dict[str, Json]:
    """A golden's parts by key."""
    return golden if has_parts(golden) else {} if golden is ABSENT else {OUTPUT: golden}


def joined(parts: Mapping[str, Json]) -> Json:
    """The golden that `split` reads back."""
    held = {key: value for key, value in parts.items() if value is not ABSENT}
    return held[OUTPUT] if held.keys() == {OUTPUT} and not has_parts(held[OUTPUT]) else held


def with_old_types(old: Json, edited: Json) -> Json:
    """As `marks.typed_like`, for each part."""
    before = split(old)
    return joined({key: typed_like(before.get(key), part) for key, part in split(edited).items()})


def spelled_out(steps: Steps) -> Steps:
    """A difference's steps as its path reads them: a key is as many steps as it has."""
    if not (steps and isinstance(steps[0], str) and is_key(steps[0])):
        return steps
    start = steps_of(steps[0])
    return (*start[start[0] == OUTPUT :], *steps[1:])


def clicked_within(path: str | None, rules: Rules) -> Rules:
    """A case's clicked rules, as they apply to one part. None of them can turn the whole comparison off."""
    if key_of(path) == OUTPUT:
        return rules
    kept: dict[str, Rule] = {}
    for place, rule in rules.items():
        steps = parse_path(place) if place.startswith("**") else below(place, path)
        if steps is not None and (rule := {k: v for k, v in rule.items() if steps or k != "ignore"}):
            kept[format_path(steps)] = rule
    return kept
