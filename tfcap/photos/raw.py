"""The preview that a camera puts into a raw file, through LibRaw."""

import contextlib
import io

from PIL import ExifTags, Image, TiffImagePlugin

from tfcap.photos.image_formats import format_of, open_image

# From LibRaw's `flip` to EXIF's orientation.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
_RAW_TAGS = {ExifTags.Base.SubIFDs, ExifTags.Base.DNGVersion}


def preview(data: bytes) -> tuple[bytes, int] | None:
    """Returns an image file and its orientation, or None if `data` is no raw file.

    Raises:
        ValueError: With the cause and the cure.
    """
    kind = format_of(data)
    if not (kind == "RAW" or (kind == "TIFF" and _may_be_raw(data))):
        return None
    import rawpy  # Slow to import, and most jobs see no raw file.

    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            orientation, (_, content) = _ORIENTATIONS[raw.sizes.flip % 8], raw.extract_thumb()
    except rawpy.LibRawError as error:
        lacking = rawpy.LibRawNoThumbnailError | rawpy.LibRawUnsupportedThumbnailError
        if kind == "TIFF" and not isinstance(error, lacking):
            return None
        raise ValueError(
            "the raw file has no preview that can be read; export it as JPEG"
        ) from None
    if not isinstance(content, bytes):
        Image.fromarray(content).save(file := io.BytesIO(), "BMP")
        content = file.getvalue()
    return content, orientation


def _may_be_raw(tiff: bytes) -> bool:
    """Most raw files are TIFFs whose first image is a thumbnail, or of a kind that is not read."""
    with contextlib.suppress(ValueError, Image.DecompressionBombError):
        if isinstance(image := open_image(tiff), TiffImagePlugin.TiffImageFile):
            return not _RAW_TAGS.isdisjoint(image.tag_v2)
    return True
