"""ResNet-50 (He et al. 2016, with the stride on the 3x3), wired for timm's weights."""

import keras
import numpy as np
from keras import layers

from tfcap.vision.checkpoint import Checkpoint
from tfcap.vision.network import Network, Tensor, folded_convolution

_DEPTHS = (3, 4, 6, 3)
_MEAN = np.array([0.485, 0.456, 0.406])
_DEVIATION = np.array([0.229, 0.224, 0.225])


def build(checkpoint: Checkpoint) -> Network:
    """Returns the network for 224x224 pixels, with a 7x7x2048 grid."""

    def conv(x: Tensor, name: str, norm: str, strides: int = 1, relu: bool = True) -> Tensor:
        options = {"strides": strides, "activation": "relu" if relu else None}
        layer = folded_convolution(checkpoint, name, norm, 1e-5, **options)
        # With a stride, TensorFlow's "same" pads one side more, and PyTorch pads both alike.
        margin = layer.kernel_size[0] // 2
        return layer(layers.ZeroPadding2D(margin)(x) if margin else x)

    def bottleneck(x: Tensor, name: str, strides: int) -> Tensor:
        y = conv(x, f"{name}.conv1", f"{name}.bn1")
        y = conv(y, f"{name}.conv2", f"{name}.bn2", strides)
        y = conv(y, f"{name}.conv3", f"{name}.bn3", relu=False)
        if name.endswith(".0"):
            x = conv(x, f"{name}.downsample.0", f"{name}.downsample.1", strides, relu=False)
        return layers.ReLU()(layers.add([y, x]))

    pixels = keras.Input((224, 224, 3), dtype="float32")
    scale, offset = 1 / (255 * _DEVIATION), -_MEAN / _DEVIATION
    x = layers.Rescaling(scale.tolist(), offset.tolist(), dtype="float32")(pixels)
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(conv(x, "conv1", "bn1", 2)))
    blocks = ["conv1"]
    for stage, depth in enumerate(_DEPTHS, start=1):
        for index in range(depth):
            x = bottleneck(x, f"layer{stage}.{index}", 2 if stage > 1 and index == 0 else 1)
            blocks.append(f"layer{stage}_{index}_")
    return Network(pixels, layers.GlobalAveragePooling2D(dtype="float32")(x), x, tuple(blocks))
