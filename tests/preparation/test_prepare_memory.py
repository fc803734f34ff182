"""`prepare` holds a few numbers for each image, and none of its text."""

import json
import tracemalloc

import pytest

from tfcap.errors import TfcapError
from tfcap.preparation import prepare as preparing
from tfcap.readers.annotations import Annotations, read_annotations
from tfcap.readers.labels import read_labels
from tfcap.storage.index import Index
from tfcap.storage.lazy import Spool

TEXT = "word " * 200
FORMATS = {
    "t.csv": ("image,caption,objects\n", lambda n: f"{n}.jpg,{n} {TEXT},{n} {TEXT}"),
    "t.jsonl": (
        "",
        lambda n: json.dumps({"image": f"{n}.jpg", "caption": f"{n} {TEXT}", "objects": TEXT}),
    ),
    "t.tsv": ("", lambda n: f"{n} {TEXT}\thttp://x/{n}.jpg\t{n} {TEXT}\t/m/1\t1"),
}


def peaks(folder, name, count):
    """Returns the most memory that reading takes, and the most that writing does."""
    folder.mkdir()
    (header, line), path = FORMATS[name], folder / name
    path.write_text(header + "\n".join(map(line, range(count))))
    for number in range(count):
        (folder / f"{number}.jpg").write_text(str(number))
    tracemalloc.start()
    try:
        annotations = read_annotations(path, hold=Spool)
        examples = read_labels([path]).apply(annotations.examples, Spool)
        reading = tracemalloc.get_traced_memory()[1]
        tracemalloc.reset_peak()
        options = preparing.Options(backbone="none")
        summary = preparing.prepare(Annotations(examples), folder / "data", options)
        assert sum(one.images for one in summary.records.manifest.splits.values()) == count
        return reading, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", FORMATS)
def test_memory_does_not_grow_with_the_text(tmp_path, monkeypatch, name):
    monkeypatch.setattr(preparing, "_SHARD_SIZE", 32)
    monkeypatch.setattr("tfcap.preparation.plan._CHUNK", 32)
    peaks(tmp_path / "warm", name, 10)  # Fills the caches.

    def growth(attempt):
        few, many = (peaks(tmp_path / f"{attempt}-{count}", name, count) for count in (100, 500))
        return max(after - before for before, after in zip(few, many, strict=True)) / 400

    # Any table of the process may double during one attempt. A copy of the text shows in all.
    assert any(growth(attempt) < 0.7 * len(TEXT) for attempt in range(3))


def test_an_index_finds_and_groups_equal_keys():
    index = Index("bacab")
    assert [list(index[key]) for key in "abz"] == [[1, 3], [0, 4], []]
    assert [index.only(key) for key in "acz"] == [None, 2, None]
    assert list(map(list, index.groups())) == [[0, 4], [1, 3], [2]]
    assert not Index(()).groups() and not Index(())["a"]


def test_the_topmost_mistake_is_named_though_rows_are_read_image_by_image(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("image,split\na,train\nb,train\nb,test\nTotal,\na,test")
    with pytest.raises(TfcapError, match="row 4: b is in 'test'"):
        read_annotations(path)
