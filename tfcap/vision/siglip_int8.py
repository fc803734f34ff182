"""SigLIP's image encoder with its large products in int8, for one photo at a time.

Each output of a kernel, and each token at each product, has a scale of its own, so a photo's
features do not depend on its batch. XLA fuses all that lies between two products. Those stretches
are the same in every block, and are compiled once.

Shapes: T tokens, D width, H heads.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tfcap.layers import int8, onednn, parts
from tfcap.layers.int8 import Rows
from tfcap.vision.siglip_encoder import Wiring

# With more, heads attend one at a time, so that their scores stay in the cache.
_MOST_SCORES = 2**20
_LEAST_GELU = -0.171


class _Product(NamedTuple):
    """The sums of a product of bytes, with all that turns them into its value."""

    sums: tf.Tensor
    row_units: tf.Tensor
    row_zeros: tf.Tensor
    column_sums: tf.Tensor
    bias: tf.Tensor

    @classmethod
    def of(cls, values: tf.Tensor) -> _Product:
        row, column = (tf.zeros(shape) for shape in ((values.shape[0], 1), values.shape[1:]))
        return cls(values, row + 1, row, column, column)

    def value(self) -> tf.Tensor:
        sums = tf.cast(self.sums, tf.float32) - self.row_zeros * self.column_sums
        return sums * self.row_units + self.bias


def _fused(function: Callable[..., Any]) -> Callable[..., Any]:
    return tf.function(function, jit_compile=True, autograph=False)


@_fused
def _added_and_normed(x: tf.Tensor, y: _Product, norm: list[tf.Tensor]) -> tuple[tf.Tensor, Rows]:
    x += y.value()
    return x, Rows.of(parts.norm(x, *norm))


@_fused
def _by_head(y: _Product, heads: int) -> list[tf.Tensor]:
    queries, *memory = tf.split(y.value()[None], 3, 2)
    queries *= (queries.shape[2] // heads) ** -0.5
    return [parts.by_head(tf.cast(one, y.sums.dtype), heads) for one in (queries, *memory)]


@_fused
def _joined(attended: tf.Tensor) -> Rows:
    return Rows.of(tf.cast(parts.join_heads(attended)[0], tf.float32))


@_fused
def _activated(y: _Product) -> Rows:
    return Rows.of(tf.nn.gelu(y.value(), approximate=True), _LEAST_GELU)


def _attended(*inputs: tf.Tensor) -> tf.Tensor:
    """From queries, keys and values [1, H, T, D/H]."""
    _, heads, tokens, _ = inputs[0].shape
    groups = 1 if heads * tokens**2 <= _MOST_SCORES else heads
    split = zip(*(tf.split(one, groups, 1) for one in inputs), strict=True)
    return tf.concat([onednn.attend(q, k, v, None, scale=1) for q, k, v in split], 1)


class _Linear:
    def __init__(self, tower: Wiring, *names: str, zero: int = int8.MIDDLE) -> None:
        """Joins the layers of these `names`, which read the same rows.

        Their usual `zero` is taken off before the sums are rounded, which keeps those small.
        """
        weight, bias = (
            np.concatenate([tower[f"{name}.{kind}"] for name in names])
            for kind in ("weight", "bias")
        )
        self._kernel, self._bias, self._zero = int8.Kernel.of(weight), tf.constant(bias), zero
        self._sums = tf.constant(self._kernel.sums)

    def __call__(self, rows: Rows, dtype: tf.DType) -> _Product:
        sums = self._kernel.times(rows.codes, self._zero, dtype)
        return _Product(sums, rows.units, rows.zeros - self._zero, self._sums, self._bias)


class _Block:
    def __init__(self, tower: Wiring, name: str) -> None:
        self.heads = tower.heads
        self.norms = [
            [tf.constant(tower[f"{name}.layer_norm{number}.{one}"]) for one in ("weight", "bias")]
            for number in (1, 2)
        ]
        self.self_in = _Linear(tower, *(f"{name}.self_attn.{one}_proj" for one in "qkv"))
        self.self_out = _Linear(tower, f"{name}.self_attn.out_proj")
        self.feed_in = _Linear(tower, f"{name}.mlp.fc1")
        self.feed_out = _Linear(tower, f"{name}.mlp.fc2", zero=0)

    def __call__(self, x: tf.Tensor, y: _Product) -> tuple[tf.Tensor, _Product]:
        """The tokens are `x + y`, a sum that is left to the stretch which reads it."""
        dtype = y.sums.dtype
        x, rows = _added_and_normed(x, y, self.norms[0])
        split = _by_head(self.self_in(rows, dtype), self.heads)
        # Grappler sees no shapes through XLA's calls, and would log a warning for each block.
        attended = _attended(*(tf.ensure_shape(one, one.shape) for one in split))
        x, rows = _added_and_normed(x, self.self_out(_joined(attended), dtype), self.norms[1])
        return x, self.feed_out(_activated(self.widen(x, rows, dtype)), dtype)

    def widen(self, x: tf.Tensor, rows: Rows, dtype: tf.DType) -> _Product:
        return self.feed_in(rows, dtype)


class _FirstBlock(_Block):
    """Rounding the input of this one product would cause over nine tenths of all the error.

    That is on photos with a plain background, whose patches then all err alike.
    """

    def __init__(self, tower: Wiring, name: str) -> None:
        super().__init__(tower, name)
        self._exact = tower[f"{name}.mlp.fc1.weight"].T, tower[f"{name}.mlp.fc1.bias"]

    def widen(self, x: tf.Tensor, rows: Rows, dtype: tf.DType) -> _Product:
        with tf.init_scope():
            kernel, bias = (tf.cast(one, dtype) for one in self._exact)
        normed = tf.cast(parts.norm(x, *self.norms[1]), dtype)
        return _Product.of(onednn.dense(normed, kernel, bias, None))


class Int8Encoder(keras.layers.Layer):
    """All the blocks, from one photo's tokens [T, D] to [T, D]. Call it in a graph."""

    def __init__(self, tower: Wiring, tokens: int) -> None:
        super().__init__(name="encoder")
        first, *later = tower.blocks
        self._blocks = [_FirstBlock(tower, first), *(_Block(tower, name) for name in later)]
        self._tokens = tokens

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        x = tf.cast(tf.ensure_shape(tokens, (self._tokens, None)), tf.float32)
        y = _Product.of(tf.zeros_like(x, tokens.dtype))
        for block in self._blocks:
            x, y = block(x, y)
        return tf.cast(x + y.value(), tokens.dtype)

    def compute_output_spec(self, tokens: Any) -> Any:
        return keras.KerasTensor(tokens.shape, self.compute_dtype)
