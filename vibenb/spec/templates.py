"""`{{name}}` in prompts, inputs and checks. Filling is one pass, so a variable's value is never a template."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from vibenb.errors import SuiteError
from vibenb.wording import clip

_PLACEHOLDER = re.compile(r"\{\{[ \t]*+([^\s{}\"'][^{}\n]*+)\}\}")
"""Doubled braces around nothing, a quote or a line break are JSON in a prompt, and stay as they are."""
_SINGLE = re.compile(r"(?<!\{)\{(\w+)\}(?!\})")
_OTHER_PLACEHOLDER = re.compile(r"\$\{(\w+)\}|(?<![\w}\])^.])\{\{\{ *(\w+) *\}\}\}")
"""A shell's or Mustache's. In `\\boxed{{{n}}}` and `\\d{{{n}}}`, the outer braces are meant."""
_FOREIGN = re.compile(
    r"\{%[-+]?\s*+[a-z]\w*+[^%]*+(?:%(?!\})[^%]*+){0,8}%\}"  # A statement.
    r"|\{#(?:[^{}#]|#(?!\})|\{\{[^{}]*+\}\})*+#\}"  # A comment.
    r"|\{\{-?\s*+[\w.\[\]]++\s*+\|[^{}]*+\}\}"  # A filter.
    r"""|\{\{-?\s*+(?:"[^"\n]*+"|'[^'\n]*+')\s*+(?:[|~+]|if\b)[^{}]*+\}\}"""  # An expression on a text.
    r"|\{\{[#/][a-z][^{}]*+\}\}"  # A block of Handlebars or Mustache.
    r"|\{\{[ \t]*+(?:\n\s*+[A-Za-z_][\w.]*+|[A-Za-z_][\w.]*+[ \t]*+\n)\s*+\}\}"  # A name over several lines.
)
_FILE = re.compile(r"\s*file://(?P<absolute>/)?[^\s/][^\n]*")


def names(template: Any) -> Iterator[str]:
    """The variables that a text uses, or the texts within a list or mapping."""
    return (name.rstrip() for text in _texts(template) for name in _PLACEHOLDER.findall(text))


def in_single_braces(template: Any) -> set[str]:
    """The names that it holds as an f-string or a shell would."""
    return {name for text in _texts(template) for name in _SINGLE.findall(text)}


def slips(template: Any, *, single: bool) -> dict[str, str]:
    """What to say of each name that a check holds as another tool's placeholder. `single` counts `{name}` too."""
    found = {name: f"{{{name}}}" for name in (in_single_braces(template) if single else ())}
    for text in _texts(template):
        found |= {each[1] or each[2]: each[0] for each in _OTHER_PLACEHOLDER.finditer(text)}
    return {
        name: f"{written}, which is no template, yet this case has a value for it. "
        f"To fill it in, write {{{{{name}}}}}; to look for it as it is, put it in a variable."
        for name, written in found.items()
    }


def refuse_foreign(template: Any, what: str) -> None:
    """Another tool's template would be taken for plain text."""
    for text in _texts(template):
        if found := _FOREIGN.search(text):
            raise SuiteError(
                f"{what} has `{clip(' '.join(found[0].split()), 40)}`, but only {{{{name}}}} is filled here. "
                "Put the text that it stands for in a variable; a variable's value is used as it is."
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


def around_names(template: str, change: Callable[[str], str]) -> str:
    """The template with all but its placeholders changed."""
    parts = _PLACEHOLDER.split(template)
    return "".join("{{" + part + "}}" if number % 2 else change(part) for number, part in enumerate(parts))
