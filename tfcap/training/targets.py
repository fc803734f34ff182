"""From a batch's annotations to what the losses compare with.

Shapes: B images, N captions, T steps, L levels. Records hold text, so they suit any vocabulary.

| Tensor | Shape | Holds |
|---|---|---|
| `tokens` | [N, T] | The padded ids to predict |
| `owners` | [N] | Each caption's image |
| `brand` | [B] | The brand's index plus 1; 0 for none, and -1 for unknown |
| `shares/NAME` | [B, L] | The share of the votes at each level; all 0 without votes |
| `majority/NAME` | [B] | The index of the majority's level; -1 without votes |
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfcap import scales
from tfcap.example import NO_BRAND, Example
from tfcap.models.base import Tensors
from tfcap.models.captioning import Captioning
from tfcap.records import codec
from tfcap.text.vocabulary import PAD


def with_targets(batch: Tensors, captioning: Captioning) -> Tensors:
    """Returns the batch with its targets added."""
    like = targets([Example("")], captioning)

    def encode(annotations: np.ndarray) -> list[np.ndarray]:
        return list(targets(list(map(codec.example_of, annotations)), captioning).values())

    dtypes = [array.dtype for array in like.values()]
    tensors = tf.numpy_function(encode, [batch["annotations"]], dtypes, stateful=False)
    for (name, array), tensor in zip(like.items(), tensors, strict=True):
        tensor.set_shape((None, None) if name == "tokens" else (None, *array.shape[1:]))
    return batch | dict(zip(like, tensors, strict=True))


def targets(examples: Sequence[Example], captioning: Captioning) -> dict[str, np.ndarray]:
    vocabulary, config = captioning.vocabulary, captioning.config
    # On a photo that has no brand, "an apple" and "a puma" are ordinary words.
    rows = [
        (owner, vocabulary.encode(caption, example.brand != NO_BRAND)[: config.text.max_tokens + 1])
        for owner, example in enumerate(examples)
        for caption in example.captions
        if config.loss.caption
    ] or [(0, [PAD])]  # A row of padding counts for nothing, and spares layers an empty batch.
    tokens = np.full((len(rows), max(len(ids) for _, ids in rows)), PAD, np.int32)
    for row, (_, ids) in zip(tokens, rows, strict=True):
        row[: len(ids)] = ids
    found = {
        "tokens": tokens,
        "owners": np.array([owner for owner, _ in rows], np.int32),
        "brand": np.array([_brand_class(one.brand, captioning) for one in examples], np.int32),
    }
    for name, scale in captioning.info.scales.items():
        votes = [example.votes.get(name, ()) for example in examples]
        shares = [scales.shares(one, scale.levels) for one in votes]
        majorities = [scales.majority(one) - scale.lowest if one else -1 for one in votes]
        found[f"shares/{name}"] = np.array(shares, np.float32)
        found[f"majority/{name}"] = np.array(majorities, np.int32)
    return found


def _brand_class(brand: str | None, captioning: Captioning) -> int:
    if brand == NO_BRAND:
        return 0
    place = captioning.vocabulary.finder.place(brand) if brand else None
    return -1 if place is None else place + 1
