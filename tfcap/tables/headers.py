"""Finds a table's header among title rows, by the column names that the caller knows."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from tfcap import limits

SEARCHED_ROWS = 50


class Header(NamedTuple):
    """The likeliest header: how many known columns it names, and its row, counted from 0."""

    known: int
    row: int


def column_name(cell: object) -> str:
    """Spells a header cell in the one way that code does: ` Rating Fun ` is `rating_fun`."""
    text = unicodedata.normalize("NFKC", "" if cell is None else str(cell)[: limits.NAME.most])
    return re.sub(r"[\s_\-\u200b\ufeff]+", "_", text.lower()).strip("_")


def is_blank(cell: object) -> bool:
    """Whether a cell shows nothing."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def find_header(rows: Iterable[Sequence[object]], known: Collection[str]) -> Header:
    """Returns the first of the rows that name the most known columns."""
    headers = (
        Header(len({column_name(cell) for cell in row}.intersection(known)), number)
        for number, row in enumerate(islice(rows, SEARCHED_ROWS))
    )
    return max(headers, key=lambda header: header.known, default=Header(0, 0))
