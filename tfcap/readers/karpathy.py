"""Karpathy and Fei-Fei's split JSON for COCO, Flickr8k and Flickr30k."""

from pathlib import Path

import msgspec

from tfcap.photos.ids import image_ids, locate
from tfcap.readers.coco import tidied
from tfcap.schema.example import Example, Split
from tfcap.tables.fields import parse_split
from tfcap.tables.text import conform, placed


class _Sentence(msgspec.Struct):
    raw: str


class _Image(msgspec.Struct):
    filename: str
    split: str
    sentences: list[_Sentence]
    filepath: str = ""
    cocoid: int | str | None = None


class _Splits(msgspec.Struct):
    images: list[_Image]


def read(document: object, path: Path, root: Path) -> list[Example]:
    """Returns an example for each image, with `restval` among the training images."""
    entries = conform(document, _Splits, path, "Karpathy split JSON").images
    images = [locate(locate(root, entry.filepath), entry.filename) for entry in entries]
    return [
        Example(
            id=name if entry.cocoid is None else str(entry.cocoid),
            image=image,
            split=_split(entry, path),
            captions=tidied((one.raw for one in entry.sentences), entry.filename, path),
        )
        for entry, image, name in zip(entries, images, image_ids(images, root), strict=True)
    ]


def _split(entry: _Image, path: Path) -> Split:
    with placed(f"{path}, image {entry.filename}"):
        return parse_split(entry.split)
