"""A run's own vocabulary as a `Tokenizer`."""

import functools
import importlib.util
from typing import Any

import tensorflow as tf

from tfcap.decoding.tokenizer import Tokenizer
from tfcap.errors import TfcapError
from tfcap.layers.strings import look_up, split_words
from tfcap.text.vocabulary import END, PAD, START, UNKNOWN, Vocabulary

# A vocabulary of words starts with the commonest.
_COMMON = range(UNKNOWN + 1, UNKNOWN + 9)


def tokenizer_of(vocabulary: Vocabulary) -> Tokenizer:
    first, later = vocabulary.pieces()
    subwords = sentencepiece_in_graph(vocabulary.bpe) if vocabulary.bpe else None
    types = vocabulary.type_ids if vocabulary.slots else {}
    return Tokenizer(
        pieces=later,
        first_pieces=first,
        encode=functools.partial(_encode, vocabulary, subwords),
        pad=PAD,
        start=START,
        end=END,
        special=(PAD, START, END, UNKNOWN),
        common=_COMMON,
        whole_words=not subwords,
        ending=vocabulary.ending,
        slots={kind: vocabulary.slots[index] for kind, index in types.items()},
        brands=vocabulary.classwords,
        resources=[subwords] if subwords else [],
    )


def sentencepiece_in_graph(model: bytes) -> Any:
    if not importlib.util.find_spec("tensorflow_text"):
        raise TfcapError(
            "Subwords need tensorflow-text, which is not installed and has no build for "
            "Windows. Install it, use WSL, or train with --set=text.subwords=0."
        )
    import tensorflow_text  # Slow to import, and whole words need none of it.

    return tensorflow_text.SentencepieceTokenizer(model)


def _encode(vocabulary: Vocabulary, subwords: Any, labels: tf.Tensor) -> tf.Tensor:
    """L is at least 1. An empty label has no tokens, and a brand has its classword."""
    flat = tf.reshape(labels, [-1])
    lower = tf.strings.lower(flat, "utf-8")
    if subwords:
        ragged = subwords.tokenize(tf.where(flat == "", "", " " + flat))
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
