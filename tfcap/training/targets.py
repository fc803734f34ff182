"""From a batch's annotations to what the losses compare with.

Shapes: B images, N captions, T steps, L levels. Records hold text, so they suit any vocabulary.

| Tensor | Shape | Holds |
|---|---|---|
| `tokens` | [N, T] | The padded ids to predict |
| `owners` | [N] | Each caption's image |
| `coverage` | [N, 2] | With coverage control, Eq. 6 for each caption; NaN where it is undefined |
| `brand` | [B] | The brand's index plus 1; 0 for none, and -1 for unknown |
| `shares/NAME` | [B, L] | The share of the votes at each level; all 0 without votes |
| `majority/NAME` | [B] | The index of the majority's level; -1 without votes |
"""

import random
from collections.abc import Sequence

import msgspec
import numpy as np
import tensorflow as tf

from tfcap.captioning.inputs import with_objects
from tfcap.captioning.model import Model
from tfcap.config import MAX_LABELS
from tfcap.metrics.coverage import coverage
from tfcap.models.base import Tensors
from tfcap.records import codec
from tfcap.records.batches import labels_of
from tfcap.schema import scales
from tfcap.schema.example import ANY_TYPE, NO_BRAND, Entity, Example
from tfcap.text.vocabulary import PAD


def with_targets(batch: Tensors, model: Model) -> Tensors:
    """Returns the batch with its targets added. If it has a `seed`, some names lose their types."""
    batch = with_objects(model, batch)
    like = targets([Example("")], model)

    def encode(
        annotations: np.ndarray, objects: np.ndarray, seed: np.ndarray, first: int
    ) -> list[np.ndarray]:
        chance, untyped = random.Random(seed.tobytes()), model.config.labels.untyped
        for _ in range(first):  # These are the draws of the batch's earlier shares.
            chance.random()
        examples = [
            _as_read(codec.example_of(one), row, seed.size > 0 and chance.random() < untyped)
            for one, row in zip(annotations, objects, strict=True)
        ]
        return list(targets(examples, model).values())

    given = [
        batch["annotations"],
        batch["object_labels"],
        batch.get("seed", tf.zeros(0)),
        batch.get("first", 0),
    ]
    dtypes = [tf.as_dtype(array.dtype) for array in like.values()]
    tensors = tf.numpy_function(encode, given, dtypes, stateful=False)
    for (name, array), tensor in zip(like.items(), tensors, strict=True):
        ragged = name == "tokens" or array.dtype == object
        tensor.set_shape((None, None) if ragged else (None, *array.shape[1:]))
    return batch | dict(zip(like, tensors, strict=True))


def _as_read(example: Example, objects: np.ndarray, untyped: bool) -> Example:
    """Returns the example with the labels that the model is given."""
    entities = example.entities[:MAX_LABELS]
    if untyped:  # This is how a model learns to use a name whose type it has never seen.
        entities = tuple(Entity(ANY_TYPE, entity.name) for entity in entities)
    given = tuple(label.decode() for label in objects if label)
    return msgspec.structs.replace(example, objects=given, entities=entities)


def targets(examples: Sequence[Example], model: Model) -> dict[str, np.ndarray]:
    """Returns the targets, and the labels that go with them."""
    vocabulary, config = model.vocabulary, model.config
    captions = [
        (owner, example, caption)
        for owner, example in enumerate(examples)
        for caption in example.captions
        if config.loss.caption
    ]
    # On a photo that has no brand, "an apple" and "a puma" are ordinary words.
    rows = [
        vocabulary.encode(caption, one.brand != NO_BRAND, one.entities)[
            : config.text.max_tokens + 1
        ]
        for _, one, caption in captions
    ] or [[PAD]]  # A row of padding counts for nothing, and spares layers an empty batch.
    tokens = np.full((len(rows), max(map(len, rows))), PAD, np.int32)
    for row, ids in zip(tokens, rows, strict=True):
        row[: len(ids)] = ids
    found = labels_of(examples) | {
        "tokens": tokens,
        "owners": np.array([owner for owner, *_ in captions] or [0], np.int32),
        "brand": np.array([_brand_class(one.brand, model) for one in examples], np.int32),
    }
    if config.model.coverage:
        scores = [
            coverage(caption, one.objects, [entity.name for entity in one.entities])
            for _, one, caption in captions
        ]
        found["coverage"] = np.array(scores or [(np.nan, np.nan)], np.float32)
    for name, scale in model.info.scales.items():
        votes = [example.votes.get(name, ()) for example in examples]
        shares = [scales.shares(one, scale.levels) for one in votes]
        majorities = [scales.majority(one) - scale.lowest if one else -1 for one in votes]
        found[f"shares/{name}"] = np.array(shares, np.float32)
        found[f"majority/{name}"] = np.array(majorities, np.int32)
    return found


def _brand_class(brand: str | None, model: Model) -> int:
    if brand == NO_BRAND:
        return 0
    place = model.vocabulary.finder.place(brand) if brand else None
    return -1 if place is None else place + 1
