"""Windows on SigLIP's grid of patches: where to look closer, and where a brand is.

SigLIP's head pools all patches into one vector. Given only a window's patches, it describes that
part of the picture, for a small share of the cost of reading a crop.

Shapes: B images, C crops of each, T patches, F fine windows, S the side that the backbone reads.
"""

import numpy as np
import tensorflow as tf

# A crop takes a third of each side. Two cover 91% of small logos, and three only 92%.
ZOOM, CROPS = 3, 2
# The sides and strides of windows, as shares of the grid's side. The whole picture comes first.
_LARGE, _SMALL = ((1, 1), (8 / 14, 3 / 14)), ((4 / 14, 2 / 14),)
# A later crop's centre lies outside the earlier one, or this near its edge.
_OVERLAP = 0.02
# The windows that mark a brand are within this share of the way from the best one to the mean.
_NEAR_PEAK, _REACH = 0.25, 6


class Windows:
    """The windows on a grid with so many patches a side.

    Attributes:
        masks: [any, T]: the `coarse` windows, by which brands are found, and then the fine ones.
        large: [coarse]: which of them show enough to be compared with an example photo.
    """

    def __init__(self, side: int) -> None:
        def cells(shares: tuple[tuple[float, float], ...]) -> list[tuple[int, int, int]]:
            sizes = ([max(1, round(one * side)) for one in pair] for pair in shares)
            starts = ((size, range(0, side - size + 1, step)) for size, step in sizes)
            return [(x, y, size) for size, own in starts for y in own for x in own]

        large, small, fine = map(cells, (_LARGE, _SMALL, ((2 / 14, 1 / 14),)))
        masks = np.zeros((len(large + small + fine), side, side), bool)
        for mask, (x, y, size) in zip(masks, large + small + fine, strict=True):
            mask[y : y + size, x : x + size] = True
        self.masks, self.coarse = masks.reshape(len(masks), -1), len(large + small)
        self.large = np.arange(self.coarse) < len(large)
        self._centres = np.array([(x + n / 2, y + n / 2) for x, y, n in fine], np.float32) / side
        self._blur = 0.5 / side
        apart = np.abs(self._centres[:, None] - self._centres).max(2)
        self._touching = np.float32(apart < 2.5 / 14)

    def proposed(self, promise: tf.Tensor) -> tf.Tensor:
        """From the fine windows' `promise` [B, F] to the crops' left and top, [B, C, 2]."""
        corners, half = [], 0.5 / ZOOM
        for _ in range(CROPS):
            centre = tf.clip_by_value(
                tf.gather(self._centres, tf.argmax(promise, 1)), half, 1 - half
            )
            corners.append(centre - half)
            inside = tf.reduce_all(tf.abs(self._centres - centre[:, None]) < half - _OVERLAP, 2)
            promise = tf.where(inside, -np.inf, promise)
        return tf.stack(corners, 1)

    def box(self, heat: tf.Tensor) -> tf.Tensor:
        """From fine windows' scores [..., F] to left, top, width and height [..., 4]."""
        peak, mean = (one(heat, -1, True) for one in (tf.reduce_max, tf.reduce_mean))
        weights = tf.nn.relu(heat - peak + _NEAR_PEAK * (peak - mean))
        # Only what touches the peak counts, so that a second logo does not stretch the box.
        reached = tf.cast(heat == peak, tf.float32)
        for _ in range(_REACH):
            reached = tf.sign(tf.tensordot(reached, self._touching, 1) * weights)
        weights = weights * reached + 1e-9
        weights = (weights / tf.reduce_sum(weights, -1, True))[..., None]
        centre = tf.reduce_sum(weights * self._centres, -2)
        variance = tf.reduce_sum(weights * tf.square(self._centres - centre[..., None, :]), -2)
        half = tf.sqrt(3 * variance + self._blur**2)  # That of an even spread.
        low, high = (tf.clip_by_value(centre + sign * half, 0, 1) for sign in (-1, 1))
        return tf.concat([low, high - low], -1)


def cut(details: tf.Tensor, corners: tf.Tensor) -> tf.Tensor:
    """From [B, 3S, 3S, 3] and `corners` [B, C, 2] to crops [B*C, S, S, 3]."""
    size = details.shape[1] // ZOOM
    places = tf.cast(tf.round(tf.reshape(corners, (-1, 2)) * ZOOM * size), tf.int32)

    def crop(at: tf.Tensor) -> tf.Tensor:
        return tf.slice(
            details, (at // CROPS, places[at, 1], places[at, 0], 0), (1, size, size, 3)
        )[0]

    shape = tf.TensorSpec((size, size, 3), details.dtype)
    return tf.map_fn(crop, tf.range(tf.shape(places)[0]), fn_output_signature=shape)
