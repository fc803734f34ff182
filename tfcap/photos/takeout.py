"""The people in the JSON files that Google Takeout puts beside photos."""

import re
import unicodedata
from pathlib import Path

import msgspec

from tfcap import limits
from tfcap.errors import TfcapError
from tfcap.tables.text import read_json

# Takeout cuts a name here, before it adds any number and ".json".
_LONGEST = 46
# It numbers namesakes in a folder, and gives an edited copy no JSON file of its own.
_COPY = re.compile(r"(?s)(.*?)(?:-edited)?(\(\d+\))?")


class _Person(msgspec.Struct):
    name: str = ""


class _Photo(msgspec.Struct):
    title: str = ""
    people: list[_Person] = []


def read_people(photo: Path, doubts: list[str]) -> list[str]:
    """Returns the names in the photo's JSON file, if it has one whose `title` is the photo's."""
    parts = _COPY.fullmatch(photo.stem)
    assert parts
    for stem, number in dict.fromkeys([(photo.stem, ""), parts.groups("")]):
        name = stem + photo.suffix
        for start in (f"{name}.supplemental-metadata", name, stem):
            if not (path := photo.with_name(f"{start[:_LONGEST]}{number}.json")).is_file():
                continue
            try:
                told = msgspec.convert(read_json(path, limits.LIST_FILE), _Photo)
            except msgspec.ValidationError:  # Another program's.
                continue
            except TfcapError:
                doubts.append(f"{path.name} is damaged, so names may be missing.")
                return []
            if _is_called(told.title, stem, photo.suffix):
                return [one.name for one in told.people]
            if told.people:
                doubts.append(f"{path.name} is for {told.title[:60]!r}, so it was not used.")
    return []


def _is_called(title: str, stem: str, suffix: str) -> bool:
    """A file's name has `_` for some marks of its title, and a long one is cut short."""

    def folded(text: str) -> str:
        return re.sub(r"[^\w.]", "_", unicodedata.normalize("NFC", text).lower())

    title, stem, suffix = map(folded, (title, stem, suffix))
    cut = len(stem) >= _LONGEST and title.startswith(stem) and title.endswith(suffix)
    return cut or title in (stem + suffix, stem)
