"""What JPEG, PNG and WebP files say beside their pixels, read with TensorFlow's string ops."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

_EXIF = b"Exif\0\0"
_JPEG_PROFILE = b"ICC_PROFILE\0"
_ORIENTATION_TAG = 0x0112
_SHORTS, _LONGS = (3, 8), (4, 9)


class Parts(NamedTuple):
    """A file's segments or chunks: the kind of each, and where its content starts and ends."""

    data: tf.Tensor
    kinds: tf.Tensor
    starts: tf.Tensor
    ends: tf.Tensor

    def all(self, kind: bytes, prefix: bytes = b"") -> tf.Tensor:
        """Returns the contents [N] of the parts of a kind that start with `prefix`, without it."""
        chosen = (self.kinds == kind) & has(self.data, self.starts, prefix)
        starts = tf.boolean_mask(self.starts, chosen) + len(prefix)
        return cut(self.data, starts, tf.boolean_mask(self.ends, chosen) - starts)

    def first(self, kind: bytes) -> tf.Tensor:
        return tf.concat([self.all(kind), [b""]], 0)[0]

    def holds(self, kind: bytes) -> tf.Tensor:
        return tf.reduce_any(self.kinds == kind)


def cut(data: tf.Tensor, starts: tf.Tensor | int, lengths: tf.Tensor | int) -> tf.Tensor:
    """Slices one string at any number of places. As in Python, the end cuts a slice short."""
    starts = tf.minimum(tf.cast(starts, tf.int64), size(data))
    lengths = tf.maximum(tf.cast(lengths, tf.int64), tf.zeros_like(starts))
    # `substr` would copy the whole string once for each of several places.
    if starts.shape.rank == 0:
        return tf.strings.substr(data, starts, lengths)
    return tf.map_fn(
        lambda place: tf.strings.substr(data, *place),
        (starts, lengths),
        fn_output_signature=tf.string,
    )


def size(data: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.strings.length(data), tf.int64)


def has(data: tf.Tensor, start: tf.Tensor | int, expected: bytes) -> tf.Tensor:
    return cut(data, start, len(expected)) == expected if expected else tf.constant(True)


def holds(data: tf.Tensor, wanted: bytes) -> tf.Tensor:
    return tf.size(tf.strings.split(data, wanted, maxsplit=1)) > 1


def ends_with(data: tf.Tensor, expected: bytes) -> tf.Tensor:
    return has(data, tf.maximum(size(data) - len(expected), 0), expected)


def among(value: tf.Tensor, choices: Sequence[bytes | int]) -> tf.Tensor:
    return tf.reduce_any(value[..., None] == list(choices), -1)


def octets(data: tf.Tensor, length: int) -> tf.Tensor:
    """Returns the first `length` bytes of each string as numbers, padded with zeros."""
    return tf.cast(tf.io.decode_raw(data, tf.uint8, fixed_length=length), tf.int64)


def joined(digits: tf.Tensor, little: tf.Tensor | bool = False) -> tf.Tensor:
    """From bytes [..., N] to the unsigned integers that they spell."""
    places = 256 ** np.arange(digits.shape[-1], dtype=np.int64)
    return tf.reduce_sum(digits * tf.where(little, places, places[::-1]), -1)


def number(data: tf.Tensor, start: tf.Tensor | int, length: int, little: bool = False) -> tf.Tensor:
    return joined(octets(cut(data, start, length), length), little)


def riff_chunk(kind: tf.Tensor | bytes, body: tf.Tensor) -> tf.Tensor:
    length = tf.strings.reduce_join(spelt(size(body) // [256**n for n in range(4)] % 256))
    return kind + length + body + cut(b"\0", 0, size(body) % 2)


def spelt(values: tf.Tensor) -> tf.Tensor:
    """From numbers to strings of one byte."""
    return tf.gather([bytes([n]) for n in range(256)], values)


def table(data: tf.Tensor, start: tf.Tensor | int, rows: tf.Tensor, width: int) -> tf.Tensor:
    """Returns the bytes [N, width] of as many of `rows` records as the data holds whole."""
    rows = tf.clip_by_value((size(data) - start) // width, 0, rows)
    flat = tf.io.decode_raw(cut(data, start, rows * width), tf.uint8)
    return tf.cast(tf.reshape(flat, (rows, width)), tf.int64)


def jpeg_parts(data: tf.Tensor) -> Parts:
    def read(at: tf.Tensor) -> tuple[tf.Tensor, ...]:
        head = octets(cut(data, at, 4), 4)
        # Decoders step over padding and stray bytes between segments.
        real = (head[0] == 0xFF) & (head[1] >= 0xC0) & (head[1] < 0xFF)
        end = tf.where(real, at + 2 + joined(head[2:]), at + 1)
        return tf.where(real, cut(data, at + 1, 1), b""), at + 4, end, end

    return _walk(data, 2, read, last=[b"\xda"])


def png_parts(data: tf.Tensor) -> Parts:
    def read(at: tf.Tensor) -> tuple[tf.Tensor, ...]:
        end = at + 8 + number(data, at, 4)
        return cut(data, at + 4, 4), at + 8, end, end + 4

    # Only the first frame counts. Zeros are a download's unfilled end.
    return _walk(data, 8, read, last=[b"IEND", b"fdAT", b"\0\0\0\0"])


def webp_parts(data: tf.Tensor, first: int = 12) -> Parts:
    def read(at: tf.Tensor) -> tuple[tf.Tensor, ...]:
        end = at + 8 + number(data, at + 4, 4, little=True)
        return cut(data, at, 4), at + 8, end, end + end % 2

    return _walk(data, first, read, last=[b"\0\0\0\0"])


def _walk(
    data: tf.Tensor, first: int, read: Callable[[tf.Tensor], Sequence[tf.Tensor]], last: list[bytes]
) -> Parts:
    """`read` gives the kind, start and end of the part at a place, and the place of the next."""

    def step(at: tf.Tensor, found: list[tf.TensorArray]) -> tuple[tf.Tensor, list[tf.TensorArray]]:
        *part, following = read(at)
        found = [one.write(one.size(), value) for one, value in zip(found, part, strict=True)]
        return tf.where(among(part[0], last), size(data), following), found

    empty = [
        tf.TensorArray(dtype, 0, dynamic_size=True, element_shape=())
        for dtype in (tf.string, tf.int64, tf.int64)
    ]
    start = tf.constant(first, tf.int64)
    _, found = tf.while_loop(lambda at, _: at < size(data), step, (start, empty))
    return Parts(data, *(one.stack() for one in found))


def jpeg_exif(parts: Parts) -> tf.Tensor:
    return tf.strings.reduce_join(parts.all(b"\xe1", _EXIF))


def jpeg_profile(parts: Parts) -> tf.Tensor:
    """Joins the profile's pieces. Each starts with its number and their count."""
    pieces = parts.all(b"\xe2", _JPEG_PROFILE)
    pieces = tf.concat([pieces, [b"\0\0"]], 0)  # `decode_raw` needs at least one.
    pieces = tf.gather(pieces, tf.argsort(octets(pieces, 1)[:, 0]))
    return tf.strings.reduce_join(tf.strings.substr(pieces, 2, -1))


def orientation(exif: tf.Tensor) -> tf.Tensor:
    """Returns an EXIF block's orientation, or 0 without one. TensorFlow's decoders ignore it."""
    block = tf.where(has(exif, 0, _EXIF), cut(exif, len(_EXIF), size(exif)), exif)
    little = has(block, 0, b"II*\0")
    directory = joined(octets(block, 8)[4:], little)
    count = joined(octets(cut(block, directory, 2), 2), little)
    known = tf.cast(little | has(block, 0, b"MM\0*"), tf.int64)
    entries = table(block, directory + 2, count * known, 12)
    tags, types, shorts = (joined(entries[:, at : at + 2], little) for at in (0, 2, 8))
    values = tf.where(among(types, _LONGS), joined(entries[:, 8:], little), shorts)
    chosen = (tags == _ORIENTATION_TAG) & among(types, _SHORTS + _LONGS)
    return tf.concat([[0], values[chosen]], 0)[-1]
