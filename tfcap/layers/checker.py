"""What checks a caption against its picture, at a hundredth of the cost of SigLIP's text tower.

Shapes: B images, N captions, T steps, A principal axes of the memory.
"""

import keras
import tensorflow as tf

from tfcap.config import EncoderConfig, ModelConfig
from tfcap.layers.coverage import MeanPool
from tfcap.layers.parts import Linear, Part, sinusoids
from tfcap.layers.transformer import Encoder
from tfcap.text.vocabulary import PAD

_SHAPE = ModelConfig(width=256, feed_forward=512, dropout=0.0)
_ENCODER = EncoderConfig(layers=2)


class Checker(Part):
    """The text tower, distilled for one vocabulary, and a probe for people."""

    def __init__(self, tokens: int, axes: int) -> None:
        super().__init__("checker")
        spread = keras.initializers.RandomNormal(stddev=1.0)
        self.words = self.add_weight((tokens, _SHAPE.width), spread, name="words")
        self.encoder, self.pool = Encoder(_SHAPE, _ENCODER, "checker_encoder"), MeanPool("pool")
        self.output_layer = Linear(_SHAPE.width, axes, "checker_output", gain=0.1)
        self.probe = Linear(axes, 1, "checker_people", gain=0.0)
        self._axes = axes
        self.built = True  # It is exported on its own, without having been called.

    def embed(self, ids: tf.Tensor, dtype: tf.DType = tf.float32) -> tf.Tensor:
        """From captions [N, T] to where their embeddings lie on the memory's axes, [N, A]."""
        places = tf.range(tf.shape(ids)[1])
        real = (ids != PAD) | (places == 0)
        tokens = tf.cast(tf.gather(self.words, ids), dtype) + sinusoids(places, _SHAPE.width, dtype)
        return self.output_layer(self.pool(self.encoder(tokens, real), real)) * self._axes**-0.5

    def people(self, recalled: tf.Tensor) -> tf.Tensor:
        """From what images recall [B, A] to the logits [B] that anyone is shown."""
        return self.probe(recalled * self._axes**0.5)[:, 0]
