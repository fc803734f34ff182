"""From labels as text to what a model reads and what its search places, in the graph.

Shapes: B images, C labels, L tokens of a label, S places of a source.

| Tensor | Shape | Holds |
|---|---|---|
| `object_labels` | [B, C] | Most confident first, padded with empty text |
| `entity_labels` | [B, C] | Likewise, as `TYPE:Name` |
| `required` | [B, C] | The entities that must appear. If it is absent, none must |
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfcap.captioning import given
from tfcap.config import MAX_LABELS, Config
from tfcap.decoding.constraints import Names
from tfcap.layers.lookup import LabelTokenizer, look_up
from tfcap.layers.packing import rounded_up
from tfcap.models.base import Tensors
from tfcap.schema.example import Example
from tfcap.text.entity_types import PEOPLE, PERSON
from tfcap.text.vocabulary import PAD, START, UNKNOWN, Vocabulary

# The most tokens of one label that an encoder reads. A required name is written whole.
MAX_LABEL_TOKENS = 16


def as_arrays(examples: Sequence[Example]) -> dict[str, np.ndarray]:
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


class Entities(NamedTuple):
    """Parsed entities, each [B, C]. A name is empty where it is padding, a repeat or cut.

    Attributes:
        types: Indices into the vocabulary's types.
        carriers: The entity within whose name each one is written. That is itself, except for
            several people in one slot, or -1.
    """

    names: tf.Tensor
    types: tf.Tensor
    required: tf.Tensor
    carriers: tf.Tensor


class LabelEncoder:
    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        self._config, self._vocabulary = config, vocabulary
        self.tokenize = LabelTokenizer(vocabulary)
        self._types = vocabulary.type_ids

    def entities(self, batch: Tensors) -> Entities:
        labels = batch["entity_labels"]
        required = batch.get("required", tf.zeros_like(labels, tf.bool))
        kinds, names = given.parse(labels)
        types = look_up(kinds, self._types, 0)
        repeat = given.repeats(kinds, names)
        order = tf.range(tf.shape(labels)[1])
        real = (names != "") & ~repeat
        real &= required | (_ranks(real) <= MAX_LABELS)
        carriers = tf.where(real, order, -1)
        found = Entities(tf.where(real, names, ""), types, required & real, carriers)
        return self._gather_people(found) if self._vocabulary.gathers_people else found

    def _gather_people(self, found: Entities) -> Entities:
        """Makes "A, B and C" of several people. Beside a required one, offers are dropped."""
        people = (found.types == self._types[PERSON]) & (found.names != "")
        insist = tf.reduce_any(people & found.required, 1, keepdims=True)
        members = people & (found.required | ~insist)
        ranks = _ranks(members)
        count = ranks[:, -1:]
        # "Hopper, Grace and Lovelace, Ada" would read as four people.
        commas = members & tf.strings.regex_full_match(found.names, "(?s).*,.*")
        links = tf.where(ranks == count, " and ", ", ")
        links = tf.where(ranks == 1, "", tf.where(tf.reduce_any(commas, 1, True), "; ", links))
        group = tf.strings.reduce_join(tf.where(members, links + found.names, ""), 1, True)
        first = members & (ranks == 1)
        place = tf.reduce_max(tf.where(first, found.carriers, -1), 1, keepdims=True)
        return Entities(
            names=tf.where(first, group, tf.where(people, "", found.names)),
            types=tf.where(first & (count > 1), self._types[PEOPLE], found.types),
            required=found.required & (first | ~people),
            carriers=tf.where(members, place, tf.where(people, -1, found.carriers)),
        )

    def sources(self, batch: Tensors, found: Entities | None = None) -> Tensors:
        """Returns the model's sources of labels, each [B, S, 3] as `LabelTokens` reads them."""
        wanted = [source for source in self._config.model.sources if source != "image"]
        parts = {}
        if {"objects", "labels"} & set(wanted):
            ids = self.tokenize(batch["object_labels"])
            # An object that a closed vocabulary has no word for says nothing.
            ids = tf.where(ids == UNKNOWN, PAD, ids)
            parts["objects"] = [_entries(ids, batch["object_labels"] != "", 0)]
        if {"entities", "labels"} & set(wanted):
            found = found or self.entities(batch)
            parts["entities"] = [_entries(self._ids(found), found.names != "", found.types + 1)]
        parts["labels"] = parts.get("entities", []) + parts.get("objects", [])
        return {source: _sequence(parts[source]) for source in wanted}

    def names(self, found: Entities) -> Names:
        """Returns what the search places: every slot's name, or else the required names."""
        vocabulary = self._vocabulary
        if not vocabulary.slots:
            found = found._replace(names=tf.where(found.required, found.names, ""))
        insist = tf.reduce_any(found.required, 1, keepdims=True)
        slots = np.isin(np.arange(len(vocabulary)), vocabulary.slots)
        starts = [piece.decode(errors="replace")[:1] for piece in vocabulary.pieces()[1]]
        return Names(
            tokens=self._ids(found),
            required=found.required,
            joins=tf.constant([one.isalnum() or one == "\ufffd" for one in starts]),
            reserved=(insist | (not self._config.search.spare_slots)) & slots,
        )

    def _ids(self, found: Entities) -> tf.Tensor:
        if not self._vocabulary.slots:
            return self.tokenize(found.names)
        slots = tf.gather(self._vocabulary.slots, found.types)
        return tf.where(found.names == "", PAD, slots)[..., None]


def _ranks(real: tf.Tensor) -> tf.Tensor:
    return tf.cumsum(tf.cast(real, tf.int32), axis=1)


def _entries(ids: tf.Tensor, real: tf.Tensor, types: tf.Tensor | int) -> tf.Tensor:
    """From tokens [B, C, L] to [B, C*L, 3]: each with its label's rank and type."""
    ranks = _ranks(real)
    ids = tf.where(ranks[..., None] <= MAX_LABELS, ids[..., :MAX_LABEL_TOKENS], PAD)
    each = [tf.broadcast_to(one[..., None], tf.shape(ids)) for one in (ranks, 0 * ranks + types)]
    entries = tf.where(ids[..., None] == PAD, 0, tf.stack([ids, *each], 3))
    return tf.reshape(entries, (tf.shape(ids)[0], tf.shape(ids)[1] * tf.shape(ids)[2], 3))


def _sequence(parts: list[tf.Tensor]) -> tf.Tensor:
    """Closes up the padding, behind one entry that is always real.

    Attention over nothing but padding would depend on how much of it there is.
    """
    nothing = tf.tile([[[START, 0, 0]]], (tf.shape(parts[0])[0], 1, 1))
    entries = tf.concat([nothing, *parts], 1)
    real = entries[..., 0] != PAD
    ranks = _ranks(real)
    length = rounded_up(tf.maximum(tf.reduce_max(ranks), 1), 4)
    where = tf.cast(tf.where(real), tf.int32)
    places = tf.stack([where[:, 0], tf.gather_nd(ranks, where) - 1], 1)
    return tf.scatter_nd(places, tf.gather_nd(entries, where), (tf.shape(entries)[0], length, 3))
