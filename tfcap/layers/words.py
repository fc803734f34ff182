"""The two ends of a decoder: ids to vectors, and vectors to logits."""

from typing import Any

import keras
import tensorflow as tf

from tfcap.layers.base import Layer
from tfcap.layers.packing import in_few_shapes


class Words(Layer):
    """Embeds ids [R] as [R, W] or, with `reverse`, turns [R, W] into logits [R, V]."""

    def __init__(
        self, size: int, width: int, scale: float, tied: bool = False, **options: Any
    ) -> None:
        super().__init__(autocast=False, **options)

        def table(name: str) -> keras.Variable:
            uniform = keras.initializers.RandomUniform(-scale, scale)
            return self.add_weight((size, width), uniform, name=name)

        self.size = size
        self.embeddings = table("embeddings")
        self.predictions = self.embeddings if tied else table("predictions")
        self.bias = self.add_weight((size,), "zeros", name="bias")

    def call(self, inputs: tf.Tensor, reverse: bool = False, training: bool = False) -> tf.Tensor:
        if not reverse:
            return tf.gather(self.read(self.embeddings, self.compute_dtype), inputs)
        rows = tf.cast(inputs, self.compute_dtype)
        logits = in_few_shapes(self._logits, rows) if training else self._logits(rows)
        return tf.cast(logits, tf.float32)

    def _logits(self, rows: tf.Tensor) -> tf.Tensor:
        return self.dense(rows, self.predictions, self.bias, transposed=True)
