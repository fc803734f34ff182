"""Which tokens may follow which, so that a search over subwords writes only listed words.

It is a finite automaton. A state has edges of its own, as inside a word, and shares one of a few
rows of edges for every token, such as those that begin a word.

Shapes: B images, K beams, V tokens, N states, R shared rows, E edges.
"""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np
import tensorflow as tf

# `_OPENED` lasts until the first word after the opener, or after a leading name.
START, _AFTER_NAME, _OPENED = 0, 1, 2
_NONE = -1
_NEVER = 255
Word = Sequence[int]


@dataclasses.dataclass(frozen=True, eq=False)
class Lexicon:
    """Make one with `closed` or `open`.

    Attributes:
        edges: [E, 3]: state, token and next state, sorted.
        shared: [R, V]: the next state, or -1.
        rows: [N], into `shared`.
        between: [N]: whether a name may begin.
        rest: [N]: the fewest tokens after which the sentence may end.
        dead_ends: Whether it bars words that the model wants. Every ending then counts.
    """

    edges: np.ndarray
    shared: np.ndarray
    rows: np.ndarray
    between: np.ndarray
    rest: np.ndarray
    dead_ends: bool = False

    @classmethod
    def closed(
        cls, size: int, openers: Iterable[int], words: Iterable[Word], links: Iterable[Word]
    ) -> Lexicon:
        """A sentence is one of the `openers` or a name, and then `words`, `links` and names.

        It has a word, and does not end at a link. At least one of the `words` is a single token.
        """
        edges, root = {(START, token): _OPENED for token in openers}, _NONE
        between, rest = [True] * 3, [1, 0, 1]
        for word, more in (*((one, 0) for one in words), *((one, 1) for one in links)):
            state = root
            for left, token in zip(range(len(word) - 1, -1, -1), word, strict=True):
                state = edges.setdefault((state, token), len(rest))
                if state == len(rest):
                    between.append(False)
                    rest.append(_NEVER)
                rest[state] = min(rest[state], left + more)
            between[state] = True
        table = _sorted(edges)
        shared = np.full((2, size), _NONE, np.int32)
        shared[1, table[table[:, 0] == root, 1]] = table[table[:, 0] == root, 2]
        rows = np.array([0, *between[1:]], np.int32)
        own = table[table[:, 0] != root]
        return cls(own, shared, rows, np.array(between), np.array(rest), dead_ends=True)

    @classmethod
    def open(
        cls, openers: Iterable[int], text: np.ndarray, stops: np.ndarray, capitals: np.ndarray
    ) -> Lexicon:
        """After an opener or a name comes any `text`, but none of the `capitals` after `stops`.

        All three are bool [V].
        """
        stopped = 3
        anything = np.where(text, np.where(stops, stopped, _AFTER_NAME), _NONE)
        shared = np.stack([0 * anything + _NONE, anything, np.where(capitals, _NONE, anything)])
        edges = _sorted({(START, token): _OPENED for token in openers})
        between, rest = np.array([True, True, True, False]), np.array([1, 0, 1, 0])
        return cls(edges, shared.astype(np.int32), np.array([0, 1, 1, 2], "i4"), between, rest)

    def allowed(self, states: tf.Tensor, spare: tf.Tensor) -> tf.Tensor:
        """[B, K, V]: the tokens after which the sentence can end within `spare` [B, K] tokens."""
        flat, needs = tf.reshape(states, [-1]), np.append(self.rest + 1, _NEVER).astype(np.uint8)
        splits = np.searchsorted(self.edges[:, 0], np.arange(len(self.rest) + 1)).astype(np.int32)
        own = tf.ragged.range(
            tf.gather(splits, flat), tf.gather(splits, flat + 1), row_splits_dtype=tf.int32
        )
        table = tf.tensor_scatter_nd_update(
            tf.gather(needs[self.shared], tf.gather(self.rows, flat)),
            tf.stack([own.value_rowids(), tf.gather(self.edges[:, 1], own.values)], 1),
            tf.gather(needs[self.edges[:, 2]], own.values),
        )
        table = tf.reshape(table, (*tf.unstack(tf.shape(states)), self.shared.shape[1]))
        return table <= tf.cast(tf.clip_by_value(spare, 0, _NEVER - 1), tf.uint8)[..., None]

    def after(self, states: tf.Tensor, tokens: tf.Tensor, named: tf.Tensor) -> tf.Tensor:
        """[B, K]: the states that allowed `tokens` lead to, of which those `named` are a name's."""
        size = self.shared.shape[1]
        keys = self.edges[:, 0].astype(np.int64) * size + self.edges[:, 1]
        wanted = tf.cast(states, tf.int64) * size + tf.cast(tokens, tf.int64)
        places = tf.minimum(tf.searchsorted(keys, tf.reshape(wanted, [-1])), len(keys) - 1)
        places = tf.reshape(places, tf.shape(states))
        shared = tf.gather(self.shared.ravel(), tf.gather(self.rows, states) * size + tokens)
        own = tf.gather(self.edges[:, 2], places)
        plain = tf.where(tf.gather(keys, places) == wanted, own, tf.maximum(shared, 0))
        return tf.where(named, tf.where(self.wordless(states), _OPENED, _AFTER_NAME), plain)

    @staticmethod
    def wordless(states: tf.Tensor) -> tf.Tensor:
        """Whether a word must still follow, whatever names come first."""
        return (states == START) | (states == _OPENED)


def _sorted(edges: dict[tuple[int, int], int]) -> np.ndarray:
    return np.array(sorted((*key, state) for key, state in edges.items()), np.int32)
