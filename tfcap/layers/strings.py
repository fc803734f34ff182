"""Looking texts up and splitting them, in the graph."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tfcap.text import words

_BUCKETS = 2**62


def look_up(texts: tf.Tensor, ids: Mapping[str, int], default: int) -> tf.Tensor:
    """Returns each text's id. It holds only constants, so a SavedModel needs no table set up."""
    with tf.init_scope():
        hashes = tf.strings.to_hash_bucket_fast(tf.constant(list(ids), tf.string), _BUCKETS).numpy()
    order = np.argsort(hashes)
    keys = np.append(hashes[order], _BUCKETS)
    values = np.append(np.array(list(ids.values()), np.int32)[order], np.int32(default))
    wanted = tf.strings.to_hash_bucket_fast(texts, _BUCKETS)
    places = tf.reshape(tf.searchsorted(keys, tf.reshape(wanted, [-1])), tf.shape(wanted))
    found = tf.where(tf.gather(keys, places) == wanted, tf.gather(values, places), default)
    return tf.ensure_shape(found, texts.shape)


def split_words(texts: tf.Tensor) -> tf.RaggedTensor:
    """Splits [N] as `words.split` does. A text of nothing but punctuation stays as it is."""
    spaced = texts
    for pattern, replacement in words.REWRITES:
        spaced = tf.strings.regex_replace(spaced, pattern, replacement)
    return tf.strings.split(tf.where(tf.strings.strip(spaced) == "", texts, spaced))
