"""Writes rows of results as JSON Lines, CSV or XLSX."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from tfcap import limits
from tfcap.errors import TfcapError
from tfcap.storage import edits
from tfcap.storage.files import require_local
from tfcap.tables.formulas import guard

_Rows = Iterable[Sequence[object]]

# Surrogates stand for the undecodable bytes of a file name.
_NOT_IN_CELLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Readers that use `splitlines` would break a row at the first three.
_NOT_IN_LINES = re.compile(r"[\x85\u2028\u2029\ud800-\udfff]")
_LIKE_XLSX_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


def write_rows(
    rows: Iterable[Mapping[str, object]],
    columns: Sequence[str],
    output: Path | None,
    overwrite: bool = False,
) -> None:
    """Streams `rows` to `output`, which appears only once it is whole.

    Args:
        rows: Text, numbers, None, lists and dicts, by column. A column left out is None.
        columns: The columns to write, in order.
        output: A `.jsonl`, `.csv` or `.xlsx` file, or None for JSON Lines on standard output.
        overwrite: Replaces even a file that is not as tfcap left it.
    """
    values = ([_finite(row.get(column)) for column in columns] for row in rows)
    if output is None:
        # Bytes, because JSON Lines is UTF-8 whatever the terminal's encoding.
        _write_json_lines(values, columns, sys.stdout.buffer)
        return
    write = _writer(output)
    with edits.replacing(output, overwrite) as scratch, scratch.open("wb") as file:
        write(values, columns, file)


def check_output(output: Path, *, overwrite: bool = False) -> None:
    """Raises now what `write_rows` would raise about `output` after a long job."""
    _writer(output)
    edits.check(output, overwrite)


def _writer(output: Path) -> Callable[[_Rows, Sequence[str], BinaryIO], None]:
    require_local(output)
    if output.suffix.lower() not in _WRITERS:
        raise TfcapError(
            f"Cannot tell which format to write to {output}. "
            f"End its name with one of {', '.join(_WRITERS)}."
        )
    return _WRITERS[output.suffix.lower()]


def _write_json_lines(rows: _Rows, columns: Sequence[str], file: BinaryIO) -> None:
    for row in rows:
        line = json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False)
        file.write(_spell_out(_NOT_IN_LINES, line).encode() + b"\n")
        file.flush()


def _write_csv(rows: _Rows, columns: Sequence[str], file: BinaryIO) -> None:
    # Without the byte-order mark, Excel reads the file in a legacy encoding.
    with io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(columns)
        for row in rows:
            cells = map(_cell, row)
            writer.writerow([guard(cell) if isinstance(cell, str) else cell for cell in cells])


def _write_workbook(rows: _Rows, columns: Sequence[str], file: BinaryIO) -> None:
    import openpyxl  # Slow to import, and most jobs write no workbook.

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("results")
    sheet.freeze_panes = "A2"

    def typed(value: object) -> object:
        if not isinstance(value, str):
            return value
        escaped = _LIKE_XLSX_ESCAPE.sub("_x005F_", value)
        # openpyxl would cut it short in silence.
        limits.SHEET_CELL.check(len(escaped), f"The workbook's cell '{value[:30]}…'")
        cell = openpyxl.cell.WriteOnlyCell(sheet, escaped)
        cell.data_type = "s"  # Or else openpyxl takes =1+1 for a formula and #N/A for an error.
        return cell

    try:
        sheet.append(list(columns))
        for row in rows:
            sheet.append([typed(_cell(value)) for value in row])
    finally:
        # Saving is also what removes openpyxl's own temporary file. It must not be what meets a
        # full disk, as it would leave its archive open, to fail again later with a traceback.
        sheet.close()
        book.save(packed := io.BytesIO())
    file.write(packed.getbuffer())


def _cell(value: object) -> object:
    """Returns what a spreadsheet's cell can hold, with unprintable characters spelt out."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False) if value else None
    return _spell_out(_NOT_IN_CELLS, value) if isinstance(value, str) else value


def _spell_out(characters: re.Pattern[str], text: str) -> str:
    """Writes `characters` as JSON's escapes, so that JSON text keeps its meaning."""
    return characters.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _finite(value: object) -> object:
    """Replaces NaN and infinity, which neither JSON nor XLSX can hold, by None."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


_WRITERS = {".jsonl": _write_json_lines, ".csv": _write_csv, ".xlsx": _write_workbook}
