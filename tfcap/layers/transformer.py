"""A pre-norm Transformer encoder, and the multi-gated decoder of Zhao et al. 2019.

Shapes: B images, S places of a source, N captions, K beams, T steps, R real steps, W width,
H heads.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfcap.config import EncoderConfig, ModelConfig
from tfcap.layers import parts
from tfcap.layers.packing import ROW_MULTIPLE, Evenly, Packing, Shared, rounded_up
from tfcap.layers.parts import Dropout, Linear, Norm, Part
from tfcap.layers.steps import real_steps

Cache = tuple[tf.Tensor, tf.Tensor]  # Keys and values, each [B, H, P, W/H].


class Memory(NamedTuple):
    """One source as one decoder layer reads it: [B, H, S, W/H] twice, and its mask."""

    keys: tf.Tensor
    values: tf.Tensor
    bias: tf.Tensor


class _Block(Part):
    """The self-attention and feed-forward sub-layers, each around a residual."""

    def __init__(self, config: ModelConfig, heads: int, depth: int, name: str) -> None:
        super().__init__(name)
        width, self.heads = config.width, heads
        # Each branch starts smaller in a deeper stack, so that their sum does not grow with it.
        self.gain = (2 * depth) ** -0.5
        self.self_norm = Norm(width, f"{name}_self_norm")
        self.self_in = Linear(width, 3 * width, f"{name}_self_in")
        self.self_out = Linear(width, width, f"{name}_self_out", self.gain)
        self.feed_norm = Norm(width, f"{name}_feed_norm")
        self.feed_in = Linear(width, config.feed_forward, f"{name}_feed_in")
        self.feed_out = Linear(config.feed_forward, width, f"{name}_feed_out", self.gain)
        self.dropout = Dropout(config.dropout, f"{name}_dropout")

    def self_attention(
        self, rows: tf.Tensor, layout: Packing | Evenly, bias: tf.Tensor | None, past: Cache | None
    ) -> tuple[tf.Tensor, Cache]:
        """Eq. 1, and the keys and values with those of `rows` added."""
        queries, *new = tf.split(layout.group(self.self_in(self.self_norm(rows))), 3, 2)
        keys, values = (parts.by_head(part, self.heads) for part in new)
        if past:
            keys, values = tf.concat([past[0], keys], 2), tf.concat([past[1], values], 2)
        attended = layout.ungroup(parts.attend(self.arithmetic, queries, keys, values, bias))
        return rows + self.dropout(self.self_out(attended)), (keys, values)

    def feed_forward(self, rows: tf.Tensor) -> tf.Tensor:
        """Eq. 5."""
        return rows + self.dropout(
            self.feed_out(self.feed_in(self.feed_norm(rows), activation="Relu"))
        )


class Encoder(Part):
    """From [B, S, W], and which places are real, to [B, S, W]."""

    def __init__(self, config: ModelConfig, own: EncoderConfig, name: str) -> None:
        super().__init__(name)
        self.blocks = [
            _Block(config, own.heads, own.layers, f"{name}_{index}") for index in range(own.layers)
        ]
        self.norm = Norm(config.width, f"{name}_norm")
        self.dropout = Dropout(config.dropout, f"{name}_dropout")
        self.about = f"{own.layers}/{own.heads}"  # Layers and heads, as the paper writes them.

    def call(self, tokens: tf.Tensor, real: tf.Tensor, training: bool = False) -> tf.Tensor:
        layout, bias = Evenly(tf.shape(tokens)[0]), parts.mask_bias(real, tokens.dtype)
        rows = self.dropout(layout.ungroup(tokens))
        for block in self.blocks:
            rows = block.feed_forward(block.self_attention(rows, layout, bias, None)[0])
        return layout.group(self.norm(rows))

    def compute_output_spec(self, tokens: Any, real: Any, training: bool = False) -> Any:
        return keras.KerasTensor(tokens.shape, tokens.dtype)


class _DecoderBlock(_Block):
    def __init__(self, config: ModelConfig, name: str) -> None:
        super().__init__(config, config.heads, config.layers, name)
        width, count = config.width, len(config.sources)
        self.source_norm = Norm(width, f"{name}_source_norm")
        self.queries = Linear(width, count * width, f"{name}_queries")
        self.source_in = [Linear(width, 2 * width, f"{name}_{one}_in") for one in config.sources]
        self.source_out = [
            Linear(width, width, f"{name}_{one}_out", self.gain) for one in config.sources
        ]
        units = {"none": 0, "scalar": count, "vector": count * width}[config.gate]
        # Eq. 3 has no bias. Without one the gates start shut, and little gradient passes them.
        self.gates = Linear(count * width, units, f"{name}_gates", bias=1.0) if units else None

    def remember(self, encoded: Sequence[tf.Tensor], real: Sequence[tf.Tensor]) -> list[Memory]:
        memories = []
        for project, source, mask in zip(self.source_in, encoded, real, strict=True):
            layout = Evenly(tf.shape(source)[0])
            both = tf.split(layout.group(project(layout.ungroup(source))), 2, 2)
            keys, values = (parts.by_head(part, self.heads) for part in both)
            memories.append(Memory(keys, values, parts.mask_bias(mask, source.dtype)))
        return memories

    def source_attention(
        self, rows: tf.Tensor, by_image: Packing | Evenly, memories: Sequence[Memory]
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """Eq. 2 to 4, and each source's gate, [R, 1] or [R, W].

        All the steps of one image are queries together, so its memory is never copied.
        """
        queries = tf.split(by_image.group(self.queries(self.source_norm(rows))), len(memories), 2)
        results = [
            project(by_image.ungroup(parts.attend(self.arithmetic, query, *memory)))
            for project, query, memory in zip(self.source_out, queries, memories, strict=True)
        ]
        gates = []
        if self.gates is not None:
            gates = tf.split(tf.tanh(self.gates(tf.concat(results, 1))), len(results), 1)
            results = [gate * result for gate, result in zip(gates, results, strict=True)]
        return rows + self.dropout(sum(results[1:], results[0])), gates


class Decoder(Part):
    """Teacher forcing by `call`, or a step at a time by `start` and `step`."""

    def __init__(self, config: ModelConfig, name: str) -> None:
        super().__init__(name)
        self.blocks = [_DecoderBlock(config, f"{name}_{index}") for index in range(config.layers)]
        self.norm = Norm(config.width, f"{name}_norm")
        self.dropout = Dropout(config.dropout, f"{name}_dropout")
        self._width, self._heads = config.width, config.heads
        self._gates = 0 if config.gate == "none" else len(config.sources)
        gates = f", {config.gate} gates" if self._gates else ""
        self.about = f"{config.layers}/{config.heads}{gates}"

    def call(
        self,
        rows: tf.Tensor,
        tokens: tf.Tensor,
        owners: tf.Tensor,
        encoded: list[tf.Tensor],
        real: list[tf.Tensor],
        training: bool = False,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the outputs [R, W], and the gates' mean sizes, [layers, sources]."""
        captions, positions = tf.unstack(tf.cast(real_steps(tokens), tf.int32), 2, axis=1)
        count = tf.size(captions)
        total = rounded_up(tf.maximum(count, 1), ROW_MULTIPLE)
        by_caption = Packing.of(captions, tf.shape(tokens)[0], total)
        by_image = Packing.of(tf.gather(owners, captions), tf.shape(encoded[0])[0], total)
        places = tf.range(tf.shape(by_caption.rows)[1])
        causal = tf.cast(tf.where(places[:, None] >= places, 0.0, parts.MASKED), rows.dtype)
        rows += parts.sinusoids(positions, self._width, rows.dtype)
        rows, _, gates = self._decode(
            self.dropout(tf.pad(rows, [[0, total - count], [0, 0]])),
            lambda index, rows: self.blocks[index].self_attention(rows, by_caption, causal, None),
            by_image,
            [block.remember(encoded, real) for block in self.blocks],
        )
        sizes = [tf.reduce_mean(tf.abs(tf.cast(gate[:count], tf.float32))) for gate in gates]
        return rows[:count], tf.reshape(tf.stop_gradient(sizes), (len(self.blocks), self._gates))

    def start(
        self, encoded: list[tf.Tensor], real: list[tf.Tensor]
    ) -> tuple[list[list[Memory]], Shared]:
        images, dtype = tf.shape(encoded[0])[0], encoded[0].dtype
        nothing = tf.zeros((images, self._heads, 0, self._width // self._heads), dtype)
        memories = [block.remember(encoded, real) for block in self.blocks]
        caches = [(nothing, nothing)] * len(self.blocks)
        return memories, Shared(caches, tf.zeros((images, 0), dtype))

    def step(
        self, rows: tf.Tensor, position: tf.Tensor, memories: list[list[Memory]], past: Shared
    ) -> tuple[tf.Tensor, Shared]:
        """`past` has each layer's `Cache` of all P steps that an image's beams have taken, and for
        each beam a mask [B*K, P] of its own. So reordering the beams moves no keys, and they attend
        in one product.
        """
        by_image = Evenly(tf.shape(memories[0][0].keys)[0])
        beams = tf.shape(rows)[0] // tf.maximum(by_image.groups, 1)
        own = tf.one_hot(tf.range(tf.shape(rows)[0]) % beams, beams, 0.0, parts.MASKED)
        ancestry = tf.concat([past.by_beam, tf.cast(own, rows.dtype)], 1)
        bias = tf.reshape(ancestry, (by_image.groups, 1, beams, tf.shape(ancestry)[1]))
        rows, caches, _ = self._decode(
            rows + parts.sinusoids(position, self._width, rows.dtype),
            lambda i, rows: self.blocks[i].self_attention(rows, by_image, bias, past.by_image[i]),
            by_image,
            memories,
        )
        return rows, Shared(caches, ancestry)

    def _decode(
        self,
        rows: tf.Tensor,
        self_attention: Callable[[int, tf.Tensor], tuple[tf.Tensor, Cache]],
        by_image: Packing | Evenly,
        memories: list[list[Memory]],
    ) -> tuple[tf.Tensor, list[Cache], list[tf.Tensor]]:
        caches, gates = [], []
        for index, block in enumerate(self.blocks):
            rows, cache = self_attention(index, rows)
            rows, own = block.source_attention(rows, by_image, memories[index])
            rows = block.feed_forward(rows)
            caches.append(cache)
            gates += own
        return self.norm(rows), caches, gates

    def compute_output_spec(self, rows: Any, *_: Any, **__: Any) -> Any:
        gates = keras.KerasTensor((len(self.blocks), self._gates))
        return keras.KerasTensor(rows.shape, rows.dtype), gates
