"""Whether a notebook's suites can be run without its code. In doubt, they cannot."""

import re
from collections.abc import Iterable
from pathlib import Path

from vibenb.lazy_re import lazy
from vibenb.spec.user_code.lookup import is_notebook_name

_COMMENT = lazy(r"^[ \t]*#.*", re.MULTILINE)
_IMPORT = lazy(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+\(?([\w., \t]+)", re.MULTILINE)
_KEY = r"\w*(?:_KEY|_TOKEN)\b"
_SETS_ADDRESS = lazy(
    r"_BASE_URL|_API_BASE|_ENDPOINT\b|OLLAMA_HOST|dotenv|putenv|%run\b|%load_ext[ \t]+(?!vibenb|autoreload)"
    rf"|%(?:set_)?env[ \t]+(?!{_KEY})\S"
    # Any use of the environment but reading it, or setting a key, which CI supplies itself.
    rf"|\benviron\b(?!\.get\(|\[[^\]\n]*\](?![ \t]*\+?=[^=])"
    rf"|(?:\[|\.setdefault\()['\"]{_KEY})(?<! in os\.environ)"
)


def sets_address(code: str, folder: Path) -> bool:
    """Whether `code`, or a module beside it that it imports, may point a provider somewhere."""
    pending = [(code, folder)]
    seen: set[Path] = set()
    while pending:
        text, home = pending.pop()
        text = _COMMENT.sub("", text)
        if _SETS_ADDRESS.search(text):
            return True
        for path in {*_imported(text, folder), *_imported(text, home)} - seen:
            seen.add(path)
            pending.append((path.read_text("utf-8", errors="replace"), path.parent))
    return False


def _imported(code: str, folder: Path) -> Iterable[Path]:
    for package, names in _IMPORT.findall(code):
        for name in re.findall(r"[\w.]+", names):
            place = folder
            for part in filter(None, f"{package}.{name}".split(".")):
                place /= part
                yield from (
                    path for path in (place.with_suffix(".py"), place / "__init__.py") if path.is_file()
                )


def needs_code(references: Iterable[str], code: str) -> bool:
    """Whether a reference names one of the notebook's objects, or a module that only its code can find."""
    return any(is_notebook_name(reference) or "sys.path" in code for reference in references)
