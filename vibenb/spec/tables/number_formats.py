"""Codes that a workbook stores as numbers and shows by a format: 2134 as `02134`, or 7 as `INV-0007`."""

import html
import io
import re
import warnings
import zipfile
from typing import Any

_PIECE = r'0|"[^"]*"|\\.|[- ()]'
_STYLES = "xl/styles.xml"


def apply(data: io.BytesIO, sheet: str, rows: list[list[Any]]) -> None:
    """Put the codes of `rows` as they are shown. The quick reader has no formats, so such a book is read twice."""
    archive = zipfile.ZipFile(data)
    styles = archive.read(_STYLES).decode(errors="replace") if _STYLES in archive.namelist() else ""
    if not any(_mask(html.unescape(code)) for code in re.findall(r'formatCode="([^"]*)"', styles)):
        return
    import openpyxl  # type: ignore[import-untyped]

    with warnings.catch_warnings(action="ignore"):  # About features that would be lost on saving.
        page = openpyxl.load_workbook(data, read_only=True, data_only=True)[sheet]
        page.reset_dimensions()
        for row, cells in zip(rows, page.iter_rows(), strict=False):
            for index, (value, cell) in enumerate(zip(row, cells, strict=False)):
                is_whole = type(value) in (int, float) and value >= 0 and value % 1 == 0
                if is_whole and (mask := _mask(cell.number_format)):
                    row[index] = _shown(int(value), mask)


def _mask(code: str) -> list[str]:
    """The pieces of a format that is only fixed text and several forced digits; none for any other."""
    pieces = re.findall(_PIECE, code)
    return pieces if "".join(pieces) == code and pieces.count("0") > 1 else []


def _shown(number: int, mask: list[str]) -> str:
    places = mask.count("0")
    digits = str(number).zfill(places)
    fill = iter([digits[: 1 - places], *digits[1 - places :]])
    return "".join(next(fill) if piece == "0" else piece.removeprefix("\\").strip('"') for piece in mask)
