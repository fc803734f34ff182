"""Records without a backbone's features: labels alone, and the user's own regions."""

import json

import numpy as np
import pytest

import tfcap
from tests.support import run
from tfcap.errors import TfcapError
from tfcap.photos import images
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import Annotations
from tfcap.readers.configs import read_config
from tfcap.records import codec, dataset
from tfcap.records.manifest import Records
from tfcap.schema.example import SPLITS, Entity, Example
from tfcap.training.trainer import train
from tfcap.vision.backbone import Backbone

NONE = Options(backbone="none")


def splits_by_id(records):
    return {one.id: split for split in SPLITS for one in dataset.examples(records, split)}


def features(records, split):
    (batch,) = dataset.serialized(records, split).batch(999)
    return codec.parse(batch, records.manifest, grid=True)


def text(id_, caption, split=None, *objects):
    return Example(id_, split=split, captions=(caption,), objects=objects)


def test_none_stores_what_its_backbone_gives_and_decodes_nothing(photos, tmp_path, monkeypatch):
    examples = Annotations([Example(p.name, p, captions=("A shape.",)) for p in photos])
    usual = prepare(examples, tmp_path / "usual", Options(backbone="thumbnail")).records
    monkeypatch.setattr(images, "decode", None)
    records = prepare(examples, tmp_path / "none", NONE).records
    assert splits_by_id(records) == splits_by_id(usual)
    computed = Backbone("none")(np.full((1, 1, 1, 3), 200, np.uint8), 4)
    for name, shape in {"pooled": (1,), "grid": (16, 1)}.items():
        for values in (features(records, "train"), computed):
            np.testing.assert_array_equal(values[name][0], np.zeros(shape, "f4"), strict=True)

    monkeypatch.undo()
    options = Options(backbone="thumbnail", precision="float32", reuse=[records.folder])
    assert np.any(features(prepare(examples, tmp_path / "x", options).records, "train")["pooled"])


def test_captions_alone_are_split_by_their_text(tmp_path):
    examples = [text(f"{n}{x}", f"Caption {n}", None, x) for n in range(200) for x in "ab"]
    examples.append(Example("lost", tmp_path / "lost.jpg", captions=("Caption 0",)))
    splits = splits_by_id(prepare(Annotations(examples), tmp_path, NONE).records)
    assert len(splits) == 401 and splits["lost"] == splits["0a"]
    assert all(splits[f"{n}a"] == splits[f"{n}b"] for n in range(200))
    assert 280 < list(splits.values()).count("train") < 360


def test_a_twin_has_the_same_caption_and_labels(tmp_path):
    rows = [("twin", "train", "x"), ("other", "train", "y"), ("held", "test", "x")]
    examples = [text(id_, "A dog", split, label) for id_, split, label in rows]
    summary = prepare(Annotations(examples), tmp_path, NONE)
    assert splits_by_id(summary.records) == {"other": "train", "held": "test"}
    assert list(map(list, summary.left_out.values())) == [["twin"]]


def test_the_command_takes_labels(tmp_path):
    (tmp_path / "t.csv").write_text("image,caption,split\na.jpg,A can,test\n")
    (tmp_path / "a.json").write_text(json.dumps({"logoAnnotations": [{"description": "Acme"}]}))
    flags = ["--annotations=t.csv", "--labels=a.json", "--backbone=none", "--output=data"]
    done = run("prepare", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (example,) = dataset.examples(Records.open(tmp_path / "data"), "test")
    assert example.entities == (Entity("BRAND", "Acme"),)


def with_regions(folder, ids, **options):
    examples = [Example(id_, folder / f"{name}.jpg", "test") for name, id_ in ids.items()]
    return prepare(Annotations(examples), folder / "data", Options(regions=folder, **options))


def test_regions_are_padded_and_averaged(tmp_path):
    five, two = np.arange(15.0).reshape(5, 3), np.array([[1, 2, 3], [3, 2, 7]])
    np.save(tmp_path / "a.jpg.npy", five)
    np.savez(tmp_path / "b.npz", feat=two, boxes=np.zeros((2, 4)))
    np.savez(tmp_path / "42.npz", x=-two.T, num_bbox=2)
    ids = {"a": "a", "b": "b", "COCO_042": "42"}
    records = with_regions(tmp_path, ids).records
    stored = features(records, "test")
    np.testing.assert_array_equal(stored["pooled"], [[6, 7, 8], [2, 2, 5], [-2, -2, -5]])
    np.testing.assert_array_equal(stored["grid"][1], [*two, *[[0, 0, 0]] * 7])
    with pytest.raises(TfcapError, match="--backbone=thumbnail"):
        records.require(Backbone("thumbnail").id, 0)
    with pytest.raises(TfcapError, match="cannot read photos"):
        Backbone(records.manifest.features.backbone.name)
    with pytest.raises(TfcapError, match=r"a\.jpg\.npy has 5 regions.*--grid=3"):
        with_regions(tmp_path, ids, grid=2)

    np.save(tmp_path / "a.jpg.npy", five + 1)
    again = with_regions(tmp_path, ids).records
    assert again.manifest.splits != records.manifest.splits
    np.testing.assert_array_equal(features(again, "test")["pooled"][0], [7, 8, 9])

    np.save(tmp_path / "a.jpg.npy", five.T)
    with pytest.raises(TfcapError, match=r"length 3.*length 5"):
        with_regions(tmp_path, ids)


def test_a_bad_region_file_fails_only_its_image(tmp_path):
    np.save(tmp_path / "good.npy", np.ones((1, 2)))
    np.save(tmp_path / "pickled.npy", {"feat": 1})
    np.save(tmp_path / "flat.npy", np.ones(2))
    np.save(tmp_path / "huge.npy", np.full((1, 2), 1e6))
    np.savez(tmp_path / "keys.npz", a=1, b=2)
    (tmp_path / "empty.npz").touch()
    reasons = {
        "pickled": "is damaged or pickled",
        "flat": "shape (2,)",
        "huge": "beyond",
        "keys": "a, b",
        "empty": "damaged",
        "absent": "no file",
    }
    summary = with_regions(tmp_path, {name: name for name in ["good", *reasons]})
    assert list(splits_by_id(summary.records)) == ["good"]
    for name, reason in reasons.items():
        assert reason in summary.refused[str(tmp_path / f"{name}.jpg")]
    with pytest.raises(TfcapError, match=r"empty\.npz.*other\.jpg"):
        with_regions(tmp_path, {"other": "other"})


def test_a_model_trains_on_regions_and_refuses_photos(tmp_path):
    examples = []
    for number in range(12):
        colour = ("red", "blue")[number % 2]
        np.save(tmp_path / f"{number}.npy", np.full((1 + number % 3, 4), number % 2))
        examples.append(text(str(number), f"A {colour} ring.", "train"))
        np.save(tmp_path / f"v{number}.npy", np.full((4, 4), number % 2))
        examples.append(text(f"v{number}", f"A {colour} ring.", "val"))
    records = prepare(Annotations(examples), tmp_path / "data", Options(regions=tmp_path)).records
    train(read_config("demo", ["train.epochs=1", "train.min_steps=0"]), [records], tmp_path / "run")
    with pytest.raises(TfcapError, match="cannot read photos"):
        tfcap.load(tmp_path / "run")
