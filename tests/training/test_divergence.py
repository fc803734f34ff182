"""Training with gradients, losses and metrics that are not finite."""

import json
import math

import pytest

from tfcap.errors import TfcapError
from tfcap.readers.configs import read_config
from tfcap.runs.directory import RunDirectory
from tfcap.training import setup, trainer
from tfcap.training.cross_validation import cross_validate
from tfcap.training.trainer import train

NAN = math.nan


def tiny(epochs, *overrides):
    """An epoch is one batch."""
    settings = [f"train.epochs={epochs}", "train.min_steps=0", "train.epoch_images=2"]
    settings += ["model.width=8", "train.validation_images=4", "train.checkpoint_seconds=0"]
    return read_config("demo", [*settings, *overrides])


@pytest.fixture
def script(monkeypatch):
    """Gives each step its gradient's norm and each validation its metrics. Then comes Ctrl-C."""

    def play(norms, metrics):
        def taking(values):
            if not values:
                raise KeyboardInterrupt
            return values.pop(0)

        norms, metrics = list(norms), list(metrics)
        monkeypatch.setattr(trainer.Validator, "__call__", lambda _: (taking(metrics), []))
        # A property outranks the graph that each learner stores under this name.
        step = property(lambda _: lambda *_: ({}, taking(norms)), lambda *_: None)
        monkeypatch.setattr(trainer.Learner, "step", step, raising=False)

    return play


def test_skipped_steps_are_counted_across_epochs_and_stops(records, tmp_path, script):
    script([1.0] + [NAN] * 12, [{}] * 50)
    with pytest.raises(KeyboardInterrupt):
        train(tiny(50), [records], tmp_path)
    script([NAN] * 8, [{}] * 50)
    with pytest.raises(TfcapError, match="diverged: the last 20 gradients"):
        train(tiny(50), [records], tmp_path)


def test_a_short_run_that_diverges_is_no_success_even_when_repeated(records, tmp_path):
    config = tiny(6, "optimizer.learning_rate=1e9", "optimizer.weight_decay=1e9")
    for _ in range(2):
        with pytest.raises(TfcapError, match="diverged"):
            train(config, [records], tmp_path)


@pytest.mark.parametrize(("norm", "loss"), [(NAN, 1.0), (1.0, NAN)])
def test_a_run_that_only_diverges_leaves_no_model(records, tmp_path, script, norm, loss):
    script([norm] * 2, [{"cider": 0.0, "total_loss": loss}] * 2)
    with pytest.raises(TfcapError, match="diverged"):
        train(tiny(2), [records], tmp_path)
    assert not (tmp_path / "weights.npz").exists()


def test_a_metric_that_is_never_finite_is_named(records, tmp_path, script):
    script([1.0] * 2, [{"cider": NAN}] * 2)
    with pytest.raises(TfcapError, match="cider was not finite in any epoch"):
        train(tiny(2), [records], tmp_path)


def test_nan_is_never_the_best_and_spoils_no_checkpoint(records, tmp_path, script):
    ciders = [{"cider": one} for one in (NAN, 0.2, NAN, 0.3, math.inf)]
    script([1.0] * 6, [*ciders, {"cider": 0.9, "total_loss": NAN}])
    assert train(tiny(6), [records], tmp_path).epoch == 4
    assert train(tiny(6), [records], tmp_path).epoch == 4


def test_a_fold_of_nan_does_not_block_the_others(records, tmp_path, script):
    script([1.0] * 3, [{"cider": c, "bleu_4": b} for c, b in ((NAN, 0.1), (0.4, NAN), (0.2, 0.3))])
    cross_validate(tiny(1, "train.folds=3"), [records], tmp_path, setup.Options())
    summary = json.loads((tmp_path / "cross_validation.json").read_text())
    assert summary["best_fold"] == 2 and summary["folds"]["cider"] == [None, 0.4, 0.2]
    assert summary["mean"] == pytest.approx({"cider": 0.3, "bleu_4": 0.3})


def test_self_critical_validation_has_the_references_loss(records, trained, tmp_path, caplog):
    settings = ["train.epochs=1", "train.min_steps=0", "train.epoch_images=2"]
    config = read_config("demo", [*settings, "loss.self_critical=1", "loss.caption=0"])
    with caplog.at_level("INFO", "tfcap"):
        metrics = train(config, [records], tmp_path, setup.Options(RunDirectory(trained))).metrics
    assert metrics["total_loss"] == pytest.approx(metrics["caption_loss"])
    assert metrics["total_loss"] > 0
    assert "Running on " in caplog.text
