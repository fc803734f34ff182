"""Choosing the beam that agrees most with the model's samples (minimum Bayes risk).

The likeliest caption is short and safe. The one that shares the most with many samples is nearer to
what people write. Agreement is like CIDEr's, with a token's rank standing in for its frequency, so
a run stores no captions or counts. A vocabulary starts with its commonest tokens.

Shapes: B images, K beams, S samples, T and U steps.
"""

import numpy as np
import tensorflow as tf

from tfcap.decoding.beam_search import Beams
from tfcap.decoding.tokenizer import Tokenizer

_ORDERS = 4
_SIGMA = 6
# The weight of an n-gram that one picture in a thousand has.
_RAREST = 7.0


def reranked(
    beams: Beams, samples: tf.Tensor, tokenizer: Tokenizer, bonus: tf.Tensor | float = 0.0
) -> Beams:
    """Returns the beams in order of their agreement with `samples` [B, S, U], plus any `bonus`."""
    merit = tf.reduce_mean(agreement(beams.ids, samples, tokenizer), 2) + bonus
    order = tf.argsort(tf.where(tf.math.is_finite(beams.scores), -merit, 1.0), stable=True)
    return tf.nest.map_structure(lambda one: tf.gather(one, order, batch_dims=1), beams)


def agreement(first: tf.Tensor, second: tf.Tensor, tokenizer: Tokenizer) -> tf.Tensor:
    """From ids [B, K, T] and [B, S, U] to [B, K, S]: the mean cosine of their n-gram vectors."""
    ordinary = ~tokenizer.mask(tokenizer.special)
    rarity = (np.log(np.maximum(ordinary.cumsum(), 1)) + 0.1).astype(np.float32) * ordinary
    ours, theirs = tf.gather(rarity, first), tf.gather(rarity, second)
    across = _products(first[:, :, None], ours[:, :, None], second[:, None])
    norms = _products(first, ours, first)[:, :, None] * _products(second, theirs, second)[:, None]
    lengths = [tf.math.count_nonzero(one, 2, dtype=tf.float32) for one in (ours, theirs)]
    penalty = tf.exp(-((lengths[0][..., None] - lengths[1][:, None]) ** 2) / (2 * _SIGMA**2))
    return tf.reduce_mean(tf.math.divide_no_nan(across, tf.sqrt(norms)), 3) * penalty


def _products(ids: tf.Tensor, rarity: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    """[..., orders]: the dot products of the n-gram vectors of [..., T] and [..., U]."""
    same = (ids[..., None] == others[..., None, :]) & (rarity[..., None] > 0)
    grams, rarest, products = same, rarity, []
    for extra in range(_ORDERS):
        if extra:
            grams = grams[..., :-1, :-1] & same[..., extra:, extra:]
            rarest = tf.maximum(rarest[..., :-1], rarity[..., extra:])
        counts = tf.reduce_sum(tf.cast(grams, tf.float32), -1)
        products.append(tf.reduce_sum(counts * tf.minimum(rarest + extra, _RAREST) ** 2, -1))
    return tf.stack(products, -1)
