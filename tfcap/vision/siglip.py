"""SigLIP's image tower (Zhai et al. 2023), wired for the weights of Hugging Face Transformers.

Shapes: B images, T patches, D width, H heads.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tfcap.layers.base import Layer
from tfcap.layers.parts import MASKED
from tfcap.vision.checkpoint import Checkpoint
from tfcap.vision.network import Network, Tensor
from tfcap.vision.siglip_encoder import Pretrained, Wiring, attend
from tfcap.vision.siglip_int8 import Int8Encoder


def build(checkpoint: Checkpoint, int8: bool = False) -> Network:
    """Returns the network at the size that the weights were trained for."""
    tower = Wiring(checkpoint, "vision")
    pixels, x, side = encoded(tower, int8)
    width = x.shape[1]
    pooled = _pooled(tower, x, np.ones((1, side * side), bool))
    grid = layers.Lambda(lambda rows: tf.reshape(rows, (-1, side, side, width)))(x)
    return Network(pixels, pooled, grid, (*stages(tower), "head"))


def pooler(checkpoint: Checkpoint, windows: np.ndarray) -> keras.Model:
    """From patches [B, T, D] to float32 [B, Q, D]: what each of the `windows` [Q, T] pools."""
    tower = Wiring(checkpoint, "vision")
    width = tower["head.probe"].size
    patches = keras.Input((windows.shape[1], width), dtype="float32")
    rows = _pooled(tower, keras.ops.reshape(patches, (-1, width)), windows)
    pooled = keras.ops.cast(keras.ops.reshape(rows, (-1, len(windows), width)), "float32")
    return keras.Model(patches, pooled, name="pooler")


def _pooled(tower: Wiring, x: Tensor, windows: np.ndarray) -> Tensor:
    """[B*T, D] to [B*Q, D]: what one learned query gathers from each window's patches."""
    weights = np.split(tower["head.attention.in_proj_weight"], 3)
    biases = np.split(tower["head.attention.in_proj_bias"], 3)
    query = weights[0] @ tower["head.probe"].reshape(-1) + biases[0]
    keys = tower.dense(x, "head.keys", weights[1], biases[1])
    values = tower.dense(x, "head.values", weights[2], biases[2])
    y = _Probe(query, tower.heads, windows, name="head_probe")(keys, values)
    return tower.feed_forward(tower.linear(y, "head.attention.out_proj"), "head", "layernorm")


def encoded(tower: Wiring, int8: bool) -> tuple[Tensor, Tensor, int]:
    """Returns the input, the patches' outputs [B*T, D], and the side of their grid."""
    kernel = tower["embeddings.patch_embedding.weight"]
    positions = tower["embeddings.position_embedding.weight"]
    patches, patch = len(positions), kernel.shape[-1]
    side = round(patches**0.5)

    pixels = keras.Input((side * patch, side * patch, 3), dtype="float32")
    x = layers.Rescaling(1 / 127.5, -1, dtype="float32")(pixels)
    offsets = positions + tower["embeddings.patch_embedding.bias"]
    x = _Patches(kernel.transpose(2, 3, 1, 0), offsets, name="embeddings")(x)
    if int8:
        x = Int8Encoder(tower, patches)(x)
    else:
        for block in tower.blocks:
            x = tower.block(x, block, _Attention(tower.heads, patches))
    return pixels, tower.norm(x, "post_layernorm"), side


def stages(tower: Wiring) -> tuple[str, ...]:
    """The prefixes of the encoder's layers, as in `Network.blocks`."""
    blocks = (f"{block}.".replace(".", "_") for block in tower.blocks)
    return ("embeddings", *blocks, "post_layernorm")


class _Patches(Pretrained):
    """[B, S, S, 3] to [B*T, D], with positions added."""

    def __init__(self, kernel: np.ndarray, offsets: np.ndarray, **options: Any) -> None:
        super().__init__(**options)
        self.kernel, self.offsets = self._weight("kernel", kernel), self._weight("offsets", offsets)

    def call(self, pixels: Tensor) -> Tensor:
        # As a convolution, it takes three times as long.
        patch, _, colours, width = self.kernel.shape
        side = pixels.shape[1] // patch
        lines = tf.reshape(pixels, (-1, patch, side, patch * colours))
        patches = tf.reshape(tf.transpose(lines, (0, 2, 1, 3)), (-1, patch * patch * colours))
        embedded = tf.matmul(patches, tf.reshape(self.kernel, (-1, width)))
        placed = tf.reshape(embedded, (-1, *self.offsets.shape)) + self.offsets
        return tf.reshape(placed, (-1, self.offsets.shape[1]))


class _Attention(Layer):
    def __init__(self, heads: int, patches: int) -> None:
        super().__init__()
        self.heads, self.patches = heads, patches

    def call(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return attend(self, queries, keys, values, self.heads, self.patches)

    def compute_output_spec(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return keras.KerasTensor(queries.shape, self.compute_dtype)


class _Probe(Pretrained):
    def __init__(self, query: np.ndarray, heads: int, windows: np.ndarray, **options: Any) -> None:
        super().__init__(**options)
        self.query, self.windows = self._weight("query", query.reshape(1, heads, 1, -1)), windows

    def call(self, keys: Tensor, values: Tensor) -> Tensor:
        count, patches = self.windows.shape
        rows = tf.shape(keys)[0] // patches * count
        queries = tf.tile(tf.reshape(self.query, (1, -1)), (rows, 1))
        bias = (
            None if self.windows.all() else tf.cast(~self.windows[None, None] * MASKED, keys.dtype)
        )
        return attend(self, queries, keys, values, self.query.shape[1], patches, bias)

    def compute_output_spec(self, keys: Tensor, values: Tensor) -> Tensor:
        return keras.KerasTensor(keys.shape, self.compute_dtype)
