"""Fine-tuning the starter, which keeps all that it knew."""

import logging
import shutil
from pathlib import Path

import numpy as np
import pytest
import skimage
import tensorflow as tf

from tests import support
from tfcap.captioning import checking, generation, outputs
from tfcap.errors import TfcapError
from tfcap.inference import sources
from tfcap.layers.examples import Examples
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import Annotations, read_annotations
from tfcap.readers.configs import read_config
from tfcap.records.batches import Fields, in_order, padded
from tfcap.records.codec import example_of
from tfcap.runs.directory import RunDirectory
from tfcap.runs.loading import load
from tfcap.schema.example import Example
from tfcap.training import setup
from tfcap.training.trainer import train

OTHERS = [Path(skimage.__file__).parent / f"data/{name}.png" for name in ("astronaut", "chelsea")]


def unit(*degrees):
    return np.array([[np.cos(one), np.sin(one)] for one in np.radians(degrees)], np.float32)


@pytest.mark.parametrize(("apart", "threshold"), [(1, 0.75), (45, 0.5**0.5), (90, 0.6)])
def test_the_limit_is_what_the_examples_reach_among_each_other(apart, threshold):
    examples = Examples(2, 2, 2, "examples")
    examples.adapt(9 * unit(0, apart), unit(0, apart), ["", ""])
    assert float(examples.threshold) == pytest.approx(threshold, abs=1e-3)


def test_a_photo_is_compared_by_look_and_subject_and_a_text_by_subject():
    examples = Examples(2, 2, 2, "examples")
    examples.adapt(unit(0, 0) * np.float32([[1], [0]]), unit(0, 180), ["pug", ""])  # And a text.
    # Against the photo, the means are 0.75, 0.5 and 0.5. The last is the text's subject.
    pictures = unit(60, 90, 0, 90), unit(0, 0, 90, 180)
    for thing, like_the_photo in {"": True, "pug": True, "beagle": False}.items():
        found = examples.cover(*pictures, tf.constant([thing] * 4))
        assert found.numpy().tolist() == [like_the_photo, False, False, True]


@pytest.fixture(scope="module")
def records(table, tmp_path_factory):
    """Four drawings to learn from, two to validate on, and one to test on beside two photos."""
    drawings, splits = read_annotations(table).examples, ["train"] * 4 + ["val"] * 2 + ["test"]
    examples = [
        Example(
            str(n), one.image, split, (f"A zorble {word}.",), brand="Acme", votes={"fun": (n % 2,)}
        )
        for n, (one, split) in enumerate(zip(drawings, splits, strict=False))
        for word in ["sketch" if n == 5 else "drawing"]
    ]
    examples += [Example(path.stem, path, "test", ("A photo.",)) for path in OTHERS]
    return prepare(Annotations(examples), tmp_path_factory.mktemp("own"), Options()).records


def described(model, records):
    """Returns each test picture's row by id, without a name and with one."""
    (batch,) = in_order(records, "test", Fields(grid=True, size=0))
    ids = [example_of(one).id for one in batch["annotations"].numpy()]
    generate, found = generation.generator(model, model.config.search), {}
    batch |= sources.as_batch([sources.Hints()] * len(ids))
    for name in ("", "PLACE:Oslo"):
        names = padded([[name]] * len(ids))
        given = {"entity_labels": names, "required": names != b"", "sources": names}
        for id, row in zip(ids, outputs.rows(generate(batch | given)), strict=True):
            found[id, name] = outputs.read(row, model)
    return found


@pytest.fixture(scope="module")
def before(records):
    return described(load(RunDirectory.starter(), with_backbone=False), records)


def tuned(records, folder, caplog, *settings):
    config = read_config("starter", ["train.epochs=1", *settings])
    with caplog.at_level(logging.INFO, "tfcap"):
        train(config, [records], folder / "run", setup.Options(RunDirectory.starter()))
    moved = shutil.move(folder / "run", folder / "moved")
    return described(load(RunDirectory(Path(moved)), with_backbone=False), records)


def said(output):
    return output.caption, output.score, output.confidence, output.review


@pytest.mark.pretrained
def test_it_learns_its_own_pictures_and_keeps_all_others(records, before, tmp_path, caplog):
    after = tuned(records, tmp_path, caplog, "train.max_epochs=15")
    for key, output in after.items():
        assert output.ratings.keys() == {"fun"} and ("Oslo" in output.caption) == bool(key[1])
        if key[0] == "6":
            assert "zorble" in output.caption and 0 < output.confidence < 1
            assert [one.name for one in output.brands] == ["Acme"]
        else:
            assert said(output) == said(before[key]) and not output.brands
    assert "Training for 15 epochs" in caplog.text
    assert "Gained: validation CIDEr went from 0.000 to " in caplog.text
    assert "Kept: a picture unlike yours" in caplog.text


@pytest.mark.pretrained
@pytest.mark.slow
def test_ratings_alone_change_no_caption(records, before, tmp_path, caplog):
    after = tuned(records, tmp_path, caplog, "train.max_epochs=2", "loss.caption=0")
    assert list(map(said, after.values())) == list(map(said, before.values()))
    assert all(0 < one.ratings["fun"].expected < 1 for one in after.values())
    assert "every caption is as it was" in caplog.text


@pytest.mark.pretrained
@pytest.mark.slow
def test_texts_alone_need_no_flag_and_claim_only_what_they_describe(records, before, tmp_path):
    texts = [f"A {word} tabby cat looking at the camera." for word in ("dozy", "sleepy", "calm")]
    examples = [Example(one, split="train", captions=(one,)) for one in texts]
    prepare(Annotations(examples), tmp_path / "texts", Options(store="text"))
    given = [f"--data={tmp_path}/texts", f"--run_dir={tmp_path}/run", "--set=train.max_epochs=5"]
    result = support.run("train", "--init_from=starter", *given)
    assert result.returncode == 0 and "Gained: not measured" in result.stderr, result.stderr
    after = described(load(RunDirectory(tmp_path / "run"), with_backbone=False), records)
    changed = {id for (id, name), one in after.items() if said(one) != said(before[id, name])}
    assert changed == {"chelsea"}


@pytest.mark.pretrained
@pytest.mark.slow
def test_a_run_with_a_judge_chooses_by_the_picture_and_exports(records, tmp_path):
    settings = ["train.min_steps=30", "search.samples=4", "search.match=1", "text.subwords=0"]
    train(
        read_config("multi_encoder", [*settings, "text.min_count=1"]), [records], tmp_path / "run"
    )
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    judge = load(RunDirectory(moved), with_backbone=False).judge
    (batch,) = in_order(records, "test", Fields(grid=True, size=0))
    cat = [example_of(one).id for one in batch["annotations"].numpy()].index("chelsea")
    known = checking.known_ids(judge, tf.constant([["A zorble truck.", "A zorble cat."]]))
    truck, right = checking.match(judge, known, batch["pooled"][cat : cat + 1])[0]
    assert right > truck + 0.03
    result = support.run("export", f"--model={moved}", f"--output={tmp_path}/served")
    assert result.returncode == 0, result.stderr


def test_a_judge_needs_siglips_features(image_records, tmp_path):
    config = read_config("demo", ["search.samples=4", "search.match=1"])
    with pytest.raises(TfcapError, match=r"search\.match needs the features of siglip"):
        train(config, [image_records], tmp_path)
