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
    """Holds each example's two embeddings. Nothing in it learns."""

    def __init__(self, count: int, width: int, axes: int, name: str) -> None:
        super().__init__(name)
        self.looks, self.subjects = (
            self.add_weight((count, size), "zeros", "float16", trainable=False, name=part)
            for part, size in {"looks": width, "subjects": axes}.items()
        )
        self.threshold = self.add_weight((), "ones", trainable=False, name="threshold")
        self.built = True  # It is exported on its own, without having been called.

    def adapt(self, pooled: np.ndarray, recalled: np.ndarray) -> None:
        """Takes [M, D], which is 0 for a text, and [M, A] of unit length."""
        self.looks.assign(tf.cast(tf.math.l2_normalize(pooled, 1), tf.float16))
        self.subjects.assign(tf.cast(recalled, tf.float16))
        alike = self._likeness(pooled[:_SAMPLE], recalled[:_SAMPLE]).numpy()
        np.fill_diagonal(alike, -1)
        self.threshold.assign(np.clip(np.quantile(alike.max(1), _MISSED), _LOWEST, _HIGHEST))

    def cover(self, pooled: tf.Tensor, recalled: tf.Tensor) -> tf.Tensor:
        """[B]: whether each image is like an example. One whose `pooled` is 0 is a text."""
        return tf.reduce_max(self._likeness(pooled, recalled), 1) >= self.threshold

    def _likeness(self, pooled: tf.Tensor, recalled: tf.Tensor) -> tf.Tensor:
        looks, subjects = (self.read(one, tf.float32) for one in (self.looks, self.subjects))
        by_look = tf.matmul(tf.math.l2_normalize(pooled, 1), looks, transpose_b=True)
        by_subject = tf.matmul(recalled, subjects, transpose_b=True)
        photos = self.once(lambda: tf.reduce_any(looks != 0, 1))
        both = tf.reduce_any(tf.not_equal(pooled, 0), 1, keepdims=True) & photos
        return tf.where(both, (by_look + by_subject) / 2, by_subject)
