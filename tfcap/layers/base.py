"""The layer that knows its network's arithmetic, so that no architecture has to."""

import contextlib
from collections.abc import Callable
from typing import Literal

import keras
import numpy as np
import tensorflow as tf

from tfcap.compute.arithmetic import EXACT, Arithmetic
from tfcap.layers import onednn

Activation = Literal["Relu", "GeluApproximate"] | None

_ACTIVATIONS = {"Relu": tf.nn.relu, "GeluApproximate": lambda x: tf.nn.gelu(x, approximate=True)}
# For a smaller kernel, rounding the rows takes longer than int8 saves.
_FEWEST_FOR_INT8 = 500_000


class Layer(keras.layers.Layer):
    arithmetic: Arithmetic = EXACT

    def once[T](self, compute: Callable[[], T]) -> T:
        """Returns what `compute` makes of weights alone: now if they are frozen, else each call."""
        with tf.init_scope() if self.arithmetic.frozen else contextlib.nullcontext():
            return compute()

    def read(self, weight: keras.Variable | np.ndarray, dtype: tf.DType) -> tf.Tensor:
        return self.once(lambda: tf.cast(tf.convert_to_tensor(weight), dtype))

    def dense(
        self,
        rows: tf.Tensor,
        kernel: keras.Variable,
        bias: keras.Variable | np.ndarray,
        activation: Activation = None,
        transposed: bool = False,
    ) -> tf.Tensor:
        """[R, I] times a kernel [I, O], or `transposed` [O, I], in the dtype of `rows`."""
        matrix, offsets = self.read(kernel, rows.dtype), self.read(bias, rows.dtype)
        if not self.arithmetic.onednn:
            product = tf.nn.bias_add(tf.matmul(rows, matrix, transpose_b=transposed), offsets)
            return _ACTIVATIONS[activation](product) if activation else product
        if self.arithmetic.int8 and matrix.shape.num_elements() >= _FEWEST_FOR_INT8:
            upright = self.once(lambda: tf.transpose(matrix)) if transposed else matrix
            rounded = self.once(lambda: onednn.Rounded.of(upright))
            return onednn.dense_rounded(rows, rounded, self.read(bias, tf.float32), activation)
        return onednn.dense(rows, matrix, offsets, activation, transposed)


def set_arithmetic(network: keras.Layer, arithmetic: Arithmetic) -> None:
    """The last step of building a network. Its layers' dtype policies are the builder's to set."""
    for layer in network._flatten_layers():
        if isinstance(layer, Layer):
            layer.arithmetic = arithmetic
