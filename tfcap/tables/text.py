"""Text and JSON from a user's file, with every failure named."""

import contextlib
import io
import json
import marshal
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from tfcap import limits
from tfcap.errors import TfcapError, some
from tfcap.limits import Limit
from tfcap.storage.lazy import Spool

_NOT_TEXT = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".docx", ".rtf", ".pdf", ".zip", ".gz")


@contextlib.contextmanager
def placed(where: object) -> Iterator[None]:
    """Puts the file and row before the message of any `TfcapError`."""
    try:
        yield
    except TfcapError as error:
        raise TfcapError(f"{where}: {error}") from None


@contextlib.contextmanager
def opened(path: Path, size: Limit) -> Iterator[io.BufferedReader]:
    """Opens an input file, unless it is too large."""
    try:
        with path.open("rb") as file:
            size.check(os.fstat(file.fileno()).st_size, path)
            yield file
    except FileNotFoundError:
        raise TfcapError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise TfcapError(f"{path} cannot be read ({error.strerror}). Check the path.") from None


def read_text(path: Path, size: Limit = limits.JSON_FILE) -> str:
    """Reads a whole file as `read_lines` does, however its lines are laid out."""
    return "".join(_decoded(path, size, size))


def read_lines(path: Path, size: Limit = limits.TABLE_FILE) -> Iterator[str]:
    """Yields the lines of Unicode text, with every line end as a line feed. U+2028 ends none."""
    # Counting takes a moment, whereas parsing that many rows takes minutes.
    if path.is_file() and path.stat().st_size > limits.LINES.most:
        with opened(path, size) as file:
            count = unbroken = 0
            # An endless line is refused sooner by reading it. A character has up to four bytes.
            while unbroken <= 4 * limits.LINE.most and (block := file.read(1 << 20)):
                ends = block.count(b"\n") or block.count(b"\r")
                unbroken = 0 if ends else unbroken + len(block)
                limits.LINES.check(count := count + ends, path)
    return _decoded(path, size, limits.LINE)


def first_lines(path: Path, count: int) -> list[str]:
    """Returns the top of a table, by which its format is recognised."""
    return list(islice(_decoded(path, limits.TABLE_FILE, limits.LINE), count))


def numbered_lines(path: Path, size: Limit = limits.TABLE_FILE) -> Iterator[tuple[int, str]]:
    """Yields the lines that hold something, stripped and numbered from 1."""
    lines = enumerate(map(str.strip, read_lines(path, size)), 1)
    return ((number, line) for number, line in lines if line)


def _decoded(path: Path, size: Limit, length: Limit) -> Iterator[str]:
    if path.suffix.lower() in _NOT_TEXT:
        raise TfcapError(f"{path} is not plain text. Save or unpack it as text, in UTF-8.")
    with (
        opened(path, size) as file,
        io.TextIOWrapper(file, json.detect_encoding(file.peek(4))) as text,
    ):
        number, total = 1, 0
        try:
            while line := text.readline(length.most + 1):
                if len(line) > length.most:
                    raise length.error(f"{path}, line {number}")
                size.check(total := total + len(line), path)  # A pipe has no size to look up.
                # Files that were joined end to end keep their byte-order marks.
                yield line.removeprefix("\ufeff")
                number += 1
        except UnicodeDecodeError as error:
            # No guess: the byte of a Mac's é is Ž on Windows, and names must be spelt rightly.
            number += len(re.findall(rb"\r\n?|\n", error.object[: error.start]))
            raise TfcapError(
                f"{path}, line {number}: the text is neither UTF-8 nor UTF-16 (byte "
                f"0x{error.object[error.start]:02X}). Excel's plain 'CSV' and 'Text' do not say "
                "which letters such bytes stand for. Save the file as UTF-8 (in Excel: "
                "'CSV UTF-8')."
            ) from None


def read_json(path: Path, size: Limit = limits.JSON_FILE) -> Any:
    """Reads a file that holds one JSON value."""
    return parse_json(read_text(path, size), path)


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
        raise _malformed(path, error) from None


def spooled_json[T](values: Iterable[T], path: Path) -> Sequence[T]:
    """Puts what was parsed from `path` on disk. `pickle` would not follow as deep a nesting."""
    try:
        return Spool(values, marshal.dumps, marshal.loads)
    except ValueError as error:
        raise _malformed(path, error) from None


def _malformed(path: Path, error: Exception) -> TfcapError:
    return TfcapError(f"{path}: malformed JSON ({error}). Export it again.")


def conform[T](document: object, schema: type[T], path: Path, name: str) -> T:
    """Checks parsed JSON against the `schema` of the format called `name`."""
    try:
        return msgspec.convert(document, schema, strict=False)  # So that 285.0 is the id 285.
    except msgspec.ValidationError as error:
        raise TfcapError(f"{path} is not valid {name}: {error}. Correct that entry.") from None
