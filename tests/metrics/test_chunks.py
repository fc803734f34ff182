"""Scoring a chunk at a time gives what one chunk does, and keeps no text."""

import json
import random
import tracemalloc

import pytest

from tests.spacy_support import needs_model
from tfcap.evaluation.coco_results import write_results
from tfcap.evaluation.measure import Options, spooled
from tfcap.evaluation.score import System, score_pairs
from tfcap.metrics import chunks
from tfcap.metrics.corpus import Corpus
from tfcap.schema.example import Entity, Example, Triple
from tfcap.schema.outputs import FoundBrand, Output, Rating
from tfcap.storage import files

WORDS = ["a", "man", "holds", "Acme", "can", "dog", "Rex", "2 1/2", "runs"]
ENDS = {0: "low", 2: "high"}


def make_pairs(images, seed=0):
    """Each kind of annotation is on some of the images, and the first three have no words."""
    draw, theirs = random.Random(0), random.Random(seed)

    def caption(source, index):
        return " ".join(source.choices(WORDS, k=source.randrange(7) * (index > 2)))

    for index in range(images):
        captions = tuple(caption(draw, index) for _ in range((index + 1) % 5))
        example = Example(
            str(index),
            captions=captions,
            triples=(Triple("man", "hold", "can"),) * len(captions) * (index % 7 == 0),
            brand=draw.choice([None, "none", "Acme", "Rex"]),
            objects=("can", "dog")[: index % 3],
            entities=(Entity("PET", "Rex"),) * (index % 2),
            votes={"joy": tuple(draw.choices(range(3), k=index % 4))},
        )
        beams = tuple(caption(theirs, index) for _ in range(3))
        ratings = {"joy": Rating(theirs.uniform(0, 2), {0: 0.2, 1: 0.5, 2: 0.3}, ENDS)}
        yield example, Output(beams[0], beams, -1.0, (FoundBrand("Acme", 0.5),), ratings)


@pytest.mark.parametrize("spo", [False, pytest.param(True, marks=needs_model)])
@pytest.mark.parametrize("size", [1, 7])
def test_small_chunks_on_disk_score_as_one_in_memory(monkeypatch, size, spo):
    options = Options(resamples=20, people=True, spo=spo)
    baseline = System({example.id: output for example, output in make_pairs(30, seed=1)})
    whole = score_pairs(list(make_pairs(30)), options, baseline)
    keys = {"bleu_4", "rouge_l", "cider", "distinct_captions", "names_spelt"}
    keys |= {"brand_mean_accuracy", "rating_distance/joy", *["spo_a2"] * spo}
    assert keys <= whole.comparisons.keys() and ("spo_best_of_3_a2" in whole.values) == spo
    assert any("No words" in note for note in whole.notes)

    monkeypatch.setattr(chunks, "IMAGES_AT_ONCE", size)
    parts = score_pairs(spooled(make_pairs(30)), options, baseline)
    assert (parts.notes, parts.signature) == (whole.notes, whole.signature)
    assert parts.as_dict() == pytest.approx(whole.as_dict(), abs=1e-12)


def test_java_gets_the_same_lines_from_small_chunks_and_each_is_tokenized_once(monkeypatch):
    monkeypatch.setattr(chunks, "IMAGES_AT_ONCE", 2)
    seen = []
    images = [("a b", ["b"]), ("", ["c", "a"]), ("a b", ["d e"])]
    corpus = Corpus(*zip(*images, strict=True), lambda text: seen.append(text) or text.split())
    assert list(corpus.tokenized()) == images
    assert corpus.distinct_share() == 2 / 3 and len(seen) == 7


def test_memory_does_not_grow_with_the_text(monkeypatch, tmp_path):
    monkeypatch.setattr(chunks, "IMAGES_AT_ONCE", 10)
    text = " ".join(["extraordinarily", "unremarkable"] * 40)

    def peak(images):
        tracemalloc.start()
        try:
            pairs = spooled(
                (Example(str(i), captions=(text, text), objects=(text,)), Output(text))
                for i in range(images)
            )
            write_results(tmp_path / "predictions.json", pairs)
            score_pairs(pairs, Options(resamples=0, people=True))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)  # Fills the caches.
    # Any table of the process may double during one attempt. A copy of the text shows in all.
    assert any((peak(230) - peak(30)) / 200 < len(text) / 2 for _ in range(3))


@pytest.mark.parametrize("remote", [False, True])
def test_results_are_one_json_list_or_nothing(monkeypatch, tmp_path, remote):
    monkeypatch.setattr(chunks, "IMAGES_AT_ONCE", 2)
    folder = files.locate(f"ram://{tmp_path.name}") if remote else tmp_path
    path = folder / "predictions.json"
    write_results(path, [(Example(id), Output("é ]")) for id in ("1", "02", "c")])
    written = path.read_bytes()
    assert json.loads(written) == [{"image_id": id, "caption": "é ]"} for id in (1, "02", "c")]

    def failing():
        yield from make_pairs(5)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_results(path, failing())
    assert path.read_bytes() == written and not list(folder.glob(".*.partial"))
