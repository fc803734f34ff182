"""Masked losses. Each returns a sum and a count, so that any set of batches can be averaged.

Shapes: B images, N captions, T steps, R real steps, V tokens, C brands or classes, L levels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tfcap.layers.steps import real_steps
from tfcap.text.vocabulary import PAD

# Keeps the logarithm of a probability that has rounded to 0 finite.
_TINY = 1e-12


class Loss(NamedTuple):
    total: tf.Tensor
    count: tf.Tensor
    weight: float = 1.0

    @property
    def mean(self) -> tf.Tensor:
        """Zero where nothing counted."""
        return tf.math.divide_no_nan(self.total, self.count)


def caption_loss(
    logits: tf.Tensor, tokens: tf.Tensor, smoothing: float, weights: tf.Tensor | None = None
) -> Loss:
    """Cross-entropy per real token, of logits [R, V] against padded tokens [N, T].

    `smoothing` is the share of the target that is spread evenly over the vocabulary. `weights` [N]
    say how much each caption counts.
    """
    targets = tf.gather_nd(tokens, real_steps(tokens))
    spread = smoothing / logits.shape[-1]
    shares = tf.one_hot(targets, logits.shape[-1], 1 - smoothing + spread, spread)
    losses = tf.nn.softmax_cross_entropy_with_logits(shares, logits)
    if weights is not None:
        losses *= tf.gather(weights, real_steps(tokens)[:, 0])
    return Loss(tf.reduce_sum(losses), tf.cast(tf.size(targets), tf.float32))


def self_critical_loss(logits: tf.Tensor, tokens: tf.Tensor, advantages: tf.Tensor) -> Loss:
    """Minus each token's log-probability, times its caption's advantage [N], per real token."""
    steps = real_steps(tokens)
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.gather_nd(tokens, steps), logits)
    total = tf.reduce_sum(losses * tf.gather(advantages, steps[:, 0]))
    return Loss(total, tf.cast(tf.size(losses), tf.float32))


def coverage_loss(predicted: tf.Tensor, true: tf.Tensor) -> Loss:
    """Zhao et al.'s Eq. 8 per caption, of [N] against [N] that is NaN where it is undefined."""
    return _masked(tf.square(predicted - defined(true)), ~tf.math.is_nan(true))


def defined(scores: tf.Tensor) -> tf.Tensor:
    """A coverage score that is undefined is taken as 0."""
    return tf.where(tf.math.is_nan(scores), 0.0, scores)


def watched(values: tf.Tensor) -> Loss:
    """A mean to be watched and not minimised."""
    return Loss(tf.reduce_sum(values), tf.cast(tf.size(values), tf.float32), 0.0)


def classword_loss(
    logits: tf.Tensor, tokens: tf.Tensor, classwords: Sequence[int], classes: tf.Tensor
) -> Loss:
    """The classification-aware loss of Harzig et al.'s Eq. 1, per caption. A reconstruction.

    Each classword's probability is summed over a caption's real steps, the sums are normalised over
    the brands, and the loss is their cross-entropy against the image's brand. For an image with no
    brand it is minus the log-probability that no step is a classword.

    Args:
        logits: [R, V].
        tokens: [N, T], padded.
        classwords: The token of each of the C brands.
        classes: [N]: the index of each caption's brand plus 1, 0 for none, -1 for unknown.
    """
    captions, count = real_steps(tokens)[:, 0], tf.shape(tokens)[0]
    chances = tf.exp(tf.gather(logits, classwords, axis=1) - tf.reduce_logsumexp(logits, 1, True))
    sums = tf.math.unsorted_segment_sum(chances, captions, count) + _TINY
    own = tf.gather(sums, tf.maximum(classes - 1, 0), batch_dims=1)
    branded = tf.math.log(tf.reduce_sum(sums, 1)) - tf.math.log(own)
    others = tf.maximum(1 - tf.reduce_sum(chances, 1), 0.0) + _TINY
    unbranded = -tf.math.unsorted_segment_sum(tf.math.log(others), captions, count)
    return _masked(
        tf.where(classes > 0, branded, unbranded), (classes >= 0) & (tokens[:, 0] != PAD)
    )


def class_loss(logits: tf.Tensor, classes: tf.Tensor) -> Loss:
    """Softmax cross-entropy per image, of [B, C] against [B]. A class of -1 is unknown."""
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.maximum(classes, 0), logits)
    return _masked(losses, classes >= 0)


def soft_target_loss(logits: tf.Tensor, shares: tf.Tensor) -> Loss:
    """Eq. 2 per image, summed over levels, of [B, L] against vote shares that are 0 without votes.

    The paper prints the second term as log(g - σ(ρ)), which is NaN. It is log(1 - σ(ρ)).
    """
    losses = tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(shares, logits), 1)
    return _masked(losses, tf.reduce_any(shares > 0, 1))


def regression_loss(predicted: tf.Tensor, shares: tf.Tensor, levels: range) -> Loss:
    """Squared error per image, of [B, 1] against the mean vote."""
    mean = tf.reduce_sum(shares * list(map(float, levels)), 1)
    return _masked(tf.square(predicted[:, 0] - mean), tf.reduce_any(shares > 0, 1))


def _masked(losses: tf.Tensor, counts: tf.Tensor) -> Loss:
    mask = tf.cast(counts, tf.float32)
    return Loss(tf.reduce_sum(losses * mask), tf.reduce_sum(mask))
