"""What every architecture offers the trainer and the search.

Shapes: B images, N captions, K beams, T steps, R real steps, D feature width, V tokens.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import keras
import msgspec
import tensorflow as tf

from tfcap.config import ModelConfig
from tfcap.layers.standardize import Standardize
from tfcap.models import summary
from tfcap.schema.backbones import feature_shapes
from tfcap.vision.checkpoint import Checkpoint

_STORED = ("config", "sizes")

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

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        keras.saving.register_keras_serializable(cls.__module__.partition(".")[0])(cls)

    def __new__(cls, *arguments: Any, **named: Any) -> Self:
        model = super().__new__(cls)
        given = dict(zip(_STORED, arguments, strict=False)) | named
        vars(model)["_arguments"] = msgspec.json.encode({key: given.get(key) for key in _STORED})
        return model

    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments. A graph rebuilt layer by layer would have no `step`."""
        return msgspec.json.decode(self._arguments)

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        checkpoint = [Checkpoint(cls.pretrained)] if cls.pretrained else []
        own = msgspec.convert(config["config"], ModelConfig)
        return cls(own, Sizes(*config["sizes"]), *checkpoint)

    def summary(self, print_fn: Callable[[str], None] = print, **options: Any) -> None:
        """Prints the parts that have weights. With any of Keras' options, it prints every op."""
        if options:
            super().summary(print_fn=print_fn, **options)
        else:
            print_fn(summary.table(self))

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
