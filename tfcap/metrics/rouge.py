"""ROUGE-L (Lin 2004), with the longest common subsequences of all pairs found at once.

Shapes: S sentences, T tokens.
"""

import numpy as np

from tfcap.metrics.corpus import Tokenized
from tfcap.metrics.metric import Floats, mean, ratio, with_count
from tfcap.metrics.ngrams import sort_pairs
from tfcap.metrics.sentences import Ints, Sentences, run_starts

BETA = 1.2

# A block of candidate words is one int64, less a bit for the carry and one for the sign.
_BLOCK = 62
_ONES = (1 << _BLOCK) - 1


class RougeL:
    """The F-measure of the best precision and the best recall, each over all references."""

    def statistics(self, corpus: Tokenized) -> Floats:
        text = corpus.tokens
        common = common_lengths(text)
        # To pycocoevalcap an empty caption is one empty word, so two of them match in full.
        common[text.is_reference & (text.lengths + text.lengths[text.candidate] == 0)] = 1
        lengths = np.maximum(text.lengths, 1)
        precision = np.maximum.reduceat(common / lengths[text.candidate], text.candidates)
        recall = np.maximum.reduceat(common / lengths, text.candidates)
        return with_count(ratio((1 + BETA**2) * precision * recall, recall + BETA**2 * precision))

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        return {"rouge_l": mean(totals)}


def common_lengths(text: Sentences) -> Ints:
    """Returns [S] each reference's longest common subsequence with its candidate; else 0.

    This is the bit-parallel recurrence of Crochemore et al. (2001): a row of the usual table is
    a bit for each candidate word, and one addition moves it past a reference word. The addition
    carries out of the row exactly when the subsequence grows.
    """
    carries = np.zeros(len(text.ids), np.int64)
    candidate_lengths = text.lengths[text.candidate]
    for offset in range(0, candidate_lengths.max(), _BLOCK):
        pairs = np.flatnonzero(text.is_reference & (candidate_lengths > offset))
        # With the longest first, the references that have a word left are always a prefix.
        pairs = pairs[np.argsort(-text.lengths[pairs], kind="stable")]
        lengths, starts = text.lengths[pairs], text.starts[pairs]
        matches = _matches(text, offset)
        row = np.full(len(pairs), _ONES, np.int64)
        for step, left in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0]))):
            row, positions = row[:left], starts[:left] + step
            matched = row & matches[positions]
            total = row + matched + carries[positions]
            carries[positions] = total >> _BLOCK
            row = (total | (row - matched)) & _ONES
    return np.bincount(text.sentence, carries, len(text.lengths)).astype(np.int64)


def _matches(text: Sentences, offset: int) -> Ints:
    """Returns [T] masks: bit i is set where the token is its candidate's word `offset + i`."""
    positions = np.flatnonzero((text.lengths[text.candidate] > offset)[text.sentence])
    words, positions = sort_pairs(text.ids[positions], positions)
    candidate = text.candidate[text.sentence[positions]]
    bit = positions - text.starts[candidate] - offset
    inside = (bit >= 0) & (bit < np.minimum(text.lengths[candidate] - offset, _BLOCK))
    bits = inside.astype(np.int64) << np.where(inside, bit, 0)
    groups = np.flatnonzero(run_starts(words, candidate))
    masks = np.zeros(len(text.ids), np.int64)
    masks[positions] = np.repeat(
        np.bitwise_or.reduceat(bits, groups), np.diff(groups, append=len(positions))
    )
    return masks
