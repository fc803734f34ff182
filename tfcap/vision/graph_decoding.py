"""Decoding image files in the graph, for a SavedModel, which cannot call Pillow.

It gives the pixels of `tfcap.vision.pixels.load` for JPEG, PNG and WebP, and refuses the rest.
"""

import functools

import tensorflow as tf

from tfcap.vision import pixels

_ORIENTATION_TAG = 0x0112
# What stands before the EXIF block in JPEG, PNG and WebP, and how many bytes lie between.
_EXIF_MARKERS = ((b"Exif\0\0", 0), (b"eXIf", 0), (b"EXIF", 4))


def load(files: tf.Tensor, size: int) -> tf.Tensor:
    """From encoded files [B] to uint8 [B, size, size, 3]."""

    def one(data: tf.Tensor) -> tf.Tensor:
        formats = [
            (_starts_with(data, b"\xff\xd8\xff"), lambda: _jpeg(data, pixels.DECODE_MARGIN * size)),
            (_starts_with(data, b"\x89PNG"), lambda: _png(data)),
        ]
        image = tf.case(formats, default=lambda: _webp(data))
        return pixels.resize(_upright(image, _orientation(data)), size)

    signature = tf.TensorSpec((size, size, 3), tf.uint8)
    return tf.map_fn(one, files, fn_output_signature=signature)


def _starts_with(data: tf.Tensor, prefix: bytes) -> tf.Tensor:
    return tf.strings.substr(data, 0, len(prefix)) == prefix


def _jpeg(data: tf.Tensor, size: int) -> tf.Tensor:
    spare = tf.reduce_min(tf.io.extract_jpeg_shape(data)[:2]) // size
    decode = functools.partial(tf.io.decode_jpeg, data, 3, dct_method="INTEGER_ACCURATE")
    halvings = tf.reduce_sum(tf.cast(spare >= [2, 4, 8], tf.int32))
    return tf.switch_case(halvings, [functools.partial(decode, ratio=2**n) for n in range(4)])


def _png(data: tf.Tensor) -> tf.Tensor:
    # Asked for an alpha channel that a PNG of under 8 bits lacks, TensorFlow makes it transparent.
    chunks = tf.strings.split(data, b"IDAT", maxsplit=1)[0]
    has_alpha = tf.reduce_any(tf.strings.substr(data + b" " * 25, 25, 1) == [b"\4", b"\6"])
    has_key = tf.size(tf.strings.split(chunks, b"tRNS")) > 1
    decode = functools.partial(tf.io.decode_png, data)
    return tf.cond(has_alpha | has_key, lambda: _on_white(decode(4)), lambda: decode(3))


def _webp(data: tf.Tensor) -> tf.Tensor:
    # TensorFlow also reads GIF and BMP, but loses their transparency and palettes.
    known = tf.strings.substr(data + b" " * 12, 8, 4) == b"WEBP"
    message = "An image is not JPEG, PNG or WebP. Convert it to JPEG or PNG."
    with tf.control_dependencies([tf.debugging.Assert(known, [message])]):
        image = tf.io.decode_image(data, expand_animations=False)
    rgba = tf.pad(image, [[0, 0], [0, 0], [0, 4 - tf.shape(image)[2]]], constant_values=255)
    return _on_white(tf.ensure_shape(rgba, (None, None, 4)))


def _on_white(image: tf.Tensor) -> tf.Tensor:
    colour, alpha = tf.split(tf.cast(image, tf.int32), [3, 1], axis=-1)
    return tf.cast((colour * alpha + 255 * (255 - alpha) + 127) // 255, tf.uint8)


def _orientation(data: tf.Tensor) -> tf.Tensor:
    """Returns EXIF's orientation, or 0 without one. TensorFlow's decoders ignore it."""
    blocks = []
    for marker, gap in _EXIF_MARKERS:
        # Padding keeps `substr` within a part that the file's end cuts short.
        parts = tf.strings.split(data, marker)[1:] + b"\0" * gap
        blocks.append(tf.strings.substr(parts, gap, 2**16))
    candidates = tf.concat(blocks, 0)
    found = candidates[_starts_with(candidates, b"II*\0") | _starts_with(candidates, b"MM\0*")]
    block = tf.concat([found, [b""]], 0)[0]
    raw = tf.cast(tf.io.decode_raw(block, tf.uint8, fixed_length=2**16), tf.int64)

    def number(offsets: tf.Tensor, length: int) -> tf.Tensor:
        places = 256 ** tf.range(length, dtype=tf.int64)
        places = tf.where(_starts_with(block, b"II"), places, places[::-1])
        indices = tf.minimum(offsets[..., None] + tf.range(length, dtype=tf.int64), 2**16 - 1)
        return tf.reduce_sum(tf.gather(raw, indices) * places, -1)

    directory = number(tf.constant(4, tf.int64), 4)
    entries = directory + 2 + 12 * tf.range(number(directory, 2))
    is_long = number(entries + 2, 2) == 4
    values = tf.where(is_long, number(entries + 8, 4), number(entries + 8, 2))
    return tf.concat([values[number(entries, 2) == _ORIENTATION_TAG], [0]], 0)[0]


def _upright(image: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    def among(*values: int) -> tf.Tensor:
        return tf.reduce_any(orientation == values)

    turned = tf.cond(among(5, 6, 7, 8), lambda: tf.transpose(image, (1, 0, 2)), lambda: image)
    return tf.reverse(turned, tf.where([among(3, 4, 7, 8), among(2, 3, 6, 7)])[:, 0])
