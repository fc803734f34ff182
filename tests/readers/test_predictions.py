"""Predictions are read in every format, and paired with the right references or not at all."""

from pathlib import Path

import pytest

from tfcap.errors import TfcapError
from tfcap.readers.predictions import match, read_predictions
from tfcap.schema.example import Example

REFERENCES = [
    Example("1", Path("/data/x/a.jpg"), "test", ("one",)),
    Example("2", Path("/data/y/a.jpg"), "test", ("two",)),
    Example("3", Path("/data/b.jpg"), "test"),
    Example("4", Path("/data/c.jpg"), "val", ("four",)),
    Example("text-1", None, "test", ("a caption with no image",)),
]


def read(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return read_predictions(folder / name)


def matched(predictions, references=REFERENCES, **options):
    return [(example.id, caption) for example, caption in match(predictions, references, **options)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.json", '[{"image_id": 7, "caption": "A dog"}, {"image_id": "08", "caption": ""}]'),
        ("p.json", '{"7": ["A dog"], "08": ""}'),
        ("p.csv", "Image ID,image,caption\n7.0,a.jpg,A dog\n08,b.jpg,\n"),
        ("p.csv", "image,caption,error\n7,A dog,\n08,stale,truncated file\n"),
        ("p.jsonl", '{"image": "7", "caption": "A dog"}\n{"image": "08", "error": "empty file"}'),
    ],
)
def test_formats(tmp_path, name, text):
    assert read(tmp_path, name, text) == {"7": "A dog", "08": ""}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.csv", "image,caption\na,A\nb,B\na,C\n", "repeats these ids: a"),
        ("p.json", '{"7": "A", "7": "B"}', "repeated keys: 7"),
        ("p.json", '{"7": ["A", "B"], "8": ["C"]}', "exactly one caption for 7"),
        ("p.json", '[{"id": 7, "caption": "A"}]', "need 'caption', and 'image' or 'image_id'"),
        ("p.json", '[{"image_id": 7, "caption": "A"}, {"image_id": 8}]', "item 2.*no 'caption'"),
        ("p.csv", "image,caption\n,A dog\n", "row 2: 'image' is empty"),
    ],
)
def test_mistakes(tmp_path, name, text, message):
    with pytest.raises(TfcapError, match=f"{name}.*{message}"):
        read(tmp_path, name, text)


def test_a_whole_split_comes_back_in_reference_order():
    assert matched({"2": "B", "1": "A"}) == [("1", "A"), ("2", "B")]


def test_keys_may_be_paths_or_file_names():
    predictions = {"moved\\y\\a.jpg": "B", "/data/x/a.jpg": "A", "b.jpg": "C", "./c.jpg": "D"}
    assert matched(predictions) == [("1", "A"), ("2", "B"), ("3", "C"), ("4", "D")]


def test_a_key_in_another_folder_is_no_match_but_another_case_is():
    references = [Example("1", Path("/data/june/a.jpg"), captions=("one",))]
    assert matched({"/moved/June/a.JPG": "A"}, references, root=Path("/data")) == [("1", "A")]
    assert matched({"july/a.jpg": "A"}, references, root=Path("/data/june")) == [("1", "A")]
    with pytest.raises(TfcapError, match=r"no reference \(1\): july/a\.jpg"):
        match({"july/a.jpg": "A"}, references, root=Path("/data"))


def test_references_without_images_match_by_file_name_and_are_all_needed():
    references = [Example("a.jpg", captions=("one",)), Example("b.jpg", captions=("two",))]
    assert matched({"p/a.jpg": "A", "b.jpg": "B"}, references) == [("a.jpg", "A"), ("b.jpg", "B")]
    with pytest.raises(TfcapError, match=r"no prediction \(1\): b\.jpg"):
        match({"a.jpg": "A"}, references)


def test_allow_missing_leaves_out_the_missing_but_never_the_extra():
    assert matched({"2": "B"}, allow_missing=True) == [("2", "B")]
    with pytest.raises(TfcapError, match=r"no reference \(1\): 9") as error:
        matched({"2": "B", "9": "Z"}, allow_missing=True)
    assert "--allow_missing" not in str(error.value)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["1", "4"], r"no prediction \(1\): 2\. .*--allow_missing"),
        (["1", "9"], r"no reference \(1\): 9\. .*no prediction \(1\): 2\."),
        (["9"], r"no prediction \(3\): 1, 2, 4\."),
        (["a.jpg"], "could be for any of 1, 2"),
        (["p/c.jpg", "q/c.jpg"], "could be for 4, as could another"),
        (["4", "c.jpg"], r"'4' and 'c\.jpg' are both for 4"),
        ([], "no predictions"),
    ],
)
def test_mismatches_are_named(keys, message):
    with pytest.raises(TfcapError, match=message):
        matched(dict.fromkeys(keys, "A dog"))
