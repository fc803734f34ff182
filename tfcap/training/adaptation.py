"""What a model takes from its training data before the first step, without learning it."""

import numpy as np

from tfcap.captioning.model import Captioning
from tfcap.evaluation.predict import in_order
from tfcap.training.batches import epoch_batches
from tfcap.training.data import TrainingData
from tfcap.training.losses import defined

# How many images the features' mean and deviation are taken from.
_CACHED_SAMPLE, _IMAGE_SAMPLE = 4096, 512
_COVERAGE_BATCHES = 20


def adapt(captioning: Captioning, data: TrainingData) -> None:
    """Fills in the statistics and the memory that no earlier stage has filled in."""
    layers = captioning.model.standardizers.values()
    if captioning.config.model.standardize and not all(layer.adapted for layer in layers):
        _standardize(captioning, data)
    if captioning.info.parent:
        return
    if captioning.memory is not None:
        captioning.memory.adapt(_distinct_texts(captioning, data))
    if (layer := captioning.model.coverage_standardizer) is not None:
        batches = epoch_batches(captioning, data, 0).take(_COVERAGE_BATCHES)
        layer.adapt(np.concatenate([defined(batch["coverage"]) for batch in batches]))


def _standardize(captioning: Captioning, data: TrainingData) -> None:
    limit = (_IMAGE_SAMPLE if captioning.backbone else _CACHED_SAMPLE) // len(data.sets)
    sample = [
        captioning.features(batch)
        for records in data.sets
        for batch in in_order(captioning, records, "train", limit)
    ]
    for name, layer in captioning.model.standardizers.items():
        layer.adapt(np.concatenate([features[name] for features in sample]))


def _distinct_texts(captioning: Captioning, data: TrainingData) -> np.ndarray:
    """Each data set gets its share of the room. A hash has put its records in random order."""
    rows: dict[bytes, None] = {}
    for index, records in enumerate(data.sets):
        share = (captioning.info.memories - len(rows)) // (len(data.sets) - index)
        goal = len(rows) + share
        for batch in in_order(captioning, records, "train"):
            for row in batch["pooled"].numpy():
                if len(rows) < goal:
                    rows[row.tobytes()] = None
            if len(rows) == goal:
                break
    return np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)
