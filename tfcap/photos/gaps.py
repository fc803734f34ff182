"""Finding lost image data that decoders would fill in silently.

A download that broke off leaves zeros, at the file's end or in its middle, and these decode as an
invented scene. Only the coded pixels are searched, since metadata is often padded with zeros.
"""

import io
import zlib
from collections.abc import Iterator

import numpy as np
from PIL import ImageFile, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from tfcap.photos import jpeg_scans
from tfcap.photos.image_formats import open_image
from tfcap.photos.jpeg_scans import HOLE

PNG_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
# In place of a WebP's last bytes, these change its last pixels. The zeros keep it from running out.
WEBP_TAIL, WEBP_FILLER = 32, bytes(range(255, 0, -7)) + bytes(2**16)
# At the very end of coded pixels, even this shorter run of zeros means a loss.
UNFILLED = bytes(32)

_PNG_KEPT = (*PNG_PIXELS, b"iCCP", b"eXIf")
_UNCOMPRESSED, _JPEG, _DEFLATE = 1, 7, (8, 32946)


def bare_png(data: bytes) -> bytes:
    """Leaves out text and damaged extras, for which Pillow would refuse a sound picture.

    The pixels end at a chunk that zeros have spoilt, since Pillow does not check their sums.
    """
    view, at, kept = memoryview(data), 8, [data[:8]]
    while (kind := data[at + 4 : at + 8]).isalpha() and kind not in (b"IEND", b"fdAT"):
        end = at + 12 + int.from_bytes(data[at : at + 4])
        if kind in _PNG_KEPT:
            sound = zlib.crc32(view[at + 4 : end - 4]).to_bytes(4) == data[end - 4 : end]
            if not sound and kind == b"IDAT" and data.find(UNFILLED, at, end) >= 0:
                break
            if sound or kind in PNG_PIXELS:
                kept.append(data[at:end])
        at = end
    return b"".join([*kept, PNG_END if at <= len(data) else b""])


def has_gaps(data: bytes, image: ImageFile.ImageFile) -> bool:
    """Looks at an opened image that is neither JPEG nor PNG."""
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return HOLE in data and _tiff_has_gaps(data, image)
    if image.format == "BMP":
        codec, _, start, args = image.tile[0]
        if codec == "raw" and isinstance(args, tuple):
            return _breaks_off(data[start : start + args[1] * image.height], args[1])
        return HOLE in data[start : start + (int.from_bytes(data[34:38], "little") or len(data))]
    if image.format == "GIF":
        at = image.tile[0].offset
        while at < len(data) and data[at]:  # Each block starts with its length.
            at += 1 + data[at]
        return data.startswith(bytes(8), at)
    if image.format == "WEBP":
        return _webp_has_gaps(data)
    # Phones store tiles, and libheif leaves out those that lie past the file's end.
    return any(end > len(data) or _has_zeros(data[start:end]) for start, end in _heif_spans(data))


def _has_zeros(coded: bytes) -> bool:
    return HOLE in coded or coded.endswith(UNFILLED)


def _breaks_off(data: bytes, stride: int) -> bool:
    """Uncompressed zeros are black. They are a loss where a photo stops in the middle of a row."""
    rows = np.frombuffer(data, np.uint8, len(data) // stride * stride).reshape(-1, stride)
    lit = rows.max(1) > 0
    for row in np.flatnonzero(lit[:-2] & lit[1:-1] & ~lit[2:]) + 1:
        stop = np.flatnonzero(rows[row])[-1] + 1
        # Rows are padded by up to three bytes.
        sides = rows[row : row + 1, :stop], rows[max(row - 4, 0) : row, stop:-3]
        if all(one.shape[1] >= 8 and (one > 0).mean() > 0.9 and one.mean() > 16 for one in sides):
            return True
    return False


def _tiff_has_gaps(data: bytes, image: TiffImagePlugin.TiffImageFile) -> bool:
    tags = image.tag_v2
    starts = tags.get(Tag.TileOffsets) or tags.get(Tag.StripOffsets, ())
    lengths = tags.get(Tag.TileByteCounts) or tags.get(Tag.StripByteCounts, ())
    strips = (data[at : at + length] for at, length in zip(starts, lengths, strict=False))
    compression = tags.get(Tag.Compression, _UNCOMPRESSED)
    if compression == _UNCOMPRESSED:
        samples = tags.get(Tag.SamplesPerPixel, 1) if tags.get(Tag.PlanarConfiguration) != 2 else 1
        bits = samples * tags.get(Tag.BitsPerSample, (1,))[0]
        width = tags.get(Tag.TileWidth) or tags[Tag.ImageWidth]
        return _breaks_off(b"".join(strips), (width * bits + 7) // 8)
    doubtful = (strip for strip in strips if HOLE in strip)
    if compression == _JPEG:
        tables = tags.get(Tag.JPEGTables, b"\xff\xd8\xff\xd9")[:-2]
        return not all(jpeg_scans.whole(tables + strip[2:]) for strip in doubtful)
    if compression in _DEFLATE:
        return not all(map(_inflates, doubtful))
    return any(doubtful)


def _inflates(strip: bytes) -> bool:
    """libtiff stops when it has enough pixels, and so never meets the checksum."""
    inflater = zlib.decompressobj()
    for at in range(0, len(strip), 2**14):
        inflater.decompress(strip[at : at + 2**14])
    return inflater.eof


def _webp_has_gaps(data: bytes) -> bool:
    """Looks at the first frame's coded colours."""
    at = 12
    while (kind := data[at : at + 4]).strip(b"\0"):
        end = at + 8 + int.from_bytes(data[at + 4 : at + 8], "little")
        if kind in (b"VP8 ", b"VP8L"):
            coded = data[at + 8 : end]
            return _has_zeros(coded) and _ends_early(kind, coded)
        at = at + 24 if kind == b"ANMF" else end + end % 2  # A frame holds chunks of its own.
    return True


def _ends_early(kind: bytes, coded: bytes) -> bool:
    """A WebP may spell flat areas as zeros. After a hole, its pixels end too early or too late."""

    def pixels(stream: bytes) -> bytes:
        return open_image(_chunk(b"RIFF", b"WEBP" + _chunk(kind, stream))).tobytes()

    try:
        return pixels(coded) == pixels(coded[:-WEBP_TAIL] + WEBP_FILLER)
    except OSError:  # Either the filler was read, or decoding will fail anyway.
        return False


def _chunk(kind: bytes, body: bytes) -> bytes:
    return kind + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2)


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while at + 8 <= len(data):
        size, header = int.from_bytes(data[at : at + 4]), 8
        if size == 1:  # The size follows, in 64 bits.
            size, header = int.from_bytes(data[at + 8 : at + 16]), 16
        if size < header:
            return
        yield data[at + 4 : at + 8], data[at + header : at + size]
        at += size


def _heif_spans(data: bytes) -> Iterator[tuple[int, int]]:
    """Yields where the coded items of a HEIC or AVIF lie, which share a box with its metadata."""
    meta = next((body for kind, body in _boxes(data) if kind == b"meta"), b"")
    boxes = dict(_boxes(meta[4:]))
    if not {b"iinf", b"iloc"} <= boxes.keys():
        return
    coded = set()
    for _, entry in _boxes(boxes[b"iinf"][8 if boxes[b"iinf"][0] else 6 :]):
        end = 8 if entry[0] > 2 else 6
        if entry[end + 2 : end + 6] in (b"hvc1", b"av01"):
            coded.add(int.from_bytes(entry[4:end]))
    file = io.BytesIO(boxes[b"iloc"])

    def number(size: int) -> int:
        return int.from_bytes(file.read(size))

    version = number(4) >> 24
    offset_size, length_size, base_size, index_size = *divmod(number(1), 16), *divmod(number(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(min(number(id_size), len(meta))):
        item, method = number(id_size), number(2) if version else 0
        _, base = number(2), number(base_size)
        for _ in range(number(2)):
            number(index_size if version else 0)
            start, length = base + number(offset_size), number(length_size)
            if item in coded and not method:
                yield start, start + length
