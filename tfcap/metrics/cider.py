"""CIDEr-D (Vedantam et al. 2015, section 8)."""

import numpy as np

from tfcap.metrics.corpus import Corpus
from tfcap.metrics.metric import Floats, mean, ratio, with_count
from tfcap.metrics.ngrams import ORDERS, NgramCounts
from tfcap.metrics.sentences import Sentences

SIGMA = 6


class Cider:
    """Clipped cosine similarity of TF-IDF n-gram vectors, with a penalty on unequal lengths.

    Document frequencies come from the whole corpus's references. Summing the statistics of some
    of the images therefore scores that slice with the whole set's frequencies.
    """

    def statistics(self, corpus: Corpus) -> Floats:
        text = corpus.words
        similarity = sum(_similarity(text, counts) for counts in corpus.ngrams) / ORDERS
        # pycocoevalcap measures length in bigrams. That differs only for an empty sentence,
        # whose similarity is 0 anyway.
        gap = text.lengths - text.lengths[text.candidate]
        penalised = similarity * np.exp(-(gap**2) / (2 * SIGMA**2))
        return with_count(10 * np.add.reduceat(penalised, text.candidates) / (text.sizes - 1))

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        return {"cider": mean(totals)}


def _similarity(text: Sentences, counts: NgramCounts) -> Floats:
    """Returns each reference's similarity to its candidate, and 0 for the candidates."""
    sentences = len(text.lengths)
    rarity = np.log(len(text.sizes) / np.maximum(counts.documents, 1))
    weight = counts.count * rarity[counts.gram]
    norm = np.sqrt(np.bincount(counts.sentence, weight**2, sentences))
    reference = weight[counts.shared]
    products = np.minimum(weight[counts.partner], reference) * reference
    overlap = np.bincount(counts.sentence[counts.shared], products, sentences)
    return ratio(overlap, norm * norm[text.candidate])
