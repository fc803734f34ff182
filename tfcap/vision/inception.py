"""Inception-v3 (Szegedy et al. 2016), wired for timm's and torchvision's weights."""

import keras
from keras import layers

from tfcap.vision.checkpoint import Checkpoint
from tfcap.vision.network import Network, Tensor, folded_convolution

_MIXED = tuple(f"Mixed_{name}" for name in "5b 5c 5d 6a 6b 6c 6d 6e 7a 7b 7c".split())  # noqa: SIM905


def build(checkpoint: Checkpoint) -> Network:
    """Returns the network for 299x299 pixels, with an 8x8x2048 grid."""

    def conv(x: Tensor, name: str, strides: int = 1, padding: str = "same") -> Tensor:
        options = {"strides": strides, "padding": padding, "activation": "relu"}
        return folded_convolution(checkpoint, f"{name}.conv", f"{name}.bn", 1e-3, **options)(x)

    def chain(x: Tensor, name: str, depth: int, halve: bool = False) -> Tensor:
        for index in range(1, depth):
            x = conv(x, f"{name}_{index}")
        return conv(x, f"{name}_{depth}", 2, "valid") if halve else conv(x, f"{name}_{depth}")

    def mixed(x: Tensor, block: str) -> Tensor:
        name = f"{block}.branch"
        if block == "Mixed_6a":
            branches = [conv(x, f"{name}3x3", 2, "valid"), chain(x, f"{name}3x3dbl", 3, True)]
            return layers.concatenate([*branches, layers.MaxPooling2D(3, 2)(x)])
        if block == "Mixed_7a":
            branches = [chain(x, f"{name}3x3", 2, True), chain(x, f"{name}7x7x3", 4, True)]
            return layers.concatenate([*branches, layers.MaxPooling2D(3, 2)(x)])
        if block.startswith("Mixed_5"):
            branches = [chain(x, f"{name}5x5", 2), chain(x, f"{name}3x3dbl", 3)]
        elif block.startswith("Mixed_6"):
            branches = [chain(x, f"{name}7x7", 3), chain(x, f"{name}7x7dbl", 5)]
        else:
            single, double = chain(x, f"{name}3x3", 1), chain(x, f"{name}3x3dbl", 2)
            branches = [conv(single, f"{name}3x3_2{half}") for half in "ab"]
            branches += [conv(double, f"{name}3x3dbl_3{half}") for half in "ab"]
        # PyTorch counts the padding in the average, and TensorFlow's "same" does not.
        averaged = layers.AveragePooling2D(3, 1)(layers.ZeroPadding2D(1)(x))
        return layers.concatenate(
            [conv(x, f"{name}1x1"), *branches, conv(averaged, f"{name}_pool")]
        )

    pixels = keras.Input((299, 299, 3), dtype="float32")
    x = layers.Rescaling(1 / 127.5, -1, dtype="float32")(pixels)
    x = conv(conv(x, "Conv2d_1a_3x3", 2, "valid"), "Conv2d_2a_3x3", 1, "valid")
    x = layers.MaxPooling2D(3, 2)(conv(x, "Conv2d_2b_3x3"))
    x = layers.MaxPooling2D(3, 2)(conv(conv(x, "Conv2d_3b_1x1"), "Conv2d_4a_3x3", 1, "valid"))
    for block in _MIXED:
        x = mixed(x, block)
    pooled = layers.GlobalAveragePooling2D(dtype="float32")(x)
    return Network(pixels, pooled, x, ("Conv2d", *_MIXED))
