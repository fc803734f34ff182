"""From text to ids, in the graph.

Shapes: B images, C labels, L tokens of a label.
"""

import importlib.util
from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.text import words
from tfcap.text.vocabulary import PAD, UNKNOWN, Vocabulary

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


class LabelTokenizer:
    """Gives a label the ids that it would have in the middle of a caption.

    Attributes:
        resource: tensorflow-text's tokenizer, which a SavedModel must track. None for whole words.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self.resource = vocabulary, None
        if vocabulary.bpe:
            if not importlib.util.find_spec("tensorflow_text"):
                raise TfcapError(
                    "Subwords need tensorflow-text, which is not installed and has no build for "
                    "Windows. Install it, use WSL, or train with --set=text.subwords=0."
                )
            import tensorflow_text  # Slow to import, and whole words need none of it.

            self.resource = tensorflow_text.SentencepieceTokenizer(vocabulary.bpe)

    def __call__(self, labels: tf.Tensor) -> tf.Tensor:
        """From [B, C] to padded [B, C, L], with L at least 1. An empty label has no tokens."""
        vocabulary, flat = self._vocabulary, tf.reshape(labels, [-1])
        lower = tf.strings.lower(flat, "utf-8")
        if self.resource:
            ragged = self.resource.tokenize(tf.where(flat == "", "", " " + flat))
        else:
            tokens = split_words(lower)
            ragged = tokens.with_values(look_up(tokens.values, vocabulary.word_ids, UNKNOWN))
        ids = tf.pad(ragged.to_tensor(PAD), [[0, 0], [0, 1]])
        if vocabulary.brands:
            spellings = {
                spelling.lower(): id
                for brand, id in zip(vocabulary.brands, vocabulary.classwords, strict=True)
                for spelling in (brand.name, *brand.aliases)
            }
            brand = look_up(lower, spellings, PAD)[:, None]
            ids = tf.where(brand == PAD, ids, brand * tf.one_hot(0, tf.shape(ids)[1], 1, 0))
        return tf.reshape(ids, (*tf.unstack(tf.shape(labels), 2), tf.shape(ids)[1]))
