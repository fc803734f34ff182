"""oneDNN's kernels for weights that never change, called by the names that TensorFlow gives them.

TensorFlow picks these itself only where the weights are constants in the graph, and optimising a
graph takes a second for each 10 MB of those. Each kernel lays its weights out at the first call
and keeps them, so it must never see others. The names are no public interface: they are one reason
for the pin to one release of TensorFlow, and they stay out of every SavedModel.
"""

from collections.abc import Sequence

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
    queries: tf.Tensor, keys: tf.Tensor, values: tf.Tensor, bias: tf.Tensor | None, scale: float
) -> tf.Tensor:
    """`parts.attend_by_head`, which TensorFlow rewrites only outside loops, and with VNNI."""
    dtype = queries.dtype
    own = {"T": dtype, "_kernel": "MklNameChangeOp"}
    if bias is None:
        scaled = queries if scale == 1 else queries * scale
        scores = _call("_MklBatchMatMulV2", [scaled, keys], dtype, adj_y=True, **own)
    else:
        inputs = [queries, keys, tf.constant(scale, dtype), bias]
        fused = {"adj_y": True, "num_args": 2, "fused_ops": ["Mul", "Add"]}
        scores = _call("_MklFusedBatchMatMulV2", inputs, dtype, T=dtype, **fused)
    shares = _call("_MklSoftmax", [scores], dtype, **own)
    attended = _call("_MklBatchMatMulV2", [shares, values], dtype, **own)
    return tf.ensure_shape(attended, queries.shape)


def dense_of_bytes(
    rows: tf.Tensor, kernel: tf.Tensor, units: np.ndarray, bias: np.ndarray, dtype: tf.DType
) -> tf.Tensor:
    """uint8 [R, I] times int8 [O, I], times each output's `units`, plus `bias`."""
    floats = map(tf.constant, (bias, 0.0, 255.0, -127 * units, 127 * units))
    # A loop cannot carry qint8.
    inputs = [tf.bitcast(rows, tf.quint8), tf.bitcast(kernel, tf.qint8), *floats]
    product = _call(
        "_QuantizedMatMul",
        inputs,
        dtype,
        Tdevice_inputs=[],
        Thost_inputs=[one.dtype for one in inputs],
        Thost_outputs=[dtype],
        T1=tf.quint8,
        T2=tf.qint8,
        Tbias=tf.float32,
        Tout=dtype,
        transpose_b=True,
        fused_ops=["BiasAdd", "Dequantize"],
    )
    return tf.ensure_shape(product, (rows.shape[0], kernel.shape[0]))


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
