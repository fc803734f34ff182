"""Masked losses. Each returns a sum and a count, so that any set of batches can be averaged.

Shapes: N captions, T steps, R real steps, V tokens.
"""

from typing import NamedTuple

import tensorflow as tf

from tfcap.layers.steps import real_steps


class Loss(NamedTuple):
    total: tf.Tensor
    count: tf.Tensor

    @property
    def mean(self) -> tf.Tensor:
        """Zero where nothing counted."""
        return tf.math.divide_no_nan(self.total, self.count)


def caption_loss(logits: tf.Tensor, tokens: tf.Tensor, smoothing: float) -> Loss:
    """Cross-entropy per real token, of logits [R, V] against padded tokens [N, T].

    `smoothing` is the share of the target that is spread evenly over the vocabulary.
    """
    targets = tf.gather_nd(tokens, real_steps(tokens))
    spread = smoothing / logits.shape[-1]
    shares = tf.one_hot(targets, logits.shape[-1], 1 - smoothing + spread, spread)
    losses = tf.nn.softmax_cross_entropy_with_logits(shares, logits)
    return Loss(tf.reduce_sum(losses), tf.cast(tf.size(targets), tf.float32))
