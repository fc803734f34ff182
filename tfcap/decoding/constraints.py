"""The rules by which a search places given names.

Shapes: B images, K beams, C names, L tokens of a name, M candidates, V tokens.

Writing a name is a move of its own, beside the ordinary tokens. Once begun, a name is finished. A
beam may not end while it owes a required name, and once it has only just room for what it owes, it
may write nothing else. So every finished caption holds every required name, whatever the model
prefers. The beams are shared out by what they owe (dynamic beam allocation, Post and Vilar 2018),
so their number, and the model's cost, is the same for any number of names.
"""

from typing import NamedTuple

import tensorflow as tf

from tfcap.decoding.tokenizer import Tokenizer

IMPOSSIBLE = float("-inf")


class Names(NamedTuple):
    """The names of each image, each to be written once at most.

    Attributes:
        tokens: [B, C, L], padded. Of names with equal tokens, such as slots, the earlier is
            written first. None with a special token fits.
        required: [B, C].
        joins: [V]: the tokens that would run on from a name's last word.
        reserved: [B, V]: the tokens that may be written only as a name.
        leading: [B, C]: the names that a caption may start with. Without it, any.
        linked, links: [B, C] and [V]: the names that must follow one of these tokens, such as
            "in". With them, no name may follow another either. Both give way if room runs out.
    """

    tokens: tf.Tensor
    required: tf.Tensor
    joins: tf.Tensor
    reserved: tf.Tensor
    leading: tf.Tensor | None = None
    linked: tf.Tensor | None = None
    links: tf.Tensor | None = None

    def by_image(self) -> dict[str, tf.Tensor]:
        """The fields that have a row for each image."""
        own = self._replace(joins=None, links=None)._asdict()
        return {name: value for name, value in own.items() if value is not None}


def extra_lengths(names: Names, pad: int) -> tf.Tensor:
    """[B]: by how many tokens a caption may pass its limit, towards which a name counts as one."""
    later = (names.tokens[..., 1:] != pad) & names.required[..., None]
    return tf.math.count_nonzero(later, (1, 2), dtype=tf.int32)


class Moves(NamedTuple):
    """What each beam may do next.

    Attributes:
        end: [B, K]: whether it may end.
        go_on: [B, K]: whether it may write an ordinary token.
        tokens: [B, K, C]: each name's next token.
        name: [B, K, C]: whether it may write that.
        between: [B, K]: false where the lexicon has it inside a word.
        listed: [B, K, V]: what the lexicon allows.
    """

    end: tf.Tensor
    go_on: tf.Tensor
    tokens: tf.Tensor
    name: tf.Tensor
    between: tf.Tensor
    listed: tf.Tensor | None


class Rules:
    """`written` [B, K, C] is how many of each name's tokens a beam has.

    `states` [B, K] are the beams' in the tokenizer's lexicon, and all 0 without one.
    """

    def __init__(self, names: Names, limits: tf.Tensor, tokenizer: Tokenizer) -> None:
        self._names, self._limits, self._lexicon = names, limits, tokenizer.lexicon
        self._writable = tf.constant(~tokenizer.mask(tokenizer.special))
        real = names.tokens != tokenizer.pad
        self._lengths = tf.math.count_nonzero(real, 2, dtype=tf.int32)[:, None]
        self._required = names.required[:, None] & (self._lengths > 0)
        alike = tf.reduce_all(names.tokens[:, :, None] == names.tokens[:, None], -1)
        order = tf.range(tf.shape(alike)[1])
        self._waits_for = (alike & (order[:, None] > order))[:, None]

    def owed(self, written: tf.Tensor) -> tf.Tensor:
        """[B, K]: the tokens of required names that are still to come."""
        return _sum(self._lengths - written, self._required)

    def moves(
        self,
        written: tf.Tensor,
        states: tf.Tensor,
        position: tf.Tensor,
        last: tf.Tensor,
        after_name: tf.Tensor,
    ) -> Moves:
        """`last` [B, K] is each beam's newest token, and `after_name` whether that is a name's."""
        begun = (written > 0) & (written < self._lengths)
        idle, fresh = ~tf.reduce_any(begun, 2), (written == 0) & (self._lengths > 0)
        in_turn = fresh & ~tf.reduce_any(self._waits_for & fresh[:, :, None], 3)
        owed = self.owed(written)
        spare = self._limits[:, None] - position - owed
        needed = self._lengths - written
        if self._lexicon:
            needed += tf.cast(self._lexicon.wordless(states), tf.int32)[..., None]
        fits = spare[..., None] >= tf.where(self._required, 0, needed)
        places = tf.transpose(tf.minimum(written, tf.shape(self._names.tokens)[2] - 1), (0, 2, 1))
        tokens = tf.transpose(tf.gather(self._names.tokens, places, batch_dims=2), (0, 2, 1))
        end, between, listed = idle & (owed == 0), tf.ones_like(idle), None
        if lexicon := self._lexicon:
            end &= tf.gather(lexicon.rest == 0, states)
            between, listed = tf.gather(lexicon.between, states), lexicon.allowed(states, spare)
        if self._names.leading is not None:
            in_turn &= (position > 0) | self._names.leading[:, None]
        if self._names.linked is not None:
            suits = tf.gather(self._names.links, last)[..., None] | ~self._names.linked[:, None]
            # A link keeps room for a word, so one spare token is as good as none.
            in_turn &= suits & ~after_name[..., None] | ((position == 0) | (spare <= 1))[..., None]
        may = begun | (idle & between)[..., None] & in_turn
        name = fits & tf.gather(self._writable, tokens) & may
        return Moves(end, idle & (spare > 0), tokens, name, between, listed)

    def ordinary(self, logits: tf.Tensor, moves: Moves, after_name: tf.Tensor) -> tf.Tensor:
        """Returns logits [B, K, V] without the tokens that only a name's own move may write."""
        names = self._names
        banned = names.reserved[:, None] | after_name[..., None] & names.joins
        banned = banned if moves.listed is None else banned | ~moves.listed
        logits = tf.where(banned, IMPOSSIBLE, logits)
        # While a name of one token is on offer, that token is the name.
        return lowered(logits, moves.tokens, moves.name & (self._lengths == 1))

    def owed_after(self, written: tf.Tensor, others: int) -> tf.Tensor:
        """[B, K, others + C]: what is owed after each of `others` moves, and each name's."""
        paid = tf.pad(tf.cast(self._required, tf.int32), [[0, 0], [0, 0], [others, 0]])
        return tf.maximum(self.owed(written)[..., None] - paid, 0)


def lowered(
    logits: tf.Tensor, tokens: tf.Tensor, chosen: tf.Tensor, amount: float = -IMPOSSIBLE
) -> tf.Tensor:
    """Takes `amount` off logits [B, K, V] for each of a beam's `chosen` tokens, [B, K, any]."""
    where = tf.where(chosen)
    banned = tf.cast(tf.gather_nd(tokens, where), where.dtype)
    places = tf.concat([where[:, :2], banned[:, None]], 1)
    return tf.tensor_scatter_nd_sub(logits, places, tf.fill(tf.shape(banned), amount))


def priorities(scores: tf.Tensor, owed: tf.Tensor) -> tf.Tensor:
    """Ranks candidates [B, M]: the best at each debt, then the second best at each, and so on.

    Within a round the best of all comes first, and then those that owe least.
    """
    order = tf.argsort(scores, direction="DESCENDING", stable=True)
    owed, debts = tf.gather(owed, order, batch_dims=1), tf.reduce_max(owed) + 1
    banks = tf.one_hot(owed, debts, 1, 0)
    rounds = tf.reduce_sum(banks * tf.cumsum(banks, axis=1, exclusive=True), 2)
    turns = tf.where(tf.range(tf.shape(order)[1]) == 0, 0, rounds * debts + owed + 1)
    turns = tf.gather(turns, tf.argsort(order), batch_dims=1)
    return tf.where(scores > IMPOSSIBLE, -tf.cast(turns, tf.float32), IMPOSSIBLE)


def _sum(values: tf.Tensor, chosen: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.where(chosen, values, 0), 2)
