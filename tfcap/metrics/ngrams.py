"""The n-gram counts that BLEU and CIDEr share, from one sort for each n.

Shapes: S sentences, T tokens, M pairs of a reference and an n-gram that its candidate has too.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfcap.metrics.sentences import Ints, Sentences, run_starts

ORDERS = 4


@dataclass(frozen=True, eq=False)
class NgramCounts:
    """One row for each distinct n-gram of each sentence, sorted by n-gram and then by sentence.

    Attributes:
        gram: The n-gram's id.
        sentence: The sentence that has it.
        count: How often.
        positions: By id, one position where the n-gram starts among the tokens.
        shared: [M] The rows of references whose candidate has the n-gram too.
        partner: [M] That candidate's row.
    """

    gram: Ints
    sentence: Ints
    count: Ints
    positions: Ints
    shared: Ints
    partner: Ints


def count_ngrams(text: Sentences) -> list[NgramCounts]:
    """Returns the counts for n = 1 to `ORDERS`."""
    return [_tabulate(text, *found) for found in occurrences(text)]


def occurrences(text: Sentences) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Yields, for each n, every n-gram's id and sentence, sorted by id, and then `positions`."""
    ends = np.repeat(text.starts + text.lengths, text.lengths)
    positions = np.arange(len(text.ids))
    # An n-gram's key is the id of its first n - 1 words and its last word, so keys stay small.
    prefix = np.zeros(len(text.ids), np.int64)
    for last in range(ORDERS):
        positions = positions[positions + last < ends[positions]]
        keys = prefix[positions] * len(text.vocabulary) + text.ids[positions + last]
        keys, sorted_positions = sort_pairs(keys, positions)
        opens = run_starts(keys)
        gram = np.cumsum(opens) - 1
        prefix[sorted_positions] = gram
        yield gram, text.sentence[sorted_positions], sorted_positions[np.flatnonzero(opens)]


def sort_pairs(keys: Ints, positions: Ints) -> tuple[Ints, Ints]:
    """Sorts by key, then by position. `positions` must come in ascending order."""
    shift = int(positions.max(initial=0)).bit_length()
    if int(keys.max(initial=0)).bit_length() + shift > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], positions[order]
    # Sorting values is several times faster than sorting indices.
    packed = keys << shift | positions
    packed.sort()
    return packed >> shift, packed & ((1 << shift) - 1)


def _tabulate(text: Sentences, gram: Ints, sentence: Ints, positions: Ints) -> NgramCounts:
    rows = np.flatnonzero(run_starts(gram, sentence))
    count = np.diff(rows, append=len(gram))
    gram, sentence = gram[rows], sentence[rows]

    # A group is one n-gram in one image. If the candidate has the n-gram, its row comes first.
    opens = run_starts(gram, text.image[sentence])
    is_reference = text.is_reference[sentence]
    first = np.flatnonzero(opens)[np.cumsum(opens) - 1]
    shared = np.flatnonzero(is_reference & ~is_reference[first])
    return NgramCounts(gram, sentence, count, positions, shared, first[shared])
