"""A pretrained image encoder as a Keras model."""

import contextlib
from collections.abc import Callable, Iterator

import keras
import numpy as np
import tensorflow as tf

from tfcap.compute import runtime, threads
from tfcap.errors import TfcapError, suggest
from tfcap.layers import final
from tfcap.schema.backbones import DEFAULT_WEIGHTS, NONE, REGIONS, BackboneId
from tfcap.vision import blank, inception, model_files, resnet, siglip, thumbnail
from tfcap.vision.checkpoint import Checkpoint

Encoder = Callable[[np.ndarray], dict[str, tf.Tensor]]

_PRETRAINED = {"siglip": siglip.build, "inception_v3": inception.build, "resnet50": resnet.build}
_WEIGHTLESS = {"thumbnail": thumbnail.build, NONE: blank.build}


class Backbone:
    """Turns pixels into features.

    Attributes:
        id: Its name and weights.
        size: The side S of the square that images are resized to.
        width: The length D of a feature vector.
        grid: The side of its own grid of regions.
        precision: Its policy.
        model: The Keras model, from [B, S, S, 3] in 0 to 255 to `pooled` and `grid`.
    """

    def __init__(self, name: str, weights: str | None = None, policy: str = "float32") -> None:
        """Loads `weights` (a folder or Hugging Face name) under a Keras dtype `policy`.

        The policy `int8` gives a SigLIP that runs only through `encoder`, and has no blocks to
        tune. Any other backbone takes it for `auto`.
        """
        self._int8 = policy == "int8" and name == "siglip"
        policy = runtime.resolve_precision(policy) if policy == "int8" else policy
        self.precision = "int8" if self._int8 else policy
        if name == REGIONS:
            raise TfcapError(
                "The model reads region features from your own detector, which tfcap does not "
                "have, so it cannot read photos. Store their features with `tfcap prepare "
                "--regions=DIR`, and caption those with `tfcap evaluate`."
            )
        if name not in DEFAULT_WEIGHTS:
            raise TfcapError(f"There is no backbone '{name}'. {suggest(name, DEFAULT_WEIGHTS)}")
        if name in _PRETRAINED:
            checkpoint = Checkpoint(weights or DEFAULT_WEIGHTS[name])
            with _dtype_policy(policy):
                network = (
                    siglip.build(checkpoint, True) if self._int8 else _PRETRAINED[name](checkpoint)
                )
            self.id = BackboneId(name, checkpoint.source, checkpoint.fingerprint())
        else:
            network, self.id = _WEIGHTLESS[name](), BackboneId(name, "", "")
        outputs = {"pooled": network.pooled, "grid": network.grid}
        self.model = keras.Model(network.pixels, outputs, name=name)
        self.model.trainable = False
        self.size: int = network.pixels.shape[1]
        self.width: int = network.pooled.shape[1]
        self.grid: int = network.grid.shape[1]
        self.pixels_spec = tf.TensorSpec(network.pixels.shape, tf.uint8)
        self._blocks = network.blocks

    @staticmethod
    def source(weights: str) -> str:
        """Spells `weights` for storing: a folder in full, and a name with its commit."""
        return model_files.exact(weights)

    def require(self, id: BackboneId) -> None:
        """Refuses to stand in for other weights than its own."""
        if not self.id.same_as(id):
            raise TfcapError(
                f"The model needs the backbone {id}, and {self.id} has other weights. "
                "Give the right ones with --backbone_weights."
            )

    def __call__(self, pixels: tf.Tensor, grid: int = 0) -> dict[str, tf.Tensor]:
        """Returns float32 `pooled` [B, D] and, averaged down to that side, `grid` [B, G*G, D]."""
        outputs = self.model(tf.cast(pixels, tf.float32))
        features = {"pooled": tf.cast(outputs["pooled"], tf.float32)}
        if grid:
            regions = tf.reshape(outputs["grid"], (-1, self.grid**2, outputs["grid"].shape[-1]))
            shares = _shares(self.grid, grid)
            features["grid"] = tf.matmul(np.kron(shares, shares), tf.cast(regions, tf.float32))
        return features

    def encoder(self, grid: int = 0) -> Encoder:
        """Returns the fastest form of a call, for weights that will not change, outside a graph."""
        rows = 1 if self._int8 else None
        spec = tf.TensorSpec((rows, self.size, self.size, 3), tf.uint8)
        with final.weights():
            graph = tf.function(lambda x: self(x, grid), autograph=False).get_concrete_function(
                spec
            )

        def encode(pixels: np.ndarray) -> dict[str, tf.Tensor]:
            parts = threads.in_parts(lambda part: graph(pixels[part]), len(pixels), most=rows or 0)
            return {name: tf.concat([part[name] for part in parts], 0) for name in parts[0]}

        return encode

    def unfreeze(self, top_blocks: int | None = None) -> None:
        """Makes the top blocks trainable, or all of them."""
        prefixes = self._blocks[-top_blocks:] if top_blocks else self._blocks
        self.model.trainable = True
        for layer in self.model.layers:
            layer.trainable = layer.name.startswith(prefixes)


def _shares(cells: int, bins: int) -> np.ndarray:
    """[bins, cells]: the share of each bin that each cell covers, along one axis."""
    fine = np.eye(cells, dtype=np.float32).repeat(bins, axis=0)
    return fine.reshape(bins, cells, cells).mean(axis=1)


@contextlib.contextmanager
def _dtype_policy(policy: str) -> Iterator[None]:
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
