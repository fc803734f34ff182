"""Flickr8k's token file, with the split lists that lie beside it."""

import re
from collections.abc import Collection
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.photos.ids import locate
from tfcap.readers import headerless
from tfcap.schema.example import Example, Split
from tfcap.tables.fields import tidy_captions
from tfcap.tables.text import numbered_lines, placed

_START = re.compile(r"[^\t#]*\.\w++#\d")
_LINE = re.compile(r"([^\t#]*\.\w++)#\d++(?:[\t ]++([^\t]*+))?")
_LISTS: dict[Split, str] = {
    "train": "Flickr_8k.trainImages.txt",
    "val": "Flickr_8k.devImages.txt",
    "test": "Flickr_8k.testImages.txt",
}


def is_token_file(path: Path) -> bool:
    """Whether the file starts with a line such as `dog.jpg#0<tab>A dog .`."""
    return path.suffix.lower() in (".txt", ".token") and headerless.has_rows_like(path, _START)


def read(path: Path, root: Path) -> tuple[list[Example], dict[str, list[str]]]:
    """Returns the examples, and by reason the ids that the split lists leave out."""
    captions: dict[str, list[str]] = {}
    for number, line in numbered_lines(path):
        with placed(f"{path}, line {number}"):
            if not (parts := _LINE.fullmatch("\t".join(headerless.cells(line)))):
                raise TfcapError(
                    f"{line[:60]!r} is no caption line. Write it as NAME.jpg#0, a tab and the "
                    "caption, with no further tab, or remove it."
                )
            captions.setdefault(parts[1], []).extend(tidy_captions([parts[2] or ""]))
    splits = _read_lists(path, captions)
    examples = [
        Example(name, locate(root, name), splits.get(name), tuple(texts))
        for name, texts in captions.items()
        if name in splits or not splits
    ]
    unlisted = [name for name in captions if splits and name not in splits]
    return examples, {"in no split list": unlisted} if unlisted else {}


def _read_lists(path: Path, captioned: Collection[str]) -> dict[str, Split]:
    splits: dict[str, Split] = {}
    for split, file_name in _LISTS.items():
        listing = path.with_name(file_name)
        for number, line in numbered_lines(listing) if listing.exists() else ():
            name = line.strip('"')
            if name not in captioned:
                raise TfcapError(
                    f"{listing}, line {number}: {name} is not in {path.name}. "
                    "Add its captions there, or remove this line."
                )
            if splits.setdefault(name, split) != split:
                raise TfcapError(
                    f"{listing}, line {number}: {name} is also in {_LISTS[splits[name]]}. "
                    "Keep each image in one split."
                )
    return splits
