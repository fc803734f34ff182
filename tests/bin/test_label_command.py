import shutil

import pytest
import tensorflow as tf

from tests import support
from tests.siglip_support import add_text_tower
from tfcap.errors import TfcapError
from tfcap.inference.labelling import Options, label
from tfcap.preparation import prepare
from tfcap.readers.annotations import read_annotations
from tfcap.vision import pixels
from tfcap.vision.backbone import Backbone
from tfcap.vision.brand_examples import read_brand_examples
from tfcap.vision.people_check import PeopleCheck

WORDS = [
    f"{colour} {thing}" for colour in ("red", "blue") for thing in ("box", "dog", "fox", "zip")
]


@pytest.fixture(scope="module")
def weights(tiny_siglip):
    return add_text_tower(tiny_siglip())


def test_the_table_reads_back_with_a_row_for_every_input(weights, photos, tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(WORDS))
    (tmp_path / "broken.jpg").write_bytes(b"no photo")
    shutil.copy(photos[0], tmp_path / "first.png")
    flags = ["--output=out/labels.csv", "--objects=words.txt", f"--backbone_weights={weights}"]
    done = support.run("label", "first.png", "broken.jpg", photos[1], *flags, cwd=tmp_path)
    assert done.returncode == 1 and "Could not read broken.jpg" in done.stderr, done.stderr
    first, broken, second = read_annotations(tmp_path / "out/labels.csv").examples
    assert first.image.samefile(tmp_path / "first.png") and second.image.samefile(photos[1])
    assert first.objects and set(first.objects) <= set(WORDS) and not broken.objects


def test_a_users_own_table_is_not_overwritten(photos, tmp_path):
    (tmp_path / "mine.csv").write_text("image,objects\na.jpg,dog\n")
    done = support.run("label", photos[0], f"--output={tmp_path}/mine.csv")
    assert done.returncode == 2 and "already exists" in done.stderr
    assert (tmp_path / "mine.csv").read_text() == "image,objects\na.jpg,dog\n"


def test_a_taught_brand_becomes_an_entity(weights, photos, tmp_path, monkeypatch):
    # Random weights cannot tell people from things.
    monkeypatch.setattr(PeopleCheck, "__call__", lambda _, x: tf.zeros(tf.shape(x)[:-1], "bool"))
    (tmp_path / "examples/M&M's").mkdir(parents=True)
    shutil.copy(photos[0], tmp_path / "examples/M&M's")
    (tmp_path / "deep/real").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "deep/real")
    options = Options((), tmp_path / "examples", WORDS, backbone_weights=weights)
    (row,) = label(photos[:1], tmp_path / "link", options)
    assert row["entities"] == "BRAND:M&M's"
    assert (tmp_path / "link" / row["image"]).samefile(photos[0])


def test_bad_brand_examples_are_named(weights, tmp_path):
    backbone = Backbone("siglip", weights)
    with pytest.raises(TfcapError, match="Give each brand a subfolder"):
        read_brand_examples(tmp_path, backbone)
    (tmp_path / "Acme").mkdir()
    (tmp_path / "Acme/can.jpg").touch()
    with pytest.raises(TfcapError, match=r"can\.jpg cannot be used"):
        read_brand_examples(tmp_path, backbone)


def test_reused_features_give_the_same_rows(weights, photos, records, tmp_path, monkeypatch):
    (tmp_path / "few.csv").write_text("image,caption\n" + "".join(f"{p},a\n" for p in photos[:3]))
    same = {"backbone_weights": weights, "precision": "float32"}
    annotations = read_annotations(tmp_path / "few.csv")
    stored = prepare.prepare(annotations, tmp_path / "records", prepare.Options(**same)).records
    computed = list(label(photos[:3], tmp_path, Options(objects=WORDS, **same)))
    monkeypatch.setattr(pixels, "load", None)
    reusing = Options(objects=WORDS, reuse=[stored], **same)
    assert list(label(photos[:3], tmp_path, reusing)) == computed
    with pytest.raises(TfcapError, match="holds features of thumbnail"):
        list(label(photos[:3], tmp_path, Options(reuse=[records], **same)))
