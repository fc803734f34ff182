import collections
import json
import math
import shutil
import subprocess
import time

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import tfcap
from tests import support
from tests.fault_support import running_out_of_room
from tfcap.config import OptimizerConfig
from tfcap.errors import TfcapError
from tfcap.evaluation import evaluate
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import Annotations, read_annotations
from tfcap.readers.configs import read_config
from tfcap.records import codec, dataset
from tfcap.runs.directory import RunDirectory
from tfcap.runs.loading import load
from tfcap.runs.weights import named
from tfcap.schema.example import Example
from tfcap.storage import files
from tfcap.training import setup, trainer
from tfcap.training.batches import epoch_batches
from tfcap.training.data import TrainingData
from tfcap.training.optimization import Learner, rate_factor
from tfcap.training.trainer import train

SHORT = ["train.epochs=3", "train.min_steps=0", "model.width=16", "train.checkpoint_seconds=0"]


def short(*overrides):
    return read_config("demo", [*SHORT, *overrides])


@pytest.fixture(scope="module")
def unbroken(records, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train(short(), [records], folder)
    return folder


def stop_after(steps, monkeypatch, *arguments):
    calls = iter(range(steps))

    def stopping(*values):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return rate_factor(*values)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "rate_factor", stopping)
        train(*arguments)


def test_the_model_learns_to_describe_unseen_drawings(trained, photos):
    results = tfcap.load(trained).caption(photos)
    right = [
        all(word in result.caption for word in photo.name.split("-")[:3])
        for photo, result in zip(photos, results, strict=True)
    ]
    assert sum(right) >= 22, results


def test_the_best_epoch_is_kept_and_not_the_last(records, tmp_path, monkeypatch):
    ciders, snapshots = iter([0.2, 0.9, 0.5]), []

    def validate(self):
        snapshots.append(named(self._trained)["model/words/bias"].numpy())
        return {"cider": next(ciders)}, []

    monkeypatch.setattr(trainer.Validator, "__call__", validate)
    assert train(short(), [records], tmp_path).epoch == 2
    np.testing.assert_array_equal(support.weights(tmp_path)["model/words/bias"], snapshots[1])
    assert not np.array_equal(snapshots[1], snapshots[2])


def test_validation_cider_is_what_evaluate_reports(trained, records, tmp_path):
    best = max(
        one["metrics"]["cider"] for one in json.loads((trained / "history.json").read_text())
    )
    options = evaluate.Options(split="val")
    assert evaluate.evaluate(RunDirectory(trained), records, tmp_path, options).cider == best


def test_an_epoch_has_every_caption_once_with_its_own_image(trained, records):
    model, data = load(RunDirectory(trained)), TrainingData((records,), (1,))
    seen, orders = collections.Counter(), []
    for batch in epoch_batches(model, data, 0).as_numpy_iterator():
        for tokens, owner in zip(batch["tokens"], batch["owners"], strict=True):
            seen[codec.example_of(batch["annotations"][owner]).id, tuple(tokens[tokens > 0])] += 1
    examples = dataset.examples(records, "train")
    assert seen == {
        (e.id, tuple(model.vocabulary.encode(c))): 1 for e in examples for c in e.captions
    }
    for epoch in (0, 0, 1):
        orders.append(next(iter(epoch_batches(model, data, epoch)))["annotations"].numpy().tolist())
    assert orders[0] == orders[1] != orders[2]


def test_buckets_keep_long_captions_away_from_short_ones(trained, table, tmp_path):
    examples = [
        Example(path.name, path, "train", ("red " * (5, 30)[index % 2],))
        for index, path in enumerate(sorted(table.parent.glob("train/*")))
    ]
    records = prepare(Annotations(examples), tmp_path, Options("thumbnail")).records
    batches = list(epoch_batches(load(RunDirectory(trained)), TrainingData((records,), (1,)), 0))
    assert sorted(batch["tokens"].shape[1] for batch in batches) == [6, 6, 31, 31]
    assert all(tf.reduce_all(batch["tokens"] > 0) for batch in batches)


def test_a_stopped_run_resumes_past_a_damaged_checkpoint(records, unbroken, tmp_path, monkeypatch):
    stop_after(17, monkeypatch, short(), [records], tmp_path)
    newest = max((tmp_path / "checkpoints").iterdir())
    content = bytearray(newest.read_bytes())
    content[len(content) // 2] ^= 1
    newest.write_bytes(content)
    train(short(), [records], tmp_path)
    support.assert_same_weights(tmp_path, unbroken)
    last = [max((folder / "checkpoints").iterdir()) for folder in (tmp_path, unbroken)]
    np.testing.assert_array_equal(*(np.load(path)["model/words/predictions"] for path in last))


def test_stops_in_the_set_up_and_between_two_saves_lose_nothing(
    records, unbroken, tmp_path, monkeypatch
):
    def stop_on_writing(name):
        def stopping(path):
            if path.name == name:
                raise KeyboardInterrupt
            return replacing(path)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(files, "replacing", stopping)
            train(short(), [records], tmp_path)

    replacing = files.replacing
    stop_on_writing("run.json")
    with running_out_of_room(20_000):  # At the first checkpoint.
        train(short(), [records], tmp_path)
    stop_on_writing("history.json")  # After the best weights, before their checkpoint.
    assert (tmp_path / "weights.npz").exists()
    train(short(), [records], tmp_path)
    support.assert_same_weights(tmp_path, unbroken)
    assert len(json.loads((tmp_path / "history.json").read_text())) == 3

    (tmp_path / "weights.npz").write_bytes(b"")
    with pytest.raises(TfcapError, match=r"weights\.npz is damaged"):
        train(short(), [records], tmp_path)


@pytest.mark.slow
def test_a_killed_command_resumes(records, unbroken, tmp_path):
    arguments = ["train", f"--data={records.folder}", "--config=demo", f"--run_dir={tmp_path}"]
    arguments += [f"--set={setting}" for setting in SHORT]
    with subprocess.Popen(support.command_line(*arguments), env=support.ENVIRONMENT) as child:
        while child.poll() is None and not any(tmp_path.glob("checkpoints/step-*")):
            time.sleep(0.01)
        child.kill()
    result = support.run(*arguments)
    assert result.returncode == 0 and "Resuming at step" in result.stderr
    support.assert_same_weights(tmp_path, unbroken)


def test_other_settings_or_records_or_a_second_process_are_refused(
    records, image_records, unbroken
):
    with pytest.raises(TfcapError, match=r"train\.seed was 0 and is now 1"):
        train(short("train.seed=1"), [records], unbroken)
    with pytest.raises(TfcapError, match="its records"):
        train(short(), [image_records], unbroken)
    with files.owning(unbroken, "train"), pytest.raises(TfcapError, match="Another `tfcap train`"):
        train(short(), [records], unbroken)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("backbone.name=siglip", "holds thumbnail features, and this run reads siglip"),
        ("model.grid=2", "--grid=2"),
        ("backbone.augment=true", "--store=images"),
        ("text.min_count=9999", "No word occurs 9999 times"),
    ],
)
def test_records_that_do_not_suit_the_config_are_refused(records, tmp_path, setting, message):
    with pytest.raises(TfcapError, match=message):
        train(short(setting), [records], tmp_path)


def test_a_gradient_that_is_not_finite_changes_no_weight(trained, records):
    model = load(RunDirectory(trained), with_backbone=False)
    batches = epoch_batches(model, TrainingData((records,), (1,)), 0)
    learner, batch = Learner(model, batches.element_spec), next(iter(batches))

    def values():
        named = learner.variables().items()
        return np.concatenate([v.numpy().ravel() for name, v in named if "dropout" not in name])

    before = values()
    _, norm = learner.step((batch | {"pooled": batch["pooled"] * math.nan},), 1.0)
    assert not math.isfinite(norm)
    np.testing.assert_array_equal(values(), before)
    learner.step((batch,), 1.0)
    assert not np.array_equal(values(), before)


def test_rate_schedules_by_hand():
    halving = OptimizerConfig(schedule="halving", halving_epochs=8)
    assert [rate_factor(halving, epoch, 50) for epoch in (0, 7.9, 8, 25)] == [1, 1, 0.5, 0.125]
    cosine = OptimizerConfig(schedule="cosine", warmup=0.2)
    assert [rate_factor(cosine, e, 10) for e in (1, 2, 6, 10)] == pytest.approx([0.5, 1, 0.5, 0])


def test_tensorboard_shows_the_run(trained):
    events = EventAccumulator(str(trained / "tensorboard")).Reload()
    assert set(events.Tags()["tensors"]) >= {
        *(f"train/{name}" for name in ("caption_loss", "learning_rate", "captions_per_second")),
        *(f"validation/{name}" for name in ("caption_loss", "cider", "bleu_4", "captions")),
    }


def test_stored_images_train_as_their_features_do(image_records, unbroken, tmp_path):
    train(short(), [image_records], tmp_path)
    expected = support.weights(unbroken)["model/words/predictions"]
    np.testing.assert_allclose(
        support.weights(tmp_path)["model/words/predictions"], expected, atol=1e-3
    )


def test_the_im2txt_preset_trains_and_resumes_with_augmentation(
    image_records, tmp_path, monkeypatch
):
    config = read_config("im2txt", [*SHORT, "backbone.name=thumbnail", "train.epochs=2"])
    best = train(config, [image_records], tmp_path / "whole")
    assert best.metrics["caption_loss"] < 0.8 * math.log(19)  # 19 tokens, guessed evenly.
    stop_after(20, monkeypatch, config, [image_records], tmp_path / "stopped")
    train(config, [image_records], tmp_path / "stopped")
    support.assert_same_weights(tmp_path / "stopped", tmp_path / "whole")


def test_tuning_changes_only_the_top_blocks_and_moves_with_the_run(table, tiny_siglip, tmp_path):
    annotations, source = read_annotations(table), tiny_siglip()
    images = prepare(annotations, tmp_path / "images", Options("siglip", source, "images")).records
    config = short("backbone.tune=true", "backbone.top_blocks=3", "backbone.learning_rate=0.01")
    best = train(config, [images], tmp_path / "run", setup.Options(precision="float32"))
    run = RunDirectory(shutil.move(tmp_path / "run", tmp_path / "moved"))

    tuned = load(run).backbone
    pretrained = type(tuned)("siglip", source)
    changed = {
        ours.path.split("/")[0]
        for ours, theirs in zip(tuned.model.weights, pretrained.model.weights, strict=True)
        if not np.array_equal(ours, theirs)
    }
    assert {"encoder_layers_1_mlp_fc1", "post_layernorm", "head_probe"} <= changed
    assert not any(name.startswith(("embeddings", "encoder_layers_0")) for name in changed)
    options = evaluate.Options(split="val", precision="float32")
    assert evaluate.evaluate(run, images, tmp_path / "val", options).cider == best.metrics["cider"]
    features = prepare(annotations, tmp_path / "features", Options("siglip", source)).records
    with pytest.raises(TfcapError, match="--model naming the run"):
        evaluate.evaluate(run, features, tmp_path / "val", options)


def test_without_validation_images_the_last_epoch_is_kept(photos, tmp_path):
    examples = [Example(path.name, path, "train", ("A shape.",)) for path in photos]
    records = prepare(Annotations(examples), tmp_path / "data", Options("thumbnail")).records
    assert train(short(), [records], tmp_path / "run").epoch == 3
