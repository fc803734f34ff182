"""Telling an image's format by its first bytes, and opening it with Pillow."""

import contextvars
import io
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from PIL import Image, ImageFile, JpegImagePlugin

MAX_PIXELS = 250_000_000
# Enough for the longest list of brands that starts an AVIF or HEIC file.
HEAD_BYTES = 64

# Naming the formats keeps Pillow from handing a file to an outside program, as it does for EPS.
# Its own tests would take any text that starts with "BM" for a bitmap, and a HEIC for an AVIF.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WEBP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(avi[fs]|m[is]f1(....){1,8}avi[fs])",
    "HEIF": rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
    # Those raw files that do not pass for a TIFF. `photos.raw` finds the others.
    "RAW": rb"II\*\0....CR\x02|....ftypcrx |FUJIFILMCCD-RAW"
    rb"|IIR[OS]|MMOR|IIU\0|II\x1a\0\0\0HEAP|FOVb|\0MRM",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
    "GIF": rb"GIF8[79]a",
}


def format_of(data: bytes) -> str | None:
    """Returns Pillow's name for the format of a file that starts with `data`, if it is read."""
    found = (name for name, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL))
    return next(found, None)


def open_image(data: bytes) -> ImageFile.ImageFile:
    """Reads an image's header, and no pixels. The caller must limit its size.

    Raises:
        ValueError: With the cause and the cure.
        Image.DecompressionBombError: Some readers find that it, or a frame or tile, is too large.
    """
    name = format_of(data)
    if name in (None, "RAW"):
        raise ValueError(
            "it is not an image in JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF format; "
            "convert it to one of these"
        )
    reader = _reader(str(name))
    try:
        with _OPENING.set(True):
            image: Any = reader(io.BytesIO(data))
    except Image.DecompressionBombError:
        raise
    except Exception:  # Pillow raises errors of many types on damaged files.
        kind = ", such as 32-bit colour" if name == "TIFF" else ""
        raise ValueError(
            f"the image is damaged or cut short, or a kind of {name} that is not read{kind}; "
            "copy it again, or save it as JPEG or PNG"
        ) from None
    if name == "AVIF":
        image._decoder = _AvifDecoder(image._decoder)
    return image


def _check_size(size: tuple[int, int], *others: Any, **options: Any) -> None:
    """Stands in for Pillow's check, which any other caller still gets."""
    if not _OPENING.get():
        _pillows_check(size, *others, **options)
    elif size[0] * size[1] > MAX_PIXELS:
        raise Image.DecompressionBombError


# Pillow's limit refuses a 200-megapixel phone photo, and there is one for the whole process.
_OPENING = contextvars.ContextVar("opening", default=False)
_pillows_check = Image._decompression_bomb_check
Image._decompression_bomb_check = _check_size


class _AvifDecoder(NamedTuple):
    """Pillow's AVIF reader hands its limit to this, and not to the check."""

    own: Any

    def get_frame(self, frame: int, _: int) -> Any:
        return self.own.get_frame(frame, MAX_PIXELS)


def _reader(name: str) -> Callable[..., ImageFile.ImageFile]:
    if name == "JPEG":  # An MPO starts with a plain JPEG.
        return JpegImagePlugin.JpegImageFile
    if name != "HEIF":
        Image.init()
        return Image.OPEN[name][0]
    # Its wheels hold GPL code, so it is loaded only for a HEIC, and may be uninstalled.
    try:
        import pillow_heif
    except ImportError:
        raise ValueError("HEIC needs a plugin; run `pip install pillow-heif`") from None
    return pillow_heif.HeifImageFile
