"""The annotation table's columns, and the near misses that would silently drop data."""

import difflib
import re

from tfcap.errors import TfcapError, some
from tfcap.tables.reading import Table

RATING = "rating_"
TRIPLE = ("subject", "predicate", "object")
_CONTENT = ("caption", "brand", "objects", "entities")
_MAIN = ("image", "split", *_CONTENT)
COLUMNS = (*_MAIN, *TRIPLE)
# Columns that other jobs write or read. Whatever they hold, they stand for no missing column.
_ALWAYS_ALLOWED = ("error", "alt_text")

_OTHER_WORDS = {
    **dict.fromkeys(("img", "file", "filename", "filepath", "path", "photo", "picture"), "image"),
    **dict.fromkeys(("subset", "partition"), "split"),
    "entity": "entities",
}
_IMAGE_FILE = re.compile(r"\.(jpe?g|png|webp|gif|bmp|tiff?|avif|heic)\s*$", re.IGNORECASE)


def scales(table: Table) -> list[str]:
    """Returns the names of the table's rating scales."""
    return [name.removeprefix(RATING) for name in table.columns if name.startswith(RATING)]


def check_columns(table: Table) -> None:
    """Refuses a table in which a column that would be ignored seems meant to be read."""
    unknown = [n for n in table.columns if n not in COLUMNS and not n.startswith(RATING)]
    # `tfcap caption` writes these, and its results may serve as references.
    if {"score", "error"}.issubset(unknown):
        unknown = [name for name in unknown if name not in ("brands", "ratings")]
    unknown = [name for name in unknown if name not in _ALWAYS_ALLOWED]
    problems = [_near_miss(name, table) for name in unknown] + [_missing_columns(table, unknown)]
    for problem in filter(None, problems):
        raise TfcapError(f"{table.path}: {problem}")


def _near_miss(name: str, table: Table) -> str | None:
    if re.fullmatch(r"caption_?\d+", name):
        return f"the column '{name}' is not read. Put each caption on its own row, under 'caption'."
    words = re.findall(r"[^\W\d_]+", name)
    meant = [column for column in _MAIN for word in words if _resembles(word, column)]
    if any(_IMAGE_FILE.search(str(row.cells.get(name))) for row in table.rows[:20]):
        meant.append("image")
    if words and _resembles(words[0], "rating") and not (len(words) == 1 and scales(table)):
        meant.append(RATING + ("_".join(words[1:]) or "NAME"))
    for column in meant:
        if column not in table.columns:
            return (
                f"there is a column '{name}' but no '{column}'. Rename it to '{column}' if that "
                "is what it holds; otherwise remove it."
            )
    return None


def _resembles(word: str, column: str) -> bool:
    # Typos seldom hit the first letter, and without it 'location' would pass for 'caption'.
    close = word[0] == column[0] and difflib.SequenceMatcher(None, word, column).ratio() >= 0.8
    return close or _OTHER_WORDS.get(word) == column


def _missing_columns(table: Table, unknown: list[str]) -> str | None:
    present = set(table.columns)
    if present.isdisjoint(("image", "caption")):
        return "there is neither an 'image' nor a 'caption' column. Add one."
    if present.intersection(TRIPLE) and not present.issuperset(TRIPLE):
        return (
            "a triple needs all of the columns 'subject', 'predicate' and 'object'. "
            "Add the others or remove them all. Labels belong in 'objects'."
        )
    if unknown and present.isdisjoint(_CONTENT) and not scales(table):
        return (
            f"nothing is known about the images, since these columns are not read: "
            f"{some(unknown)}. Rename them to one of {', '.join(_CONTENT)} or {RATING}NAME."
        )
    return None
