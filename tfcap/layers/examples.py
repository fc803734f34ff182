"""Telling the pictures that are like a fine-tuning set from all others.

Two pictures are as alike as the mean of two cosines: of their own embeddings, which tell how they
look, and of what they recall, which tells what they show. A text has only the second.

Shapes: B images, M examples, D the backbone's width, A the memory's axes.
"""

import numpy as np
import tensorflow as tf

from tfcap.layers.parts import Part

# The share of the examples that would be missed, if each were new.
_MISSED = 0.05
# A few unlike examples would claim every picture, and near-copies would claim none.
_LOWEST, _HIGHEST = 0.6, 0.75
_SAMPLE = 1000


class Examples(Part):
    """Holds each example's two embeddings and its concept. Nothing in it learns."""

    def __init__(self, count: int, width: int, axes: int, name: str) -> None:
        super().__init__(name)
        self.looks, self.subjects = (
            self.add_weight((count, size), "zeros", "float16", trainable=False, name=part)
            for part, size in {"looks": width, "subjects": axes}.items()
        )
        self.things = self.add_weight((count,), "zeros", "int64", trainable=False, name="things")
        self.threshold = self.add_weight((), "ones", trainable=False, name="threshold")
        self.built = True  # It is exported on its own, without having been called.

    def adapt(self, pooled: np.ndarray, recalled: np.ndarray, things: np.ndarray) -> None:
        """Takes [M, D], which is 0 for a text, [M, A] of unit length, and concepts' words [M]."""
        self.things.assign(_hashed(things))
        self.looks.assign(tf.cast(tf.math.l2_normalize(pooled, 1), tf.float16))
        self.subjects.assign(tf.cast(recalled, tf.float16))
        alike = self._likeness(pooled[:_SAMPLE], recalled[:_SAMPLE]).numpy()
        np.fill_diagonal(alike, -1)
        self.threshold.assign(np.clip(np.quantile(alike.max(1), _MISSED), _LOWEST, _HIGHEST))

    def cover(self, pooled: tf.Tensor, recalled: tf.Tensor, things: tf.Tensor) -> tf.Tensor:
        """[B]: whether each image is like an example. One whose `pooled` is 0 is a text.

        `things` [B] is the concept that an image surely shows, or "". If no example shows it, the
        image is like none of the photos, which could not teach its name.
        """
        shown = tf.reduce_any(_hashed(things)[:, None] == self.read(self.things, tf.int64), 1)
        barred = ((things != "") & ~shown)[:, None] & self._photos()
        return tf.reduce_any((self._likeness(pooled, recalled) >= self.threshold) & ~barred, 1)

    def _photos(self) -> tf.Tensor:
        return self.once(lambda: tf.reduce_any(self.read(self.looks, tf.float32) != 0, 1))

    def _likeness(self, pooled: tf.Tensor, recalled: tf.Tensor) -> tf.Tensor:
        looks, subjects = (self.read(one, tf.float32) for one in (self.looks, self.subjects))
        by_look = tf.matmul(tf.math.l2_normalize(pooled, 1), looks, transpose_b=True)
        by_subject = tf.matmul(recalled, subjects, transpose_b=True)
        both = tf.reduce_any(tf.not_equal(pooled, 0), 1, keepdims=True) & self._photos()
        return tf.where(both, (by_look + by_subject) / 2, by_subject)


def _hashed(words: tf.Tensor | np.ndarray) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(words, 2**62)
