"""Decoding image files in the graph, for a SavedModel, which cannot call Pillow.

It gives the pixels of `tfcap.vision.pixels.load` for JPEG, PNG and WebP, and refuses the rest.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tfcap.export import graph_colours, graph_errors, graph_scans
from tfcap.export import graph_files as files
from tfcap.export.graph_errors import checked
from tfcap.photos import colours, gaps, images
from tfcap.photos.jpeg_scans import HOLE
from tfcap.vision import pixels

# Inflating cannot be bounded, and multiplies a size by up to 1,000. Real profiles take a few kB.
_MAX_PACKED_PROFILE = 2**17
_WEBP_ANIMATED, _WEBP_ALPHA = 0x02, 0x10
_CUT_SHORT = "the image is damaged or cut short; copy it again"


class _Decoded(NamedTuple):
    """Pixels [H, W, 3 or 4] as they are stored, and what the file says of them."""

    image: tf.Tensor
    exif: tf.Tensor
    profile: tf.Tensor
    grey: tf.Tensor


def load_each(
    encoded: tf.Tensor, sizes: Sequence[int], least: int = 0
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """From files [B] to uint8 [B, S, S, 3] for each size S, and each file's error or "".

    A JPEG is decoded as for the first size, but with `least` pixels a side if that is more. A
    file with an error is black.
    """
    least = max(least, pixels.DECODE_MARGIN * sizes[0])

    def one(data: tf.Tensor) -> list[tf.Tensor]:
        image = _load(data, least)
        return [tf.ensure_shape(pixels.resize(image, s), (s, s, 3)) for s in sizes]

    return graph_errors.each(one, encoded, _CUT_SHORT)


def _load(data: tf.Tensor, least: int) -> tf.Tensor:
    data = checked(
        data, files.size(data) <= images.MAX_BYTES, f"the file is {images.TOO_MANY_BYTES}"
    )
    formats = [
        (files.has(data, 0, b"\xff\xd8\xff"), lambda: _jpeg(data, least)),
        (files.has(data, 0, b"\x89PNG"), lambda: _png(data)),
    ]
    found = tf.case(formats, default=lambda: _webp(data))
    return _upright(_srgb(found), files.orientation(found.exif))


def _within_limits(data: tf.Tensor, sides: tf.Tensor) -> tf.Tensor:
    sides = tf.cast(sides, tf.int64)
    fits = (tf.reduce_max(sides) <= images.MAX_SIDE) & (tf.reduce_prod(sides) <= images.MAX_PIXELS)
    return checked(data, fits, f"it is {images.TOO_MANY_PIXELS}")


def _jpeg(data: tf.Tensor, size: int) -> _Decoded:
    parts = files.jpeg_parts(data)
    data = checked(data, parts.holds(b"\xda"), _CUT_SHORT)
    shape, profile = tf.io.extract_jpeg_shape(data), files.jpeg_profile(parts)
    # Without Adobe's marker, TensorFlow takes the inks for the negative of what Pillow does.
    plain = (tf.size(parts.all(b"\xee", b"Adobe")) > 0) & ~files.has(profile, 16, b"CMYK")
    message = "it is in CMYK, with a colour profile or not in Adobe's form; convert it to sRGB"
    data = checked(_within_limits(data, shape[:2]), (shape[2] < 4) | plain, message)
    data = graph_scans.whole(parts._replace(data=data), shape[2])
    data = checked(data, data != b"", _CUT_SHORT)
    decode = functools.partial(tf.io.decode_jpeg, data, 3, dct_method="INTEGER_ACCURATE")
    halvings = tf.reduce_sum(tf.cast(tf.reduce_min(shape[:2]) // size >= [2, 4, 8], tf.int32))
    image = tf.switch_case(halvings, [functools.partial(decode, ratio=2**n) for n in range(4)])
    profile = tf.where(shape[2] < 4, profile, b"")
    return _Decoded(image, files.jpeg_exif(parts), profile, shape[2] == 1)


def _png(data: tf.Tensor) -> _Decoded:
    parts = files.png_parts(data)
    header = files.octets(parts.first(b"IHDR"), 10)
    depth, kind, has_key = header[8], header[9], parts.holds(b"tRNS")
    data = _within_limits(data, files.joined(tf.reshape(header[:8], (2, 4))))
    # libpng would refuse a sound picture for its text, or for a missing end.
    kept = files.among(parts.kinds, gaps.PNG_PIXELS)
    chunks = files.cut(data, parts.starts[kept] - 8, (parts.ends - parts.starts)[kept] + 12)
    data = files.cut(data, 0, 8) + tf.strings.reduce_join(chunks) + gaps.PNG_END
    message = "it is a 16-bit PNG with a transparent colour; save it with an alpha channel"
    data = checked(data, ~(has_key & (depth == 16) & (kind == 2)), message)
    # Asked for an alpha channel that a PNG of under 8 bits lacks, TensorFlow makes it transparent.
    decode = functools.partial(tf.io.decode_png, data)
    image = tf.cond(files.among(kind, (4, 6)) | has_key, lambda: decode(4), lambda: decode(3))

    def inflate() -> tf.Tensor:
        chunk = parts.first(b"iCCP")
        message = "its colour profile is too large; convert it to sRGB"
        chunk = checked(chunk, files.size(chunk) <= _MAX_PACKED_PROFILE, message)
        name = tf.argmax(files.octets(chunk, 80) == 0)
        return tf.io.decode_compressed(files.cut(chunk, name + 2, _MAX_PACKED_PROFILE), "ZLIB")

    profile = tf.cond(parts.holds(b"iCCP"), inflate, lambda: tf.constant(b""))
    return _Decoded(image, parts.first(b"eXIf"), profile, files.among(kind, (0, 4)))


def _webp(data: tf.Tensor) -> _Decoded:
    # TensorFlow also reads GIF and BMP, but loses their transparency and palettes.
    message = "it is not JPEG, PNG or WebP; convert it to JPEG or PNG"
    data = checked(data, files.has(data, 0, b"RIFF") & files.has(data, 8, b"WEBP"), message)
    whole = files.number(data, 4, 4, little=True) + 8 <= files.size(data)
    data = _within_limits(checked(data, whole, _CUT_SHORT), _webp_sides(data))
    parts = files.webp_parts(data)
    flags = files.number(data, 20, 1)
    animated = files.has(data, 12, b"VP8X") & (tf.bitwise.bitwise_and(flags, _WEBP_ANIMATED) > 0)
    still = tf.cond(animated, lambda: _first_frame(parts, flags), lambda: data)
    frame = tf.cond(animated, lambda: files.webp_parts(parts.first(b"ANMF"), 16), lambda: parts)
    still = checked(still, ~_has_gaps(frame), _CUT_SHORT)
    image = tf.raw_ops.DecodeWebP(contents=still)[0]
    return _Decoded(image, parts.first(b"EXIF"), parts.first(b"ICCP"), tf.constant(False))


def _has_gaps(frame: files.Parts) -> tf.Tensor:
    """As `tfcap.photos.gaps` finds them."""
    kind = tf.where(frame.holds(b"VP8L"), b"VP8L", b"VP8 ")
    coded = frame.first(b"VP8 ") + frame.first(b"VP8L")

    def decode(stream: tf.Tensor) -> tf.Tensor:
        file = files.riff_chunk(b"RIFF", b"WEBP" + files.riff_chunk(kind, stream))
        return tf.raw_ops.DecodeWebP(contents=file)

    def ends_early() -> tf.Tensor:
        other = files.cut(coded, 0, files.size(coded) - gaps.WEBP_TAIL) + gaps.WEBP_FILLER
        return tf.reduce_all(decode(coded) == decode(other))

    zeros = files.holds(coded, HOLE) | files.ends_with(coded, gaps.UNFILLED)
    return tf.cond(zeros, ends_early, lambda: coded == b"")


def _webp_sides(data: tf.Tensor) -> tf.Tensor:
    def sides(start: int, length: int, bits: int) -> tf.Tensor:
        both = files.number(data, start, length, little=True)
        return tf.stack([both, both // 2**bits]) % 2**bits

    lossless, extended, lossy = sides(21, 4, 14) + 1, sides(24, 6, 24) + 1, sides(26, 4, 16) % 2**14
    simple = tf.where(files.has(data, 12, b"VP8L"), lossless, lossy)
    return tf.where(files.has(data, 12, b"VP8X"), extended, simple)


def _first_frame(parts: files.Parts, flags: tf.Tensor) -> tf.Tensor:
    """Cuts an animation after its first frame, since TensorFlow would hold all of them."""
    data = checked(parts.data, parts.holds(b"ANMF"), _CUT_SHORT)
    end = tf.concat([parts.ends[parts.kinds == b"ANMF"], [0]], 0)[0]
    end += end % 2
    # TensorFlow 2.21 writes four channels of any animation. Unless the file declares alpha, it
    # has made room for three, and the process dies of a corrupt heap.
    flags = files.spelt(tf.bitwise.bitwise_or(flags, _WEBP_ALPHA))
    return files.riff_chunk(b"RIFF", files.cut(data, 8, 12) + flags + files.cut(data, 21, end - 21))


def _srgb(found: _Decoded) -> tf.Tensor:
    image = tf.ensure_shape(found.image, (None, None, None))
    height, width, channels = tf.unstack(tf.shape(image))
    correction = graph_colours.read(found.profile, found.grey)
    backdrop = tf.cond(channels == 4, lambda: _backdrop(image), lambda: tf.constant(colours.WHITE))

    def convert(rows: slice) -> tf.Tensor:
        strip = image[rows]
        colour = graph_colours.apply(correction, tf.ensure_shape(strip[..., :3], (None, None, 3)))
        return tf.cond(
            channels == 4, lambda: _laid_on(backdrop, colour, strip[..., 3:]), lambda: colour
        )

    work = correction.needed | (channels == 4)
    result = tf.cond(work, lambda: pixels.in_strips(convert, height, width), lambda: image)
    return tf.ensure_shape(result, (None, None, 3))


def _backdrop(image: tf.Tensor) -> tf.Tensor:
    step = -(-tf.reduce_max(tf.shape(image)[:2]) // colours.GRID_SIDE)
    grid = tf.cast(image[::step, ::step], tf.int32)
    light = colours.vanishes_on_white(grid, tf.reduce_max(grid[..., 3]), tf.math.count_nonzero)
    return tf.where(light, colours.DARK, colours.WHITE)


def _laid_on(backdrop: tf.Tensor, colour: tf.Tensor, alpha: tf.Tensor) -> tf.Tensor:
    colour, alpha = tf.cast(colour, tf.int32), tf.cast(alpha, tf.int32)
    return tf.cast((colour * alpha + backdrop * (255 - alpha) + 127) // 255, tf.uint8)


def _upright(image: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    among = functools.partial(files.among, orientation)
    turned = tf.cond(among((5, 6, 7, 8)), lambda: tf.transpose(image, (1, 0, 2)), lambda: image)
    return tf.reverse(turned, tf.where([among((3, 4, 7, 8)), among((2, 3, 6, 7))])[:, 0])
