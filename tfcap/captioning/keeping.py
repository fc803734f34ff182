"""A fine-tuned model's captions beside those of the model that it started from.

Its own network writes for the pictures that are like its training examples. For all others the
frozen parent does, so nothing that the parent knew can be forgotten.

Shapes: B images, N captions, T steps.
"""

import msgspec
import tensorflow as tf

from tfcap.captioning import checking
from tfcap.captioning.model import Model
from tfcap.config import SearchConfig
from tfcap.decoding.beam_search import Beams
from tfcap.models.base import Tensors
from tfcap.schema.run_info import CAPTIONED
from tfcap.text.vocabulary import UNKNOWN

_SURE = 0.8


def covered(model: Model, kind: str, pooled: tf.Tensor, look: checking.Look) -> tf.Tensor:
    """[B]: which images are like the model's examples of that `kind`."""
    if kind not in model.examples:
        return tf.zeros_like(look.nobody)
    sure = look.novel & (look.concept.share > _SURE) & (kind == CAPTIONED)
    things = tf.where(sure, look.concept.word, "")
    return model.examples[kind].cover(pooled, look.recalled.vector, things)


def search_of(parent: Model, search: SearchConfig) -> SearchConfig:
    """The parent's own settings, with those that a user may ask for."""
    asked = {"beam_size": search.beam_size, "gender_neutral": search.gender_neutral}
    return msgspec.structs.replace(parent.config.search, **asked)


def verdict(
    starter: Model,
    kept: Tensors,
    beams: Beams,
    misfit: tf.Tensor,
    pooled: tf.Tensor,
    look: checking.Look,
) -> Tensors:
    """Has the starter check the tuned network's best caption, as it does its own.

    Only the evidence that reads the words changes. The score stays that of `kept`, since a network
    that has learnt from a few photos is sure of everything.
    """
    checks = starter.info.checks
    assert checks
    ids = beams.ids[:, :1]
    known = tf.where(ids < len(starter.vocabulary), ids, UNKNOWN)
    match, agreement = (one[:, 0] for one in checking.matches(starter, known, pooled, look))
    evidence = dict(zip(checks.weights, tf.unstack(kept["evidence"], axis=1), strict=True))
    evidence |= {"match": match, "agreement": agreement}
    return checking.verdict(checks, evidence, beams, misfit)


def chosen(own: tf.Tensor, tuned: Tensors, kept: Tensors) -> Tensors:
    """Takes the rows that are `own` [B] from `tuned`. Brands and ratings are always the tuned."""

    def either(ours: tf.Tensor, theirs: tf.Tensor) -> tf.Tensor:
        if ours.shape.rank == 1:
            return tf.where(own, ours, theirs)
        width = tf.maximum(tf.shape(ours)[1], tf.shape(theirs)[1])
        return tf.where(own[:, None], _widened(ours, width), _widened(theirs, width))

    rows = ("captions", "scores", "object_labels", "names", "sources")
    found = tuned | {
        key: either(tuned[key], kept[key])
        for key in (*rows, "confidence", "evidence", "review")
        if key in tuned
    }
    if "confidences" in kept:  # The parent's brands are the first of the model's.
        theirs = _widened(kept["confidences"], tf.shape(tuned["confidences"])[1])
        found["confidences"] = tf.maximum(tuned["confidences"], tf.where(own[:, None], 0.0, theirs))
    return found


def _widened(values: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
    blank = tf.zeros((tf.shape(values)[0], width - tf.shape(values)[1]), values.dtype)
    return tf.concat([values, blank], 1)
