"""A backbone without weights, whose features are the image shrunk to 12x12.

It needs no download, which suits the demo and the tests. It cannot understand a photo.
"""

import keras
from keras import layers

from tfcap.vision.network import Network


def build() -> Network:
    """Returns the network for 48x48 pixels. Each of its 4x4 regions holds its own 12x12."""
    pixels = keras.Input((48, 48, 3), dtype="float32")
    x = layers.Rescaling(1 / 127.5, -1, dtype="float32")(pixels)
    pooled = layers.Flatten(dtype="float32")(layers.AveragePooling2D(4, dtype="float32")(x))
    regions = keras.ops.image.extract_patches(x, 12)
    return Network(pixels, pooled, regions)
