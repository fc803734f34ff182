"""Finding files that differ and yet show the same pixels, as after an edit to the metadata."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from tfcap.photos import images
from tfcap.storage import files

_JPEG = b"\xff\xd8"
_EIGHTH = 8


class Glance(NamedTuple):
    """What one quick decoding shows. That of a JPEG is at an eighth of its size.

    Attributes:
        eighths: The height and width over 8, rounded up, in one number.
        pixels: A hash of the pixels that were decoded.
    """

    is_jpeg: bool
    eighths: int
    pixels: int


GLANCE = np.dtype([("is_jpeg", bool), ("eighths", np.int64), ("pixels", np.int64)])


def glance(data: bytes) -> Glance:
    """Raises `UnreadableImageError` for the files that encoding would refuse."""
    is_jpeg = data.startswith(_JPEG)
    step = 1 if is_jpeg else _EIGHTH
    with images.decoded(data, 1) as image:
        height, width = image[::step, ::step].shape[:2]
        return Glance(is_jpeg, height << 32 | width, _hash(image))


def exact_pixels(data: bytes) -> int:
    with images.decoded(data, images.MAX_PIXELS) as image:
        return _hash(image)


def identities(
    contents: np.ndarray,
    glances: np.ndarray,
    exact: Callable[[np.ndarray], Iterable[tuple[int, int]]],
) -> np.ndarray:
    """Returns a hash of all the pixels of each file that may have a twin, else of its content.

    Args:
        contents: The files' content hashes.
        glances: One `GLANCE` for each.
        exact: Pairs some places with their `exact_pixels`. That is slow for a large JPEG, so it
            is asked only of one that looks like another or has the size of a file that is no JPEG.
    """
    is_jpeg, eighths, pixels = (glances[name] for name in Glance._fields)
    distinct = np.unique(contents, return_index=True)[1]
    looks = np.sort(pixels[distinct[is_jpeg[distinct]]])
    alike = np.isin(pixels, looks[1:][looks[1:] == looks[:-1]])
    suspect = is_jpeg & (alike | np.isin(eighths, np.unique(eighths[~is_jpeg])))
    found = np.where(is_jpeg, contents, pixels)
    for place, hashed in exact(np.flatnonzero(suspect)):
        found[place] = hashed
    return found


def _hash(image: np.ndarray) -> int:
    return int(files.digest(str(image.shape).encode(), image.tobytes()), 16) >> 1
