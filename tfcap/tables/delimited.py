"""The cells of CSV and TSV files."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from tfcap import limits
from tfcap.errors import TfcapError
from tfcap.storage.lazy import Spool
from tfcap.tables.formulas import unguard
from tfcap.tables.headers import SEARCHED_ROWS, find_header
from tfcap.tables.text import read_lines

# The first occurs in no text, so that a table of one column keeps its commas.
_SEPARATORS = "\x1f,\t;|"


def read_cells(path: Path, known: Collection[str]) -> Sequence[list[str]]:
    """Returns every row, split at the separator that reveals the most known columns."""
    rest = read_lines(path)
    top = list(islice(rest, SEARCHED_ROWS))

    def revealed(separator: str) -> int:
        lines = (line.split(separator, limits.COLUMNS.most) for line in top)
        bare = ([cell.strip('" \n') for cell in cells] for cells in lines)
        return find_header(bare, known).known

    separator = max(_SEPARATORS, key=revealed)
    if not revealed(separator):
        # The missing header is the fault to report, not a quote.
        return [[line.strip()] for line in top]
    return Spool(_split(chain(top, rest), separator, path))


def _split(lines: Iterable[str], separator: str, path: Path) -> Iterator[list[str]]:
    number = 1
    # Unless it is strict, an unclosed quote swallows the rows below it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if len(row) > limits.COLUMNS.most:
                raise limits.COLUMNS.error(f"{path}, row {number}")
            yield [unguard(cell) for cell in row]
            number += 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.CELL.error(f"{path}, row {number}: a cell") from None
        raise TfcapError(
            f"{path}, row {number}: a quote is unclosed or out of place ({error}). "
            'Put quotes around the whole cell, and double those inside it: "a ""b"" c".'
        ) from None
