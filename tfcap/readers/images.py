"""From an image file's bytes to upright RGB pixels."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from tfcap.errors import TfcapError

MAX_PIXELS = 250_000_000
MAX_BYTES = 512 * 2**20
# Naming the formats keeps Pillow from handing a file to an outside program, as it does for EPS.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")

# Pillow's own limit would refuse a 200-megapixel phone photo.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class UnreadableImageError(TfcapError):
    """One image cannot be used. A job reports it and goes on."""


def read_bytes(path: Path) -> bytes:
    """Returns the file's content."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UnreadableImageError(f"the file is over the limit of {MAX_BYTES >> 20} MB")
        if not path.is_file():
            raise UnreadableImageError("it is not a file")
        return path.read_bytes()
    except FileNotFoundError:
        raise UnreadableImageError("the file does not exist") from None
    except (OSError, ValueError) as error:
        raise UnreadableImageError(f"the file cannot be read ({error})") from None


def decode(data: bytes, size: int) -> np.ndarray:
    """Returns uint8 [H, W, 3] as a viewer shows it: upright, with transparency on white.

    A large JPEG is decoded at 1/2, 1/4 or 1/8 scale, as long as both sides keep `size` pixels.
    """
    if not data:
        raise UnreadableImageError("the file is empty")
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.draft(None, (size, size))
        image.load()
        # Browsers turn a photo by its EXIF block alone; Pillow would also go by these.
        for key in ("xmp", "XML:com.adobe.xmp", "Raw profile type exif"):
            image.info.pop(key, None)
        ImageOps.exif_transpose(image, in_place=True)
        return _rgb(image)
    except Image.UnidentifiedImageError:
        raise UnreadableImageError(f"it is not an image in {', '.join(FORMATS)} format") from None
    except Image.DecompressionBombError:
        raise UnreadableImageError(f"it is over the limit of {MAX_PIXELS:,} pixels") from None
    except Exception as error:  # Pillow's decoders raise errors of many types on damaged files.
        raise UnreadableImageError(f"the image is damaged or cut short ({error})") from None


def _rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I;16"):  # Pillow would clip these at 255, not scale them.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
