"""Every flag and search setting that takes a number, at both ends of its range."""

import json
import re

import pytest

import tfcap
from tfcap.evaluation import evaluate
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import Annotations, read_annotations
from tfcap.reports.report import write_report
from tfcap.reports.side_by_side import write_rating_page
from tfcap.runs.directory import RunDirectory


@pytest.mark.parametrize("beam_size", [1, 64])
def test_beam_size(trained, records, photos, tmp_path, beam_size):
    (result,) = tfcap.load(trained).caption(photos[0], entities="HUE:red", beam_size=beam_size)
    assert "red" in result.caption
    options = evaluate.Options(beam_size=beam_size)
    assert evaluate.evaluate(RunDirectory(trained), records, tmp_path, options).cider > 1


@pytest.mark.parametrize(("grid", "max_refused"), [(0, 0), (32, 1)])
def test_grid_and_max_refused(table, tmp_path, grid, max_refused):
    annotations = Annotations(read_annotations(table).examples[:2])
    options = Options("thumbnail", grid=grid, max_refused=max_refused)
    manifest = prepare(annotations, tmp_path, options).records.manifest
    assert (manifest.features.grid, manifest.splits["train"].images) == (grid, 2)


@pytest.mark.parametrize("resamples", [0, 1, 100_000])
def test_resamples(resamples):
    texts = ["a dog runs", "a cat sits"]
    scores = tfcap.score(texts, texts, baseline=["a dog", "a bird"], resamples=resamples)
    assert scores.bleu_1 == pytest.approx(1) and bool(scores.intervals) == bool(resamples)
    with pytest.raises(tfcap.TfcapError, match="over the limit"):
        tfcap.score(texts, texts, resamples=100_001)


@pytest.mark.parametrize(("most", "shown"), [(0, 0), (1, 1), (10**20, 2)])
def test_thumbnails_sample_and_seed(photos, tmp_path, most, shown):
    for name in "ab":
        rows = [json.dumps({"image": str(photo), "caption": name}) for photo in photos[:2]]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(rows))
    write_report(tmp_path / "a.jsonl", page := tmp_path / "a.html", thumbnails=most)
    assert len(re.findall("data:image/jpeg", page.read_text())) == shown
    if most:
        results = (tmp_path / "a.jsonl", tmp_path / "b.jsonl")
        assert write_rating_page(*results, tmp_path / "b.html", sample=most, seed=-most) == shown
