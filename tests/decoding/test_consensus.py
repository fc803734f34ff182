"""Sampling, and choosing a beam by its agreement with the samples."""

import collections
import math
import shutil

import numpy as np
import tensorflow as tf

import tfcap
from tfcap.captioning.tokenizer import tokenizer_of
from tfcap.decoding import consensus, sampling
from tfcap.decoding.beam_search import Beams
from tfcap.text.vocabulary import END, PAD, Vocabulary

TOKENIZER = tokenizer_of(Vocabulary().grown(["a b c d"], [], 1, 9))


def cosine(first, second, n):
    def vector(ids):
        grams = collections.Counter(tuple(ids[at : at + n]) for at in range(len(ids) - n + 1))
        return {g: k * min(math.log(max(g) - 3) + 0.1 + n - 1, 7) for g, k in grams.items()}

    a, b = vector(first), vector(second)
    shared = sum(a[gram] * b[gram] for gram in a.keys() & b.keys())
    return shared and shared / math.hypot(*a.values()) / math.hypot(*b.values())


def test_agreement_equals_counting_n_grams():
    chance = np.random.default_rng(0)
    rows = [chance.integers(4, 7, chance.integers(9)).tolist() for _ in range(12)]
    ids = np.array([[row + [END] + [PAD] * (8 - len(row)) for row in rows]], np.int32)
    expected = [
        [
            np.mean([cosine(a, b, n) for n in range(1, 5)])
            * math.exp(-((len(a) - len(b)) ** 2) / 72)
            for b in rows[5:]
        ]
        for a in rows[:5]
    ]
    found = consensus.agreement(ids[:, :5], ids[:, 5:, :8], TOKENIZER)
    np.testing.assert_allclose(found[0], expected, atol=1e-6)


def test_the_beam_that_agrees_comes_first_unless_it_does_not_exist():
    ids = tf.constant([[[5, END], [6, END], [7, END]]])
    beams = Beams(ids, 0 * ids, tf.constant([[-1.0, -2.0, -np.inf]]))
    found = consensus.reranked(beams, tf.constant([[[7, PAD], [7, PAD], [6, PAD]]]), TOKENIZER)
    assert found.ids[0, :, 0].numpy().tolist() == [6, 5, 7]
    assert found.scores[0, 0] == -2
    favoured = consensus.reranked(beams, tf.constant([[[6, PAD]]]), TOKENIZER, [[1.0, 0.0, 9.0]])
    assert favoured.ids[0, :, 0].numpy().tolist() == [5, 6, 7]


def test_samples_follow_the_model_whatever_their_batch():
    # The state is an image's chance of token 4 at first. Token 6 is too unlikely to be drawn.
    def step(ids, position, context, state):
        first = tf.one_hot(4, 8) * state + tf.one_hot(5, 8) * (1 - state) + tf.one_hot(6, 8) / 999
        return tf.math.log(tf.where(position == 0, first, tf.one_hot(END, 8)) + 1e-9), state

    both = sampling.sample(step, (), tf.constant([[0.25], [0.75]]), TOKENIZER, 40, 3).numpy()
    assert [collections.Counter(map(tuple, own)) for own in both] == [
        {(4, PAD, PAD): count, (5, PAD, PAD): 40 - count} for count in (10, 30)
    ]
    alone = sampling.sample(step, (), tf.constant([[0.75]]), TOKENIZER, 40, 3)
    np.testing.assert_array_equal(alone[0], both[1])


def test_a_run_with_samples_still_describes_its_drawings(trained, photos, tmp_path):
    run = shutil.copytree(trained, tmp_path / "run")
    (config := run / "config.toml").write_text(
        config.read_text().replace("samples = 0", "samples = 8")
    )
    plain, agreed = ([r.caption for r in tfcap.load(one).caption(photos)] for one in (trained, run))
    truths = [set(photo.stem.split("-")[:2]) for photo in photos]
    right = [
        own <= set(one.lower().strip(".").split()) for own, one in zip(truths, agreed, strict=True)
    ]
    assert np.mean(right) >= 0.75 and agreed != plain
