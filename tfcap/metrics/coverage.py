"""How much of its labels a caption uses (Zhao et al. 2019, Eq. 6)."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import regex

from tfcap.metrics.chunks import stacked
from tfcap.metrics.metric import Floats, defined_ratio
from tfcap.text import mentions, treebank

_KEYS = ("object_coverage", "entity_coverage", "names_spelt")

# The Treebank rules are for English. They take a whole Chinese or Thai clause for one word, and
# break up or drop the words of some other scripts.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]"
_OTHER = rf"[\p{{L}}--[\p{{Latin}}\p{{Greek}}\p{{Cyrillic}}{_UNSPACED}]]"
_OWN_TOKEN = regex.compile(rf"(?V1){_UNSPACED}\p{{M}}*|(?:{_OTHER}\p{{M}}*)+")


def coverage(caption: str, objects: Sequence[str], names: Sequence[str]) -> tuple[float, float]:
    """Returns the object precision and the entity recall, over sets of tokens.

    The precision is NaN for an empty caption or without objects, and the recall without names.
    """
    said = _tokens(caption)
    seen, named = _label_tokens(objects), _label_tokens(names)
    return (
        len(said & seen) / len(said) if said and seen else math.nan,
        len(said & named) / len(named) if named else math.nan,
    )


@dataclass(frozen=True)
class Coverage:
    """Both coverages, as means over the images that define them, and the share of names spelt.

    Attributes:
        objects: Each image's object labels.
        names: Each image's entities.
    """

    objects: Sequence[Sequence[str]]
    names: Sequence[Sequence[str]]

    def statistics(self, captions: Sequence[str]) -> Floats:
        """Columns: the three values' numerators, and then their denominators."""
        return stacked(_statistics, captions, self.objects, self.names)

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        values = defined_ratio(*np.split(totals, 2, axis=-1))
        return {key: values[..., index] for index, key in enumerate(_KEYS)}


def _statistics(
    captions: Sequence[str], objects: Sequence[Sequence[str]], names: Sequence[Sequence[str]]
) -> Floats:
    shares = np.array(list(map(coverage, captions, objects, names, strict=False)))
    spelt, given = np.array(list(map(_spelt, captions, names, strict=False))).T
    return np.column_stack([np.nan_to_num(shares), spelt, ~np.isnan(shares), given])


def _tokens(text: str) -> frozenset[str]:
    # A name must give the same tokens in any case and at any place. The tokenizer keeps Q&Q whole
    # only in capitals, and leaves a sentence's full stop on a last word such as "Inc".
    text = unicodedata.normalize("NFC", text.upper())
    own: list[str] = []
    if not text.isascii():
        own, text = _OWN_TOKEN.findall(text.lower()), _OWN_TOKEN.sub(" ", text)
    return frozenset([*own, *(token.rstrip(".") for token in treebank.tokenize(text))])


# Labels recur from image to image, and captions do not.
_cached_tokens = lru_cache(maxsize=1 << 14)(_tokens)


def _label_tokens(labels: Sequence[str]) -> frozenset[str]:
    return frozenset().union(*map(_cached_tokens, labels))


def _spelt(caption: str, names: Sequence[str]) -> tuple[int, int]:
    """Returns how many different names stand in the caption letter for letter, and of how many."""
    caption = unicodedata.normalize("NFC", treebank.one_line(caption))
    distinct = {unicodedata.normalize("NFC", treebank.one_line(name)) for name in names}
    # One at a time, or "Grace Hopper" would hide "Hopper".
    spelt = sum(
        any(caption[start:end] == name for start, end, _ in mentions.find(caption, [name]))
        for name in distinct
    )
    return spelt, len(distinct)
