"""The files of the Berkeley Function Calling Leaderboard, as cases with turns, tools and a check."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vibenb.errors import SuiteError
from vibenb.spec.files import shown
from vibenb.spec.tables import sources

_TYPES = {
    **dict.fromkeys(("dict", "hashmap", "hashtable"), "object"),
    **dict.fromkeys(("tuple", "list", "arraylist", "queue", "stack"), "array"),
    **dict.fromkeys(("float", "double"), "number"),
    **dict.fromkeys(("long", "short", "byte", "bigint"), "integer"),
    **dict.fromkeys(("any", "char", ""), "string"),
    "bool": "boolean",
}


def as_cases(table: sources.Table, path: Path) -> sources.Table:
    """Any other table stays as it is. The answers are in each row, or in `possible_answer/` beside the file."""
    records = iter(table.records)
    first = list(islice(records, 1))
    table = replace(table, records=chain(first, records))
    if not (first and _is_row(first[0][1])):
        return table
    file, answers = path.parent / "possible_answer" / path.name, None
    if file.is_file():
        rows = (row for _, row in sources.read_table(file, ()).records if isinstance(row, dict))
        answers = {row.get("id"): row.get("ground_truth") for row in rows}

    def cases() -> Iterator[tuple[int, Any]]:
        for number, row in table.records:
            try:
                yield number, _case(row, answers, file)
            except SuiteError as error:
                raise SuiteError(f"{table.where(number)}: {error}") from None
            except (AttributeError, LookupError, TypeError):
                raise SuiteError(
                    f"{table.where(number)}: a row of BFCL needs `question` and `function`, each a list. "
                    "Those of its multi-turn files need its own simulators: test them as a `function`."
                ) from None

    return replace(table, records=cases(), files=(*table.files, *([file] if answers is not None else [])))


def _is_row(row: Any) -> bool:
    question = row.get("question") if isinstance(row, dict) else None
    if not (isinstance(question, list) and question and isinstance(question[0], list)):
        return False
    return "function" in row or "involved_classes" in row


def _case(row: dict[str, Any], answers: dict[Any, Any] | None, file: Path) -> dict[str, Any]:
    case = {key: value for key, value in row.items() if key not in ("question", "function", "ground_truth")}
    case["turns"] = [turn for turns in row["question"] for turn in (*turns, {"role": "assistant"})][:-1]
    case["tools"] = [
        {
            "name": _name(each["name"]),
            "description": each.get("description"),
            "parameters": _schema(each["parameters"]),
        }
        for each in row["function"]
    ]
    truth, name = row.get("ground_truth", (answers or {}).get(row.get("id"))), str(row.get("id"))
    if truth is not None:
        if not all(isinstance(call, dict) for call in truth):
            raise SuiteError("its answer is code, which only BFCL's own tools can run. Remove the answers.")
        calls = [{_name(tool): arguments for tool, arguments in call.items()} for call in truth]
        case["expect"] = [*case.get("expect", ()), {"type": "bfcl", "calls": calls}]
    elif "relevance" in name:
        case["expect"] = [
            *case.get("expect", ()),
            {"type": "bfcl", "calls": [] if "irrelevance" in name else None},
        ]
    elif answers is not None:
        raise SuiteError(f"{shown(file)} has no answer for `{name}`. Take both files from one version.")
    return case


def _name(name: str) -> str:
    """No vendor but Google takes a dot in a tool's name."""
    return re.sub(r"[^\w-]", "_", name)


def _schema(schema: dict[str, Any]) -> dict[str, Any]:
    """With JSON Schema's types in place of Python's, Java's and JavaScript's."""
    schema = {key: value for key, value in schema.items() if key != "optional"}
    if isinstance(kind := schema.get("type"), str):
        schema["type"] = _TYPES.get(kind.lower(), kind.lower())
    if "properties" in schema:
        schema["properties"] = {name: _schema(each) for name, each in schema["properties"].items()}
    if schema.get("type") == "array":
        schema["items"] = _schema(schema["items"]) if isinstance(schema.get("items"), dict) else {}
    return schema
