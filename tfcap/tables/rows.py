"""A table's row, whose cells read alike from CSV, XLSX and JSON."""

import ast
import contextlib
import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import msgspec

from tfcap import limits
from tfcap.errors import TfcapError

# What R, pandas and databases write for an empty cell.
ABSENT = frozenset(("NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "\\N", "-"))

_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
# Not every name in brackets is a list: [yellow tail] is a wine.
_LIST = re.compile(r"""\[\s*+(["'{].*|[^,]*+,.*)?\]""", re.DOTALL)


@dataclass(frozen=True)
class Damaged:
    """A cell whose value is lost. It is an error only in a column that gets read."""

    problem: str


@dataclass(frozen=True)
class Row:
    """Cells by column name.

    Attributes:
        source: The file, for messages.
        place: Where in the file, such as `row 7`.
        cells: Text, or whatever else a workbook or JSON held.
    """

    source: str
    place: str
    cells: Mapping[str, object]

    def error(self, message: str) -> TfcapError:
        """Returns an error that names this row."""
        return TfcapError(f"{self.source}, {self.place}: {message}")

    def parse[T](self, parser: Callable[[str], T], text: str) -> T:
        """Parses `text` from this row, naming the row in any error."""
        try:
            return parser(text)
        except TfcapError as error:
            raise self.error(str(error)) from None

    def text(self, column: str) -> str:
        """Returns a cell as stripped text, which is empty where the cell is."""
        value = self.cells.get(column)
        if isinstance(value, str):
            if len(value) > limits.CELL.most:
                raise limits.CELL.error(f"{self.source}, {self.place}: '{column}'")
            return value.rstrip("\0").strip()  # Fixed-width exports pad with NUL.
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return ""
        if isinstance(value, int | float):
            return str(value).removesuffix(".0")
        if isinstance(value, Damaged):
            raise self.error(f"'{column}' {value.problem}")
        raise self.error(f"'{column}' holds {value!r:.60}, not one value. Give each its own row.")

    def key(self, column: str) -> str:
        """Like `text`, for an id or a path, where every digit matters."""
        text = self.text(column)
        if _ROUNDED.fullmatch(text):
            raise self.error(
                f"'{column}' is {text}, an id that a spreadsheet has rounded. "
                "Format the column as text, and enter the ids again."
            )
        if _TOTAL.fullmatch(text):
            raise self.error(f"'{column}' is '{text}', so this is a row of totals. Remove it.")
        if "\0" in text:
            raise self.error(f"'{column}' is {text!r:.60}, with a NUL character. Remove that.")
        # pandas writes 285 as 285.0 once its column has a gap.
        return re.sub(r"^(\d+)\.0$", r"\1", text)

    def structured[T](self, column: str, schema: type[T]) -> T | None:
        """Returns a list or object that tfcap wrote, be it JSON text in a cell or not."""
        value = self.cells.get(column)
        if isinstance(value, str | Damaged):
            value = self.text(column)
        if not value:
            return None
        try:
            parsed = json.loads(value) if isinstance(value, str) else value
            return msgspec.convert(parsed, schema, strict=False, str_keys=True)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise self.error(
                f"'{column}' is not as tfcap writes it ({error}). Mend or rename the column."
            ) from None

    def items(self, column: str) -> list[object]:
        """Returns the parts of `a; b`, or of a JSON list, be it text in a cell or not."""
        value = self.cells.get(column)
        if isinstance(value, list):
            return value
        text = self.text(column)
        if text.endswith("]") and _LIST.fullmatch(text):
            # pandas writes a list as Python does, in single quotes.
            for parse in (json.loads, ast.literal_eval):
                with contextlib.suppress(
                    ValueError, TypeError, SyntaxError, RecursionError, MemoryError
                ):
                    return list(parse(text))
            raise self.error(
                f"'{column}' holds {text:.60}, which is no JSON list. Write it as: a; b"
            )
        return [part.strip() for part in re.split("[;\n]", text) if part.strip()]
