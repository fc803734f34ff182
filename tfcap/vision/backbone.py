"""A pretrained image encoder as a Keras model."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping

import keras
import numpy as np
import tensorflow as tf

from tfcap import plugins
from tfcap.compute import threads
from tfcap.compute.arithmetic import EXACT, Arithmetic
from tfcap.errors import TfcapError
from tfcap.layers.base import set_arithmetic
from tfcap.schema.backbones import DEFAULT_WEIGHTS, NONE, REGIONS, SMOLVLM, BackboneId
from tfcap.storage import files
from tfcap.vision import blank, inception, model_files, resnet, siglip, smolvlm, thumbnail
from tfcap.vision.checkpoint import Checkpoint

Encoder = Callable[[np.ndarray], dict[str, tf.Tensor]]

_WITH_INT8 = {"siglip": siglip.build, SMOLVLM: smolvlm.build}
_PRETRAINED = _WITH_INT8 | {"inception_v3": inception.build, "resnet50": resnet.build}
_WEIGHTLESS = {"thumbnail": thumbnail.build, NONE: blank.build}


class Backbone:
    """Turns pixels into features.

    Attributes:
        id: Its name and weights.
        size: The side S of the square that images are resized to.
        width: The length D of a feature vector.
        grid: The side of its own grid of regions.
        tuned: Whether a run's weights stand in place of some of the pretrained ones.
        model: The Keras model, from [B, S, S, 3] in 0 to 255 to `pooled` and `grid`.
    """

    def __init__(
        self,
        name: str,
        weights: str | None = None,
        arithmetic: Arithmetic = EXACT,
        tuned: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        """Loads `weights`, a folder or Hugging Face name, and then any that a run has `tuned`.

        With frozen arithmetic it runs only through `encoder`. Only SigLIP's encoder has int8.
        """
        if name not in DEFAULT_WEIGHTS:  # Another package's network chooses its own dtypes.
            arithmetic = EXACT
        int8 = arithmetic.int8 and name in _WITH_INT8 and not tuned
        self.arithmetic, self.tuned = dataclasses.replace(arithmetic, int8=int8), bool(tuned)
        if name == REGIONS:
            raise TfcapError(
                "The model reads region features from your own detector, which tfcap does not "
                "have, so it cannot read photos. Store their features with `tfcap prepare "
                "--regions=DIR`, and caption those with `tfcap evaluate`."
            )
        if name in _PRETRAINED:
            checkpoint = Checkpoint(weights or DEFAULT_WEIGHTS[name])
            with _dtype_policy(arithmetic.policy):
                network = (
                    _WITH_INT8[name](checkpoint, True) if int8 else _PRETRAINED[name](checkpoint)
                )
            self.id = BackboneId(name, checkpoint.source, checkpoint.fingerprint())
        elif name in _WEIGHTLESS:
            network, self.id = _WEIGHTLESS[name](), BackboneId(name, "", "")
        else:
            network = plugins.BACKBONES[name](weights or None)
            values = keras.Model(network.pixels, [network.pooled, network.grid]).get_weights()
            fingerprint = files.digest(name.encode(), *(one.tobytes() for one in values))
            self.id = BackboneId(name, self.source(weights) if weights else "", fingerprint)
        outputs = {"pooled": network.pooled, "grid": network.grid}
        self.model = keras.Model(network.pixels, outputs, name=name)
        self.model.trainable = False
        self.size: int = network.pixels.shape[1]
        self.width: int = network.pooled.shape[1]
        self.grid: int = network.grid.shape[1]
        self._blocks = network.blocks
        self._encoders: dict[int, Encoder] = {}
        # The int8 blocks have kernels of their own, and the layers around them stay in floats.
        set_arithmetic(self.model, dataclasses.replace(arithmetic, int8=False))
        self._assign(tuned or {})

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
            features["grid"] = self.averaged(tf.cast(regions, tf.float32), grid)
        return features

    def averaged(self, regions: tf.Tensor, grid: int) -> tf.Tensor:
        """From its own grid of regions to [B, G*G, D]."""
        shares = _shares(self.grid, grid)
        return regions if grid == self.grid else tf.matmul(np.kron(shares, shares), regions)

    def pooler(self, windows: np.ndarray) -> keras.Model:
        """Returns `siglip.pooler` with the pretrained weights, in this arithmetic's floats."""
        with _dtype_policy(self.arithmetic.policy):
            model = siglip.pooler(Checkpoint(self.id.weights), windows)
        set_arithmetic(model, dataclasses.replace(self.arithmetic, int8=False))
        return model

    def encoder(self, grid: int = 0) -> Encoder:
        """Returns a call as a graph function. A frozen one uses threads, so no graph calls it."""
        if grid not in self._encoders:
            self._encoders[grid] = self._traced(grid)
        return self._encoders[grid]

    def _traced(self, grid: int) -> Encoder:
        # A large image's attention takes 100 MB, and its products are large enough by themselves.
        rows = 1 if self.arithmetic.int8 or (self.arithmetic.frozen and self.size > 384) else None
        spec = tf.TensorSpec((rows, self.size, self.size, 3), tf.uint8)
        graph = functools.partial(self, grid=grid)
        if not self.arithmetic.eager:
            function = tf.function(lambda pixels: self(pixels, grid), [spec], autograph=False)
            if not self.arithmetic.frozen:
                return function
            graph = function.get_concrete_function()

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

    def _assign(self, tuned: Mapping[str, np.ndarray]) -> None:
        own = {f"backbone/{weight.path}": weight for weight in self.model.weights}
        for name, value in tuned.items():
            if name not in own or own[name].shape != value.shape:
                raise TfcapError(
                    f"The model's tuned {name} does not fit {self.id}. "
                    "Restore the files that were written together."
                )
            own[name].assign(tf.cast(value, own[name].dtype))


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
