"""Records from every kind of table: files, folders of documents, DataFrames and lists."""

import dataclasses
import io
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from vibenb.errors import MissingExtra, SuiteError
from vibenb.lazy_re import lazy
from vibenb.spec.attachments.attachment import from_path, is_binary
from vibenb.spec.files import check_size, missing, read_bytes, read_text, shown
from vibenb.spec.tables import folders, grids
from vibenb.spec.tables.grids import Record
from vibenb.spec.yaml.source import Source, conflict, read_merged
from vibenb.values import unique_keys

_decode = json.JSONDecoder(object_pairs_hook=unique_keys).decode
_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON_LINES = lazy(rb"\{.*\}[ \r]*\n\s*\{|\{\"id\": \"\S+\", \"(question|ground_truth)\"")
"""Several objects, one a line, as BFCL keeps them in `.json` files."""


class Table(Struct, frozen=True):
    records: Iterable[Record]
    where: Callable[[int], str]
    """Names the place of the record with that number."""
    is_text: bool = False
    """Its cells cannot hold lists or mappings, so these are written as JSON."""
    is_json: bool = False
    files: tuple[Path, ...] = ()
    is_folder: bool = False


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """Part `cases.xlsx#March` into the file and the sheet."""
    name, _, sheet = path.name.partition("#")
    return (path.with_name(name), sheet) if sheet and name.lower().endswith(_SHEETS) else (path, None)


def read_table(path: Path, known: Collection[str]) -> Table:
    """`known` holds the folded column names that the suite expects."""
    path, sheet = split_sheet(path)
    suffix, name = path.suffix.lower(), shown(path)
    if not path.exists():
        raise SuiteError(missing(path))
    if path.is_dir():
        return _documents(path)
    if suffix in (".csv", ".tsv"):
        return Table(grids.read_csv(path, known), lambda line: f"{name}, line {line}", is_text=True)
    if suffix in _SHEETS:
        return Table(grids.read_sheet(path, sheet, known), lambda row: f"{name}, row {row}", is_text=True)
    if suffix in (".jsonl", ".ndjson") or (suffix == ".json" and _JSON_LINES.match(read_bytes(path))):
        return Table(_json_lines(path), lambda line: f"{name}, line {line}", is_json=True)
    if suffix == ".json":
        _, items = _items(_json(read_text(path), name), name)
        return Table(enumerate(items, 1), lambda item: f"{name}, item {item}", is_json=True)
    if suffix in (".yaml", ".yml"):
        source = Source(name, read_text(path))
        keys, items = _items(source.load(), name)
        return Table(enumerate(items), lambda index: source.where(*keys, index))
    if suffix == ".parquet":
        return Table(enumerate(_parquet(path), 1), lambda row: f"{name}, row {row}")
    raise SuiteError(
        f"{name} is not a known kind of table. Use .csv, .tsv, .xlsx, .parquet, .json, .jsonl or .yaml."
    )


def from_object(value: Any, name: str) -> Table:
    """A DataFrame, or any collection of mappings, models or bare inputs. Rows are numbered from 0."""
    if hasattr(value, "to_pandas"):
        value = value.to_pandas()
    if hasattr(value, "iloc") and value.ndim == 2:
        value = _frame(value, name)
    elif isinstance(value, Iterator):
        raise SuiteError(f"{name} can be read only once, so a second run would miss cases. Make it a list.")
    elif isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise SuiteError(f"{name} is a {type(value).__name__}. Give a DataFrame or a list of dicts.")
    return Table(enumerate(map(_fields, value)), lambda row: f"{name}, row {row}")


def _fields(item: Any) -> Any:
    if type(item) is dict:
        return item
    if dataclasses.is_dataclass(item):
        return {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
    if hasattr(item, "_asdict"):
        return item._asdict()
    return dict(item) if isinstance(item, Mapping) or hasattr(item, "model_dump") else item


def _frame(frame: Any, name: str) -> list[dict[Any, Any]]:
    named = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    if not frame.columns.is_unique:
        raise SuiteError(
            f"{name} has two columns named `{frame.columns[frame.columns.duplicated()][0]}`. Rename one."
        )
    columns = []
    for _, column in frame.items():
        blanks = column.isna().tolist()
        if column.dtype == "float32":  # By way of text, 0.1 stays 0.1.
            column = column.astype(str).astype(float)
        cells = [None if blank else cell for cell, blank in zip(column.tolist(), blanks, strict=True)]
        if (
            column.dtype.kind == "f"
            and any(blanks)
            and all(cell is None or cell.is_integer() for cell in cells)
        ):
            cells = [None if cell is None else int(cell) for cell in cells]  # A blank made floats of them.
        columns.append(cells)
    names = list(frame.columns)
    return [dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _parquet(path: Path) -> list[dict[Any, Any]]:
    try:
        import pyarrow  # type: ignore[import-untyped]
        import pyarrow.parquet  # type: ignore[import-untyped]
    except ImportError as error:
        raise MissingExtra(f"Reading {shown(path)}", "parquet") from error

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(read_bytes(path)))
        check_size(path, sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)))
        if file.metadata.num_rows * file.metadata.num_columns > grids.MAX_CELLS:
            raise SuiteError(f"{shown(path)} holds more than {grids.MAX_CELLS:,} cells. Split it up.")
        frame = file.read().to_pandas(integer_object_nulls=True)
    except (pyarrow.ArrowException, OSError) as error:
        raise SuiteError(f"{shown(path)} is not a readable Parquet file ({error}). Write it again.") from None
    return _frame(frame, shown(path))


def _json(text: str, name: str, line: int = 1) -> Any:
    """The standard library's reader, because files that Python wrote hold NaN."""
    try:
        return _decode(text)
    except KeyError as error:
        message = f"an object has the key {error} twice. Keep one."
    except json.JSONDecodeError as error:
        advice = (
            "Correct it." if name.lower().endswith(".json") else "Write one whole JSON value on each line."
        )
        line, message = conflict(text) or (
            line + error.lineno - 1,
            f"this is not valid JSON ({error.msg}). {advice}",
        )
    except (RecursionError, ValueError):
        message = "a value is nested too deeply, or a number is too long. Simplify it."
    raise SuiteError(f"{name}, line {line}: {message}")


def _json_lines(path: Path) -> Iterator[Record]:
    name = shown(path)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            record = _json(line, name, number)
            if isinstance(record, list) and not all(
                isinstance(turn, dict) and "role" in turn for turn in record
            ):
                raise SuiteError(f"{name}, line {number}: this is a list. Write one case on each line.")
            yield number, record


def _items(data: Any, name: str) -> tuple[tuple[str, ...], list[Any]]:
    """The list that a document is, or that it holds under its only key."""
    if isinstance(data, list):
        return (), data
    if isinstance(data, dict) and len(data) == 1:
        ((key, items),) = data.items()
        if isinstance(items, list):
            return (key,), items
    raise SuiteError(f"{name} is not a list of cases. Make it one, with an entry for each case.")


def _documents(folder: Path) -> Table:
    labels = folders.documents(folder)
    files = list(labels)
    records = (
        {
            "id": path.relative_to(folder).with_suffix("").as_posix(),
            "input": from_path(path) if is_binary(path) else read_text(path),
            **({"expected": _label(label)} if label else {}),
        }
        for path, label in labels.items()
    )
    read = (*files, *filter(None, labels.values()))
    return Table(enumerate(records), lambda index: shown(files[index]), files=read, is_folder=True)


def _label(path: Path) -> Any:
    text = read_merged(path)
    label = _json(text, shown(path)) if path.suffix.lower() == ".json" and text.strip() else text.strip()
    if label is None or label == "" or label != label:
        raise SuiteError(f"{shown(path)} is empty. Write the expected output there, or remove it.")
    return label
