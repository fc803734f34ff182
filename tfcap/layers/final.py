"""Tracing a graph for weights that will not change again, which lets it prepare them once."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Literal, TypeVar

import keras
import tensorflow as tf

from tfcap.compute import runtime
from tfcap.layers import onednn

T = TypeVar("T")
Activation = Literal["Relu", "GeluApproximate"] | None

_ACTIVATIONS = {"Relu": tf.nn.relu, "GeluApproximate": lambda x: tf.nn.gelu(x, approximate=True)}
_FINAL = contextvars.ContextVar("final", default=False)
_INT8 = contextvars.ContextVar("int8", default=False)
# For a smaller kernel, rounding the rows takes longer than int8 saves.
_FEWEST_FOR_INT8 = 500_000


@contextlib.contextmanager
def weights(int8: bool = False) -> Iterator[None]:
    """A graph that is traced inside the block has no gradients, and must not be exported."""
    tokens = _FINAL.set(True), _INT8.set(int8)
    try:
        yield
    finally:
        _FINAL.reset(tokens[0])
        _INT8.reset(tokens[1])


def is_on() -> bool:
    return _FINAL.get()


def calls_onednn(dtype: tf.DType) -> bool:
    native = dtype.name in ("float32", runtime.resolve_precision("auto"))
    return is_on() and runtime.has_onednn() and native


def once(compute: Callable[[], T]) -> T:
    """Returns what `compute` makes of weights alone: now if they are final, else at each call."""
    with tf.init_scope() if is_on() else contextlib.nullcontext():
        return compute()


def read(weight: keras.Variable | tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    if not isinstance(weight, keras.Variable):
        return weight
    return once(lambda: tf.cast(tf.convert_to_tensor(weight), dtype))


def dense(
    rows: tf.Tensor,
    kernel: keras.Variable,
    bias: keras.Variable,
    activation: Activation = None,
    transposed: bool = False,
) -> tf.Tensor:
    """[R, I] times a kernel [I, O], or `transposed` [O, I], in the dtype of `rows`."""
    matrix, offsets = read(kernel, rows.dtype), read(bias, rows.dtype)
    if calls_onednn(rows.dtype):
        upright = once(lambda: tf.transpose(matrix)) if transposed else matrix
        if _INT8.get() and upright.shape.num_elements() >= _FEWEST_FOR_INT8:
            rounded = once(lambda: onednn.Rounded.of(upright))
            return onednn.dense_rounded(rows, rounded, read(bias, tf.float32), activation)
        return onednn.dense(rows, upright, offsets, activation)
    product = tf.nn.bias_add(tf.matmul(rows, matrix, transpose_b=transposed), offsets)
    return _ACTIVATIONS[activation](product) if activation else product
