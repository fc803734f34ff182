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

from tfcap.errors import TfcapError
from tfcap.storage import edits
from tfcap.storage.files import require_local
from tfcap.tables.cells import as_cell, spell_out
from tfcap.tables.formulas import guard

_Rows = Iterable[Sequence[object]]

# Readers that use `splitlines` would break a row at the first three. Surrogates stand for the
# undecodable bytes of a file name.
_NOT_IN_LINES = re.compile(r"[\x85\u2028\u2029\ud800-\udfff]")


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
        file.write(spell_out(_NOT_IN_LINES, line).encode() + b"\n")
        file.flush()


def _write_csv(rows: _Rows, columns: Sequence[str], file: BinaryIO) -> None:
    # Without the byte-order mark, Excel reads the file in a legacy encoding.
    with io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(columns)
        for row in rows:
            cells = map(as_cell, row)
            writer.writerow([guard(cell) if isinstance(cell, str) else cell for cell in cells])


def _write_workbook(rows: _Rows, columns: Sequence[str], file: BinaryIO) -> None:
    from tfcap.tables.workbook_writing import write_workbook  # openpyxl is slow to import.

    named = (dict(zip(columns, row, strict=True)) for row in rows)
    write_workbook(named, columns, file, Path(file.name).parent)


def _finite(value: object) -> object:
    """Replaces NaN and infinity, which neither JSON nor XLSX can hold, by None."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


_WRITERS = {".jsonl": _write_json_lines, ".csv": _write_csv, ".xlsx": _write_workbook}
