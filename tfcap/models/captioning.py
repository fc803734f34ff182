"""A model with its config, vocabulary and backbone: what a run directory stores."""

from collections.abc import Callable

import msgspec
import numpy as np
import tensorflow as tf

from tfcap import files, runtime
from tfcap.backbones import BackboneId, feature_shapes
from tfcap.config import Config, SearchConfig
from tfcap.decoding.beam_search import Beams, beam_search
from tfcap.decoding.sentences import detokenize
from tfcap.errors import TfcapError
from tfcap.layers.heads import Heads
from tfcap.models import arrays
from tfcap.models.base import CaptionModel, Tensors
from tfcap.models.show_and_tell import ShowAndTell
from tfcap.readers.configs import read_config
from tfcap.run_directory import RunDirectory, RunInfo
from tfcap.text.vocabulary import Vocabulary
from tfcap.vision.backbone import Backbone

ARCHITECTURES = {"show_and_tell": ShowAndTell}


class _WeightsNote(msgspec.Struct):
    vocabulary: str


class Captioning:
    """From pixels or features to sentences. Training, evaluation and export all go through it."""

    def __init__(self, config: Config, vocabulary: Vocabulary, info: RunInfo) -> None:
        """Builds the model with fresh weights."""
        self.config, self.vocabulary, self.info = config, vocabulary, info
        architecture = ARCHITECTURES[config.model.architecture]
        self.model: CaptionModel = architecture(config.model, len(vocabulary), info.feature_width)
        self.heads = Heads(
            config.model.width,
            len(vocabulary.brands),
            info.scales,
            config.ratings.mode,
            unit_length=not config.model.standardize,
        )
        self._shapes = feature_shapes(info.feature_width, config.model.grid)
        self.backbone: Backbone | None = None
        # The backbone's weights that this run or an earlier stage has changed.
        self._tuned: dict[str, np.ndarray] = {}

    @property
    def writes(self) -> bool:
        """Whether it has learnt captions, and not only brands or ratings."""
        return bool(self.vocabulary.words)

    @property
    def backbone_id(self) -> BackboneId:
        """Identifies the features that the stored model reads."""
        values = (self._tuned[name].tobytes() for name in sorted(self._tuned))
        tuning = files.digest(*values) if self._tuned else ""
        return msgspec.structs.replace(self.info.backbone, tuning=tuning)

    @classmethod
    def load(
        cls,
        run: RunDirectory,
        *,
        with_backbone: bool = True,
        backbone_weights: str | None = None,
        precision: str = "auto",
    ) -> "Captioning":
        """Returns the run's best model. Without its backbone, it reads only cached features."""
        info = run.read_info()
        vocabulary = files.read_json(run.vocabulary, Vocabulary)
        archive = arrays.Archive.read(run.weights, _WeightsNote)
        if archive.note.vocabulary != vocabulary.fingerprint():
            raise TfcapError(
                f"{run.vocabulary} is not the vocabulary that {run.weights} was trained with. "
                "Restore the files that were written together."
            )
        loaded = cls(read_config(run.config), vocabulary, info)
        archive.assign_to(loaded.weights())
        loaded._tuned = {n: a for n, a in archive.arrays.items() if n.startswith("backbone/")}
        if with_backbone:
            policy = runtime.resolve_precision(precision)
            loaded.attach(
                Backbone(info.backbone.name, backbone_weights or info.backbone.weights, policy)
            )
        return loaded

    def inherit(self, parent: "Captioning") -> None:
        """Takes an earlier stage's weights. Those of new words, brands and heads stay fresh."""
        ours = self.weights()
        for name, variable in parent.weights().items():
            if name in ours:
                value = ours[name].numpy()
                value[tuple(map(slice, variable.shape))] = variable.numpy()
                ours[name].assign(value)
        self._tuned = parent._tuned

    def attach(self, backbone: Backbone) -> None:
        """Lets the model read pixels."""
        backbone.require(self.info.backbone)
        weights = arrays.by_path("backbone", backbone.model.weights)
        for name, value in self._tuned.items():
            weights[name].assign(tf.cast(value, weights[name].dtype))
        self.backbone = backbone
        self._encode = tf.function(
            lambda pixels: backbone(pixels, self.config.model.grid),
            [backbone.pixels_spec],
            autograph=False,
        )
        if self.config.backbone.tune:
            backbone.unfreeze(self.config.backbone.top_blocks)

    def weights(self) -> arrays.Variables:
        """Returns the weights of the model, its heads, and the backbone's blocks that it tunes."""
        tuned = self.backbone.model.trainable_weights if self.backbone else []
        own = arrays.by_path("model", [*self.model.weights, *self.heads.weights])
        return own | arrays.by_path("backbone", tuned)

    def save_description(self, run: RunDirectory) -> None:
        """Writes all but the weights. run.json comes last, and marks the rest as whole."""
        with files.replacing(run.config) as scratch:
            scratch.write_bytes(msgspec.toml.encode(self.config))
        files.write_json(run.vocabulary, self.vocabulary)
        files.write_json(run.info, self.info)

    def save_weights(self, run: RunDirectory) -> None:
        arrays.save(
            run.weights,
            {**self._tuned, **self.weights()},
            _WeightsNote(self.vocabulary.fingerprint()),
        )

    def search(self, beam_size: int | None = None) -> SearchConfig:
        """Returns the run's search settings, with another beam size if one is given."""
        if beam_size is None:
            return self.config.search
        try:
            settings = msgspec.to_builtins(self.config.search) | {"beam_size": beam_size}
            return msgspec.convert(settings, SearchConfig)
        except msgspec.ValidationError:
            raise TfcapError(f"The beam size must be from 1 to 64, not {beam_size}.") from None

    def encode(self, batch: Tensors) -> Tensors:
        """Returns the batch with features in place of any `pixels`."""
        if "pixels" not in batch:
            return batch
        others = {name: value for name, value in batch.items() if name != "pixels"}
        return others | self._encode(batch["pixels"])

    def features(self, batch: Tensors) -> Tensors:
        """Returns the batch's cached features, or those of its `pixels`."""
        encoded = self.encode(batch)
        return {name: encoded[name] for name in self._shapes}

    def generate(self, batch: Tensors, search: SearchConfig, keep: int = 1) -> Tensors:
        """Returns all that the model says of each image, which `outputs.read` puts into words.

        `captions` and `scores` [B, keep], best first, are empty and 0 if it writes none. With C
        brands, `named` [B, C] marks those in the best caption, and `confidences` [B, C] is 0 for
        all but those and the brand head's choice. The ratings are those of `Heads.ratings`.
        """
        features = self.features(batch)
        embedding = self.model.embed(features)
        beams = self._search(features, search, keep)
        exists = tf.math.is_finite(beams.scores)
        captions = tf.where(exists, detokenize(beams.ids, self.vocabulary), "")
        outputs = {"captions": captions, "scores": beams.scores} | self.heads.ratings(embedding)
        if classwords := self.vocabulary.classwords:
            named = tf.reduce_any(beams.ids[:, 0, :, None] == classwords, axis=1)
            chances = tf.nn.softmax(self.heads.brand_logits(embedding))
            chosen = (chances == tf.reduce_max(chances, 1, keepdims=True))[:, 1:]
            outputs |= {
                "named": named,
                "confidences": tf.where(named | chosen, chances[:, 1:], 0.0),
            }
        return outputs

    def _search(self, features: Tensors, search: SearchConfig, keep: int) -> Beams:
        if not self.writes:
            images = tf.shape(features["pooled"])[0]
            return Beams(tf.zeros((images, keep, 1), tf.int32), tf.zeros((images, keep)))
        context, state = self.model.start(features)
        return beam_search(
            lambda ids, position, state: self.model.step(ids, position, context, state),
            state,
            search,
            keep,
        )

    def generator(self, search: SearchConfig, keep: int = 1) -> Callable[[Tensors], Tensors]:
        """Returns `generate` as a graph function of a batch, traced once for any batch size."""
        spec = {name: tf.TensorSpec((None, *shape)) for name, shape in self._shapes.items()}
        traced = tf.function(
            lambda batch: self.generate(batch, search, keep), [spec], autograph=False
        )
        return lambda batch: traced(self.features(batch))
