"""COCO's caption JSON, and the object of captions by id that its scorers take."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from tfcap.errors import TfcapError, some
from tfcap.photos.ids import locate
from tfcap.schema.example import Example
from tfcap.tables.fields import tidy_captions
from tfcap.tables.text import conform, placed


class _Image(msgspec.Struct):
    id: int | str
    file_name: str = ""


class _Caption(msgspec.Struct):
    image_id: int | str
    caption: str


class _Captions(msgspec.Struct):
    annotations: list[_Caption]
    images: list[_Image] = []


def read(document: object, path: Path, root: Path) -> list[Example]:
    """Returns an example for each image. A file that lists no images gives captions alone."""
    coco = conform(document, _Captions, path, "COCO caption JSON")
    captions: dict[str, list[str]] = {}
    for annotation in coco.annotations:
        captions.setdefault(str(annotation.image_id), []).append(annotation.caption)
    images = coco.images or [_Image(id_) for id_ in captions]
    listed = {str(image.id) for image in images}
    if unlisted := [id_ for id_ in captions if id_ not in listed]:
        raise TfcapError(
            f"{path} has captions for ids that are not under 'images': {some(unlisted)}. "
            "Add those images, or remove their captions."
        )
    return [
        Example(
            id=str(image.id),
            image=locate(root, image.file_name) if image.file_name else None,
            captions=tidied(captions.get(str(image.id), ()), image.id, path),
        )
        for image in images
    ]


def tidied(texts: Iterable[str], id_: object, path: Path) -> tuple[str, ...]:
    """Like `tidy_captions`, naming the image in any error, since JSON has no rows."""
    with placed(f"{path}, image {id_}"):
        return tidy_captions(texts)


def captions_by_id(document: dict[str, Any], path: Path) -> dict[str, list[str]]:
    """Reads `{id: [caption, ...]}`, in which one caption may stand without its list."""
    captions = {}
    for id_, value in document.items():
        texts = value if isinstance(value, list) else [value]
        if not all(isinstance(text, str) for text in texts):
            raise TfcapError(
                f"{path}: '{id_}' holds {value!r:.60}, which is neither a caption nor a list of "
                'captions. Write {"id": ["caption"]}, or use another of the documented formats.'
            )
        captions[id_] = texts
    return captions
