"""Drawing captions from a model's distribution, in the graph.

Shapes: B images, S samples, T steps, V tokens.
"""

import numpy as np
import tensorflow as tf

from tfcap.decoding.beam_search import Nest, Step, growing
from tfcap.decoding.tokenizer import Tokenizer
from tfcap.layers.packing import take_rows

# Label smoothing spreads a tenth of the probability over words that make no sense.
_LEAST = 0.02


def sample(
    step: Step, context: Nest, state: Nest, tokenizer: Tokenizer, count: int, length: int
) -> tf.Tensor:
    """Returns ids [B, S, T], padded in place of the end token. The arguments are the search's.

    Every image gets the same draws, so its samples depend on neither its batch nor the call. A
    token is left out if the likeliest one is more than 1 / `_LEAST` times as likely.
    """
    images, chance = tf.shape(tf.nest.flatten(state)[0])[0], np.random.RandomState(0)
    # Each step's draws are spread evenly, which serves as well as more samples would.
    draws = (np.stack([chance.permutation(count) for _ in range(length)]) + 0.5) / count
    unwritten = tokenizer.mask(set(tokenizer.special) - {tokenizer.end})

    def advance(position: tf.Tensor, last: tf.Tensor, ids: tf.Tensor, state: Nest) -> tuple:
        logits, state = step(last, position, context, state)
        logits = tf.where(unwritten, -np.inf, logits)
        odds = tf.exp(logits - tf.reduce_max(logits, 1, keepdims=True))
        sums = tf.cumsum(tf.where(odds >= _LEAST, odds, 0.0), 1)
        own = tf.tile(tf.gather(draws.astype(np.float32), position), [images])[:, None]
        drawn = tf.searchsorted(sums, own * sums[:, -1:])[:, 0]
        over = (drawn == tokenizer.end) | (last == tokenizer.pad) & (position > 0)
        last = tf.where(over, tokenizer.pad, drawn)
        ids += (last[:, None] - tokenizer.pad) * tf.one_hot(position, length, 1, 0)
        return position + 1, last, ids, state

    def goes_on(position: tf.Tensor, last: tf.Tensor, *_: Nest) -> tf.Tensor:
        return (position < length) & ((position == 0) | tf.reduce_any(last != tokenizer.pad))

    start = (
        tf.constant(0),
        tf.fill([images * count], tokenizer.start),
        tf.fill((images * count, length), tokenizer.pad),
        take_rows(state, tf.repeat(tf.range(images), count)),
    )
    shapes = (start[0].shape, *tf.nest.map_structure(growing, start[1:]))
    return tf.reshape(tf.while_loop(goes_on, advance, start, shapes)[2], (images, count, length))
