"""Batched beam search, in the graph.

Shapes: B images, K beams, V tokens, T steps, N captions kept.

Live and finished captions are kept apart, as in Tensor2Tensor, so a finished caption takes no
beam from those that go on.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tfcap.config import SearchConfig
from tfcap.text.vocabulary import END, PAD, START, UNKNOWN

State = Any  # A nest of tensors that each have one row per image, or per beam.
Step = Callable[[tf.Tensor, tf.Tensor, State], tuple[tf.Tensor, State]]

_IMPOSSIBLE = float("-inf")


class Beams(NamedTuple):
    """Captions, best first.

    Attributes:
        ids: [B, N, T], with `END` and then `PAD` after each caption.
        scores: [B, N]. Minus infinity where fewer than N captions exist.
    """

    ids: tf.Tensor
    scores: tf.Tensor


def beam_search(step: Step, state: State, config: SearchConfig, keep: int = 1) -> Beams:
    """Returns each image's `keep` best captions, of 1 to `config.max_length` tokens.

    A caption's score is its log-probability, `END` included, over `length ** length_penalty`.

    Args:
        step: From ids [B*K], the position and the state to logits [B*K, V] and the next state.
            The beams of one image are neighbouring rows.
        state: The state before the first token, with one row per image.
        config: Beam size, length limit and length penalty.
        keep: At most the beam size.
    """
    images = tf.shape(tf.nest.flatten(state)[0])[0]
    width, steps = config.beam_size, config.max_length + 1

    def penalty(length: tf.Tensor | int) -> tf.Tensor:
        return tf.cast(length, tf.float32) ** config.length_penalty

    def unsettled(
        position: tf.Tensor, _: tf.Tensor, live: Beams, done: Beams, __: State
    ) -> tf.Tensor:
        # Log-probabilities only fall, so past this bound further steps change nothing. That is
        # why an image may wait for its neighbours without its captions depending on them.
        can_improve = live.scores[:, 0] / penalty(steps) > done.scores[:, -1]
        return (position < steps) & tf.reduce_any(can_improve)

    def advance(
        position: tf.Tensor, last: tf.Tensor, live: Beams, done: Beams, state: State
    ) -> tuple[tf.Tensor, tf.Tensor, Beams, Beams, State]:
        logits, state = step(last, position, state)
        size = logits.shape[-1]
        log_probabilities = tf.nn.log_softmax(logits) + _bans(position, config.max_length, size)
        totals = tf.reshape(log_probabilities, (images, width, size)) + live.scores[..., None]
        # Each beam can end in only one way, so twice the width leaves enough that go on.
        scores, choices = tf.math.top_k(tf.reshape(totals, (images, width * size)), 2 * width)
        parents, tokens = choices // size, choices % size
        ids = _take(live.ids, parents) + tokens[..., None] * tf.one_hot(position, steps, 1, 0)

        ends = tokens == END
        # Only an ending that would have earned a beam counts, as in the textbook search.
        ended = tf.where(ends, scores / penalty(position + 1), _IMPOSSIBLE)[:, :width]
        best, order = tf.math.top_k(tf.concat([done.scores, ended], 1), keep)
        done = Beams(_take(tf.concat([done.ids, ids[:, :width]], 1), order), best)

        best, order = tf.math.top_k(tf.where(ends, _IMPOSSIBLE, scores), width)
        rows = tf.reshape(_take(parents, order) + width * tf.range(images)[:, None], [-1])
        state = tf.nest.map_structure(lambda part: tf.gather(part, rows), state)
        last = tf.reshape(_take(tokens, order), [-1])
        return position + 1, last, Beams(_take(ids, order), best), done, state

    # All beams start alike, so only the first may be extended.
    first_only = tf.one_hot(tf.zeros([images], tf.int32), width, 0.0, _IMPOSSIBLE)
    start = (
        tf.constant(0),
        tf.fill([images * width], START),
        Beams(tf.zeros((images, width, steps), tf.int32), first_only),
        Beams(tf.zeros((images, keep, steps), tf.int32), tf.fill((images, keep), _IMPOSSIBLE)),
        tf.nest.map_structure(lambda part: tf.repeat(part, width, axis=0), state),
    )
    shapes = tf.nest.map_structure(_any_number_of_rows, start)
    return tf.while_loop(unsettled, advance, start, shape_invariants=shapes)[3]


def _bans(position: tf.Tensor, max_length: int, size: int) -> tf.Tensor:
    """[V]: minus infinity for each token that may not stand at `position`, else 0."""
    token = tf.range(size)
    never = (token == PAD) | (token == START) | (token == UNKNOWN)
    banned = never | tf.where(token == END, position == 0, position == max_length)
    return tf.where(banned, _IMPOSSIBLE, 0.0)


def _take(values: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    return tf.gather(values, indices, batch_dims=1)


def _any_number_of_rows(tensor: tf.Tensor) -> tf.TensorShape:
    return tf.TensorShape([None, *tensor.shape[1:]]) if tensor.shape.rank else tensor.shape
