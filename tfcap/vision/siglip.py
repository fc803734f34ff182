"""SigLIP's image tower (Zhai et al. 2023), wired for the weights of Hugging Face Transformers.

Shapes: B images, T patches, D width, H heads. Between layers the patches of all images are the
rows of one matrix, [B*T, D], because oneDNN fuses bias and activation only into a plain matmul.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tfcap.vision.checkpoint import Checkpoint, constant
from tfcap.vision.network import Network, Tensor

_ROOT = "vision_model"


def build(checkpoint: Checkpoint) -> Network:
    """Returns the network at the size that the weights were trained for."""
    heads = checkpoint.config.get("vision_config", {}).get("num_attention_heads", 12)
    kernel = checkpoint[f"{_ROOT}.embeddings.patch_embedding.weight"]
    positions = checkpoint[f"{_ROOT}.embeddings.position_embedding.weight"]
    (patches, width), patch = positions.shape, kernel.shape[-1]
    side = round(patches**0.5)

    def dense(name: str, weight: np.ndarray, bias: np.ndarray, gelu: bool = False) -> "_Dense":
        return _Dense(weight.T, bias, gelu, name=name.replace(".", "_"))

    def linear(name: str, gelu: bool = False) -> "_Dense":
        weight, bias = (checkpoint[f"{_ROOT}.{name}.{part}"] for part in ("weight", "bias"))
        return dense(name, weight, bias, gelu)

    def norm(name: str) -> "_Norm":
        scale, offset = (checkpoint[f"{_ROOT}.{name}.{part}"] for part in ("weight", "bias"))
        return _Norm(scale, offset, name=name.replace(".", "_"))

    def feed_forward(x: Tensor, block: str, norm_name: str) -> Tensor:
        hidden = linear(f"{block}.mlp.fc1", gelu=True)(norm(f"{block}.{norm_name}")(x))
        return layers.add([x, linear(f"{block}.mlp.fc2")(hidden)])

    pixels = keras.Input((side * patch, side * patch, 3), dtype="float32")
    x = layers.Rescaling(1 / 127.5, -1, dtype="float32")(pixels)
    offsets = positions + checkpoint[f"{_ROOT}.embeddings.patch_embedding.bias"]
    x = _Patches(kernel.transpose(2, 3, 1, 0), offsets, name="embeddings")(x)
    blocks = ["embeddings"]
    while f"{_ROOT}.{(block := f'encoder.layers.{len(blocks) - 1}')}.mlp.fc1.bias" in checkpoint:
        y = norm(f"{block}.layer_norm1")(x)
        projected = [linear(f"{block}.self_attn.{part}_proj")(y) for part in "qkv"]
        y = _Attention(heads, patches)(*projected)
        x = layers.add([x, linear(f"{block}.self_attn.out_proj")(y)])
        x = feed_forward(x, block, "layer_norm2")
        blocks.append(f"{block}.".replace(".", "_"))
    x = norm("post_layernorm")(x)

    # The pooled vector is what one learned query gathers from the patches.
    weights = np.split(checkpoint[f"{_ROOT}.head.attention.in_proj_weight"], 3)
    biases = np.split(checkpoint[f"{_ROOT}.head.attention.in_proj_bias"], 3)
    query = weights[0] @ checkpoint[f"{_ROOT}.head.probe"].reshape(-1) + biases[0]
    keys = dense("head.keys", weights[1], biases[1])(x)
    values = dense("head.values", weights[2], biases[2])(x)
    y = _Probe(query, heads, patches, name="head_probe")(keys, values)
    pooled = feed_forward(linear("head.attention.out_proj")(y), "head", "layernorm")
    grid = layers.Lambda(lambda rows: tf.reshape(rows, (-1, side, side, width)))(x)
    return Network(pixels, pooled, grid, (*blocks, "post_layernorm", "head"))


class _Pretrained(layers.Layer):
    def _weight(self, name: str, value: np.ndarray) -> keras.Variable:
        return self.add_weight(value.shape, constant(value), name=name)


class _Patches(_Pretrained):
    """[B, S, S, 3] to [B*T, D], with positions added."""

    def __init__(self, kernel: np.ndarray, offsets: np.ndarray, **options: Any) -> None:
        super().__init__(**options)
        self.kernel, self.offsets = self._weight("kernel", kernel), self._weight("offsets", offsets)

    def call(self, pixels: Tensor) -> Tensor:
        embedded = tf.nn.conv2d(pixels, self.kernel, self.kernel.shape[0], "VALID")
        placed = tf.reshape(embedded, (-1, *self.offsets.shape)) + self.offsets
        return tf.reshape(placed, (-1, self.offsets.shape[1]))


class _Dense(_Pretrained):
    """Keras' own Dense spells bias and GELU in ops that oneDNN does not fuse."""

    def __init__(self, kernel: np.ndarray, bias: np.ndarray, gelu: bool, **options: Any) -> None:
        super().__init__(**options)
        self.kernel, self.bias = self._weight("kernel", kernel), self._weight("bias", bias)
        self.gelu = gelu

    def call(self, rows: Tensor) -> Tensor:
        rows = tf.nn.bias_add(tf.matmul(rows, self.kernel), self.bias)
        return tf.nn.gelu(rows, approximate=True) if self.gelu else rows

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (shape[0], *self.bias.shape)


class _Norm(_Pretrained):
    def __init__(self, scale: np.ndarray, offset: np.ndarray, **options: Any) -> None:
        super().__init__(**options)
        self.scale, self.offset = self._weight("scale", scale), self._weight("offset", offset)

    def call(self, rows: Tensor) -> Tensor:
        x = tf.cast(rows, tf.float32)
        x -= tf.reduce_mean(x, -1, keepdims=True)
        x *= tf.math.rsqrt(tf.reduce_mean(tf.square(x), -1, keepdims=True) + 1e-6)
        return tf.cast(x, rows.dtype) * self.scale + self.offset

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape


class _Attention(layers.Layer):
    def __init__(self, heads: int, patches: int) -> None:
        super().__init__()
        self.heads, self.patches = heads, patches

    def call(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return _attend(_by_head(queries, self.heads, self.patches), keys, values, self.patches)

    def compute_output_spec(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return keras.KerasTensor(queries.shape, self.compute_dtype)


class _Probe(_Pretrained):
    def __init__(self, query: np.ndarray, heads: int, patches: int, **options: Any) -> None:
        super().__init__(**options)
        self.query, self.patches = self._weight("query", query.reshape(1, heads, 1, -1)), patches

    def call(self, keys: Tensor, values: Tensor) -> Tensor:
        return _attend(tf.convert_to_tensor(self.query), keys, values, self.patches)


def _by_head(rows: Tensor, heads: int, patches: int) -> Tensor:
    """[B*T, D] to [B, H, T, D/H]."""
    return tf.transpose(
        tf.reshape(rows, (-1, patches, heads, rows.shape[1] // heads)), (0, 2, 1, 3)
    )


def _attend(queries: Tensor, keys: Tensor, values: Tensor, patches: int) -> Tensor:
    """Queries [B, H, Q, D/H] over keys and values [B*T, D], giving [B*Q, D]."""
    _, heads, _, depth = queries.shape
    scores = tf.matmul(queries, _by_head(keys, heads, patches), transpose_b=True) * depth**-0.5
    gathered = tf.matmul(tf.nn.softmax(scores), _by_head(values, heads, patches))
    return tf.reshape(tf.transpose(gathered, (0, 2, 1, 3)), (-1, heads * depth))
