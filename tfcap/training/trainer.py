"""The training loop."""

import contextlib
import logging
import math
import time
from collections.abc import Sequence

import msgspec
import tqdm

from tfcap import progress
from tfcap.captioning.model import Model
from tfcap.compute import runtime
from tfcap.config import Config
from tfcap.errors import TfcapError
from tfcap.metrics.reward import Reward
from tfcap.records import dataset
from tfcap.records.manifest import Records
from tfcap.runs import weights
from tfcap.runs.directory import RunDirectory
from tfcap.storage import files
from tfcap.training import adaptation, checkpoints, gains, setup
from tfcap.training.batches import epoch_shares, images_per_batch
from tfcap.training.checkpoints import Position, Validation
from tfcap.training.data import TrainingData
from tfcap.training.optimization import Learner, rate_factor
from tfcap.training.summaries import Means, Summaries
from tfcap.training.validation import (
    UnmeasuredError,
    Validator,
    criterion,
    describe,
    selection_score,
)

_log = logging.getLogger(__name__)

_LOG_STEPS = 20
_MAX_SKIPPED = 20


def train(
    config: Config,
    records: Sequence[Records],
    run_dir: files.Location,
    options: setup.Options | None = None,
) -> Validation:
    """Trains into `run_dir`, or goes on with the run there. Returns the best validation."""
    run, data = RunDirectory(run_dir), TrainingData.of(records, config)
    options = options or setup.Options()
    with options.cluster.owning(run_dir), dataset.naming_damage(*records):
        model = setup.initial_model(run, config, data, options)
        return _Trainer(run, model, data, options).run()


class _Trainer:
    def __init__(
        self, run: RunDirectory, model: Model, data: TrainingData, options: setup.Options
    ) -> None:
        self._run, self._model, self._data = run, model, data
        self._config = config = model.config
        self._cluster = cluster = options.cluster
        references = (example.captions for example in data.examples("train"))
        reward = Reward(references) if config.loss.self_critical or config.loss.consensus else None
        batch_spec = epoch_shares(model, data, 0, cluster).element_spec[1][0]
        self._learner = Learner(model, batch_spec, reward, cluster)
        self._validate = Validator(model, data)
        # The chief goes first, since it removes what is damaged.
        restored = cluster.chief_first(
            lambda: checkpoints.restore(run.checkpoints, self._learner.variables())
        )
        cluster.agree("their last checkpoint", str(restored and restored.step).encode())
        if restored is None:
            adaptation.adapt(model, data)
        self._position = restored or Position()
        if self._position.best:
            if not run.weights.exists():
                raise TfcapError(f"{run.weights} is gone. Restore it, or choose a new --run_dir.")
            weights.read(run, model.vocabulary)  # No later epoch may come to replace them.
        # Very small data needs more epochs than the config's. It is validated no more often.
        steps = config.train.epochs * math.ceil(data.epoch_images / images_per_batch(config, data))
        self._stride = max(1, math.ceil(config.train.min_steps / steps))
        if config.train.max_epochs:
            self._stride = max(1, min(self._stride, config.train.max_epochs // config.train.epochs))
        self._epochs = config.train.epochs * self._stride
        self._saved_at = time.monotonic()

    def run(self) -> Validation:
        position, data = self._position, self._data
        if position.epoch == self._epochs:
            _log.info("%s has already finished training.", self._run.path)
        else:
            vocabulary, info = self._model.vocabulary, self._model.info
            counts = {
                "images an epoch": data.epoch_images,
                "words": len(vocabulary.words),
                "brands": len(vocabulary.brands),
                "parameters": sum(
                    math.prod(one.shape)
                    for one in weights.named(self._model).values()
                    if one.trainable
                ),
            }
            parts = [f"{count:,} {what}" for what, count in counts.items() if count]
            parts += [
                f"{name} rated {one.lowest} to {one.highest}" for name, one in info.scales.items()
            ]
            doing = f"Resuming at step {position.step:,} of" if position.step else "Training for"
            parts += [f"on {self._cluster.replicas} devices"] * (self._cluster.replicas > 1)
            _log.info("%s %d epochs: %s.", doing, self._epochs, ", ".join(parts))
            _log.info("Running on %s.", runtime.device())
            self._train()
        self._cluster.agree("their last step", str(position.step).encode())
        if self._mostly_skipped():
            raise self._divergence()
        if not position.best:
            metrics = position.history[-1].metrics
            key = criterion(self._config.train.select, metrics)
            if key and math.isfinite(metrics.get("total_loss", 0)):
                raise UnmeasuredError(
                    f"The validation {key} was not finite in any epoch, so none could be chosen. "
                    "Start a new run with another train.select, or with more validation images."
                )
            raise self._divergence("the validation loss was not finite")
        if position.skipped:
            _log.warning("The last %d gradients were not finite.", position.skipped)
        if self._model.parent:
            _log.info(gains.describe(self._model, self._validate.of_parent, position.best.metrics))
        return position.best

    def _mostly_skipped(self) -> bool:
        """Tells that a run has diverged though it is too short to reach `_MAX_SKIPPED`."""
        return 0 < self._position.step <= 2 * self._position.skipped

    def _divergence(self, sign: str = "") -> TfcapError:
        sign = sign or f"the last {self._position.skipped} gradients were not finite"
        return TfcapError(
            f"Training diverged: {sign}. Start a new run with a lower optimizer.learning_rate."
        )

    def _train(self) -> None:
        run, position = self._run, self._position
        summaries = Summaries(
            run.tensorboard if self._cluster.is_chief else None,
            msgspec.toml.encode(self._config).decode(),
            position.step,
        )
        total = self._epochs * self._data.epoch_images
        bar = progress.bar(None, "Training", "photo", total, position.images)
        with contextlib.closing(summaries), bar:
            while position.epoch < self._epochs:
                self._train_epoch(summaries, bar)
                position.epoch, position.batch = position.epoch + 1, 0
                if position.epoch % self._stride == 0:
                    bar.clear()
                    self._end_epoch(summaries)

    def _train_epoch(self, summaries: Summaries, bar: tqdm.tqdm) -> None:
        position, config = self._position, self._config
        losses, captions, began = Means(), 0.0, time.monotonic()
        data = self._data
        for size, shares in epoch_shares(
            self._model, data, position.epoch, self._cluster, position.batch
        ):
            images = int(size)
            epoch = (position.images + images / 2) / self._data.epoch_images
            factor = rate_factor(config.optimizer, epoch, self._epochs)
            named, norm = self._learner.step(shares, factor)
            position.batch, position.step = position.batch + 1, position.step + 1
            position.images += images
            captions += images * data.captions / data.images
            bar.update(images)

            position.skipped = 0 if math.isfinite(norm) else position.skipped + 1
            if position.skipped >= _MAX_SKIPPED:
                raise self._divergence()
            if not position.skipped:
                losses.add(named)
            if position.step % _LOG_STEPS == 0:
                values = losses.result() | {
                    "learning_rate": config.optimizer.learning_rate * factor,
                    "gradient_norm": float(norm),
                    "captions_per_second": captions / (time.monotonic() - began),
                }
                summaries.scalars("train", values, position.step)
                losses, captions, began = Means(), 0, time.monotonic()
            if time.monotonic() - self._saved_at >= config.train.checkpoint_seconds:
                self._save()

    def _end_epoch(self, summaries: Summaries) -> None:
        position = self._position
        metrics, predictions = self._validate()
        summaries.photos(predictions, position.step)
        summaries.scalars("validation", metrics, position.step)
        # Where nothing tells epochs apart, the latest is kept.
        before, select = position.best, self._config.train.select
        earned = -math.inf if self._mostly_skipped() else selection_score(select, metrics)
        best = earned > -math.inf and (
            not before or earned >= selection_score(select, before.metrics)
        )
        seconds = position.seconds + time.monotonic() - self._saved_at
        position.history.append(Validation(position.epoch, position.step, seconds, metrics, best))
        if self._cluster.is_chief:
            if best:
                weights.save(self._model, self._run)
            files.write_json(self._run.history, position.history)
        self._save()
        _log.info("Epoch %d/%d: %s%s", position.epoch, self._epochs, describe(metrics), " *" * best)

    def _save(self) -> None:
        now = time.monotonic()
        self._position.seconds += now - self._saved_at
        self._saved_at = now
        if self._cluster.is_chief:
            checkpoints.save(self._run.checkpoints, self._learner.variables(), self._position)
