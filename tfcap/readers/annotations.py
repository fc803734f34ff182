"""Reads a data set's annotations, in whichever format they come."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.photos.ids import check_distinct
from tfcap.readers import annotation_table, coco, conceptual_captions, flickr8k, karpathy
from tfcap.readers.columns import COLUMNS
from tfcap.schema.example import Example
from tfcap.storage.lazy import Hold, column
from tfcap.tables.reading import from_json, read_table
from tfcap.tables.text import read_json

# The misspelling is the Flickr8k archive's own.
_USUAL_FOLDERS = ("images", "Flicker8k_Dataset")


@dataclass(frozen=True)
class Annotations:
    """A data set as its file describes it.

    Attributes:
        examples: In file order, with distinct ids.
        left_out: By reason, the ids that the format itself leaves out. They are no failure.
        root: The folder in which the image paths were taken to start.
        is_table: Whether the file is an annotation table, and no published format.
    """

    examples: Sequence[Example]
    left_out: dict[str, list[str]] = field(default_factory=dict)
    root: Path = Path()
    is_table: bool = False


def read_annotations(
    path: Path, images: Path | None = None, hold: Hold[Example] = list
) -> Annotations:
    """Reads an annotation table, captions by id, or one of the published data sets' formats.

    No image is opened, and none need exist.

    Args:
        path: The file.
        images: The folder in which image paths start. By default it is the file's own, or for a
            published format the usual image folder beside the file.
        hold: Keeps the examples. With `lazy.Spool`, they lie on disk.
    """
    left_out: dict[str, list[str]] = {}
    root, table = images or _usual_folder(path), None
    found: Iterable[Example]
    if path.suffix.lower() == ".json":
        if isinstance(document := read_json(path), dict):
            found = _published(document, path, root)
        else:
            table = from_json(document, path, COLUMNS)
        del document  # Its memory is needed for the examples.
    elif flickr8k.is_token_file(path):
        found, left_out = flickr8k.read(path, root)
    elif conceptual_captions.is_tsv(path):
        found = conceptual_captions.read(path, root)
    else:
        table = read_table(path, COLUMNS)
    if table:
        found = annotation_table.read(table, root := images or path.parent)
    if not (examples := hold(found)):
        raise TfcapError(f"{path} holds no images and no captions. Add some, or check the path.")
    check_distinct(column("id", examples), path)
    return Annotations(examples, left_out, root, is_table=bool(table))


def _published(document: dict, path: Path, root: Path) -> Iterable[Example]:
    if "annotations" in document:
        return coco.read(document, path, root)
    if "images" in document:
        return karpathy.read(document, path, root)
    captions = coco.captions_by_id(document, path)
    return [Example(id_, captions=coco.tidied(texts, id_, path)) for id_, texts in captions.items()]


def _usual_folder(path: Path) -> Path:
    folders = (path.with_name(name) for name in _USUAL_FOLDERS)
    return next(filter(Path.is_dir, folders), path.parent)
