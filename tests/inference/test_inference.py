import io
import json
import shutil

import msgspec
import numpy as np
import pytest
import tensorflow as tf
from PIL import ExifTags, Image

import tfcap
from tfcap.errors import TfcapError
from tfcap.evaluation import evaluate
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import read_annotations
from tfcap.runs.directory import RunDirectory


@pytest.fixture(scope="module")
def captioner(trained):
    return tfcap.load(trained, precision="float32")


def test_every_input_gets_one_result_in_order(captioner, photos, tmp_path):
    (tmp_path / "notes.png").write_text("no image")
    inputs = [str(photos[0]), tmp_path / "gone.png", photos[5].read_bytes(), tmp_path]
    results = captioner.caption(inputs)
    names = [str(photos[0]), str(tmp_path / "gone.png"), "<image 2>", str(tmp_path / "notes.png")]
    assert [result.image for result in results] == names
    assert [result.error is None for result in results] == [True, False, True, False]
    assert results[2].caption == captioner.caption(photos[5])[0].caption != results[0].caption
    assert results[1] == tfcap.Result(names[1], error="the file does not exist")


def test_batch_size_and_neighbours_change_no_caption(captioner, photos):
    together = captioner.caption(photos)
    alone = [captioner.caption(photo)[0] for photo in photos]
    for others in (alone, captioner.caption(photos[::-1])[::-1]):
        assert [one.caption for one in others] == [one.caption for one in together]
        assert [one.score for one in others] == pytest.approx([r.score for r in together], abs=2e-4)


def test_an_eager_captioner_traces_nothing_and_gives_the_same_results(
    captioner, trained, photos, monkeypatch
):
    expected = captioner.caption(photos[::7])
    monkeypatch.delattr(type(tf.function(abs)), "get_concrete_function")
    found = tfcap.load(trained, precision="float32", eager=True).caption(photos[::7])
    assert [one.caption for one in found] == [one.caption for one in expected]
    assert [one.score for one in found] == pytest.approx([r.score for r in expected], abs=2e-4)


def test_wrong_arguments_are_named(captioner, photos):
    with pytest.raises(TfcapError, match="beam size"):
        captioner.caption(photos, beam_size=0)
    with photos[0].open(encoding="latin-1") as text, pytest.raises(TfcapError, match="with 'rb'"):
        captioner.caption(text)
    with pytest.raises(TfcapError, match="floats from 0 to 1"):
        captioner.caption(np.full((8, 8, 3), 200.0))
    with pytest.raises(TfcapError, match="has the shape"):
        captioner.caption(np.zeros((3, 8, 8), np.uint8))


def test_every_form_of_an_image_gets_the_same_result(captioner, photos):
    path = photos[7]
    (expected,), data, array = (
        captioner.caption(path),
        path.read_bytes(),
        np.array(Image.open(path)),
    )
    sideways = Image.open(path).transpose(Image.Transpose.ROTATE_90)
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    sideways.info["exif"] = exif.tobytes()
    with path.open("rb") as file:
        assert captioner.caption(file) == [expected]
    forms = [io.BytesIO(data), bytearray(data), Image.open(path), sideways, array, array / 255]
    for form in [*forms, tf.constant(array), array[None]]:
        assert captioner.caption(form) == [msgspec.structs.replace(expected, image="<image 0>")]


def test_evaluate_writes_the_captions_that_caption_gives(
    captioner, trained, records, photos, tmp_path
):
    evaluate.evaluate(RunDirectory(trained), records, tmp_path, evaluate.Options())
    written = json.loads((tmp_path / "predictions.json").read_text())
    expected = {p.name: r.caption for p, r in zip(photos, captioner.caption(photos), strict=True)}
    assert {row["image_id"]: row["caption"] for row in written} == expected


def test_records_of_another_backbone_are_refused(trained, table, tiny_siglip, tmp_path):
    options = Options("siglip", tiny_siglip())
    records = prepare(read_annotations(table), tmp_path / "data", options).records
    with pytest.raises(TfcapError, match=r"features of siglip.*reads thumbnail"):
        evaluate.evaluate(RunDirectory(trained), records, tmp_path / "out", evaluate.Options())


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("vocabulary.json", b'"red"', b'"pink"', "is not the vocabulary"),
        ("config.toml", b"width = 64", b"width = 32", "does not fit the model"),
        ("run.json", b'"format_version": 1', b'"format_version": 99', "Upgrade tfcap"),
        ("weights.npz", b"\x93NUMPY", b"\x93NUMPX", "damaged"),
    ],
)
def test_a_run_whose_files_do_not_belong_together_is_refused(
    trained, tmp_path, name, old, new, message
):
    path = shutil.copytree(trained, tmp_path / "run") / name
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(TfcapError, match=message):
        tfcap.load(path.parent)
