"""The settings of a training run. docs/configuration.md explains each one."""

from typing import Annotated, Any, Literal

import msgspec

from tfcap import plugins
from tfcap.schema.scales import Scale

Count = Annotated[int, msgspec.Meta(ge=1)]
Whole = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
RatingMode = Literal["soft_targets", "majority", "regression"]
# `labels` is the entities and the objects as one ordered sequence.
Source = Literal["image", "objects", "entities", "labels"]

# The most object labels, and the most entities, that a model reads of one image.
MAX_LABELS = 16


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the TOML file."""


class EncoderConfig(Section, frozen=True):
    layers: Whole = 1
    heads: Count = 4


class EncodersConfig(Section, frozen=True):
    image: EncoderConfig = EncoderConfig()
    objects: EncoderConfig = EncoderConfig()
    entities: EncoderConfig = EncoderConfig()
    labels: EncoderConfig = EncoderConfig()


class ModelConfig(Section, frozen=True):
    architecture: str = "show_and_tell"
    width: Count = 512
    dropout: Share = 0.3
    feature_dropout: Share = 0.0
    standardize: bool = False
    grid: Whole = 0
    image_at_every_step: bool = False
    init_scale: Positive = 0.08
    sources: tuple[Source, ...] = ("image",)
    encoders: EncodersConfig = EncodersConfig()
    layers: Count = 6
    heads: Count = 8
    feed_forward: Count = 2048
    gate: Literal["scalar", "vector", "none"] = "scalar"
    coverage: bool = False
    copy: bool = False
    recalled: Whole = 0
    pooled: bool = True
    options: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if not self.sources or len(set(self.sources)) < len(self.sources):
            raise ValueError("model.sources needs one or more sources, each once")
        if self.copy and "entities" not in self.sources:
            raise ValueError("model.copy needs `entities` among model.sources")
        if self.architecture == "multi_encoder":
            heads = [self.heads, *(getattr(self.encoders, one).heads for one in self.sources)]
            if any(self.width % count for count in (2, *heads)):
                raise ValueError("model.width must be even, and a multiple of each number of heads")
        plain = self.sources == ("image",) and not self.coverage and not self.recalled
        if self.architecture in ("show_and_tell", "top_down") and not plain:
            raise ValueError(f"{self.architecture} has no model.sources, .coverage or .recalled")
        if self.options and self.architecture in plugins.ARCHITECTURES.built_in:
            raise ValueError("model.options is for an architecture of your own")
        if self.recalled and "image" not in self.sources:
            raise ValueError("model.recalled needs `image` among model.sources")
        if not self.pooled and (self.grid or not self.recalled):
            raise ValueError("Without model.pooled, a model needs model.recalled and no grid")
        if self.architecture == "top_down" and not self.grid:
            raise ValueError("top_down attends to regions, so it needs model.grid")


class MemoryConfig(Section, frozen=True):
    size: Count = 100_000
    noise: Amount = 0.07
    temperature: Positive = 0.01


class LabelsConfig(Section, frozen=True):
    mode: Literal["name", "type"] = "name"
    labeller: bool = False
    untyped: Share = 0.05


class BackboneConfig(Section, frozen=True):
    name: str = ""
    tune: bool = False
    top_blocks: Whole = 0
    learning_rate: Positive = 0.00005
    augment: bool = False
    flip: bool = False


class TextConfig(Section, frozen=True):
    subwords: Whole = 0
    without_names: bool = False
    min_count: Count = 4
    max_words: Count = 20_000
    max_tokens: Count = 64

    def __post_init__(self) -> None:
        if self.without_names and self.subwords:
            raise ValueError("Subwords can spell any name, so text.without_names needs subwords=0")


class OptimizerConfig(Section, frozen=True):
    name: Literal["sgd", "adagrad", "adamw"] = "adamw"
    learning_rate: Positive = 0.001
    schedule: Literal["constant", "halving", "cosine"] = "cosine"
    halving_epochs: Positive = 8.0
    warmup: Share = 0.0
    weight_decay: Amount = 0.0
    clip_norm: Positive = 5.0


class LossConfig(Section, frozen=True):
    label_smoothing: Share = 0.0
    caption: Amount = 1.0
    classwords: Amount = 1.0
    brand_head: Amount = 1.0
    ratings: Amount = 1.0
    consensus: Share = 0.0
    self_critical: Amount = 0.0


class RatingsConfig(Section, frozen=True):
    mode: RatingMode = "soft_targets"
    scales: dict[str, Scale] = {}


class TrainConfig(Section, frozen=True):
    epochs: Count = 10
    batch_size: Count = 32
    min_steps: Whole = 0
    max_epochs: Whole = 0
    keep_parent: bool = True
    repeats: tuple[Count, ...] = ()
    epoch_images: Whole = 0
    folds: Count = 1
    select: str = "auto"
    metrics: tuple[str, ...] = ()
    seed: Whole = 0
    validation_images: Count = 2000
    checkpoint_seconds: Amount = 300.0
    precision: Literal["auto", "float32", "mixed_bfloat16", "mixed_float16"] = "auto"


class SearchConfig(Section, frozen=True):
    beam_size: Annotated[int, msgspec.Meta(ge=1, le=64)] = 3
    max_length: Annotated[int, msgspec.Meta(ge=1, le=256)] = 20
    length_penalty: Annotated[float, msgspec.Meta(ge=0, le=4)] = 0.0
    repeat_penalty: Amount = 0.0
    samples: Annotated[int, msgspec.Meta(ge=0, le=256)] = 0
    match: Amount = 0.0
    int8: bool = False
    spare_slots: bool = True
    gender_neutral: bool = False

    def __post_init__(self) -> None:
        if self.match and not self.samples:
            raise ValueError("search.match needs search.samples")

    def beams_alone(self) -> SearchConfig:
        """As in training, which cannot wait for samples or the match."""
        return msgspec.structs.replace(self, samples=0, match=0.0)


class DataConfig(Section, frozen=True):
    """One data set of an experiment, which tools/run_experiment.py prepares."""

    annotations: str
    derive: str = ""
    default_brand: str = ""
    text: bool = False
    guess_labels: bool = False
    keep_names: Literal["all", "labels", "none"] = "all"
    train: bool = True


class Config(Section, frozen=True):
    model: ModelConfig = ModelConfig()
    backbone: BackboneConfig = BackboneConfig()
    text: TextConfig = TextConfig()
    memory: MemoryConfig = MemoryConfig()
    labels: LabelsConfig = LabelsConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    loss: LossConfig = LossConfig()
    ratings: RatingsConfig = msgspec.field(default_factory=RatingsConfig)
    train: TrainConfig = TrainConfig()
    search: SearchConfig = SearchConfig()
    data: tuple[DataConfig, ...] = ()
    init_from: str = ""

    @property
    def needs_images(self) -> bool:
        """Whether cached features will not do."""
        return self.backbone.tune or self.backbone.augment or self.backbone.flip
