"""Show and Tell (Vinyals et al. 2015), as in im2txt: the image is an LSTM's first input.

With `image_at_every_step`, the image's embedding is also added to each later input and output.
That departs from the paper. On a few thousand photos an LSTM is slow to learn to carry the image.
"""

import math

import keras
import tensorflow as tf
from keras import layers

from tfcap.config import ModelConfig
from tfcap.layers.lstm import PackedLSTM, State
from tfcap.layers.packing import Evenly
from tfcap.layers.standardize import Standardize
from tfcap.layers.steps import PerCaption, PerStep, Previous
from tfcap.layers.words import Words
from tfcap.models.base import Boost, CaptionModel, Sizes, Start, Tensors, graph_inputs


class ShowAndTell(CaptionModel):
    def __init__(self, config: ModelConfig, sizes: Sizes) -> None:
        width, scale = config.width, config.init_scale
        uniform = keras.initializers.RandomUniform(-scale, scale)
        project = layers.Dense(width, use_bias=False, kernel_initializer=uniform, name="image")
        words = Words(sizes.tokens, width, scale, name="words")
        lstm = PackedLSTM(width, scale, name="lstm")

        inputs, standardizers = graph_inputs(sizes.features, config.grid)
        tokens = inputs["tokens"]
        features = layers.Dropout(config.feature_dropout)(_one_vector(inputs, standardizers))
        embedding = project(features)
        image = PerCaption()(embedding, inputs["owners"])

        def with_image(steps: keras.KerasTensor) -> keras.KerasTensor:
            if config.image_at_every_step:
                steps = layers.add([steps, PerStep()(image, tokens)])
            return layers.Dropout(config.dropout)(steps)

        first = layers.Dropout(config.dropout)(image)
        hidden = lstm(first, with_image(words(Previous()(tokens))), tokens)
        logits = words(with_image(hidden), reverse=True)
        super().__init__(inputs, {"logits": logits, "embedding": embedding}, name="show_and_tell")

        self.standardizers = standardizers
        self._project, self._words, self._lstm = project, words, lstm
        self._every_step = config.image_at_every_step

    def start(self, inputs: Tensors, boost: Boost = tf.identity) -> Start:
        image = self._project(_one_vector(inputs, self.standardizers))
        context = (image, self._lstm.project(image)) if self._every_step else ()
        return Start(image, context, self._lstm.start(image))

    def step(
        self, ids: tf.Tensor, position: tf.Tensor, context: tuple[tf.Tensor, ...], state: State
    ) -> tuple[tf.Tensor, State]:
        def plus(beams: tf.Tensor, index: int) -> tf.Tensor:
            if not context:
                return beams
            layout = Evenly(tf.shape(context[index])[0])
            return layout.ungroup(layout.group(beams) + context[index][:, None])

        words = self._lstm.project_words(self._words, ids)
        state = self._lstm.step(plus(words, 1), state)
        return self._words(plus(state[0], 0), reverse=True), state


def _one_vector(features: Tensors, standardizers: dict[str, Standardize]) -> tf.Tensor:
    """Lays the pooled vector and any regions end to end."""
    parts = [
        keras.ops.reshape(layer(features[name]), (-1, math.prod(layer.mean.shape)))
        for name, layer in sorted(standardizers.items())
    ]
    return keras.ops.concatenate(parts, axis=1)
