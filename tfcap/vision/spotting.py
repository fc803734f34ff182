"""Finding brands in a scene: in windows of the photo, and of the crops that those propose.

Shapes: B images, C crops, V = 1 + C views, W windows of a view, M brands kept, D width.
"""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.schema.outputs import FoundBrand
from tfcap.schema.results import doubt_about
from tfcap.storage.files import PathLike
from tfcap.text.brands import Brand
from tfcap.vision import pixels, regions
from tfcap.vision.backbone import Backbone
from tfcap.vision.brand_examples import read_brand_examples
from tfcap.vision.brand_spotter import BrandSpotter
from tfcap.vision.photo import Photo
from tfcap.vision.regions import CROPS, ZOOM

type Tensors = dict[str, tf.Tensor]

# A finding with a lower confidence needs review.
SURE = 0.85
MOST_BRANDS = 8
# The leading brand gets into the caption from this margin in the whole picture, and others from 0.
_PROMINENT = -3.0


class Sighting(NamedTuple):
    """One photo's brands, the most prominent first, and those that its caption should name."""

    brands: tuple[FoundBrand, ...]
    prominent: tuple[str, ...]
    doubts: tuple[str, ...]


class Spotting:
    """A spotter with its backbone. A SavedModel must track the `pooler` of windows."""

    def __init__(self, backbone: Backbone, spotter: BrandSpotter) -> None:
        self.spotter, self.brands, self._backbone = spotter, spotter.brands, backbone
        self.detail_size = ZOOM * backbone.size
        self._windows = regions.Windows(backbone.grid)
        self.pooler = backbone.pooler(self._windows.masks)
        traced = functools.partial(tf.function, autograph=False)
        patches = tf.TensorSpec((None, backbone.grid**2, backbone.width))
        views = tf.TensorSpec((None, None, len(self._windows.masks), backbone.width))
        self._pooled = traced(lambda own: tf.math.l2_normalize(self.pooler(own), 2), [patches])
        self._judged = traced(self._judge, [views, tf.TensorSpec((None, None, 3))])

    def __call__(self, patches: tf.Tensor, details: tf.Tensor | None) -> Tensors:
        """Looks closer if it has `details` [B, 3S, 3S, 3].

        Returns `brands` [B, M] with "" last, their `confidences`, whether each is `prominent`, and
        their `boxes` [B, M, 4].
        """
        whole = self._pooled(patches)
        views, frames = whole[:, None], tf.tile([[[0.0, 0.0, 1.0]]], (tf.shape(whole)[0], 1, 1))
        if details is not None:
            promise = self.spotter.promise(whole[:, self._windows.coarse :])
            corners = self._windows.proposed(promise)
            encoded = self._backbone.encoder(self._backbone.grid)(regions.cut(details, corners))
            closer = tf.reshape(self._pooled(encoded["grid"]), (-1, CROPS, *whole.shape[1:]))
            views = tf.concat([views, closer], 1)
            crops = tf.pad(corners, [[0, 0], [0, 0], [0, 1]], constant_values=1 / ZOOM)
            frames = tf.concat([frames, crops], 1)
        return self._judged(views, frames)

    def find(self, photos: Sequence[Photo], patches: tf.Tensor, closer: bool) -> list[Sighting]:
        details = [pixels.squared(one.detail, self.detail_size) for one in photos if closer]
        found = self(patches, tf.constant(np.stack(details)) if closer else None)
        rows = zip(*(one.numpy() for one in found.values()), strict=True)
        return [_sighting(dict(zip(found, row, strict=True))) for row in rows]

    def _judge(self, views: tf.Tensor, frames: tf.Tensor) -> Tensors:
        """`views` are [B, V, W, D], and `frames` [B, V, 3] their left, top and side."""
        coarse, count = self._windows.coarse, tf.shape(views)[1]
        windows = tf.reshape(views[:, :, :coarse], (-1, count * coarse, views.shape[3]))
        evidence = self.spotter.weigh(windows, tf.tile(self._windows.large, [count]))
        order, chances = (one[:, :MOST_BRANDS] for one in evidence.ranked())
        margins = tf.gather(evidence.margins, order, axis=2, batch_dims=1)
        by_view = tf.reduce_max(tf.reshape(margins, (-1, count, coarse, tf.shape(order)[1])), 2)

        heat = tf.einsum("bvwd,bmd->bmvw", views[:, :, coarse:], self.spotter.marks(order))
        corners, sides = frames[:, None, :, :2], frames[:, None, :, 2:]
        boxes = self._windows.box(heat) * sides + tf.pad(corners, [[0, 0]] * 3 + [[0, 2]])
        # A crop places a brand more exactly, unless the brand is larger than the crop.
        fills = tf.reduce_max(boxes[:, :, 0, 2:], 2) > 1 / ZOOM
        bonus = tf.where(by_view > 0, 1e3, 0.0) * tf.where(
            (tf.range(count) == 0)[:, None] == fills[:, None], 2.0, 1.0
        )
        boxes = tf.gather(boxes, tf.argmax(by_view + bonus, 1), batch_dims=2)

        found = chances > 0
        strengths = tf.gather(evidence.strengths[:, 0], order, batch_dims=1)
        leading = (tf.range(tf.shape(order)[1]) == 0) & (strengths > _PROMINENT)
        return {
            "brands": tf.where(found, tf.gather(self.spotter.names, order), ""),
            "confidences": chances,
            "prominent": found & (leading | (margins[:, 0] > 0) & (chances >= SURE)),
            "boxes": tf.where(found[..., None], boxes, 0.0),
        }


def _sighting(row: Mapping[str, Any]) -> Sighting:
    entries = zip(row["brands"], row["confidences"].tolist(), row["boxes"].tolist(), strict=True)
    brands = tuple(
        FoundBrand(name.decode(), chance, (round(x, 3), round(y, 3), round(w, 3), round(h, 3)))
        for name, chance, (x, y, w, h) in entries
        if name
    )
    prominent = (one.name for one, own in zip(brands, row["prominent"], strict=False) if own)
    doubts = (doubt_about(one.name) for one in brands if one.confidence < SURE)
    return Sighting(brands, tuple(prominent), tuple(doubts))


def spotting_for(
    backbone: Backbone | None, brands: Sequence[Brand], examples: PathLike | None
) -> Spotting | None:
    """Takes a list, example photos, or both. Returns None where there is nothing to look for."""
    if not (brands or examples):
        return None
    if not backbone or backbone.id.name != "siglip" or backbone.tuned:
        raise TfcapError(
            "Only a model on SigLIP's own weights, such as the starter, finds brands without "
            "training. Leave out the brands, or the model."
        )
    taught = read_brand_examples(Path(examples), backbone) if examples else None
    return Spotting(backbone, BrandSpotter.pretrained(brands, backbone.id.weights, taught))
