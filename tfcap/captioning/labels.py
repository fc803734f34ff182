"""From labels as text to the tokens that a network's encoders read, in the graph.

Shapes: B images, C labels, L tokens of a label, S places of a source.
"""

import tensorflow as tf

from tfcap.captioning.entities import Entities, ranks
from tfcap.captioning.model import Model
from tfcap.config import MAX_LABELS
from tfcap.layers.packing import rounded_up
from tfcap.layers.strings import look_up
from tfcap.models.base import Tensors
from tfcap.text.vocabulary import PAD, START, UNKNOWN

# The most tokens of one label that an encoder reads. A required name is written whole.
MAX_LABEL_TOKENS = 16


def sources(model: Model, batch: Tensors, found: Entities | None = None) -> Tensors:
    """Returns the model's sources of labels, each [B, S, 3] as `LabelTokens` reads them."""
    wanted = [source for source in model.config.model.sources if source != "image"]
    parts = {}
    if {"objects", "labels"} & set(wanted):
        ids = model.tokenizer.encode(batch["object_labels"])
        # An object that a closed vocabulary has no word for says nothing.
        ids = tf.where(ids == UNKNOWN, PAD, ids)
        parts["objects"] = [_entries(ids, batch["object_labels"] != "", 0)]
    if {"entities", "labels"} & set(wanted):
        found = found or Entities.of(batch, model.tokenizer)
        types = look_up(found.types, model.vocabulary.type_ids, 0)
        parts["entities"] = [_entries(found.ids(model.tokenizer), found.names != "", types + 1)]
    parts["labels"] = parts.get("entities", []) + parts.get("objects", [])
    return {source: _sequence(parts[source]) for source in wanted}


def _entries(ids: tf.Tensor, real: tf.Tensor, types: tf.Tensor | int) -> tf.Tensor:
    """From tokens [B, C, L] to [B, C*L, 3]: each with its label's rank and type."""
    numbers = ranks(real)
    ids = tf.where(numbers[..., None] <= MAX_LABELS, ids[..., :MAX_LABEL_TOKENS], PAD)
    each = [
        tf.broadcast_to(one[..., None], tf.shape(ids)) for one in (numbers, 0 * numbers + types)
    ]
    entries = tf.where(ids[..., None] == PAD, 0, tf.stack([ids, *each], 3))
    return tf.reshape(entries, (tf.shape(ids)[0], tf.shape(ids)[1] * tf.shape(ids)[2], 3))


def _sequence(parts: list[tf.Tensor]) -> tf.Tensor:
    """Closes up the padding, behind one entry that is always real.

    Attention over nothing but padding would depend on how much of it there is.
    """
    nothing = tf.tile([[[START, 0, 0]]], (tf.shape(parts[0])[0], 1, 1))
    entries = tf.concat([nothing, *parts], 1)
    real = entries[..., 0] != PAD
    numbers = ranks(real)
    length = rounded_up(tf.maximum(tf.reduce_max(numbers), 1), 4)
    where = tf.cast(tf.where(real), tf.int32)
    places = tf.stack([where[:, 0], tf.gather_nd(numbers, where) - 1], 1)
    return tf.scatter_nd(places, tf.gather_nd(entries, where), (tf.shape(entries)[0], length, 3))
