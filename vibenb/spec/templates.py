"""`{{name}}` in prompts, inputs and checks. Filling is one pass, so a variable's value is never a template."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.values import to_json
from vibenb.wording import clip, suggest

_PLACEHOLDER = lazy(r"\{\{[ \t]*+([^\s{}\"'][^{}\n]*+)\}\}")
"""Doubled braces around nothing, a quote or a line break are JSON in a prompt, and stay as they are."""
_STEP = lazy(r"\.|\[(?=\d+\])|(?<=\d)\]")
_SINGLE = lazy(r"(?<!\{)\{(\w+)\}(?!\})")
_OTHER_PLACEHOLDER = lazy(r"\$\{(\w+)\}|(?<![\w}\])^.])\{\{\{ *(\w+) *\}\}\}")
"""A shell's or Mustache's. In `\\boxed{{{n}}}` and `\\d{{{n}}}`, the outer braces are meant."""
_FOREIGN = lazy(
    r"\{%[-+]?\s*+[a-z]\w*+[^%]*+(?:%(?!\})[^%]*+){0,8}%\}"  # A statement.
    r"|\{#(?:[^{}#]|#(?!\})|\{\{[^{}]*+\}\})*+#\}"  # A comment.
    r"|\{\{-?\s*+[\w.\[\]]++\s*+\|[^{}]*+\}\}"  # A filter.
    r"""|\{\{-?\s*+(?:"[^"\n]*+"|'[^'\n]*+')\s*+(?:[|~+]|if\b)[^{}]*+\}\}"""  # An expression on a text.
    r"|\{\{[#/][a-z][^{}]*+\}\}"  # A block of Handlebars or Mustache.
    r"|\{\{[ \t]*+(?:\n\s*+[A-Za-z_][\w.]*+|[A-Za-z_][\w.]*+[ \t]*+\n)\s*+\}\}"  # A name over several lines.
)
_FILE = lazy(r"\s*file://(?P<absolute>/)?[^\s/][^\n]*")


def names(template: Any) -> Iterator[str]:
    """The variables that a text uses, or the texts within a list or mapping."""
    return (name.rstrip() for text in texts(template) for name in _PLACEHOLDER.findall(text))


def variables(template: Any) -> set[str]:
    """Its names, and the variable that each dotted one looks into."""
    return {each for name in names(template) for each in (name, root_of(name))}


def root_of(name: str) -> str:
    return _STEP.split(name)[0] or name


def value_of(name: str, values: Mapping[str, Any]) -> Any:
    """A variable, or with `order.lines.0` or `order.lines[0]` a part of one. Raises SuiteError."""
    if name in values:
        return values[name]
    root, *steps = filter(None, _STEP.split(name)) if _STEP.split(name)[0] else [name]
    if root not in values:
        raise undefined(name, values)
    value, above = values[root], root
    for step in steps:
        value = parsed(value) if isinstance(value, str) else value
        value = value if value is None or isinstance(value, str | dict | list) else to_json(value)
        parts = {str(i): item for i, item in enumerate(value)} if isinstance(value, list) else value
        if not isinstance(parts, dict) or step not in parts:
            advice = suggest(step, list(map(str, parts))) if isinstance(parts, dict) and parts else "Add it."
            raise SuiteError(f"{{{{{name}}}}} has no value in this case: `{above}` has no `{step}`. {advice}")
        value, above = parts[step], f"{above}.{step}"
    return value


def parsed(text: str) -> Any:
    """A table's cell that is a JSON object or array, as data; any other text as it is."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text
    except (ValueError, RecursionError):
        return text


def undefined(name: str, values: Mapping[str, Any]) -> SuiteError:
    if name in ("input", "expected"):
        return SuiteError(f"{{{{{name}}}}} has no value in this case. Give the case an `{name}`.")
    advice = suggest(root_of(name), values, "Add it under `variables`, or as a column.")
    return SuiteError(f"{{{{{name}}}}} has no value in this case. {advice}")


def in_single_braces(template: Any) -> set[str]:
    """The names that it holds as an f-string or a shell would."""
    return {name for text in texts(template) for name in _SINGLE.findall(text)}


def slips(template: Any, *, single: bool) -> dict[str, str]:
    """What to say of each name that a check holds as another tool's placeholder. `single` counts `{name}` too."""
    found = {name: f"{{{name}}}" for name in (in_single_braces(template) if single else ())}
    for text in texts(template):
        found |= {each[1] or each[2]: each[0] for each in _OTHER_PLACEHOLDER.finditer(text)}
    return {
        name: f"{written}, which is no template, yet this case has a value for it. "
        f"To fill it in, write {{{{{name}}}}}; to look for it as it is, put it in a variable."
        for name, written in found.items()
    }


def refuse_foreign(template: Any, what: str, *, can_be_jinja: bool = False) -> None:
    """Another tool's template would be taken for plain text."""
    for text in texts(template):
        if found := _FOREIGN.search(text):
            is_jinja = can_be_jinja and not found[0].startswith(("{{#", "{{/"))
            raise SuiteError(
                f"{what} has `{clip(' '.join(found[0].split()), 40)}`, but only {{{{name}}}} is filled here. "
                f"{'For Jinja, give the suite `template: jinja`. Or put' if is_jinja else 'Put'} "
                "the text that it stands for in a variable; a variable's value is used as it is."
            )


def refuse_file(value: Any, what: str, *, urls_too: bool = True) -> None:
    """A value that is only `file://doc.md` stands for that file in promptfoo. Its name is no use to a model.

    `file:///tmp/doc.md` is also an ordinary URL, which a function may open and a check may look for.
    """
    if not isinstance(value, str):
        for item in value if type(value) is list else ():
            if isinstance(item, str):
                refuse_file(item, what, urls_too=urls_too)
    elif (
        "file://" in value
        and (found := _FILE.fullmatch(value.rstrip()))
        and (urls_too or not found["absolute"])
    ):
        raise SuiteError(
            f"{what} is `{clip(value.strip(), 60)}`, but such a file is not read. Put its text there, "
            "or use `prompt_file`, or a folder as `cases_file`. If you mean the address, put a word before it."
        )


def texts(template: Any) -> Iterator[str]:
    """Each text that has a brace, also within a list or mapping."""
    if isinstance(template, str):
        if "{" in template:
            yield template
    elif isinstance(template, list | dict):
        for item in template.values() if isinstance(template, dict) else template:
            yield from texts(item)


def fill(template: Any, text_of: Callable[[str], str]) -> Any:
    """Replace each placeholder in a text, or in the texts within a list or mapping, by `text_of(name)`."""
    if type(template) is str and "{{" not in template:
        return template

    def filled(text: str) -> str:
        parts = _PLACEHOLDER.split(text)
        parts[1::2] = map(text_of, map(str.rstrip, parts[1::2]))
        return "".join(parts)

    return each_text(template, filled)


def each_text(template: Any, change: Callable[[str], str]) -> Any:
    """Change each text that has a brace, also within a list or mapping."""
    if isinstance(template, str):
        return change(template) if "{" in template else template
    if isinstance(template, dict):
        return {key: each_text(item, change) for key, item in template.items()}
    return [each_text(item, change) for item in template] if isinstance(template, list) else template


def around_names(template: str, change: Callable[[str], str]) -> str:
    """The template with all but its placeholders changed."""
    parts = _PLACEHOLDER.split(template)
    return "".join("{{" + part + "}}" if number % 2 else change(part) for number, part in enumerate(parts))
