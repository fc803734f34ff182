"""The small parts of a Transformer. Each works on rows [R, W], in the dtype of its input.

Keras' own layers do the same in ops that are slower on a CPU: oneDNN fuses only a plain matmul,
and most of a small model's step would go on random numbers and on the gradient of the norm.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfcap.compute.arithmetic import Arithmetic
from tfcap.layers import onednn
from tfcap.layers.base import Activation, Layer

_EPSILON = 1e-6
# Low enough for a weight of exactly 0, and finite, so that bfloat16 can add to it.
MASKED = -1e9


class Part(Layer):
    """A layer whose weights exist from the start, and which leaves dtypes to its caller."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, autocast=False)

    def build(self, *_: Any) -> None:
        """There is nothing left to build."""


class Linear(Part):
    def __init__(
        self, inputs: int, outputs: int, name: str, gain: float = 1.0, bias: float = 0.0
    ) -> None:
        super().__init__(name)
        spread = keras.initializers.RandomNormal(stddev=gain * inputs**-0.5)
        self.kernel = self.add_weight((inputs, outputs), spread, name="kernel")
        self.bias = self.add_weight((outputs,), keras.initializers.Constant(bias), name="bias")

    def call(self, rows: tf.Tensor, activation: Activation = None) -> tf.Tensor:
        return self.dense(rows, self.kernel, self.bias, activation)


class Norm(Part):
    def __init__(self, width: int, name: str) -> None:
        super().__init__(name)
        self.scale = self.add_weight((width,), "ones", name="scale")
        self.offset = self.add_weight((width,), "zeros", name="offset")

    def call(self, rows: tf.Tensor) -> tf.Tensor:
        return norm(rows, self.read(self.scale, rows.dtype), self.read(self.offset, rows.dtype))


class Dropout(Part):
    """Draws one byte for each value, so its rate is rounded to 256ths."""

    def __init__(self, rate: float, name: str) -> None:
        super().__init__(name)
        self._dropped = min(round(rate * 256), 255)
        self.seeds = keras.random.SeedGenerator()

    def call(self, values: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not (training and self._dropped):
            return values
        seed, size = tf.cast(self.seeds.next(), tf.int32), tf.size(values)
        words = tf.random.stateless_uniform([size // 4 + 1], seed, None, None, tf.int32)
        draws = tf.reshape(tf.reshape(tf.bitcast(words, tf.uint8), [-1])[:size], tf.shape(values))
        kept = tf.cast(draws >= self._dropped, values.dtype) * (256 / (256 - self._dropped))
        return values * kept


def norm(rows: tf.Tensor, scale: tf.Tensor, offset: tf.Tensor) -> tf.Tensor:
    return tf.nn.bias_add(normalized(rows) * scale, offset)


@tf.custom_gradient
def normalized(rows: tf.Tensor) -> tuple[tf.Tensor, Any]:
    """Gives each row a mean of 0 and a variance of 1, computing in float32."""

    def mean(values: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(values, -1, keepdims=True)

    x = tf.cast(rows, tf.float32)
    x -= mean(x)
    factor = tf.math.rsqrt(mean(tf.square(x)) + _EPSILON)
    x *= factor

    def gradient(upstream: tf.Tensor) -> tf.Tensor:
        dx = tf.cast(upstream, tf.float32)
        return tf.cast((dx - mean(dx) - x * mean(dx * x)) * factor, rows.dtype)

    return tf.cast(x, rows.dtype), gradient


def by_head(padded: tf.Tensor, heads: int) -> tf.Tensor:
    """[G, Q, W] to [G, H, Q, W/H]."""
    groups, length, _ = tf.unstack(tf.shape(padded))
    split = tf.reshape(padded, (groups, length, heads, padded.shape[2] // heads))
    return tf.transpose(split, (0, 2, 1, 3))


def attend_by_head(
    queries: tf.Tensor, keys: tf.Tensor, values: tf.Tensor, bias: tf.Tensor | None, scale: float
) -> tf.Tensor:
    # In this order, oneDNN makes one op of the product, the scale and the bias.
    scores = tf.matmul(queries, keys, transpose_b=True)
    scores = scores if scale == 1 else scores * scale
    return tf.matmul(tf.nn.softmax(scores if bias is None else scores + bias), values)


def attend(
    arithmetic: Arithmetic,
    queries: tf.Tensor,
    keys: tf.Tensor,
    values: tf.Tensor,
    bias: tf.Tensor | None,
) -> tf.Tensor:
    """Queries [G, Q, W] over keys and values [G, H, S, W/H], giving [G, Q, W]."""
    _, heads, _, depth = keys.shape
    kernel = onednn.attend if arithmetic.onednn else attend_by_head
    return join_heads(kernel(by_head(queries, heads), keys, values, bias, depth**-0.5))


def join_heads(split: tf.Tensor) -> tf.Tensor:
    """Undoes `by_head`."""
    groups, _, length, _ = tf.unstack(tf.shape(split))
    joined = tf.transpose(split, (0, 2, 1, 3))
    return tf.reshape(joined, (groups, length, split.shape[1] * split.shape[3]))


def mask_bias(real: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    """From [G, S], whether a key is real, to what `attend` adds to its scores."""
    return tf.cast(tf.where(real, 0.0, MASKED), dtype)[:, None, None]


def sinusoids(positions: tf.Tensor, width: int, dtype: tf.DType) -> tf.Tensor:
    """Returns [..., W]: Tensor2Tensor's signal for each position, sines and then cosines."""
    rates = np.geomspace(1, 1e-4, width // 2, dtype=np.float32)
    angles = tf.range(tf.cast(tf.maximum(tf.reduce_max(positions), 0) + 1, tf.float32))[:, None]
    table = tf.concat([tf.sin(angles * rates), tf.cos(angles * rates)], 1)
    return tf.gather(tf.cast(table, dtype), positions)
