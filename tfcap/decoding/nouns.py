"""Giving a common noun in a slot the number and the capital that its place asks for.

Shapes: B images, N captions, T steps, C names.
"""

import numpy as np
import tensorflow as tf

from tfcap.decoding.tokenizer import Tokenizer
from tfcap.text.things import PLURAL, SINGULAR


def inflected(
    ids: tf.Tensor, marks: tf.Tensor, names: tf.Tensor, plural: tf.Tensor, tokenizer: Tokenizer
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns `marks` [B, N, T] and `names` for `detokenize`, with each form of the noun a name.

    The noun is the last of `names` [B, C], and `plural` [B] is its plural. The number follows
    `things.is_plural`.
    """
    words = [piece.decode(errors="replace").strip().lower() for piece in tokenizer.pieces]
    numbers = np.array([(word in SINGULAR) + 2 * (word in PLURAL) for word in words], np.int32)
    found, places = tf.gather(numbers, ids), tf.range(tf.shape(ids)[2])
    is_noun = marks == tf.shape(names)[1]
    before = tf.cumsum(tf.cast(is_noun, tf.int32), 2) == 0
    last = tf.reduce_max(tf.where(before & (found > 0), 3 * places + found, 0), 2, True) % 3
    form = tf.cast(last != 1, tf.int32) + 2 * tf.cast(places == 0, tf.int32)
    forms = tf.stack([names[:, -1], plural], 1)
    first = tf.strings.upper(tf.strings.substr(forms, 0, 1, "UTF8_CHAR"), "utf-8")
    capitals = first + tf.strings.regex_replace(forms, "^.", "")
    return tf.where(is_noun, marks + form, marks), tf.concat([names[:, :-1], forms, capitals], 1)
