"""Names and addresses of scans that lead to no file, and so would reach a model as text.

`my scan.png` or a URL may be meant as text, so the rest of its column decides.
"""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from vibenb.errors import SuiteError
from vibenb.spec.attachments.attachment import SCAN_SUFFIXES
from vibenb.spec.files import missing
from vibenb.spec.tables.rows import WrittenCase

_SUFFIX = "|".join(map(re.escape, SCAN_SUFFIXES))
_URL = re.compile(rf"\w+://[^\s/]+/[^\n?#]*(?:{_SUFFIX})(?:[?#]\S*)?", re.IGNORECASE)
_NAME = re.compile(rf"[^\n:?]{{1,200}}(?:{_SUFFIX})", re.IGNORECASE)
_REQUEST = re.compile(
    r"(?:please|what|which|who|where|when|why|how|is|are|can|could|do|does|i|summari[sz]e|describe|read|open|show"
    r"|find|send|attach|delete|remove|rename|move|copy|convert|download|upload|save|translate|extract|list|create"
    r"|make|write|see) ",
    re.IGNORECASE,
)
_OF_SCANS = re.compile(
    r"(?:.*[\W_])?(?:scan|image|img|photo|picture|screenshot|pdf)s?(?:[\W_]?(?:url|uri|path|file|\d+))?",
    re.IGNORECASE,
)


class Unfound:
    def __init__(self, folder: Path, *, is_prompt: bool) -> None:
        self._folder, self._is_prompt = folder, is_prompt
        self._first: dict[str, tuple[str, Callable[[int], str], int]] = {}
        """By column, the first such name and its place."""
        self._with_text: set[str] = set()

    def note(self, row: WrittenCase, sent: Collection[str], where: Callable[[int], str], number: int) -> None:
        """`sent` are the variables that a prompt sends. A function's judge needs its input and plain scans."""
        for column, value in (*row.variables.items(), ("input", row.input)):
            if column == "input" or (column in sent if self._is_prompt else _OF_SCANS.fullmatch(column)):
                parts = value if column == "input" and type(value) is list else [value]
                if name := next(filter(None, (self._name_in(each, row) for each in parts)), ""):
                    self._first.setdefault(column, (name, where, number))
                elif type(value) is list or (type(value) is str and value.strip()):
                    self._with_text.add(column)

    def refuse(self, with_files: Collection[str]) -> None:
        """Once all rows are read. `with_files` are the columns in which some case has a file."""
        for column, (name, where, number) in self._first.items():
            if column in with_files or column not in self._with_text or _OF_SCANS.fullmatch(column):
                fault = (
                    f"{name.partition('?')[0]} is not fetched. Download it, and give its path."
                    if "://" in name
                    else missing(self._folder / name)
                )
                way_out = (
                    "you mean it as text, give the suite"
                    if self._is_prompt
                    else "the judge can do without it, give the judge"
                )
                raise SuiteError(f"{where(number)}: {fault} If {way_out} `files: false`.")

    def _name_in(self, value: Any, row: WrittenCase) -> str:
        if type(value) is not str or not ("://" in value[:12] or "." in value.rstrip()[-5:-3]):
            return ""
        name = value.strip()
        if _URL.fullmatch(name):
            return name
        is_name = _NAME.fullmatch(name) and not _REQUEST.match(name) and len(name.split()) <= 8
        return (
            name if is_name and "{{" not in name and not any(name in file.name for file in row.files) else ""
        )
