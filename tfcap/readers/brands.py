"""Reads a brands file: one brand a line, with any aliases after semicolons or in their column."""

import logging
from pathlib import Path

from tfcap.errors import TfcapError, some
from tfcap.tables.lists import read_names
from tfcap.tables.text import placed
from tfcap.text.brands import Brand, BrandFinder

_log = logging.getLogger(__name__)

_HEADERS = ("brand", "brands", "brand_name", "brand_names")
_COMMA = (
    "a comma could part two brands, or a brand from its alias. Write one brand a line with "
    "aliases after semicolons"
)


def read_brands(path: Path) -> list[Brand]:
    """Returns the brands in file order. `Coca-Cola; Coke` is one brand in its true spelling."""
    finder = BrandFinder()
    lines, remarks = read_names(path, _HEADERS, _COMMA)
    for place, names in lines:
        with placed(place):
            finder.add(Brand(names[0], tuple(names[1:])))
    brands = finder.brands
    if not brands:
        raise TfcapError(f"{path} lists no brands. Write one a line, as in `Coca-Cola; Coke`.")
    aliases = [f"{alias} for {brand.name}" for brand in brands for alias in brand.aliases]
    parts = [
        f"brands: {len(brands):,} ({some([brand.name for brand in brands])})",
        f"aliases: {len(aliases):,} ({some(aliases)})" if aliases else "no aliases",
        *remarks,
    ]
    if len(lines) > len(brands):
        parts.append(f"lines that repeat a brand: {len(lines) - len(brands):,}")
    _log.info("Read %s as %s.", path, "; ".join(parts))
    return brands
