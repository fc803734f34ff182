"""One input, read and decoded once."""

import dataclasses
import math
from pathlib import Path

import numpy as np
from PIL import Image

from tfcap.photos import images
from tfcap.photos.given_images import GivenImage
from tfcap.photos.metadata import Metadata, read_metadata
from tfcap.schema.example import Entity
from tfcap.vision import pixels

# A JPEG is decoded at under this size already, and other formats are shrunk to it.
_MOST_DETAIL = 4_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class Photo:
    """What a job needs of an image. The file's bytes are let go.

    Attributes:
        path: None unless it came from a file.
        square: What the backbone reads, uint8 [S, S, 3].
        detail: The upright picture, uint8 [H, W, 3], from which a closer look can be cut.
        entities: Those that were given with it.
        metadata: Empty unless it was asked for.
    """

    path: Path | None
    square: np.ndarray
    detail: np.ndarray
    entities: tuple[Entity, ...]
    metadata: Metadata

    @classmethod
    def read(
        cls, given: GivenImage, size: int, with_metadata: bool = False, detail: int = 0
    ) -> Photo:
        """A JPEG is decoded with at least `detail` pixels a side, if it has them."""
        data = given.read()
        with images.decoded(data, max(detail, pixels.DECODE_MARGIN * size)) as image:
            square, kept = pixels.squared(image, size), _shrunk(image)
        metadata = read_metadata(data, given.path) if with_metadata else Metadata([], [])
        return cls(given.path, square, kept, given.entities, metadata)


def _shrunk(image: np.ndarray) -> np.ndarray:
    factor = math.sqrt(image.shape[0] * image.shape[1] / _MOST_DETAIL)
    if factor <= 1:
        return image
    # Skipping pixels first spares a copy of a huge image, and the mean of four hides that.
    step = math.ceil(factor / 2)
    return np.asarray(Image.fromarray(image[::step, ::step]).reduce(2))
