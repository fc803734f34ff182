"""Lists of names that people type, or keep in a spreadsheet."""

import csv
import logging
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from tfcap import limits
from tfcap.errors import TfcapError, some
from tfcap.tables import workbooks
from tfcap.tables.fields import parse_name
from tfcap.tables.headers import column_name, is_blank
from tfcap.tables.rows import ABSENT, Row
from tfcap.tables.text import placed, read_lines

_log = logging.getLogger(__name__)

_WORD_HEADERS = ("word", "words", "objects", "labels")
# These head the names only beside another column, or in the first row.
_PLAIN_HEADERS = ("name", "names")
_ALIASES = re.compile(
    r"(brand_)?(alias(es)?|alias\(es\)|synonyms?|aka|also_known_as|nicknames?|variants?"
    r"|(other|alt|alternat(iv)?e)_(name|spelling)s?|spellings?)_?\d*"
)
# A row with one of these after its first cell is a header, whatever that first cell says.
_OTHER_HEADERS = re.compile(r"[ck]at[eé]gor\w+|type|sector|industry|country|notes?|comments?")
_TITLE_ROWS = 10
_BULLET = re.compile(r"\s*(?:[•◦▪‣●○■·\uf0a7\uf0b7]\s*|[-–—*+]\s+(?:\[[ xX]\]\s+)?|o\t)")
# These may start a name too, as in 1. FC Köln, so they go only if most lines have one.
_NUMBER = re.compile(
    r"\s*(?:(?!1\. F[CS])\(?\d{1,4}(?:[.)]|\s+[-–]\s)|[a-z]\)|[-–*])\s*(?=\w)(?<!\d\.(?=\d))"
)
_ALIAS_COMMA = re.compile(r",(?!\s*(?:Inc|Ltd|LLC|Co)\b)")


class Line(NamedTuple):
    """Where a line is, and the names on it."""

    place: str
    names: list[str]


class _Cells(NamedTuple):
    place: str
    cells: Sequence[object]


def read_names(
    path: Path, headers: Collection[str], cure_for_comma: str
) -> tuple[list[Line], list[str]]:
    """Returns the lines that have names, and remarks on what was read and what was left out.

    Names come from the column with one of the `headers`, or else the first, and from any column
    that is headed as aliases. Semicolons part the names in a cell. `# ` starts a comment line.
    """
    if path.suffix.lower() in workbooks.SUFFIXES:
        grid = workbooks.read_cells(path, headers)
        rows, separator = [_Cells(f"row {n}", row) for n, row in enumerate(grid, 1)], ""
    else:
        rows, separator = _text_rows(path, headers, cure_for_comma)
    rows = [row for row in rows if not all(map(is_blank, row.cells))]
    top = next(
        (i for i, row in enumerate(rows[:_TITLE_ROWS]) if _is_header(row.cells, headers, i)), -1
    )
    heading = rows[top].cells if top >= 0 else ()
    # Files that were joined end to end repeat their header.
    body = [row for row in rows[top + 1 :] if row.cells != heading]
    titles = [_title(cell) for cell in heading]
    headed = [
        i for known in (headers, _PLAIN_HEADERS) for i, one in enumerate(titles) if one in known
    ]
    aliases = {i for i, title in enumerate(titles) if _ALIASES.fullmatch(title)}

    lines, unread = [], set()
    for place, cells in body:
        filled = [i for i, cell in enumerate(cells) if not is_blank(cell)]
        first = headed[0] if headed and sum(map(bool, titles)) > 1 else _first_name(cells, filled)
        extra = [i for i in filled if i >= len(titles)]
        if separator == "," and extra:
            raise TfcapError(f"{path}, {place}: {cure_for_comma}.")
        # As without a header, `Coca-Cola;Coke;Cola` goes on with aliases.
        also = aliases.union(extra) if separator == ";" and len(titles) - 1 in aliases else aliases
        unread.update(set(filled) - also - {first})
        texts = [_text(path, place, cells, i) for i in (first, *sorted(also))]
        with placed(where := f"{path}, {place}"):
            names = _split(texts[0])
            more = [one for text in texts[1:] for one in _split(_ALIAS_COMMA.sub(";", text))]
            if more and not names:
                raise TfcapError(f"'{more[0]}' is an alias of nothing. Fill in the name beside it.")
        # A line such as `Sportswear:` heads a part of the list.
        if names and not names[-1].endswith(":"):
            lines.append(Line(where, [*names, *(one for one in more if one not in ABSENT)]))

    remarks = [f"header in {rows[top].place}"] if heading else []
    if unread:
        labels = [
            f"'{heading[i]}'" if any(titles[i : i + 1]) else str(i + 1) for i in sorted(unread)
        ]
        remarks.append(f"left out column {some(labels)}")
    return _without_numbers(lines), remarks


def read_words(path: Path) -> list[str]:
    """Returns the words or phrases of a list, each once, in file order."""
    lines, remarks = read_names(
        path, _WORD_HEADERS, "a comma could part two words. Write one a line"
    )
    if not lines:
        raise TfcapError(f"{path} lists no words. Write one a line, as in `coffee cup`.")
    words = list(dict.fromkeys(word for line in lines for word in line.names))
    _log.info(
        "Read %s as %s.", path, "; ".join([f"words: {len(words):,} ({some(words)})", *remarks])
    )
    return words


def _text_rows(path: Path, headers: Collection[str], cure: str) -> tuple[list[_Cells], str]:
    """Only a header can show that commas or semicolons part columns. Tabs always do."""
    lines = []
    for number, line in enumerate(read_lines(path, limits.LIST_FILE), 1):
        limits.CELL.check(len(line), f"{path}, line {number}: the line")
        if line.strip() and not line.lstrip().startswith(("# ", "## ", "```")):
            bullet = _BULLET.match(line)
            lines.append((f"line {number}", line[bullet.end() if bullet else 0 :].rstrip()))
    for index, (_, line) in enumerate(lines[:_TITLE_ROWS]):
        for separator in "\t;,":
            cells = _cells(line, separator)
            if sum(map(bool, cells)) > 1 and _is_header(cells, headers, index):
                return _table_rows(path, lines[index:], separator), separator
    rows = []
    for place, line in lines:
        # A spreadsheet saves commas for its empty cells.
        columns = line.strip(", ").split("\t")
        if any("," in re.sub('"[^"]*"', "", column) for column in columns):
            raise TfcapError(
                f"{path}, {place}: {cure}, and put quotes around a name that has a comma."
            )
        rows.append(_Cells(place, [";".join(_cells(one, ";")).strip("; ") for one in columns]))
    return rows, ""


def _table_rows(path: Path, lines: list[tuple[str, str]], separator: str) -> list[_Cells]:
    """A quoted cell may go on over several lines."""
    texts = (f"{line}\n" for _, line in lines)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True)
    rows = []
    while reader.line_num < len(lines):
        place = lines[reader.line_num][0]
        try:
            cells = next(reader)
        except csv.Error:
            raise limits.CELL.error(f"{path}, {place}: a cell") from None
        if reader.line_num == len(lines) and cells and cells[-1].endswith("\n"):
            raise TfcapError(f"{path}, {place}: a quote is not closed. Close it, or remove it.")
        rows.append(_Cells(place, cells))
    return rows


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _title(cell: object) -> str:
    return column_name(cell).strip(":*")


def _is_header(cells: Sequence[object], headers: Collection[str], index: int) -> bool:
    titles = list(filter(None, map(_title, cells)))
    if headers is _WORD_HEADERS:  # Any header is also a word that a list may hold further down.
        return index == 0 and any(title in headers for title in titles)
    return (
        any(title in headers for title in titles)
        or any(_ALIASES.fullmatch(one) or _OTHER_HEADERS.fullmatch(one) for one in titles[1:])
        or (any(one in _PLAIN_HEADERS for one in titles) and (index == 0 or len(titles) > 1))
    )


def _first_name(cells: Sequence[object], filled: list[int]) -> int:
    """Returns the first filled column, past one that only numbers the rows."""
    numbered = len(filled) > 1 and re.fullmatch(r"\d+[.)]?", str(cells[filled[0]]).strip())
    return filled[1 if numbered else 0]


def _text(path: Path, place: str, cells: Sequence[object], column: int) -> str:
    name = f"column {column + 1}"
    return Row(str(path), place, {name: cells[column] if column < len(cells) else None}).text(name)


def _split(text: str) -> list[str]:
    return list(filter(None, map(parse_name, re.split("[;\n]", text))))


def _without_numbers(lines: list[Line]) -> list[Line]:
    numbered = 2 * sum(bool(_NUMBER.match(line.names[0])) for line in lines) > len(lines)
    for _, names in lines:
        start = _BULLET.match(names[0]) or (numbered and _NUMBER.match(names[0]))
        if start and names[0][start.end() :]:
            names[0] = names[0][start.end() :]
    return lines
