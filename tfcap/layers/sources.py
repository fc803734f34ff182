"""From image features and labels to the tokens that an encoder reads.

Shapes: B images, S places, D feature width, W width. Each layer returns the tokens [B, S, W] and
which of them are real, [B, S].
"""

from typing import Any

import keras
import tensorflow as tf

from tfcap.config import MAX_LABELS, ModelConfig
from tfcap.layers import parts
from tfcap.layers.packing import Evenly
from tfcap.layers.parts import Dropout, Linear, Part
from tfcap.text.vocabulary import PAD

# Of a learned embedding at the start, beside tokens whose entries have a spread of about 1.
_SMALL = 0.3
# Over one token, attention would give every step the same.
_RECALLED_TOKENS = 4


def real_regions(grid: tf.Tensor) -> tf.Tensor:
    """[B, S]. Zeros are padding: among a user's region features, or in place of a text's."""
    return keras.ops.any(keras.ops.not_equal(grid, 0), axis=-1)


class _Source(Part):
    def __init__(self, width: int, name: str) -> None:
        super().__init__(name)
        self._width = width

    def _table(self, rows: int, name: str) -> keras.Variable:
        spread = keras.initializers.RandomNormal(stddev=_SMALL)
        return self.add_weight((rows, self._width), spread, name=name)

    def compute_output_spec(self, *_: Any, **__: Any) -> Any:
        tokens = keras.KerasTensor((None, None, self._width), self.compute_dtype)
        return tokens, keras.KerasTensor((None, None), "bool")


class ImageTokens(_Source):
    """The pooled vector, any regions with embeddings of their places, and what is `recalled`."""

    def __init__(self, config: ModelConfig, feature_width: int, name: str) -> None:
        super().__init__(config.width, name)
        self._unit_length = config.standardize
        self.dropout = Dropout(config.feature_dropout, f"{name}_dropout")
        shapes = {
            "pooled": config.pooled and (feature_width, config.width),
            "grid": config.grid and (feature_width, config.width),
            "recalled": config.recalled and (config.recalled, _RECALLED_TOKENS * config.width),
        }
        self.projections = {
            kind: Linear(*shape, f"{name}_{kind}") for kind, shape in shapes.items() if shape
        }
        self.places = self._table(config.grid**2, "places") if config.grid else None

    def call(
        self, features: dict[str, tf.Tensor], real: dict[str, tf.Tensor], training: bool = False
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """`real` has the masks of those features that may be padding."""
        tokens, masks = [], []
        for kind, values in sorted(features.items()):
            # Each of these comes at unit length, for all of an image's entries together.
            unit_length = self._unit_length or kind == "recalled"
            scale = values.shape[1:].num_elements() ** 0.5 if unit_length else 1.0
            rows = tf.reshape(tf.cast(values, self.compute_dtype), (-1, values.shape[-1]))
            rows = self.projections[kind](self.dropout(rows)) * scale
            own = Evenly(tf.shape(values)[0]).group(tf.reshape(rows, (-1, self._width)))
            tokens.append(own + tf.cast(self.places, own.dtype) if kind == "grid" else own)
            places = tf.shape(own)[:2]
            masks.append(tf.reshape(real[kind], places) if kind in real else tf.ones(places, bool))
        return tf.concat(tokens, 1), tf.concat(masks, 1)


class LabelTokens(_Source):
    """Figures 3 and 4: a token's embedding, plus that of its label's rank and of any type.

    With `ordered`, the sinusoids of a plain Transformer are added. With `neighbours`, so is a
    projection of the tokens on either side within the label, since nothing else tells their order.
    """

    def __init__(self, width: int, types: int, ordered: bool, neighbours: bool, name: str) -> None:
        super().__init__(width, name)
        self._ordered = ordered
        self.ranks = self._table(MAX_LABELS + 1, "ranks")
        self.types = self._table(types + 1, "types") if types else None
        self.sides = Linear(2 * width, width, f"{name}_sides", 0.5) if neighbours else None

    def call(self, embedded: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """`labels` [B, S, 3] is each token with its label's rank and type, which count from 1."""
        ids, ranks, types = tf.unstack(labels, 3, axis=2)
        tokens = embedded + tf.gather(tf.cast(self.ranks, embedded.dtype), ranks)
        if self.types is not None:
            tokens += tf.gather(tf.cast(self.types, embedded.dtype), types)
        if self._ordered:
            tokens += parts.sinusoids(tf.range(tf.shape(ids)[1]), self._width, tokens.dtype)
        if self.sides is not None:
            same = tf.cast(ranks[:, 1:] == ranks[:, :-1], embedded.dtype)[..., None]
            before = tf.pad(embedded[:, :-1] * same, [[0, 0], [1, 0], [0, 0]])
            after = tf.pad(embedded[:, 1:] * same, [[0, 0], [0, 1], [0, 0]])
            layout = Evenly(tf.shape(ids)[0])
            tokens += layout.group(self.sides(layout.ungroup(tf.concat([before, after], 2))))
        return tokens, ids != PAD
