"""The cases that a suite lists, from all its sources, each with its id."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vibenb.errors import SuiteError
from vibenb.spec import templates
from vibenb.spec.attachments.finding import FileFinder
from vibenb.spec.definition import Definition
from vibenb.spec.files import shown
from vibenb.spec.identity import made_id
from vibenb.spec.placeholders import names_in
from vibenb.spec.tables import bfcl, sources
from vibenb.spec.tables.chats import spells_chat
from vibenb.spec.tables.rows import RowReader, WrittenCase, known_columns
from vibenb.spec.yaml.source import read_merged
from vibenb.values import Json

if TYPE_CHECKING:
    from vibenb.spec.jinja import Jinja


class ListedCase(NamedTuple):
    id: str
    row: WrittenCase
    own: dict[str, Json]
    where: Callable[[int], str]
    number: int


def read_prompt(definition: Definition, files: list[Path]) -> str | None:
    spec = definition.spec
    if spec.prompt_file is None:
        return (spec.prompt or "").strip() or None
    path = definition.folder / spec.prompt_file
    files.append(path)
    with definition.reading("prompt_file"):
        text = read_merged(path)
        if prompt := text.strip():
            return prompt
        raise SuiteError(f"{shown(path)} is empty. Write the prompt there.")


def jinja_of(definition: Definition, *, read_files: bool = True) -> "Jinja | None":
    """None for a suite whose templates are plain."""
    spec = definition.spec
    file = definition.folder / (spec.prompt_file or "prompt")
    if spec.template == "plain" or not (spec.template or file.suffix in (".j2", ".jinja", ".jinja2")):
        return None
    from vibenb.spec.jinja import Jinja

    return Jinja([file.parent, definition.folder] if read_files else [])


def check_templates(definition: Definition, prompt: str | None, jinja: "Jinja | None") -> None:
    """Refuse a prompt or an `input` template that plainly means more than its text."""
    spec = definition.spec

    def check(template: Any, what: str) -> None:
        if jinja:
            jinja.variables(template)
        else:
            templates.refuse_foreign(template, what, can_be_jinja=True)

    with definition.reading("prompt_file" if spec.prompt_file else "prompt"):
        if prompt and spells_chat(prompt, in_yaml=True):
            raise SuiteError(
                "the prompt is a list of messages, but it would be sent as one system prompt. Keep the system "
                "message's text there, and put the others in the suite's `input` or in each case's `turns`."
            )
        check(prompt, "the prompt")
        templates.refuse_file(prompt, "the prompt")
    with definition.reading("input"):
        check(spec.input, "the input")


def list_cases(
    definition: Definition,
    prompt: str | None,
    data: Any,
    files: list[Path],
    overrides: Mapping[str, Any] | None = None,
) -> Iterator[ListedCase]:
    """`data` is the object that `cases_from` names, if any."""
    places: dict[str, tuple[Callable[[int], str], int]] = {}
    repeats: Counter[str] = Counter()
    finder = FileFinder(definition, prompt, overrides or {}, jinja_of(definition))
    with_blanks = []
    for where, number, row in _rows(definition, prompt, data, files):
        try:
            own = finder.own_data(row)
        except SuiteError as error:
            raise SuiteError(f"{where(number)}: {error}") from None
        finder.note_unfound(row, where, number)
        case_id = row.id or made_id(own)
        if case_id in places:
            if row.id or definition.version != 1:
                raise SuiteError(f"{where(number)}: {repeated(row, *places[case_id])}")
            repeats[case_id] += 1
            case_id = f"{case_id}-{repeats[case_id] + 1}"
        places[case_id] = where, number
        if not row.written and finder.has_blank(row):
            with_blanks.append((where, number, row))
        yield ListedCase(case_id, row, own, where, number)
    finder.refuse_unfound()
    for where, number, row in with_blanks:
        try:
            finder.refuse_blanks(row)
        except SuiteError as error:
            raise SuiteError(f"{where(number)}: {error}") from None


def repeated(row: WrittenCase, where: Callable[[int], str], number: int) -> str:
    if row.id:
        return f"the case id `{row.id}` is already used at {where(number)}. Give each case its own."
    return f"this case has the same input and variables as {where(number)}. Remove one, or give each an `id`."


def _rows(
    definition: Definition, prompt: str | None, data: Any, files: list[Path]
) -> Iterator[tuple[Callable[[int], str], int, WrittenCase]]:
    spec = definition.spec
    inline = partial(definition.where, "cases")
    for index, case in enumerate(spec.cases or ()):
        try:
            row = WrittenCase.inline(case)
        except SuiteError as error:
            raise SuiteError(f"{inline(index)}: {error}") from None
        yield inline, index, row
    for key in ("cases_file", "cases_from"):
        if getattr(spec, key) is None:
            continue
        with definition.reading(key):
            used = (jinja_of(definition) or templates).variables(
                [prompt, spec.input, spec.tool_results]
            ) | names_in(spec.expect)
            table = _table(definition, key, used, data, files)
        reader, empty = RowReader(spec, used, table, definition.version), True
        for number, row in reader:
            if empty and not table.is_json:
                with definition.reading("columns"):
                    reader.check_columns()
            empty = False
            yield table.where, number, row
        if empty:
            raise SuiteError(f"{definition.where(key)}: the table holds no cases. Add at least one.")
        with definition.reading("columns"):
            reader.check_columns()


def _table(definition: Definition, key: str, used: set[str], data: Any, files: list[Path]) -> sources.Table:
    spec = definition.spec
    if key == "cases_from":
        return sources.from_object(
            data, f"`{spec.cases_from if isinstance(spec.cases_from, str) else 'cases'}`"
        )
    path = definition.folder / str(spec.cases_file)
    files.append(sources.split_sheet(path)[0])
    table = sources.read_table(path, known_columns(spec, used))
    if table.is_json and spec.function is None and not used & {"question", "function"}:
        table = bfcl.as_cases(table, path)
    files += table.files
    return table
