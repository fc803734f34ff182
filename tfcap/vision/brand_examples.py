"""A user's example photos of brands: a folder with one subfolder for each."""

from pathlib import Path

import numpy as np

from tfcap.errors import TfcapError
from tfcap.photos import images
from tfcap.photos.folders import find_images
from tfcap.schema.backbones import BATCH_SIZE
from tfcap.schema.example import NO_BRAND
from tfcap.tables.fields import tidy_name
from tfcap.vision import pixels
from tfcap.vision.backbone import Backbone, Encoder
from tfcap.vision.people_check import PeopleCheck


def read_brand_examples(folder: Path, backbone: Backbone) -> dict[str, np.ndarray]:
    """Returns `pooled` [n, D] by subfolder name, for `BrandSpotter.pretrained`.

    `backbone` is SigLIP with its pretrained weights. Photos of people are refused.
    """
    subfolders = sorted(one for one in folder.glob("[!.]*") if one.is_dir())
    if not subfolders:
        raise TfcapError(
            f"{folder} is no folder of brand examples. Give each brand a subfolder with a few "
            f"photos, as in {folder / 'Acme' / 'can.jpg'}."
        )
    by_brand: dict[str, list[Path]] = {}
    for subfolder in subfolders:
        name = tidy_name(subfolder.name)
        name = NO_BRAND if name.lower() == NO_BRAND else name
        by_brand.setdefault(name, []).extend(find_images([subfolder]))
    encode = backbone.encoder()
    examples = {name: _encode(paths, encode, backbone.size) for name, paths in by_brand.items()}
    people = PeopleCheck.pretrained(backbone.id.weights)
    for name, paths in by_brand.items():
        if name != NO_BRAND:
            people.refuse(examples[name], paths)
    return examples


def _encode(paths: list[Path], encode: Encoder, size: int) -> np.ndarray:
    vectors = []
    for batch in pixels.in_batches(paths, images.read_bytes, size, BATCH_SIZE):
        for path, row in pixels.apply(encode, batch):
            if isinstance(row, images.UnreadableImageError):
                raise TfcapError(f"The brand example {path} cannot be used: {row}. Remove it.")
            vectors.append(row["pooled"])
    return np.stack(vectors)
