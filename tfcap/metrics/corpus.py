"""One system's captions beside their references, in the forms that metrics read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfcap.metrics.ngrams import NgramCounts, count_ngrams
from tfcap.metrics.sentences import Sentences
from tfcap.text import treebank


@dataclass(frozen=True, eq=False)
class Corpus:
    """Each form is computed when a metric first asks for it, and shared from then on.

    Attributes:
        predictions: One raw caption for each image.
        references: At least one raw caption for each image.
        tokenize: `str.split` suits text that is tokenized already.
    """

    predictions: Sequence[str]
    references: Sequence[Sequence[str]]
    tokenize: Callable[[str], Sequence[str]] = treebank.tokenize

    @cached_property
    def tokens(self) -> Sentences:
        """The tokenizer's tokens."""
        sizes = np.array([1 + len(captions) for captions in self.references], np.int64)
        return Sentences.encode(map(self.tokenize, self._captions()), sizes)

    @cached_property
    def words(self) -> Sentences:
        """What n-grams are made of. To pycocoevalcap's ROUGE-L alone, `2 1/2` is one word."""
        return self.tokens.split_compounds()

    @cached_property
    def ngrams(self) -> list[NgramCounts]:
        """Counts over `words`, for n = 1 to 4."""
        return count_ngrams(self.words)

    def tokenized(self) -> Iterator[tuple[str, list[str]]]:
        """Yields each image's candidate and references as tokens joined by spaces."""
        for first, size in zip(self.tokens.candidates, self.tokens.sizes, strict=True):
            lines = [" ".join(self.tokens.tokens(index)) for index in range(first, first + size)]
            yield lines[0], lines[1:]

    def distinct_share(self) -> float:
        """Returns the number of different candidates, as tokens, over the number of images."""
        text = self.tokens
        starts = text.starts[text.candidates]
        spans = zip(starts.tolist(), (starts + text.lengths[text.candidates]).tolist(), strict=True)
        return len({text.ids[start:end].tobytes() for start, end in spans}) / len(starts)

    def _captions(self) -> Iterator[str]:
        for prediction, references in zip(self.predictions, self.references, strict=True):
            yield prediction
            yield from references
