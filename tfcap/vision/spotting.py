"""Making a brand spotter from what a user gives: a list, example photos, or both."""

from collections.abc import Sequence
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.storage.files import PathLike
from tfcap.text.brands import Brand
from tfcap.vision.backbone import Backbone
from tfcap.vision.brand_examples import read_brand_examples
from tfcap.vision.brand_spotter import BrandSpotter


def spotter_for(
    backbone: Backbone | None, brands: Sequence[Brand], examples: PathLike | None
) -> BrandSpotter | None:
    """Returns None where there is nothing to look for."""
    if not (brands or examples):
        return None
    if not backbone or backbone.id.name != "siglip" or backbone.tuned:
        raise TfcapError(
            "Only a model on SigLIP's own weights, such as the starter, finds brands without "
            "training. Leave out the brands, or the model."
        )
    taught = read_brand_examples(Path(examples), backbone) if examples else None
    return BrandSpotter.pretrained(brands, backbone.id.weights, taught)
