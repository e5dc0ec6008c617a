"""Cells that were meant as suites, but that CI would pass over."""

import re

from vibenb.lazy_re import lazy
from vibenb.spec.discovery.magic_line import MAGIC

_OUR_NAMES = ("vibe", "vibenb", "nbvibe", "wobble")
_NAMES = lazy(rb"% ?([\w-]{4,12})(?![\w-])").findall
_MAGIC_LINE = lazy(r"^[ \t]*(%+ ?([\w-]+)\S*)", re.MULTILINE)
_SUITE_KEY = lazy(r"^[ \t]*(function|model|prompt|prompt_file):", re.MULTILINE)
_QUOTING = lazy(r"'''|\"\"\"|\A\s*%%(?!time|capture)")
"""After this, what follows may be only the text of a suite."""


def may_hold_suite(notebook: bytes) -> bool:
    """Spares parsing the many notebooks that have nothing like the magic."""
    return any(_resembles_magic(name.decode()) for name in set(_NAMES(notebook)))


def mistake(source: str) -> str | None:
    """For a cell that does not start with the magic: what to mend, if it was meant to."""
    for line in _MAGIC_LINE.finditer(source):
        if not _resembles_magic(line[2]) or _QUOTING.search(source[: line.start()]):
            continue
        if line[1] == MAGIC:
            return f"{MAGIC} must be the first line of its cell. Move what is above it."
        if _SUITE_KEY.search(source, line.end()):
            return f"this suite would never run. Start the cell with {MAGIC}, in place of `{line[1]}`."
    return None


def _resembles_magic(name: str) -> bool:
    from difflib import SequenceMatcher

    return (
        name.lower() in _OUR_NAMES or SequenceMatcher(None, name.lower(), MAGIC.lstrip("%")).ratio() >= 0.75
    )
