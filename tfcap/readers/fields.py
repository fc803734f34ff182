"""Splits, captions, names and votes, from the text that people write for them."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable

from tfcap.errors import TfcapError, suggest
from tfcap.example import SPLITS, Entity, Split

_SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "restval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "development"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_ENTITY = re.compile(r"([^\W\d]\w*) ?: ?(.+)")
_SECOND_ENTITY = re.compile(r"[,|]\s*[A-Z_]{3,}:")
# One or a thousand, depending on the country.
_AMBIGUOUS_NUMBER = re.compile(r"[.,]\d{3}$")


def tidy_captions(texts: Iterable[str]) -> tuple[str, ...]:
    """Strips captions and drops the empty ones, as happens to a table's cells."""
    return tuple(filter(None, map(str.strip, texts)))


def tidy_name(text: str) -> str:
    """Gives one spelling to names that differ only in their spaces or Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def parse_split(text: str) -> Split:
    """Returns the split that `text` plainly means."""
    name = text.strip().lower()
    if name not in _SPLIT_NAMES:
        raise TfcapError(f"unknown split '{text}'. {suggest(name, SPLITS)}")
    return _SPLIT_NAMES[name]


def parse_entity(text: str) -> Entity:
    """Parses `TYPE:Name`. The type is put in upper case; the name may hold colons."""
    parts = _ENTITY.fullmatch(tidy_name(text))
    if not parts:
        raise TfcapError(
            f"the entity '{text}' needs a type and a name. Write it like PERSON:Grace Hopper."
        )
    if _SECOND_ENTITY.search(parts[2]):
        raise TfcapError(f"'{text}' looks like several entities. Put semicolons between them.")
    return Entity(parts[1].upper(), parts[2])


def parse_vote(text: str) -> int:
    """Parses an integer, which programs also write as `3.0`, `3,0` or `3e+00`."""
    with contextlib.suppress(ValueError):
        number = float(text.replace(",", "."))
        if number.is_integer() and not _AMBIGUOUS_NUMBER.search(text):
            return int(number)
    raise TfcapError(
        f"the vote '{text}' is not an integer. Give each rater's own vote on a row of its own."
    )
