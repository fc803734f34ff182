"""Whether a JPEG's scans hold every pixel, which libjpeg knows but does not tell.

It makes up what is missing, and decodes zeros like any other bytes. So a file in doubt is decoded
twice, with two different ends. `tfcap.export.graph_scans` does the same in the graph.
"""

import re
from typing import BinaryIO, cast

from PIL import Image

from tfcap.photos.image_formats import open_image

START_OF_SCAN, END = b"\xff\xda", b"\xff\xd9"
# Half a disk sector. The refinement bits of a progressive scan come in runs of at most 125 bytes.
HOLE = bytes(256)
# What may follow 0xFF within a scan (stuffing, fill and restarts), and between scans.
WITHIN = bytes([0, 0xFF, *range(0xD0, 0xD8)])
BETWEEN = bytes([0xC4, 0xCC, 0xDA, 0xDB, 0xDD, 0xFE, *range(0xE0, 0xF0)])
# Arbitrary bits around each restart marker. They change pixels only if a scan was unfinished.
FILLER = b"".join(bytes([*range(n, 255), 0xFF, 0xD0 + n]) for n in range(8)) + bytes(range(255))
# The sides of a small frame, and enough zeros to fill it.
PROBE_SIDES, PROBE_SCAN = b"\0\x40\0\x40", bytes(2**13)
# So many of a scan's last bytes hold a whole block at any quality.
TAIL = 240
# What libjpeg shows in place of blocks that a scan lacks.
GREY = 128


def whole(data: bytes) -> bytes | None:
    """Returns the file with an end mark, or None if it is cut short or has a hole of zeros."""
    image = open_image(data)
    file = cast(BinaryIO, image.fp)
    # Opening leaves the file at its first pixels, which is past any thumbnail.
    start = data.rindex(START_OF_SCAN, 0, file.tell())
    progressive, needed = "progressive" in image.info, 64 * len(image.getbands())
    single = _finished(data[start + 2 : file.tell()]) == needed
    marker = re.compile(b"\xff[^%s]" % re.escape(WITHIN if single else WITHIN + BETWEEN))
    found = marker.search(data, start + 2)
    end, marked = (found.start(), found[0] == END) if found else (len(data), False)
    if marked and data.find(HOLE, start, end) < 0:
        return data

    head, body = data[:start], data[start:end]
    flat = _zeros_are_flat(data[: file.tell()], *image.size)
    if not marked or (body.endswith(HOLE) and not flat):
        body = body[: len(body.rstrip(b"\0")) + 2]  # A scan may end in a zero or two of its own.
        ends = (_decode(head + body + more, reduced=not progressive) for more in (b"", FILLER))
        if next(ends) != next(ends):
            return None
    scans = body.split(START_OF_SCAN)[1:]
    # Scans of detail spell flat areas as counts, and never as zeros.
    if sum(map(_finished, scans)) < needed or any(HOLE in one and _band(one)[0] for one in scans):
        return None
    if HOLE in scans[0] and not (flat and _ends_in_time(head, scans[0])):
        return None
    return head + body + END


def _band(scan: bytes) -> bytes:
    """Returns a scan's first and last coefficient, and which of their bits it holds."""
    return scan[: int.from_bytes(scan[:2])][-3:].rjust(3, b"\0")


def _finished(scan: bytes) -> int:
    """Counts the coefficients, over all components, that this scan brings to their last bit."""
    first, last, bits = _band(scan)
    return 0 if bits % 16 else sum(scan[2:3]) * (last - first + 1)


def _zeros_are_flat(header: bytes, width: int, height: int) -> bool:
    """Optimised Huffman tables may spell "the same again" as zeros. Others never do."""
    sides = re.escape(height.to_bytes(2) + width.to_bytes(2))
    small = re.sub(b"(?s)(\xff[\xc0-\xca]\0.\x08)" + sides, lambda m: m[1] + PROBE_SIDES, header)
    return bool(_decode(small + PROBE_SCAN, reduced=False).getcolors(1))


def _ends_in_time(head: bytes, scan: bytes) -> bool:
    """A hole holds more flat blocks than it replaced, or fewer if it swallowed restart markers."""
    data = head + START_OF_SCAN + scan.partition(b"\xff\xc4")[0]  # The next scan's tables follow.
    restarts = re.findall(b"\xff([\xd0-\xd7])", scan)
    if any(one[0] % 8 != n % 8 for n, one in enumerate(restarts)):
        return False
    image, shorter, longer = (
        _decode(one, reduced=True) for one in (data, data[:-TAIL], data + FILLER)
    )
    corner = image.crop((image.width - 1, image.height - 1, *image.size)).tobytes()
    return image == longer and (image != shorter or set(corner) == {GREY})


def _decode(data: bytes, reduced: bool) -> Image.Image:
    image = open_image(data + END)
    if reduced:
        image.draft(None, (1, 1))
    image.load()
    return image
