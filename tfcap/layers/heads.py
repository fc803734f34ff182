"""Dense heads on a model's image embedding: one for the brand, and one for each rating scale.

Shapes: B images, W width, C brands, L levels.
"""

from collections.abc import Mapping

import keras
import tensorflow as tf

from tfcap.config import RatingMode
from tfcap.schema.scales import Scale
from tfcap.storage import files


class Heads(keras.layers.Layer):
    """Fits any architecture. A brand's class is its index plus 1, and class 0 is no brand."""

    def __init__(
        self,
        width: int,
        brands: int,
        scales: Mapping[str, Scale],
        mode: RatingMode,
        unit_length: bool = False,
    ) -> None:
        """`unit_length` is for an embedding of unknown scale, on which a head can diverge."""
        super().__init__(name="heads")
        self.scales, self.mode, self._unit_length = tuple(scales.items()), mode, unit_length
        self._brand = keras.layers.Dense(brands + 1, name="brand") if brands else None
        self._ratings = [_rating_head(name, scale, mode) for name, scale in scales.items()]
        self.build((None, width))

    def build(self, shape: tuple[int | None, int]) -> None:
        for head in (self._brand, *self._ratings):
            if head is not None:
                head.build(shape)

    def _scaled(self, embedding: tf.Tensor) -> tf.Tensor:
        return tf.math.l2_normalize(embedding, axis=-1) if self._unit_length else embedding

    def brand_logits(self, embedding: tf.Tensor) -> tf.Tensor:
        """Returns [B, C + 1]."""
        assert self._brand is not None
        return self._brand(self._scaled(embedding))

    def rating_outputs(self, embedding: tf.Tensor) -> dict[str, tf.Tensor]:
        """Returns, by scale, logits [B, L] or for regression the level itself, [B, 1]."""
        outputs = {}
        for (name, scale), head in zip(self.scales, self._ratings, strict=True):
            middle = (scale.lowest + scale.highest) / 2 if self.mode == "regression" else 0.0
            outputs[name] = head(self._scaled(embedding)) + middle
        return outputs

    def ratings(self, embedding: tf.Tensor) -> dict[str, tf.Tensor]:
        """Returns `expected/NAME` [B] and, except for regression, `distribution/NAME` [B, L]."""
        ratings, outputs = {}, self.rating_outputs(embedding)
        for name, scale in self.scales:
            if self.mode == "regression":
                level = outputs[name][:, 0]
                ratings[f"expected/{name}"] = tf.clip_by_value(level, scale.lowest, scale.highest)
                continue
            # The sigmoids of soft targets need not sum to 1. This divides them by their sum.
            soft = self.mode == "soft_targets"
            shares = tf.nn.softmax(tf.math.log_sigmoid(outputs[name]) if soft else outputs[name])
            ratings[f"distribution/{name}"] = shares
            ratings[f"expected/{name}"] = tf.reduce_sum(shares * list(map(float, scale.levels)), -1)
        return ratings


def _rating_head(name: str, scale: Scale, mode: RatingMode) -> keras.layers.Dense:
    # Named by what it predicts, so that a later stage takes over only a head that means the same.
    meaning = files.digest(f"{name}/{scale.lowest}/{scale.highest}/{mode}".encode(), length=8)
    units = 1 if mode == "regression" else len(scale.levels)
    # Each sigmoid starts at an even share. From 1/2, few steps would all go into the biases.
    start = -float(tf.math.log(units - 1.0)) if mode == "soft_targets" else 0.0
    bias = keras.initializers.Constant(start)
    return keras.layers.Dense(units, bias_initializer=bias, name=f"rating_{meaning}")
