"""Products of bytes, with a scale for each row and for each of the kernel's outputs.

A row's result therefore does not depend on the rows beside it.

Shapes: R rows, I inputs, O outputs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfcap.compute import arithmetic
from tfcap.layers import onednn

MIDDLE = 128
_OUTPUTS_AT_ONCE = 64


class Rows(NamedTuple):
    """uint8 [R, I], with each row's step and the byte that stands for its 0, [R, 1]."""

    codes: tf.Tensor
    units: tf.Tensor
    zeros: tf.Tensor

    @classmethod
    def of(cls, rows: tf.Tensor, least: float | None = None) -> Rows:
        """Spreads each row over the bytes: evenly about 0, or else from a known `least` up."""
        most = tf.maximum(tf.reduce_max(rows if least else tf.abs(rows), 1, keepdims=True), 1e-12)
        units = (most - (least or -most)) / 254
        zeros = tf.math.ceil(-least / units) if least else tf.zeros_like(units) + MIDDLE
        return cls(tf.cast(rows * (1 / units) + (zeros + 0.5), tf.uint8), units, zeros)


class Kernel(NamedTuple):
    """int8 [O, I], with each output's step and the sum of its rounded values, float32 [O]."""

    codes: tf.Tensor
    units: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(
        cls, weight: np.ndarray, turned: Callable[[np.ndarray], np.ndarray] = lambda part: part
    ) -> Kernel:
        """Rounds `turned(weight)`, [O, I], in parts that stay in the processor's cache."""
        # Without VNNI, two products are added in 16 bits, which 2 * 255 * 64 just fits.
        top = 127 if arithmetic.has_vnni() else 64
        codes = np.empty(weight.shape, np.int8)
        units, sums = np.empty((2, len(weight)), np.float32)
        for start in range(0, len(weight), _OUTPUTS_AT_ONCE):
            at = slice(start, start + _OUTPUTS_AT_ONCE)
            part = turned(weight[at].astype(np.float32))
            units[at] = np.maximum(np.abs(part).max(1), 1e-12) / top
            part *= 1 / units[at, None]
            codes[at] = np.rint(part, out=part)
            sums[at] = part.sum(1) * units[at]
        return cls(tf.constant(codes), units, sums)

    def times(self, codes: tf.Tensor, zero: int, dtype: tf.DType) -> tf.Tensor:
        """Returns `codes - zero` times the kernel, which is exact until `dtype`."""
        return onednn.dense_of_bytes(codes, self.codes, self.units, -zero * self.sums, dtype)


def product(rows: tf.Tensor, kernel: Kernel) -> tf.Tensor:
    """[R, I] to [R, O], in the dtype of `rows`."""
    rounded = Rows.of(tf.cast(rows, tf.float32))
    return kernel.times(rounded.codes, MIDDLE, rows.dtype) * tf.cast(rounded.units, rows.dtype)
