"""From records to batches of tensors.

Shapes: B images, C labels, D feature width, G the side of the grid, S that of an image.

| Tensor | Shape | Holds |
|---|---|---|
| `annotations`, `preview` | [B] | As they are stored |
| `object_labels` | [B, C] | Most confident first, padded with empty text |
| `entity_labels` | [B, C] | Likewise, as `TYPE:Name` |
| `pooled`, `grid` | [B, D], [B, G*G, D] | Cached features |
| `pixels` | [B, S, S, 3] | In their place, where the records hold images |
| `text` | [B, D] | `pooled` again, where it is the embedding of a text |
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfcap.config import MAX_LABELS
from tfcap.photos import images
from tfcap.records import codec, dataset
from tfcap.records.manifest import Manifest, Records
from tfcap.schema.backbones import BATCH_SIZE
from tfcap.schema.example import Example, Split
from tfcap.vision import pixels

_FEATURE_BATCH = 128
# The longest captions of the images in one bucket differ by at most this factor.
_BUCKET_GROWTH = 1.3


class Fields(NamedTuple):
    """Whether to parse the grid, and the side to which stored images are resized."""

    grid: bool
    size: int


def in_order(records: Records, split: Split, fields: Fields, limit: int = -1) -> tf.data.Dataset:
    """Returns batches of the split's first `limit` images, or all."""
    size = _FEATURE_BATCH if records.manifest.features else BATCH_SIZE
    batches = dataset.serialized(records, split).take(limit).batch(size)
    return batches.map(lambda batch: parse(batch, records.manifest, fields)).prefetch(1)


def by_length(stored: tf.data.Dataset, size: int) -> tf.data.Dataset:
    """Batches records whose longest captions are about equally long, which saves padding."""

    def bucket(record: tf.Tensor) -> tf.Tensor:
        words = tf.clip_by_value(tf.cast(codec.parse_keys(record)["words"], tf.float32), 8, 40)
        return tf.cast(tf.math.log(words) / math.log(_BUCKET_GROWTH), tf.int64)

    return stored.group_by_window(bucket, lambda _, window: window.batch(size), size)


def parse(records: tf.Tensor, manifest: Manifest, fields: Fields) -> dict[str, tf.Tensor]:
    batch = codec.parse(records, manifest, fields.grid)

    def read_labels(annotations: np.ndarray) -> list[np.ndarray]:
        return list(labels_of(list(map(codec.example_of, annotations))).values())

    texts = tf.numpy_function(read_labels, [batch["annotations"]], [tf.string] * 2, stateful=False)
    for name, text in zip(("object_labels", "entity_labels"), texts, strict=True):
        batch[name] = tf.ensure_shape(text, (None, None))
    if manifest.store == "text":
        batch["text"] = batch["pooled"]
    if "image" in batch:
        batch["pixels"] = _decoded(batch.pop("image"), fields.size)
    return batch


def labels_of(examples: Sequence[Example]) -> dict[str, np.ndarray]:
    """Returns the examples' `object_labels` and `entity_labels`."""
    return {
        "object_labels": padded([one.objects[:MAX_LABELS] for one in examples]),
        "entity_labels": padded([one.entities[:MAX_LABELS] for one in examples]),
    }


def padded(rows: Sequence[Sequence[object]]) -> np.ndarray:
    """Returns UTF-8 [B, C]."""
    width = max(1, *map(len, rows))
    texts = [[*map(str, row), *[""] * (width - len(row))] for row in rows]
    return np.array([[text.encode(errors="replace") for text in row] for row in texts], object)


def _decoded(files: tf.Tensor, size: int) -> tf.Tensor:
    def decode(data: bytes) -> np.ndarray:
        return images.decode(data, pixels.DECODE_MARGIN * size)

    def load(data: tf.Tensor) -> tf.Tensor:
        image = tf.numpy_function(decode, [data], tf.uint8, stateful=False)
        return pixels.resize(tf.ensure_shape(image, (None, None, 3)), size)

    return tf.map_fn(load, files, fn_output_signature=tf.TensorSpec((size, size, 3), tf.uint8))
