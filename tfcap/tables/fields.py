"""Splits, captions, names and votes, from the text that people write for them."""

import contextlib
import difflib
import functools
import logging
import re
import unicodedata
from collections.abc import Iterable

import regex

from tfcap import limits
from tfcap.errors import TfcapError, suggest
from tfcap.schema.example import ANY_TYPE, SPLITS, Entity, Split
from tfcap.text.entity_types import KNOWN, TYPED

_log = logging.getLogger(__name__)

_SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "restval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "development"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_BETWEEN_ENTITIES = re.compile(r";(?=\s|$|\w+\s*:)|\n")
_SECOND_ENTITY = re.compile(r"[,|]\s*[A-Z_]{3,}:")
# One or a thousand, depending on the country.
_AMBIGUOUS_NUMBER = re.compile(r"[.,]\d{3}$")
# A terminal's colour codes and NUL padding, which are no part of what was written.
_CONTROL_CODES = re.compile(r"\x1b\[[\d;]*m|\0")
# JSON can hold half of an emoji, as when a post is cut short, but UTF-8 cannot.
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")


def parse_caption(text: str) -> str:
    """Returns a caption stripped, and otherwise as written."""
    if len(text) > limits.CAPTION.most:
        raise limits.CAPTION.error(f"the caption {text[:30]!r}...")
    return _printable(text).strip()


def tidy_captions(texts: Iterable[str]) -> tuple[str, ...]:
    """Parses captions and drops the empty ones, as happens to a table's cells."""
    return tuple(filter(None, map(parse_caption, texts)))


def tidy_name(text: str) -> str:
    """Gives one spelling to names that differ only in their spaces or Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", _printable(text)).split())


def parse_name(text: str) -> str:
    """Like `tidy_name`, for a name or label that must keep to the limit."""
    if len(text) > limits.NAME.most:
        raise limits.NAME.error(f"the name {text[:30]!r}...")
    return tidy_name(text)


def _printable(text: str) -> str:
    if text.isprintable():
        return text
    return _LONE_SURROGATE.sub("\ufffd", _CONTROL_CODES.sub("", text))


def parse_split(text: str) -> Split:
    """Returns the split that `text` plainly means."""
    name = unicodedata.normalize("NFKC", text[:60]).strip().lower()
    if name not in _SPLIT_NAMES:
        raise TfcapError(f"unknown split '{text:.60}'. {suggest(name, SPLITS)}")
    return _SPLIT_NAMES[name]


def parse_entity(text: str) -> Entity:
    """Parses `TYPE:Name`. The type is put in upper case; the name may hold colons."""
    kind, colon, name = text.partition(":")
    kind, tidy = parse_name(kind), parse_name(name)
    if not regex.fullmatch(TYPED, kind + colon + name[:1]) or not tidy:
        own = (
            f", or as {kind.upper()}:{tidy} if that is its type" if tidy and kind.isalpha() else ""
        )
        example = f"{ANY_TYPE}:{text.strip()}" if own else "PERSON:Grace Hopper"
        raise TfcapError(
            f"the entity '{text}' needs a type and a name. Write it like {example}{own}."
        )
    if _SECOND_ENTITY.search(tidy):
        raise TfcapError(f"'{text}' looks like several entities. Put semicolons between them.")
    return entity_of(kind, tidy)


def parse_entities(text: str) -> list[Entity]:
    """Parses `TYPE:Name; TYPE:Name`. A semicolon within a word, as in "Steins;Gate", is kept."""
    parts = _BETWEEN_ENTITIES.split(text)
    return [parse_entity(part) for part in parts if part.strip() or len(parts) == 1]


def entity_of(kind: str, name: str) -> Entity:
    """Like `parse_entity`, for a type and a name that are given separately."""
    entity = Entity(parse_name(kind).upper(), parse_name(name))
    if not (entity.name and regex.fullmatch(TYPED, f"{entity.type}:name")):
        raise TfcapError(f"the entity '{entity}' needs a type of one word, and a name.")
    _warn_of_typo(entity.type)
    return entity


@functools.cache
def _warn_of_typo(kind: str) -> None:
    """It is no error, since a type of the user's own, such as BAND, may be near a known one."""
    if kind not in KNOWN and (near := difflib.get_close_matches(kind, KNOWN, 1, cutoff=0.75)):
        _log.warning("%s is not a known type of name. Did you mean %s?", kind, near[0])


def parse_number(text: str) -> float:
    """Takes the decimal comma and the minus sign that spreadsheets save. Raises `ValueError`."""
    return float(unicodedata.normalize("NFKC", text).replace(",", ".").replace("−", "-"))


def parse_vote(text: str) -> int:
    """Parses an integer, which programs also write as `3.0`, `3,0` or `3e+00`."""
    with contextlib.suppress(ValueError):
        number = parse_number(text)
        if number.is_integer() and not _AMBIGUOUS_NUMBER.search(text):
            return int(number)
    raise TfcapError(
        f"the vote '{text:.60}' is not an integer. Give each rater's own vote on a row of its own."
    )
