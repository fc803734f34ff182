"""The Transformer encoder that SigLIP's image and text towers share.

Shapes: B items, T tokens, Q queries, D width, H heads. Between layers the tokens of all items are
the rows of one matrix, [B*T, D], because oneDNN fuses bias and activation only into a plain matmul.
"""

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tfcap.layers import parts
from tfcap.layers.base import Layer
from tfcap.layers.packing import Evenly
from tfcap.vision.checkpoint import Checkpoint, constant
from tfcap.vision.network import Tensor


@dataclasses.dataclass(frozen=True)
class Wiring:
    """Applies one tower's pretrained layers, by their names in Hugging Face Transformers.

    Attributes:
        tower: `vision` or `text`, after any prefix that its tensors have.
        policy: The layers' dtype policy. None is Keras' global one.
    """

    checkpoint: Checkpoint
    tower: str
    policy: str | None = None

    def __getitem__(self, name: str) -> np.ndarray:
        return self.checkpoint[f"{self.tower}_model.{name}"]

    @property
    def heads(self) -> int:
        config = self.checkpoint.config.get(f"{self.tower.rpartition('.')[2]}_config", {})
        return config.get("num_attention_heads", 12)

    @property
    def blocks(self) -> list[str]:
        """The encoder's blocks, bottom to top."""
        names = (f"encoder.layers.{index}" for index in itertools.count())
        root, checkpoint = f"{self.tower}_model", self.checkpoint
        return list(itertools.takewhile(lambda n: f"{root}.{n}.mlp.fc1.bias" in checkpoint, names))

    def dense(
        self, x: Tensor, name: str, weight: np.ndarray, bias: np.ndarray, gelu: bool = False
    ) -> Tensor:
        return _Dense(weight, bias, gelu, name=name.replace(".", "_"), dtype=self.policy)(x)

    def linear(self, x: Tensor, name: str, gelu: bool = False) -> Tensor:
        return self.dense(x, name, self[f"{name}.weight"], self[f"{name}.bias"], gelu)

    def norm(self, x: Tensor, name: str) -> Tensor:
        scale, offset = self[f"{name}.weight"], self[f"{name}.bias"]
        return _Norm(scale, offset, name=name.replace(".", "_"), dtype=self.policy)(x)

    def feed_forward(self, x: Tensor, block: str, norm: str) -> Tensor:
        hidden = self.linear(self.norm(x, f"{block}.{norm}"), f"{block}.mlp.fc1", gelu=True)
        return layers.add([x, self.linear(hidden, f"{block}.mlp.fc2")], dtype=self.policy)

    def block(
        self,
        x: Tensor,
        block: str,
        attention: Callable[[Tensor, Tensor, Tensor], Tensor],
        wanted: Callable[[Tensor], Tensor] = lambda rows: rows,
    ) -> Tensor:
        """[B*T, D] to [B*Q, D]: the outputs for the rows that `wanted` picks."""
        y = self.norm(x, f"{block}.layer_norm1")
        sources = {"q": wanted(y), "k": y, "v": y}
        y = attention(*(self.linear(z, f"{block}.self_attn.{p}_proj") for p, z in sources.items()))
        y = self.linear(y, f"{block}.self_attn.out_proj")
        x = layers.add([wanted(x), y], dtype=self.policy)
        return self.feed_forward(x, block, "layer_norm2")


class Pretrained(Layer):
    """A layer whose weights start from given values."""

    def _weight(self, name: str, value: np.ndarray | tf.Tensor) -> keras.Variable:
        return self.add_weight(value.shape, constant(value), name=name)


class _Dense(Pretrained):
    """Keras' own Dense spells bias and GELU in ops that oneDNN does not fuse."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray, gelu: bool, **options: Any) -> None:
        """`weight` is PyTorch's, [outputs, inputs]."""
        super().__init__(**options)
        kernel = tf.transpose(weight)  # NumPy takes four times as long.
        self.kernel, self.bias = self._weight("kernel", kernel), self._weight("bias", bias)
        self.gelu = gelu

    def call(self, rows: Tensor) -> Tensor:
        return self.dense(rows, self.kernel, self.bias, "GeluApproximate" if self.gelu else None)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (shape[0], *self.bias.shape)


class _Norm(Pretrained):
    def __init__(self, scale: np.ndarray, offset: np.ndarray, **options: Any) -> None:
        super().__init__(**options)
        self.scale, self.offset = self._weight("scale", scale), self._weight("offset", offset)

    def call(self, rows: Tensor) -> Tensor:
        return parts.norm(rows, *(self.read(one, rows.dtype) for one in (self.scale, self.offset)))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape


def attend(
    layer: Layer,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    heads: int,
    tokens: int,
    bias: Tensor | None = None,
) -> Tensor:
    """Queries [B*Q, D] over keys and values [B*T, D], giving [B*Q, D]. `bias` is [1, 1, Q, T]."""
    layout = Evenly(tf.shape(keys)[0] // tokens)
    keys, values = (parts.by_head(layout.group(rows), heads) for rows in (keys, values))
    return layout.ungroup(parts.attend(layer.arithmetic, layout.group(queries), keys, values, bias))
