"""Colour profiles of curves and a matrix, such as Display P3 and Adobe RGB, in the graph.

The sums are Little CMS's, in fixed point, so that the pixels are those of `readers.colours`.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfcap.export import graph_files as files
from tfcap.export.graph_errors import checked
from tfcap.photos import colours

_ONE = 2**14
_TABLES = (b"A2B0", b"A2B1", b"D2B0", b"D2B1")
_PRIMARIES = (colours.SRGB.red_colorant, colours.SRGB.green_colorant, colours.SRGB.blue_colorant)
_FROM_XYZ = np.linalg.inv(np.transpose([primary[0] for primary in _PRIMARIES if primary]))
_LINEAR = np.arange(_ONE + 1) / _ONE
_SRGB = np.where(_LINEAR <= 0.0031308, 12.92 * _LINEAR, 1.055 * _LINEAR ** (1 / 2.4) - 0.055)
_LEVELS = np.round(np.round(_SRGB * 65535) / 257).astype(np.uint8)


class Correction(NamedTuple):
    """Whether to apply it; each channel's linear light [3, 256]; and the matrix to sRGB's."""

    needed: tf.Tensor
    curves: tf.Tensor
    matrix: tf.Tensor


def read(profile: tf.Tensor, grey: tf.Tensor) -> Correction:
    """A profile that is missing, damaged or for other pixels is not needed."""
    fits = files.has(profile, 36, b"acsp") & (
        files.cut(profile, 16, 4) == tf.where(grey, b"GRAY", b"RGB ")
    )
    nothing = Correction(
        tf.constant(False), tf.zeros((3, 256), tf.int32), tf.eye(3, dtype=tf.int32)
    )
    return tf.cond(fits, lambda: _parse(profile, grey), lambda: nothing)


def apply(correction: Correction, image: tf.Tensor) -> tf.Tensor:
    """From uint8 [H, W, 3] to the same in sRGB."""
    return tf.cond(correction.needed, lambda: _convert(correction, image), lambda: image)


def _convert(correction: Correction, image: tf.Tensor) -> tf.Tensor:
    places = tf.cast(image, tf.int32) + tf.constant([0, 256, 512])
    linear = tf.gather(tf.reshape(correction.curves, [-1]), places)
    mixed = tf.tensordot(linear, tf.transpose(correction.matrix), 1) + _ONE // 2
    return tf.gather(_LEVELS, tf.clip_by_value(mixed // _ONE, 0, _ONE))


def _parse(profile: tf.Tensor, grey: tf.Tensor) -> Correction:
    entries = files.table(profile, 132, files.number(profile, 128, 4), 12)
    names, starts, lengths = (files.joined(entries[:, at : at + 4]) for at in (0, 4, 8))
    whole = starts + lengths <= files.size(profile)

    def tag(name: tf.Tensor) -> tf.Tensor:
        chosen = whole & (names == files.number(name, 0, 4))
        start, length = (tf.concat([one[chosen], [0]], 0)[0] for one in (starts, lengths))
        return files.cut(profile, start, length)

    tables = whole & files.among(names, [int.from_bytes(name) for name in _TABLES])
    simple = ~tf.reduce_any(tables) & files.has(profile, 20, b"XYZ ")
    wanted = tf.where(grey, b"kTRC", [b"rTRC", b"gTRC", b"bTRC"])
    wanted = checked(wanted, simple, "its colour profile is a lookup table; convert it to sRGB")
    tags = tf.map_fn(tag, tf.concat([wanted, [b"rXYZ", b"gXYZ", b"bXYZ"]], 0))
    kinds = tf.strings.substr(tags, 0, 4)
    sound = tf.reduce_all(files.among(kinds[:3], [b"curv", b"para"])) & (
        grey | tf.reduce_all(kinds[3:] == b"XYZ ")
    )
    curves = tf.map_fn(_curve, tags[:3], fn_output_signature=tf.float64)
    curves = (curves - curves[:, :1]) / (1 - curves[:, :1])  # Black stays black.
    primaries = _decimals(tf.reshape(files.octets(tags[3:], 20)[:, 8:], (3, 3, 4)))
    matrix = tf.where(grey, np.eye(3), tf.matmul(_FROM_XYZ, primaries, transpose_b=True))
    curves, matrix = (tf.cast(tf.floor(one * _ONE + 0.5), tf.int32) for one in (curves, matrix))
    found = Correction(sound, tf.ensure_shape(curves, (3, 256)), matrix)
    moved = tf.cast(_convert(found, tf.constant(colours.PROBE)), tf.int32) - colours.PROBE
    return found._replace(needed=sound & (tf.reduce_max(tf.abs(moved)) > colours.SAME_LEVELS))


def _decimals(digits: tf.Tensor) -> tf.Tensor:
    """From bytes [..., 4] to ICC's signed numbers with 16 bits after the point."""
    return tf.cast((files.joined(digits) + 2**31) % 2**32 - 2**31, tf.float64) / 2**16


def _curve(tag: tf.Tensor) -> tf.Tensor:
    """Returns the linear light of each of 256 levels."""
    x = tf.constant(np.arange(256) / 255)

    def formula() -> tf.Tensor:
        # ICC's five forms: x^g; then (ax + b)^g; that plus c; cx below d; and those plus e and f.
        g, a, b, c, d, e, f = tf.unstack(_decimals(tf.reshape(files.octets(tag, 40)[12:], (7, 4))))
        power = tf.maximum(a * x + b, 0) ** g
        forms = [x**g, power, power + c, tf.where(x >= d, power, c * x)]
        forms.append(tf.where(x >= d, power + e, c * x + f))
        return tf.gather(forms, tf.minimum(files.number(tag, 8, 2), 4))

    def sampled() -> tf.Tensor:
        # No samples stand for a straight line, and one is a gamma.
        samples = tf.cast(
            files.joined(files.table(tag, 12, files.number(tag, 8, 4), 2)), tf.float64
        )
        count = tf.size(samples)
        padded = tf.concat([samples, [256, 256]], 0)
        place = x * tf.cast(tf.maximum(count - 1, 0), tf.float64)
        low, high = (tf.gather(padded, tf.cast(place, tf.int32) + n) for n in (0, 1))
        between = tf.floor(low + (high - low) * (place % 1) + 0.5) / 65535
        return tf.where(count > 1, between, x ** (padded[0] / 256))

    return tf.ensure_shape(tf.cond(files.has(tag, 0, b"para"), formula, sampled), [256])
