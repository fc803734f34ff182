"""The cells of XLSX files."""

import contextlib
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from tfcap import limits
from tfcap.errors import TfcapError, some
from tfcap.tables.headers import SEARCHED_ROWS, find_header
from tfcap.tables.result_sheets import MAIN, SHEETS
from tfcap.tables.rows import Damaged
from tfcap.tables.text import opened

SUFFIXES = (".xlsx", ".xlsm")
# Excel keeps 15 digits of a number.
_FIRST_ROUNDED = 10**15
_RETYPE = "Format the column as text, and enter the value again."
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
# Below this many unpacked bytes, the compression ratio is not checked.
_SMALL = 10_000_000


def read_cells(path: Path, known: Collection[str]) -> list[list[object]]:
    """Returns every row of the one visible sheet that has the known columns."""
    with _workbook(path) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if any(sheet.title == MAIN for sheet in sheets):
            sheets = [one for one in sheets if one.title == MAIN or one.title not in SHEETS]
        found = {sheet: _known_columns(sheet, known) for sheet in sheets}
        best = max(found.values(), default=0)
        # A sheet of notes may well name one column, but hardly two in a row.
        tables = [sheet for sheet in sheets if found[sheet] >= min(best, 2)]
        if best and len(tables) > 1:
            raise TfcapError(
                f"{path} has a table on several sheets: {some([one.title for one in tables])}. "
                "Join them on one sheet, or hide all but one."
            )
        return _values(tables[0], path) if tables else []


def read_titled(path: Path, titles: Collection[str]) -> dict[str, list[list[object]]]:
    """Returns the rows of those of these sheets that the workbook has."""
    with _workbook(path) as book:
        return {one.title: _values(one, path) for one in book.worksheets if one.title in titles}


@contextlib.contextmanager
def _workbook(path: Path, *, results: bool = False) -> Iterator[Any]:
    import openpyxl  # Slow to import, and most jobs see no workbook.

    # Its warnings are about styles and extensions, which hold no data.
    with opened(path, limits.WORKBOOK) as file, warnings.catch_warnings(action="ignore"):
        try:
            _check_unpacked(file, path)
            # Any other mode makes an object for every cell of a merged or formatted range.
            book = openpyxl.load_workbook(file, read_only=True, data_only=results)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows.
            yield book
        except TfcapError:
            raise
        except Exception as error:  # Damage surfaces as zip, XML, key and value errors alike.
            raise TfcapError(
                f"{path} is not a readable workbook ({error}). "
                "Save it again as .xlsx, without a password."
            ) from None


def _check_unpacked(file: BinaryIO, path: Path) -> None:
    # zipfile never unpacks more than the size that an entry states.
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
    limits.WORKBOOK.check(unpacked, path)
    if unpacked > _SMALL:
        limits.WORKBOOK_PACKING.check(unpacked // path.stat().st_size, path)


def _known_columns(sheet: Any, known: Collection[str]) -> int:
    top = islice(sheet.values, SEARCHED_ROWS)
    return find_header(([cell for cell in row if cell] for row in top), known).known


def _values(sheet: Any, path: Path) -> list[list[object]]:
    rows: list[list[object]] = []
    formulas: dict[int, list[int]] = {}
    cells, where = 0, f"{path}, sheet '{sheet.title}',"
    for number, row in enumerate(sheet.iter_rows()):
        limits.SHEET_ROWS.check(number + 1, where)
        limits.SHEET_CELLS.check(cells := cells + len(row), where)
        filled = [cell for cell in row if cell.value is not None]
        values: list[object] = [None] * (filled[-1].column if filled else 0)
        for cell in filled:
            values[cell.column - 1] = _value(cell)
            if cell.data_type == "f":
                formulas.setdefault(number, []).append(cell.column - 1)
        rows.append(values)
    if formulas:
        with _workbook(path, results=True) as book:
            for number, row in enumerate(book[sheet.title].iter_rows()):
                for column in formulas.get(number, ()):
                    rows[number][column] = _result(row[column])
    _fill_merged(rows, sheet)
    return rows


def _fill_merged(rows: list[list[object]], sheet: Any) -> None:
    """An image merged down beside its captions belongs to each of them."""
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as source:  # A read-only sheet has no list of its merged ranges.
        ranges = _MERGED.findall(source.read())
    for merged in ranges:
        left, top, _, bottom = range_boundaries(merged.decode())
        if top <= len(rows) and left <= len(rows[top - 1]):
            for row in filter(None, rows[top:bottom]):
                row.extend([None] * (left - len(row)))
                row[left - 1] = rows[top - 1][left - 1]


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
