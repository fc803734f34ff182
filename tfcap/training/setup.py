"""Making a new run's model, or checking that a run can be resumed."""

import platform

import keras
import numpy as np
import tensorflow as tf

from tfcap import files, runtime
from tfcap.config import Config
from tfcap.errors import TfcapError, some
from tfcap.evaluation.predict import in_order
from tfcap.models.captioning import Captioning
from tfcap.readers.configs import differences, read_config
from tfcap.run_directory import FORMAT_VERSION, RunDirectory, RunInfo
from tfcap.text.vocabulary import Vocabulary
from tfcap.training.data import TrainingData
from tfcap.version import __version__
from tfcap.vision.backbone import Backbone

# How many images the features' mean and deviation are taken from.
_CACHED_SAMPLE, _IMAGE_SAMPLE = 4096, 512


def check_resumable(run: RunDirectory, config: Config, data: TrainingData) -> None:
    """Refuses to go on with a run under other settings or data than it began with."""
    sources = run.read_info().data
    changes = differences(read_config(run.config), config)
    if [one.fingerprint for one in sources] != [one.fingerprint for one in data.sources()]:
        changes.append(f"its records, in {some([one.folder for one in sources])}, were others")
    if changes:
        raise TfcapError(
            f"{run.path} holds a different run: {some(changes)}. "
            "Repeat the first command to resume it, or choose a new --run_dir."
        )


def initial_model(
    run: RunDirectory,
    config: Config,
    data: TrainingData,
    backbone_weights: str | None,
    precision: str,
) -> Captioning:
    """Returns the model as it is before the first step, and describes it in a new `run`."""
    features, backbone = data.manifest.features, None
    if features:
        backbone_id, width = features.backbone, features.width
    else:
        backbone = _backbone(config, data, backbone_weights, precision)
        backbone_id, width = backbone.id, backbone.width
    if resumed := run.info.exists():
        info, vocabulary = run.read_info(), files.read_json(run.vocabulary, Vocabulary)
    else:
        info = RunInfo(FORMAT_VERSION, backbone_id, width, data.sources(), _versions())
        vocabulary = _vocabulary(config, data)
    keras.utils.set_random_seed(config.train.seed)
    captioning = Captioning(config, vocabulary, info)
    if backbone:
        captioning.attach(backbone)
    if not resumed:
        captioning.save_description(run)
    return captioning


def learning_policy(precision: str) -> str:
    """Weights that learn stay in float32, since small updates would vanish in bfloat16."""
    return "mixed_bfloat16" if runtime.resolve_precision(precision) == "bfloat16" else "float32"


def standardize(captioning: Captioning, data: TrainingData) -> None:
    """Gives the model the mean and deviation of the training images' features."""
    limit = (_IMAGE_SAMPLE if captioning.backbone else _CACHED_SAMPLE) // len(data.sets)
    sample = [
        captioning.encode(batch)["pooled"]
        for records in data.sets
        for batch in in_order(captioning, records, "train", limit)
    ]
    captioning.model.standardize.adapt(np.concatenate(sample))


def _backbone(config: Config, data: TrainingData, weights: str | None, precision: str) -> Backbone:
    name = config.backbone.name or data.manifest.backbone
    if name == data.manifest.backbone:
        weights = weights or data.manifest.weights
    policy = learning_policy if config.backbone.tune else runtime.resolve_precision
    return Backbone(name, weights, policy(precision))


def _vocabulary(config: Config, data: TrainingData) -> Vocabulary:
    vocabulary = Vocabulary.build(data.texts(), config.text.min_count, config.text.max_words)
    if not vocabulary.words:
        raise TfcapError(
            f"No word occurs {config.text.min_count} times in the {data.captions:,} training "
            "captions. Add captions, or use --set=text.min_count=1."
        )
    return vocabulary


def _versions() -> dict[str, str]:
    return {
        "tfcap": __version__,
        "tensorflow": tf.__version__,
        "keras": keras.__version__,
        "python": platform.python_version(),
    }
