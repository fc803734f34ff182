"""SmolVLM's image tower: SigLIP's encoder, and a connector to the language model's width.

Shapes: B images, D the encoder's width, W the language model's.
"""

import numpy as np
import tensorflow as tf
from keras import layers

from tfcap.vision import siglip
from tfcap.vision.checkpoint import Checkpoint
from tfcap.vision.network import Network
from tfcap.vision.siglip_encoder import Wiring


def build(checkpoint: Checkpoint, int8: bool = False) -> Network:
    """Its grid holds the tokens that the language model reads, and `pooled` is their mean."""
    tower = Wiring(checkpoint, "model.vision")
    pixels, x, side = siglip.encoded(tower, int8)
    weight = checkpoint["model.connector.modality_projection.proj.weight"]
    factor, depth, width = checkpoint.config["scale_factor"], x.shape[1], len(weight)

    def shuffled(rows: tf.Tensor) -> tf.Tensor:
        """Each square of neighbouring patches becomes one row."""
        lines = tf.reshape(rows, (-1, factor, side // factor, factor * depth))
        return tf.reshape(tf.transpose(lines, (0, 2, 1, 3)), (-1, factor * factor * depth))

    x = tower.dense(layers.Lambda(shuffled)(x), "connector", weight, np.zeros(width, np.float32))
    shape = (-1, side // factor, side // factor, width)
    grid = layers.Lambda(lambda rows: tf.reshape(rows, shape))(x)
    pooled = layers.GlobalAveragePooling2D()(grid)
    return Network(pixels, pooled, grid, (*siglip.stages(tower), "connector"))
