"""oneDNN's kernels for weights that never change, called by the names that TensorFlow gives them.

TensorFlow picks these itself only where the weights are constants in the graph, and optimising a
graph takes a second for each 10 MB of those. Each kernel lays its weights out at the first call
and keeps them, so it must never see others. The names are no public interface: they are one reason
for the pin to one release of TensorFlow, and they stay out of every SavedModel.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf


def dense(
    rows: tf.Tensor,
    kernel: tf.Tensor,
    bias: tf.Tensor,
    activation: str | None,
    transposed: bool = False,
) -> tf.Tensor:
    """[R, I] and [I, O], or `transposed` [O, I], to [R, O]."""
    product = _call(
        "_MklNativeFusedMatMul",
        [rows, kernel, bias],
        rows.dtype,
        T=rows.dtype,
        transpose_b=transposed,
        is_filter_const=True,
        num_args=1,
        fused_ops=["BiasAdd", activation] if activation else ["BiasAdd"],
        _kernel="MklNameChangeOp",
    )
    return tf.ensure_shape(product, (rows.shape[0], bias.shape[0]))


def attend(
    queries: tf.Tensor, keys: tf.Tensor, values: tf.Tensor, bias: tf.Tensor, scale: float
) -> tf.Tensor:
    """`parts.attend_by_head`, for the loops that TensorFlow does not rewrite to these kernels."""
    dtype = queries.dtype
    own = {"T": dtype, "_kernel": "MklNameChangeOp"}
    inputs = [queries, keys, tf.constant(scale, dtype), bias]
    fused = {"adj_y": True, "num_args": 2, "fused_ops": ["Mul", "Add"]}
    scores = _call("_MklFusedBatchMatMulV2", inputs, dtype, T=dtype, **fused)
    shares = _call("_MklSoftmax", [scores], dtype, **own)
    attended = _call("_MklBatchMatMulV2", [shares, values], dtype, **own)
    return tf.ensure_shape(attended, queries.shape)


class Rounded(NamedTuple):
    """A kernel as int8 [I, O], and what 127 stands for in each column, float32 [O]."""

    codes: tf.Tensor
    tops: tf.Tensor

    @classmethod
    def of(cls, kernel: np.ndarray | tf.Tensor) -> Rounded:
        values = np.asarray(kernel, np.float32)
        tops = np.maximum(np.maximum(values.max(0), -values.min(0)), 1e-12)
        codes = np.rint(values * (127 / tops)).astype(np.int8)
        return cls(tf.constant(codes), tf.constant(tops))


def dense_rounded(
    rows: tf.Tensor, kernel: Rounded, bias: tf.Tensor, activation: str | None
) -> tf.Tensor:
    """Like `dense`, with all the rows rounded to int8 on one scale. `bias` is float32."""
    top = tf.cast(tf.reduce_max(tf.abs(rows)), tf.float32)
    codes, *ends = tf.quantization.quantize(
        tf.cast(rows, tf.float32), -top, top, tf.qint8, "SCALED", "HALF_TO_EVEN", narrow_range=True
    )
    ranges = [*ends, -kernel.tops, kernel.tops]
    return _quantized(codes, kernel, bias, ranges, rows.dtype, activation, is_bias_const=False)


def sums_of_bytes(rows: tf.Tensor, kernel: Rounded, bias: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    """uint8 [R, I] times the kernel's codes, plus float32 [O]. They are exact until `dtype`."""
    ranges = list(map(tf.constant, (0.0, 255.0, -127.0, 127.0)))
    return _quantized(tf.bitcast(rows, tf.quint8), kernel, bias, ranges, dtype, None)


def _quantized(
    rows: tf.Tensor,
    kernel: Rounded,
    bias: tf.Tensor,
    ranges: list[tf.Tensor],
    dtype: tf.DType,
    activation: str | None,
    **attributes: object,
) -> tf.Tensor:
    # A loop cannot carry qint8.
    inputs = [rows, tf.bitcast(kernel.codes, tf.qint8), bias, *ranges]
    product = _call(
        "_QuantizedMatMul",
        inputs,
        dtype,
        Tdevice_inputs=[],
        Thost_inputs=[one.dtype for one in inputs],
        Thost_outputs=[dtype],
        T1=rows.dtype,
        T2=tf.qint8,
        Tbias=tf.float32,
        Tout=dtype,
        fused_ops=list(filter(None, ["BiasAdd", activation, "Dequantize"])),
        **attributes,
    )
    return tf.ensure_shape(product, (rows.shape[0], kernel.codes.shape[1]))


def _call(
    kind: str, inputs: Sequence[tf.Tensor], dtype: tf.DType, **attributes: object
) -> tf.Tensor:
    graph = tf.compat.v1.get_default_graph()
    values = {name: _attribute(value) for name, value in attributes.items()}
    captured = list(map(graph.capture, inputs))
    return graph.create_op(kind, captured, [dtype], name=kind[1:], attrs=values).outputs[0]


def _attribute(value: object) -> tf.compat.v1.AttrValue:
    of = tf.compat.v1.AttrValue
    if isinstance(value, list):
        types = [one.as_datatype_enum for one in value if isinstance(one, tf.DType)]
        texts = [one.encode() for one in value if isinstance(one, str)]
        return of(list=of.ListValue(type=types, s=texts))
    if isinstance(value, tf.DType):
        return of(type=value.as_datatype_enum)
    if isinstance(value, str):
        return of(s=value.encode())
    return of(b=value) if isinstance(value, bool) else of(i=value)
