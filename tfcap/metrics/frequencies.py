"""Document frequencies of n-grams, by hash, so that they can be looked up for any corpus."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tfcap.metrics.corpus import Tokenized
from tfcap.metrics.ngrams import ORDERS, occurrences
from tfcap.metrics.sentences import Ints, Sentences, run_starts
from tfcap.storage import files
from tfcap.storage.lazy import Spool

# Hashes of 64 bits, whose arithmetic wraps around.
_MULTIPLIER = 0x5851F42D4C957F2D
_Table = tuple[Ints, NDArray[np.int32]]
# Most n-grams belong to one image, which shows only at the end. So the counts wait on disk, and are
# added up for one range of hashes at a time.
_RANGE_BITS = 5
_RANGES = 1 << _RANGE_BITS


@dataclass(frozen=True, eq=False)
class Frequencies:
    """How many images have each n-gram in a reference, at 12 bytes an n-gram.

    Attributes:
        hashes: Sorted. N-grams of a single image are left out: CIDEr weighs them like unseen ones.
        documents: For each hash, how many images have it.
        images: Out of how many.
    """

    hashes: Ints
    documents: NDArray[np.int32]
    images: int

    @classmethod
    def count(cls, corpora: Iterable[Tokenized]) -> Frequencies:
        """Reads the references of each corpus in turn, and keeps none of their text."""
        spool: Spool[_Table] = Spool()
        images = 0
        for corpus in corpora:
            images += len(corpus.words.sizes)
            spool.extend(_by_range(*_join(_tables(corpus.words))))
        ranges = (_merge(spool[index::_RANGES]) for index in range(_RANGES))
        kept = ((hashes[counts > 1], counts[counts > 1]) for hashes, counts in ranges)
        return cls(*_join(kept), images)

    def look_up(self, corpus: Tokenized) -> list[Ints]:
        """Returns the documents of each table of `corpus.ngrams`, by id. Those left out have 0."""
        tables = zip(corpus.ngrams, _hashes(corpus.words), strict=True)
        return [self._documents(hashes[counts.positions]) for counts, hashes in tables]

    def _documents(self, hashes: Ints) -> Ints:
        if not len(self.hashes):
            return np.zeros_like(hashes)
        # Searching in order is faster by more than the sort takes.
        order, rows = np.argsort(hashes), np.empty_like(hashes)
        rows[order] = np.searchsorted(self.hashes[:-1], hashes[order])
        return np.where(self.hashes[rows] == hashes, self.documents[rows], 0)


def _tables(text: Sentences) -> Iterator[_Table]:
    """Yields, for each n, the hashes of the n-grams and how many images' references have them."""
    for (gram, sentence, positions), hashes in zip(occurrences(text), _hashes(text), strict=True):
        kept = np.flatnonzero(text.is_reference[sentence])
        gram, image = gram[kept], text.image[sentence[kept]]
        documents = np.bincount(gram, run_starts(gram, image), len(positions))
        yield hashes[positions], documents.astype(np.int32)


def _hashes(text: Sentences) -> Iterator[Ints]:
    """Yields, for each n, a hash of the n words that start at each token."""
    words = np.array([_hash(word) for word in text.vocabulary], np.int64)[text.ids]
    starting_at = words
    for n in range(1, ORDERS + 1):
        yield starting_at
        starting_at = starting_at[:-1] * _MULTIPLIER + words[n:]


@lru_cache(maxsize=1 << 15)
def _hash(word: str) -> int:
    # Python's own hash of a string differs from process to process.
    return int(files.digest(word.encode(errors="surrogatepass"), length=16), 16) - (1 << 63)


def _by_range(hashes: Ints, documents: NDArray[np.int32]) -> Iterator[_Table]:
    """Splits a table into `_RANGES`, from the lowest hashes up."""
    ranges = ((hashes >> (64 - _RANGE_BITS)) + _RANGES // 2).astype(np.uint8)
    order = np.argsort(ranges, kind="stable")
    cuts = np.cumsum(np.bincount(ranges, minlength=_RANGES))[:-1]
    return zip(np.split(hashes[order], cuts), np.split(documents[order], cuts), strict=True)


def _join(tables: Iterable[_Table]) -> _Table:
    empty = np.zeros(0, np.int64), np.zeros(0, np.int32)
    hashes, documents = map(np.concatenate, zip(empty, *tables, strict=True))
    return hashes, documents


def _merge(tables: Iterable[_Table]) -> _Table:
    hashes, documents = _join(tables)
    order = np.argsort(hashes)
    hashes = hashes[order]
    starts = np.flatnonzero(run_starts(hashes))
    return hashes[starts], np.add.reduceat(documents[order], starts, dtype=np.int32)
