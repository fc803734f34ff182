"""A Llama decoder (Touvron et al. 2023), wired for the weights of Hugging Face Transformers.

Shapes: B items, Q new tokens of each, P tokens in all, R = B*Q rows, W width, H key heads, G query
heads for each of them, D a head's depth.
"""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfcap.layers import int8, parts
from tfcap.layers.packing import Evenly
from tfcap.layers.parts import Part
from tfcap.layers.transformer import Cache
from tfcap.vision.checkpoint import Checkpoint

_SPREAD = 64


class Table(Part):
    """A pretrained matrix that computes in `dtype`.

    One that is stored in bfloat16 stays so. Widening it for each product is exact, and halves the
    memory for about a tenth more time.
    """

    def __init__(self, name: str, values: np.ndarray, dtype: str) -> None:
        super().__init__(name)
        kept = "bfloat16" if values.dtype.name == "bfloat16" else dtype
        pending, self._products = [tf.cast(values, kept)], dtype
        self.values = self.add_weight(
            values.shape, lambda *_, **__: pending.pop(), kept, trainable=False, name="values"
        )
        self.built = True

    def times(self, rows: tf.Tensor) -> tf.Tensor:
        """The matrix is PyTorch's, [outputs, inputs]."""
        rows = tf.cast(rows, self._products)
        if self.arithmetic.onednn and self.values.dtype == self._products:
            zeros = np.zeros(self.values.shape[0], np.float32)
            return self.dense(rows, self.values, zeros, transposed=True)
        matrix = self.read(self.values, self.values.dtype)
        with tf.control_dependencies([rows]):  # Or all the matrices would be widened at once.
            matrix = tf.cast(matrix, self._products)
        # Without oneDNN, the other order is up to seven times slower.
        return tf.transpose(tf.matmul(matrix, rows, transpose_b=True))

    def at(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.gather(self.read(self.values, self.values.dtype), ids), tf.float32)


class Int8Table(Part):
    """A pretrained matrix in int8. It runs only in a graph.

    A Llama's few huge activations would leave the rest of a row no bits. So both sides are turned
    by a Hadamard matrix, as in QuaRot (Ashkboos et al. 2024), which spreads each value over its
    neighbours and leaves the product as it was.
    """

    def __init__(self, name: str, values: np.ndarray) -> None:
        super().__init__(name)
        self._turn = _hadamard(math.gcd(values.shape[1], _SPREAD))
        self._kernel, self.built = int8.Kernel.of(values, self._turned), True

    def _turned(self, weights: np.ndarray) -> np.ndarray:
        return (weights.reshape(-1, len(self._turn)) @ self._turn).reshape(weights.shape)

    def times(self, rows: tf.Tensor) -> tf.Tensor:
        size = len(self._turn)
        turned = self.dense(tf.reshape(rows, (-1, size)), self._turn, np.zeros(size))
        return int8.product(tf.reshape(turned, (-1, self._kernel.codes.shape[1])), self._kernel)


def _table(name: str, values: np.ndarray, dtype: str) -> Table | Int8Table:
    return Int8Table(name, values) if dtype == "int8" else Table(name, values, dtype)


def _hadamard(size: int) -> np.ndarray:
    """An orthogonal matrix whose entries are all equally large. `size` is a power of 2."""
    signs = (-1.0) ** np.bitwise_count(np.arange(size)[:, None] & np.arange(size))
    return (signs / size**0.5).astype(np.float32)


class _RmsNorm(Part):
    def __init__(self, name: str, scale: np.ndarray, epsilon: float) -> None:
        super().__init__(name)
        self.scale, self._epsilon = Table(f"{name}_scale", scale, "float32"), epsilon
        self.built = True

    def of(self, rows: tf.Tensor) -> tf.Tensor:
        factor = tf.math.rsqrt(tf.reduce_mean(tf.square(rows), 1, keepdims=True) + self._epsilon)
        return rows * factor * self.read(self.scale.values, tf.float32)


class _Block(Part):
    def __init__(self, checkpoint: Checkpoint, path: str, sizes: _Sizes, dtype: str) -> None:
        super().__init__(name := path.replace(".", "_"))

        def stored(part: str) -> np.ndarray:
            return checkpoint.stored(f"{path}.{part}.weight")

        # With the query heads in the order [G, H], those of one key head are simply more queries.
        order = np.arange(sizes.heads * sizes.group * sizes.depth)
        order = order.reshape(sizes.heads, sizes.group, -1).transpose(1, 0, 2).ravel()
        q, k, v, o = (stored(f"self_attn.{one}_proj") for one in "qkvo")
        widening = np.concatenate([stored("mlp.gate_proj"), stored("mlp.up_proj")])
        self.self_norm = _RmsNorm(f"{name}_self_norm", stored("input_layernorm"), sizes.epsilon)
        self.self_in = _table(f"{name}_self_in", np.concatenate([q[order], k, v]), dtype)
        self.self_out = _table(f"{name}_self_out", o.take(order, 1), dtype)
        scale = stored("post_attention_layernorm")
        self.feed_norm = _RmsNorm(f"{name}_feed_norm", scale, sizes.epsilon)
        self.feed_in = _table(f"{name}_feed_in", widening, dtype)
        self.feed_out = _table(f"{name}_feed_out", stored("mlp.down_proj"), dtype)
        self._sizes, self.built = sizes, True

    def advance(
        self, rows: tf.Tensor, turns: list[tf.Tensor], bias: tf.Tensor, past: Cache
    ) -> tuple[tf.Tensor, Cache]:
        heads, group, depth = self._sizes.heads, self._sizes.group, self._sizes.depth
        layout, narrow = Evenly(tf.shape(bias)[0]), heads * depth
        turned, values = tf.split(self.self_in.times(self.self_norm.of(rows)), [-1, narrow], 1)
        halves = tf.reshape(turned, (-1, (group + 1) * heads, 2, depth // 2))
        halves = halves * turns[0] + tf.reverse(halves, [2]) * turns[1]
        queries, keys = tf.split(tf.reshape(halves, (-1, (group + 1) * narrow)), [-1, narrow], 1)
        keys, values = (
            tf.concat([old, parts.by_head(layout.group(new), heads)], 2)
            for old, new in zip(past, (keys, values), strict=True)
        )
        attended = parts.attend(
            self.arithmetic, layout.group(tf.reshape(queries, (-1, narrow))), keys, values, bias
        )
        rows += tf.cast(self.self_out.times(tf.reshape(attended, (-1, group * narrow))), tf.float32)
        gate, up = tf.split(self.feed_in.times(self.feed_norm.of(rows)), 2, 1)
        rows += tf.cast(self.feed_out.times(gate * tf.sigmoid(gate) * up), tf.float32)
        return rows, (keys, values)


class _Sizes:
    def __init__(self, config: dict[str, Any]) -> None:
        self.heads: int = config["num_key_value_heads"]
        self.group: int = config["num_attention_heads"] // self.heads
        self.depth: int = config["hidden_size"] // config["num_attention_heads"]
        self.epsilon: float = config["rms_norm_eps"]
        self.theta: float = config["rope_theta"]


class Llama(Part):
    """From tokens' vectors to the next tokens' logits. The residual stream stays in float32."""

    def __init__(self, checkpoint: Checkpoint, dtype: str) -> None:
        super().__init__("llama")
        config, root = checkpoint.config["text_config"], "model.text_model"
        self._sizes, self._products = _Sizes(config), "float32" if dtype == "int8" else dtype
        self.words = Table(
            "words", checkpoint.stored(f"{root}.embed_tokens.weight"), self._products
        )
        self.blocks = [
            _Block(checkpoint, f"{root}.layers.{index}", self._sizes, dtype)
            for index in range(config["num_hidden_layers"])
        ]
        self.norm = _RmsNorm("norm", checkpoint.stored(f"{root}.norm.weight"), self._sizes.epsilon)
        # In each thread at once, a widened copy of so large a matrix would cost more than it saves.
        read = checkpoint.stored if dtype == "int8" else checkpoint.__getitem__
        self.head = _table("head", read("lm_head.weight"), dtype)
        self.built = True

    def call(self, vectors: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
        """From [B, Q, W], and which of them are no padding, to logits [B, Q, V]."""
        empty = self.empty(tf.shape(real)[0])
        outputs, _ = self.advance(vectors, *self.in_order(real), empty)
        return Evenly(tf.shape(real)[0]).group(self.logits(outputs))

    def compute_output_spec(self, vectors: Any, real: Any) -> Any:
        return keras.KerasTensor((*real.shape, self.words.values.shape[0]))

    def empty(self, items: tf.Tensor) -> list[Cache]:
        nothing = tf.zeros((items, self._sizes.heads, 0, self._sizes.depth), self._products)
        return [(nothing, nothing)] * len(self.blocks)

    @staticmethod
    def in_order(real: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns `positions` and `seen` for texts whose padding may be anywhere."""
        places = tf.range(tf.shape(real)[1])
        positions = tf.cumsum(tf.cast(real, tf.int32), 1, exclusive=True)
        return positions, real[:, None] & (places[:, None] >= places)

    def advance(
        self, vectors: tf.Tensor, positions: tf.Tensor, seen: tf.Tensor, past: list[Cache]
    ) -> tuple[tf.Tensor, list[Cache]]:
        """Reads `vectors` [B, Q, W] at `positions` [B, Q], each attending where `seen` [B, Q, P].

        Returns the outputs [B, Q, W], and the caches with the new keys and values.
        """
        sizes, layout = self._sizes, Evenly(tf.shape(vectors)[0])
        rates = (sizes.theta ** -(np.arange(0, sizes.depth, 2) / sizes.depth)).astype(np.float32)
        angles = tf.cast(tf.reshape(positions, (-1, 1, 1, 1)), tf.float32) * rates
        turns = [tf.cos(angles), tf.sin(angles) * [[-1.0], [1.0]]]
        turns = [tf.cast(one, self._products) for one in turns]
        bias = tf.cast(tf.where(seen, 0.0, parts.MASKED), self._products)
        bias = tf.repeat(bias, sizes.group, 1)[:, None]
        rows, caches = layout.ungroup(vectors), []
        for block, own in zip(self.blocks, past, strict=True):
            rows, cache = block.advance(rows, turns, bias, own)
            caches.append(cache)
        return layout.group(rows), caches

    def logits(self, outputs: tf.Tensor) -> tf.Tensor:
        """From [B, Q, W] to float32 [B*Q, V]."""
        rows = tf.reshape(outputs, (-1, outputs.shape[2]))
        return tf.cast(self.head.times(self.norm.of(rows)), tf.float32)
