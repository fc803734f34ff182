"""Published files that have tabs between their cells, and no header."""

import re
from pathlib import Path

from tfcap import limits
from tfcap.readers.columns import COLUMNS
from tfcap.tables.headers import SEARCHED_ROWS, find_header
from tfcap.tables.text import first_lines

_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"')


def has_rows_like(path: Path, row: re.Pattern[str]) -> bool:
    """Whether the file starts with such a row, or has one below lines that are no header.

    The second case lets the format's own reader name a stray line at the top.
    """
    top = [line for line in first_lines(path, SEARCHED_ROWS) if line.strip()]
    first = next((n for n, line in enumerate(top) if row.match(line)), None)
    above = (re.split('[\t,;|"]', line, maxsplit=limits.COLUMNS.most) for line in top[:first])
    return first is not None and not find_header(above, COLUMNS).known


def cells(line: str) -> list[str]:
    """Returns the stripped cells, without the quotes that a spreadsheet adds when it saves them."""
    limits.CELL.check(len(line), "the line")
    parts = [cell.strip() for cell in line.split("\t")]
    return list(map(_unquoted, parts)) if '"' in line else parts


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    # As published, a quote is a token of its caption, with a space beside it: `" Stop "`.
    if not quoted or (cell.startswith('" ') and '""' not in quoted[1]):
        return cell
    return quoted[1].replace('""', '"').strip()
