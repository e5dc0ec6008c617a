"""Scans that would reach a model only as text, or not at all: a URL, a name that leads nowhere, bare base64.

`my scan.png` or a URL may be meant as text, so the rest of its column decides.
"""

import functools
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.spec import templates
from vibenb.spec.attachments.attachment import MARKER, SCAN_SUFFIXES, Attachment
from vibenb.spec.attachments.objects import bytes_of
from vibenb.spec.files import missing
from vibenb.spec.resolved import Case
from vibenb.spec.suite import SuiteSpec
from vibenb.spec.tables.rows import WrittenCase
from vibenb.wording import clip

_SUFFIX = "|".join(map(re.escape, (*SCAN_SUFFIXES, ".jfif", ".avif", ".heif")))
_URL = lazy(rf"\w+://[^\s/]+/[^\n?#]*(?:{_SUFFIX})(?:[?#]\S*)?", re.IGNORECASE)
_NAME = lazy(rf"[^\n:?]{{1,200}}(?:{_SUFFIX})", re.IGNORECASE)
_ENDING = lazy(rf"(?:{_SUFFIX})\b", re.IGNORECASE)
_PATH_BEFORE = lazy(r"[\w./\\-]+\Z")
_LONGEST_PATH = 200
AS_TEXT = "If you mean it as text, give the suite `files: false`."
_UNSEEN = "If the judge can do without it, give the judge `files: false`."
_BASE64 = ("iVBORw0KGgo", "/9j/", "JVBERi0", "R0lGOD")
_REQUEST = lazy(
    r"(?:please|what|which|who|where|when|why|how|is|are|can|could|do|does|i|summari[sz]e|describe|read|open|show"
    r"|find|send|attach|delete|remove|rename|move|copy|convert|download|upload|save|translate|extract|list|create"
    r"|make|write|see) ",
    re.IGNORECASE,
)
_OF_SCANS = lazy(
    r"(?:.*[\W_])?(?:scan|image|img|photo|picture|screenshot|pdf)s?(?:[\W_]?(?:url|uri|path|(?:file)?_?name|file|\d+))?",
    re.IGNORECASE,
)
_OF_FILES = lazy(r"(?:file|doc|document|attachment)s?(?:[\W_]?(?:path|name|\d+))?", re.IGNORECASE)


class Unfound:
    def __init__(self, spec: SuiteSpec, folder: Path, locate: Callable[[str], Path | None]) -> None:
        self._spec, self._folder, self._locate, self._is_prompt = spec, folder, locate, spec.function is None
        self._way_out = AS_TEXT if self._is_prompt else _UNSEEN
        self._first: dict[str, tuple[str, Callable[[int], str], int]] = {}
        """By column, the first such name and its place."""
        self._with_text: set[str] = set()
        self._stand_ins: dict[str, tuple[str, Callable[[int], str], int]] = {}
        """By column, the first value such as `N/A` in a prompt's case that has no file of its own, and its place."""

    def note(
        self,
        row: WrittenCase,
        sent: Collection[str],
        where: Callable[[int], str],
        number: int,
        *,
        has_file: bool,
    ) -> None:
        """`sent` are the variables that a prompt sends. Raises SuiteError for what is plainly a mistake."""
        given = row.input
        if type(given) is str and not (row.variables or row.turns or sent or _may_be_scan(given)):
            self._with_text.update(["input"] * bool(given.strip()))
            return
        try:
            for column, value in self._values(row, sent):
                names = [
                    self._name_in(each, column, row) for each in (value if type(value) is list else [value])
                ]
                if any(names) if column == "input" else names and all(names):
                    self._first.setdefault(column, (max(names), where, number))
                elif names and (type(value) is not str or value.strip()):
                    self._with_text.add(column)
                    if (
                        self._is_prompt
                        and not has_file
                        and column != "input"
                        and _may_stand_in(value, column)
                    ):
                        self._stand_ins.setdefault(column, (value, where, number))
            if self._is_prompt:
                self._refuse_left_out(row, sent, has_file)
        except SuiteError as error:
            raise SuiteError(f"{where(number)}: {error} {self._way_out}") from None

    def refuse(self, with_files: Collection[str]) -> None:
        """Once all rows are read. `with_files` are the columns in which some case has a file."""
        for column, (name, where, number) in self._first.items():
            only_names = column not in self._with_text and (self._is_prompt or column == "input")
            if column in with_files or only_names or _OF_SCANS.fullmatch(column):
                if "://" in name:
                    fault = f"{name.partition('?')[0]} is not fetched. Download it, and give its path."
                else:
                    fault = _unsent(name) if self._locate(name) else missing(self._folder / name)
                raise SuiteError(f"{where(number)}: {fault} {self._way_out}")
        for column, (value, where, number) in self._stand_ins.items():
            if column in with_files:
                raise SuiteError(
                    f"{where(number)}: `{column}` holds the other cases' files, but `{clip(value, 60)}` is none. "
                    f"Correct it, or remove the row. {self._way_out}"
                )

    def _values(self, row: WrittenCase, sent: Collection[str]) -> Iterator[tuple[str, Any]]:
        """What a prompt sends, or a function is given."""
        if row.input is not None:
            yield "input", row.input
        if not self._is_prompt:
            yield from row.variables.items()
            return
        yield from (("input", turn.content) for turn in row.written_turns if isinstance(turn.content, list))
        for name in sent:
            if name in row.variables:
                if not any(each.startswith((f"{name}.", f"{name}[")) for each in sent):
                    yield name, row.variables[name]
            elif name in self._spec.variables:
                if _OF_SCANS.fullmatch(name) and name not in (row.shared_files or ()):
                    yield name, self._spec.variables[name]
            elif "." in name:
                with suppress(SuiteError):  # The builder says what is wrong with it.
                    yield name, templates.value_of(name, row.variables)

    def _name_in(self, value: Any, column: str, row: WrittenCase) -> str:
        """Empty for a value that is no scan's name or address, or that of one which is sent."""
        if type(value) is not str:
            for part in value.values() if type(value) is dict else ():  # As in a vendor's own parts.
                self._name_in(part, column, row)
            return ""
        if not _may_be_scan(value):
            return ""
        if value.startswith(_BASE64) and len(value) > 64:
            raise SuiteError(
                f"`{column}` holds a file in bare base64. Give its path, its bytes or a data URL."
            )
        if "://" in value[:12]:
            return value.strip() if _URL.fullmatch(value.strip()) or _OF_SCANS.fullmatch(column) else ""
        if "{{" in value or not _NAME.fullmatch(name := value.strip()):
            return ""
        is_text = _REQUEST.match(name) or len(name.split()) > 8
        return "" if is_text or any(name in file.name for file in row.files) else name

    def _refuse_left_out(self, row: WrittenCase, sent: Collection[str], has_file: bool) -> None:
        """A file that is at hand in an unused column. One that the case sends in another way is not left out."""
        for column, value in row.variables.items():
            is_meant = _OF_SCANS.fullmatch(column) or (not has_file and _OF_FILES.fullmatch(column))
            if not is_meant or column in sent or column in self._spec.columns:
                continue
            is_name = isinstance(value, str | PurePath) and _NAME.fullmatch(str(value))
            if (is_name and _is_unsent(self._locate(str(value)), row.files)) or bytes_of(value):
                raise SuiteError(
                    f"`{column}` would not be sent. Put {{{{{column}}}}} in the suite's `input`, "
                    f"or keep it as a note with `columns: {{{column}: {column}}}`."
                )


def refuse_named(case: Case, locate: Callable[[str], Path | None]) -> None:
    """For a prompt's case that offers no tool, so that the model cannot come by a file that it is not sent."""
    said = (turn["content"] for turn in case.turns or () if turn["role"] == "user")
    for text in (each for each in (case.system, case.input, *said) if isinstance(each, str)):
        for name in _names_in(MARKER.sub("", text) if case.files else text):
            if _is_unsent(locate(name), case.files):
                raise SuiteError(f"{_unsent(name)} {AS_TEXT}")


def refuse_in_results(case: Case, locate: Callable[[str], Path | None]) -> None:
    """A tool's result is text, also where it is written as a file."""
    written = (templates.parsed(turn["content"]) for turn in case.turns or () if turn["role"] == "tool")
    for result in (*case.tool_results.values(), *written):
        for name in filter(locate, _stated_in(result)):
            raise SuiteError(
                f"a tool's result is only text, so the file {name} would not be sent. "
                f"Put it in a user's turn. {AS_TEXT}"
            )


def refuse_for_judges(judges: Iterable[Any], locate: Callable[[str], Path | None]) -> None:
    """A judge is shown a case's files, and none that its own options name."""
    for judge in judges:
        for value in (judge.context, *(example.input for example in judge.examples)):
            bare = [value] if isinstance(value, str) and _NAME.fullmatch(value) else []
            for name in filter(locate, [*bare, *_stated_in(value)]):
                raise SuiteError(
                    f"a judge's `context` and `examples` are only text, so it would not see {name}. "
                    f"Put the path in a variable, and use that in its `criteria`. {AS_TEXT}"
                )


def _stated_in(value: Any) -> list[str]:
    """The names of the scans that a value, or an item of it, gives as `{file: PATH}`."""
    items = value if type(value) is list else [value]
    names = (each["file"] for each in items if type(each) is dict and each.keys() == {"file"})
    return [name for name in names if isinstance(name, str) and _NAME.fullmatch(name)]


def _is_unsent(path: Path | None, sent: Iterable[Attachment]) -> bool:
    return path is not None and not any(file.path and file.path.samefile(path) for file in sent)


@functools.lru_cache(maxsize=4)  # Most cases share their prompt.
def _names_in(text: str) -> list[str]:
    """Each word that ends as a scan's name does, and the whole text if that does."""
    found = []
    for ending in _ENDING.finditer(text):
        if start := _PATH_BEFORE.search(text, max(0, ending.start() - _LONGEST_PATH), ending.start()):
            found.append(start[0] + ending[0])
    return [*found, text] if found and _NAME.fullmatch(text) else found


def _unsent(name: str) -> str:
    return f"only the name {name} would be sent. Write it as {{file: PATH}}."


def _may_stand_in(value: Any, column: str) -> bool:
    """A column of files may also hold documents as text, but those have more than one word."""
    return type(value) is str and (" " not in value.strip() or bool(_OF_SCANS.fullmatch(column)))


def _may_be_scan(text: str) -> bool:
    """A quick look, which rules out nearly all plain text."""
    return "." in text.rstrip()[-5:-3] or "://" in text[:12] or text.startswith(_BASE64)
