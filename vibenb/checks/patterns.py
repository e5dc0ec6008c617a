"""Regular expressions as Python or JavaScript reads them, with a time limit."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Final

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy

if TYPE_CHECKING:
    import regex

SECONDS: Final = 2.0
TOO_SLOW: Final = f"a pattern took more than {SECONDS:g} s on this output; simplify its nested repeats"
_MAX_REPEATS: Final = 100_000  # The engine unrolls the least number of repeats when it compiles.

_TOKEN = lazy(
    r"\[(?P<negated>\^?)(?P<members>(?:[^\]\\]|\\.)*+)\]|\{(?P<least>[0-9]+)(?:,[0-9]*)?\}"
    r"|\\k<(?P<name>\w+)>|\\[pPN]\{[^}]*\}|\\c[A-Za-z]|\\.|.",
    re.DOTALL,
)
_PYTHON_TOKEN = lazy(r"\\k<(?P<name>\w+)>|\\[pPN]\{[^}]*\}|\\.|\{(?:[0-9]+|[0-9]*,[0-9]*)\}|\{", re.DOTALL)
_MEMBER = lazy(r"\\c[A-Za-z]|\\.|\[", re.DOTALL)
_UNUSUAL = lazy(r"\(\?[^:]|\\[^dswDSWbntZA.^$*+?()|{}\[\]\\/-]|\[[^\]]*\[|--|&&|~~|\|\||\{[^0-9]")
"""What `re` warns of, or the engine may read otherwise."""
_FLAGS = lazy(r"\(\?([a-z]+)[:)]")
_SURROGATES = lazy(r"\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})")
_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_CLASSES: Final = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\w": "0-9A-Z_a-z",
    r"\W": r"\x00-/:-@\[-\^`{-\u012f\u0132-\u017e\u0180-\u2129\u212b-\U0010ffff",
    r"\s": _SPACE,
}
_OUTSIDE: Final = {
    **{name: f"[{members}]" for name, members in _CLASSES.items()},
    r"\W": "[^0-9A-Z_a-z]",
    r"\S": f"[^{_SPACE}]",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
    "{": r"\{",
}


@lru_cache(maxsize=1024)
def compiled(pattern: str, ignore_case: bool = False, javascript: bool = True) -> "regex.Pattern[str]":
    """Raises SuiteError for a pattern that cannot be read."""
    import regex

    try:
        translated = _from_javascript(pattern) if javascript else _from_python(pattern)
        return regex.compile(translated, regex.V0 | (regex.IGNORECASE if ignore_case else 0))
    except (regex.error, ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise SuiteError(
            f"the pattern /{pattern}/ is not valid: {cause}. Escape plain symbols with \\"
        ) from None


def check(pattern: str, ignore_case: bool, javascript: bool) -> None:
    """Raises as `compiled` does. For a pattern in everyday syntax `re` can tell, and the engine is loaded later."""
    if not (javascript or _UNUSUAL.search(pattern)):
        with suppress(re.error, ValueError, RecursionError, OverflowError):
            _check_repeats(pattern)
            re.compile(pattern)
            return
    compiled(pattern, ignore_case, javascript)


def found(pattern: str, text: str, ignore_case: bool = False, javascript: bool = True) -> bool:
    """Raises TimeoutError once the time is up."""
    return compiled(pattern, ignore_case, javascript).search(text, timeout=SECONDS) is not None


def literal(text: str) -> str:
    """A piece of pattern that matches just this text, in either dialect and under any flags."""
    escaped = (f"\\x{ord(char):02x}" if char.isascii() and not char.isalnum() else char for char in text)
    return f"(?:{''.join(escaped)})"


def _from_python(pattern: str) -> str:
    """A brace that opens no count is plain, as in `re`; the engine would take `a{e}` for a fuzzy match."""

    def piece(token: re.Match[str]) -> str:
        return f"(?P={token['name']})" if token["name"] else r"\{" if token[0] == "{" else token[0]

    _check_repeats(pattern)
    return _PYTHON_TOKEN.sub(piece, pattern)


def _from_javascript(pattern: str) -> str:
    flags = "".join(_FLAGS.findall(pattern))
    table = dict(_OUTSIDE)
    if "m" not in flags:
        table["$"] = r"\Z"
    if "s" not in flags:
        table["."] = r"[^\n\r\u2028\u2029]"

    def outside(token: re.Match[str]) -> str:
        if token["members"] == "":
            return "(?s:.)" if token["negated"] else "(?!)"
        if token["members"]:
            return f"[{token['negated']}{_MEMBER.sub(_inside, token['members'])}]"
        if token["name"]:
            return f"(?P={token['name']})"
        return table.get(token[0]) or _control(token[0])

    joined = _SURROGATES.sub(lambda pair: bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be"), pattern)
    _check_repeats(joined)
    return _TOKEN.sub(outside, joined)


def _check_repeats(pattern: str) -> None:
    """Nested counts multiply. For each open group, `sizes` holds the unrolled size of each of its pieces."""
    sizes: list[list[int]] = [[0]]
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            sizes.append([0])
        elif token[0] == ")" and len(sizes) > 1:
            group = sum(sizes.pop())
            sizes[-1].append(group)
        elif token["least"]:
            sizes[-1][-1] *= max(int(token["least"]), 1)
        elif token[0] not in "?*+:":
            sizes[-1].append(1)
    if sum(map(sum, sizes)) > _MAX_REPEATS + len(pattern):
        raise ValueError(f"it repeats more than {_MAX_REPEATS:,} times")


def _inside(member: re.Match[str]) -> str:
    # In JavaScript a dash beside a class is a dash, as in [\w-.]; an empty set keeps it so.
    if member[0] in _CLASSES:
        return rf"\P{{Any}}{_CLASSES[member[0]]}\P{{Any}}"
    return r"\[" if member[0] == "[" else _control(member[0])


def _control(token: str) -> str:
    return f"\\x{ord(token[2]) % 32:02x}" if len(token) == 3 and token.startswith("\\c") else token
