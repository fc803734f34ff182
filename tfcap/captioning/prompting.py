"""SmolVLM's prompt: its chat template, around the image, what is known of it and the request.

Shapes: B images, C names, S tokens.
"""

import tensorflow as tf

from tfcap.captioning.byte_pairs import BytePairs
from tfcap.captioning.entities import Entities
from tfcap.layers.packing import rounded_up
from tfcap.layers.strings import look_up
from tfcap.text.entity_types import BROADER, PEOPLE, PERSON

REQUEST = "Write a short caption for this photo"
# Asked to include a name in quotes, the model says that it is written on something.
_TOLD = {
    PERSON: "The person is",
    "BRAND": "The brand is",
    "PLACE": "It was taken in",
    "ORGANIZATION": "It is from",
    "EVENT": "It was taken during",
    "ANIMAL": "The animal is called",
}
_MOST_TOKENS = 256


def text_of(entities: Entities, subject: tf.Tensor, may_quote: bool) -> tf.Tensor:
    """[B]: the request for images with these names, and with a `subject` [B] or ""."""
    numbers = {kind: number for number, kind in enumerate(_TOLD)}
    numbers |= {narrow: numbers[broad] for narrow, broad in (BROADER | {PEOPLE: PERSON}).items()}
    told = tf.gather([*_TOLD.values(), "It is about"], look_up(entities.types, numbers, len(_TOLD)))
    facts = tf.where(entities.names == "", "", " " + told + " " + entities.names + ".")
    known = tf.strings.reduce_join(facts, 1)
    plain = "." if may_quote else ", without quoting any text."
    manner = tf.where(known == "", plain, "." + known + " Mention this in the caption.")
    return REQUEST + tf.where(subject == "", "", " of a " + subject) + manner


def ids_of(pairs: BytePairs, texts: tf.Tensor, image_tokens: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the ids [B, S] of prompts for `texts` [B], and which of them are no padding."""
    mark = pairs.marks
    user, assistant = pairs.lists(["User:", "\nAssistant:"])
    edge = mark["<fake_token_around_image>"]
    image = [edge, mark["<global-img>"], *[mark["<image>"]] * image_tokens, edge]
    head, tail = [mark["<|im_start|>"], *user, *image], [mark["<end_of_utterance>"], *assistant]
    own = pairs.ids(texts).to_tensor(-1)[:, :_MOST_TOKENS]
    length = tf.shape(own)[1] + len(head) + len(tail)
    own = tf.pad(own, [[0, 0], [0, rounded_up(length, 4) - length]], constant_values=-1)
    first, last = (tf.tile([part], (tf.size(texts), 1)) for part in (head, tail))
    ids = tf.concat([first, own, last], 1)
    return tf.maximum(ids, 0), ids >= 0
