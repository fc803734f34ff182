"""SmolVLM (Marafioti et al. 2025): a Llama that reads an image's tokens within its prompt.

Shapes: B images, I tokens of an image, S tokens of a prompt, K beams, P tokens so far, W width.
"""

from typing import Any, Self

import keras
import tensorflow as tf

from tfcap.layers.packing import Evenly, Shared
from tfcap.layers.parts import Part
from tfcap.models.base import Start
from tfcap.models.llama import Llama, Table
from tfcap.vision.checkpoint import Checkpoint


class _Prompt(Part):
    """Embeds ids [B, S], with an image's tokens [B, I, W] in place of its placeholders."""

    def __init__(self, words: Table, placeholder: int) -> None:
        super().__init__("prompt")
        self.words, self._placeholder = words, placeholder

    def call(self, ids: tf.Tensor, image: tf.Tensor) -> tf.Tensor:
        held = ids == self._placeholder
        places = tf.maximum(tf.cumsum(tf.cast(held, tf.int32), 1) - 1, 0)
        return tf.where(held[..., None], tf.gather(image, places, batch_dims=1), self.words.at(ids))

    def compute_output_spec(self, ids: Any, image: Any) -> Any:
        return keras.KerasTensor((*ids.shape, image.shape[2]))


@keras.saving.register_keras_serializable("tfcap")
class SmolVlm(keras.Model):
    """A functional graph from `image` [B, I, W], and `ids` and `real` [B, S], to logits [B, S, V].

    The image's tokens are the grid of the `smolvlm` backbone. The same layers serve the search.
    """

    def __init__(self, checkpoint: Checkpoint, dtype: str = "float32") -> None:
        llama = Llama(checkpoint, dtype)
        prompt = _Prompt(llama.words, checkpoint.config["image_token_id"])
        inputs = {
            "image": keras.Input((None, llama.words.values.shape[1]), name="image"),
            "ids": keras.Input((None,), dtype="int32", name="ids"),
            "real": keras.Input((None,), dtype="bool", name="real"),
        }
        logits = llama(prompt(inputs["ids"], inputs["image"]), inputs["real"])
        super().__init__(inputs, logits, name="smolvlm")
        self.llama, self.prompt, self._arguments = llama, prompt, (checkpoint.source, dtype)

    def get_config(self) -> dict[str, Any]:
        return dict(zip(("source", "dtype"), self._arguments, strict=True))

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        return cls(Checkpoint(config["source"]), config["dtype"])

    def start(self, image: tf.Tensor, ids: tf.Tensor, real: tf.Tensor) -> Start:
        """A prompt's last token must be real."""
        state = Shared(self.llama.empty(tf.shape(ids)[0]), tf.zeros((tf.shape(ids)[0], 0), tf.bool))
        return Start(tf.reduce_mean(image, 1), (self.prompt(ids, image), real), state)

    def step(
        self, ids: tf.Tensor, position: tf.Tensor, context: Any, past: Shared
    ) -> tuple[tf.Tensor, Shared]:
        """The first step reads the prompt in place of `ids`, so the graph holds each kernel once.

        As in `transformer.Decoder`, an image's beams share one cache, and each has a mask of it.
        """
        prompt, real = context
        by_image = Evenly(tf.shape(real)[0])
        beams = tf.size(ids) // tf.maximum(by_image.groups, 1)

        def later() -> tuple[tf.Tensor, ...]:
            before = tf.math.count_nonzero(real, 1, True, tf.int32) + position - 1
            own = tf.one_hot(tf.range(tf.size(ids)) % beams, beams, True, False)
            seen = tf.concat([past.by_beam, own], 1)
            seen = tf.reshape(seen, (by_image.groups, beams, tf.shape(seen)[1]))
            return by_image.group(self.llama.words.at(ids)), tf.tile(before, (1, beams)), seen

        vectors, positions, seen = tf.cond(
            position == 0, lambda: (prompt, *self.llama.in_order(real)), later
        )
        outputs, caches = self.llama.advance(vectors, positions, seen, past.by_image)
        # Every beam goes on from the prompt's last token, and later from its own.
        places = tf.where(position == 0, tf.shape(real)[1] - 1, tf.range(beams))
        outputs, seen = (tf.gather(one, places, axis=1) for one in (outputs, seen))
        ancestry = tf.reshape(seen, (tf.size(ids), tf.shape(seen)[2]))
        return self.llama.logits(outputs), Shared(caches, ancestry)
