"""What every architecture offers the trainer and the search.

Shapes: B images, N captions, K beams, T steps, R real steps, D feature width, V tokens.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import keras
import tensorflow as tf

from tfcap.layers.standardize import Standardize
from tfcap.schema.backbones import feature_shapes

Tensors = dict[str, tf.Tensor]
# From the predicted coverage scores [B, 2] to those that the captions are to have.
Boost = Callable[[tf.Tensor], tf.Tensor]


class Sizes(NamedTuple):
    """What the data decides: the vocabulary's length, the feature width and the entity types."""

    tokens: int
    features: int
    types: int = 0


class Start(NamedTuple):
    """What a model makes of its inputs. Every tensor has one row per image.

    Attributes:
        embedding: As in the graph, [B, W].
        context: What an image's beams share.
        state: What each beam has of its own.
        coverage: With coverage control, the scores that its captions are to have, [B, 2].
    """

    embedding: tf.Tensor
    context: Any
    state: Any
    coverage: tf.Tensor | None = None


class CaptionModel(keras.Model):
    """A functional graph for teacher forcing, whose layers also decode a step at a time.

    The graph takes the features and any labels, `tokens` [N, T] and `owners` [N], each caption's
    image. It returns `logits` [R, V], which predict the real tokens in row order, and `embedding`
    [B, W], which the brand and rating heads read. A weight's name and leading entries keep their
    meaning when the vocabulary grows.

    Attributes:
        pretrained: The folder or Hugging Face name of any weights that it brings. Its constructor
            then gets their `Checkpoint` after the config and the sizes.
    """

    pretrained: ClassVar[str] = ""
    standardizers: dict[str, Standardize]
    coverage_standardizer: Standardize | None = None

    @property
    def detached_weights(self) -> list[keras.Variable]:
        """The weights that learn from the rest of the model, and must not affect how it learns."""
        return []

    @property
    def pretrained_weights(self) -> list[keras.Variable]:
        """The weights that stay as its checkpoint has them, and that a run does not copy."""
        return []

    def start(self, inputs: Tensors, boost: Boost = tf.identity) -> Start:
        """Encodes the images and their labels, once for all steps."""
        raise NotImplementedError

    def step(
        self, ids: tf.Tensor, position: tf.Tensor, context: Any, state: Any
    ) -> tuple[tf.Tensor, Any]:
        """Reads ids [B*K] at `position`, and returns logits [B*K, V] and the next state."""
        raise NotImplementedError


def graph_inputs(
    feature_width: int, grid: int
) -> tuple[dict[str, keras.KerasTensor], dict[str, Standardize]]:
    """Returns the graph's inputs, and for each kind of feature the layer that it goes through."""
    shapes = feature_shapes(feature_width, grid)
    inputs = {name: keras.Input(shape, name=name) for name, shape in shapes.items()}
    inputs["tokens"] = keras.Input((None,), dtype="int32", name="tokens")
    inputs["owners"] = keras.Input((), dtype="int32", name="owners")
    names = {"pooled": "standardize", "grid": "standardize_grid"}
    return inputs, {name: Standardize(shape, name=names[name]) for name, shape in shapes.items()}
