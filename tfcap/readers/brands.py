"""Reads a brands file: one brand a line, with any aliases after semicolons."""

import csv
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.readers.fields import tidy_name
from tfcap.readers.text import numbered_lines, read_text
from tfcap.text.brands import Brand, BrandFinder


def read_brands(path: Path) -> list[Brand]:
    """Returns the brands in file order. `Coca-Cola; Coke` is one brand in its true spelling."""
    finder = BrandFinder()
    for number, line in numbered_lines(read_text(path)):
        # A spreadsheet saves the same list with tabs, or with quotes around a cell.
        cells = next(csv.reader([line], delimiter="\t"))
        names = [tidy_name(name.strip(' "')) for cell in cells for name in cell.split(";")]
        if names := [name for name in names if name]:
            try:
                finder.add(Brand(names[0], tuple(names[1:])))
            except TfcapError as error:
                raise TfcapError(f"{path}, line {number}: {error}") from None
    if not finder.brands:
        raise TfcapError(f"{path} lists no brands. Write one a line, as in `Coca-Cola; Coke`.")
    return finder.brands
