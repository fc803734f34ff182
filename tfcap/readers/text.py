"""Text and JSON from a user's file, with every failure named."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tfcap.errors import TfcapError, some

T = TypeVar("T")


def read_bytes(path: Path) -> bytes:
    """Reads an input file."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise TfcapError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise TfcapError(f"{path} cannot be read ({error.strerror}). Check the path.") from None


def read_text(path: Path) -> str:
    """Reads Unicode text, with every line end as a line feed.

    Legacy encodings are refused, because a wrong guess would silently misspell names.
    """
    data = read_bytes(path)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TfcapError(
            f"{path}, line {line}: the text is neither UTF-8 nor UTF-16. "
            "Save the file as UTF-8 (in Excel: 'CSV UTF-8', or .xlsx)."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """Returns the lines that hold something, stripped and numbered from 1."""
    # Not `splitlines`, which also breaks a caption at U+2028.
    lines = enumerate((line.strip() for line in text.split("\n")), 1)
    return [(number, line) for number, line in lines if line]


def parse_json(text: str, path: Path, line: int | None = None) -> Any:
    """Parses all of `path`, or one `line` of it, refusing a key that would hide another."""

    def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        merged = dict(pairs)
        if len(merged) < len(pairs):
            repeated = [key for key, count in Counter(k for k, _ in pairs).items() if count > 1]
            where = f"{path}, line {line}" if line else path
            raise TfcapError(f"{where}: repeated keys: {some(repeated)}. Keep one of each.")
        return merged

    try:
        return json.loads(text, object_pairs_hook=distinct)
    except json.JSONDecodeError as error:
        layout = "one whole object on each line" if line else "one value; JSON Lines needs .jsonl"
        raise TfcapError(
            f"{path}, line {line or error.lineno}, column {error.colno}: malformed JSON "
            f"({error.msg}). Correct it there. The file must hold {layout}."
        ) from None
    except (RecursionError, ValueError) as error:
        raise TfcapError(f"{path}: malformed JSON ({error}). Export it again.") from None


def conform(document: object, schema: type[T], path: Path, name: str) -> T:
    """Checks parsed JSON against the `schema` of the format called `name`."""
    try:
        return msgspec.convert(document, schema, strict=False)  # So that 285.0 is the id 285.
    except msgspec.ValidationError as error:
        raise TfcapError(f"{path} is not valid {name}: {error}. Correct that entry.") from None
