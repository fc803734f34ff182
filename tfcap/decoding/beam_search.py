"""Batched beam search, in the graph.

Shapes: B images, K beams, V tokens, T steps, N captions kept, C names, M moves of one beam.

Live and finished captions are kept apart, as in Tensor2Tensor, so a finished caption takes no
beam from those that go on.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tfcap.config import SearchConfig
from tfcap.decoding.constraints import IMPOSSIBLE, Names, Rules, extra_lengths, lowered, priorities
from tfcap.decoding.tokenizer import Tokenizer
from tfcap.layers.packing import rounded_up, take_rows

Nest = Any  # Of tensors that each have one row per image, or per beam.
Step = Callable[[tf.Tensor, tf.Tensor, Nest, Nest], tuple[tf.Tensor, Nest]]

_FEWEST_LEAVING = 4
_CHUNK = 32


class Beams(NamedTuple):
    """Captions, best first.

    Attributes:
        ids: [B, N, T], with the end token and then padding after each caption.
        names: [B, N, T]: the number, from 1, of the name that a token belongs to, or 0.
        scores: [B, N]. Minus infinity where fewer than N captions exist.
    """

    ids: tf.Tensor
    names: tf.Tensor
    scores: tf.Tensor

    @classmethod
    def empty(cls, scores: tf.Tensor, steps: tf.Tensor | int, pad: int) -> Beams:
        zeros = tf.tile(tf.zeros_like(scores, tf.int32)[..., None], (1, 1, steps))
        return cls(zeros + pad, zeros, scores)


class _Loop(NamedTuple):
    position: tf.Tensor
    unsettled: tf.Tensor  # [B]
    last: tf.Tensor  # [B, K]: each live beam's newest token.
    last_name: tf.Tensor  # [B, K]: that token's entry of `Beams.names`.
    written: tf.Tensor  # [B, K, C], as in `Rules`.
    places: tf.Tensor  # [B, K]: the `states` of `Rules`.
    live: Beams
    done: Beams
    state: Nest


class _Rest(NamedTuple):
    """What no step changes, of the images that are still in the batch."""

    rows: tf.Tensor  # [B]: where each was at the start.
    limits: tf.Tensor
    context: Nest
    names: dict[str, tf.Tensor]


def beam_search(
    step: Step,
    context: Nest,
    state: Nest,
    tokenizer: Tokenizer,
    config: SearchConfig,
    keep: int = 1,
    names: Names | None = None,
) -> Beams:
    """Returns each image's `keep` best captions, of 1 to `config.max_length` tokens.

    A caption's score is its log-probability, its end included, over `length ** length_penalty`.
    The repeat penalty counts in the order of the captions, and not in their scores.

    Args:
        step: From ids [B*K], the position, the context and the state to logits [B*K, V] and the
            next state. The beams of one image are neighbouring rows.
        context: What an image's beams share, with one row per image.
        state: The state before the first token, with one row per image. An axis that starts with
            length 0 may grow. Only its `Shared` part keeps one row per image.
        tokenizer: What the logits' tokens are.
        config: Beam size, length limit and penalties.
        keep: At most the beam size.
        names: What the captions may or must hold. A tokenizer's lexicon needs them, even if none.
    """
    images, width = tf.shape(tf.nest.flatten(state)[0])[0], config.beam_size
    limits = tf.fill([images], config.max_length)
    if names:
        limits += extra_lengths(names, tokenizer.pad)
    steps = tf.maximum(tf.reduce_max(limits), config.max_length) + 1
    # Settled images leave the batch this many at a time, since leaving copies the context.
    leaving = tf.maximum(images // 8, _FEWEST_LEAVING)

    def stage(loop: _Loop, rest: _Rest, results: Beams) -> tuple[_Loop, _Rest, Beams]:
        rules = Rules(names._replace(**rest.names), rest.limits, tokenizer) if names else None
        staying = tf.maximum(tf.size(rest.rows) - leaving, 0)
        (loop,) = tf.while_loop(
            lambda loop: tf.math.count_nonzero(loop.unsettled, dtype=tf.int32) > staying,
            lambda loop: (_advance(step, loop, rest, rules, tokenizer, config),),
            (loop,),
            shape_invariants=(shapes,),
        )
        results = tf.nest.map_structure(
            lambda old, new: tf.tensor_scatter_nd_update(old, rest.rows[:, None], new),
            results,
            loop.done,
        )
        left = rounded_up(tf.math.count_nonzero(loop.unsettled, dtype=tf.int32), leaving)
        kept = tf.math.top_k(tf.cast(loop.unsettled, tf.int32), tf.minimum(left, staying)).indices
        beams = tf.reshape(kept[:, None] * width + tf.range(width), [-1])
        own = take_rows(loop._replace(position=(), state=()), kept)
        loop = own._replace(position=loop.position, state=take_rows(loop.state, beams, kept))
        return loop, take_rows(rest, kept), results

    # All beams start alike, so only the first may be extended.
    first_only = tf.one_hot(tf.zeros([images], tf.int32), width, 0.0, IMPOSSIBLE)
    start = _Loop(
        position=tf.constant(0),
        unsettled=tf.ones([images], tf.bool),
        last=tf.fill((images, width), tokenizer.start),
        last_name=tf.zeros((images, width), tf.int32),
        written=tf.zeros((images, width, tf.shape(names.tokens)[1] if names else 0), tf.int32),
        places=tf.zeros((images, width), tf.int32),
        live=Beams.empty(first_only, steps, tokenizer.pad),
        done=Beams.empty(tf.fill((images, keep), IMPOSSIBLE), steps, tokenizer.pad),
        state=take_rows(state, tf.range(images * _running(0, images, width)) % images),
    )
    rest = _Rest(tf.range(images), limits, context, names.by_image() if names else {})
    loose = tf.nest.map_structure(lambda part: tf.TensorShape([None] * part.shape.rank), start)
    shapes = loose._replace(state=tf.nest.map_structure(growing, start.state))
    shapes = shapes._replace(done=shapes.done._replace(scores=tf.TensorShape((None, keep))))
    _, _, best = tf.while_loop(
        lambda loop, rest, results: tf.size(rest.rows) > 0,
        stage,
        (start, rest, start.done),
        shape_invariants=(shapes, tf.nest.map_structure(growing, rest), shapes.done),
    )
    return _without_repeat_penalty(best, tokenizer, config) if config.repeat_penalty else best


def _without_repeat_penalty(beams: Beams, tokenizer: Tokenizer, config: SearchConfig) -> Beams:
    ids, order = beams.ids, tf.range(tf.shape(beams.ids)[2])
    earlier = (ids[..., None] == ids[:, :, None]) & (order[:, None] > order)
    penalised = _is_penalised(ids, tokenizer) & (beams.names == 0)
    repeats = tf.math.count_nonzero(earlier & penalised[..., None], (2, 3), dtype=tf.float32)
    lengths = tf.maximum(tf.math.count_nonzero(ids != tokenizer.pad, 2, dtype=tf.float32), 1)
    refund = config.repeat_penalty * repeats / lengths**config.length_penalty
    return beams._replace(scores=beams.scores + refund)


def _running(position: tf.Tensor | int, images: tf.Tensor, width: int) -> tf.Tensor:
    """How many beams of each image a step runs. One would do for the first step.

    But oneDNN has another layout of weights for a single row, and keeps only the one that it met
    first. It would lay them out anew at every other step, which takes five times as long.
    """
    return tf.where((images == 1) | (position > 0), width, 1)


def _advance(
    step: Step,
    loop: _Loop,
    rest: _Rest,
    rules: Rules | None,
    tokenizer: Tokenizer,
    config: SearchConfig,
) -> _Loop:
    def penalty(length: tf.Tensor) -> tf.Tensor:
        return tf.cast(length, tf.float32) ** config.length_penalty

    images, _, steps = tf.unstack(tf.shape(loop.live.ids))
    width, keep, limits = config.beam_size, loop.done.scores.shape[1], rest.limits
    run = _running(loop.position, images, width)
    ids = tf.reshape(loop.last[:, :run], [-1])
    logits, state = step(ids, loop.position, rest.context, loop.state)
    size = logits.shape[-1]
    logits = tf.reshape(tf.nn.log_softmax(logits), (images, run, size))
    logits = tf.broadcast_to(logits, (images, width, size))
    tokens, gains, plain = _moves(logits, loop, rules, limits, tokenizer, config.repeat_penalty)
    moves = tf.shape(tokens)[2]
    scores = priority = tf.reshape(gains + loop.live.scores[..., None], (images, -1))
    if rules:
        owed = tf.reshape(rules.owed_after(loop.written, plain), (images, -1))
        priority = priorities(scores, owed)
    # Each beam can end in only one way, so twice the width leaves enough that go on.
    priority, choices = tf.math.top_k(priority, 2 * width)
    parents, name = choices // moves, tf.maximum(choices % moves - plain + 1, 0)
    tokens, scores = _take(tf.reshape(tokens, (images, -1)), choices), _take(scores, choices)
    here = tf.one_hot(loop.position, steps, 1, 0)
    ids = _take(loop.live.ids, parents) + (tokens[..., None] - tokenizer.pad) * here
    marks = _take(loop.live.names, parents) + name[..., None] * here

    ends = choices % moves == 0
    # Only an ending that would have earned a beam counts, as in the textbook search.
    ended = Beams(ids, marks, tf.where(ends, scores / penalty(loop.position + 1), IMPOSSIBLE))
    if tokenizer.lexicon and tokenizer.lexicon.dead_ends:
        # Every beam may be heading for a word that it cannot write, and would spell around it.
        closed = loop.live.ids + (tokenizer.end - tokenizer.pad) * here
        final = (loop.live.scores + gains[..., 0]) / penalty(loop.position + 1)
        ended = Beams(closed, loop.live.names, final)
    both = tf.nest.map_structure(lambda a, b: tf.concat([a, b[:, :width]], 1), loop.done, ended)
    done = _take(both, tf.math.top_k(both.scores, keep).indices)

    order = tf.math.top_k(tf.where(ends, IMPOSSIBLE, priority), width).indices
    live = _take(Beams(ids, marks, tf.where(ends, IMPOSSIBLE, scores)), order)
    parents, tokens, name = _take((parents, tokens, name), order)
    written, places = loop.written, loop.places
    if tokenizer.lexicon:
        places = tokenizer.lexicon.after(_take(places, parents), tokens, name > 0)
    if rules:
        written = _take(written, parents) + tf.one_hot(name - 1, tf.shape(written)[2], 1, 0)
    rows = tf.reshape(parents % run + run * tf.range(images)[:, None], [-1])
    # Log-probabilities only fall, so past this bound further steps change nothing. That is why
    # an image may wait for its neighbours without its captions depending on them.
    bound = tf.reduce_max(live.scores, 1) / penalty(limits + 1)
    unsettled = (bound > done.scores[:, -1]) & (loop.position < limits)
    position, state = loop.position + 1, take_rows(state, rows)
    return _Loop(position, unsettled, tokens, name, written, places, live, done, state)


def _moves(
    logits: tf.Tensor,
    loop: _Loop,
    rules: Rules | None,
    limits: tf.Tensor,
    tokenizer: Tokenizer,
    penalty: float,
) -> tuple[tf.Tensor, tf.Tensor, int]:
    """Returns each beam's moves, as tokens and log-probabilities [B, K, M].

    First comes the end, then the best ordinary tokens, then each name's next token. The number
    returned is that of the moves before the names.
    """
    _, width, size = logits.shape
    ordinary = logits + tf.where(tokenizer.mask(tokenizer.special), IMPOSSIBLE, 0.0)
    after_name, moves = loop.last_name > 0, None
    if rules:
        moves = rules.moves(loop.written, loop.places, loop.position, loop.last, after_name)
    if penalty:
        before = loop.live.ids
        ordinary = lowered(ordinary, before, _is_penalised(before, tokenizer), penalty)
        again = before[..., :-1] == loop.last[..., None]
        # Inside a listed word, there may be no other way to go on.
        again &= moves.between[..., None] if moves else True
        ordinary = lowered(ordinary, before[..., 1:], again)
    end, go_on = loop.position > 0, (loop.position < limits)[:, None]
    if rules and moves:
        ordinary = rules.ordinary(ordinary, moves, after_name)
        end, go_on = end & moves.end, moves.go_on
    # A width of 1 could be broadcast to any other, so the graph has lost track of it.
    best, tokens = best_of(tf.ensure_shape(ordinary, logits.shape), min(width, size))
    gains = [
        tf.where(end, logits[..., tokenizer.end], IMPOSSIBLE)[..., None],
        tf.where(go_on[..., None], best, IMPOSSIBLE),
    ]
    tokens = tf.pad(tokens, [[0, 0], [0, 0], [1, 0]], constant_values=tokenizer.end)
    if moves:
        own = tf.gather(logits, moves.tokens, batch_dims=2)
        gains.append(tf.where(moves.name, own, IMPOSSIBLE))
        tokens = tf.concat([tokens, moves.tokens], 2)
    return tokens, tf.concat(gains, 2), 1 + min(width, size)


def _is_penalised(ids: tf.Tensor, tokenizer: Tokenizer) -> tf.Tensor:
    """Whether it costs the repeat penalty to write these again."""
    return tf.gather(~tokenizer.mask(tokenizer.special, tokenizer.common), ids)


def best_of(values: tf.Tensor, count: int) -> tuple[tf.Tensor, tf.Tensor]:
    """`top_k` of [B, K, V], which is slow. The best lie in the chunks with the best maxima."""
    _, width, size = values.shape
    chunks = -(-size // _CHUNK)
    if chunks <= 2 * count:
        return tuple(tf.math.top_k(values, count))
    if spare := chunks * _CHUNK - size:
        values = tf.concat([values, tf.fill((tf.shape(values)[0], width, spare), IMPOSSIBLE)], 2)
    chunked = tf.reshape(values, (-1, width, chunks, _CHUNK))
    chosen = tf.math.top_k(tf.reduce_max(chunked, 3), count).indices
    candidates = tf.reshape(tf.gather(chunked, chosen, batch_dims=2), (-1, width, count * _CHUNK))
    best, places = tf.math.top_k(candidates, count)
    tokens = tf.gather(chosen, places // _CHUNK, batch_dims=2) * _CHUNK + places % _CHUNK
    return best, tf.minimum(tokens, size - 1)


def _take(values: Any, indices: tf.Tensor) -> Any:
    return tf.nest.map_structure(lambda part: tf.gather(part, indices, batch_dims=1), values)


def growing(tensor: tf.Tensor) -> tf.TensorShape:
    """The shape that a loop keeps: any number of rows, and an axis of length 0 may grow."""
    return tf.TensorShape([None, *(length or None for length in tensor.shape[1:])])
