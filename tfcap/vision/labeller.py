"""Zero-shot labels from SigLIP's `pooled` vector.

The best-scoring words alone would be near-synonyms. So labels are chosen one at a time, and each
choice lowers the words that resemble it and uses up a place in its group.

Shapes: B images, V words, K labels, D width.
"""

import dataclasses
import importlib.resources
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.storage import npz
from tfcap.storage.files import Location, PathLike, locate
from tfcap.vision import prompts

MAX_LABELS = 10
_PROMPT = "a photo of {}"
# In logits, chosen on COCO photos; docs/results.md has the figures.
_FLOOR = -6.0
_EVERYDAY_BONUS = 4.0
_REDUNDANCY = 3.0


class _Entry(NamedTuple):
    word: str
    prompt: str
    everyday: bool
    group: int
    limit: int


@dataclasses.dataclass(frozen=True, eq=False)
class ObjectLabeller:
    """Gives an image a few varied labels, out of those whose `scale * cosine + offset` is positive.

    Attributes:
        words: The labels that it can give, [V].
        embeddings: Float16 [V, D], of unit length.
        offsets: Float32 [V].
        groups: Each word's group, int32 [V].
        limits: How many labels each word's group may give, int32 [V].
        redundancy: What a word's score loses for being just like a label that is already chosen.
        count: K.
    """

    words: tuple[str, ...]
    embeddings: np.ndarray
    offsets: np.ndarray
    groups: np.ndarray
    limits: np.ndarray
    scale: float
    redundancy: float = _REDUNDANCY
    count: int = MAX_LABELS

    @classmethod
    def pretrained(
        cls, weights: str | None = None, words: Sequence[str] | None = None
    ) -> ObjectLabeller:
        """Builds one for SigLIP's `weights`, from the packaged vocabulary or from `words`."""
        if words is None:
            entries = list(_vocabulary())
        else:
            distinct = dict.fromkeys(filter(None, map(str.strip, words)))
            entries = [_Entry(w, _PROMPT.format(w), True, 0, MAX_LABELS) for w in distinct]
        if not entries:
            raise TfcapError("The labeller has no words to choose from. List at least one.")
        names, texts, everyday, groups, limits = zip(*entries, strict=True)
        embedded = prompts.embed(texts, weights)
        offsets = embedded.bias - _FLOOR + _EVERYDAY_BONUS * np.array(everyday, np.float32)
        integers = np.array([groups, limits], np.int32)
        return cls(names, embedded.embeddings, offsets, integers[0], integers[1], embedded.scale)

    def __call__(self, pooled: tf.Tensor) -> tf.Tensor:
        """From float32 [B, D] to strings [B, K], most confident first and padded with ""."""
        embeddings = tf.cast(self.embeddings, tf.float32)
        cosines = tf.matmul(tf.math.l2_normalize(pooled, 1), embeddings, transpose_b=True)
        scores = self.scale * cosines + self.offsets
        # All prompts are alike in being prompts, which says nothing about their words.
        meanings = tf.math.l2_normalize(embeddings - tf.reduce_mean(embeddings, 0), 1)
        likeness, used = tf.zeros_like(scores), tf.zeros_like(scores, tf.int32)
        free, labels = scores > 0, []
        for _ in range(self.count):
            best = tf.argmax(tf.where(free, scores - self.redundancy * likeness, -np.inf), 1)
            labels.append(tf.where(tf.reduce_any(free, 1), best, len(self.words)))
            alike = tf.matmul(tf.gather(meanings, best), meanings, transpose_b=True)
            likeness = tf.maximum(likeness, alike)
            used += tf.cast(tf.gather(self.groups, best)[:, None] == self.groups, tf.int32)
            free &= (used < self.limits) & (best[:, None] != np.arange(len(self.words)))
        return tf.gather([*self.words, ""], tf.stack(labels, 1))

    def save(self, path: PathLike | Location) -> None:
        arrays = {name: np.asarray(getattr(self, name)) for name in _FIELDS}
        npz.write(locate(path), arrays)

    @classmethod
    def load(cls, path: PathLike | Location) -> ObjectLabeller:
        arrays = npz.read(locate(path), _FIELDS)
        words, embeddings, offsets, groups, limits, *numbers = (arrays[name] for name in _FIELDS)
        shapes = {words.shape, embeddings.shape[:-1], offsets.shape, groups.shape, limits.shape}
        if shapes != {(words.size,)} or any(number.ndim for number in numbers):
            raise npz.DamagedError(path)
        scalars = (number.item() for number in numbers)
        return cls(tuple(words.tolist()), embeddings, offsets, groups, limits, *scalars)


_FIELDS = [field.name for field in dataclasses.fields(ObjectLabeller)]


def own_prompts() -> list[str]:
    return [entry.prompt for entry in _vocabulary()]


def _vocabulary() -> Iterator[_Entry]:
    """Reads objects.txt, whose first lines give its format."""
    text = importlib.resources.files("tfcap.vision").joinpath("objects.txt").read_text("utf-8")
    for group, section in enumerate(text.split("\n\n")[1:]):
        heading, words = section.split("\n", 1)
        _, limit, prompt = heading.split(" | ")
        for written in words.replace("\n", " ").split(","):
            word = written.strip(" *")
            yield _Entry(word, prompt.format(word), "*" in written, group, int(limit))
