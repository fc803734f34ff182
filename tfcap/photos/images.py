"""From an image file's bytes to upright sRGB pixels, within stated limits."""

import contextlib
import os
import stat
import threading
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, JpegImagePlugin

from tfcap.errors import TfcapError
from tfcap.photos import colours, gaps, jpeg_scans, raw
from tfcap.photos.image_formats import MAX_PIXELS, format_of, open_image

MAX_SIDE = 100_000
MAX_BYTES = 512 * 2**20
TOO_MANY_PIXELS = (
    f"over the limit of {MAX_PIXELS:,} pixels, or {MAX_SIDE:,} on a side; scale it down"
)
TOO_MANY_BYTES = f"over the limit of {MAX_BYTES >> 20} MB; save it as JPEG"
# Images that must be held with more pixels than this take turns, however many threads load.
LARGE_PIXELS = 25_000_000

_GAPS = "some of its pixels are missing"
_TURN = threading.Lock()
_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class UnreadableImageError(TfcapError):
    """One image cannot be used. A job reports it and goes on."""


def read_bytes(path: Path) -> bytes:
    """Returns the file's content."""
    try:
        path = _as_stored(path)
        status = path.stat()
        if stat.S_ISDIR(status.st_mode) and not os.access(path, os.R_OK | os.X_OK):
            raise UnreadableImageError("the folder cannot be listed; check its permissions")
        if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for a writer.
            raise UnreadableImageError("it is not a file")
        if status.st_size > MAX_BYTES:
            raise UnreadableImageError(f"the file is {TOO_MANY_BYTES}")
        return path.read_bytes()
    except FileNotFoundError:
        what = "file that it links to" if path.is_symlink() else "file"
        raise UnreadableImageError(f"the {what} does not exist") from None
    except (OSError, ValueError) as error:
        raise UnreadableImageError(f"the file cannot be read ({error})") from None


def _as_stored(path: Path) -> Path:
    """A table spells é as one character, while a name from macOS may spell it as two."""
    if str(path).isascii() or not path.name or path.exists():
        return path
    folder = _as_stored(path.parent)
    names = (path.name, *(unicodedata.normalize(form, path.name) for form in ("NFC", "NFD")))
    return next((folder / name for name in names if (folder / name).exists()), path)


def decode(data: bytes, size: int) -> np.ndarray:
    """Returns uint8 [H, W, 3] as a viewer shows it: upright, in sRGB and on a backdrop.

    A large JPEG is decoded at 1/2, 1/4 or 1/8 scale, as long as both sides keep `size` pixels.
    """
    with decoded(data, size) as pixels:
        return pixels


@contextlib.contextmanager
def decoded(data: bytes, size: int) -> Iterator[np.ndarray]:
    """Like `decode`, but a large image keeps others waiting until the caller has shrunk it."""
    try:
        data, orientation = raw.preview(data) or (data, 1)
    except ValueError as error:
        raise UnreadableImageError(str(error)) from None
    image: Image.Image = _open(data)
    held = image.width * image.height
    # Only JPEG: HEIC's draft is a stored thumbnail, which an editor may have left stale.
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        image.draft(None, (size, size))
        if not image.info.get("progressive"):  # Its coefficients are all held, at any scale.
            held = image.width * image.height
    with _TURN if held > LARGE_PIXELS else contextlib.nullcontext():
        with _as_unreadable():
            image.load()
            if (transpose := _transpose(image, orientation)) is not None:
                image = image.transpose(transpose)
            pixels = colours.to_srgb(image)
        del image
        yield pixels


@contextlib.contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise UnreadableImageError("there is too little memory for it; scale it down") from None
    except Exception as error:  # Pillow's decoders raise errors of many types on damaged files.
        raise UnreadableImageError(
            f"the image is damaged or cut short ({str(error).strip()}); copy it again"
        ) from None


def _open(data: bytes) -> ImageFile.ImageFile:
    if not data:
        raise UnreadableImageError("the file is empty")
    if len(data) > MAX_BYTES:
        raise UnreadableImageError(f"the file is {TOO_MANY_BYTES}")
    try:
        image = open_image(gaps.bare_png(data) if format_of(data) == "PNG" else data)
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
            raise Image.DecompressionBombError
    except Image.DecompressionBombError:
        raise UnreadableImageError(f"it is {TOO_MANY_PIXELS}") from None
    except ValueError as error:
        raise UnreadableImageError(str(error)) from None
    if image.format == "PNG" and "transparency" in image.info:
        _scale_transparent_colour(image, depth=data[24])
    with _as_unreadable():
        if image.format == "JPEG":
            large = "progressive" in image.info and image.width * image.height > LARGE_PIXELS
            with _TURN if large else contextlib.nullcontext():
                whole = jpeg_scans.whole(data)
            if whole is None:
                raise ValueError(_GAPS)
            return image if whole is data else open_image(whole)
        if image.format != "PNG" and gaps.has_gaps(data, image):
            raise ValueError(_GAPS)
    return image


def _scale_transparent_colour(image: Image.Image, depth: int) -> None:
    """Pillow scales a PNG's pixels to 8 bits, but not the colour that stands for transparency."""
    key = image.info["transparency"]
    if image.mode == "L" and key < 2**depth:
        image.info["transparency"] = key * 255 // (2**depth - 1)
    elif image.mode == "RGB" and depth == 16:
        image.info["transparency"] = tuple(value >> 8 for value in key)


def _transpose(image: Image.Image, otherwise: int) -> Image.Transpose | None:
    """Returns what turns a loaded image upright. The TIFF and HEIC decoders have done so already.

    Browsers go by the EXIF block alone. `ImageOps.exif_transpose` also goes by XMP, and fails on
    odd tags that have nothing to do with the orientation.
    """
    exif = Image.Exif()
    try:
        exif.load(image.info.get("exif", b""))
        return _TRANSPOSES.get(exif.get(ExifTags.Base.Orientation, otherwise))
    except Exception:  # Damaged EXIF says nothing about the pixels.
        return None
