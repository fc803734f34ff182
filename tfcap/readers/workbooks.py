"""The cells of XLSX files."""

import io
import re
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

from tfcap.errors import TfcapError, some
from tfcap.readers.headers import find_header
from tfcap.readers.rows import Damaged
from tfcap.readers.text import read_bytes

# Excel keeps 15 digits of a number.
_FIRST_ROUNDED = 10**15
_RETYPE = "Format the column as text, and enter the value again."


def read_cells(path: Path, known: Collection[str]) -> list[list[object]]:
    """Returns every row of the one visible sheet that has the known columns."""
    sheets = [sheet for sheet in _load(path).worksheets if sheet.sheet_state == "visible"]
    found = {sheet: find_header(sheet.values, known).known for sheet in sheets}
    best = max(found.values(), default=0)
    # A sheet of notes may well name one column, but hardly two in a row.
    tables = [sheet for sheet in sheets if found[sheet] >= min(best, 2)]
    if best and len(tables) > 1:
        raise TfcapError(
            f"{path} has a table on several sheets: {some([sheet.title for sheet in tables])}. "
            "Join them on one sheet, or hide all but one."
        )
    return _values(tables[0], path) if tables else []


def _load(path: Path, *, results: bool = False) -> Any:
    import openpyxl  # Slow to import, and most jobs see no workbook.

    data = io.BytesIO(read_bytes(path))
    try:
        # Its warnings are about styles and extensions, which hold no data.
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(data, data_only=results)
    except Exception as error:  # Damage surfaces as zip, XML, key and value errors alike.
        raise TfcapError(
            f"{path} is not a readable workbook ({error}). "
            "Save it again as .xlsx, without a password."
        ) from None


def _values(sheet: Any, path: Path) -> list[list[object]]:
    rows = [[_value(cell) for cell in row] for row in sheet.iter_rows()]
    formulas = [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    if formulas:
        results = _load(path, results=True)[sheet.title]
        for cell in formulas:
            rows[cell.row - 1][cell.column - 1] = _result(results[cell.coordinate])
    # An image merged down beside its captions belongs to each of them.
    for merged in sheet.merged_cells.ranges:
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return rows


def _result(cell: Any) -> object:
    if cell.value is None and cell.data_type == "n":
        return Damaged("is a formula with no saved result. Open the workbook and save it again.")
    return _value(cell)


def _value(cell: Any) -> object:
    value = cell.value
    if cell.data_type == "e":
        return Damaged(f"is the spreadsheet error {value}. Correct or clear the cell.")
    if cell.data_type == "d":
        return Damaged(f"has been turned into a date ({value}). {_RETYPE}")
    if isinstance(value, int | float) and abs(value) >= _FIRST_ROUNDED:
        return Damaged(f"is {value}, a number that a spreadsheet has rounded. {_RETYPE}")
    if isinstance(value, str):
        # The format's escapes for a carriage return and an underscore, which openpyxl leaves.
        return re.sub("_x(000D|005F)_", lambda code: chr(int(code[1], 16)), value)
    return value
