"""Captioning the records of a split."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator

import msgspec
import tensorflow as tf

from tfcap.captioning import outputs
from tfcap.captioning.model import Captioning
from tfcap.models.base import Tensors
from tfcap.records import codec, dataset
from tfcap.records.batches import parse
from tfcap.records.manifest import Records
from tfcap.schema.backbones import BATCH_SIZE
from tfcap.schema.example import Example, Split
from tfcap.schema.outputs import Output

_FEATURE_BATCH = 128


@dataclasses.dataclass(frozen=True)
class Prediction:
    """An example with what the model says of it, and its small JPEG if it has one."""

    example: Example
    output: Output
    preview: bytes


def in_order(
    captioning: Captioning, records: Records, split: Split, limit: int = -1
) -> tf.data.Dataset:
    """Returns batches of the split's first `limit` images, or all."""
    size = _FEATURE_BATCH if records.manifest.features else BATCH_SIZE
    stored = dataset.serialized(records, split).take(limit).batch(size)
    return stored.map(lambda batch: parse(batch, records.manifest, captioning)).prefetch(1)


def predict(
    captioning: Captioning, generate: Callable[[Tensors], Tensors], batches: Iterable[Tensors]
) -> Iterator[Prediction]:
    """Yields what `generate`, from `generation.generator`, makes of each image.

    An example's objects are those that the model was given, which may be its labeller's.
    """
    for batch in batches:
        tensors = generate(batch) | {name: batch[name] for name in ("annotations", "preview")}
        columns = {name: tensor.numpy() for name, tensor in tensors.items()}
        for index in range(len(columns["annotations"])):
            row = {name: column[index] for name, column in columns.items()}
            objects = tuple(label.decode() for label in row["object_labels"] if label)
            example = msgspec.structs.replace(codec.example_of(row["annotations"]), objects=objects)
            yield Prediction(example, outputs.read(row, captioning), row["preview"])
