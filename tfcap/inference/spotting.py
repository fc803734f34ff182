"""Looking for a user's brands with a captioning model's own backbone."""

import os
from collections.abc import Iterable
from pathlib import Path

from tfcap.captioning.model import Captioning
from tfcap.errors import TfcapError
from tfcap.readers.brands import read_brands
from tfcap.storage.files import PathLike
from tfcap.tables.fields import tidy_name
from tfcap.text.brands import Brand
from tfcap.vision.brand_examples import read_brand_examples
from tfcap.vision.brand_spotter import BrandSpotter

Brands = PathLike | Iterable[str | Brand]


def listed(brands: Brands | None) -> tuple[Brand, ...]:
    """Takes a brands file, or the brands themselves."""
    if isinstance(brands, str | os.PathLike):
        return tuple(read_brands(Path(brands)))
    return tuple(one if isinstance(one, Brand) else Brand(tidy_name(one)) for one in brands or ())


def spotter(
    captioning: Captioning, brands: tuple[Brand, ...], examples: PathLike | None
) -> BrandSpotter | None:
    if not (brands or examples):
        return None
    backbone = captioning.backbone
    if not backbone or backbone.id.name != "siglip" or captioning.backbone_id.tuning:
        raise TfcapError(
            "Only a model on SigLIP's own weights, such as the starter, finds brands without "
            "training. Leave out the brands, or the model."
        )
    taught = read_brand_examples(Path(examples), backbone) if examples else None
    return BrandSpotter.pretrained(brands, backbone.id.weights, taught)
