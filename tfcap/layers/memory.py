"""What lets a model that learnt from text alone describe photos (Li et al. 2023, DeCap).

SigLIP puts a photo near the texts that fit it, but not among them. So the model never reads a
photo's own embedding. It reads the mean of the training texts' embeddings, weighted by how well
each fits the photo, and that lies among the embeddings that it learnt from.

Shapes: B images, M or N texts, D the backbone's width, A principal axes that are kept.
"""

import functools
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfcap.layers.parts import MASKED, Part


class Recalled(NamedTuple):
    """What the model reads of photos [B, A], and their cosines with the texts that fit best [B]."""

    vector: tf.Tensor
    cosine: tf.Tensor


class TextMemory(Part):
    """Holds each text as one byte for each of the first principal axes. Nothing in it learns."""

    def __init__(self, texts: int, width: int, axes: int, temperature: float) -> None:
        super().__init__("memory")
        self._temperature = temperature

        def fixed(name: str, *shape: int, dtype: str = "float32") -> tf.Variable:
            return self.add_weight(shape, "zeros", dtype, trainable=False, name=name)

        self.mean, self.axes = fixed("mean", width), fixed("axes", width, axes)
        self.codes, self.units = fixed("codes", texts, axes, dtype="int8"), fixed("units", axes)
        self.filled = fixed("filled", dtype="int32")
        self.built = True  # It is exported on its own, without having been called.

    def adapt(self, embeddings: np.ndarray) -> None:
        """Remembers `embeddings` [M or fewer, D], which are of unit length."""
        mean = embeddings.mean(0)
        centred = embeddings - mean
        axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, : self.axes.shape[1]]
        points = centred @ axes
        units = np.maximum(np.abs(points).max(0), 1e-6) / 127
        codes = np.zeros(self.codes.shape, np.int8)
        codes[: len(points)] = np.round(points / units)
        values = (mean, axes.copy(), codes, units, len(points))
        for weight, value in zip(self.weights, values, strict=True):
            weight.assign(value)

    def points(self, embeddings: tf.Tensor) -> tf.Tensor:
        """From texts' embeddings [N, D] to where they lie on the axes, [N, A]."""
        return tf.matmul(embeddings - self.mean, self.axes)

    def of_text(self, embeddings: tf.Tensor) -> tf.Tensor:
        """From texts' embeddings [B, D] to what the model reads, [B, A] of unit length."""
        return tf.math.l2_normalize(self.points(embeddings), 1)

    def sample(self, most: int) -> tf.Tensor:
        """What the model reads of texts from all through the memory, [M, A]."""
        codes = self.codes.numpy()[: int(self.filled)]
        return tf.math.l2_normalize(codes[:: -(-len(codes) // most)] * self.units.numpy(), 1)

    def recall(self, pooled: tf.Tensor) -> Recalled:
        """Likewise from photos' embeddings."""
        codes = self._widened if self.arithmetic.frozen else self.read(self.codes, tf.float32)
        photos = tf.math.l2_normalize(pooled, 1)
        # The photo's cosine with the mean is the same for every text, and so drops out.
        query = tf.matmul(photos, self.axes) * self.units
        fits = tf.matmul(query / self._temperature, codes, transpose_b=True)
        fits += tf.where(tf.range(codes.shape[0]) < self.filled, 0.0, MASKED)
        vector = tf.math.l2_normalize(tf.matmul(tf.nn.softmax(fits), codes) * self.units, 1)
        best = tf.reduce_max(fits, 1) * self._temperature
        return Recalled(vector, best + tf.linalg.matvec(photos, self.mean))

    @functools.cached_property
    def _widened(self) -> tf.Tensor:
        """All graphs share this copy, of which the starter's takes 140 MB."""
        return self.read(self.codes, tf.float32)

    def cosines(self, pooled: tf.Tensor, points: tf.Tensor) -> tf.Tensor:
        """[B, N]: of photos' embeddings [B, D] with the texts that lie at `points` [B, N, A]."""
        photos = tf.math.l2_normalize(pooled, 1)
        along = tf.linalg.matvec(points, tf.matmul(photos, self.axes))
        return along + tf.linalg.matvec(photos, self.mean)[:, None]
