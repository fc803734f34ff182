"""Corpus BLEU-1 to BLEU-4 (Papineni et al. 2002)."""

import numpy as np

from tfcap.metrics.corpus import Tokenized
from tfcap.metrics.metric import Floats
from tfcap.metrics.ngrams import ORDERS, NgramCounts
from tfcap.metrics.sentences import Ints, Sentences, run_starts

# pycocoevalcap adds these to every numerator and denominator. They matter when a count is 0.
_TINY = 1e-15
_SMALL = 1e-9


class Bleu:
    """Clipped n-gram precision, pooled over the images, with a penalty for brevity."""

    def statistics(self, corpus: Tokenized) -> Floats:
        """Columns: 4 clipped counts, 4 n-gram counts, and the closest reference's length."""
        text = corpus.words
        length = text.lengths[text.candidates]
        clipped = [_clipped(text, counts) for counts in corpus.ngrams]
        total = [np.maximum(length - n, 0) for n in range(ORDERS)]
        return np.column_stack([*clipped, *total, _closest_length(text)]).astype(np.float64)

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        clipped, total, closest = totals[..., :ORDERS], totals[..., ORDERS:-1], totals[..., -1]
        products = np.cumprod((clipped + _TINY) / (total + _SMALL), axis=-1)
        brevity = np.exp(np.minimum(0, 1 - (closest + _SMALL) / (total[..., 0] + _TINY)))
        return {
            f"bleu_{n}": brevity * products[..., n - 1] ** (1 / n) for n in range(1, ORDERS + 1)
        }


def _clipped(text: Sentences, counts: NgramCounts) -> Floats:
    """Counts each candidate's n-grams, each at most as often as some one reference has it."""
    groups = np.flatnonzero(run_starts(counts.partner))
    allowed = np.maximum.reduceat(counts.count[counts.shared], groups)
    rows = counts.partner[groups]
    matches = np.minimum(counts.count[rows], allowed)
    return np.bincount(text.image[counts.sentence[rows]], matches, len(text.sizes)).astype(float)


def _closest_length(text: Sentences) -> Ints:
    """The reference length nearest to each candidate's; the shorter on a tie."""
    base = text.lengths.max() + 1
    distance = np.where(text.is_reference, abs(text.lengths - text.lengths[text.candidate]), base)
    return np.minimum.reduceat(distance * base + text.lengths, text.candidates) % base
