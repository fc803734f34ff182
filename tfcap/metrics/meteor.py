"""METEOR 1.5 (Denkowski and Lavie 2014). Java aligns the words, and the score is computed here.

Having the formula on this side is what lets METEOR be resampled like any other metric.
"""

import re
from dataclasses import dataclass

import numpy as np

from tfcap.metrics.corpus import Corpus
from tfcap.metrics.java import find_jar, run_java
from tfcap.metrics.metric import Floats, MetricUnavailable, ratio

# The paper's parameters for English. The matchers are: exact, stem, synonym, paraphrase.
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_MATCHER_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])

# Java's columns. All but the chunks come in pairs: the candidate's, then the reference's.
_LENGTH, _FUNCTION_WORDS, _MATCHES = slice(0, 2), slice(2, 4), slice(4, 20)
_CHUNKS, _MATCHED = 20, slice(21, 23)
_ROW = re.compile(r"^(?:\d[\d.E]* ){22}\d[\d.E]*", re.MULTILINE)


@dataclass(frozen=True)
class Meteor:
    """The corpus score, which pools matches and is not the mean of the images' scores.

    Attributes:
        timeout: Seconds that Java may take. By default this grows with the corpus.
    """

    timeout: float | None = None

    def statistics(self, corpus: Corpus) -> Floats:
        jar = find_jar("METEOR", "meteor/meteor-1.5.jar")
        # The tokenizer leaves no line break and no `|||`, which are this protocol's separators.
        # Java drops an empty last field, so the space after the last separator matters.
        lines = [
            " ||| ".join(["SCORE", *references, candidate]) + "\n"
            for candidate, references in corpus.tokenized()
        ]
        # Left to find them, it looks in its own folder as a URL spells it, with %20 for a space.
        paraphrases = jar.parent / "data" / "paraphrase-en.gz"
        answer = run_java(
            "METEOR",
            ["-Xmx2G", "-jar", jar, "-", "-", "-stdio", "-l", "en", "-norm", "-a", paraphrases],
            text="".join(lines),
            timeout=self.timeout or 180 + 0.1 * len(lines),
        )
        rows = np.array([row.split() for row in _ROW.findall(answer.stdout)], np.float64)
        if len(rows) != len(lines):
            raise MetricUnavailable(
                f"METEOR was left out: Java answered for {len(rows):,} of {len(lines):,} images. "
                "Run `pip install --force-reinstall pycocoevalcap`."
            )
        # A caption that matches whole and in order is not fragmented at all.
        whole = (rows[:, _MATCHED] == rows[:, _LENGTH]).all(axis=1) & (rows[:, _CHUNKS] == 1)
        rows[whole, _CHUNKS] = 0
        return rows

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        function_words = totals[..., _FUNCTION_WORDS]
        length = _DELTA * (totals[..., _LENGTH] - function_words) + (1 - _DELTA) * function_words
        # Axes: matcher, content or function word, candidate or reference.
        matches = totals[..., _MATCHES].reshape(*totals.shape[:-1], 4, 2, 2)
        weighted = np.einsum("...mws,m,w->...s", matches, _MATCHER_WEIGHTS, [_DELTA, 1 - _DELTA])
        precision, recall = np.moveaxis(ratio(weighted, length), -1, 0)
        f_mean = ratio(precision * recall, _ALPHA * precision + (1 - _ALPHA) * recall)
        fragmentation = ratio(totals[..., _CHUNKS], totals[..., _MATCHED].mean(axis=-1))
        return {"meteor": f_mean * (1 - _GAMMA * fragmentation**_BETA)}
