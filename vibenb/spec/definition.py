"""Suites as written, from a file, a notebook, a cell or Python. No user code runs and no table is read."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from vibenb.errors import PlacedError, SuiteError, UsageError
from vibenb.spec.discovery import kernel_need, stray
from vibenb.spec.discovery.magic_line import MAGIC, parse_line, split_cell
from vibenb.spec.discovery.notebooks import SKIP_TAG, code_cells
from vibenb.spec.files import read_text, shown
from vibenb.spec.suite import SuiteFile, SuiteSpec
from vibenb.spec.yaml.source import Key, Source
from vibenb.values import Json


class Definition(Struct, frozen=True, eq=False):
    spec: SuiteSpec
    """With the file's top-level defaults folded in."""
    folder: Path
    """Paths in the suite are relative to this."""
    source: Source
    file: Path | None = None
    cell: int | None = None
    """The index in the notebook, from 0."""
    variant: str | None = None
    ignored_options: str = ""
    """The magic line's options, which CI ignores."""
    needs_kernel: bool = False
    version: int = 2
    at: tuple[Key, ...] = ()
    """The path of the suite within its source."""

    @property
    def id(self) -> str:
        return self.spec.id

    def named_files(self) -> list[Path]:
        """Its prompt file, and its table or folder of cases."""
        from vibenb.spec.tables.sources import split_sheet

        names = self.spec.prompt_file, self.spec.cases_file
        return [split_sheet(self.folder / name)[0] for name in names if name]

    def where(self, *keys: Key) -> str:
        """Such as `review.ipynb, cell 3, line 7`. It parses the source again, so it is only for errors."""
        return self.source.where(*self.at, *keys)

    @contextmanager
    def reading(self, key: str) -> Iterator[None]:
        """Put the place of `key` before any SuiteError that is raised within."""
        try:
            yield
        except SuiteError as error:
            raise SuiteError(f"{self.where(key)}: {error}") from None

    def where_check(self, check: object) -> str:
        """The place of one of a resolved case's checks; for one that a table gives, the table's."""
        if check in self.spec.expect:
            return self.where("expect", self.spec.expect.index(check))
        for index, case in enumerate(self.spec.cases or ()):
            if case.expect and check in case.expect:
                return self.where("cases", index, "expect", case.expect.index(check))
            if any(check in (turn.expect or ()) for turn in case.turns or ()):
                return self.where("cases", index, "turns")
        return self.where(
            next((key for key in ("cases_file", "cases") if getattr(self.spec, key)), "cases_from")
        )


def read_suite_file(path: Path) -> list[Definition]:
    path = path.resolve()
    source = Source(shown(path), read_text(path))
    data = source.load()
    if (
        isinstance(data, dict)
        and data.keys() & {"providers", "targets"}
        and ("prompts" in data or path.name.startswith("promptfoo"))
    ):
        raise SuiteError(
            f"{shown(path)} is promptfoo's config. Convert it with: nbvibe import {shlex.quote(shown(path))}"
        )
    if not isinstance(data, dict) or "tests" not in data:
        raise SuiteError(f"{source.where()}: there are no suites here. List them under `tests:`.")
    file = source.validate(SuiteFile.model_validate, data)
    return [
        Definition(spec, path.parent, source, path, version=file.version, at=("tests", index))
        for index, spec in enumerate(file.suites())
    ]


def from_cell(
    suite_id: str,
    body: str,
    folder: Path,
    *,
    file: Path | None = None,
    cell: int | None = None,
    variant: str | None = None,
    lines_above: int = 1,
) -> Definition:
    """Lines are counted as the cell shows them, so the body starts below `lines_above`."""
    name = f"{MAGIC} {suite_id}" if cell is None else f"cell {cell + 1}"
    source = Source(f"{shown(file)}, {name}" if file else name, body, lines_above)
    spec = _cell_spec(source, suite_id)
    if spec.id != suite_id:
        raise SuiteError(
            f"{source.where('id')}: `id` differs from `{suite_id}` on the first line. Remove it."
        )
    needs_kernel = kernel_need.needs_code(spec.references(), "")
    return Definition(spec, folder.resolve(), source, file, cell, variant, needs_kernel=needs_kernel)


def _cell_spec(source: Source, suite_id: str) -> SuiteSpec:
    data = source.load()
    if not isinstance(data, dict):
        advice = "Write the suite as YAML keys, starting with `function:`, or `model:` and `prompt:`."
        raise source.refusal([(1, 1, f"there is no suite here. {advice}")])
    return source.validate(SuiteSpec.model_validate, {"id": suite_id} | data)


def from_python(suite_id: str, folder: Path, **keys: Any) -> Definition:
    """`keys` are those of a cell, but `cases` is a table: a list, a DataFrame or a path."""
    source = Source(f"Suite({suite_id!r})")
    if (cases := keys.pop("cases", None)) is not None:
        key = "cases_file" if isinstance(cases, str | os.PathLike) else "cases_from"
        if keys.get(key) is not None:
            raise SuiteError(f"{source.name}: give `cases` or `{key}`, not both.")
        keys[key] = cases
    keys = {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in keys.items()}
    return Definition(
        source.validate(SuiteSpec.model_validate, keys | {"id": suite_id}), folder.resolve(), source
    )


def read_notebook(
    path: Path, problems: list[SuiteError] | None = None, *, alone: bool = False
) -> list[Definition]:
    """The suites of a saved notebook, variants too. Given `problems`, bad cells are put there and skipped.

    `alone` leaves the modules that it imports unread, and so takes every suite to need a kernel.
    """
    path = path.resolve()
    cells = code_cells(path)
    code = "\n".join(cell.source for cell in cells if split_cell(cell.source) is None)
    sets_address = alone or kernel_need.sets_address(code, path.parent)
    definitions = []
    for index, text, tags in cells:
        try:
            found = None if SKIP_TAG in tags else _saved_cell(text, path, index)
        except SuiteError as error:
            if problems is None:
                raise
            problems.append(error)
            continue
        if found:
            needs_kernel = sets_address or kernel_need.needs_code(found.spec.references(), code)
            definitions.append(replace(found, needs_kernel=needs_kernel))
    return definitions


def _saved_cell(text: str, path: Path, index: int) -> Definition | None:
    place = f"{shown(path)}, cell {index + 1}"
    magic = split_cell(text)
    if magic is None:
        if mistake := stray.mistake(text):
            raise SuiteError(f"{place}: {mistake}")
        return None
    try:
        line = parse_line(magic.line)
    except UsageError as error:
        raise SuiteError(f"{place}, line {magic.lines_above}: {error}") from None
    found = from_cell(
        line.suite,
        magic.body,
        path.parent,
        file=path,
        cell=index,
        variant=line.variant,
        lines_above=magic.lines_above,
    )
    return replace(found, ignored_options=line.ignored_options)


def cell_problems(body: str) -> list[tuple[int, int, str]]:
    """The line, column and message of each mistake, from 1 within the body. Nothing is run or read."""
    try:
        _cell_spec(Source("cell", body), "cell")
    except PlacedError as error:
        return error.places
    return []


def json_schema(of: Literal["file", "cell"] = "file") -> dict[str, Json]:
    """The JSON Schema of a suite file, or of a cell's body."""
    schema = (SuiteFile if of == "file" else SuiteSpec).model_json_schema()
    if of == "cell":
        del schema["required"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema
