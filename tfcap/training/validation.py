"""Measuring a model in training by what it writes, and choosing between its epochs."""

import dataclasses
import math
from collections.abc import Iterable, Mapping

import tensorflow as tf
from msgspec.structs import replace

from tfcap.captioning import generation, inputs
from tfcap.captioning.model import Model
from tfcap.errors import TfcapError, suggest
from tfcap.evaluation import measure
from tfcap.evaluation.predict import Prediction, predict
from tfcap.records.batches import in_order
from tfcap.training.data import TrainingData
from tfcap.training.objective import objective
from tfcap.training.summaries import Means
from tfcap.training.targets import with_targets

_LOWER_IS_BETTER = ("_loss", "_distance", "_variation", "_deviation", "_false_alarms")
_SHOWN = {
    "cider": "CIDEr",
    "bleu_4": "BLEU-4",
    "brand_overall_accuracy": "brand OA",
    "brand_mean_accuracy": "MA",
    "entity_coverage": "entity coverage",
    "object_coverage": "object coverage",
    "total_loss": "loss",
}


class UnmeasuredError(TfcapError):
    """No epoch of a run had a finite value of the metric that selects the best."""


class Validator:
    """Decodes and scores the validation images of all the run's data sets together."""

    def __init__(self, trained: Model, data: TrainingData) -> None:
        """It computes in float32, on a copy of the `trained` network if that does not."""
        config = trained.config
        if config.loss.self_critical and not config.loss.caption:
            # There is no self-critical loss here, so the references' cross-entropy stands in.
            config = replace(config, loss=replace(config.loss, caption=1.0))
        model = dataclasses.replace(trained.in_float32(), config=config)
        self._trained, self._model = trained, model
        self._sets = [
            in_order(records, "val", model.fields, config.train.validation_images).map(
                lambda batch: with_targets(batch, model)
            )
            for records in data.sets
        ]
        self._measuring = measure.Options(
            resamples=0, brands=model.vocabulary.brands, metrics=config.train.metrics
        )
        self._generate = generation.generator(model, config.search.beams_alone())
        self._losses = tf.function(
            lambda batch: objective(model, batch, training=False),
            reduce_retracing=True,
            autograph=False,
        )

    def __call__(self) -> tuple[dict[str, float], list[Prediction]]:
        """Returns the metrics and losses that the images allow, and the predictions."""
        model, losses = self._model, Means()
        if model.network is not self._trained.network:
            model.network.set_weights(self._trained.network.get_weights())
        predictions: list[Prediction] = []
        for batches in self._sets:
            for batch in batches:
                # Both the loss and the search read the features, and the backbone runs once.
                encoded = inputs.with_features(model, batch)
                losses.add(self._losses(encoded))
                predictions += predict(model, self._generate, [encoded])
        return self._measured(predictions) | losses.result(), predictions

    def of_parent(self) -> dict[str, float]:
        """Returns the metrics of the model that this one holds."""
        parent = self._model.parent
        assert parent
        generate = generation.generator(parent, parent.config.search)
        encoded = (inputs.with_features(self._model, batch) for one in self._sets for batch in one)
        return self._measured(predict(parent, generate, encoded))

    def _measured(self, predictions: Iterable[Prediction]) -> dict[str, float]:
        pairs = [(prediction.example, prediction.output) for prediction in predictions]
        metrics = dict(measure.measure_pairs(pairs, self._measuring).values)
        if sum(bool(example.captions) for example, _ in pairs) < 2:
            metrics.pop("cider", None)  # It weighs words by how images differ, so one scores 0.
        return metrics


def criterion(select: str, metrics: Mapping[str, float]) -> str | None:
    """Returns the key that `train.select` stands for. None if nothing could be measured."""
    if select == "auto" or not metrics:
        return next((key for key in ("cider", "total_loss") if key in metrics), None)
    if select not in metrics:
        raise TfcapError(
            f"train.select is '{select}', which validation does not measure. "
            f"{suggest(select, metrics)} Start again in a new --run_dir."
        )
    return select


def selection_score(select: str, metrics: Mapping[str, float]) -> float:
    """Returns a figure that is higher for the better model, and -inf for one that cannot be kept.

    A model whose loss is NaN still writes captions, and so has a finite CIDEr.
    """
    key = criterion(select, metrics)
    if key is None:
        return 0.0
    if not (math.isfinite(metrics[key]) and math.isfinite(metrics.get("total_loss", 0))):
        return -math.inf
    return -metrics[key] if any(word in key for word in _LOWER_IS_BETTER) else metrics[key]


def describe(metrics: Mapping[str, float]) -> str:
    """Returns the main validation metrics as one line."""
    shown = [f"{title} {metrics[key]:.3f}" for key, title in _SHOWN.items() if key in metrics]
    return f"validation {', '.join(shown)}" if shown else "no validation images"
