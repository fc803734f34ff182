"""BLEU, ROUGE-L, CIDEr-D and the scoring entry point."""

import json
import math
import random
import subprocess
import sys

import numpy as np
import pytest
from pycocoevalcap.bleu.bleu import Bleu as TheirBleu
from pycocoevalcap.cider.cider import Cider as TheirCider
from pycocoevalcap.rouge.rouge import Rouge as TheirRouge

from tfcap.errors import TfcapError
from tfcap.metrics.bleu import Bleu
from tfcap.metrics.cider import Cider
from tfcap.metrics.corpus import Corpus
from tfcap.metrics.ngrams import sort_pairs
from tfcap.metrics.rouge import RougeL
from tfcap.metrics.scores import Comparison, Scores
from tfcap.metrics.scoring import score_captions
from tfcap.metrics.significance import Interval
from tfcap.version import __version__

PREDICTIONS = ["A dog runs on the grass.", "Two cats sleep.", "A red bus in the street"]
REFERENCES = [
    ["A brown dog runs on the grass.", "A dog's running"],
    ["Two cats sleep on a sofa", "Cats, asleep."],
    ["A red bus drives down the street", "The bus is red", "A bus"],
]


def assert_equals_pycocoevalcap(predictions, references):
    data = dict(enumerate(references)), {i: [caption] for i, caption in enumerate(predictions)}
    bleu = zip(*TheirBleu().compute_score(*data, verbose=0), strict=True)
    expected = {f"bleu_{n}": result for n, result in enumerate(bleu, 1)}
    expected["rouge_l"] = TheirRouge().compute_score(*data)
    expected["cider"] = TheirCider().compute_score(*data)

    corpus = Corpus(predictions, references, lambda line: line.split(" ") if line else [])
    actual = {}
    for metric in (Bleu(), RougeL(), Cider()):
        statistics = metric.statistics(corpus)
        actual |= metric.aggregate(np.vstack([statistics.sum(axis=0), statistics]))
    for key, (whole, each) in expected.items():
        np.testing.assert_allclose(actual[key], [whole, *each], rtol=0, atol=1e-9, err_msg=key)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("images", "words", "longest"),
    [(1, 3, 8), (2, 2, 2), (40, 2, 3), (40, 5, 12), (40, 60, 20), (4, 4, 200)],
)
def test_random_corpora_score_as_in_pycocoevalcap(seed, images, words, longest):
    draw = random.Random(seed)
    vocabulary = [f"w{i}" for i in range(words)] + ["2\xa01/2"] * (seed % 2)

    def caption():
        return " ".join(draw.choices(vocabulary, k=draw.randint(0, longest)))

    references = [[caption() for _ in range(draw.randint(1, 5))] for _ in range(images)]
    # pycocoevalcap fails if no reference has a word.
    references[0].append("w0")
    assert_equals_pycocoevalcap([caption() for _ in range(images)], references)


@pytest.mark.parametrize("length", [0, 1, 61, 62, 63, 64, 124, 125])
def test_lengths_at_the_edges_of_a_bit_block(length):
    words = [f"w{i % 7}" for i in range(length)]
    caption = " ".join(words)
    references = [[caption], [" ".join(reversed(words)), "w0"], [""]]
    assert_equals_pycocoevalcap([caption] * 3, references)


def test_bleu_clips_repeats_and_takes_the_shorter_of_two_closest_lengths():
    scores = score_captions(["the the the cat"], [["the cat sat", "the cat on the mat"]])
    # Two of three `the` and `cat`; one of three bigrams. Length 3 is taken, so no penalty.
    assert scores.bleu_1 == pytest.approx(3 / 4)
    assert scores.bleu_2 == pytest.approx(math.sqrt(3 / 4 * 1 / 3))


def test_bleu_pools_lengths_before_the_brevity_penalty():
    scores = score_captions(["a b", "c d e"], [["a b x y z w"], ["c d e"]])
    assert scores.bleu_1 == pytest.approx(math.exp(1 - 9 / 5))


def test_rouge_takes_precision_and_recall_from_different_references():
    scores = score_captions(["a b c d"], [["a x b x c x x x", "d x"]])
    precision, recall = 3 / 4, 1 / 2
    assert scores.rouge_l == pytest.approx(2.44 * precision * recall / (recall + 1.44 * precision))


def test_cider_by_hand():
    scores = score_captions(["a b", "z"], [["a b c"], ["x y"]])
    # All weights are log 2, so the cosines are those of the counts. The second image scores 0.
    first = 10 * (2 / math.sqrt(2 * 3) + 1 / math.sqrt(1 * 2)) / 4 * math.exp(-1 / 72)
    assert scores.cider == pytest.approx(first / 2)


def test_keys_too_wide_to_pack_are_still_sorted():
    keys, places = sort_pairs(np.array([2**62, 5, 2**62, 0]), np.array([0, 1, 2, 9]))
    assert (keys.tolist(), places.tolist()) == ([0, 5, 2**62, 2**62], [9, 1, 0, 2])


def test_distinct_captions_ignores_case_and_punctuation():
    scores = score_captions(["A dog.", "a dog", "a cat", "a dog runs"], [["an animal"]] * 4)
    assert scores.distinct_captions == 3 / 4
    assert "distinct_captions" not in scores.intervals


@pytest.mark.parametrize("gap", ["\n", "\r", "\u2028", " ||| "])
def test_breaks_and_separators_move_no_score(gap):
    predictions = [caption.replace(" ", gap, 1) for caption in PREDICTIONS]
    references = [[caption.replace(" ", gap) for caption in group] for group in REFERENCES]
    assert score_captions(predictions, references) == score_captions(PREDICTIONS, REFERENCES)


def test_one_image_gets_a_note_and_no_interval():
    scores = score_captions(["a dog runs"], [["a dog runs"]])
    assert (scores.cider, scores.rouge_l, scores.intervals) == (0, 1, {})
    assert "single image" in scores.notes[0]


def test_captions_without_words_are_scored_and_noted():
    scores = score_captions(["", "..."], [[""], ["?", "!"]])
    assert (scores.bleu_4, scores.cider) == (0, 0)
    assert "2 of 2 predictions" in scores.notes[0]
    assert "3 of 3 references" in scores.notes[1]
    assert score_captions(PREDICTIONS, REFERENCES).notes == ()


@pytest.mark.parametrize(
    ("predictions", "references", "options", "message"),
    [
        ([], [], {}, "nothing to score"),
        (["a"], [["a"], ["b"]], {}, "predictions and the references cover 1 and 2"),
        (["a"], [["a"]], {"baseline": []}, "baseline and the references cover 0 and 1"),
        (["a", "b"], [["a"], []], {}, "index 1"),
        (["a"], ["a dog"], {}, "list of one or more reference strings"),
        ("a", [["a"]], {}, "list of strings"),
        ([None], [["a"]], {}, "list of strings"),
        (["a"], [["a"]], {"resamples": -1}, "0 or more"),
    ],
)
def test_bad_input_is_named(predictions, references, options, message):
    with pytest.raises(TfcapError, match=message):
        score_captions(predictions, references, **options)


def test_the_flat_object_and_signature():
    scores = score_captions(PREDICTIONS, REFERENCES, baseline=["a"] * 3, resamples=50, seed=7)
    flat = json.loads(json.dumps(scores.as_dict(), allow_nan=False))
    endings = "_low _high _baseline _difference _difference_low _difference_high _p"
    assert {key for key in flat if key.startswith("cider_")} == {
        f"cider{ending}" for ending in endings.split()
    }
    assert flat["cider_baseline"] == score_captions(["a"] * 3, REFERENCES).cider
    assert flat["cider_difference"] == scores.cider - flat["cider_baseline"]
    assert flat["cider_low"] < flat["cider"] < flat["cider_high"]
    assert flat["images"] == 3
    assert flat["signature"] == (
        f"tfcap:{__version__}|tok:ptb-lower|refs:2-3|images:3|cider:D-sigma6-corpus"
        "|resamples:50|seed:7"
    )


def test_without_resamples_there_are_only_values():
    scores = score_captions(PREDICTIONS, REFERENCES, baseline=PREDICTIONS, resamples=0)
    assert not [key for key in scores.as_dict() if key.endswith(("_low", "_high", "_p"))]
    assert scores.meteor is None
    assert str(scores).splitlines()[0].split() == ["Metric", "Score", "Baseline", "Difference"]


def test_the_table_is_aligned():
    scores = Scores(
        values={"cider": 0.8154, "other": 12.0},
        images=2,
        signature="signature",
        intervals={"cider": Interval(0.78, 0.85)},
        comparisons={"cider": Comparison(0.7, 0.1154, Interval(-0.01, 0.2), 0.0629)},
        notes=("not shown",),
    )
    assert str(scores).splitlines() == [
        "Metric    Score    95% interval  Baseline  Difference      95% interval      p",
        "CIDEr-D   0.815  [0.780, 0.850]     0.700      +0.115  [-0.010, +0.200]  0.063",
        "other    12.000",
        "",
        "signature",
    ]


def test_scoring_imports_nothing_heavy():
    code = "import sys, tfcap.metrics.scoring; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"tensorflow", "keras", "scipy", "pycocoevalcap"} & set(loaded)
