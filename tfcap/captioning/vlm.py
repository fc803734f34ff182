"""Captioning with SmolVLM, under the search and the rules for names that every model has.

Shapes: B images, N captions kept, C names, L tokens of a name, V tokens.

A batch is as for `generation.generate`, with `image_tokens` beside the starter's `pooled`.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence

import keras
import numpy as np
import tensorflow as tf

from tfcap.captioning import checking, generation, given, prompting
from tfcap.captioning.byte_pairs import BytePairs
from tfcap.captioning.entities import Entities
from tfcap.captioning.model import Model
from tfcap.captioning.tracing import traced
from tfcap.compute.arithmetic import Arithmetic
from tfcap.config import SearchConfig
from tfcap.decoding.beam_search import beam_search
from tfcap.decoding.constraints import Names
from tfcap.decoding.tokenizer import Tokenizer
from tfcap.models.base import Tensors
from tfcap.models.smolvlm import SmolVlm
from tfcap.schema.run_info import Calibration
from tfcap.vision.backbone import Backbone

SEARCH = SearchConfig(beam_size=3, max_length=30, length_penalty=0.5, repeat_penalty=1.0)
# Of all an image's names. Each takes a step of the search.
MOST_NAME_TOKENS = 128
_LIKELY = 0.5
_LINKS = b"at by during for from in near of on outside over the to with".split()
OPEN = "The vocabulary was open, so other names may appear"


@dataclasses.dataclass(frozen=True, eq=False)
class Vlm:
    """SmolVLM, with all that it needs to caption a photo.

    Attributes:
        starter: It tells whether anyone is shown and what the subject is, and checks the caption.
        arithmetic: The network's.
        links: The small words, which may come twice.
        open: Whether the tokenizer writes any word.
    """

    starter: Model
    backbone: Backbone
    network: SmolVlm
    arithmetic: Arithmetic
    pairs: BytePairs
    tokenizer: Tokenizer
    links: Sequence[str]
    calibration: Calibration
    open: bool = False

    def opened(self) -> Vlm:
        return dataclasses.replace(self, tokenizer=self.pairs.open(self.links), open=True)

    @property
    def parts(self) -> list[keras.Layer | object]:
        """What a SavedModel must track, beside the starter."""
        return [self.network, self.backbone.model, *self.tokenizer.resources]

    def features(self, pixels: np.ndarray | tf.Tensor) -> Tensors:
        return {"image_tokens": self.backbone.encoder(self.backbone.grid)(pixels)["grid"]}


def generate(vlm: Vlm, batch: Tensors, search: SearchConfig, keep: int = 1) -> Tensors:
    """Returns the tensors of `generation.generate`."""
    starter, tokenizer = vlm.starter, vlm.tokenizer
    look = checking.look_at(starter, batch["pooled"])
    entities, misfit = Entities.of(batch, starter.tokenizer).without_people(
        look.nobody, starter.tokenizer
    )
    text = prompting.text_of(entities, _subject(batch["object_labels"], look), vlm.open)
    image = batch["image_tokens"]
    start = vlm.network.start(image, *prompting.ids_of(vlm.pairs, text, image.shape[1]))
    names = _names(vlm, entities)
    beams = beam_search(
        vlm.network.step, start.context, start.state, tokenizer, search, keep, names
    )
    captions = generation.sentences(tokenizer, search, beams, beams.names, entities.names)
    evidence = _evidence(vlm, batch["pooled"], look, captions[:, 0])
    outputs = checking.verdict(vlm.calibration, evidence, beams, misfit)
    if vlm.open:
        outputs["review"] = tf.pad(outputs["review"], [[0, 0], [0, 1]], constant_values=OPEN)
    outputs |= {"captions": captions, "scores": beams.scores}
    if "sources" in batch:
        held = entities.held(beams.names[:, 0])
        if vlm.open:  # It may spell an offer by itself.
            held |= given.spelt(captions[:, 0], tf.where(held, "", entities.names))
        outputs |= given.held_names(batch, held)
    return outputs


def generator(vlm: Vlm, search: SearchConfig) -> Callable[[Tensors], Tensors]:
    """Returns `generate` as a graph function of a batch."""
    shapes = {"image_tokens": (vlm.backbone.grid**2, vlm.backbone.width)}
    run = functools.partial(generate, vlm, search=search)
    return traced(run, vlm.starter.feature_shapes | shapes, vlm.arithmetic, fewest=1)


def _subject(objects: tf.Tensor, look: checking.Look) -> tf.Tensor:
    """[B]: the user's first object, or else a likely concept."""
    first = tf.pad(objects, [[0, 0], [0, 1]], constant_values="")[:, 0]
    return tf.where(
        first != "", first, tf.where(look.concept.share >= _LIKELY, look.concept.word, "")
    )


def _names(vlm: Vlm, entities: Entities) -> Names:
    """A person comes first, or would be put "in the background". A brand or a place does not, or
    would be all of the caption. Only a brand may describe a noun, as the search would otherwise
    pay its debts at once: "A Paris and Unicef map".
    """
    tokenizer, people = vlm.tokenizer, entities.people(vlm.starter.tokenizer)
    names = _bounded(entities.to_place(tokenizer, spare_slots=True), tokenizer)
    anyone = tf.reduce_any(people & entities.required, 1, keepdims=True)
    reserved = anyone & tokenizer.mask(vlm.pairs.openers)
    leading = people | (entities.types == "ANIMAL") & ~anyone
    kinds = entities.ids(vlm.starter.tokenizer)[..., 0]
    linked = kinds != vlm.starter.tokenizer.slots["BRAND"]
    links = tf.constant([piece[:1] == b" " and piece[1:] in _LINKS for piece in tokenizer.pieces])
    return names._replace(reserved=reserved, leading=leading, linked=linked & ~leading, links=links)


def _bounded(names: Names, tokenizer: Tokenizer) -> Names:
    """Past the limit, an offer is dropped, and required names get a token that is never written."""
    lengths = tf.math.count_nonzero(names.tokens != tokenizer.pad, 2, dtype=tf.int32)
    owed = tf.reduce_sum(tf.where(names.required, lengths, 0), 1, keepdims=True)
    unfit = tf.where(names.required, owed, lengths) > MOST_NAME_TOKENS
    tokens = names.tokens[..., :MOST_NAME_TOKENS]
    refusal = tf.one_hot(0, tf.shape(tokens)[2], tokenizer.start, tokenizer.pad)
    return names._replace(tokens=tf.where(unfit[..., None], refusal, tokens))


def _evidence(vlm: Vlm, pooled: tf.Tensor, look: checking.Look, caption: tf.Tensor) -> Tensors:
    known = checking.known_ids(vlm.starter, caption[:, None])
    return {
        "match": checking.match(vlm.starter, known, pooled)[:, 0],
        "supported": checking.supported(vlm.starter, known[:, 0], look),
    }
