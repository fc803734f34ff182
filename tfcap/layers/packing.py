"""Moving between the real steps of a batch, as rows, and the padded groups that attention needs.

Shapes: R rows, G groups, Q places in a group, W width.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

ROW_MULTIPLE = 64


class Packing(NamedTuple):
    """Which row stands at which place. An index one past the end stands for zeros.

    Attributes:
        rows: [G, Q].
        places: [R], into the G*Q places. A filler row has none.
    """

    rows: tf.Tensor
    places: tf.Tensor

    @classmethod
    def of(cls, group: tf.Tensor, groups: tf.Tensor, total: tf.Tensor) -> Packing:
        """Puts the first rows in their `group`, in order. The rest of the `total` are filler."""
        members = tf.one_hot(group, groups, 1, 0)
        offsets = tf.reduce_sum(members * tf.cumsum(members, exclusive=True), 1)
        size = rounded_up(tf.maximum(tf.reduce_max(offsets), 0) + 1, 4)
        places, real = group * size + offsets, tf.size(group)
        rows = tf.tensor_scatter_nd_update(
            tf.fill([groups * size], total), places[:, None], tf.range(real)
        )
        filler = tf.fill([total - real], groups * size)
        return cls(tf.reshape(rows, (groups, size)), tf.concat([places, filler], 0))

    def group(self, rows: tf.Tensor) -> tf.Tensor:
        """[R, W] to [G, Q, W]."""
        padded = _move(rows, tf.reshape(self.rows, [-1]), self.places)
        return tf.reshape(padded, (*tf.unstack(tf.shape(self.rows)), rows.shape[1]))

    def ungroup(self, padded: tf.Tensor) -> tf.Tensor:
        """[G, Q, W] to [R, W]."""
        flat = tf.reshape(padded, (-1, padded.shape[2]))
        return _move(flat, self.places, tf.reshape(self.rows, [-1]))


class Evenly(NamedTuple):
    """Like `Packing`, for rows that fill their groups in order, as an image's beams do."""

    groups: tf.Tensor

    def group(self, rows: tf.Tensor) -> tf.Tensor:
        size = tf.shape(rows)[0] // tf.maximum(self.groups, 1)
        return tf.reshape(rows, (self.groups, size, rows.shape[1]))

    def ungroup(self, padded: tf.Tensor) -> tf.Tensor:
        return tf.reshape(padded, (-1, padded.shape[2]))


class Shared(NamedTuple):
    """A decoder's state of which an image's beams share a part."""

    by_image: Any
    by_beam: Any


def take_rows(state: Any, beams: tf.Tensor, images: tf.Tensor | None = None) -> Any:
    """Returns those rows of a nest. Without `images`, all stay."""
    if not isinstance(state, Shared):
        return tf.nest.map_structure(lambda part: tf.gather(part, beams), state)
    by_image = state.by_image if images is None else take_rows(state.by_image, images)
    return Shared(by_image, take_rows(state.by_beam, beams))


def rounded_up(length: tf.Tensor, multiple: int) -> tf.Tensor:
    """oneDNN compiles and keeps a kernel for each shape, so few shapes save time and memory."""
    return -(-length // multiple) * multiple


def in_few_shapes(function: Callable[[tf.Tensor], tf.Tensor], rows: tf.Tensor) -> tf.Tensor:
    """Applies a product to a batch's real steps [R, W], of which each batch has another number."""
    count = tf.shape(rows)[0]
    return function(tf.pad(rows, [[0, rounded_up(count, ROW_MULTIPLE) - count], [0, 0]]))[:count]


def _move(rows: tf.Tensor, forward: tf.Tensor, backward: tf.Tensor) -> tf.Tensor:
    # No row is taken twice, so the gradient is a gather too, and far quicker than a scatter.
    def take(values: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
        zeros = tf.zeros((1, rows.shape[1]), rows.dtype)
        return tf.gather(tf.concat([values, zeros], 0), indices)

    @tf.custom_gradient
    def move(values: tf.Tensor) -> tuple[tf.Tensor, object]:
        return take(values, forward), lambda gradient: take(gradient, backward)

    return move(rows)
