"""Captioning the records of a split."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator

import tensorflow as tf

from tfcap.example import Example, Split
from tfcap.models import inputs
from tfcap.models.base import Tensors
from tfcap.models.captioning import Captioning
from tfcap.records import codec, dataset
from tfcap.records.manifest import Records
from tfcap.vision.backbone import BATCH_SIZE

_FEATURE_BATCH = 128


@dataclasses.dataclass(frozen=True)
class Prediction:
    """An example with the model's captions, best first, and its small JPEG if it has one."""

    example: Example
    captions: list[str]
    preview: bytes


def in_order(
    captioning: Captioning, records: Records, split: Split, limit: int = -1
) -> tf.data.Dataset:
    """Returns batches of the split's first `limit` images, or all."""
    size = _FEATURE_BATCH if records.manifest.features else BATCH_SIZE
    batches = dataset.serialized(records, split).take(limit).batch(size)
    return batches.map(lambda batch: inputs.parse(batch, records.manifest, captioning)).prefetch(1)


def predict(generate: Callable, batches: Iterable[Tensors]) -> Iterator[Prediction]:
    """Yields what `generate`, from `Captioning.generator`, makes of each image."""
    for batch in batches:
        captions = generate(batch)["captions"].numpy()
        rows = zip(batch["annotations"].numpy(), captions, batch["preview"].numpy(), strict=True)
        for annotations, beams, preview in rows:
            yield Prediction(codec.example_of(annotations), [b.decode() for b in beams], preview)
