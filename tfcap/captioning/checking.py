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
from tfcap.schema.run_info import Calibration, Checks
from tfcap.text.things import STUFF, THING
from tfcap.text.vocabulary import PAD, UNKNOWN
from tfcap.vision.concepts import Named

UNSURE = "Unsure of the caption"
NOBODY = "A person is named, but nobody seems to be shown"
# With more names, a caption has no room for a noun that nobody asked for.
_MOST_NAMES = 8
# The checker is fond of a subject that is said twice.
_ECHO_PENALTY = 5.0
# The share that a concept needs in a picture of people.
_AMONG_PEOPLE = 0.8
# Each stands for its breeds and kinds too.
_PETS = (
    b"animal dog puppy cat kitten horse pony donkey rabbit hamster rodent ferret goat sheep cow "
    b"pig bird parrot chicken duck turtle lizard snake fish"
).split()


class Look(NamedTuple):
    """What is made of the images before a word is written.

    Attributes:
        nobody: [B]: whether nobody seems to be shown.
        novel: [B]: whether the concept says more than the texts in the memory do.
    """

    recalled: Recalled
    concept: Named
    nobody: tf.Tensor
    novel: tf.Tensor


def look_at(model: Model, pooled: tf.Tensor) -> Look:
    assert model.memory is not None and model.checker is not None and model.concepts
    recalled, concept = model.memory.recall(pooled), model.concepts(pooled)
    nobody = tf.sigmoid(model.checker.people(recalled.vector)) < _checks(model).nobody
    # Beside a person, a wrong word could insult them, and a right one could be read as their job.
    unsafe = ~nobody & (concept.personal | (concept.share < _AMONG_PEOPLE))
    word, everyday = (tf.where(unsafe, "", one) for one in (concept.word, concept.everyday))
    novel = concept.cosine - recalled.cosine > _checks(model).margin
    return Look(recalled, concept._replace(word=word, everyday=everyday), nobody, novel)


def shows_pet(model: Model, pooled: tf.Tensor) -> np.ndarray:
    """[B]: whether an image shows such an animal and nobody. Without a checker, none does."""
    if not model.starter:
        return np.zeros(len(pooled), bool)
    look = look_at(model.starter, pooled)
    return look.nobody.numpy() & np.isin(look.concept.related.numpy().astype(bytes), _PETS).any(1)


def fitted(model: Model, entities: Entities, look: Look) -> tuple[Entities, tf.Tensor]:
    """Returns the names that suit the images with the concept last, and where one does not, [B]."""
    entities, misfit = entities.without_people(look.nobody, model.tokenizer)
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
    model: Model, beams: Beams, pooled: tf.Tensor, look: Look, entities: Entities
) -> tuple[Beams, Tensors]:
    """Returns the beams in order of score and match together, and the evidence for the best.

    The concept is the last of the `entities`.
    """
    # The checker reads the concept as the nearest word that it knows.
    heads = _heads(tf.stack([look.concept.word, look.concept.everyday]))
    own, broader = tf.unstack(model.tokenizer.encode(heads)[..., :1, None], 2)
    known, noun = tf.where(own > UNKNOWN, own, broader), tf.shape(entities.names)[1]
    ids = tf.where((beams.names == noun) & (known > UNKNOWN), known, beams.ids)
    match, agreement = matches(model, ids, pooled, look)
    merit = beams.scores + _checks(model).match_weight * match
    order = tf.argsort(_ECHO_PENALTY * _echoes(beams.ids, model.tokenizer) - merit, stable=True)
    beams, match, agreement = tf.nest.map_structure(
        lambda one: tf.gather(one, order, batch_dims=1), (beams, match, agreement)
    )
    return beams, {
        "score": beams.scores[:, 0],
        "match": match[:, 0],
        "agreement": agreement[:, 0],
        "share": tf.where(entities.required[:, -1], look.concept.share, 0.0),
        "familiarity": look.recalled.cosine,
    }


def supported(model: Model, ids: tf.Tensor, look: Look) -> tf.Tensor:
    """[B]: 1 where a caption [B, T] has a word for one of the likely concepts."""
    said = tf.gather(_said_by(model, look), ids, batch_dims=1)
    return tf.cast(tf.reduce_any(said, 1), tf.float32)


def known_ids(model: Model, captions: tf.Tensor) -> tf.Tensor:
    """From another model's sentences [B, N] to the words that the checker knows, [B, N, T]."""
    tokenizer = model.tokenizer
    ids = tokenizer.encode(captions)
    return tf.where(tf.gather(tokenizer.mask(tokenizer.special), ids), tokenizer.pad, ids)


def match(model: Model, ids: tf.Tensor, pooled: tf.Tensor) -> tf.Tensor:
    """The cosines [B, N] of captions [B, N, T] with their image."""
    assert model.memory is not None
    return model.memory.cosines(pooled, _points(model, ids))


def matches(
    model: Model, ids: tf.Tensor, pooled: tf.Tensor, look: Look
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns `match`, and the captions' cosines with what the image recalls."""
    assert model.memory is not None
    points = _points(model, ids)
    agreement = tf.linalg.matvec(tf.math.l2_normalize(points, 2), look.recalled.vector)
    return model.memory.cosines(pooled, points), agreement


def _points(model: Model, ids: tf.Tensor) -> tf.Tensor:
    assert model.checker is not None
    images, width, steps = tf.unstack(tf.shape(ids))
    longest = tf.reduce_max(tf.where(ids != PAD, tf.range(steps), 0)) + 1
    points = model.checker.embed(tf.reshape(ids, (-1, steps))[:, : tf.maximum(longest, 1)])
    return tf.reshape(points, (images, width, points.shape[1]))


def verdict(fitted: Calibration, evidence: Tensors, beams: Beams, misfit: tf.Tensor) -> Tensors:
    """Returns `confidence` [B], the `evidence` [B, E] for it, and `review` [B, R] or ""."""
    written = tf.math.is_finite(beams.scores[:, 0])
    evidence = evidence | {"bias": tf.ones_like(misfit, tf.float32)}
    table = tf.stack([evidence[name] for name in fitted.weights], 1)
    chance = tf.sigmoid(tf.linalg.matvec(table, list(fitted.weights.values())))
    confidence = tf.where(written, chance, 0.0)
    reasons = [tf.where(confidence < fitted.review, UNSURE, ""), tf.where(misfit, NOBODY, "")]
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
