"""Layers that arrange a batch of captions for teacher forcing.

Shapes: B images, N captions, T steps, R real (unpadded) steps of all captions together.
"""

import keras
import tensorflow as tf

from tfcap.text.vocabulary import PAD, START


class Previous(keras.layers.Layer):
    """From the tokens to predict, [N, T], to the one before each real step, [R]."""

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        shifted = tf.pad(tokens[:, :-1], [[0, 0], [1, 0]], constant_values=START)
        return tf.gather_nd(shifted, real_steps(tokens))


class PerCaption(keras.layers.Layer):
    """From a row per image, [B, ...], to a row per caption, given each caption's image [N]."""

    def call(self, rows: tf.Tensor, owners: tf.Tensor) -> tf.Tensor:
        return tf.gather(rows, owners)


class PerStep(keras.layers.Layer):
    """From a row per caption, [N, ...], to a row per real step, [R, ...]."""

    def call(self, rows: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        return tf.gather(rows, real_steps(tokens)[:, 0])


class RealSteps(keras.layers.Layer):
    """From a row for each place of the tokens, [N, T, ...], to a row per real step, [R, ...]."""

    def call(self, padded: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        return tf.gather_nd(padded, real_steps(tokens))


def real_steps(tokens: tf.Tensor) -> tf.Tensor:
    """Returns [R, 2]: the caption and position of each real step, in the order of the logits."""
    return tf.where(tokens != PAD)
