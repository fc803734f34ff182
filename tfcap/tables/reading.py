"""The one reader of tables: CSV, TSV, XLSX, JSON Lines and a JSON list of objects."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfcap import limits
from tfcap.errors import TfcapError, some
from tfcap.storage.lazy import Mapped, filtered
from tfcap.tables import delimited, workbooks
from tfcap.tables.headers import column_name, find_header, is_blank
from tfcap.tables.rows import Row
from tfcap.tables.text import numbered_lines, parse_json, read_json, spooled_json

JSON_LINES = (".jsonl", ".ndjson")
_OTHER_TABLES = (".xls", ".xlsb", ".ods", ".numbers", ".parquet")
_Numbered = tuple[int, Sequence[object]]


@dataclass(frozen=True)
class Table:
    """The names of the columns, in lower case with underscores, and the rows that are not empty."""

    path: Path
    columns: list[str]
    rows: Sequence[Row]


def read_table(path: Path, known: Collection[str]) -> Table:
    """Reads a table, in the format that its extension names.

    Args:
        path: The file.
        known: Columns that the caller reads. They show which row is the header, which separator
            is in use and which sheet is meant. At least one must be there; others are kept too.
    """
    suffix = path.suffix.lower()
    if suffix in _OTHER_TABLES:
        raise TfcapError(f"{path}: tfcap does not read {suffix} files. Save it as .xlsx or .csv.")
    if suffix == ".json":
        return from_json(read_json(path), path, known)
    if suffix in JSON_LINES:
        lines = numbered_lines(path)
        objects = ((f"line {n}", parse_json(line, path, n)) for n, line in lines)
        return _from_objects(objects, path, known)
    if suffix in workbooks.SUFFIXES:
        return _from_grid(workbooks.read_cells(path, known), path, known, can_shift=False)
    return _from_grid(delimited.read_cells(path, known), path, known, can_shift=True)


def read_sheets(path: Path, known: Mapping[str, Collection[str]]) -> dict[str, Sequence[Row]]:
    """Returns a workbook's rows by sheet, given each one's columns. Other files have no sheets."""
    grids = workbooks.read_titled(path, known) if path.suffix.lower() in workbooks.SUFFIXES else {}
    return {
        title: _from_grid(grid, path, known[title], can_shift=False).rows
        for title, grid in grids.items()
        if find_header(grid, known[title]).known > 1
    }


def from_json(document: object, path: Path, known: Collection[str]) -> Table:
    """Like `read_table`, for JSON that is already parsed."""
    if not isinstance(document, list):
        raise TfcapError(f"{path} holds no table. Give a JSON list with one object for each row.")
    return _from_objects(((f"item {n}", item) for n, item in enumerate(document, 1)), path, known)


def _from_objects(
    objects: Iterable[tuple[str, object]], path: Path, known: Collection[str]
) -> Table:
    columns: dict[str, None] = {}

    def filled() -> Iterator[tuple[str, dict[str, object]]]:
        for place, item in objects:
            if not isinstance(item, dict):
                raise TfcapError(
                    f"{path}, {place}: {item!r:.60} is not a JSON object. "
                    'Write each row as {"column": "value"}.'
                )
            cells = dict(zip(_names(item, known, f"{path}, {place}"), item.values(), strict=True))
            columns.update(dict.fromkeys(cells))
            if not all(map(is_blank, cells.values())):
                yield place, cells

    rows = spooled_json(filled(), path)
    if set(known).isdisjoint(columns):
        raise _no_header(path, list(columns), known)
    return Table(path, list(columns), Mapped(lambda row: Row(str(path), *row), rows))


def _from_grid(
    grid: Sequence[Sequence[object]], path: Path, known: Collection[str], *, can_shift: bool
) -> Table:
    header = find_header(grid, known)
    if not header.known:
        raise _no_header(path, next(filter(_has_content, grid), []), known)
    heading = grid[header.row]
    names = _names(heading, known, f"{path}, row {header.row + 1}")
    # Files that were joined end to end repeat their header.
    below = Mapped(lambda n: (n + 1, grid[n]), range(header.row + 1, len(grid)))
    body = filtered(lambda row: _has_content(row[1]) and row[1] != heading, below)
    if can_shift:
        _check_widths(body, names, path)
    else:  # A workbook stores no empty cells at the end of a row.
        limits.SHEET_CELLS.check(len(body) * len(names), path)
        body = [(n, [*cells, *[None] * (len(names) - len(cells))]) for n, cells in body]

    def named(row: _Numbered) -> Row:
        return Row(str(path), f"row {row[0]}", dict(zip(names, row[1], strict=False)))

    return Table(path, [name for name in names if name], Mapped(named, body))


def _has_content(cells: Sequence[object]) -> bool:
    """A table that was copied from a Markdown page may keep the fence below it."""
    return not all(is_blank(cell) or cell == "```" for cell in cells)


def _check_widths(body: Sequence[_Numbered], names: list[str], path: Path) -> None:
    """Refuses a row in which an unquoted separator has pushed cells into the wrong columns."""
    named = max(index for index, name in enumerate(names, 1) if name)
    # Some programs end every row but the header with a separator.
    fits = any(len(cells) <= len(names) for _, cells in body)
    width = len(names) if fits else min((len(cells) for _, cells in body), default=0)
    for number, cells in body:
        if len(cells) > width or not all(map(is_blank, cells[named:])):
            raise TfcapError(
                f"{path}, row {number}: {len(cells)} cells, but the header names {named}. "
                "Put double quotes around any cell that holds the separator."
            )


def _names(heading: Iterable[object], known: Collection[str], where: str) -> list[str]:
    names = [column_name(cell) for cell in heading]
    for name, count in Counter(names).items():
        if count > 1 and (name in known or name.startswith("rating_")):
            raise TfcapError(
                f"{where}: {count} columns are called '{name}'. "
                "Keep one, and put further values on rows of their own."
            )
    return names


def _no_header(path: Path, first: Sequence[object], known: Collection[str]) -> TfcapError:
    seen = [f"{cell!s:.60}" for cell in first if not is_blank(cell)]
    problem = f"has no known column; it starts with {some(seen)!r}" if seen else "is empty"
    message = f"{path} {problem}. It needs a header with names from: {', '.join(known)}."
    if re.search(r"\.\w+#\d|https?://", " ".join(str(cell)[:500] for cell in first)):
        message += (
            " Flickr8k's and Conceptual Captions' files need none, but must keep their tabs, the "
            "order of their columns and their extension."
        )
    return TfcapError(message)
