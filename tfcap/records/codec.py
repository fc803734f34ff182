"""One image as a `tf.train.Example`.

| Feature | Type | Holds |
|---|---|---|
| `annotations` | bytes | The `Example` as JSON, without its path |
| `content` | int64 | A hash of the image file, else of the regions or the text that stand for it |
| `words` | int64 | The length of its longest caption, for bucketing |
| `pooled` | bytes | [D], little-endian float32 |
| `grid` | bytes | [G*G, D], little-endian float16 |
| `image` | bytes | The file as it was, in place of `pooled` and `grid` |
| `preview` | bytes | A small JPEG, on the first few validation images |
"""

import hashlib
from collections.abc import Mapping

import msgspec
import numpy as np
import tensorflow as tf

from tfcap.records.manifest import Manifest
from tfcap.schema.backbones import feature_shapes
from tfcap.schema.example import Example

_STORED_AS = {"pooled": "<f4", "grid": "<f2"}
_BYTES = tf.io.FixedLenFeature((), tf.string)
_INTEGER = tf.io.FixedLenFeature((), tf.int64)

_decoder = msgspec.json.Decoder(Example)


def content_hash(data: bytes) -> int:
    """Identifies an image file by 63 bits of its SHA-256."""
    return int.from_bytes(hashlib.sha256(data).digest()[:8]) >> 1


def annotations_of(example: Example) -> bytes:
    return msgspec.json.encode(msgspec.structs.replace(example, image=None))


def example_of(annotations: bytes) -> Example:
    return _decoder.decode(annotations)


def pack(features: Mapping[str, np.ndarray]) -> dict[str, bytes]:
    """Returns one image's features as they are stored."""
    return {name: value.astype(_STORED_AS[name]).tobytes() for name, value in features.items()}


def serialize(example: Example, content: int, payload: Mapping[str, bytes]) -> bytes:
    """Returns the record. `payload` has the packed features or the image, and any preview."""
    record = tf.train.Example()
    feature = record.features.feature
    for name, value in {"annotations": annotations_of(example), **payload}.items():
        feature[name].bytes_list.value.append(value)
    feature["content"].int64_list.value.append(content)
    words = max((len(caption.split()) for caption in example.captions), default=0)
    feature["words"].int64_list.value.append(words)
    return record.SerializeToString(deterministic=True)


def stored_features(record: bytes) -> tuple[int, dict[str, bytes]]:
    """Returns a record's content hash and its packed features."""
    feature = tf.train.Example.FromString(record).features.feature
    packed = {name: feature[name].bytes_list.value[0] for name in _STORED_AS if name in feature}
    return feature["content"].int64_list.value[0], packed


def parse_keys(records: tf.Tensor) -> dict[str, tf.Tensor]:
    """Returns what records are sorted and counted by: `annotations`, `content` and `words`."""
    spec = {"annotations": _BYTES, "content": _INTEGER, "words": _INTEGER}
    return tf.io.parse_example(records, spec)


def parse(records: tf.Tensor, manifest: Manifest, grid: bool = False) -> dict[str, tf.Tensor]:
    """Returns a batch's `annotations` and `preview`, and its `image` or its float32 features."""
    spec = {"annotations": _BYTES, "preview": tf.io.FixedLenFeature((), tf.string, "")}
    if manifest.features is None:
        return tf.io.parse_example(records, spec | {"image": _BYTES})
    shapes = feature_shapes(manifest.features.width, manifest.features.grid * grid)
    batch = tf.io.parse_example(records, spec | dict.fromkeys(shapes, _BYTES))
    for name, shape in shapes.items():
        values = tf.io.decode_raw(batch[name], tf.as_dtype(np.dtype(_STORED_AS[name])))
        batch[name] = tf.reshape(tf.cast(values, tf.float32), (-1, *shape))
    return batch
