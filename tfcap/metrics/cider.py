"""CIDEr-D (Vedantam et al. 2015, section 8)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tfcap.metrics.corpus import Tokenized
from tfcap.metrics.frequencies import Frequencies
from tfcap.metrics.metric import Floats, mean, ratio, with_count
from tfcap.metrics.ngrams import ORDERS, NgramCounts
from tfcap.metrics.sentences import Sentences

SIGMA = 6


@dataclass(frozen=True)
class Cider:
    """Clipped cosine similarity of TF-IDF n-gram vectors, with a penalty on unequal lengths.

    Summing the statistics of some of the images scores that slice with the whole set's frequencies.

    Attributes:
        frequencies: Of the set that the corpus is a chunk of. By default, of the corpus itself.
    """

    frequencies: Frequencies | None = None

    def statistics(self, corpus: Tokenized) -> Floats:
        return with_count(cider(corpus, self.frequencies or Frequencies.count([corpus])))

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        return {"cider": mean(totals)}


def cider(corpus: Tokenized, frequencies: Frequencies) -> Floats:
    """Returns each candidate's score."""
    text = corpus.words
    documents = frequencies.look_up(corpus)
    idfs = (np.log(frequencies.images / np.maximum(count, 1)) for count in documents)
    similarity = sum(map(partial(_similarity, text), corpus.ngrams, idfs, strict=False)) / ORDERS
    # pycocoevalcap measures length in bigrams. That differs only for an empty sentence,
    # whose similarity is 0 anyway.
    gap = text.lengths - text.lengths[text.candidate]
    penalised = similarity * np.exp(-(gap**2) / (2 * SIGMA**2))
    return 10 * np.add.reduceat(penalised, text.candidates) / (text.sizes - 1)


def _similarity(text: Sentences, counts: NgramCounts, idf: Floats) -> Floats:
    """Returns each reference's similarity to its candidate, and 0 for the candidates."""
    sentences = len(text.lengths)
    weight = counts.count * idf[counts.gram]
    norm = np.sqrt(np.bincount(counts.sentence, weight**2, sentences))
    reference = weight[counts.shared]
    products = np.minimum(weight[counts.partner], reference) * reference
    overlap = np.bincount(counts.sentence[counts.shared], products, sentences)
    return ratio(overlap, norm * norm[text.candidate])
