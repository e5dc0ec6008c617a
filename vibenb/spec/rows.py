"""From a table's records to the keys of cases: which column fills what."""

import difflib
import functools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
from pydantic import TypeAdapter, ValidationError

from vibenb.errors import SuiteError
from vibenb.spec import promptfoo
from vibenb.spec.checks import CheckSpec
from vibenb.spec.scalars import expected_output, is_null
from vibenb.spec.source import explain
from vibenb.spec.spelling import folded, suggest
from vibenb.spec.suite import CaseSpec, Check, SuiteSpec, Turn
from vibenb.spec.tables import Table
from vibenb.values import ABSENT, Json, as_text, to_json

KEYS = ("id", "input", "turns", "variables", "expect", "tags", "expected")

_ANSWERS = ("ideal", "target", "answer")
_EXAMPLE_ROLES = {"example_user": "user", "example_assistant": "assistant"}


@dataclass(slots=True)
class Row:
    """One case as its source gives it."""

    id: str | None = None
    input: Any = None
    turns: list[dict[str, str]] | None = None
    variables: dict[str, Any] = field(default_factory=dict)
    expected: Json = ABSENT
    expect: Collection[CheckSpec] = ()
    tags: Collection[str] = ()
    blanks: dict[str, Any] | None = None
    """Variables whose cell is empty. They yield to the suite's, and are no part of the case's identity."""
    alternatives: list[str] | None = None
    """Answers that are as right as `expected`."""
    description: str | None = None
    written: CaseSpec | None = None
    """Set for a case in the suite's own YAML, whose input and turns are templates."""

    @classmethod
    def inline(cls, case: CaseSpec) -> "Row":
        expected = case.expected if "expected" in case.model_fields_set else ABSENT
        turns = [dict(turn) for turn in case.turns] if case.turns else None
        variables = case.variables or {}
        return cls(
            case.id, case.input, turns, variables, expected, case.expect or (), case.tags or (), written=case
        )


def known_columns(spec: SuiteSpec, used: Collection[str]) -> set[str]:
    return {folded(name) for name in (*KEYS, *spec.columns.values(), *spec.variables, *used)}


@functools.cache
def _adapter(key: str) -> TypeAdapter[Any]:
    return TypeAdapter(dict[str, list[Check]] if key == "expect" else dict[str, list[Turn]])


class RowReader:
    def __init__(self, spec: SuiteSpec, used: Collection[str], table: Table) -> None:
        """`used` holds the variables that the suite's templates use."""
        self.table = table
        self.is_prompt = spec.function is None
        self.used = used
        self.mapped = {folded(column): key for key, column in spec.columns.items()}
        self.columns = spec.columns
        self.spellings = {folded(name): name for name in (*spec.variables, *used)}
        self.layouts: dict[tuple[Any, ...], list[str]] = {}
        self.checks: dict[Any, Any] = {}

    def __iter__(self) -> Iterator[tuple[int, Row]]:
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
        if slip := difflib.get_close_matches(name, ("expect", "expected"), n=1, cutoff=0.85):
            raise SuiteError(
                f"the column `{column}` would be a variable, and check nothing. Did you mean `{slip[0]}`? "
                f"To keep it, add `columns: {{{column}: {column}}}`."
            )
        return column

    def _row(self, record: dict[Any, Any]) -> Row | None:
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
        if special:
            self._promptfoo(special, case)
        return self._finish(case, blanks)

    def _promptfoo(self, special: list[tuple[str, str]], case: dict[str, Any]) -> None:
        for name, cell in case["variables"].items():
            if isinstance(cell, str) and cell.startswith("file://"):
                raise SuiteError(
                    f"`{name}` names a file, which is not supported. Put its content in the cell."
                )
        for name, cell in sorted(special, key=lambda each: each[0] == "__threshold"):
            if cell:
                promptfoo.apply(name, cell, case)

    def _finish(self, case: dict[str, Any], blanks: dict[str, Any]) -> Row:
        row = Row(
            input=case.get("input"), variables=case["variables"], blanks=blanks, tags=case.get("tags", ())
        )
        row.description = case.get("description")
        if "id" in case:
            name = to_json(case["id"])
            row.id = as_text(int(name) if type(name) is float and name.is_integer() else name).strip() or None
        is_chat = type(row.input) is not str and _is_chat(row.input)
        if "turns" in case:
            row.turns = self._turns(self._structured(case, "turns", list))
        elif is_chat and self.is_prompt:
            row.input, row.turns = None, self._turns(row.input)
        if "expect" in case:
            row.expect = self._validate("expect", case["expect"])
        if "expected" in case:
            self._expected(row, case["expected"], folded(self.columns.get("expected", "")) in _ANSWERS)
        elif self.table.is_json and (is_chat or row.turns or (self.is_prompt and "input" in case)):
            answers = [name for name in _ANSWERS if name in row.variables and name not in self.used]
            if len(answers) > 1:
                raise SuiteError(
                    f"`{answers[0]}` or `{answers[1]}` could be the expected output. "
                    f"Choose with `columns: {{expected: {answers[0]}}}`."
                )
            if answers:
                self._expected(row, row.variables.pop(answers[0]), is_answer=True)
        return row

    def _expected(self, row: Row, cell: Any, is_answer: bool) -> None:
        value = expected_output(cell)
        if (
            is_answer
            and self.is_prompt
            and value
            and type(value) is list
            and all(type(v) is str for v in value)
        ):
            value, row.alternatives = value[0], value[1:]
        row.expected = _parsed(value) if self.table.is_text else value

    def _structured(self, case: dict[str, Any], key: str, kind: type) -> Any:
        value = _parsed(case[key])
        value = to_json(value) if isinstance(value, tuple) or hasattr(value, "dtype") else value
        if is_null(value):
            return kind()
        if not isinstance(value, kind):
            shape = "a mapping" if kind is dict else "a list"
            hint = " For the right output, name the column `expected`." if key == "expect" else ""
            raise SuiteError(f"`{key}` should be {shape}, written as JSON in a cell of text.{hint}")
        return value

    def _turns(self, turns: Any) -> list[dict[str, str]] | None:
        return [dict(turn) for turn in self._validate("turns", [_plain_turn(turn) for turn in turns])] or None

    def _validate(self, key: str, value: Any) -> Any:
        try:
            return _adapter(key).validate_python({key: value}, context=self.checks)[key]
        except ValidationError as error:
            raise SuiteError(f"in `{key}`: {explain(error.errors()[0])[1]}") from None


def _parsed(cell: Any) -> Any:
    """A cell that is wholly a JSON object or array, parsed; any other as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[")):
        try:
            return to_json(msgspec.json.decode(cell.encode()))
        except (msgspec.DecodeError, RecursionError):
            return cell
    return cell


def _tags(cell: Any) -> list[str]:
    value = to_json(_parsed(cell))
    tags = value if isinstance(value, list) else as_text(value).split(",")
    return [text for tag in tags if (text := as_text(tag).strip())]


def _is_chat(value: Any) -> bool:
    if not (isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1):
        return False
    return len(value) > 0 and all(
        isinstance(turn, dict) and {"role", "content"} <= turn.keys() for turn in value
    )


def _plain_turn(turn: Any) -> Any:
    """Read the chat formats' other spellings: few-shot examples by name, and content as text parts."""
    if not isinstance(turn, dict):
        return turn
    turn = {key: value for key, value in turn.items() if value is not None}
    if turn.get("role") == "developer":
        turn["role"] = "system"
    if str(turn.get("name")) in _EXAMPLE_ROLES:
        turn["role"] = _EXAMPLE_ROLES[turn.pop("name")]
    parts = turn.get("content")
    if isinstance(parts, list) and all(
        isinstance(part, dict) and type(part.get("text")) is str for part in parts
    ):
        turn["content"] = "\n".join(part["text"] for part in parts)
    return turn
