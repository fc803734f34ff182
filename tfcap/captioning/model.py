"""A network with its tokenizer, its config and all else that it needs to caption a photo."""

import contextlib
import dataclasses
from collections.abc import Callable, Mapping

import keras
import msgspec
import numpy as np

from tfcap.captioning.tokenizer import tokenizer_of
from tfcap.compute.arithmetic import EXACT, Arithmetic
from tfcap.config import Config
from tfcap.decoding.tokenizer import Tokenizer
from tfcap.layers.base import set_arithmetic
from tfcap.layers.checker import Checker
from tfcap.layers.examples import Examples
from tfcap.layers.heads import Heads
from tfcap.layers.memory import TextMemory
from tfcap.models import architectures
from tfcap.models.base import CaptionModel, Sizes
from tfcap.records.batches import Fields
from tfcap.schema.backbones import BackboneId, feature_shapes
from tfcap.schema.run_info import RunInfo
from tfcap.storage import files
from tfcap.text.vocabulary import Vocabulary
from tfcap.vision.backbone import Backbone
from tfcap.vision.checkpoint import Checkpoint
from tfcap.vision.concepts import ConceptLabeller
from tfcap.vision.labeller import ObjectLabeller


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """Only the values of its weights ever change.

    Attributes:
        arithmetic: The network's. The backbone has its own.
        checkpoint: The network's pretrained weights, if its architecture brings any.
        examples: With a `parent`, by kind, what tells which pictures are the model's own.
        parent: The frozen model that it started from, which captions all other pictures.
        judge: For `search.match`, the starter whose checker scores the beams.
        backbone: Without one, it reads only cached features.
        tuned: The backbone's weights that an earlier stage, or the stored run, has changed.
    """

    config: Config
    info: RunInfo
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    arithmetic: Arithmetic
    checkpoint: Checkpoint | None
    network: CaptionModel
    heads: Heads
    memory: TextMemory | None
    checker: Checker | None
    examples: Mapping[str, Examples]
    parent: Model | None
    judge: Model | None = None
    labeller: ObjectLabeller | None = None
    concepts: ConceptLabeller | None = None
    backbone: Backbone | None = None
    tuned: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)

    @classmethod
    def build(
        cls,
        config: Config,
        vocabulary: Vocabulary,
        info: RunInfo,
        arithmetic: Arithmetic = EXACT,
        scope: Callable[[], contextlib.AbstractContextManager] = contextlib.nullcontext,
        parent: Model | None = None,
    ) -> Model:
        """Returns a model with fresh weights. Those that learn are made inside `scope`."""
        own = config.model
        usual = architectures.named(own.architecture).pretrained
        source = info.pretrained.source if info.pretrained else usual
        checkpoint = Checkpoint(source) if usual else None
        with scope():
            network = architectures.build(own, _sizes(vocabulary, info), arithmetic, checkpoint)
            brands, mode = len(vocabulary.brands), config.ratings.mode
            heads = Heads(own.width, brands, info.scales, mode, unit_length=not own.standardize)
        memory = parent.memory if parent else None
        if own.recalled and not parent:
            temperature = config.memory.temperature
            memory = TextMemory(info.memories, info.feature_width, own.recalled, temperature)
            set_arithmetic(memory, arithmetic)
        checker = Checker(len(vocabulary), own.recalled) if info.checks else None
        examples = {
            kind: Examples(count, info.feature_width, own.recalled, f"{kind}_examples")
            for kind, count in (info.examples or {}).items()
        }
        for layer in examples.values():
            set_arithmetic(layer, arithmetic)
        if checkpoint:
            info = msgspec.structs.replace(info, pretrained=checkpoint.identify(info.pretrained))
        tokenizer = tokenizer_of(vocabulary)
        layers = (network, heads, memory, checker, examples, parent)
        return cls(config, info, vocabulary, tokenizer, arithmetic, checkpoint, *layers)

    def in_float32(self) -> Model:
        """Returns it with an exact network. Unless it is that already, the weights are fresh."""
        if self.arithmetic == EXACT:
            return self
        sizes = _sizes(self.vocabulary, self.info)
        network = architectures.build(self.config.model, sizes, EXACT, self.checkpoint)
        return dataclasses.replace(self, arithmetic=EXACT, network=network)

    @property
    def writes(self) -> bool:
        """Whether it has learnt captions, and not only brands or ratings."""
        return bool(self.vocabulary.words)

    @property
    def reads_labels(self) -> bool:
        return bool(self.tokenizer.slots) or self.config.model.sources != ("image",)

    @property
    def layers(self) -> list[keras.Layer]:
        """All that has weights, but for the backbone and what is the parent's."""
        parts = (self.network, self.heads, None if self.parent else self.memory, self.checker)
        return [part for part in parts if part is not None] + list(self.examples.values())

    @property
    def lineage(self) -> list[Model]:
        """Itself, and each parent that it holds."""
        return [self, *self.parent.lineage] if self.parent else [self]

    @property
    def starter(self) -> Model | None:
        """The one of its lineage that has concepts and a checker."""
        return next((one for one in self.lineage if one.info.checks), None)

    @property
    def feature_shapes(self) -> dict[str, tuple[int, ...]]:
        return feature_shapes(self.info.feature_width, self.config.model.grid)

    @property
    def fields(self) -> Fields:
        """What it reads of a record."""
        return Fields(bool(self.config.model.grid), self.backbone.size if self.backbone else 0)

    @property
    def backbone_id(self) -> BackboneId:
        """Identifies the features that the stored model reads."""
        values = (self.tuned[name].tobytes() for name in sorted(self.tuned))
        tuning = files.digest(*values) if self.tuned else ""
        return msgspec.structs.replace(self.info.backbone, tuning=tuning)


def _sizes(vocabulary: Vocabulary, info: RunInfo) -> Sizes:
    return Sizes(len(vocabulary), info.feature_width, len(vocabulary.types))
