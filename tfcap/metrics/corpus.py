"""One system's captions beside their references, in the forms that metrics read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfcap.metrics.chunks import chunks
from tfcap.metrics.ngrams import NgramCounts, count_ngrams
from tfcap.metrics.sentences import Sentences
from tfcap.storage.lazy import Spool
from tfcap.text import treebank


class Tokenized:
    """Each form is computed when a metric first asks for it, and shared from then on."""

    def __init__(self, tokens: Sentences) -> None:
        self.tokens = tokens

    @cached_property
    def words(self) -> Sentences:
        """What n-grams are made of. To pycocoevalcap's ROUGE-L alone, `2 1/2` is one word."""
        return self.tokens.split_compounds()

    @cached_property
    def ngrams(self) -> list[NgramCounts]:
        """Counts over `words`, for n = 1 to 4."""
        return count_ngrams(self.words)


@dataclass(frozen=True, eq=False)
class Corpus(Tokenized):
    """Raw captions, which may lie on disk. `tokens`, `words` and `ngrams` hold all the images.

    Attributes:
        predictions: One raw caption for each image.
        references: At least one raw caption for each image.
        tokenize: `str.split` suits text that is tokenized already.
    """

    predictions: Sequence[str]
    references: Sequence[Sequence[str]]
    tokenize: Callable[[str], Sequence[str]] = treebank.tokenize

    @cached_property
    def tokens(self) -> Sentences:  # type: ignore[override]
        """The tokenizer's tokens."""
        return self._encode(self.predictions, self.references)

    def chunks(self) -> Iterator[Tokenized]:
        """Yields a few images at a time. However often it is called, it tokenizes once."""
        return map(Tokenized, self._spooled)

    def tokenized(self) -> Iterator[tuple[str, list[str]]]:
        """Yields each image's candidate and references as tokens joined by spaces."""
        for text in self._spooled:
            for first, size in zip(text.candidates, text.sizes, strict=True):
                lines = [" ".join(text.tokens(index)) for index in range(first, first + size)]
                yield lines[0], lines[1:]

    def distinct_share(self) -> float:
        """Returns the number of different candidates, as tokens, over the number of images."""
        hashes = np.fromiter(self._candidate_hashes(), np.int64)
        return len(np.unique(hashes)) / len(hashes)

    def _candidate_hashes(self) -> Iterator[int]:
        for text in self._spooled:
            # Ids differ from chunk to chunk.
            tokens = np.array([hash(token) for token in text.vocabulary], np.int64)[text.ids]
            starts, lengths = text.starts[text.candidates], text.lengths[text.candidates]
            for start, end in zip(starts.tolist(), (starts + lengths).tolist(), strict=True):
                yield hash(tokens[start:end].tobytes())

    @cached_property
    def _spooled(self) -> Sequence[Sentences]:
        parts = zip(chunks(self.predictions), chunks(self.references), strict=True)
        return Spool(self._encode(*part) for part in parts)

    def _encode(self, predictions: Iterable[str], references: Sequence[Sequence[str]]) -> Sentences:
        sizes = np.array([1 + len(captions) for captions in references], np.int64)
        images = zip(predictions, references, strict=True)
        captions = (caption for ours, theirs in images for caption in (ours, *theirs))
        return Sentences.encode(map(self.tokenize, captions), sizes)
