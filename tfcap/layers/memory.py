"""What lets a model that learnt from text alone describe photos (Li et al. 2023, DeCap).

SigLIP puts a photo near the texts that fit it, but not among them. So the model never reads a
photo's own embedding. It reads the mean of the training texts' embeddings, weighted by how well
each fits the photo, and that lies among the embeddings that it learnt from.

Shapes: B images, M texts, D the backbone's width, A principal axes that are kept.
"""

import numpy as np
import tensorflow as tf

from tfcap.layers.parts import MASKED, Part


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

    def of_text(self, embeddings: tf.Tensor) -> tf.Tensor:
        """From texts' embeddings [B, D] to what the model reads, [B, A] of unit length."""
        return tf.math.l2_normalize(tf.matmul(embeddings - self.mean, self.axes), 1)

    def call(self, pooled: tf.Tensor) -> tf.Tensor:
        """Likewise from photos' embeddings."""
        codes = self.read(self.codes, tf.float32)
        # The photo's cosine with the mean is the same for every text, and so drops out.
        query = tf.matmul(tf.math.l2_normalize(pooled, 1), self.axes) * self.units
        fits = tf.matmul(query / self._temperature, codes, transpose_b=True)
        weights = tf.nn.softmax(
            fits + tf.where(tf.range(codes.shape[0]) < self.filled, 0.0, MASKED)
        )
        return tf.math.l2_normalize(tf.matmul(weights, codes) * self.units, 1)
