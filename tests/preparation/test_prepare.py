import json
import shutil

import msgspec
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from tests.fault_support import contents, running_out_of_room
from tfcap.errors import TfcapError
from tfcap.preparation import duplicates
from tfcap.preparation import prepare as preparing
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import Annotations, read_annotations
from tfcap.records import codec, dataset
from tfcap.records.manifest import Records
from tfcap.schema.example import SPLITS, Entity, Example, Triple
from tfcap.vision import pixels
from tfcap.vision.backbone import Backbone

THUMBNAIL = Options(backbone="thumbnail")


def examples_of(photos, **fields):
    return [Example(path.name, path, **{"captions": ("A shape.",)} | fields) for path in photos]


def stored(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def splits_by_id(records):
    return {one.id: split for split in SPLITS for one in dataset.examples(records, split)}


@pytest.fixture
def loads(monkeypatch):
    """Counts the images that are decoded for the thumbnail backbone."""
    calls, load = [], pixels.load
    monkeypatch.setattr(
        pixels, "load", lambda data, size: (calls.append(size), load(data, size))[1]
    )
    return lambda: calls.count(48)


def test_records_hold_all_that_is_known_and_the_features(photos, tmp_path):
    example = Example(
        "007",
        photos[0],
        "test",
        ("Zoë's \u2028 can", "=1+1"),
        (Triple("hand", "hold", "can"), None),
        "M&M's",
        ("can",),
        (Entity("PERSON", "Zoë"),),
        {"joy": (0, 4, 4)},
    )
    records = prepare(Annotations([example]), tmp_path, THUMBNAIL).records
    assert records == Records.open(tmp_path)
    assert list(dataset.examples(records, "test")) == [msgspec.structs.replace(example, image=None)]
    assert records.manifest.fields == [
        "captions",
        "triples",
        "brand",
        "objects",
        "entities",
        "votes",
    ]
    (record,) = dataset.serialized(records, "test")
    scaled = pixels.load(photos[0].read_bytes(), 48) / 127.5 - 1
    expected = scaled.reshape(12, 4, 12, 4, 3).mean(axis=(1, 3)).ravel()
    np.testing.assert_allclose(
        codec.parse(record[None], records.manifest)["pooled"][0], expected, atol=1e-5
    )
    grid = np.frombuffer(codec.stored_features(record.numpy())[1]["grid"], "<f2").reshape(16, -1)
    np.testing.assert_allclose(grid[1], scaled[:12, 12:24].ravel(), atol=1e-3)


def test_counts(records):
    counts = {split: (one.images, one.captions) for split, one in records.manifest.splits.items()}
    assert counts == {"train": (192, 576), "val": (24, 72), "test": (24, 72)}


@pytest.mark.parametrize("store", ["features", "images"])
def test_bad_images_are_refused_and_the_rest_kept(photos, tmp_path, store):
    (tmp_path / "cut.png").write_bytes(photos[0].read_bytes()[:200])
    paths = [photos[1], tmp_path / "cut.png", tmp_path / "gone.png", photos[2]]
    annotations = Annotations(
        [*examples_of(paths, split="test"), Example("text", captions=("Hi",))]
    )
    summary = prepare(annotations, tmp_path / "data", Options("thumbnail", store=store))
    assert list(splits_by_id(summary.records)) == [photos[1].name, photos[2].name]
    assert summary.refused.keys() == {str(paths[1]), str(paths[2])}
    assert "gone.png: the file does not exist" in str(summary)
    assert list(summary.left_out["with no image"]) == ["text"] and len(summary.left_out) == 1


def test_captions_that_lack_their_brand_are_in_the_summary(photos, tmp_path):
    examples = examples_of(photos[:2], captions=("A NIKE shoe", "A shoe"))
    summary = prepare(Annotations(examples), tmp_path, Options("thumbnail", default_brand="Nike"))
    assert "2 of 4 captions" in str(summary) and f"{photos[0].name} (Nike): 'A shoe'" in str(
        summary
    )


def test_the_wrong_image_folder_is_named(tmp_path):
    with pytest.raises(TfcapError, match=r"None of the 1 images.*--images"):
        prepare(Annotations(examples_of([tmp_path / "gone.png"])), tmp_path / "data", THUMBNAIL)
    assert not (tmp_path / "data").exists()


def test_without_splits_a_photo_stays_in_its_split(table, tmp_path):
    paths = sorted(table.parent.glob("train/*"))
    every = splits_by_id(
        prepare(Annotations(examples_of(paths)), tmp_path / "a", THUMBNAIL).records
    )
    assert 0.7 < list(every.values()).count("train") / len(paths) < 0.9
    assert set(every.values()) == set(SPLITS)
    renamed = [shutil.copy(path, tmp_path / f"x{path.name}") for path in paths[::-3]]
    some = splits_by_id(
        prepare(Annotations(examples_of(renamed)), tmp_path / "b", THUMBNAIL).records
    )
    assert some == {path.name: every[path.name[1:]] for path in renamed}


def test_a_held_out_photo_is_not_trained_on(photos, tmp_path):
    twin = shutil.copy(photos[0], tmp_path / "twin.png")
    examples = examples_of([twin, photos[1]], split="train") + examples_of(photos[:1], split="test")
    summary = prepare(Annotations(examples), tmp_path / "data", THUMBNAIL)
    assert splits_by_id(summary.records) == {photos[1].name: "train", photos[0].name: "test"}
    assert list(map(list, summary.left_out.values())) == [["twin.png"]]


@pytest.mark.parametrize(
    "copy", ["comment.jpg", "progressive.jpg", "a.png", "a.webp", "turned.png"]
)
def test_a_held_out_photo_is_known_by_its_pixels(photos, tmp_path, copy):
    source, held_out = Image.open(photos[0]), tmp_path / "held.jpg"
    source.save(held_out)
    shown = Image.open(held_out).convert("RGB")
    if copy.endswith(".jpg"):
        source.save(tmp_path / copy, comment="Edited", progressive=copy.startswith("pro"))
    elif copy == "turned.png":
        (exif := Image.Exif())[0x112] = 6
        shown.rotate(90, expand=True).save(tmp_path / copy, exif=exif)
    else:
        shown.save(tmp_path / copy, lossless=True)
    shown.putpixel((5, 5), (1, 2, 3))
    shown.save(tmp_path / "near.png")
    examples = examples_of([tmp_path / copy, tmp_path / "near.png"], split="train")
    annotations = Annotations(examples + examples_of([held_out], split="test"))
    summary = prepare(annotations, tmp_path / "data", THUMBNAIL)
    assert splits_by_id(summary.records) == {"near.png": "train", "held.jpg": "test"}
    assert list(map(list, summary.left_out.values())) == [[copy]]
    (record,) = dataset.serialized(summary.records, "test")
    assert codec.stored_features(record.numpy())[0] == codec.content_hash(held_out.read_bytes())


def test_unlike_jpegs_are_not_decoded_in_full(photos, tmp_path, monkeypatch):
    examples = []
    for photo, split in zip(photos, SPLITS, strict=False):
        Image.open(photo).resize((64, 64)).save(tmp_path / f"{split}.jpg")
        examples += examples_of([tmp_path / f"{split}.jpg"], split=split)
    monkeypatch.setattr(duplicates, "exact_pixels", None)
    assert not prepare(Annotations(examples), tmp_path / "data", THUMBNAIL).left_out


def test_too_many_bad_images_stop_it_before_any_is_encoded(photos, tmp_path, loads):
    def attempt(bad, share=None):
        annotations = Annotations(examples_of([*photos[:9], *cut[:bad]]))
        return prepare(annotations, tmp_path / "data", Options("thumbnail", max_refused=share))

    cut = [tmp_path / f"{index}.png" for index in range(11)]
    for path in cut:
        path.write_bytes(photos[0].read_bytes()[:200])
    with pytest.raises(TfcapError, match=r"1 of 10 images .* limit is 0"):
        attempt(1, 0)
    with pytest.raises(TfcapError, match=r"11 of 20 images .* --max_refused=0\.5[56]\."):
        attempt(11)
    assert len(json.loads((tmp_path / "data/refused.json").read_text())) == 11 and not loads()
    assert len(attempt(11, 0.55).refused) == 11 and len(attempt(10).refused) == 10


def test_a_photo_that_changes_after_the_check_is_refused(photos, tmp_path, monkeypatch):
    paths, encoder = [shutil.copy(photos[0], tmp_path / "a.png"), photos[1]], preparing._encoder

    def changing(*arguments):
        shutil.copy(photos[2], paths[0])
        return encoder(*arguments)

    monkeypatch.setattr(preparing, "_encoder", changing)
    annotations = Annotations(examples_of(paths, split="test"))
    with pytest.raises(TfcapError, match=r"a\.png: the file changed"):
        prepare(annotations, tmp_path / "data", Options("thumbnail", max_refused=0))


@pytest.mark.parametrize("lacking", [1, 40_000])
def test_a_full_disk_keeps_the_earlier_records(photos, tmp_path, lacking):
    def attempt(caption):
        examples = examples_of(photos[:5], split="test", captions=(caption,))
        return prepare(Annotations(examples), tmp_path, THUMBNAIL).records

    (shard,), before = attempt("Old.").shards("test"), contents(tmp_path)
    with running_out_of_room(shard.stat().st_size - lacking):
        attempt("New.")
    assert contents(tmp_path) == before


def test_a_resumed_job_has_the_batches_of_an_unbroken_one(photos, tmp_path, monkeypatch, loads):
    monkeypatch.setattr(preparing, "_SHARD_SIZE", 2)
    twin = shutil.copy(photos[0], tmp_path / "twin.png")
    annotations = Annotations(examples_of([*photos[:3], twin], split="test"))
    prepare(annotations, tmp_path / "data", THUMBNAIL).records.shards("test")[1].unlink()
    prepare(annotations, tmp_path / "data", THUMBNAIL)
    assert loads() == 4 + 2


def test_a_stopped_job_goes_on_to_the_same_records(table, tmp_path, monkeypatch, loads):
    monkeypatch.setattr(preparing, "_SHARD_SIZE", 50)
    annotations, serialize = read_annotations(table), codec.serialize
    prepare(annotations, tmp_path / "whole", THUMBNAIL)
    budget = iter(range(120))

    def failing(*arguments):
        if next(budget, None) is None:
            raise KeyboardInterrupt
        return serialize(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(codec, "serialize", failing)
        prepare(annotations, tmp_path / "stopped", THUMBNAIL)
    with pytest.raises(TfcapError, match="no finished records"):
        Records.open(tmp_path / "stopped")
    before = loads()
    prepare(annotations, tmp_path / "stopped", THUMBNAIL)
    assert loads() - before == 240 - 100
    assert stored(tmp_path / "stopped") == stored(tmp_path / "whole")


def test_an_edited_table_needs_no_new_features(photos, tmp_path, loads):
    prepare(Annotations(examples_of(photos[:9], split="test")), tmp_path / "a", THUMBNAIL)
    edited = Annotations(examples_of(photos[:10], split="test", captions=("New.",)))
    records = prepare(edited, tmp_path / "a", THUMBNAIL).records
    prepare(edited, tmp_path / "b", Options("thumbnail", reuse=[tmp_path / "a"]))
    assert loads() == 10
    assert [one.captions for one in dataset.examples(records, "test")] == [("New.",)] * 10
    assert stored(tmp_path / "a") == stored(tmp_path / "b")


def test_features_of_other_weights_are_not_reused(photos, tmp_path, tiny_siglip):
    annotations = Annotations(examples_of(photos[:1], split="test"))
    prepare(annotations, tmp_path / "a", Options("siglip", tiny_siglip(0), precision="float32"))
    options = Options("siglip", tiny_siglip(1), precision="float32", reuse=[tmp_path / "a"])
    records = prepare(annotations, tmp_path / "b", options).records
    with pytest.raises(TfcapError, match="Choose another --output"):
        prepare(annotations, tmp_path / "a", options)
    found = codec.parse(tf.stack(list(dataset.serialized(records, "test"))), records.manifest)
    image = pixels.load(photos[0].read_bytes(), 32)[None]
    expected = Backbone("siglip", options.backbone_weights)(image)
    np.testing.assert_allclose(found["pooled"], expected["pooled"], atol=1e-4)


def test_folders_that_hold_something_else_are_left_alone(photos, tmp_path):
    annotations = Annotations(examples_of(photos[:2]))
    (tmp_path / "mine.txt").write_text("keep")
    with pytest.raises(TfcapError, match="did not make it"):
        prepare(annotations, tmp_path, THUMBNAIL)
    prepare(annotations, tmp_path / "data", THUMBNAIL)
    before = stored(tmp_path / "data")
    with pytest.raises(TfcapError, match="holds features for thumbnail, not features for siglip"):
        prepare(annotations, tmp_path / "data", Options())
    assert stored(tmp_path / "data") == before


def test_damage_is_named_and_preparing_again_mends_it(table, records, tmp_path):
    copy = Records.open(shutil.copytree(records.folder, tmp_path / "data"))
    (shard,) = copy.shards("val")
    shard.write_bytes(shard.read_bytes()[:-3000] + b"\0" * 3000)
    with pytest.raises(TfcapError, match="damaged"):
        list(dataset.examples(copy, "val"))
    prepare(read_annotations(table), copy.folder, THUMBNAIL)
    assert stored(copy.folder) == stored(records.folder)
