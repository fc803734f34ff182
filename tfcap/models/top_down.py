"""The top-down attention LSTM of Anderson et al. 2018, over a grid or a user's region features.

Shapes: B images, N captions, K beams, S regions, T steps, R real steps, W width.
"""

from typing import Any, NamedTuple

import keras
import tensorflow as tf
from keras import layers

from tfcap.config import ModelConfig
from tfcap.layers.coverage import MeanPool
from tfcap.layers.lstm import gate
from tfcap.layers.packing import Evenly
from tfcap.layers.parts import MASKED, Linear, Part
from tfcap.layers.sources import ImageTokens, real_regions
from tfcap.layers.steps import Previous, real_steps
from tfcap.layers.words import Words
from tfcap.models.base import Boost, CaptionModel, Sizes, Start, Tensors, graph_inputs

State = list[tf.Tensor]  # The output and cell of the attention LSTM, then of the language LSTM.


class Regions(NamedTuple):
    values: tf.Tensor  # [B, S, W]
    keys: tf.Tensor  # [B, S, W/2]
    real: tf.Tensor  # [B, S]
    mean: tf.Tensor  # [B, W]


class _TwoLSTMs(Part):
    def __init__(self, width: int, name: str) -> None:
        super().__init__(name)
        self._width = width
        self.attention_lstm = Linear(4 * width, 4 * width, f"{name}_attention")
        self.language_lstm = Linear(3 * width, 4 * width, f"{name}_language")
        self.keys = Linear(width, width // 2, f"{name}_keys")
        self.query = Linear(width, width // 2, f"{name}_query")
        self.judge = self.add_weight((width // 2,), "glorot_uniform", name="judge")

    def start(self, values: tf.Tensor, real: tf.Tensor, mean: tf.Tensor) -> tuple[Regions, State]:
        layout, mean = Evenly(tf.shape(values)[0]), tf.cast(mean, values.dtype)
        keys = layout.group(self.keys(layout.ungroup(values)))
        return Regions(values, keys, real, mean), [tf.zeros_like(mean)] * 4

    def step(self, words: tf.Tensor, regions: Regions, state: State) -> State:
        """The paper's Eq. 2 to 6, for words [B*K, W]."""
        layout = Evenly(tf.shape(regions.mean)[0])
        mean = layout.ungroup(tf.zeros_like(layout.group(words)) + regions.mean[:, None])
        top = gate(self.attention_lstm(tf.concat([state[2], mean, words, state[0]], 1)), state[1])
        both = tf.tanh(layout.group(self.query(top[0]))[:, :, None] + regions.keys[:, None])
        scores = tf.reduce_sum(both * tf.cast(self.judge, both.dtype), 3)
        weights = tf.nn.softmax(tf.where(regions.real[:, None], scores, MASKED))
        seen = layout.ungroup(tf.matmul(weights, regions.values))
        return [*top, *gate(self.language_lstm(tf.concat([seen, top[0], state[2]], 1)), state[3])]

    def call(
        self, words: tf.Tensor, tokens: tf.Tensor, owners: tf.Tensor, image: list[tf.Tensor]
    ) -> tf.Tensor:
        """From the word before each real step, [R, W], to the language LSTM's output there."""
        regions, state = tf.nest.map_structure(lambda x: tf.gather(x, owners), self.start(*image))
        places = tf.reverse(real_steps(tokens), [1])
        shape = (*reversed(tf.unstack(tf.shape(tokens, tf.int64))), self._width)
        by_step = tf.ensure_shape(tf.scatter_nd(places, words, shape), (None, None, self._width))
        states = tf.scan(lambda state, words: self.step(words, regions, state), by_step, state)
        return tf.gather_nd(states[2], places)

    def compute_output_spec(self, words: Any, *_: Any) -> Any:
        return keras.KerasTensor(words.shape, words.dtype)


class TopDown(CaptionModel):
    def __init__(self, config: ModelConfig, sizes: Sizes) -> None:
        inputs, standardizers = graph_inputs(sizes.features, config.grid)
        source, pool = ImageTokens(config, sizes.features, "image"), MeanPool("pool")
        words = Words(sizes.tokens, config.width, config.init_scale, name="words")
        lstms = _TwoLSTMs(config.width, "lstms")

        def look(inputs: Tensors) -> list[tf.Tensor]:
            features = {name: layer(inputs[name]) for name, layer in standardizers.items()}
            values, real = source(features, {"grid": real_regions(inputs["grid"])})
            return [values, real, pool(values, real)]

        image, tokens = look(inputs), inputs["tokens"]
        before = layers.Dropout(config.dropout)(words(Previous()(tokens)))
        hidden = lstms(before, tokens, inputs["owners"], image)
        logits = words(layers.Dropout(config.dropout)(hidden), reverse=True)
        super().__init__(inputs, {"logits": logits, "embedding": image[2]}, name="top_down")
        self.standardizers = standardizers
        self._look, self._words, self._lstms = look, words, lstms

    def start(self, inputs: Tensors, boost: Boost = tf.identity) -> Start:
        image = self._look(inputs)
        return Start(image[2], *self._lstms.start(*image))

    def step(
        self, ids: tf.Tensor, position: tf.Tensor, context: Regions, state: State
    ) -> tuple[tf.Tensor, State]:
        state = self._lstms.step(self._words(ids), context, state)
        return self._words(state[2], reverse=True), state
