"""The one thing that a picture shows, out of many thousands, in a word that is likely to be true.

Each concept has a chain of words from specific to broad, such as luna moth, moth, insect. A word's
share is the probability of all the concepts that have it in their chains. Where several moths are
alike, no species has much of it, and the answer is "moth".

Shapes: B images, N concepts, K likeliest concepts, L words in a chain, W words, D width.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfcap.decoding.beam_search import best_of
from tfcap.storage import npz
from tfcap.storage.files import Location, PathLike, locate
from tfcap.vision import prompts

_LIKELIEST = 32
# The most concepts whose words are `related`, and the probability that each needs.
_RELATED, _RELATED_CHANCE = 4, 0.05


class Word(NamedTuple):
    """A common noun.

    Attributes:
        everyday: Captions use it enough for a decoder to know it.
        personal: It is also said of people, as "admiral" and "pig" are.
    """

    text: str
    plural: str
    countable: bool
    everyday: bool
    personal: bool = False


class Concept(NamedTuple):
    """`prior` is added to the logit. With an empty `chain` it only takes probability away."""

    prompt: str
    prior: float
    chain: tuple[Word, ...]


class Named(NamedTuple):
    """What each image shows. Where no word is likely enough, it is "" and its share is 0.

    Attributes:
        word, plural: Strings [B].
        countable: Bool [B].
        share: The probability of the concepts under `word`, float32 [B].
        cosine: That of the likeliest concept with the image, float32 [B].
        everyday: The nearest everyday word at or above `word`, or "", strings [B].
        personal: Whether any word at or above `word` is personal, bool [B].
        related: All the words of the likely concepts, singular and plural, strings [B, any].
    """

    word: tf.Tensor
    plural: tf.Tensor
    countable: tf.Tensor
    share: tf.Tensor
    cosine: tf.Tensor
    everyday: tf.Tensor
    personal: tf.Tensor
    related: tf.Tensor


@dataclasses.dataclass(frozen=True, eq=False)
class ConceptLabeller:
    """Names an image with the most specific word that has enough of the probability.

    Attributes:
        embeddings: Int8 [N, D], of unit length once multiplied by `scales` [N].
        priors: Float32 [N].
        chains: Each concept's words, int32 [N, L], padded with 0.
        words, plurals: UTF-8 [W]. Word 0 is "".
        countable, everyday, personal: Bool [W].
        temperature: What a cosine is divided by to give a logit.
        threshold: The share that a word needs.
    """

    embeddings: np.ndarray
    scales: np.ndarray
    priors: np.ndarray
    chains: np.ndarray
    words: np.ndarray
    plurals: np.ndarray
    countable: np.ndarray
    everyday: np.ndarray
    personal: np.ndarray
    temperature: float = 0.0055
    threshold: float = 0.45

    @classmethod
    def pretrained(cls, concepts: Sequence[Concept], weights: str | None = None) -> ConceptLabeller:
        """Builds one for SigLIP's `weights`, a folder or Hugging Face name."""
        vectors = prompts.embed([one.prompt for one in concepts], weights).embeddings
        vectors = vectors.astype(np.float32)
        scales = np.abs(vectors).max(1) / 127
        words = {"": Word("", "", False, False)}
        words |= {word.text: word for one in concepts for word in one.chain}
        ids = {text: index for index, text in enumerate(words)}
        chains = np.zeros((len(concepts), max(1, *(len(one.chain) for one in concepts))), np.int32)
        for row, one in zip(chains, concepts, strict=True):
            row[: len(one.chain)] = [ids[word.text] for word in one.chain]
        texts, plurals, countable, everyday, personal = map(
            np.array, zip(*words.values(), strict=True)
        )
        return cls(
            np.rint(vectors / scales[:, None]).astype(np.int8),
            scales,
            np.array([one.prior for one in concepts], np.float32),
            chains,
            np.char.encode(texts, "utf-8"),
            np.char.encode(plurals, "utf-8"),
            countable,
            everyday,
            personal,
        )

    def __call__(self, pooled: tf.Tensor) -> Named:
        """Names the images whose vectors are `pooled`, float32 [B, D]."""
        held = self._tensors
        unit = tf.math.l2_normalize(pooled, 1)
        cosines = tf.matmul(unit, held["embeddings"], transpose_b=True) * held["scales"]
        everything = tf.nn.softmax(cosines / self.temperature + held["priors"])
        likeliest = best_of(everything[:, None], min(_LIKELIEST, len(self.priors)))
        chances, best = (part[:, 0] for part in likeliest)
        chains = tf.gather(held["chains"], best)
        word, share = self._back_off(chains, chances)
        likely = tf.where(chances[..., None] >= _RELATED_CHANCE, chains, 0)[:, :_RELATED]
        related = tf.reshape(likely, (-1, likely.shape[1] * likely.shape[2]))
        reached = tf.cumsum(tf.cast(chains == word[:, None, None], tf.int32), 2) > 0
        above = tf.where(reached, chains, 0)
        everyday = tf.where(tf.gather(held["everyday"], above), above, 0)
        return Named(
            tf.gather(held["words"], word),
            tf.gather(held["plurals"], word),
            tf.gather(held["countable"], word),
            share,
            tf.gather(cosines, best[:, 0], batch_dims=1),
            tf.gather(held["words"], _first(_first(everyday))),
            tf.reduce_any(tf.gather(held["personal"], above), (1, 2)),
            tf.concat([tf.gather(held[form], related) for form in ("words", "plurals")], 1),
        )

    def _back_off(self, chains: tf.Tensor, chances: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """From `chains` [B, K, L] and their `chances` [B, K] to a word and its share, each [B]."""
        words = tf.reshape(chains, (-1, chains.shape[1] * chains.shape[2]))
        same = tf.cast(words[:, :, None] == words[:, None], tf.float32)
        shares = tf.linalg.matvec(same, tf.repeat(chances, chains.shape[2], 1))
        passes = tf.cast((shares >= self.threshold) & (words > 0), tf.float32)
        before = tf.cumsum(tf.reshape(passes, tf.shape(chains)), 2, exclusive=True)
        specific = tf.linalg.matvec(same, tf.reshape(before, tf.shape(words))) == 0
        place = tf.argmax(passes * (shares + tf.cast(specific, tf.float32)), 1)
        chosen = (words * tf.cast(passes, tf.int32), shares * passes)
        return tuple(tf.gather(values, place, batch_dims=1) for values in chosen)

    @functools.cached_property
    def _tensors(self) -> dict[str, tf.Tensor]:
        # A graph captures eager tensors, where it would copy arrays into itself as constants.
        with tf.init_scope():
            tensors = {name: tf.constant(getattr(self, name)) for name in _ARRAYS}
            # Casting at every call would take longer than the product does.
            return tensors | {"embeddings": tf.cast(tensors["embeddings"], tf.float32)}

    def save(self, path: PathLike | Location) -> None:
        npz.write(locate(path), {name: np.asarray(getattr(self, name)) for name in _FIELDS})

    @classmethod
    def load(cls, path: PathLike | Location) -> ConceptLabeller:
        arrays = npz.read(locate(path), _FIELDS)
        values: list[Any] = [arrays[n] if n in _ARRAYS else arrays[n].item() for n in _FIELDS]
        return cls(*values)


_FIELDS = [field.name for field in dataclasses.fields(ConceptLabeller)]
_ARRAYS = [field.name for field in dataclasses.fields(ConceptLabeller) if field.type is np.ndarray]


def _first(words: tf.Tensor) -> tf.Tensor:
    """The first along the last axis that is not 0, or else 0."""
    earlier = tf.cumsum(words, -1, exclusive=True)
    return tf.reduce_sum(tf.where(earlier == 0, words, 0), -1)
