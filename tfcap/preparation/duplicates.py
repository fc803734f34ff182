"""Finding files that differ and yet show the same pixels, as after an edit to the metadata."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from tfcap.photos import images
from tfcap.photos.image_formats import format_of
from tfcap.storage import files

_JPEG_REDUCTION = 8


class Fingerprint(NamedTuple):
    """Hashes from one quick decoding, which for a JPEG is at an eighth of its size.

    Attributes:
        size: The height and width over 8, rounded up, packed into one number.
        pixels: A hash of the pixels that were decoded.
    """

    is_jpeg: bool
    size: int
    pixels: int


FINGERPRINT = np.dtype([("is_jpeg", bool), ("size", np.int64), ("pixels", np.int64)])


def fingerprint(data: bytes) -> Fingerprint:
    """Raises `UnreadableImageError` for the files that encoding would refuse."""
    is_jpeg = format_of(data) == "JPEG"
    step = 1 if is_jpeg else _JPEG_REDUCTION
    with images.decoded(data, 1) as image:
        height, width = image[::step, ::step].shape[:2]
        return Fingerprint(is_jpeg, height << 32 | width, _hash(image))


def exact_pixels(data: bytes) -> int:
    with images.decoded(data, images.MAX_PIXELS) as image:
        return _hash(image)


def identities(
    contents: np.ndarray,
    fingerprints: np.ndarray,
    exact: Callable[[np.ndarray], Iterable[tuple[int, int]]],
) -> np.ndarray:
    """Returns the pixel hash of each file that may have a duplicate, else its content hash.

    Args:
        contents: The files' content hashes.
        fingerprints: One `FINGERPRINT` for each.
        exact: Pairs indices with their `exact_pixels`. That is slow for a large JPEG, so it is
            asked only of one that has another's fingerprint, or the size of a file that is no JPEG.
    """
    is_jpeg, size, pixels = (fingerprints[name] for name in Fingerprint._fields)
    distinct = np.unique(contents, return_index=True)[1]
    hashes = np.sort(pixels[distinct[is_jpeg[distinct]]])
    alike = np.isin(pixels, hashes[1:][hashes[1:] == hashes[:-1]])
    suspect = is_jpeg & (alike | np.isin(size, np.unique(size[~is_jpeg])))
    found = np.where(is_jpeg, contents, pixels)
    for index, hashed in exact(np.flatnonzero(suspect)):
        found[index] = hashed
    return found


def _hash(image: np.ndarray) -> int:
    return int(files.digest(str(image.shape).encode(), image.tobytes()), 16) >> 1
