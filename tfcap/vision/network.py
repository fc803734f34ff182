"""What every backbone architecture provides."""

import dataclasses
from typing import Any

import keras
import numpy as np

from tfcap.vision.checkpoint import Checkpoint, constant

Tensor = Any


@dataclasses.dataclass(frozen=True)
class Network:
    """A Keras graph from pixels to features.

    Attributes:
        pixels: The input, [B, S, S, 3] from 0 to 255.
        pooled: One vector per image, [B, D].
        grid: One vector per region, [B, G, G, D].
        blocks: Prefixes of the layers' names, bottom to top: the units that can be unfrozen.
    """

    pixels: Tensor
    pooled: Tensor
    grid: Tensor
    blocks: tuple[str, ...] = ()


def folded_convolution(
    checkpoint: Checkpoint, convolution: str, norm: str, epsilon: float, **options: Any
) -> keras.layers.Conv2D:
    """Returns one layer equal to a PyTorch convolution followed by its batch norm.

    Folding makes the pair a single fused kernel. It also freezes the norm's statistics, as
    tuning on small batches requires.
    """
    scale = checkpoint[f"{norm}.weight"] / np.sqrt(checkpoint[f"{norm}.running_var"] + epsilon)
    bias = checkpoint[f"{norm}.bias"] - scale * checkpoint[f"{norm}.running_mean"]
    kernel = checkpoint[f"{convolution}.weight"].transpose(2, 3, 1, 0) * scale
    return keras.layers.Conv2D(
        kernel.shape[-1],
        kernel.shape[:2],
        kernel_initializer=constant(kernel),
        bias_initializer=constant(bias),
        name=convolution.replace(".", "_"),
        **options,
    )
