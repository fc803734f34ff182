"""What a value becomes in a spreadsheet's cell."""

import json
import re

# Surrogates stand for the undecodable bytes of a file name.
_NOT_IN_CELLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_cell(value: object) -> object:
    """Returns what a cell can hold, with unprintable characters spelt out."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False) if value else None
    return spell_out(_NOT_IN_CELLS, value) if isinstance(value, str) else value


def spell_out(characters: re.Pattern[str], text: str) -> str:
    """Writes `characters` as JSON's escapes, so that JSON text keeps its meaning."""
    return characters.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
