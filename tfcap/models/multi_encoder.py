"""The multi-encoder Transformer of Zhao et al. 2019, over any list of sources.

Shapes: B images, N captions, K beams, S places of a source, R real steps, W width.

Each source of labels is an input [B, S, 3], as `LabelEncoder` makes it. With coverage control, the
graph also takes each caption's true `coverage` [N, 2], and returns the predicted one, [B, 2].
"""

from typing import NamedTuple

import keras
import tensorflow as tf

from tfcap.config import ModelConfig
from tfcap.layers.copying import Copier
from tfcap.layers.coverage import MeanPool, Regressors, StartToken
from tfcap.layers.packing import Shared
from tfcap.layers.sources import ImageTokens, LabelTokens, real_regions
from tfcap.layers.standardize import Standardize
from tfcap.layers.steps import PerStep, Previous
from tfcap.layers.transformer import Decoder, Encoder, Memory
from tfcap.layers.words import Words
from tfcap.models.base import Boost, CaptionModel, Sizes, Start, Tensors, graph_inputs
from tfcap.text.vocabulary import START


class Context(NamedTuple):
    memories: list[list[Memory]]
    coverage: tf.Tensor | tuple[()]
    copied: tuple[tf.Tensor, ...]


class _Layers:
    """The layers, and the wiring that the graph and the stepwise decoder share."""

    def __init__(self, config: ModelConfig, sizes: Sizes, standardizers: dict) -> None:
        width, self.standardizers = config.width, standardizers
        self.words = Words(sizes.tokens, width, (3 / width) ** 0.5, tied=True, name="words")
        self.sources = {one: _source(one, config, sizes) for one in config.sources}
        self.encoders = {
            one: Encoder(config, getattr(config.encoders, one), f"{one}_encoder")
            for one in config.sources
        }
        self.pool, self.decoder = MeanPool("pool"), Decoder(config, "decoder")
        self.copier = Copier(width, "copier") if config.copy else None
        self.start_token = StartToken(width, "start") if config.coverage else None
        self.scores = Standardize((2,), name="standardize_coverage") if config.coverage else None
        inputs = len(config.sources) * width
        self.regressors = Regressors(inputs, "regressors") if config.coverage else None
        self._scale = keras.layers.Rescaling(width**0.5, name="word_scale")

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        return self._scale(self.words(ids))

    def encode(self, inputs: Tensors) -> tuple[Tensors, list[tf.Tensor], list[tf.Tensor]]:
        """Returns each source's encoding [B, S, W], real places [B, S] and mean [B, W]."""
        encoded: Tensors = {}
        real, pooled, recalls = [], [], "recalled" in inputs
        for name, source in self.sources.items():
            if name == "image":
                features = {key: layer(inputs[key]) for key, layer in self.standardizers.items()}
                features |= {key: inputs[key] for key in inputs.keys() & {"recalled"}}
                # A text has only what it recalls, and zeros for the rest.
                padded = [one for one in self.standardizers if one == "grid" or recalls]
                tokens, mask = source(features, {key: real_regions(inputs[key]) for key in padded})
            else:
                tokens, mask = source(self.embed(inputs[name][:, :, 0]), inputs[name])
            encoded[name] = self.encoders[name](tokens, mask)
            real.append(mask)
            pooled.append(self.pool(encoded[name], mask))
        return encoded, real, pooled


class MultiEncoder(CaptionModel):
    def __init__(self, config: ModelConfig, sizes: Sizes) -> None:
        inputs, standardizers = graph_inputs(sizes.features, config.grid)
        if not ("image" in config.sources and config.pooled):
            inputs = {name: one for name, one in inputs.items() if name not in standardizers}
            standardizers = {}
        if config.recalled:
            inputs["recalled"] = keras.Input((config.recalled,), name="recalled")
        for name in (name for name in config.sources if name != "image"):
            inputs[name] = keras.Input((None, 3), dtype="int32", name=name)
        own = _Layers(config, sizes, standardizers)

        tokens, owners = inputs["tokens"], inputs["owners"]
        encoded, real, pooled = own.encode(inputs)
        outputs = {"embedding": pooled[0]}
        previous = Previous()(tokens)
        rows = own.embed(previous)
        if own.start_token is not None and own.regressors is not None and own.scores is not None:
            inputs["coverage"] = keras.Input((2,), name="coverage")
            scores = PerStep(autocast=False)(own.scores(inputs["coverage"]), tokens)
            rows = own.start_token(rows, keras.ops.equal(previous, START), scores)
            outputs["coverage"] = own.regressors(pooled)
        hidden, outputs["gates"] = own.decoder(rows, tokens, owners, list(encoded.values()), real)
        outputs["logits"] = own.words(hidden, reverse=True)
        if own.copier is not None:
            copied = (encoded["entities"], inputs["entities"])
            outputs["logits"] = own.copier(outputs["logits"], hidden, *copied, tokens, owners)
        super().__init__(inputs, outputs, name="multi_encoder")
        self.standardizers, self.coverage_standardizer, self._own = standardizers, own.scores, own

    @property
    def detached_weights(self) -> list[keras.Variable]:
        return [] if self._own.regressors is None else self._own.regressors.trainable_weights

    def start(self, inputs: Tensors, boost: Boost = tf.identity) -> Start:
        own = self._own
        encoded, real, pooled = own.encode(inputs)
        memories, past = own.decoder.start(list(encoded.values()), real)
        copied = () if own.copier is None else (encoded["entities"], inputs["entities"])
        if own.regressors is None or own.scores is None:
            return Start(pooled[0], Context(memories, (), copied), past)
        target = boost(own.regressors(pooled))
        return Start(pooled[0], Context(memories, own.scores(target), copied), past, target)

    def step(
        self, ids: tf.Tensor, position: tf.Tensor, context: Context, state: Shared
    ) -> tuple[tf.Tensor, Shared]:
        own = self._own
        rows = own.embed(ids)
        if own.start_token is not None:
            beams = tf.size(ids) // tf.maximum(tf.shape(context.coverage)[0], 1)
            rows = own.start_token(rows, ids == START, tf.repeat(context.coverage, beams, 0))
        hidden, state = own.decoder.step(rows, position, context.memories, state)
        logits = own.words(hidden, reverse=True)
        if own.copier is not None:
            logits = own.copier(logits, hidden, *context.copied)
        return logits, state


def _source(name: str, config: ModelConfig, sizes: Sizes) -> ImageTokens | LabelTokens:
    if name == "image":
        return ImageTokens(config, sizes.features, "image")
    return LabelTokens(
        config.width,
        types=0 if name == "objects" else sizes.types,
        ordered=name == "labels",
        neighbours=config.copy and name == "entities",
        name=f"{name}_tokens",
    )
