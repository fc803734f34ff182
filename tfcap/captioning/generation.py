"""All that a model says of a batch of images, as tensors.

Shapes: B images, N captions kept, C labels or brands.

A batch has features or `pixels`, the labels of `records.batches`, and optionally `boosts` [2]
for the object and the entity coverage.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import tensorflow as tf

from tfcap.captioning import checking, given, inputs, keeping
from tfcap.captioning.entities import Entities
from tfcap.captioning.model import Model
from tfcap.captioning.tracing import traced
from tfcap.config import SearchConfig
from tfcap.decoding import consensus, nouns, sampling
from tfcap.decoding.beam_search import Beams, beam_search
from tfcap.decoding.sentences import detokenize
from tfcap.decoding.tokenizer import Tokenizer
from tfcap.errors import TfcapError
from tfcap.models.base import Start, Tensors
from tfcap.schema.run_info import BRANDED, CAPTIONED

# With fewer images, each thread would spend its time on reading the same weights.
_FEWEST_FOR_A_THREAD = 4


class Written(NamedTuple):
    """The best beams and their sentences [B, N], with what they came from."""

    start: Start
    entities: Entities
    beams: Beams
    captions: tf.Tensor


def generate(model: Model, batch: Tensors, search: SearchConfig, keep: int = 1) -> Tensors:
    """Returns what `outputs.read` puts into words.

    | Tensor | Shape | Holds |
    |---|---|---|
    | `captions`, `scores` | [B, N] | Best first. Empty at minus infinity where there are no more |
    | `object_labels` | [B, C] | Those given, or else the labeller's |
    | `names`, `sources` | [B, C] | With `sources` in the batch, the best caption's `TYPE:Name`s |
    | `confidences` | [B, C] | Of the model's own brands; 0 unless named or the head's choice |

    The ratings are those of `Heads.ratings`, and a model with a checker adds `checking.verdict`. A
    model that writes nothing has scores of 0.
    """
    batch = inputs.with_features(model, batch)
    if model.starter and "text" not in batch:
        look = checking.look_at(model.starter, batch["pooled"])
        return _checked(model, batch | {"recalled": look.recalled.vector}, search, keep, look)
    batch = inputs.with_objects(model, batch)
    return _described(model, batch, write(model, batch, search, keep))


def _described(
    model: Model,
    batch: Tensors,
    written: Written,
    own: tf.Tensor | bool = True,
    branded: tf.Tensor | bool = True,
) -> Tensors:
    """Brands count where the caption is `own` [B, 1], and the head's choice where `branded`."""
    start, entities, beams, captions = written
    embedding = tf.cast(start.embedding, tf.float32)
    outputs = model.heads.ratings(embedding)
    outputs |= {
        "captions": captions,
        "scores": beams.scores,
        "object_labels": batch["object_labels"],
    }
    named = None
    if classwords := model.vocabulary.classwords:
        named = tf.reduce_any(beams.ids[:, 0, :, None] == classwords, axis=1) & own
        chances = tf.nn.softmax(model.heads.brand_logits(embedding))
        chosen = (chances == tf.reduce_max(chances, 1, keepdims=True))[:, 1:] & branded
        outputs["confidences"] = tf.where(named | chosen, tf.maximum(chances[:, 1:], 1e-9), 0.0)
    if "sources" in batch:
        held = entities.held(beams.names[:, 0])
        if not model.vocabulary.slots:  # It spells the offers that it takes up.
            held |= given.spelt(captions[:, 0], tf.where(held, "", entities.names))
        outputs |= given.held_names(batch, held, model.vocabulary.brands, named)
    return outputs


def write(
    model: Model, batch: Tensors, search: SearchConfig, keep: int, entities: Entities | None = None
) -> Written:
    entities = entities or Entities.of(batch, model.tokenizer)
    start, beams = _search(model, batch, entities, search, keep)
    marks = beams.names if model.tokenizer.slots or "required" in batch else None
    captions = sentences(model.tokenizer, search, beams, marks, entities.names)
    return Written(start, entities, beams, captions)


def _checked(
    model: Model, batch: Tensors, search: SearchConfig, keep: int, look: checking.Look
) -> Tensors:
    """`generate` for the starter, and for a model that holds it."""
    if not model.parent:
        return _by_starter(model, batch, search, keep, look)
    kept = _checked(model.parent, batch, keeping.search_of(model.parent, search), keep, look)
    batch, pooled, tokenizer = inputs.with_objects(model, batch), batch["pooled"], model.tokenizer
    entities, misfit = Entities.of(batch, tokenizer).without_people(look.nobody, tokenizer)
    written = write(model, batch, search, keep, entities)
    own, branded = (keeping.covered(model, kind, pooled, look) for kind in (CAPTIONED, BRANDED))
    tuned = _described(model, batch, written, own[:, None], branded[:, None])
    assert model.starter
    tuned |= keeping.verdict(model.starter, kept, written.beams, misfit, pooled, look)
    return keeping.chosen(own, tuned, kept)


def _by_starter(
    model: Model, batch: Tensors, search: SearchConfig, keep: int, look: checking.Look
) -> Tensors:
    unguessed, batch = batch, inputs.with_objects(model, batch, look.concept.everyday[:, None])
    entities, misfit = checking.fitted(model, Entities.of(batch, model.tokenizer), look)
    banned = checking.banned(model, entities, look)
    start, beams = _search(model, batch, entities, search, search.beam_size, banned)
    beams, evidence = checking.reranked(model, beams, batch["pooled"], look, entities)
    beams = Beams(*(one[:, :keep] for one in beams))
    forms = (beams.ids, beams.names, entities.names, look.concept.plural, model.tokenizer)
    captions = sentences(model.tokenizer, search, beams, *nouns.inflected(*forms))
    written = Written(start, Entities(*(one[:, :-1] for one in entities)), beams, captions)
    assert model.info.checks
    verdict = checking.verdict(model.info.checks, evidence, beams, misfit)
    return _described(model, unguessed, written) | verdict


def _search(
    model: Model,
    batch: Tensors,
    entities: Entities,
    search: SearchConfig,
    keep: int,
    banned: tf.Tensor | bool = False,
) -> tuple[Start, Beams]:
    """`banned` [B, V] are tokens that an image's captions may not have."""
    network, tokenizer = model.network, model.tokenizer
    boost = functools.partial(_boosted, batch=batch, entities=entities)
    start = network.start(inputs.for_network(model, batch, entities), boost)
    if not model.writes or (model.parent and CAPTIONED not in model.examples):
        return start, Beams.empty(tf.zeros((tf.shape(start.embedding)[0], keep)), 1, tokenizer.pad)
    names = None
    if tokenizer.slots or "required" in batch:
        names = entities.to_place(tokenizer, search.spare_slots)
        names = names._replace(reserved=names.reserved | banned)
    decoder = (network.step, start.context, start.state, tokenizer)
    if not search.samples:
        return start, beam_search(*decoder, search, keep, names)
    beams = beam_search(*decoder, search, search.beam_size, names)
    samples = sampling.sample(*decoder, search.samples, search.max_length)
    bonus = 0.0
    if model.judge and "text" not in batch:
        captions = sentences(tokenizer, search, beams, names and beams.names, entities.names)
        known = checking.known_ids(model.judge, captions)
        bonus = search.match * checking.match(model.judge, known, batch["pooled"])
    beams = consensus.reranked(beams, samples, tokenizer, bonus)
    return start, Beams(*(one[:, :keep] for one in beams))


def sentences(
    tokenizer: Tokenizer, search: SearchConfig, beams: Beams, marks: tf.Tensor, names: tf.Tensor
) -> tf.Tensor:
    captions = detokenize(beams.ids, tokenizer, marks, names, search.gender_neutral)
    return tf.where(tf.math.is_finite(beams.scores), captions, "")


def _boosted(predicted: tf.Tensor, batch: Tensors, entities: Entities) -> tf.Tensor:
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


def adjusted(search: SearchConfig, beam_size: int | None, neutral: bool = False) -> SearchConfig:
    """Returns a model's settings with those that its user has asked for."""
    search = msgspec.structs.replace(search, gender_neutral=neutral or search.gender_neutral)
    if beam_size is None:
        return search
    try:
        return msgspec.convert(msgspec.to_builtins(search) | {"beam_size": beam_size}, SearchConfig)
    except msgspec.ValidationError:
        raise TfcapError(f"The beam size must be from 1 to 64, not {beam_size}.") from None


def generator(model: Model, search: SearchConfig, keep: int = 1) -> Callable[[Tensors], Tensors]:
    """Returns `generate` as a graph function of a batch."""
    shapes = model.feature_shapes | {"text": model.feature_shapes["pooled"]}
    run = functools.partial(generate, model, search=search, keep=keep)
    graph = traced(run, shapes, model.arithmetic, _FEWEST_FOR_A_THREAD)
    return lambda batch: graph(inputs.with_features(model, batch))
