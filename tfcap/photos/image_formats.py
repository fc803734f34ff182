"""Telling an image's format by its first bytes, and opening it with Pillow."""

import io
import re
from collections.abc import Callable

from PIL import Image, ImageFile, JpegImagePlugin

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
        Image.DecompressionBombError: A GIF's frame is over twice Pillow's limit.
    """
    name = format_of(data)
    if not name:
        raise ValueError(
            "it is not an image in JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF format; "
            "convert it to one of these"
        )
    # `Image.open` would apply the process's limit, which refuses a 200-megapixel phone photo.
    reader = _reader(name)
    try:
        return reader(_WebPFile(data) if name == "WEBP" else io.BytesIO(data))
    except Image.DecompressionBombError:
        raise
    except Exception:  # Pillow raises errors of many types on damaged files.
        kind = ", such as 32-bit colour" if name == "TIFF" else ""
        raise ValueError(
            f"the image is damaged or cut short, or a kind of {name} that is not read{kind}; "
            "copy it again, or save it as JPEG or PNG"
        ) from None


class _WebPFile(io.BytesIO):
    """Gives the signature without the size, which Pillow's WebP reader would hold to its limit."""

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size if self.tell() else 16)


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
