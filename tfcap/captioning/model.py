"""A model with its config, vocabulary and backbone: what a run directory stores."""

import contextlib
from collections.abc import Callable, Iterator

import keras
import msgspec
import numpy as np
import tensorflow as tf

from tfcap.captioning.labels import Entities, LabelEncoder
from tfcap.compute import runtime
from tfcap.config import MAX_LABELS, Config, SearchConfig
from tfcap.errors import TfcapError
from tfcap.layers import final
from tfcap.layers.heads import Heads
from tfcap.layers.memory import TextMemory
from tfcap.models.base import CaptionModel, Sizes, Tensors
from tfcap.models.multi_encoder import MultiEncoder
from tfcap.models.show_and_tell import ShowAndTell
from tfcap.models.top_down import TopDown
from tfcap.readers.configs import read_stored_config
from tfcap.runs import archives
from tfcap.runs.directory import RunDirectory, RunInfo
from tfcap.schema.backbones import BackboneId, feature_shapes
from tfcap.storage import files
from tfcap.text.vocabulary import Vocabulary
from tfcap.vision.backbone import Backbone
from tfcap.vision.labeller import ObjectLabeller

ARCHITECTURES = {"show_and_tell": ShowAndTell, "multi_encoder": MultiEncoder, "top_down": TopDown}
MAX_BOOST = 10


class _WeightsNote(msgspec.Struct):
    """Fingerprints of the vocabulary's tokens, and of all of it. Older weights lack the latter."""

    vocabulary: str
    whole_vocabulary: str = ""


def read_weights(run: RunDirectory, vocabulary: Vocabulary) -> archives.Archive:
    """Returns the run's best weights, if they were trained with this vocabulary."""
    archive = archives.Archive.read(run.weights, _WeightsNote)
    tokens, whole = archive.note.vocabulary, archive.note.whole_vocabulary
    rest = whole == vocabulary.whole_fingerprint() if whole else vocabulary.agrees_with_tokens()
    if tokens != vocabulary.fingerprint() or not rest:
        raise TfcapError(
            f"{run.vocabulary} is not the vocabulary that {run.weights} was trained with. "
            "Restore the files that were written together."
        )
    return archive


class Captioning:
    """From pixels, features and labels to a model. Training and inference all go through it."""

    def __init__(
        self,
        config: Config,
        vocabulary: Vocabulary,
        info: RunInfo,
        scope: Callable[[], contextlib.AbstractContextManager] = contextlib.nullcontext,
    ) -> None:
        """Builds the model with fresh weights. Those that learn are made inside `scope`."""
        self.config, self.vocabulary, self.info = config, vocabulary, info
        architecture = ARCHITECTURES[config.model.architecture]
        sizes = Sizes(len(vocabulary), info.feature_width, len(vocabulary.types))
        with scope():
            self.model: CaptionModel = architecture(config.model, sizes)
            self.heads = Heads(
                config.model.width,
                len(vocabulary.brands),
                info.scales,
                config.ratings.mode,
                unit_length=not config.model.standardize,
            )
        self.labels = LabelEncoder(config, vocabulary)
        self.memory: TextMemory | None = None
        if config.model.recalled:
            self.memory = TextMemory(
                info.memories, info.feature_width, config.model.recalled, config.memory.temperature
            )
        self.labeller: ObjectLabeller | None = None
        self.feature_shapes = feature_shapes(info.feature_width, config.model.grid)
        self.backbone: Backbone | None = None
        # The backbone's weights that this run or an earlier stage has changed.
        self._tuned: dict[str, np.ndarray] = {}
        self._final_precision: str | None = None

    @property
    def writes(self) -> bool:
        """Whether it has learnt captions, and not only brands or ratings."""
        return bool(self.vocabulary.words)

    @property
    def parts(self) -> list[keras.Layer]:
        return [part for part in (self.model, self.heads, self.memory) if part is not None]

    @property
    def reads_labels(self) -> bool:
        return bool(self.vocabulary.slots) or self.config.model.sources != ("image",)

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
        quickest: bool = False,
    ) -> "Captioning":
        """Returns the run's best model. Without its backbone, it reads only cached features.

        `precision` is the backbone's. With `quickest` it is the search's too, the model is
        frozen, and `auto` may be int8.
        """
        info = run.read_info()
        vocabulary = files.read_json(run.vocabulary, Vocabulary)
        archive = read_weights(run, vocabulary)
        loaded = cls(read_stored_config(run.config), vocabulary, info)
        archive.assign_to(loaded.weights())
        if loaded.config.labels.labeller:
            loaded.labeller = ObjectLabeller.load(run.labeller)
        loaded._tuned = {n: a for n, a in archive.arrays.items() if n.startswith("backbone/")}
        if with_backbone:
            # A model that learnt from exact features can lean on what int8 rounds away.
            tuned = loaded._tuned or loaded.config.backbone.tune
            int8 = precision == "int8" or (quickest and not (tuned or loaded.config.model.pooled))
            if int8 and tuned:
                raise TfcapError(f"{run.path} has tuned its backbone, which rules out int8.")
            policy = (runtime.quickest if int8 else runtime.resolve_precision)(precision)
            loaded.attach(
                Backbone(info.backbone.name, backbone_weights or info.backbone.weights, policy)
            )
        if quickest:
            loaded.freeze(precision)
        return loaded

    def freeze(self, precision: str) -> None:
        """Promises no more training and no export, and sets the arithmetic of the search."""
        self._final_precision = precision
        if self.backbone:
            self._encode = self.backbone.encoder(self.config.model.grid)

    def executing(self) -> contextlib.AbstractContextManager[None]:
        """Keeps a frozen search on its thread: handing one of its ops over outlasts running it."""
        alone = self._final_precision and runtime.has_onednn()
        return tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR" if alone else None)

    @contextlib.contextmanager
    def inferring(self) -> Iterator[None]:
        """Traces what `freeze` allows: a faster graph, for this process alone."""
        with contextlib.ExitStack() as stack:
            if precision := self._final_precision:
                stack.enter_context(self.model.computing_in(runtime.mixed_policy(precision)))
                # One scale for a whole batch ties its captions together, so `auto` does without.
                stack.enter_context(final.weights(int8=precision == "int8"))
            yield

    def inherit(self, parent: "Captioning") -> None:
        """Takes an earlier stage's weights. Those of new words, brands and heads stay fresh."""
        ours = self.weights()
        for name, variable in parent.weights().items():
            if name in ours:
                value = np.array(ours[name].numpy())
                value[tuple(map(slice, variable.shape))] = variable.numpy()
                ours[name].assign(value)
        self._tuned = parent._tuned

    def attach(self, backbone: Backbone) -> None:
        """Lets the model read pixels."""
        backbone.require(self.info.backbone)
        weights = archives.by_path("backbone", backbone.model.weights)
        for name, value in self._tuned.items():
            if name not in weights or weights[name].shape != value.shape:
                raise TfcapError(
                    f"The model's tuned {name} does not fit {backbone.id}. "
                    "Restore the files that were written together."
                )
            weights[name].assign(tf.cast(value, weights[name].dtype))
        self.backbone = backbone
        self._encode = tf.function(
            lambda pixels: backbone(pixels, self.config.model.grid),
            [backbone.pixels_spec],
            autograph=False,
        )
        if self.config.backbone.tune:
            backbone.unfreeze(self.config.backbone.top_blocks)

    def weights(self) -> archives.Variables:
        """Returns the weights of its parts, and of the backbone's blocks that it tunes."""
        tuned = self.backbone.model.trainable_weights if self.backbone else []
        own = archives.by_path("model", [weight for part in self.parts for weight in part.weights])
        return own | archives.by_path("backbone", tuned)

    def save_description(self, run: RunDirectory) -> None:
        """Writes all but the weights. run.json comes last, and marks the rest as whole."""
        with files.replacing(run.config) as scratch:
            scratch.write_bytes(msgspec.toml.encode(self.config))
        files.write_json(run.vocabulary, self.vocabulary)
        if self.labeller:
            self.labeller.save(run.labeller)
        files.write_json(run.info, self.info)

    def save_weights(self, run: RunDirectory, halved: bool = False) -> None:
        """`halved` stores the matrices that it has learnt in float16."""
        weights = {
            name: one.numpy().astype(np.float16)
            if halved and one.trainable and one.ndim > 1
            else one
            for name, one in self.weights().items()
        }
        note = _WeightsNote(self.vocabulary.fingerprint(), self.vocabulary.whole_fingerprint())
        archives.save(run.weights, {**self._tuned, **weights}, note)

    def search(self, beam_size: int | None = None) -> SearchConfig:
        """Returns the run's search settings, with another beam size if one is given."""
        if beam_size is None:
            return self.config.search
        try:
            settings = msgspec.to_builtins(self.config.search) | {"beam_size": beam_size}
            return msgspec.convert(settings, SearchConfig)
        except msgspec.ValidationError:
            raise TfcapError(f"The beam size must be from 1 to 64, not {beam_size}.") from None

    def boosts(self, objects: float, entities: float) -> Tensors:
        """Returns a batch's `boosts`, or refuses those that would be ignored."""
        for name, boost in {"object_boost": objects, "entity_boost": entities}.items():
            if not 0 <= boost <= MAX_BOOST:
                raise TfcapError(f"{name} must be from 0 to {MAX_BOOST}, not {boost}.")
            if boost != 1 and not self.config.model.coverage:
                raise TfcapError(
                    f"This model has no coverage control, so {name} would change nothing. Leave "
                    "it out, or train a model with --config=multi_encoder."
                )
        return {"boosts": tf.constant([objects, entities], tf.float32)}

    def encode(self, batch: Tensors) -> Tensors:
        """Returns the batch with features in place of any `pixels`."""
        if "pixels" not in batch:
            return batch
        others = {name: value for name, value in batch.items() if name != "pixels"}
        return others | self._encode(batch["pixels"])

    def features(self, batch: Tensors) -> Tensors:
        """Returns the batch's cached features, or those of its `pixels`."""
        encoded = self.encode(batch)
        return {name: encoded[name] for name in self.feature_shapes}

    def labelled(self, batch: Tensors) -> Tensors:
        """Returns the batch with the labeller's objects for each image that has none."""
        objects = batch["object_labels"][:, :MAX_LABELS]
        if self.labeller:
            has_own = tf.reduce_any(objects != "", 1, keepdims=True)
            objects = tf.concat([objects, tf.where(has_own, "", self.labeller(batch["pooled"]))], 1)
        return batch | {"object_labels": objects}

    def inputs(self, batch: Tensors, entities: Entities | None = None) -> Tensors:
        """Returns what the model reads of each image: its features and its labels' tokens."""
        features = self.features(batch)
        inputs = {name: features[name] for name in self.model.standardizers}
        if self.memory is not None:
            recalled = batch.get("recalled")
            inputs["recalled"] = self.memory(features["pooled"]) if recalled is None else recalled
        return inputs | self.labels.sources(batch, entities)
