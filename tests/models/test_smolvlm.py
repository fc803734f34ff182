"""SmolVLM's network and tokenizer, on a tiny random checkpoint."""

import random

import numpy as np
import pytest
import tensorflow as tf

from tests import smolvlm_support as tiny
from tfcap.captioning import prompting
from tfcap.captioning.byte_pairs import BytePairs
from tfcap.compute import arithmetic
from tfcap.layers.base import set_arithmetic
from tfcap.layers.packing import take_rows
from tfcap.models.smolvlm import SmolVlm
from tfcap.vision.backbone import Backbone
from tfcap.vision.checkpoint import Checkpoint

CHANCE = np.random.default_rng(0)
PIXELS = CHANCE.integers(0, 256, (2, tiny.SIZE, tiny.SIZE, 3), np.uint8)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smolvlm")
    return folder, tiny.write(folder)


@pytest.fixture(scope="module")
def pairs(stored):
    return BytePairs(stored[0] / "tokenizer.json")


def test_the_image_tokens_are_numpys(stored):
    folder, tensors = stored
    expected = [tiny.image_tokens(tensors, one) for one in PIXELS]
    np.testing.assert_allclose(
        Backbone("smolvlm", str(folder))(PIXELS, 2)["grid"], expected, 0, 1e-4
    )


@pytest.mark.parametrize(
    ("precision", "error"), [("float32", 1e-4), ("bfloat16", 0.3), ("int8", 0.5)]
)
def test_the_graph_and_the_steps_give_numpys_logits(stored, pairs, precision, error):
    (folder, tensors), beams = stored, 2
    if precision == "int8" and not arithmetic.has_onednn():
        pytest.skip("The processor has no AVX2.")
    chosen = arithmetic.for_smolvlm(precision).network
    network = SmolVlm(Checkpoint(str(folder)), chosen.name)
    image = CHANCE.normal(size=(2, 4, tiny.WIDTH)).astype("f4")
    ids, real = prompting.ids_of(pairs, tf.constant(["A dog in Oslo, on a mat.", "A cat."]), 4)
    texts = [list(one[mask]) for one, mask in zip(ids.numpy(), real.numpy(), strict=True)]

    def expected(item, text):
        return tiny.logits(tensors, image[item], text, pairs.marks["<image>"])

    set_arithmetic(network, chosen)
    whole = tf.function(network)({"image": tf.constant(image), "ids": ids, "real": real})
    for item, text in enumerate(texts):
        np.testing.assert_allclose(whole[item][real[item]], expected(item, text), 0, error)

    step, (_, context, state, _) = tf.function(network.step), network.start(image, ids, real)
    tokens, owners = [0, 0], [0, 1]
    # The beams part, and then those of the second image swap.
    for position, parents in enumerate([[0, 0, 1, 1], [0, 0, 3, 2], []]):
        found, state = step(tf.constant(tokens), tf.constant(position), context, state)
        wanted = [expected(*one)[-1] for one in zip(owners, texts, strict=True)]
        np.testing.assert_allclose(found, wanted, 0, error)
        if parents:
            tokens, owners = CHANCE.integers(3, 200, 4).tolist(), np.repeat([0, 1], beams)
            texts = [[*texts[row], token] for row, token in zip(parents, tokens, strict=True)]
            state = take_rows(state, parents)


def test_texts_get_the_ids_of_byte_pair_encoding(pairs):
    chance, words = random.Random(0), [*tiny.TEXT.split(), "Zoë", "東京", "1984", "M&M's", "😀"]
    texts = [" " + " ".join(chance.choices(words, k=chance.randint(1, 6))) for _ in range(200)]
    assert pairs.lists(texts) == list(map(tiny.encode, texts))


def test_no_text_becomes_a_mark(pairs):
    assert not set(pairs.lists(["<image><end_of_utterance><|im_start|>"])[0]) & {
        *pairs.marks.values()
    }
