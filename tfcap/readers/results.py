"""Reads back what `tfcap caption` wrote, also after a spreadsheet has saved it."""

import dataclasses
import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from tfcap.errors import TfcapError, some
from tfcap.readers import corrections
from tfcap.schema.outputs import FoundBrand, Rating
from tfcap.schema.results import COLUMNS, Name, Result
from tfcap.storage.files import PathLike
from tfcap.tables import result_sheets
from tfcap.tables.fields import parse_number
from tfcap.tables.formulas import unguard
from tfcap.tables.reading import Table, read_sheets, read_table
from tfcap.tables.result_sheets import FOUND
from tfcap.tables.rows import ABSENT, Row

_UNCHECKED = ("", "no", "n", "false", "0")


def read_results(path: Path, saved: Sequence[PathLike] = ()) -> list[Result]:
    """Returns the rows in file order. Only `image` and `caption` need a column.

    A row is `Corrected` where its cells, or one of the report's `saved` files, correct its brands.
    """
    table = read_table(path, COLUMNS)
    if not {"image", "caption"} <= set(table.columns):
        raise TfcapError(
            f"{path} has the columns {some(table.columns)}. Results need 'image' and 'caption'; "
            "give a file that `tfcap caption` wrote."
        )
    if not table.rows:
        raise TfcapError(f"{path} has no rows. Give a file that `tfcap caption` wrote.")
    rows, entries = list(table.rows), sheet_entries(table)
    results = list(map(_result, rows, entries, strict=True))
    known = corrections.Spellings(name for one in results for name in one.all_brands)
    for at, (row, result, own) in enumerate(zip(rows, results, entries, strict=True)):
        if not result.error and (typed := _typed_brands(row, result, own, known)) is not None:
            results[at] = corrections.corrected(result, typed)
    return corrections.with_saved(results, saved, known)


def sheet_entries(table: Table) -> list[dict[str, Any]]:
    """Returns each row's lists from the other sheets of a workbook of results, if it has them."""
    others = {title: own for title, own in result_sheets.SHEETS.items() if FOUND not in own}
    sheets = (
        read_sheets(table.path, others)
        if "named" in table.columns or FOUND in table.columns
        else {}
    )
    lists = result_sheets.gathered(sheets)
    return [lists[row.key("image")] if "brands" in sheets else {} for row in table.rows]


def _result(row: Row, entries: Mapping[str, Any]) -> Result:
    """Returns what tfcap wrote of the brands, whatever has been typed over them."""
    if not (image := row.key("image")):
        raise row.error("'image' is empty. Fill it in, or remove the row if it is a note or total.")
    lists = dataclasses.replace(row, cells={**row.cells, **entries})
    names = lists.structured("names", list[Name]) or []
    ratings = lists.structured("ratings", dict[str, Rating]) or {}
    if wrong := [scale for scale, rating in ratings.items() if len(rating.ends) < 2]:
        raise row.error(f"the rating '{wrong[0]}' lacks its 'ends'. Mend or clear the cell.")
    brands = [] if _is_plain(lists) else lists.structured("brands", list[FoundBrand]) or []
    if FOUND in row.cells and row.text(FOUND) != "; ".join(one.name for one in brands):
        # The sheet of brands has been sorted or edited, or left behind.
        kept, found = {one.name: one for one in brands}, filter(None, row.text(FOUND).split("; "))
        brands = [kept.get(name, FoundBrand(name, 1.0)) for name in found]
    known = [one.name for one in names] + [one.name for one in brands]
    reasons = row.text("review").splitlines() if FOUND in row.cells else row.items("review")
    return Result(
        image=image,
        caption=_as_written(row.text("caption"), known) or None,
        score=_number(row, "score"),
        names=names,
        brand=brands[0].name if brands else None,
        brands=brands,
        ratings=ratings,
        error=row.text("error") or None,
        review=[str(reason) for reason in reasons],
        confidence=_number(row, "confidence"),
        model=row.text("model") or None,
    )


def _is_plain(row: Row) -> bool:
    """Whether `brands` is `Nike; Puma`, and not JSON."""
    cell = row.cells.get("brands")
    return isinstance(cell, str | int) and row.text("brands")[:2] not in ("", "[{", "[]")


def _typed_brands(
    row: Row, result: Result, entries: Mapping[str, Any], known: corrections.Spellings
) -> list[str] | None:
    """Returns the row's brands if a person has changed or checked them, and else None."""
    before = result.all_brands
    brands = None
    if (FOUND in row.cells or _is_plain(row)) and row.text("brands") != "; ".join(before):
        brands = known.of([row.text("brands")])
    if entries and set(entries["listed"]) != set(before):
        listed = known.of(entries["listed"])
        added = [one for one in listed if one not in before]
        both = dict.fromkeys([*(before if brands is None else brands), *added])
        brands = [one for one in both if one in listed or one not in before]
    leading = _as_written(row.text("brand"), before)
    if "brand" in row.cells and leading != (result.brand or ""):
        typed = known.of([leading])
        # Alone, a changed `brand` stands for all of them.
        brands = list(dict.fromkeys(typed + (brands or [])))
    is_checked = row.text("checked").lower() not in _UNCHECKED
    return before if brands is None and is_checked else brands


def _as_written(text: str, names: Collection[str]) -> str:
    """Drops the CSV's guard, which Excel keeps as text when it saves the file as a workbook.

    The row's names tell a guard from the user's own apostrophe, since JSON cells need no guard.
    """
    bare, starts = unguard(text), tuple(names)
    return bare if bare.startswith(starts) and not text.startswith(starts) else text


def _number(row: Row, column: str) -> float | None:
    if not (text := row.text(column)) or text in ABSENT:
        return None
    try:
        number = parse_number(text)
    except ValueError:
        raise row.error(
            f"'{column}' is {text:.40}, which is no number. Correct or clear the cell. If a "
            "spreadsheet changed it, have `tfcap caption` write .xlsx instead."
        ) from None
    return number if math.isfinite(number) else None
