"""The reward of self-critical training."""

import math
import os
import random
import subprocess
import sys

import numpy as np
import pytest
from pycocoevalcap.cider.cider_scorer import CiderScorer

from tfcap.errors import TfcapError
from tfcap.metrics import chunks
from tfcap.metrics.reward import END, Reward

PARKS = [[f"A dog runs in the {place}."] for place in ("park", "snow")] * 50


def theirs(training, candidates, references):
    def scorer(pairs):
        scorer = CiderScorer()
        for candidate, group in pairs:
            scorer += f"{candidate} {END}", [f"{caption} {END}" for caption in group]
        return scorer

    counted = scorer(("", group) for group in training)
    counted.compute_doc_freq()
    pairs = [(one, group) for row, group in zip(candidates, references, strict=True) for one in row]
    # It takes the number of images from what it scores, so the batch is filled up to that.
    batch = scorer(pairs + pairs[:1] * (len(training) - len(pairs)))
    batch.document_frequency = counted.document_frequency
    return np.reshape(batch.compute_cider()[: len(pairs)], (len(candidates), -1))


@pytest.mark.parametrize("images_at_once", [7, 2000])
@pytest.mark.parametrize(("words", "longest"), [(2, 2), (5, 10), (60, 20)])
def test_it_equals_pycocoevalcap_with_the_same_frequencies(
    monkeypatch, images_at_once, words, longest
):
    monkeypatch.setattr(chunks, "IMAGES_AT_ONCE", images_at_once)
    draw = random.Random(words)

    def captions(count, words):
        lengths = (draw.randint(1, longest) for _ in range(count))
        return [" ".join(f"w{draw.randrange(words)}" for _ in range(n)) for n in lengths]

    training = [captions(draw.randint(1, 5), words) for _ in range(60)]
    references = [*training[:6], *(captions(3, words + 2) for _ in range(4))]
    candidates = [[group[0], *captions(4, words + 2)] for group in references]
    reward = Reward(iter(training))
    sound = [[not reward.broken(caption) for caption in row] for row in candidates]
    expected = theirs(training, candidates, references) * sound
    assert np.count_nonzero(expected) > 25
    np.testing.assert_allclose(reward(candidates, references), expected, rtol=0, atol=1e-9)


def test_a_reward_by_hand():
    reward = Reward([["red bus"], ["red car"], ["dog"], ["cat"]])
    # `red` weighs log 2, END nothing, and every other n-gram log 4: twice as much. "bus" shares
    # `bus` and `bus END` with the reference, and is one word shorter.
    short = 10 * (2 / math.sqrt(5) + 1 / math.sqrt(2)) / 4 * math.exp(-1 / 72)
    # "red" ends too early for its bigram to match. The whole caption has no 4-gram.
    early = 10 * (1 / math.sqrt(5)) / 4 * math.exp(-1 / 72)
    found = reward([["Red bus.", "bus", "red", "cat"]], [["red bus"]])
    np.testing.assert_allclose(found, [[7.5, short, early, 0]])


def test_broken_and_empty_candidates_get_nothing():
    reward = Reward(PARKS)
    row = ["a dog runs in the park", "park of a dog, in the", "park: a dog runs in.", "", " . "]
    assert [reward.broken(caption) for caption in row] == [False, True, True, True, True]
    assert (reward([row], PARKS[:1]) > 0).tolist() == [[True, False, False, False, False]]


def test_endings_are_learnt_from_the_references():
    german = [[f"Ein Hund läuft durch den {place}"] for place in ("Park", "Schnee")] * 200
    reward = Reward([*german, ["Ein Hund läuft durch"], ["selten hier"], *[["Ein Hund läuft"]] * 9])
    assert reward.broken("Ein Hund läuft durch den")
    assert reward.broken("Ein Hund läuft durch"), "One slip does not make an ending."
    assert not reward.broken("Ein Hund läuft")
    assert not reward.broken("Ein Hund läuft selten"), "A rare word is not judged."
    assert not reward.broken("a dog runs in the")


def test_an_image_scores_the_same_in_any_batch():
    reward = Reward(PARKS)
    rows = [["park", "the snow"], ["in the snow", "a cat"]]
    alone = [reward([row], [group])[0] for row, group in zip(rows, PARKS[:2], strict=True)]
    np.testing.assert_allclose(reward(rows, PARKS[:2]), alone)


def test_images_without_captions_count_for_nothing():
    reward = Reward([[], *PARKS, []])
    found = reward([["park"], ["park"]], [PARKS[0], []])
    np.testing.assert_allclose(found, [Reward(PARKS)([["park"]], PARKS[:1])[0], [0]])
    assert reward([], []).shape == (0, 0)


def test_references_that_share_nothing_or_have_no_words():
    assert Reward([[""], ["."]])([["dog", ""]], [[""]]).tolist() == [[0, 0]]


def test_mistakes_are_refused():
    with pytest.raises(TfcapError, match="two or more"):
        Reward([["a dog"], []])
    for candidates in ([["a"], ["b", "c"]], [["a"]]):
        with pytest.raises(ValueError, match="as many candidates"):
            Reward(PARKS)(candidates, PARKS[:2])


def test_every_process_counts_alike_and_without_tensorflow():
    code = (
        "import sys; from tfcap.metrics.reward import Reward;"
        "print(Reward([['a red bus']] * 2)._frequencies.hashes, 'tensorflow' in sys.modules)"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert first == second
    assert first.split()[-1] == b"False"
