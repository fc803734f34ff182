"""What a model takes from its training data before the first step, without learning it."""

import numpy as np

from tfcap.captioning.inputs import recalled, with_features
from tfcap.captioning.model import Model
from tfcap.records import codec
from tfcap.records.batches import in_order
from tfcap.training import survey
from tfcap.training.batches import epoch_batches
from tfcap.training.data import TrainingData
from tfcap.training.losses import defined

# How many images the features' mean and deviation are taken from.
_CACHED_SAMPLE, _IMAGE_SAMPLE = 4096, 512
_COVERAGE_BATCHES = 20


def adapt(model: Model, data: TrainingData) -> None:
    """Fills in the statistics and the memory that no earlier stage has filled in."""
    layers = model.network.standardizers.values()
    if model.config.model.standardize and not all(layer.adapted for layer in layers):
        _standardize(model, data)
    for kind, examples in model.examples.items():
        examples.adapt(*_examples(model, data, kind))
    if model.info.parent:
        return
    if model.memory is not None:
        model.memory.adapt(_distinct_texts(model, data))
    if (layer := model.network.coverage_standardizer) is not None:
        batches = epoch_batches(model, data, 0).take(_COVERAGE_BATCHES)
        layer.adapt(np.concatenate([defined(batch["coverage"]) for batch in batches]))


def _standardize(model: Model, data: TrainingData) -> None:
    limit = (_IMAGE_SAMPLE if model.backbone else _CACHED_SAMPLE) // len(data.photos)
    sample = [
        with_features(model, batch)
        for records in data.photos
        for batch in in_order(records, "train", model.fields, limit)
    ]
    for name, layer in model.network.standardizers.items():
        layer.adapt(np.concatenate([features[name] for features in sample]))


def _examples(model: Model, data: TrainingData, kind: str) -> list[np.ndarray]:
    """Returns the embeddings, recollections and concepts of each set's first examples of a kind."""
    assert model.starter and model.starter.concepts
    pooled, subjects, things = [], [], []
    for records, wanted in zip(data.sets, survey.example_counts(data, kind), strict=True):
        for batch in in_order(records, "train", model.fields) if wanted else ():
            examples = map(codec.example_of, batch["annotations"].numpy())
            rows = np.flatnonzero([survey.teaches(one, kind) for one in examples])[:wanted]
            batch = with_features(model, batch)
            pooled.append(batch["pooled"].numpy()[rows] * ("text" not in batch))
            subjects.append(recalled(model, batch).numpy()[rows])
            things.append(model.starter.concepts(batch["pooled"]).word.numpy()[rows])
            if not (wanted := wanted - len(rows)):
                break
    return [np.concatenate(one) for one in (pooled, subjects, things)]


def _distinct_texts(model: Model, data: TrainingData) -> np.ndarray:
    """Each data set gets its share of the room. A hash has put its records in random order."""
    rows: dict[bytes, None] = {}
    for index, records in enumerate(data.texts):
        share = (model.info.memories - len(rows)) // (len(data.texts) - index)
        goal = len(rows) + share
        for batch in in_order(records, "train", model.fields):
            for row in batch["pooled"].numpy():
                if len(rows) < goal:
                    rows[row.tobytes()] = None
            if len(rows) == goal:
                break
    return np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)
