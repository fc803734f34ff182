"""How large tables, lists and their texts may be. docs/inputs.md says what each leaves room for."""

from typing import NamedTuple

from tfcap.errors import TfcapError


class Limit(NamedTuple):
    """The most `units` that are allowed, and what to do about more."""

    most: int
    units: str
    cure: str

    def check(self, count: int, what: object) -> None:
        """Refuses `what` if it has too many."""
        if count > self.most:
            raise self.error(what)

    def error(self, what: object) -> TfcapError:
        return TfcapError(f"{what} is over the limit of {self.most:,} {self.units}. {self.cure}")


_DIVIDE = "Divide it into several files."

CAPTION = Limit(10_000, "characters", "Shorten it, or give each caption a row of its own.")
NAME = Limit(2_000, "characters", "Shorten it, or put semicolons between names.")
LABELS = Limit(1_000, "labels", "Keep the most confident.")
RESAMPLES = Limit(100_000, "resamples", "A thousand are enough for most uses.")
SYNONYMS = Limit(1_000, "words", "Write one rule a line.")

# Python's csv module stops here too.
CELL = Limit(131_072, "characters", "Shorten it, or close the quote that opens it.")
LINE = Limit(16_000_000, "characters", "Give each row a line of its own.")
COLUMNS = Limit(16_384, "columns", "Give each row a line of its own.")
LINES = Limit(20_000_000, "lines", _DIVIDE)

TABLE_FILE = Limit(4_000_000_000, "bytes", _DIVIDE)
JSON_FILE = Limit(500_000_000, "bytes", "Save it as a table in CSV or JSON Lines.")
LIST_FILE = Limit(10_000_000, "bytes", "Check that it is the file that you meant.")

WORKBOOK = Limit(500_000_000, "bytes when unpacked", "Save the table as 'CSV UTF-8'.")
WORKBOOK_PACKING = Limit(100, "times its size when unpacked", WORKBOOK.cure)
SHEET_CELL = Limit(32_767, "characters", "Write .csv or .jsonl instead.")
SHEET_ROWS = Limit(1_048_576, "rows", WORKBOOK.cure)
SHEET_CELLS = Limit(20_000_000, "cells", WORKBOOK.cure)
