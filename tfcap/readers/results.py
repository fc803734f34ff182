"""Reads back what `tfcap caption` wrote, also after a spreadsheet has saved it."""

import math
from collections.abc import Collection
from pathlib import Path

from tfcap.errors import TfcapError, some
from tfcap.schema.outputs import FoundBrand, Rating
from tfcap.schema.results import COLUMNS, Name, Result
from tfcap.tables.fields import parse_number
from tfcap.tables.formulas import unguard
from tfcap.tables.reading import read_table
from tfcap.tables.rows import ABSENT, Row


def read_results(path: Path) -> list[Result]:
    """Returns the rows in file order. Only `image` and `caption` need a column."""
    table = read_table(path, COLUMNS)
    if not {"image", "caption"} <= set(table.columns):
        raise TfcapError(
            f"{path} has the columns {some(table.columns)}. Results need 'image' and 'caption'; "
            "give a file that `tfcap caption` wrote."
        )
    if not table.rows:
        raise TfcapError(f"{path} has no rows. Give a file that `tfcap caption` wrote.")
    return [_result(row, has_brand="brand" in table.columns) for row in table.rows]


def _result(row: Row, has_brand: bool) -> Result:
    if not (image := row.key("image")):
        raise row.error("'image' is empty. Fill it in, or remove the row if it is a note or total.")
    names = row.structured("names", list[Name]) or []
    brands = row.structured("brands", list[FoundBrand]) or []
    ratings = row.structured("ratings", dict[str, Rating]) or {}
    if wrong := [scale for scale, rating in ratings.items() if len(rating.ends) < 2]:
        raise row.error(f"the rating '{wrong[0]}' lacks its 'ends'. Mend or clear the cell.")
    known = [one.name for one in names] + [one.name for one in brands]
    likeliest = brands[0].name if brands else None
    return Result(
        image=image,
        caption=_as_written(row.text("caption"), known) or None,
        score=_number(row, "score"),
        names=names,
        brand=(_as_written(row.text("brand"), known) or None) if has_brand else likeliest,
        brands=brands,
        ratings=ratings,
        error=row.text("error") or None,
        review=[str(reason) for reason in row.items("review")],
        confidence=_number(row, "confidence"),
        model=row.text("model") or None,
    )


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
