"""Measuring a model in training by what it writes."""

from tfcap.evaluation.predict import Prediction, in_order, predict
from tfcap.evaluation.score import score_pairs
from tfcap.models.captioning import Captioning
from tfcap.training.batches import with_targets
from tfcap.training.data import TrainingData
from tfcap.training.optimization import Learner
from tfcap.training.summaries import Means


class Validator:
    """Decodes and scores the validation images of all the run's data sets together."""

    def __init__(self, captioning: Captioning, learner: Learner, data: TrainingData) -> None:
        self._captioning, self._learner = captioning, learner
        limit = captioning.config.train.validation_images
        self._sets = [
            in_order(captioning, records, "val", limit).map(lambda b: with_targets(b, captioning))
            for records in data.sets
        ]
        self._generate = captioning.generator(captioning.search())

    def __call__(self) -> tuple[dict[str, float], list[Prediction]]:
        """Returns the metrics and losses that the images allow, and the predictions."""
        losses = Means()
        predictions: list[Prediction] = []
        for batches in self._sets:
            for batch in batches:
                # Both the loss and the search read the features, and the backbone runs once.
                encoded = self._captioning.encode(batch)
                losses.add(self._learner.measure(encoded))
                predictions += predict(self._generate, [encoded])
        pairs = [(prediction.example, prediction.captions[0]) for prediction in predictions]
        # CIDEr weighs words by how images differ, so it is 0 for a single one.
        enough = sum(bool(example.captions) for example, _ in pairs) > 1
        metrics = score_pairs(pairs, resamples=0).values if enough else {}
        return metrics | losses.result(), predictions
