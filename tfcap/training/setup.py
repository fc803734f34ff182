"""Making a run's first model, or checking that a run can be resumed."""

import contextlib
import dataclasses
import logging
import platform
from collections.abc import Sequence

import keras
import msgspec
import tensorflow as tf

from tfcap.captioning.model import Model
from tfcap.compute import arithmetic
from tfcap.compute.arithmetic import Arithmetic
from tfcap.config import Config
from tfcap.errors import TfcapError, some
from tfcap.readers.configs import differences, read_stored_config
from tfcap.runs import saving, weights
from tfcap.runs.directory import RunDirectory
from tfcap.runs.loading import load
from tfcap.schema.backbones import PINNED_COMMITS, BackboneId
from tfcap.schema.run_info import BRANDED, CAPTIONED, FORMAT_VERSION, RunInfo, Source
from tfcap.storage import files
from tfcap.text.brands import Brand
from tfcap.text.vocabulary import Vocabulary
from tfcap.training import survey
from tfcap.training.cluster import Cluster
from tfcap.training.data import TrainingData
from tfcap.version import __version__
from tfcap.vision.backbone import Backbone
from tfcap.vision.labeller import ObjectLabeller

_log = logging.getLogger(__name__)

# What may differ from the run that training starts from. The rest decides what a weight means.
_FREE_SETTINGS = ("dropout", "feature_dropout", "init_scale")


@dataclasses.dataclass(frozen=True)
class Options:
    """The fields are `tfcap train`'s flags."""

    init_from: RunDirectory | None = None
    brands: Sequence[Brand] = ()
    backbone_weights: str | None = None
    precision: str = "auto"
    cluster: Cluster = dataclasses.field(default_factory=Cluster)

    def parent(self) -> Source | None:
        if self.init_from is None:
            return None
        return Source(str(self.init_from.path), files.digest(self.init_from.weights.read_bytes()))


def initial_model(run: RunDirectory, config: Config, data: TrainingData, options: Options) -> Model:
    """Returns the model as it is before the first step, and describes it in a new `run`."""
    resumed = run.info.exists()
    options.cluster.agree("the run that they find", bytes([resumed]))
    if resumed:
        _check_resumable(run, config, data, options)
    parent = load(options.init_from, with_backbone=False) if options.init_from else None
    plan = arithmetic.for_training(options.precision, config.train.precision, config.backbone.tune)
    if features := data.manifest.features:
        backbone, backbone_id, width = None, features.backbone, features.width
    else:
        backbone = _backbone(config, data, options, plan.backbone, parent)
        backbone_id, width = backbone.id, backbone.width
    if parent:
        _check_parent(parent, config, data)
    elif config.loss.self_critical:
        raise TfcapError(
            "Self-critical training improves a model that already writes. Train one with "
            "loss.self_critical=0, and name it with --init_from."
        )
    elif backbone_id.tuning:
        raise TfcapError(
            f"{data.sets[0].folder} holds the features of a backbone that a run has tuned. "
            "Name that run with --init_from."
        )

    if resumed:
        info, vocabulary = run.read_info(), files.read_json(run.vocabulary, Vocabulary)
    else:
        info = RunInfo(
            format_version=FORMAT_VERSION,
            backbone=_pinned(backbone_id.pretrained),
            feature_width=width,
            data=data.sources(),
            versions=_versions(),
            scales=survey.rating_scales(config, data, parent.info.scales if parent else {}),
            parent=options.parent(),
            listed_brands=_fingerprint(options.brands),
            memories=_memories(config, data, parent),
            examples=_examples(config, data, parent),
        )
        before = parent.vocabulary if parent else Vocabulary()
        vocabulary = survey.vocabulary(config, data, options.brands, before)
        learns = config.loss.caption or config.loss.self_critical
        if not ((data.captions and learns) or vocabulary.brands or info.scales):
            raise TfcapError(
                f"The train split of {data.sets[0].folder} has no captions, brands or votes that "
                "this config learns. Mark some rows as `train`, and prepare them again."
            )
    settled = (config, [source.fingerprint for source in info.data], vocabulary)
    options.cluster.agree("their config or data", msgspec.json.encode(settled))
    keras.utils.set_random_seed(config.train.seed)
    scope, kept = options.cluster.strategy.scope, None if info.examples is None else parent
    model = Model.build(config, vocabulary, info, plan.network, scope, kept)
    if parent:
        weights.inherit(model, parent)
    if backbone:
        backbone.require(info.backbone)
    labeller = None
    if config.labels.labeller:
        earlier = ObjectLabeller.load(run.labeller) if resumed else parent and parent.labeller
        source = options.backbone_weights or backbone_id.weights
        labeller = earlier or ObjectLabeller.pretrained(source)
    tuned = parent.tuned if parent else {}
    model = dataclasses.replace(model, labeller=labeller, backbone=backbone, tuned=tuned)
    if config.search.match:
        _require_judge(model, run.judge if resumed else RunDirectory.starter())
    if not resumed and options.cluster.is_chief:
        if kept and options.init_from:
            options.init_from.copy_model(run.parent)
        if config.search.match:
            RunDirectory.starter().copy_model(run.judge)
        saving.describe(model, run)
    return model


def _require_judge(model: Model, starter: RunDirectory) -> None:
    needed = starter.read_info().backbone
    if model.config.backbone.tune or not model.backbone_id.same_as(needed):
        raise TfcapError(f"search.match needs the features of {needed}, untuned. Set it to 0.")


def _check_resumable(
    run: RunDirectory, config: Config, data: TrainingData, options: Options
) -> None:
    def contents(*sources: Source | None) -> list[str]:
        return [source.fingerprint for source in sources if source]

    info = run.read_info()
    changes = differences(read_stored_config(run.config), config)
    if contents(*info.data) != contents(*data.sources()):
        changes.append(f"its records, in {some([one.folder for one in info.data])}, were others")
    if contents(info.parent) != contents(options.parent()):
        changes.append("it started from other weights")
    if info.listed_brands != _fingerprint(options.brands):
        changes.append("its --brands were others")
    if changes:
        raise TfcapError(
            f"{run.path} holds a different run: {some(changes)}. "
            "Repeat the first command to resume it, or choose a new --run_dir."
        )


def _check_parent(parent: Model, config: Config, data: TrainingData) -> None:
    for records in data.sets:
        records.require(parent.backbone_id, config.model.grid)
    # A model that has read only its memory may gain the photos' own features.
    gained = () if parent.config.model.pooled else ("pooled", "grid", "standardize")
    free = {name: getattr(config.model, name) for name in (*_FREE_SETTINGS, *gained)}
    before = Config(msgspec.structs.replace(parent.config.model, **free))
    changes = differences(before, Config(config.model))
    if parent.writes and parent.config.labels.mode != config.labels.mode:
        changes.append(f"labels.mode was {parent.config.labels.mode}")
    if parent.writes and parent.config.text.subwords != config.text.subwords:
        changes.append(f"text.subwords was {parent.config.text.subwords}")
    if changes:
        raise TfcapError(
            f"The model of --init_from has another shape: {some(changes)}. Use its settings, which "
            "for the starter are --config=starter."
        )


def _memories(config: Config, data: TrainingData, parent: Model | None) -> int:
    if not config.model.recalled:
        return 0
    if parent:
        return parent.info.memories
    texts = data.texts[0].manifest.features if data.texts else None
    if not texts or config.model.recalled > texts.width:
        raise TfcapError(
            "model.recalled needs a memory of texts, and cannot exceed their width. Train on "
            "records that `tfcap prepare --store=text` wrote, or start with --init_from=starter."
        )
    return min(config.memory.size, data.only(data.texts).images)


def _examples(config: Config, data: TrainingData, parent: Model | None) -> dict[str, int] | None:
    """Returns `RunInfo.examples`. Only the starter, or a run that holds it, is kept whole."""
    if not (parent and parent.starter and config.train.keep_parent):
        return None
    if config.backbone.tune:
        _log.warning("The starter cannot read a tuned backbone, so this run will not keep it.")
        return None
    kinds = [CAPTIONED, BRANDED] if config.loss.caption or config.loss.self_critical else [BRANDED]
    return {kind: count for kind in kinds if (count := sum(survey.example_counts(data, kind)))}


def _backbone(
    config: Config, data: TrainingData, options: Options, chosen: Arithmetic, parent: Model | None
) -> Backbone:
    usual, source = data.manifest.backbone, data.manifest.weights
    if parent:
        usual, source = parent.info.backbone.name, parent.info.backbone.weights
    name = config.backbone.name or usual
    source = options.backbone_weights or (source if name == usual else None)
    # Workers cannot pass each other bfloat16 weights, and frozen ones are equal without that.
    mirrored = config.backbone.tune or options.cluster.workers == 1
    with options.cluster.strategy.scope() if mirrored else contextlib.nullcontext():
        backbone = Backbone(name, source, chosen, parent.tuned if parent else None)
    if config.backbone.tune:
        backbone.unfreeze(config.backbone.top_blocks)
    return backbone


def _pinned(id: BackboneId) -> BackboneId:
    """Older records name their weights without a commit."""
    commit = PINNED_COMMITS.get(id.weights)
    return msgspec.structs.replace(id, weights=f"{id.weights}@{commit}") if commit else id


def _fingerprint(brands: Sequence[Brand]) -> str:
    return files.digest(msgspec.json.encode(brands)) if brands else ""


def _versions() -> dict[str, str]:
    return {
        "tfcap": __version__,
        "tensorflow": tf.__version__,
        "keras": keras.__version__,
        "python": platform.python_version(),
    }
