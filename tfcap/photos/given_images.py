"""The forms in which a program may hand over its images."""

import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import Image, PngImagePlugin

from tfcap.errors import TfcapError
from tfcap.photos import colours, images
from tfcap.photos.folders import find_images
from tfcap.schema.example import Entity
from tfcap.storage.files import PathLike

AnyImage = PathLike | bytes | bytearray | memoryview | BinaryIO | Image.Image | np.ndarray
_FORMS = "Give a path, a file opened with 'rb', its bytes, a Pillow image or an array."


class GivenImage(NamedTuple):
    """One input. Where it has a `path`, its labels and sidecars are found by that.

    Attributes:
        entities: Names that its caption must hold, beside any that all the images have.
    """

    name: str
    path: Path | None
    content: bytes | None = None
    entities: tuple[Entity, ...] = ()

    def read(self) -> bytes:
        if self.content is not None:
            return self.content
        assert self.path
        return images.read_bytes(self.path)


def each_image(given: AnyImage | Iterable[AnyImage | GivenImage]) -> Iterator[GivenImage]:
    """Yields one image, each of several, or each of a folder's."""
    for index, image in enumerate([given] if _is_one(given) else given):  # type: ignore[arg-type]
        if isinstance(image, GivenImage):
            yield image
        elif isinstance(image, str | os.PathLike):
            yield from (GivenImage(str(path), path) for path in find_images([image]))
        else:
            name = getattr(image, "name", None) if hasattr(image, "read") else None
            path = Path(name) if isinstance(name, str) and os.path.isfile(name) else None  # noqa: PTH113
            yield GivenImage(str(path or f"<image {index}>"), path, _content(image, index))


def _is_one(given: Any) -> bool:
    if hasattr(given, "__array__") and hasattr(given, "ndim"):
        return given.ndim != 4 and np.asarray(given).dtype.kind not in "OSU"
    whole = isinstance(given, str | bytes | bytearray | memoryview) or hasattr(given, "read")
    return whole or not isinstance(given, Iterable)


def _content(image: Any, index: int) -> bytes:
    if isinstance(image, Image.Image):
        return _as_file(image)
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    if hasattr(image, "read") and not isinstance(image, io.TextIOBase):
        # A buffer that has just been written stands at its end.
        if isinstance(image, io.IOBase) and image.seekable():
            image.seek(0)
        return image.read(images.MAX_BYTES + 1)
    if hasattr(image, "__array__"):
        return _as_file(_from_array(np.asarray(image), index))
    raise TfcapError(f"Image {index} is a {type(image).__name__}. {_FORMS}")


def _as_file(image: Image.Image) -> bytes:
    """An unpacked PNG with the image's orientation and XMP, which is read like any other file."""
    chunks, file = PngImagePlugin.PngInfo(), io.BytesIO()
    if xmp := image.info.get("xmp"):
        chunks.add_itxt("XML:com.adobe.xmp", xmp)
    try:
        plain = Image.fromarray(colours.to_srgb(image))
    except (OSError, ValueError, ZeroDivisionError) as error:
        raise TfcapError(f"A Pillow image is closed, empty or damaged ({error}).") from None
    plain.save(file, "PNG", compress_level=0, exif=image.info.get("exif"), pnginfo=chunks)
    return file.getvalue()


def _from_array(array: np.ndarray, index: int) -> Image.Image:
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (3,), (4,)) or not array.size:
        raise TfcapError(
            f"Image {index} has the shape {array.shape}. Give [height, width], or [height, width, "
            "channels] in the order RGB or RGBA."
        )
    white = 1 if array.dtype.kind in "fb" else 65535 if array.dtype == np.uint16 else 255
    if array.dtype.kind not in "fbiu" or not 0 <= array.min() <= array.max() <= white:
        raise TfcapError(f"Image {index} must hold integers from 0 to 255, or floats from 0 to 1.")
    if array.dtype != np.uint8:
        array = np.rint(array * np.float32(255 / white)).astype(np.uint8)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
