"""A pretrained byte-level BPE vocabulary as a `Tokenizer`.

SentencePiece does the merging, since it runs in the graph and so in a SavedModel. It reads each
byte as the character that stands for it in Hugging Face's tokenizer.json.

Shapes: B images, C texts, L tokens of a text, V tokens.
"""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import tensorflow as tf
from sentencepiece import sentencepiece_model_pb2 as proto

from tfcap.captioning.tokenizer import sentencepiece_in_graph
from tfcap.decoding.lexicon import Lexicon
from tfcap.decoding.tokenizer import Tokenizer
from tfcap.storage import files
from tfcap.text.subwords import unchanging

# So no caption starts with "In this image" or "The picture shows".
_OPENERS = ("A", "An", "Two", "Three", "Four", "Five", "Six", "Several", "Some", "Many", "People")
_VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_HIDDEN = sorted(set(range(256)) - set(_VISIBLE))
_CHARACTERS = [byte if byte in _VISIBLE else 256 + _HIDDEN.index(byte) for byte in range(256)]
_TO_LATIN_1 = {character: byte for byte, character in enumerate(_CHARACTERS)}
_PAD, _START, _END = "<|im_end|>", "<|im_start|>", "<end_of_utterance>"


class _Added(msgspec.Struct):
    id: int
    content: str


class _Pairs(msgspec.Struct):
    vocab: dict[str, int]


class _File(msgspec.Struct):
    model: _Pairs
    added_tokens: list[_Added]


class BytePairs:
    """A tokenizer.json.

    Attributes:
        marks: The ids of the tokens that are no text, such as `<image>`. No text is encoded to one.
        openers: The ids of the words that a caption may start with.
    """

    def __init__(self, path: Path) -> None:
        stored = files.read_json(path, _File)
        self.marks = {one.content: one.id for one in stored.added_tokens}
        ids = stored.model.vocab | self.marks
        model, kind = proto.ModelProto(), proto.ModelProto.SentencePiece
        model.trainer_spec.model_type = proto.TrainerSpec.BPE
        model.normalizer_spec.ParseFromString(unchanging().serialized_normalizer_spec())
        self._pieces = []
        # Ids are in the order of the merges.
        for piece in sorted(ids, key=ids.__getitem__):
            mark = piece in self.marks
            model.pieces.add(
                piece=piece, score=-ids[piece], type=kind.CONTROL if mark else kind.NORMAL
            )
            self._pieces.append(b"" if mark else piece.translate(_TO_LATIN_1).encode("latin-1"))
        model.pieces[self.marks[_START]].type = kind.UNKNOWN
        self._unknown, self._stop = ids["?"], ids["."]
        self._merger = sentencepiece_in_graph(model.SerializeToString())
        openers = self.lists([f" {one}" for one in _OPENERS])
        self.openers = [ids[0] for ids in openers if len(ids) == 1]

    def ids(self, texts: tf.Tensor | Sequence[str]) -> tf.RaggedTensor:
        """From texts [N] to their ids. A byte that the vocabulary lacks is read as "?"."""
        codes = tf.strings.unicode_decode(texts, "ISO-8859-1")
        shown = tf.strings.unicode_encode(tf.gather(_CHARACTERS, codes), "UTF-8")
        found = self._merger.tokenize(shown)
        return found.with_values(
            tf.where(found.values == self.marks[_START], self._unknown, found.values)
        )

    def closed(self, words: Sequence[str], links: Sequence[str]) -> Tokenizer:
        """Returns a tokenizer that writes only these, of which `links` end no sentence."""
        listed, linking = (
            self.lists([one if one in (",", "'s") else f" {one}" for one in some])
            for some in (words, links)
        )
        lexicon = Lexicon.closed(len(self._pieces), self.openers, listed, linking)
        pieces = [b"" if id == self._stop else one for id, one in enumerate(self._pieces)]
        return self._tokenizer(pieces, self._stop, ".", lexicon, links)

    def open(self, links: Sequence[str]) -> Tokenizer:
        """Returns a tokenizer that writes any one sentence."""
        kinds = (
            np.array([bool(re.fullmatch(pattern, piece)) for piece in self._pieces])
            for pattern in (rb"[^\x00-\x1f]+", rb'.*[.!?]"?', rb' "?[A-Z].*| "?')
        )
        lexicon = Lexicon.open(self.openers, *kinds)
        return self._tokenizer(self._pieces, self.marks[_END], "", lexicon, links)

    def _tokenizer(
        self, pieces: list[bytes], end: int, ending: str, lexicon: Lexicon, links: Sequence[str]
    ) -> Tokenizer:
        small = {f" {one}".encode() for one in links}
        return Tokenizer(
            pieces=pieces,
            first_pieces=[piece.lstrip() for piece in pieces],
            encode=functools.partial(self._encode, self.marks[_PAD]),
            pad=self.marks[_PAD],
            start=self.marks[_START],
            end=end,
            special=list(self.marks.values()),
            common=[id for id, one in enumerate(pieces) if one in small or one[:1] != b" "],
            ending=ending,
            resources=[self._merger],
            lexicon=lexicon,
        )

    def lists(self, texts: Sequence[str]) -> list[list[int]]:
        with tf.init_scope():
            return self.ids(texts).to_list()

    def _encode(self, pad: int, texts: tf.Tensor) -> tf.Tensor:
        flat = tf.reshape(texts, [-1])
        ids = self.ids(tf.where(flat == "", "", " " + flat)).to_tensor(pad)
        ids = tf.pad(ids, [[0, 0], [0, 1]], constant_values=pad)
        return tf.reshape(ids, (*tf.unstack(tf.shape(texts), 2), tf.shape(ids)[1]))
