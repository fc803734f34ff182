"""Encoding planned images, and writing them to record files."""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import msgspec
import numpy as np
import tensorflow as tf
from PIL import Image

from tfcap.photos.images import UnreadableImageError
from tfcap.preparation.plan import Item
from tfcap.records import codec
from tfcap.records.feature_cache import FeatureCache
from tfcap.records.manifest import Features
from tfcap.schema.backbones import BATCH_SIZE, feature_shapes
from tfcap.schema.example import Split
from tfcap.storage import files
from tfcap.vision import pixels
from tfcap.vision.backbone import Backbone

PREVIEWS = 8
_PREVIEW_SIZE = 224

Payload = dict[str, bytes]
Encoded = tuple[Item, Payload | UnreadableImageError]
# Gives the files that hold features already, for an encoder's tag.
Earlier = Callable[[str], list[files.Location]]


class Encoder(Protocol):
    """Turns planned examples into what their records hold.

    Attributes:
        tag: Stands in each file's name, so that only features of the same kind are reused.
        previews: How many validation images keep a small copy.
    """

    tag: str
    previews: int

    @property
    def features(self) -> Features | None: ...

    def __call__(self, items: Sequence[Item]) -> Iterator[Encoded]: ...


class ImageEncoder:
    """Stores each file as it is, once it is known to decode."""

    features: Features | None = None
    tag = "images"
    previews = PREVIEWS

    def __call__(self, items: Sequence[Item]) -> Iterator[Encoded]:
        for batch in pixels.in_batches(items, Item.read, _PREVIEW_SIZE, BATCH_SIZE):
            for item, image in batch:
                yield item, {"image": item.read()} if isinstance(image, np.ndarray) else image


class FeatureEncoder:
    """Stores a backbone's features, computing only those that are not among the `earlier`."""

    previews = PREVIEWS

    def __init__(self, backbone: Backbone, features: Features, earlier: Earlier) -> None:
        self.features, self.tag = features, feature_tag(features)
        self._cache = FeatureCache(earlier(self.tag))
        self._size = backbone.size
        self._encode = backbone.encoder(features.grid)

    def __call__(self, items: Sequence[Item]) -> Iterator[Encoded]:
        computed = self._compute([item for item in items if item.content not in self._cache])
        for item in items:
            yield (
                (item, self._cache[item.content]) if item.content in self._cache else next(computed)
            )

    def _compute(self, items: Sequence[Item]) -> Iterator[Encoded]:
        for batch in pixels.in_batches(items, Item.read, self._size, BATCH_SIZE):
            for item, row in pixels.apply(self._encode, batch):
                yield item, row if isinstance(row, UnreadableImageError) else codec.pack(row)


class ZeroEncoder:
    """Stores what the backbone `none` gives for any image, without opening one."""

    previews = 0

    def __init__(self, features: Features) -> None:
        self.features = features
        # Like `thumbnail`, it has no fingerprint for `feature_tag` to go by.
        self.tag = f"none{features.grid}"
        shapes = feature_shapes(features.width, features.grid)
        self._zeros = codec.pack({name: np.zeros(shape) for name, shape in shapes.items()})

    def __call__(self, items: Sequence[Item]) -> Iterator[Encoded]:
        return ((item, self._zeros) for item in items)


def feature_tag(features: Features) -> str:
    """Names all that changes the values of features."""
    id = features.backbone
    kind = (id.fingerprint + id.tuning, features.precision, features.grid)
    return files.digest(msgspec.json.encode(kind), length=10)


def shard_name(split: str, index: int, tag: str, items: Sequence[Item]) -> str:
    """Names a file by its contents, so that new records never replace those of a manifest."""
    parts = (codec.annotations_of(item.example) + item.content.to_bytes(8) for item in items)
    return f"{split}-{index:05d}-{tag}-{files.digest(*parts, length=10)}.tfrecord"


class Shard(NamedTuple):
    """One record file: the unit of work, of resuming, and of Beam."""

    split: Split
    number: int
    name: str
    items: Sequence[Item]


def write(folder: files.Location, encoder: Encoder, shard: Shard) -> dict[str, str]:
    """Writes the file whole, unless it is there. Returns the reason for each image refused."""
    refused: dict[str, str] = {}
    if _is_whole(folder / shard.name, len(shard.items)):
        return refused
    previews = encoder.previews if (shard.split, shard.number) == ("val", 0) else 0
    with files.replacing(folder / shard.name) as path, tf.io.TFRecordWriter(str(path)) as writer:
        for item, payload in encoder(shard.items):
            if isinstance(payload, UnreadableImageError):
                refused[str(item.example.image)] = str(payload)
                continue
            preview = {"preview": _preview(item)} if previews > 0 else {}
            writer.write(codec.serialize(item.example, item.content, payload | preview))
            previews -= 1
    return refused


def _is_whole(path: files.Location, count: int) -> bool:
    """Whether an earlier call left this file with all of its `count` records undamaged."""
    try:
        return path.exists() and sum(1 for _ in tf.data.TFRecordDataset(str(path))) == count
    except tf.errors.DataLossError:
        return False


def _preview(item: Item) -> bytes:
    jpeg = io.BytesIO()
    Image.fromarray(pixels.load(item.read(), _PREVIEW_SIZE)).save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()
