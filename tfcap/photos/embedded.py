"""Where each image format keeps its XMP and IPTC-IIM. No pixels are decoded."""

import hashlib
import io
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from PIL import Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from tfcap.photos import iim, xmp
from tfcap.photos.image_formats import format_of, open_image

_JPEG_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_JPEG_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_JPEG_RESOURCES = b"Photoshop 3.0\0"
_IIM_RESOURCE, _DIGEST_RESOURCE = 0x0404, 0x0425
_IIM_TAG = TiffImagePlugin.IPTC_NAA_CHUNK


class Embedded(NamedTuple):
    """A file's XMP descriptions and IIM datasets.

    Attributes:
        iim_is_newer: The IIM no longer fits the `IPTCDigest` that was saved with the XMP, so a
            program that knows no XMP has changed it since.
    """

    descriptions: list[Element]
    datasets: iim.Datasets
    iim_is_newer: bool = False


def read_embedded(data: bytes, warnings: list[str]) -> Embedded:
    """Returns the intact metadata inside an image file, and reports any damage in `warnings`."""
    if format_of(data) == "RAW":  # Programs keep a raw file's names in its sidecar.
        return Embedded([], {})
    if format_of(data) == "PNG":
        return _png(data, warnings)
    try:
        image = open_image(data)
    except ValueError, Image.DecompressionBombError:
        warnings.append("The metadata cannot be read, since the image does not open.")
        return Embedded([], {})
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        return _jpeg([segment for _, segment in image.applist], warnings)
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        # The bytes as stored: Photoshop declares IIM as integers.
        tags = image.tag_v2
        wanted = TiffImagePlugin.XMP, TiffImagePlugin.PHOTOSHOP_CHUNK, _IIM_TAG
        packet, photoshop, block = (tags._get_tag_data(t) if t in tags else b"" for t in wanted)
        return _assemble(_descriptions(packet, warnings), photoshop, block, warnings)
    return Embedded(_descriptions(image.info.get("xmp") or b"", warnings), {})


def _descriptions(packet: bytes, warnings: list[str]) -> list[Element]:
    return xmp.parse(packet, "The XMP", warnings) if packet.strip(b"\0 \t\r\n") else []


def _assemble(
    descriptions: list[Element], photoshop: bytes, block: bytes, warnings: list[str]
) -> Embedded:
    resources = iim.resources(photoshop, warnings)
    block = block or resources.get(_IIM_RESOURCE, b"")
    digest = resources.get(_DIGEST_RESOURCE, b"")
    # A TIFF pads the block to four bytes, and programs differ on whether that counts.
    fits = (
        hashlib.md5(one, usedforsecurity=False).digest() for one in (block, block.rstrip(b"\0"))
    )
    return Embedded(descriptions, iim.parse(block, warnings), any(digest) and digest not in fits)


def _jpeg(segments: list[bytes], warnings: list[str]) -> Embedded:
    # Pillow joins neither extended XMP nor Photoshop's resources across segments.
    def after(header: bytes) -> list[bytes]:
        return [segment[len(header) :] for segment in segments if segment.startswith(header)]

    descriptions = [node for packet in after(_JPEG_XMP) for node in _descriptions(packet, warnings)]
    # Parts under another id are left over from an earlier edit.
    for guid in filter(None, xmp.texts(descriptions, "xmpNote:HasExtendedXMP")[:1]):
        # Each part starts with the whole length and its own offset, 4 bytes each.
        parts = sorted(set(after(_JPEG_EXTENDED_XMP + guid.encode())))
        packet = b"".join(part[8:] for part in parts)
        if all(int.from_bytes(part[:4]) == len(packet) for part in parts):
            descriptions += _descriptions(packet, warnings)
        else:
            warnings.append("A part of the extended XMP is lost, so names may be missing.")
    return _assemble(descriptions, b"".join(after(_JPEG_RESOURCES)), b"", warnings)


def _png(data: bytes, warnings: list[str]) -> Embedded:
    # An opened image reaches the chunks behind the pixels only by decoding them.
    file = io.BytesIO(data)
    file.seek(8)
    stream = PngImagePlugin.PngStream(file)
    found: dict[str, bytes] = {}
    while file.tell() + 8 <= len(data):
        try:
            kind, start, size = stream.read()
        except SyntaxError:
            break
        if kind == b"IEND":
            break
        if kind in (b"iTXt", b"tEXt", b"zTXt"):
            stream.im_info = {}
            try:
                stream.crc(kind, stream.call(kind, start, size))
                found |= _png_fields(stream.im_info)
            except SyntaxError, OSError, ValueError:
                warnings.append(
                    "A PNG text chunk is damaged or too large, so names may be missing."
                )
        file.seek(start + size + 4)
    block, photoshop = found.get("iptc", b""), found.get("8bim", b"")
    if block.startswith(b"8BIM"):
        block, photoshop = b"", block
    return _assemble(_descriptions(found.get("xmp", b""), warnings), photoshop, block, warnings)


def _png_fields(chunk: dict[Any, Any]) -> dict[str, bytes]:
    if isinstance(chunk.get("xmp"), bytes):
        return {"xmp": chunk["xmp"]}
    if "XML:com.adobe.xmp" in chunk:
        return {"xmp": chunk["XML:com.adobe.xmp"].encode("latin-1")}
    # ImageMagick's form, which GIMP and digiKam copy: an empty line, a name, a length, then hex.
    return {
        name: bytes.fromhex(text.split("\n", 3)[-1])
        for name in ("xmp", "iptc", "8bim")
        if (text := chunk.get(f"Raw profile type {name}"))
    }
