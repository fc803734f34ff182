"""Writes a data set's captions with their triples, as a table that tfcap reads as annotations.

    python -m tools.experiments.write_triples --annotations=captions.json --output=triples.csv

Triples that the data set has already are kept as they are. Correct the others by hand, and give
the table to `tfcap score --spo` as the references.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from absl import flags
from msgspec.structs import asdict

from tfcap.bin import command, shared_flags
from tfcap.errors import TfcapError
from tfcap.readers.annotations import read_annotations
from tfcap.readers.brands import read_brands
from tfcap.readers.columns import TRIPLE
from tfcap.schema.example import Example
from tfcap.tables.writing import check_output, write_rows
from tfcap.text.brands import BrandFinder
from tfcap.text.triples import extract

_ANNOTATIONS = flags.DEFINE_string("annotations", None, "In any format.", required=True)
_OUTPUT = flags.DEFINE_string("output", None, "A .csv, .xlsx or .jsonl file.", required=True)
_IMAGES = flags.DEFINE_string("images", None, "The folder in which the images' paths start.")
_BRANDS = shared_flags.brands()


def rows(
    examples: Sequence[Example], names: Collection[str], folder: Path
) -> Iterator[dict[str, object]]:
    captions = [caption for example in examples for caption in example.captions]
    parsed = dict(zip(captions, extract(captions, names), strict=True))
    for example in examples:
        shared = {
            "image": image_cell(example, folder),
            "split": example.split,
            "brand": example.brand,
        }
        if not example.captions:
            yield {**shared}
        for caption, given in zip_longest(example.captions, example.triples):
            yield {**shared, "caption": caption, **asdict(given or parsed[caption])}


def image_cell(example: Example, folder: Path) -> str | None:
    """A path from the table's folder. Without a file, the id keeps an image's captions together."""
    if example.image:
        return Path(os.path.relpath(example.image.resolve(), folder.resolve())).as_posix()
    return None if re.fullmatch(r"text-\d+", example.id) else example.id


def main(_: list[str]) -> None:
    source, output = Path(_ANNOTATIONS.value), Path(_OUTPUT.value)
    examples = read_annotations(source, Path(_IMAGES.value) if _IMAGES.value else None).examples
    if output.exists() and output.samefile(source):
        raise TfcapError(f"{output} is the annotation file itself. Choose another name.")
    if not any(example.captions for example in examples):
        raise TfcapError(f"{source} holds no captions, so it has no triples. Check the path.")
    known = [name for name in ("split", "brand") if any(getattr(each, name) for each in examples)]
    columns = ["image", "caption", *TRIPLE, *known]
    check_output(output)
    listed = read_brands(Path(_BRANDS.value)) if _BRANDS.value else ()
    names = set(BrandFinder(listed, (example.brand for example in examples)).spellings)
    names |= {entity.name for example in examples for entity in example.entities}
    write_rows(rows(examples, names, output.parent), columns, output)


if __name__ == "__main__":
    command.run(main)
