"""Captioning the records of a split."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator

import msgspec

from tfcap.captioning import outputs
from tfcap.captioning.model import Model
from tfcap.models.base import Tensors
from tfcap.records import codec
from tfcap.schema.example import Example
from tfcap.schema.outputs import Output


@dataclasses.dataclass(frozen=True)
class Prediction:
    """An example with what the model says of it, and its small JPEG if it has one."""

    example: Example
    output: Output
    preview: bytes


def predict(
    model: Model, generate: Callable[[Tensors], Tensors], batches: Iterable[Tensors]
) -> Iterator[Prediction]:
    """Yields what `generate`, from `generation.generator`, makes of each image.

    An example's objects are those that the model was given, which may be its labeller's.
    """
    for batch in batches:
        tensors = generate(batch) | {name: batch[name] for name in ("annotations", "preview")}
        for row in outputs.rows(tensors):
            objects = tuple(label.decode() for label in row["object_labels"] if label)
            example = msgspec.structs.replace(codec.example_of(row["annotations"]), objects=objects)
            yield Prediction(example, outputs.read(row, model), row["preview"])
