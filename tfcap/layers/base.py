"""The layer that knows its network's arithmetic, so that no architecture has to."""

import contextlib
import math
from collections.abc import Callable
from typing import Literal

import keras
import numpy as np
import tensorflow as tf

from tfcap.compute.arithmetic import EXACT, Arithmetic
from tfcap.layers import int8, onednn

Activation = Literal["Relu", "GeluApproximate"] | None

_ACTIVATIONS = {"Relu": tf.nn.relu, "GeluApproximate": lambda x: tf.nn.gelu(x, approximate=True)}
# For a smaller kernel, rounding the rows takes longer than int8 saves.
_FEWEST_FOR_INT8 = 250_000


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
        kernel: keras.Variable | np.ndarray,
        bias: keras.Variable | np.ndarray,
        activation: Activation = None,
        transposed: bool = False,
    ) -> tf.Tensor:
        """[R, I] times a kernel [I, O], or `transposed` [O, I], in the dtype of `rows`."""
        offsets = self.read(bias, rows.dtype)
        if self.arithmetic.int8 and math.prod(kernel.shape) >= _FEWEST_FOR_INT8:
            values = self.read(kernel, tf.float32).numpy()
            rounded = self.once(lambda: int8.Kernel.of(values if transposed else values.T))
            product = int8.product(rows, rounded)
        elif self.arithmetic.onednn:
            return onednn.dense(
                rows, self.read(kernel, rows.dtype), offsets, activation, transposed
            )
        else:
            product = tf.matmul(rows, self.read(kernel, rows.dtype), transpose_b=transposed)
        product = tf.nn.bias_add(product, offsets)
        return _ACTIVATIONS[activation](product) if activation else product


def set_arithmetic(network: keras.Layer, arithmetic: Arithmetic) -> None:
    """The last step of building a network. Its layers' dtype policies are the builder's to set."""
    for layer in network._flatten_layers():
        if isinstance(layer, Layer):
            layer.arithmetic = arithmetic
