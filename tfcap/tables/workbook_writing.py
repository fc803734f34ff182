"""Writes rows as XLSX, with filters, widths, and links to the photos of results."""

import io
import os
import re
import urllib.parse
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from tfcap import limits
from tfcap.schema.results import COLUMNS
from tfcap.tables import result_sheets
from tfcap.tables.cells import as_cell

_LIKE_XLSX_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
# Excel calls a sheet with more of them damaged.
_MOST_LINKS = 65_000
_WIDTH = 24
_WRAPPED = Alignment(wrap_text=True, vertical="bottom")


class _Sheet:
    def __init__(self, book: openpyxl.Workbook, title: str, widths: Mapping[str, int]) -> None:
        self._sheet, self._columns, self._rows = book.create_sheet(title), list(widths), 1
        self._sheet.freeze_panes = "A2"
        for number, width in enumerate(widths.values(), 1):
            column = self._sheet.column_dimensions[get_column_letter(number)]
            column.width, column.hidden = width or _WIDTH, not width
        self._sheet.append([self._cell(name, Font(bold=True)) for name in widths])

    def add(self, row: Mapping[str, object], link: str | None = None) -> None:
        cells = [self._cell(as_cell(row.get(name))) for name in self._columns]
        if link and self._rows <= _MOST_LINKS:
            cells[0].hyperlink, cells[0].style = link, "Hyperlink"
        self._rows += 1
        limits.SHEET_ROWS.check(self._rows, f"The sheet '{self._sheet.title}'")
        self._sheet.append(cells)

    def close(self) -> None:
        self._sheet.auto_filter.ref = f"A1:{get_column_letter(len(self._columns))}{self._rows}"
        self._sheet.close()

    def _cell(self, value: object, font: Font | None = None) -> Any:
        if not (value and isinstance(value, str)):
            return None if value == "" else value
        escaped = _LIKE_XLSX_ESCAPE.sub("_x005F_", value)
        # openpyxl would cut it short in silence.
        limits.SHEET_CELL.check(len(escaped), f"The workbook's cell '{value[:30]}…'")
        cell = openpyxl.cell.WriteOnlyCell(self._sheet, escaped)
        cell.data_type = "s"  # Or else openpyxl takes =1+1 for a formula and #N/A for an error.
        if font:
            cell.font = font
        if "\n" in value:
            cell.alignment = _WRAPPED
        return cell


def write_workbook(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str], file: BinaryIO, folder: Path
) -> None:
    """Rows with the columns of results get `result_sheets`. `folder` is where it will lie."""
    book, are_results = openpyxl.Workbook(write_only=True), tuple(columns) == COLUMNS
    plain = {result_sheets.MAIN: dict.fromkeys(columns, _WIDTH)}
    layout = result_sheets.SHEETS if are_results else plain
    sheets = {title: _Sheet(book, title, widths) for title, widths in layout.items()}
    main, seen = sheets[result_sheets.MAIN], set()
    try:
        for row in rows:
            if not are_results:
                main.add(row)
                continue
            (_, own), *entries = result_sheets.spread(row)
            main.add(own, None if row.get("error") else _link(row["image"], folder))
            for title, entry in () if row["image"] in seen else entries:
                sheets[title].add(entry)
            seen.add(row["image"])
    finally:
        # Saving is also what removes openpyxl's own temporary files. It must not be what meets a
        # full disk, as it would leave its archive open, to fail again later with a traceback.
        for sheet in sheets.values():
            sheet.close()
        book.save(packed := io.BytesIO())
    file.write(packed.getbuffer())


def _link(image: str, folder: Path) -> str:
    """It is relative, so the two can move together, and quoted, so that no name reads as a URL."""
    return urllib.parse.quote(os.fsencode(Path(os.path.relpath(image, folder)).as_posix()))
