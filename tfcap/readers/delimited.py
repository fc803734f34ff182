"""The cells of CSV and TSV files."""

import csv
import io
from collections.abc import Collection
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.readers.formulas import unguard
from tfcap.readers.headers import SEARCHED_ROWS, find_header
from tfcap.readers.text import read_text

# The first stands for none, so that a table of one column keeps its commas.
_SEPARATORS = "\x1f,\t;|"


def read_cells(path: Path, known: Collection[str]) -> list[list[str]]:
    """Returns every row, split at the separator that reveals the most known columns."""
    text = read_text(path)
    top = text.split("\n", SEARCHED_ROWS)[:SEARCHED_ROWS]

    def revealed(separator: str) -> int:
        lines = ([cell.strip('" ') for cell in line.split(separator)] for line in top)
        return find_header(lines, known).known

    separator = max(_SEPARATORS, key=revealed)
    if not revealed(separator):
        return [[line] for line in top]  # The missing header is the fault to report, not a quote.
    rows: list[list[str]] = []
    # Unless it is strict, an unclosed quote swallows the rows below it.
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            rows.append([unguard(cell) for cell in row])
    except csv.Error as error:
        raise TfcapError(
            f"{path}, row {len(rows) + 1}: a quote is unclosed or out of place ({error}). "
            'Put quotes around the whole cell, and double those inside it: "a ""b"" c".'
        ) from None
    return rows
