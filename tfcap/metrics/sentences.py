"""Tokenized captions as flat integer arrays.

Shapes: N images, S sentences, T tokens.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Sentences:
    """Each image's candidate followed by its references, end to end.

    Attributes:
        vocabulary: The token that each id stands for.
        ids: [T] Every token.
        lengths: [S] Tokens in each sentence.
        sizes: [N] Sentences of each image, its candidate included.
    """

    vocabulary: Sequence[str]
    ids: Ints
    lengths: Ints
    sizes: Ints

    @classmethod
    def encode(cls, sentences: Iterable[Sequence[str]], sizes: Ints) -> Sentences:
        """Numbers the tokens of sentences that come in the order described above."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        number = numbers.__getitem__
        ids: list[int] = []
        lengths = []
        for tokens in sentences:
            ids += map(number, tokens)
            lengths.append(len(tokens))
        return cls(list(numbers), np.array(ids, np.int64), np.array(lengths, np.int64), sizes)

    @cached_property
    def starts(self) -> Ints:
        """[S] Where each sentence begins among the tokens."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def candidates(self) -> Ints:
        """[N] Which sentence is each image's candidate."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def image(self) -> Ints:
        """[S] The image of each sentence."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def candidate(self) -> Ints:
        """[S] The candidate that each sentence is compared with."""
        return self.candidates[self.image]

    @cached_property
    def is_reference(self) -> NDArray[np.bool_]:
        """[S] False for the candidates."""
        return self.candidate != np.arange(len(self.lengths))

    @cached_property
    def sentence(self) -> Ints:
        """[T] The sentence of each token."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def tokens(self, index: int) -> list[str]:
        """Returns one sentence as text."""
        start = self.starts[index]
        return [self.vocabulary[i] for i in self.ids[start : start + self.lengths[index]].tolist()]

    def split_compounds(self) -> Sentences:
        """Splits the tokens that hold a no-break space, such as the fraction `2 1/2`."""
        if len(" ".join(self.vocabulary).split()) == len(self.vocabulary):
            return self
        parts = Sentences.encode((token.split() for token in self.vocabulary), self.sizes)
        widths = parts.lengths[self.ids]
        ends = np.concatenate([[0], np.cumsum(widths)])
        ids = parts.ids[np.repeat(parts.starts[self.ids] - ends[:-1], widths) + np.arange(ends[-1])]
        lengths = ends[self.starts + self.lengths] - ends[self.starts]
        return Sentences(parts.vocabulary, ids, lengths, self.sizes)


def run_starts(*columns: Ints) -> NDArray[np.bool_]:
    """Marks each row that differs from the row before it."""
    changed = np.ones(len(columns[0]), bool)
    changed[1:] = columns[0][1:] != columns[0][:-1]
    for column in columns[1:]:
        changed[1:] |= column[1:] != column[:-1]
    return changed
