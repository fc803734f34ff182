"""From a batch's `entity_labels` to the names that a search places, for any tokenizer.

Shapes: B images, C labels, L tokens of a label.
"""

from typing import NamedTuple

import tensorflow as tf

from tfcap.captioning import given
from tfcap.config import MAX_LABELS
from tfcap.decoding.constraints import Names
from tfcap.decoding.tokenizer import Tokenizer
from tfcap.layers.strings import look_up
from tfcap.models.base import Tensors
from tfcap.schema.example import ANY_TYPE
from tfcap.text.entity_types import PEOPLE, PERSON


class Entities(NamedTuple):
    """Parsed entities, each [B, C]. A name is empty where it is padding, a repeat or cut.

    Attributes:
        carriers: The entity within whose name each one is written. That is itself, except for
            several people in one slot, or -1.
    """

    names: tf.Tensor
    types: tf.Tensor
    required: tf.Tensor
    carriers: tf.Tensor

    @classmethod
    def of(cls, batch: Tensors, tokenizer: Tokenizer) -> Entities:
        labels = batch["entity_labels"]
        required = batch.get("required", tf.zeros_like(labels, tf.bool))
        types, names = given.parse(labels)
        real = (names != "") & ~given.repeats(types, names)
        real &= required | (ranks(real) <= MAX_LABELS)
        carriers = tf.where(real, tf.range(tf.shape(labels)[1]), -1)
        found = cls(tf.where(real, names, ""), types, required & real, carriers)
        gathers = {PERSON, PEOPLE} <= tokenizer.slots.keys()
        return _people_gathered(found, tokenizer) if gathers else found

    def people(self, tokenizer: Tokenizer) -> tf.Tensor:
        """[B, C]: which are people, by the types that the tokenizer has slots for."""
        slots = _slots(self.types, tokenizer)[..., None]
        own = [tokenizer.slots[one] for one in (PERSON, PEOPLE)]
        return tf.reduce_any(slots == own, 2) & (self.names != "")

    def without_people(self, nobody: tf.Tensor, tokenizer: Tokenizer) -> tuple[Entities, tf.Tensor]:
        """Where `nobody` [B] is shown, drops offered people and makes required ones plain names.

        Also returns which images have one of the latter.
        """
        absent = self.people(tokenizer) & nobody[:, None]
        names = tf.where(absent & ~self.required, "", self.names)
        carried = tf.gather(names, tf.maximum(self.carriers, 0), batch_dims=1) != ""
        types, carriers = (
            tf.where(absent, ANY_TYPE, self.types),
            tf.where(carried, self.carriers, -1),
        )
        misfit = tf.reduce_any(absent & self.required, 1)
        return Entities(names, types, self.required, carriers), misfit

    def with_required(self, name: tf.Tensor, kind: tf.Tensor) -> Entities:
        """Adds one to each row, [B]. It is padding where `name` is empty."""
        added = (name, kind, name != "", tf.where(name != "", tf.shape(self.names)[1], -1))
        pairs = zip(self, added, strict=True)
        return Entities(*(tf.concat([old, new[:, None]], 1) for old, new in pairs))

    def held(self, marks: tf.Tensor) -> tf.Tensor:
        """[B, C]: which are in the captions that have these `Beams.names` [B, T]."""
        carriers = self.carriers[..., None]
        return tf.reduce_any((marks[:, None] == carriers + 1) & (carriers >= 0), 2)

    def ids(self, tokenizer: Tokenizer) -> tf.Tensor:
        """[B, C, L]: each name's slot, or without slots its own tokens."""
        if not tokenizer.slots:
            return tokenizer.encode(self.names)
        return tf.where(self.names == "", tokenizer.pad, _slots(self.types, tokenizer))[..., None]

    def to_place(self, tokenizer: Tokenizer, spare_slots: bool) -> Names:
        """Returns the names that the search writes. A model that can spell writes offers itself."""
        spells = not (tokenizer.slots or tokenizer.lexicon)
        names = tf.where(self.required, self.names, "") if spells else self.names
        insist = tf.reduce_any(self.required, 1, keepdims=True)
        starts = [piece.decode(errors="replace")[:1] for piece in tokenizer.pieces]
        return Names(
            tokens=self._replace(names=names).ids(tokenizer),
            required=self.required,
            joins=tf.constant([one.isalnum() or one == "\ufffd" for one in starts]),
            reserved=(insist | (not spare_slots)) & tokenizer.mask(tokenizer.slots.values()),
        )


def ranks(real: tf.Tensor) -> tf.Tensor:
    """Numbers the true entries of each row, from 1."""
    return tf.cumsum(tf.cast(real, tf.int32), axis=1)


def _slots(types: tf.Tensor, tokenizer: Tokenizer) -> tf.Tensor:
    return look_up(types, tokenizer.slots, tokenizer.slots[ANY_TYPE])


def _people_gathered(found: Entities, tokenizer: Tokenizer) -> Entities:
    """Makes "A, B and C" of several people. Beside a required one, offers are dropped."""
    people = (_slots(found.types, tokenizer) == tokenizer.slots[PERSON]) & (found.names != "")
    insist = tf.reduce_any(people & found.required, 1, keepdims=True)
    members = people & (found.required | ~insist)
    numbers = ranks(members)
    count = numbers[:, -1:]
    # "Hopper, Grace and Lovelace, Ada" would read as four people.
    commas = members & tf.strings.regex_full_match(found.names, "(?s).*,.*")
    links = tf.where(numbers == count, " and ", ", ")
    links = tf.where(numbers == 1, "", tf.where(tf.reduce_any(commas, 1, True), "; ", links))
    group = tf.strings.reduce_join(tf.where(members, links + found.names, ""), 1, True)
    first = members & (numbers == 1)
    place = tf.reduce_max(tf.where(first, found.carriers, -1), 1, keepdims=True)
    return Entities(
        names=tf.where(first, group, tf.where(people, "", found.names)),
        types=tf.where(first & (count > 1), PEOPLE, found.types),
        required=found.required & (first | ~people),
        carriers=tf.where(members, place, tf.where(people, -1, found.carriers)),
    )
