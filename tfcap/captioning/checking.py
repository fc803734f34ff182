"""Captioning with an eye on the picture: its concept, a check of the beams, and a confidence.

Shapes: B images, N captions, T steps, V tokens, E kinds of evidence, R reasons for review.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfcap.captioning.entities import Entities
from tfcap.captioning.model import Model
from tfcap.decoding.beam_search import Beams
from tfcap.decoding.tokenizer import Tokenizer
from tfcap.layers.memory import Recalled
from tfcap.models.base import Tensors
from tfcap.schema.example import ANY_TYPE
from tfcap.schema.run_info import Checks
from tfcap.text.things import STUFF, THING
from tfcap.text.vocabulary import UNKNOWN
from tfcap.vision.concepts import Named

UNSURE = "Unsure of the caption"
NOBODY = "A person is named, but nobody seems to be shown"
# With more names, a caption has no room for a noun that nobody asked for.
_MOST_NAMES = 8
# The checker is fond of a subject that is said twice.
_ECHO_PENALTY = 5.0
# The share that a concept needs in a picture of people.
_AMONG_PEOPLE = 0.8


class Look(NamedTuple):
    """What is made of the images before a word is written.

    Attributes:
        people: [B]: the chance that anyone is shown.
        novel: [B]: whether the concept says more than the texts in the memory do.
    """

    recalled: Recalled
    concept: Named
    people: tf.Tensor
    novel: tf.Tensor


def look_at(model: Model, pooled: tf.Tensor) -> Look:
    assert model.memory is not None and model.checker is not None and model.concepts
    recalled, concept = model.memory.recall(pooled), model.concepts(pooled)
    people = tf.sigmoid(model.checker.people(recalled.vector))
    # Beside a person, a wrong word could insult them, and a right one could be read as their job.
    unsafe = (people >= _checks(model).nobody) & (
        concept.personal | (concept.share < _AMONG_PEOPLE)
    )
    word, everyday = (tf.where(unsafe, "", one) for one in (concept.word, concept.everyday))
    novel = concept.cosine - recalled.cosine > _checks(model).margin
    return Look(recalled, concept._replace(word=word, everyday=everyday), people, novel)


def fitted(model: Model, entities: Entities, look: Look) -> tuple[Entities, tf.Tensor]:
    """Returns the names that suit the images with the concept last, and where one does not, [B]."""
    nobody = look.people < _checks(model).nobody
    entities, misfit = entities.without_people(nobody, model.tokenizer)
    real, word = entities.names != "", look.concept.word
    # "Chelsea the cat" has its noun, and "an Apple apple" would have two.
    says_it = (entities.types == "ANIMAL") | (tf.strings.lower(entities.names) == word[:, None])
    room = ~tf.reduce_any(real & says_it, 1) & (tf.math.count_nonzero(real, 1) <= _MOST_NAMES)
    kind = tf.where(look.concept.countable, THING, STUFF)
    return entities.with_required(tf.where(look.novel & room, word, ""), kind), misfit


def banned(model: Model, entities: Entities, look: Look) -> tf.Tensor:
    """[B, V]: the tokens that would say the concept again, or tack on a person who is shown."""
    tokenizer = model.tokenizer
    untyped = entities.ids(tokenizer)[..., 0] == tokenizer.slots[ANY_TYPE]
    placed = tf.reduce_any(entities.people(tokenizer), 1) & ~tf.reduce_any(untyped, 1)
    tacks_on = [piece == b" featuring" for piece in tokenizer.pieces]
    # With "a beagle" in the caption, "a dog" would be a second one.
    return entities.required[:, -1:] & _said_by(model, look) | placed[:, None] & tacks_on


def _said_by(model: Model, look: Look) -> tf.Tensor:
    """[B, V]: the decoder's own tokens that would only repeat the concept."""
    concept, tokenizer = look.concept, model.tokenizer
    heads = tf.strings.reduce_join(_heads(concept.related), 1, separator=" ")
    text = tf.strings.join([concept.word, concept.plural, heads], " ")
    stems = _stems(tokenizer)
    said = tf.gather(stems, tokenizer.encode(text[:, None])[:, 0])
    marked = tf.math.bincount(said, minlength=len(stems), maxlength=len(stems), axis=-1) > 0
    return tf.gather(marked, stems, axis=1) & (stems > 0)


def reranked(
    model: Model, beams: Beams, pooled: tf.Tensor, look: Look, noun: tf.Tensor
) -> tuple[Beams, tf.Tensor]:
    """Returns the beams in order of score and match together, and the best one's match, [B].

    `noun` is the concept's number in `Beams.names`.
    """
    assert model.memory is not None and model.checker is not None
    # The checker reads the concept as the nearest word that it knows.
    heads = _heads(tf.stack([look.concept.word, look.concept.everyday]))
    own, broader = tf.unstack(model.tokenizer.encode(heads)[..., :1, None], 2)
    known = tf.where(own > UNKNOWN, own, broader)
    ids = tf.where((beams.names == noun) & (known > UNKNOWN), known, beams.ids)
    images, width, steps = tf.unstack(tf.shape(ids))
    longest = tf.reduce_max(tf.math.count_nonzero(ids, 2, dtype=tf.int32))
    points = model.checker.embed(tf.reshape(ids, (-1, steps))[:, : tf.maximum(longest, 1)])
    matches = model.memory.cosines(pooled, tf.reshape(points, (images, width, points.shape[1])))
    merit = beams.scores + _checks(model).match_weight * matches
    order = tf.argsort(_ECHO_PENALTY * _echoes(beams.ids, model.tokenizer) - merit, stable=True)
    beams, matches = tf.nest.map_structure(
        lambda one: tf.gather(one, order, batch_dims=1), (beams, matches)
    )
    return beams, matches[:, 0]


def verdict(
    model: Model, look: Look, beams: Beams, match: tf.Tensor, used: tf.Tensor, misfit: tf.Tensor
) -> Tensors:
    """Returns `confidence` [B], the `evidence` [B, E] for it, and `review` [B, R], padded with "".

    `used` [B] is whether the best caption holds the concept.
    """
    checks, used = _checks(model), tf.cast(used, tf.float32)
    plain = tf.math.count_nonzero((beams.ids[:, 0] != 0) & (beams.names[:, 0] == 0), 1, True)
    evidence = {
        "bias": tf.ones_like(match),
        "match": match,
        "familiarity": look.recalled.cosine,
        "concept_cosine": look.concept.cosine,
        "concept_used": used,
        "concept_share": used * look.concept.share,
        "words": tf.cast(plain[:, 0], tf.float32),
    }
    table = tf.stack([evidence[name] for name in checks.weights], 1)
    chance = tf.sigmoid(tf.linalg.matvec(table, list(checks.weights.values())))
    confidence = tf.where(tf.math.is_finite(beams.scores[:, 0]), chance, 0.0)
    reasons = [tf.where(confidence < checks.review, UNSURE, ""), tf.where(misfit, NOBODY, "")]
    return {"confidence": confidence, "evidence": table, "review": tf.stack(reasons, 1)}


def _echoes(ids: tf.Tensor, tokenizer: Tokenizer) -> tf.Tensor:
    """[B, N]: the repeats that the search cannot see, as in "two shoes on a shoe"."""
    stems = tf.gather(_stems(tokenizer), ids)[..., None]
    alike = (stems == stems[:, :, None, :, 0]) & (ids[..., None] < ids[:, :, None])
    return tf.math.count_nonzero(alike & (stems > 0), (2, 3), dtype=tf.float32)


def _stems(tokenizer: Tokenizer) -> np.ndarray:
    """[V]: a number that "shoe" shares with "shoes", and "motor" with "motorcycle".

    It is 0 for slots and small words.
    """
    stems = np.array([piece.strip().removesuffix(b"s")[:5] for piece in tokenizer.pieces])
    apart = tokenizer.mask(tokenizer.common, tokenizer.slots.values()) | (
        np.char.str_len(stems) < 3
    )
    return np.unique(np.where(apart, b"", stems), return_inverse=True)[1].astype(np.int32)


def _heads(nouns: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_replace(nouns, ".* ", "")


def _checks(model: Model) -> Checks:
    assert model.info.checks
    return model.info.checks
