"""The contract that every architecture keeps."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tfcap.config import ModelConfig
from tfcap.layers.lstm import PackedLSTM
from tfcap.models.captioning import ARCHITECTURES
from tfcap.text.vocabulary import END, PAD, START

TOKENS = np.array([[4, 5, 6, END], [7, END, PAD, PAD], [5, 5, END, PAD]], np.int32)
OWNERS = np.array([1, 0, 1], np.int32)
FEATURES = {
    "pooled": tf.random.stateless_normal((2, 6), (0, 0)),
    "grid": tf.random.stateless_normal((2, 4, 6), (0, 1)),
}


CONFIGS = [{"architecture": name} for name in ARCHITECTURES] + [
    {"image_at_every_step": True, "grid": 2}
]


@pytest.fixture(params=CONFIGS, ids=str)
def model(request):
    keras.utils.set_random_seed(0)
    config = ModelConfig(**request.param, width=8, standardize=True, init_scale=0.8)
    model = ARCHITECTURES[config.architecture](config, 9, 6)
    for name, layer in model.standardizers.items():
        layer.adapt(3 * FEATURES[name].numpy() + 1)
    return model


def features(model, images=(0, 1)):
    return {name: tf.gather(FEATURES[name], images) for name in model.standardizers}


def forced(model, tokens=TOKENS, owners=OWNERS):
    return model(features(model) | {"tokens": tf.constant(tokens), "owners": tf.constant(owners)})[
        "logits"
    ].numpy()


def test_stepwise_logits_equal_teacher_forced_ones(model):
    context, state = model.start(features(model, OWNERS))
    steps = []
    for position, ids in enumerate([np.full(3, START), *TOKENS.T[:-1]]):
        logits, state = model.step(tf.constant(ids), tf.constant(position), context, state)
        steps.append(logits)
    np.testing.assert_allclose(np.stack(steps, 1)[TOKENS != PAD], forced(model), atol=1e-5)


def test_padding_and_other_captions_change_nothing(model):
    padded = np.pad(TOKENS, [(0, 0), (0, 3)])
    np.testing.assert_allclose(forced(model, padded), forced(model), atol=1e-5)
    np.testing.assert_allclose(
        forced(model, TOKENS[1:2, :2], OWNERS[1:2]), forced(model)[4:6], atol=1e-5
    )


def test_each_caption_reads_its_own_image(model):
    changed = np.abs(forced(model, owners=np.array([1, 1, 1])) - forced(model)).max(axis=1) > 1e-4
    assert changed.tolist() == [False] * 4 + [True] * 2 + [False] * 3


def test_an_images_beams_share_its_context(model):
    ids, position = tf.constant([4, 5, 6, 7]), tf.constant(0)
    context, state = model.start(features(model))
    state = tf.nest.map_structure(lambda part: tf.repeat(part, 2, axis=0), state)
    apart = model.start(features(model, (0, 0, 1, 1)))
    expected, _ = model.step(ids, position, *apart)
    np.testing.assert_allclose(model.step(ids, position, context, state)[0], expected, atol=1e-5)


def test_the_packed_lstm_equals_keras_in_outputs_and_gradients():
    packed, padded = PackedLSTM(5, 0.8), keras.layers.LSTM(5, return_sequences=True)
    steps, real = tf.random.stateless_normal((3, 5, 5), (1, 2)), TOKENS != PAD
    padded.build(steps.shape)
    padded.set_weights(packed.get_weights())
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(steps)
        ours = packed(steps[:, 0], steps[:, 1:][real], TOKENS) ** 3
        theirs = padded(steps)[:, 1:][real] ** 3
    np.testing.assert_allclose(ours, theirs, atol=1e-6)
    found = tape.gradient(ours, [steps, *packed.weights])
    for one, other in zip(found, tape.gradient(theirs, [steps, *padded.weights]), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)


def test_the_embedding_needs_no_captions(model):
    graph = model(features(model) | {"tokens": tf.constant(TOKENS), "owners": tf.constant(OWNERS)})[
        "embedding"
    ]
    np.testing.assert_allclose(model.embed(features(model)), graph, atol=1e-6)
