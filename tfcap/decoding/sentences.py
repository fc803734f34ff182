"""From ids to sentences, in core TensorFlow ops, so that any server can run it."""

import tensorflow as tf

from tfcap.text.vocabulary import Vocabulary


def detokenize(ids: tf.Tensor, vocabulary: Vocabulary) -> tf.Tensor:
    """Returns [...] sentences for ids [..., T]. A row without words gives empty text."""
    first, later = vocabulary.pieces()
    rest = tf.strings.reduce_join(tf.gather(later, ids[..., 1:]), axis=-1)
    text = tf.gather(first, ids[..., 0]) + rest
    closed = tf.strings.regex_full_match(text, "(.*[.!?])?")  # A brand may end like a sentence.
    return tf.where(closed, text, text + vocabulary.ending)
