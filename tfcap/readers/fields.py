"""Splits and typed names, from the text that people write for them."""

import re

from tfcap.errors import TfcapError, suggest
from tfcap.example import SPLITS, Entity, Split

_SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "restval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "development"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_ENTITY = re.compile(r"\s*([^\W\d]\w*)\s*:\s*(\S.*?)\s*")
_SECOND_ENTITY = re.compile(r"[,|]\s*[A-Z_]{3,}:")


def parse_split(text: str) -> Split:
    """Returns the split that `text` plainly means."""
    name = text.strip().lower()
    if name not in _SPLIT_NAMES:
        raise TfcapError(f"unknown split '{text}'. {suggest(name, SPLITS)}")
    return _SPLIT_NAMES[name]


def parse_entity(text: str) -> Entity:
    """Parses `TYPE:Name`. The type is put in upper case; the name may hold colons."""
    parts = _ENTITY.fullmatch(text)
    if not parts:
        raise TfcapError(
            f"the entity '{text}' needs a type and a name. Write it like PERSON:Grace Hopper."
        )
    if _SECOND_ENTITY.search(parts[2]):
        raise TfcapError(f"'{text}' looks like several entities. Put semicolons between them.")
    return Entity(parts[1].upper(), parts[2])
