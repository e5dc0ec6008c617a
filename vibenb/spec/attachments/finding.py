"""Which of a case's values are files.

A prompt's are replaced by their markers. A function still gets what was written, and its files are only noted: for
its golden, its judges and the review.
"""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.spec import templates
from vibenb.spec.attachments import objects
from vibenb.spec.attachments.attachment import (
    BINARY_SUFFIXES,
    MARKER,
    SCAN_SUFFIXES,
    Attachment,
    from_bytes,
    from_path,
    is_binary,
    marked_in,
    named,
)
from vibenb.spec.attachments.message_parts import as_one_text, detail_in, joined, source_in
from vibenb.spec.attachments.unfound import AS_TEXT, Unfound
from vibenb.spec.checks import Check
from vibenb.spec.definition import Definition
from vibenb.spec.files import missing
from vibenb.spec.identity import own_data
from vibenb.spec.placeholders import names_in
from vibenb.spec.resolved import Case
from vibenb.spec.tables.rows import WrittenCase
from vibenb.values import Json, as_text

if TYPE_CHECKING:
    from vibenb.spec.jinja import Jinja

_DEEPEST = 6
_LONGEST_NAME = 1024
_IN_FOLDER = lazy(r"[^\s/\\]*[/\\]")
_BARE = lazy(r"\w\S*")


class FileFinder:
    def __init__(
        self,
        definition: Definition,
        prompt: str | None,
        overrides: Mapping[str, Any],
        jinja: "Jinja | None",
    ) -> None:
        self._spec = spec = definition.spec
        self._is_prompt, self._overrides = spec.function is None, overrides
        self._jinja = jinja
        self._variables_in = variables_in = (jinja or templates).variables
        contexts = [getattr(each, "context", None) for each in spec.expect]
        self._used = variables_in([prompt, spec.input]) | templates.variables(contexts)
        self._judged = names_in(seeing(spec.expect))
        self._in_wobble = definition.version == 1
        self._wraps_input = "input" in variables_in(spec.input)
        self._folder, self._locate = definition.folder, locator(definition)
        self._with_files: set[str] = set()
        self._not_found: dict[str, str] = {}
        """By column, why a name in it is no file. That is an error once another in that column is one."""
        self._scanned: set[str] = set()
        """The columns in which a case has given a file, in any form."""
        self._has_own_file = False
        """Whether the last row gave a file itself. An example that the suite shows with every case is not one."""
        self._unfound = Unfound(spec, definition.folder, self._locate)

    def own_data(self, row: WrittenCase) -> dict[str, Json]:
        """Note the row's files in it, and give the data that its golden remembers."""
        if not (self._is_prompt or self._spec.files):
            return own_data(row, self._is_prompt)
        self._row, self._by_name, self._bare, spec = row, list[str](), list[str](), self._spec
        variables = self._variables(row.variables, self._used_by(row))
        own_digests, own_files = len(self._by_name), len(row.files)
        if spec.variables or self._overrides:
            shared = {name: value for name, value in spec.variables.items() if name not in row.variables}
            swapped = self._variables(shared := shared | dict(self._overrides), self._used_by(row))
            del self._by_name[own_digests:]  # Like the prompt, they are no part of the case.
            if self._is_prompt and swapped is not shared:
                row.shared_files = {name: each for name, each in swapped.items() if each is not shared[name]}
        self._values, shared_files = (variables, row.input), len(row.files) - own_files
        given = self._swap(row.input, "input", is_template=bool(row.written))
        turns = row.turns and self._turns(row.turns, is_template=bool(row.written))
        self._has_own_file = len(row.files) > shared_files
        if spec.input is not None and not turns:
            self._values = variables, given
            self._apply_template(given)
            self._has_own_file |= bool(self._by_name)
        for name in self._bare:  # It may be a part of a path, as in `scans/{{name}}`.
            if not any(name in file.name for file in row.files):
                raise SuiteError(f"{missing(self._folder / name)} {AS_TEXT}")
        fixed = self._is_prompt and given is None and not (turns or row.template)
        if fixed and self._used.isdisjoint([*variables, *(row.shared_files or ())]):
            self._refuse_unsent(
                row.variables.items(), "Put its column in the suite's `input`, as in `{{{{{}}}}}`."
            )
        if not row.files:
            row.turns = turns
            return own_data(row, self._is_prompt)
        self._scanned.update(name for name, each in variables.items() if each is not row.variables[name])
        self._scanned.update(["input"] * (given is not row.input))
        written = row.input, row.variables
        row.input, row.turns, row.variables = given, turns, variables
        own: dict[str, Json] = _without_names(own_data(row, self._is_prompt))
        if not self._is_prompt:
            row.input, row.variables = written
        return own | {"files": self._by_name} if self._by_name else own

    def note_unfound(self, row: WrittenCase, where: Callable[[int], str], number: int) -> None:
        """Of the row that `own_data` has just read."""
        spec = self._spec
        if (
            spec.files
            and not self._in_wobble
            and (self._is_prompt or (not spec.inputs and seeing([*spec.expect, *row.expect])))
        ):
            self._unfound.note(row, self._used_by(row) or (), where, number, has_file=self._has_own_file)

    def refuse_unfound(self) -> None:
        self._unfound.refuse(self._scanned | self._with_files)

    def has_blank(self, row: WrittenCase) -> bool:
        """Whether `refuse_blanks` may object to the row. No other need be kept for it."""
        cells = (row.input, *row.variables.values()) if self._is_prompt else ()
        return bool(cells and row.blanks) or any(isinstance(cell, str) and not cell.strip() for cell in cells)

    def refuse_blanks(self, row: WrittenCase) -> None:
        """Once all rows are read: a model would answer this one with no scan, where the others have theirs."""
        if not self._scanned or row.turns:
            return
        spec, sent = self._spec, self._scanned & {*self._used, "input"}
        own = row.variables if row.input is None else row.variables | {"input": row.input}
        cells = sent.intersection(own)
        if not all(isinstance(own[name], str) and not own[name].strip() for name in cells):
            return
        blank = sent.intersection(row.blanks or ()).difference(spec.variables).union(cells)
        for name in sorted(blank.difference(self._overrides)):
            tested = rf"\{{%[^{{}}]*\bif\b[^{{}}]*\b{re.escape(name)}\b"
            if not any(re.search(tested, text) for text in templates.texts(spec.input)):
                raise SuiteError(
                    f"`{name}` holds the other cases' files, but is empty here. Fill it in, or remove the row. "
                    f"If a file is optional, use `template: jinja` and put `{{% if {name} %}}` around it in `input`."
                )

    def _used_by(self, row: WrittenCase) -> Collection[str] | None:
        if not self._is_prompt:
            return None
        used = self._used | self._judged if self._judged else self._used
        if row.expect or row.written_turns:
            checks = [*row.expect, *(check for turn in row.written_turns for check in turn.expect or ())]
            used = used | names_in(seeing(checks))
        return used | self._variables_in([row.input, row.turns]) if row.written else used

    def _variables(self, variables: dict[str, Any], used: Collection[str] | None) -> dict[str, Any]:
        """The very mapping, if none of them is a file."""
        changed = {}
        for name, value in variables.items():
            if (used is None or name in used) and (new := self._swap(value, name)) is not value:
                changed[name] = new
        return variables | changed if changed else variables

    def _turns(self, turns: list[dict[str, Any]], *, is_template: bool) -> list[dict[str, Any]]:
        """In a turn a bare name is text, unless it is in a list."""
        if all(isinstance(turn["content"], str) for turn in turns):
            return turns
        if not self._is_prompt:
            raise SuiteError(
                "a function's turns hold only text. Give it the file in `input` or in a variable."
            )
        return [
            turn
            if isinstance(content := turn["content"], str)
            else turn | {"content": self._content(content, is_template)}
            for turn in turns
        ]

    def _content(self, content: Any, is_template: bool) -> str:
        swapped = self._swap(content, "input", is_template=is_template)
        if not isinstance(swapped, str | list):
            raise SuiteError("`content` should be text, in quotes, or a list of texts and {file: PATH}.")
        return as_one_text(swapped if isinstance(swapped, list) else [swapped])

    def _apply_template(self, given: Any) -> None:
        """The suite's `input` may name files itself. It also follows an input that is only a file or a document."""
        row, written = self._row, self._spec.input
        if given is None or self._wraps_input:
            template = self._swap(written, "", is_template=True)
            if template is not written and self._is_prompt:
                row.template = template
        elif self._is_prompt and row.files and not MARKER.sub("", as_text(joined(given))).strip():
            template = self._swap(written, "", is_template=True)
            row.template = ["{{input}}", *(template if type(template) is list else [template])]
        elif self._is_prompt and row.is_document and not self._in_wobble:
            template = self._swap(written, "", is_template=True)
            parts = template if type(template) is list else [template]
            row.template = as_one_text(["{{input}}", *parts])

    def _swap(self, value: Any, column: str, depth: int = 0, *, is_template: bool = False) -> Any:
        """The very value, if nothing in it gives way to a marker. `column` is empty for the suite's `input`."""
        kind = type(value)
        if isinstance(value, str):
            if value[-8:].rstrip(" ").lower().endswith(BINARY_SUFFIXES) and self._spec.files:
                return self._swap_name(value, column, depth, is_template)
            if depth == 0 and self._row.is_text and value.startswith(("{", "[")) and _may_name_files(value):
                data = templates.parsed(value)
                return value if data is value or (new := self._swap(data, column)) is data else new
            if not value.startswith(objects.DATA_URLS):
                return value
        elif value is None or kind in (int, float, bool) or depth > _DEEPEST:
            return value
        elif kind is Attachment:
            return self._note(value, value)
        elif isinstance(value, PurePath):
            return self._swap_path(value, column)
        elif kind is dict and self._is_prompt and (source := source_in(value)) is not None:
            return self._swap_stated(source, detail_in(value), is_template)
        elif kind in (list, tuple):
            items = [self._swap(item, column, depth + 1, is_template=is_template) for item in value]
            if self._is_prompt and depth == 0 and column in ("input", "") and str in map(type, items):
                for part in (item for item in items if type(item) is dict):
                    self._refuse_unsent(part.items(), "Write it as {{file: PATH}}, with no other key.")
            return value if all(new is old for new, old in zip(items, value, strict=True)) else items
        elif kind is dict and value.keys() != {"bytes", "path"}:
            # In a prompt's JSON, a bare name is data.
            within = _DEEPEST if self._is_prompt else depth + 1
            mapping = {
                key: self._swap(item, column, within, is_template=is_template) for key, item in value.items()
            }
            return value if all(mapping[key] is item for key, item in value.items()) else mapping
        if self._is_prompt and self._spec.files:
            objects.refuse_unsendable(value)
        if (data := objects.bytes_of(value)) is not None:
            return self._note(from_bytes(data))
        if self._is_prompt and kind is bytes and b"\0" in value:
            raise SuiteError(
                "these bytes are no image or PDF. Convert them to PNG, JPEG or PDF, or give text."
            )
        return value

    def _swap_name(self, text: str, column: str, depth: int, is_template: bool) -> Any:
        """A text that ends as a file's name does. It is that file, if there is one."""
        is_input = column in ("input", "")
        if (
            len(text) > _LONGEST_NAME
            or "\n" in text
            or "://" in text
            or (depth == _DEEPEST and self._is_prompt)
        ):
            return text
        name = written = text.strip()
        is_scan = name.lower().endswith(SCAN_SUFFIXES)
        if not (is_input or is_scan):
            return text
        if is_template:
            with suppress(SuiteError):  # The builder says what is wrong with it.
                name = named(self._filled(name))
        if path := self._locate(name):
            self._with_files.add(column)
            self._refuse_gaps(column)
            return self._note(from_path(path, name), text, by_name=name != written)
        alone = is_input and len(name.split()) == 1 and not (column and self._wraps_input)
        alone |= bool(self._is_prompt and is_scan and _IN_FOLDER.match(name))
        if self._is_prompt and is_scan and not self._in_wobble and _BARE.fullmatch(name):
            self._bare.append(name)
        if alone or column not in self._not_found:
            self._lacking(name, text, column, alone=alone)
        return text

    def _swap_path(self, value: PurePath, column: str) -> Any:
        """In a variable, the path of a text file stays a path."""
        path, is_input = self._locate(value), column in ("input", "")
        is_scan = value.suffix.lower() in SCAN_SUFFIXES
        if path and ((is_input and self._is_prompt) or is_binary(path)):
            file = from_path(path)
            if is_input or is_scan or file.media_type:
                return self._note(file, value)
        elif not path and (is_scan or (is_input and self._is_prompt)):
            self._lacking(str(value), value, column, alone=is_input or self._is_prompt)
        return value

    def _swap_stated(self, source: Any, detail: str, is_template: bool) -> Any:
        """What `{file: ...}`, or one of OpenAI's content parts, names."""
        if (data := objects.bytes_of(source)) is not None:
            return self._note(replace(from_bytes(data), detail=detail))
        if not isinstance(source, str | PurePath):
            raise SuiteError("`file` should be the path of an image or a PDF.")
        written = str(source)
        name = self._filled(written) if is_template else written
        if marked := MARKER.fullmatch(name):
            self._row.files = tuple(
                replace(file, detail=detail) if detail and file.digest.startswith(marked[2]) else file
                for file in self._row.files
            )
            return written
        if "://" in (name := named(name)):
            raise SuiteError(f"{name} is not fetched. Download it, and give its path.")
        if (path := self._locate(name)) is None:
            raise SuiteError(
                missing(self._folder / name) if name.strip() else "`file` is empty. Give a path."
            )
        return self._note(replace(from_path(path, name), detail=detail), by_name=name != written)

    def _filled(self, template: str) -> str:
        (variables, given), row = self._values, self._row
        values = {
            **(row.blanks or {}),
            **self._spec.variables,
            **variables,
            **self._overrides,
            **(row.shared_files or {}),
        }
        if given is not None:
            values["input"] = given.marker if type(given) is Attachment else given
        row.read = {*row.read, *self._variables_in(template)}
        if self._jinja:
            return str(self._jinja.fill(template, values, variables if row.is_text else {}))
        return str(templates.fill(template, lambda name: str(templates.value_of(name, values) or "")))

    def _note(self, file: Attachment, written: Any = None, *, by_name: bool = False) -> Any:
        """`written` is what a function's golden remembers of it; by default its marker."""
        if file not in self._row.files:
            self._row.files = (*self._row.files, file)
        kept = written is not None and not self._is_prompt
        if by_name or (kept and written is not file):
            self._by_name.append(file.digest)
        return written if kept else file.marker

    def _lacking(self, name: str, written: Any, column: str, *, alone: bool) -> None:
        """A function may well get the file from elsewhere, so only its judge objects."""
        if not self._is_prompt:
            if alone:
                lost = Attachment(
                    name, hashlib.sha256(os.fsencode(name)).hexdigest(), path=self._folder / name
                )
                self._row.files = (*self._row.files, lost)
        elif alone:
            raise SuiteError(f"{missing(self._folder / name)} {AS_TEXT * isinstance(written, str)}".strip())
        elif column != "input" or self._wraps_input:
            self._not_found[column] = name
            self._refuse_gaps(column)

    def _refuse_unsent(self, values: Iterable[tuple[Any, Any]], advice: str) -> None:
        """Where a scan is plainly meant for the model, which would answer without it."""
        for key, value in values if self._spec.files else ():
            if (
                isinstance(value, str | PurePath)
                and str(value).lower().endswith(SCAN_SUFFIXES)
                and self._locate(value)
            ):
                raise SuiteError(f"the file {value} would not be sent. {advice.format(key)} {AS_TEXT}")

    def _refuse_gaps(self, column: str) -> None:
        if column and column in self._with_files and column in self._not_found:
            gap = missing(self._folder / self._not_found[column])
            raise SuiteError(f"`{column}` names files, but {gap} {AS_TEXT}")


def locator(definition: Definition) -> Callable[[str | PurePath], Path | None]:
    """Finds a file from the suite's folder, or else from the table's, which may have been written on Windows."""
    folders = [definition.folder]
    if definition.spec.cases_file:
        folders.append((definition.folder / definition.spec.cases_file).parent)

    def locate(name: str | PurePath) -> Path | None:
        paths = (folder / each for folder in folders for each in (name, str(name).replace("\\", "/")))
        return next((path for path in paths if os.path.isfile(path)), None)  # noqa: PTH113 (a name may be too long)

    return locate


def seeing(checks: Iterable[Check]) -> list[Check]:
    """The judges that are to be shown a case's files."""
    return [check for check in checks if check.type == "llm_judge" and getattr(check, "files", False)]


def settle(case: Case, row: WrittenCase) -> None:
    """Give a built case its files, and see that a prompt's are where a model can be sent them."""
    case.files = row.files
    if case.holds_bytes:
        case.label = row.description or as_text(case.own.get("input", case.id))
    for turn in case.turns or ():
        if turn["role"] != "user" and marked_in([turn.get("content")]):
            raise SuiteError(f"a turn with `role: {turn['role']}` has a file. Only the user's turns can.")
    sent = marked_in([case.input, *(turn.get("content") for turn in case.turns or ())])
    if unsent := [found[1] for found in MARKER.finditer(case.system or "") if found[2] not in sent]:
        raise SuiteError(
            f"the prompt has the file {unsent[0]}, but a system prompt holds only text. "
            f"Put it in the `input`. {AS_TEXT}"
        )
    case.system = case.system and named(case.system)
    case.placeholders = {name: named(text) for name, text in case.placeholders.items()}


def _may_name_files(cell: str) -> bool:
    return '"file"' in cell or cell[-16:].rstrip('"] \n').lower().endswith(SCAN_SUFFIXES)


def _without_names(value: Json) -> Json:
    """So that a renamed file keeps its golden."""
    if isinstance(value, dict):
        return {key: _without_names(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_names(item) for item in value]
    return MARKER.sub(r"[file #\2]", value) if isinstance(value, str) else value
