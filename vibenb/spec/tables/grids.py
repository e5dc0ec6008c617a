"""Rows of cells from CSV files and spreadsheets, as people save them."""

import csv
import datetime as dt
import io
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.spec.files import MAX_BYTES, check_size, read_bytes, read_text, shown
from vibenb.spec.tables import folded
from vibenb.spec.yaml.source import UNRESOLVED
from vibenb.wording import suggest

MAX_CELLS = 50_000_000

Record = tuple[int, Any]
"""A line or row number, and what is there."""

_HEAD = 30
"""How far down a header may be."""
_TOTAL = lazy(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_AMOUNT = lazy(r"[-+\d\s.,'$€£¥%()]*")


def read_csv(path: Path, known: Collection[str]) -> Iterator[Record]:
    """`known` holds the folded names that the suite expects; they tell the header from a title."""
    text = read_text(path)
    if text.startswith("```"):
        raise SuiteError(
            f"{shown(path)}, line 1: the table is inside a Markdown fence. Remove the ``` lines."
        )
    csv.field_size_limit(MAX_BYTES)
    if stated := re.match(r'"?sep=(.)"?\n', text):
        delimiters, text = stated[1], text[stated.end() - 1 :]
    else:
        delimiters = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="\n")  # A quarter of a StringIO.

    def header(delimiter: str) -> list[str]:
        stream.seek(0)
        head = list(itertools.islice(csv.reader(stream, delimiter=delimiter), _HEAD))
        return head[_header_index(head, known)] if head else []

    headers = {delimiter: header(delimiter) for delimiter in delimiters}
    delimiter = max(headers, key=lambda each: (_recognised(headers[each], known), len(headers[each])))
    names = headers[delimiter]
    spaced = len(names) > 1 and all(name.startswith(" ") and name == name.rstrip() for name in names[1:])
    stream.seek(0)
    return _records(_csv_rows(path, stream, delimiter, spaced), known, f"{shown(path)}, line")


def _csv_rows(path: Path, stream: io.TextIOWrapper, delimiter: str, spaced: bool) -> Iterator[Record]:
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            if len(cells) == 1 and cells[0].startswith("<<<<<<< ") and reader.line_num == line:
                raise SuiteError(f"{shown(path)}, line {line}: {UNRESOLVED}")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise SuiteError(
            f"{shown(path)}, line {line}: a quoted cell is not closed properly. "
            'Put the whole cell in quotes, and double each quote inside it ("").'
        ) from None


def read_sheet(path: Path, sheet: str | None, known: Collection[str]) -> Iterator[Record]:
    import zipfile

    import python_calamine as calamine

    data = io.BytesIO(read_bytes(path))
    try:
        if zipfile.is_zipfile(data):
            _check_workbook(path, zipfile.ZipFile(data))
        data.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(data)
        if sheet is None:
            sheet = _only_sheet(path, book, known)
        elif sheet not in book.sheet_names:
            raise SuiteError(f"{shown(path)} has no sheet `{sheet}`. {suggest(sheet, book.sheet_names)}")
        has_merges = path.suffix.lower() != ".ods"
        grid = book.get_sheet_by_name(sheet, load_merged_cells=has_merges)
        rows: Any = grid.to_python(skip_empty_area=False, preserve_errors=True)
        if path.suffix.lower() in (".xlsx", ".xlsm") and zipfile.is_zipfile(data):
            from vibenb.spec.tables import number_formats

            number_formats.apply(data, sheet, rows)
        for (top, left), (bottom, _) in grid.merged_cell_ranges if has_merges else ():
            # A merged cell applies to each row that it spans.
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise SuiteError(
            f"{shown(path)} is not a readable spreadsheet ({error}). Save it again as .xlsx."
        ) from None
    place = f"{shown(path)}, row"
    for number, row in enumerate(rows, 1):
        for index, cell in enumerate(row):
            if type(cell) is float and cell.is_integer() and abs(cell) < 1e15:
                row[index] = int(cell)
            elif isinstance(cell, dt.date | dt.time | dt.timedelta):
                row[index] = str(cell)
            elif isinstance(cell, calamine.CellError):
                raise SuiteError(f"{place} {number}: a cell holds the error {cell.value}. Fix its formula.")
    return _records(enumerate(rows, 1), known, place)


def _only_sheet(path: Path, book: Any, known: Collection[str]) -> str:
    """The one visible sheet that holds anything, or else the one whose header the suite recognises."""
    from python_calamine import SheetVisibleEnum

    visible: list[str] = [
        each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    heads = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=_HEAD) for name in visible
    }
    filled = [name for name in visible if heads[name]] or book.sheet_names[:1]
    likely = [name for name in filled if any(_recognised(cells, known) for cells in heads[name])] or filled
    if len(likely) > 1:
        raise SuiteError(
            f"{shown(path)} has several sheets ({', '.join(likely)}). Name one: `{path.name}#{likely[0]}`."
        )
    return str(likely[0])


def _check_workbook(path: Path, archive: Any) -> None:
    """Refuse a small file that unpacks to more than memory holds."""
    check_size(path, sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        with archive.open(name) as member:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
        if corner:
            width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(corner[1])))
            if width * int(corner[2]) > MAX_CELLS:
                raise SuiteError(
                    f"{shown(path)} spans more than {MAX_CELLS:,} cells. "
                    "Delete the rows and columns beyond the table."
                )


def _filled(cells: Sequence[Any]) -> int:
    return sum(bool(str(cell).strip()) for cell in cells)


def _recognised(cells: Sequence[Any], known: Collection[str]) -> int:
    return sum(
        folded(cell) in known or cell.startswith("__expected") for cell in cells if isinstance(cell, str)
    )


def _header_index(head: Sequence[Sequence[Any]], known: Collection[str]) -> int:
    """The first row, unless it is plainly a title: narrower than a row of known names, or set apart."""
    filled = [index for index, cells in enumerate(head) if _filled(cells)]
    widest = 0
    for index in filled:
        width = _filled(head[index])
        if _recognised(head[index], known) and (width > widest or (widest == 1 and index == filled[1])):
            return index
        widest = max(widest, width)
    for index in filled:
        if _filled(head[index]) > 1:
            return index if index and not _filled(head[index - 1]) else filled[0]
    return filled[0] if filled else 0


def _records(rows: Iterable[Record], known: Collection[str], place: str) -> Iterator[Record]:
    rows = iter(rows)
    head = list(itertools.islice(rows, _HEAD))
    if not head:
        return
    start = _header_index([cells for _, cells in head], known)
    header = head[start][1]
    names = [str(cell).strip() for cell in header]
    for index, name in enumerate(names):
        if name and name in names[:index]:
            raise SuiteError(f"{place} {head[start][0]}: two columns are named `{name}`. Rename one.")
    width, unnamed = len(names), [index for index, name in enumerate(names) if not name]
    last: Record | None = None
    for number, cells in itertools.chain(head[start + 1 :], rows):
        if not "".join(map(str, cells)).strip() or cells == header:
            continue
        if len(cells) != width or unnamed:
            cells = [*cells, *[""] * (width - len(cells))]
            for index in (*unnamed, *range(width, len(cells))):
                is_row_number = index == 0 and str(cells[0]).isdigit()  # As pandas writes its index.
                if str(cells[index]).strip() and not is_row_number:
                    raise SuiteError(
                        f"{place} {number}: cell {index + 1} has no column name above it. Name the column, "
                        "put a cell that holds the separator in quotes, or remove any title above the header."
                    )
        record = dict(zip(names, cells, strict=False))
        record.pop("", None)
        last = number, record
        yield last
    if last and last[0] > head[start][0] + 1 and _is_total(last[1].values()):
        raise SuiteError(
            f"{place} {last[0]}: this last row looks like a total, not a case. "
            "Remove it, or move it up if it is a case."
        )


def _is_total(cells: Collection[Any]) -> bool:
    """A label such as `Total`, beside nothing but numbers and blanks."""
    words = [text for cell in cells if not _AMOUNT.fullmatch(text := str(cell).strip())]
    return len(cells) > 1 and len(words) == 1 and bool(_TOTAL.fullmatch(words[0]))
