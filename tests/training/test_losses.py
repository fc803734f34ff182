"""Each loss against a value computed by hand."""

import math

import numpy as np
import pytest
import tensorflow as tf

from tfcap.text.vocabulary import PAD
from tfcap.training import losses

# Two captions, of two steps and of one.
TOKENS = tf.constant([[1, 2], [3, PAD]])
LOGITS = tf.math.log([[0.1, 0.5, 0.3, 0.1], [0.25] * 4, [0.1, 0.1, 0.2, 0.6]])


def test_caption_loss():
    plain = -math.log(0.5 * 0.25 * 0.6) / 3
    assert float(losses.caption_loss(LOGITS, TOKENS, 0.0).mean) == pytest.approx(plain)
    smoothed = 0.8 * plain - 0.2 * float(tf.reduce_mean(LOGITS))
    assert float(losses.caption_loss(LOGITS, TOKENS, 0.2).mean) == pytest.approx(smoothed)


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        # Tokens 2 and 3 are the classwords. They sum to 0.55 and 0.35, and to 0.2 and 0.6.
        ([1, 2], -(math.log(0.55 / 0.9) + math.log(0.6 / 0.8)) / 2),
        ([2, -1], -math.log(0.35 / 0.9)),
        ([0, -1], -math.log(0.6 * 0.5)),
        ([-1, -1], 0),
    ],
)
def test_classword_loss(classes, expected):
    loss = losses.classword_loss(LOGITS, TOKENS, [2, 3], tf.constant(classes))
    assert float(loss.mean) == pytest.approx(expected, abs=1e-5)


def test_classword_loss_is_finite_when_the_model_is_certain_and_wrong():
    logits = tf.Variable([[0, 0, 200.0, 0]] * 3)
    with tf.GradientTape() as tape:
        loss = losses.classword_loss(logits, TOKENS, [2, 3], tf.constant([0, 2])).mean
    assert (
        10 < float(loss) < 50
        and np.isfinite(tf.convert_to_tensor(tape.gradient(loss, logits))).all()
    )


def test_class_loss():
    loss = losses.class_loss(LOGITS, tf.constant([1, -1, 0]))
    assert float(loss.mean) == pytest.approx(-math.log(0.5 * 0.1) / 2)


def test_soft_target_loss():
    logits = tf.constant([[math.log(3), 0.0], [5.0, 5.0]])  # The first sigmoids are 3/4 and 1/2.
    loss = losses.soft_target_loss(logits, tf.constant([[0.8, 0.2], [0.0, 0.0]]))
    expected = -(0.8 * math.log(0.75) + 0.2 * math.log(0.25)) - math.log(0.5)
    assert float(loss.mean) == pytest.approx(expected)


def test_regression_loss():
    shares = tf.constant([[0.5, 0.0, 0.5], [0.0, 0.0, 0.0]])
    assert (
        float(losses.regression_loss(tf.constant([[3.5], [9.0]]), shares, range(1, 4)).mean) == 2.25
    )
