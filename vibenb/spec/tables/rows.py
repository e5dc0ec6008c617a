"""From a table's records to the keys of cases: which column fills what."""

import functools
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from pydantic import TypeAdapter, ValidationError

from vibenb.errors import SuiteError
from vibenb.options import expected_output, explain, is_null
from vibenb.spec import templates
from vibenb.spec.attachments.attachment import Attachment
from vibenb.spec.checks import Check, Dialects
from vibenb.spec.placeholders import names_in
from vibenb.spec.suite import CaseSpec, SuiteSpec, Turn, WrittenCheck
from vibenb.spec.tables import folded, promptfoo, unread
from vibenb.spec.tables.chats import is_chat, plain_turn
from vibenb.spec.tables.sources import Table
from vibenb.spec.tools import Tool, ToolResults
from vibenb.spec.turns import Turns, plain
from vibenb.values import ABSENT, Json, as_text, to_json, unique_keys
from vibenb.wording import closest, did_you_mean, suggest

KEYS = ("id", "input", "turns", "variables", "expect", "tags", "expected", "must_pass", "xfail")

_TOOL_KEYS = ("tools", "tool_results")
_ANSWERS = ("ideal", "target", "answer")
_YES, _NO = ("true", "yes", "y", "x", "1", "1.0"), ("false", "no", "n", "0", "0.0", "null", "")


class WrittenCase(Struct):
    """One case as its source gives it."""

    id: str | None = None
    input: Any = None
    turns: Turns | None = None
    variables: dict[str, Any] = {}
    expected: Json = ABSENT
    expect: Collection[Check] = ()
    tags: Collection[str] = ()
    blanks: dict[str, Any] | None = None
    """Variables whose cell is empty. They yield to the suite's, and are no part of the case's identity."""
    alternatives: list[str] | None = None
    """Answers that are as right as `expected`."""
    description: str | None = None
    written: CaseSpec | None = None
    """Set for a case in the suite's own YAML, whose input and turns are templates."""
    read: Collection[str] = ()
    """The variables that went into its `expected`."""
    must_pass: bool = False
    xfail: str = ""
    files: tuple[Attachment, ...] = ()
    shared_files: Mapping[str, Any] | None = None
    """The suite's variables and the overrides that hold files, with markers in their place."""
    template: Any = None
    """The suite's `input` for this case, where files make it another."""
    written_turns: Sequence[Turn] = ()
    """Its turns with their checks."""
    tools: list[Json] | None = None
    tool_results: dict[str, Any] | None = None
    is_text: bool = False
    """It is a row of a table whose cells are all text."""
    is_document: bool = False
    """Its input is a file in a folder of cases."""

    @classmethod
    def inline(cls, case: CaseSpec) -> "WrittenCase":
        expected = case.expected if "expected" in case.model_fields_set else ABSENT
        variables = case.variables or {}
        row = cls(
            case.id, case.input, None, variables, expected, case.expect or (), case.tags or (), written=case
        )
        row.must_pass, row.xfail = case.must_pass, _reason(case.xfail) if case.xfail else ""
        row.set_turns(case.turns or ())
        row.tools, row.tool_results = _dumped(case.tools), case.tool_results
        return row

    def set_turns(self, turns: Sequence[Turn]) -> None:
        self.written_turns, self.turns = turns, plain(turns) or None


def _dumped(tools: list[Tool] | None) -> list[Json] | None:
    return None if tools is None else [tool.model_dump(exclude_none=True) for tool in tools]


def known_columns(spec: SuiteSpec, used: Collection[str]) -> set[str]:
    return {folded(name) for name in (*KEYS, *spec.columns.values(), *spec.variables, *used)}


@functools.cache
def _adapter(key: str) -> TypeAdapter[Any]:
    kinds = {
        "expect": list[WrittenCheck],
        "turns": list[Turn],
        "tools": list[Tool],
        "tool_results": ToolResults,
    }
    return TypeAdapter(dict[str, kinds[key]])  # type: ignore[valid-type]


class RowReader:
    def __init__(self, spec: SuiteSpec, used: Collection[str], table: Table, version: int = 2) -> None:
        """`used` holds the variables that the suite's templates and checks use."""
        self.version = version
        self.dialects = Dialects()
        self.has_evaluator = any(check.takes_case for check in spec.expect)
        self.table = table
        self.is_prompt = spec.function is None
        self.used = {*used, *spec.columns}
        self.mapped = {folded(column): key for key, column in spec.columns.items()}
        self.columns = spec.columns
        self.spellings = {
            folded(name): name for name in (*(_TOOL_KEYS if self.is_prompt else ()), *spec.variables, *used)
        }
        self.layouts: dict[tuple[Any, ...], list[str]] = {}
        self.checks: dict[Any, Any] = {}

    def __iter__(self) -> Iterator[tuple[int, WrittenCase]]:
        for number, record in self.table.records:
            try:
                row = self._row(
                    record if type(record) is dict else {self.columns.get("input", "input"): record}
                )
            except (SuiteError, ValueError) as error:
                raise SuiteError(f"{self.table.where(number)}: {error}") from None
            if row is not None:
                yield number, row

    def check_columns(self) -> None:
        """After reading: each column that `columns` names must have been met."""
        met = {folded(str(name)): str(name) for layout in self.layouts for name in layout}
        for column in self.columns.values():
            if met and folded(column) not in met:
                raise SuiteError(f"the table has no column `{column}`. {suggest(column, met.values())}")

    def _layout(self, columns: tuple[Any, ...]) -> list[str]:
        """The key or variable that each column fills."""
        names = [self._name(to_json(str(column)).strip(), columns) for column in columns]
        for index, name in enumerate(names):
            if name and name in names[:index]:
                first = columns[names.index(name)]
                raise SuiteError(
                    f"the columns `{first}` and `{columns[index]}` both give `{name}`. Rename one."
                )
        self.layouts[columns] = names
        return names

    def _name(self, column: str, columns: tuple[Any, ...]) -> str:
        name = folded(column)
        if name in self.mapped:
            return self.mapped[name]
        if name in KEYS:
            return f"{name}_column" if name in self.columns else name
        if name == "unnamed:_0":  # The row numbers that pandas saved and read back.
            return ""
        if name.startswith("__"):
            return name if ":" not in name else f"{name.partition(':')[0]}:{column.partition(':')[2]}"
        if name in self.spellings:
            return column if self.spellings[name] in columns else self.spellings[name]
        if slip := closest(name, ("expect", "expected"), cutoff=0.85):
            raise SuiteError(
                f"the column `{column}` would be a variable, and check nothing. {did_you_mean(slip)} "
                f"To keep it, add `columns: {{{column}: {column}}}`."
            )
        return column

    def _row(self, record: dict[Any, Any]) -> WrittenCase | None:
        columns = tuple(record)
        case: dict[str, Any] = {}
        variables, blanks, special = {}, {}, []
        for name, cell in zip(
            self.layouts.get(columns) or self._layout(columns), record.values(), strict=True
        ):
            blank = cell is None or (type(cell) is str and not cell) or (type(cell) is float and cell != cell)
            if name in KEYS:
                if not blank or (name == "expected" and cell is None and self.table.is_json):
                    case[name] = cell
                elif name == "input":
                    blanks[name] = cell if cell == "" else None
            elif name.startswith("__"):
                special.append((name, "" if blank else as_text(to_json(cell)).strip()))
            elif name and blank:
                blanks[name] = cell if cell == "" else None
            elif name:
                variables[name] = cell
        if not (case or variables or self.table.is_json or any(cell for _, cell in special)):
            return None
        if "variables" in case:
            variables |= self._structured(case, "variables", dict)
        case["variables"] = variables
        if "tags" in case:
            case["tags"] = _tags(case["tags"])
        if "expect" in case:
            case["expect"] = self._structured(case, "expect", list)
        if "assert" in variables and "assert" not in self.used:
            self._promptfoo_test(case)
        if special:
            self._promptfoo(special, case)
        return self._finish(case, blanks)

    def _promptfoo_test(self, case: dict[str, Any]) -> None:
        variables = case["variables"]
        for name in variables.keys() & {"assert", "vars"}:
            variables[name] = _container(variables[name])
        promptfoo.apply_test(case, self.used)
        for name, cell in variables.items():
            templates.refuse_file(cell, f"`{name}`")
        if "input" in variables and "input" not in case:
            case["input"] = variables.pop("input")

    def _promptfoo(self, special: list[tuple[str, str]], case: dict[str, Any]) -> None:
        for name, cell in case["variables"].items():
            templates.refuse_file(cell, f"`{name}`")
        for name, cell in sorted(special, key=lambda each: each[0] == "__threshold"):
            if cell:
                promptfoo.apply(name, cell, case)

    def _finish(self, case: dict[str, Any], blanks: dict[str, Any]) -> WrittenCase:
        row = WrittenCase(
            input=case.get("input"), variables=case["variables"], blanks=blanks, tags=case.get("tags", ())
        )
        row.is_text, row.is_document = self.table.is_text, self.table.is_folder
        row.description, row.read = case.get("description"), case.get("read", ())
        if "must_pass" in case:
            row.must_pass = _is_yes(case["must_pass"])
        if "xfail" in case:
            row.xfail = _reason(case["xfail"])
        if "id" in case:
            name = to_json(case["id"])
            row.id = as_text(int(name) if type(name) is float and name.is_integer() else name).strip() or None
        chat = type(row.input) is not str and is_chat(row.input)
        if "turns" in case:
            row.set_turns(self._turns(self._structured(case, "turns", list)))
        elif chat and self.is_prompt:
            row.set_turns(self._turns(row.input))
            row.input = None
        if self.is_prompt:
            self._take_tools(row)
        if "expect" in case:
            row.expect = self._checks(case["expect"])
        if "expected" in case:
            self._expected(row, case["expected"], folded(self.columns.get("expected", "")) in _ANSWERS)
        elif any(map(unread.meaning_of, row.variables)):
            is_question = self.table.is_json and bool(
                chat or row.turns or (self.is_prompt and "input" in case)
            )
            self._take_reference(row, is_question)
        return row

    def _take_tools(self, row: WrittenCase) -> None:
        """Columns of these names are variables where a template reads them, or they hold plain text."""
        for key in _TOOL_KEYS:
            if key in row.variables and (key not in self.used or self.columns.get(key, key) != key):
                value = _container(row.variables[key])
                if isinstance(value, list | dict) or str(value).lstrip().startswith(("[", "{")):
                    del row.variables[key]
                    value = self._validate(key, value)
                    setattr(row, key, _dumped(value) if key == "tools" else value)

    def _take_reference(self, row: WrittenCase, is_question: bool) -> None:
        """Make `expected` of another tool's name for it, if nothing else can be reading that variable.

        The user's code is not known here, so what that might read is left for `CaseBuilder` to look into.
        """
        names = [name for name in _ANSWERS if name in row.variables] if is_question else []
        if self.is_prompt and not (self.has_evaluator or "expected" in self.columns):
            plain = [name for name, meaning in unread.suspects(row.variables) if meaning == "reference"]
            if plain and not any(check.takes_case for check in row.expect):
                names += [name for name in plain if name not in names]
        names = names and [name for name in names if name not in self.used | names_in(row.expect)]
        if len(names) > 1:
            raise SuiteError(
                f"`{names[0]}` or `{names[1]}` could be the expected output. "
                f"Choose with `columns: {{expected: {names[-1]}}}`."
            )
        if names:
            self._expected(row, row.variables.pop(names[0]), is_answer=names[0] in _ANSWERS)

    def _checks(self, written: list[Any]) -> list[Check]:
        kinds = [each.pop(promptfoo.DIALECT, None) if type(each) is dict else None for each in written]
        checks = self._validate("expect", written)
        if any(kinds):
            checks = list(map(self.dialects.recast, checks, kinds))
        return self.dialects.of_wobble(checks) if self.version == 1 else checks

    def _expected(self, row: WrittenCase, cell: Any, is_answer: bool) -> None:
        value = expected_output(cell)
        are_texts = type(value) is list and all(type(each) is str for each in value)
        if is_answer and self.is_prompt and are_texts and value:
            value, row.alternatives = value[0], value[1:]
        row.expected = _parsed(value) if self.table.is_text else value

    def _structured(self, case: dict[str, Any], key: str, kind: type) -> Any:
        value = _container(case[key])
        if is_null(value):
            return kind()
        if not isinstance(value, kind):
            shape = "a mapping" if kind is dict else "a list"
            hint = " For the right output, name the column `expected`." if key == "expect" else ""
            raise SuiteError(f"`{key}` should be {shape}, written as JSON in a cell of text.{hint}")
        return value

    def _turns(self, turns: Any) -> list[Turn]:
        return list(self._validate("turns", [plain_turn(turn) for turn in turns]))

    def _validate(self, key: str, value: Any) -> Any:
        try:
            return _adapter(key).validate_python({key: value}, context=self.checks)[key]
        except ValidationError as error:
            raise SuiteError(f"in `{key}`: {explain(error.errors()[0])[1]}") from None


def _parsed(cell: Any) -> Any:
    """A cell that is wholly a JSON object or array, parsed; any other as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[")):
        try:
            value = to_json(msgspec.json.decode(cell.encode()))
            json.loads(cell, object_pairs_hook=unique_keys)
            return value
        except KeyError as error:
            raise SuiteError(f"a cell of JSON has the key {error} twice. Keep one.") from None
        except (msgspec.DecodeError, RecursionError):
            return cell
    return cell


def _container(cell: Any) -> Any:
    """A list or a mapping, from whichever form the kind of table gives it."""
    value = _parsed(cell)
    return to_json(value) if isinstance(value, tuple) or hasattr(value, "dtype") else value


def _is_yes(cell: Any) -> bool:
    if (word := as_text(to_json(cell)).strip().lower()) not in _YES + _NO:
        raise SuiteError(f"`must_pass` should be true, false or empty, not `{word}`.")
    return word in _YES


def _reason(cell: Any) -> str:
    """A column of true and false marks only the rows that say true."""
    text = as_text(to_json(cell)).strip()
    return "" if text.lower() in _NO else "no reason given" if text.lower() in _YES else text


def _tags(cell: Any) -> list[str]:
    value = to_json(_parsed(cell))
    tags = value if isinstance(value, list) else as_text(value).split(",")
    return [text for tag in tags if (text := as_text(tag).strip())]
