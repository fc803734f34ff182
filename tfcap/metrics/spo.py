"""Subject-predicate-object accuracies (Harzig et al. 2019, section IV).

A match is three bits, which spell the paper's index: 4 is the predicate, 2 the subject and 1 the
object. Accuracy `an` is the share of captions whose match has all the bits of n.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from tfcap import progress
from tfcap.errors import TfcapError
from tfcap.metrics.chunks import stacked
from tfcap.metrics.corpus import Corpus
from tfcap.metrics.metric import Floats, MetricUnavailable
from tfcap.schema.example import Triple
from tfcap.storage.lazy import Mapped
from tfcap.text import tagger
from tfcap.text.triples import extract, normalise, normalise_noun

OBJECT, SUBJECT, PREDICATE = 1, 2, 4
ALL = OBJECT | SUBJECT | PREDICATE
BEAMS = 3

# For a word in a reference, the words that a caption may have in its place.
Synonyms = Mapping[str, Collection[str]]

_PREFIXES = ("spo", f"spo_best_of_{BEAMS}")
_COLUMNS = ALL + 2  # a0 to a7, and whether the image counts.


@dataclass(frozen=True)
class Spo:
    """Gives `spo_a0` to `spo_a7`, and with beams `spo_best_of_3_a0` to `spo_best_of_3_a7`.

    An image counts only if one of its references has a triple.

    Attributes:
        reference_triples: For each image, its `Example.triples`. A reference with none is parsed.
        synonyms: As `read_synonyms` returns them. They hold for subjects and objects.
        names: Brands, aliases and entities, which are masked before parsing.
        beams: Each image's captions, best first. They belong to the system whose predictions are
            their first captions, so a baseline gets no best-of-3 values.
    """

    reference_triples: Sequence[Sequence[Triple | None]] | None = None
    synonyms: Synonyms = field(default_factory=dict)
    names: Collection[str] = ()
    beams: Sequence[Sequence[str]] | None = None

    def statistics(self, corpus: Corpus) -> Floats:
        """Columns: a0 to a7 and a count, for the prediction and then for the best beam."""
        self._check(corpus)
        try:
            tagger.load()
        except TfcapError as error:
            raise MetricUnavailable(f"SPO was left out. {error}") from None
        names = frozenset(self.names)
        nothing: Sequence[Any] = [()] * len(corpus.references)
        beams = Mapped(lambda captions: list(captions[:BEAMS]) or [""], self.beams or nothing)
        are_its_own = self.beams and all(
            best[0] == caption for best, caption in zip(beams, corpus.predictions, strict=True)
        )
        return stacked(
            partial(_statistics, names, _closure(self.synonyms, names)),
            progress.bar(corpus.predictions, "SPO", "image"),
            beams if are_its_own else nothing,
            corpus.references,
            self.reference_triples or nothing,
        )

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        values: dict[str, Floats] = {}
        for block, prefix in enumerate(_PREFIXES):
            sums = totals[..., block * _COLUMNS : (block + 1) * _COLUMNS]
            count = np.where(sums[..., -1] > 0, sums[..., -1], np.nan)
            values |= {f"{prefix}_a{n}": sums[..., n] / count for n in range(ALL + 1)}
        return values

    def _check(self, corpus: Corpus) -> None:
        images = len(corpus.references)
        for name, items in (("reference_triples", self.reference_triples), ("beams", self.beams)):
            if items is not None and (
                len(items) != images or any(isinstance(i, str) for i in items)
            ):
                raise TfcapError(f"{name} must have one list for each of the {images:,} images.")
        for index, triples in enumerate(self.reference_triples or ()):
            if len(triples) not in (0, len(corpus.references[index])):
                raise TfcapError(
                    f"The image at index {index} has {len(triples)} reference triples for "
                    f"{len(corpus.references[index])} captions. Give None for a caption without."
                )


def match(caption: Triple, reference: Triple, synonyms: Synonyms) -> int:
    """Returns the bits of the parts that agree.

    A part that both lack agrees only when the whole triples do. So a caption without a verb can
    be wholly right, but earns nothing by leaving the verb out.
    """
    parts: tuple[tuple[int, str, str, Synonyms], ...] = (
        (SUBJECT, caption.subject, reference.subject, synonyms),
        (PREDICATE, caption.predicate, reference.predicate, {}),
        (OBJECT, caption.object, reference.object, synonyms),
    )
    agreeing = lacking = 0
    for bit, ours, theirs, others in parts:
        if not ours and not theirs:
            lacking |= bit
        elif ours == theirs or ours in others.get(theirs, ()):
            agreeing |= bit
    return ALL if agreeing and agreeing | lacking == ALL else agreeing


def best_match(captions: Iterable[Triple], references: Sequence[Triple], synonyms: Synonyms) -> int:
    """Returns the match with the most parts. On a tie, the higher index wins."""
    matches = (match(ours, theirs, synonyms) for ours in captions for theirs in references)
    return max(matches, key=lambda bits: (bits.bit_count(), bits), default=0)


def _statistics(
    names: frozenset[str],
    synonyms: Synonyms,
    predictions: Sequence[str],
    beams: Sequence[Sequence[str]],
    captions: Sequence[Sequence[str]],
    given: Sequence[Sequence[Triple | None]],
) -> Floats:
    references = _references(captions, given, names)

    def rows(groups: Sequence[Sequence[str]]) -> Floats:
        pairs = zip(_extract_groups(groups, names), references, strict=True)
        best = np.array([best_match(ours, theirs, synonyms) for ours, theirs in pairs])
        has_bits = [best & n == n for n in range(1, ALL + 1)]
        counts = np.array([[bool(triples)] for triples in references], np.float64)
        return np.column_stack([best == 0, *has_bits, np.ones(len(best))]) * counts

    top = rows([[caption] for caption in predictions])
    return np.hstack([top, rows(beams) if any(beams) else np.zeros_like(top)])


def _references(
    references: Sequence[Sequence[str]],
    given: Sequence[Sequence[Triple | None]],
    names: frozenset[str],
) -> list[list[Triple]]:
    unlabelled = [
        [caption for index, caption in enumerate(captions) if not (triples and triples[index])]
        for captions, triples in zip(references, given, strict=True)
    ]
    groups = _extract_groups(unlabelled, names)
    for group, triples in zip(groups, given, strict=True):
        group += [normalise(triple, names) for triple in triples if triple]
    return [[triple for triple in group if triple != Triple()] for group in groups]


def _extract_groups(groups: Sequence[Sequence[str]], names: Collection[str]) -> list[list[Triple]]:
    triples = iter(extract([caption for group in groups for caption in group], names))
    return [list(islice(triples, len(group))) for group in groups]


def _closure(synonyms: Synonyms, names: Collection[str]) -> Synonyms:
    """Turns the words into lemmas, and follows chains such as boy -> guy -> person."""
    direct: dict[str, set[str]] = defaultdict(set)
    for word, others in synonyms.items():
        direct[normalise_noun(word, names)] |= {normalise_noun(other, names) for other in others}
    closed = {}
    for word in direct:
        reached, fresh = set[str](), {word}
        while fresh:
            reached |= fresh
            fresh = {other for each in fresh for other in direct.get(each, ())} - reached
        closed[word] = reached - {""}
    closed.pop("", None)
    return closed
