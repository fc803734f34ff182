"""Reads a brands file: one brand a line, with any aliases after semicolons."""

import re
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.readers.fields import tidy_name
from tfcap.readers.text import numbered_lines, read_text
from tfcap.text.brands import Brand, BrandFinder

_HEADERS = ("brand", "brands")


def read_brands(path: Path) -> list[Brand]:
    """Returns the brands in file order. `Coca-Cola; Coke` is one brand in its true spelling."""
    finder = BrandFinder()
    for number, line in numbered_lines(read_text(path)):
        try:
            names = _names(line)
            if names and (finder.brands or names[0].lower() not in _HEADERS):
                finder.add(Brand(names[0], tuple(names[1:])))
        except TfcapError as error:
            raise TfcapError(f"{path}, line {number}: {error}") from None
    if not finder.brands:
        raise TfcapError(f"{path} lists no brands. Write one a line, as in `Coca-Cola; Coke`.")
    return finder.brands


def _names(line: str) -> list[str]:
    """A spreadsheet saves the same list with tabs, or with quotes around a cell."""
    if "," in re.sub('"[^"]*"', "", line):
        raise TfcapError(
            "a comma could part two brands, or a brand from its alias. Write one brand a line with "
            "aliases after semicolons, and put quotes around a name that has a comma."
        )
    names = (tidy_name(name.strip(' "')) for name in re.split("[;\t]", line))
    return [name for name in names if name]
