"""All that a model says of a batch of images, as tensors.

Shapes: B images, N captions kept, C labels or brands.

A batch has features or `pixels`, the labels of `labels`, and optionally `boosts` [2]
for the object and the entity coverage.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tfcap.captioning import given
from tfcap.captioning.labels import Entities
from tfcap.captioning.model import Captioning
from tfcap.compute import threads
from tfcap.config import SearchConfig
from tfcap.decoding.beam_search import Beams, beam_search
from tfcap.decoding.sentences import detokenize
from tfcap.models.base import Start, Tensors

# With fewer images, each stream would spend its time on reading the same weights.
_FEWEST_IN_A_STREAM = 4
_GIVEN = {
    "object_labels": tf.TensorSpec((None, None), tf.string),
    "entity_labels": tf.TensorSpec((None, None), tf.string),
    "sources": tf.TensorSpec((None, None), tf.string),
    "required": tf.TensorSpec((None, None), tf.bool),
    "boosts": tf.TensorSpec((2,)),
}


def generate(
    captioning: Captioning, batch: Tensors, search: SearchConfig, keep: int = 1
) -> Tensors:
    """Returns what `outputs.read` puts into words.

    | Tensor | Shape | Holds |
    |---|---|---|
    | `captions`, `scores` | [B, N] | Best first. Empty at minus infinity where there are no more |
    | `object_labels` | [B, C] | Those given, or else the labeller's |
    | `names`, `sources` | [B, C] | With `sources` in the batch, the best caption's `TYPE:Name`s |
    | `confidences` | [B, C] | Of the model's own brands; 0 unless named or the head's choice |

    The ratings are those of `Heads.ratings`. A model that writes nothing has scores of 0.
    """
    batch = captioning.labelled(captioning.encode(batch))
    start, entities, beams, captions = write(captioning, batch, search, keep)
    embedding, carriers = tf.cast(start.embedding, tf.float32), entities.carriers[..., None]
    outputs = captioning.heads.ratings(embedding) | {
        "captions": captions,
        "scores": beams.scores,
        "object_labels": batch["object_labels"],
    }
    named = tf.zeros_like(carriers[:, :0, 0], tf.bool)
    if classwords := captioning.vocabulary.classwords:
        named = tf.reduce_any(beams.ids[:, 0, :, None] == classwords, axis=1)
        chances = tf.nn.softmax(captioning.heads.brand_logits(embedding))
        chosen = (chances == tf.reduce_max(chances, 1, keepdims=True))[:, 1:]
        outputs["confidences"] = tf.where(named | chosen, tf.maximum(chances[:, 1:], 1e-9), 0.0)
    if "sources" in batch:
        held = tf.reduce_any((beams.names[:, :1] == carriers + 1) & (carriers >= 0), 2)
        if not captioning.vocabulary.slots:  # It spells the offers that it takes up.
            held |= given.spelt(captions[:, 0], tf.where(held, "", entities.names))
        outputs |= given.held_names(batch, held, captioning.vocabulary.brands, named)
    return outputs


class Written(NamedTuple):
    """The best beams and their sentences [B, N], with what they came from."""

    start: Start
    entities: Entities
    beams: Beams
    captions: tf.Tensor


def write(captioning: Captioning, batch: Tensors, search: SearchConfig, keep: int) -> Written:
    model, vocabulary = captioning.model, captioning.vocabulary
    entities = captioning.labels.entities(batch)
    inputs = captioning.inputs(batch, entities)
    start = model.start(inputs, lambda predicted: _aim(predicted, batch, entities))
    if not captioning.writes:
        scores = tf.zeros((tf.shape(start.embedding)[0], keep))
        return Written(start, entities, Beams.empty(scores, 1), tf.fill(tf.shape(scores), ""))
    names = captioning.labels.names(entities) if vocabulary.slots or "required" in batch else None
    beams = beam_search(model.step, start.context, start.state, search, keep, names)
    marks = None if names is None else beams.names
    captions = detokenize(beams.ids, vocabulary, marks, entities.names)
    return Written(start, entities, beams, tf.where(tf.math.is_finite(beams.scores), captions, ""))


def _aim(predicted: tf.Tensor, batch: Tensors, entities: Entities) -> tf.Tensor:
    """Returns the regressors' scores times the boosts.

    A score without labels is 0, as in training, and none is above 1. The entity recall is at least
    the share of the entities that are required.
    """
    objects, names, required = (
        tf.math.count_nonzero(one, 1, dtype=tf.float32)
        for one in (batch["object_labels"], entities.names, entities.required)
    )
    least = tf.stack([0 * objects, tf.math.divide_no_nan(required, names)], 1)
    most = tf.sign(tf.stack([objects, names], 1))
    return tf.clip_by_value(predicted * batch.get("boosts", 1.0), least, most)


def generator(
    captioning: Captioning, search: SearchConfig, keep: int = 1
) -> Callable[[Tensors], Tensors]:
    """Returns `generate` as a graph function of a batch, traced once for any batch size."""
    shapes = captioning.feature_shapes | {"recalled": (captioning.config.model.recalled,)}
    specs = {name: tf.TensorSpec((None, *shape)) for name, shape in shapes.items()} | _GIVEN

    @functools.cache
    def graph(*names: str) -> Callable[..., Tensors]:
        def run(*tensors: tf.Tensor) -> Tensors:
            return generate(captioning, dict(zip(names, tensors, strict=True)), search, keep)

        with captioning.inferring(), captioning.executing():
            return tf.function(run, autograph=False).get_concrete_function(*map(specs.get, names))

    def call(batch: Tensors) -> Tensors:
        encoded = captioning.encode(batch)
        inputs = {name: encoded[name] for name in specs if name in encoded}
        function, images = graph(*inputs), len(inputs["object_labels"])

        def run(part: slice) -> Tensors:
            rows = (one if name == "boosts" else one[part] for name, one in inputs.items())
            with captioning.executing():
                return function(*map(tf.convert_to_tensor, rows))

        first, *others = parts = threads.in_parts(run, images, _FEWEST_IN_A_STREAM)
        if not others:
            return first
        return {name: tf.concat([one[name] for one in parts], 0) for name in first}

    return call
