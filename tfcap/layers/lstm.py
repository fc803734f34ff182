"""An LSTM that spends nothing on padding.

Shapes: N captions, T steps, R real steps of all captions in row order, W width.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfcap.layers.base import Layer
from tfcap.layers.packing import in_few_shapes
from tfcap.layers.words import Words
from tfcap.text.vocabulary import PAD

State = tuple[tf.Tensor, tf.Tensor]  # Output and cell, each [N, W].


class PackedLSTM(Layer):
    """Equal to Keras' LSTM, which computes every padded step and projects one step at a time."""

    def __init__(self, width: int, scale: float, **options: Any) -> None:
        super().__init__(**options)
        self.width = width
        self.kernel, self.recurrent_kernel = (
            self.add_weight(
                (width, 4 * width), keras.initializers.RandomUniform(-scale, scale), name=name
            )
            for name in ("kernel", "recurrent_kernel")
        )
        gates = np.repeat([0.0, 1.0, 0.0, 0.0], width)  # Input, forget, candidate, output.
        self.bias = self.add_weight((4 * width,), lambda shape, dtype: gates, name="bias")

    def start(self, first: tf.Tensor) -> State:
        """Returns the state after reading `first` [N, W] from rest."""
        return gate(self._biased(first), tf.zeros_like(first))

    def step(self, projected: tf.Tensor, state: State) -> State:
        """Returns the state after reading inputs that have been through `project`."""
        return gate(projected + self.dense(state[0], self.recurrent_kernel, self.bias), state[1])

    def call(self, first: tf.Tensor, inputs: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        """Reads `first` [N, W] and then `inputs` [R, W], which stand where `tokens` are real."""
        real = tf.cast(tokens != PAD, tf.int32)
        # With the longest caption first, those still running at any step are the top rows.
        order = tf.argsort(tf.reduce_sum(real, 1), direction="DESCENDING", stable=True)
        numbers = real * tf.reshape(tf.cumsum(tf.reshape(real, [-1])), tf.shape(real))
        by_step = tf.transpose(tf.gather(numbers, order))
        packing, running = by_step[by_step > 0] - 1, tf.reduce_sum(real, 0)

        def empty() -> tf.TensorArray:
            return tf.TensorArray(inputs.dtype, tf.size(running), infer_shape=False)

        projected = empty().split(in_few_shapes(self._biased, tf.gather(inputs, packing)), running)
        kernel = tf.convert_to_tensor(self.recurrent_kernel)

        def advance(step: tf.Tensor, state: State, outputs: tf.TensorArray) -> tuple[Any, ...]:
            gates = tf.reshape(projected.read(step), (-1, 4 * self.width))
            output, cell = state[0][: running[step]], state[1][: running[step]]
            state = gate(gates + tf.matmul(output, kernel), cell)
            return step + 1, state, outputs.write(step, state[0])

        rows = tf.TensorShape((None, self.width))
        *_, outputs = tf.while_loop(
            lambda step, *_: step < tf.size(running),
            advance,
            (0, self.start(tf.gather(first, order)), empty()),
            shape_invariants=(tf.TensorShape(()), (rows, rows), None),
        )
        packed = tf.reshape(outputs.concat(), (-1, self.width))
        return tf.gather(packed, tf.math.invert_permutation(packing))

    def compute_output_spec(self, first: Any, inputs: Any, tokens: Any) -> keras.KerasTensor:
        return keras.KerasTensor(inputs.shape, self.compute_dtype)

    def project(self, inputs: tf.Tensor) -> tf.Tensor:
        """[N, W] to [N, 4W]. It is linear, so parts of a sum may go through it apart."""
        return tf.matmul(inputs, self.read(self.kernel, inputs.dtype))

    def project_words(self, words: Words, ids: tf.Tensor) -> tf.Tensor:
        """`project` of embeddings. Looking frozen ones up saves a third of a step."""
        if not self.arithmetic.frozen:
            return self.project(words(ids))
        return tf.gather(self.once(lambda: self.project(words(tf.range(words.size)))), ids)

    def _biased(self, inputs: tf.Tensor) -> tf.Tensor:
        return self.dense(inputs, self.kernel, self.bias)


def gate(gates: tf.Tensor, cell: tf.Tensor) -> State:
    """Returns an LSTM's next state, from the inputs [N, 4W] of its four gates."""
    admit, forget, candidate, emit = tf.split(gates, 4, axis=1)
    cell = tf.sigmoid(forget) * cell + tf.sigmoid(admit) * tf.tanh(candidate)
    return tf.sigmoid(emit) * tf.tanh(cell), cell
