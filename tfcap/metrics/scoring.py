"""Scores captions: every metric, its interval, and its test against a baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tfcap import limits
from tfcap.errors import TfcapError, some
from tfcap.metrics import significance
from tfcap.metrics.bleu import Bleu
from tfcap.metrics.cider import SIGMA, Cider
from tfcap.metrics.corpus import Corpus
from tfcap.metrics.frequencies import Frequencies
from tfcap.metrics.meteor import Meteor
from tfcap.metrics.metric import Floats, Metric, MetricUnavailable
from tfcap.metrics.rouge import RougeL
from tfcap.metrics.scores import Comparison, Scores
from tfcap.metrics.spice import Spice
from tfcap.version import __version__

# A metric with its [N, K] statistics for each system.
_Block = tuple[Metric, Sequence[Floats]]


def score_captions(
    predictions: Sequence[str],
    references: Sequence[Sequence[str]],
    *,
    baseline: Sequence[str] | None = None,
    resamples: int = 1000,
    seed: int = 0,
    meteor: bool = False,
    spice: bool = False,
    extra: Sequence[Metric] = (),
) -> Scores:
    """Scores raw captions. Item i of each list belongs to image i.

    Args:
        predictions: One caption for each image.
        references: One or more captions for each image.
        baseline: Another system's captions, to compare with.
        resamples: For the intervals and the paired test. 0 skips both.
        seed: Of the resampling.
        meteor: Adds METEOR, or a note that says why it cannot run.
        spice: Likewise for SPICE.
        extra: More metrics, which get intervals and tests like the standard ones.

    Raises:
        TfcapError: The lists are empty, are not aligned, or hold something other than text.
    """
    _check(predictions, references, baseline, resamples, seed)
    systems = [predictions] if baseline is None else [predictions, baseline]
    corpora = [Corpus(captions, references) for captions in systems]
    more: list[Metric] = [Meteor()] if meteor else []
    more += [Spice()] if spice else []
    table, notes = _tabulate([*more, *extra], corpora, _standard(corpora))
    scores = _summarise(table, notes, resamples, seed)
    # No interval: a resample repeats images, and so their captions.
    distinct = _compare([{"distinct_captions": corpus.distinct_share()} for corpus in corpora])
    return replace(
        scores | distinct,
        signature=signature(references, resamples, seed),
        notes=(*scores.notes, *_warnings(corpora[0])),
    )


def measure[System](
    metrics: Sequence[Metric[System]], systems: Sequence[System], resamples: int, seed: int = 0
) -> Scores:
    """Returns the first system's values with their intervals, and their tests against a second."""
    return _summarise(*_tabulate(metrics, systems, []), resamples, seed)


def _standard(corpora: Sequence[Corpus]) -> list[_Block]:
    """Takes BLEU, ROUGE-L and CIDEr together, so that they share each chunk's n-grams."""
    metrics: list[Metric] = [Bleu(), RougeL(), Cider(Frequencies.count(corpora[0].chunks()))]

    def statistics(corpus: Corpus) -> list[Floats]:
        rows = [[metric.statistics(chunk) for metric in metrics] for chunk in corpus.chunks()]
        return [np.vstack(parts) for parts in zip(*rows, strict=True)]

    return list(zip(metrics, zip(*map(statistics, corpora), strict=True), strict=True))


def _summarise(table: _Table, notes: Sequence[str], resamples: int, seed: int) -> Scores:
    limits.RESAMPLES.check(resamples, "--resamples")
    scores = _compare([table.values(system) for system in range(len(table.systems))])
    scores = replace(scores, images=len(table.systems[0]), notes=tuple(notes))
    # Every resample of one image is that image, which would pass for certainty.
    return _resample(scores, table, resamples, seed) if resamples and scores.images > 1 else scores


def _compare(values: Sequence[dict[str, float]]) -> Scores:
    comparisons = {
        key: Comparison(theirs[key], ours - theirs[key])
        for theirs in values[1:]
        for key, ours in values[0].items()
        if key in theirs
    }
    return Scores(values[0], images=0, signature="", comparisons=comparisons)


@dataclass(frozen=True)
class _Table:
    """All metrics' statistics side by side, so that one set of draws serves them all.

    Attributes:
        columns: Each metric with its columns.
        systems: [N, K] for the system, and then for the baseline if there is one.
    """

    columns: list[tuple[Metric, slice]]
    systems: list[Floats]

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        return {
            key: value
            for metric, columns in self.columns
            for key, value in metric.aggregate(totals[..., columns]).items()
        }

    def values(self, system: int) -> dict[str, float]:
        """Leaves out what is undefined, since JSON has no NaN."""
        found = self.aggregate(self.systems[system].sum(axis=0))
        return {key: float(value) for key, value in found.items() if not math.isnan(value)}


def _tabulate[System](
    metrics: Sequence[Metric[System]], systems: Sequence[System], blocks: list[_Block]
) -> tuple[_Table, list[str]]:
    """Puts the metrics' statistics after the `blocks` that are ready."""
    notes = []
    for metric in metrics:
        try:
            blocks = [*blocks, (metric, [metric.statistics(system) for system in systems])]
        except MetricUnavailable as reason:
            notes.append(str(reason))
    columns, start = [], 0
    for metric, block in blocks:
        columns.append((metric, slice(start, start + block[0].shape[1])))
        start += block[0].shape[1]
    by_system = zip(*(block for _, block in blocks), strict=True)
    return _Table(columns, [np.hstack(system) for system in by_system]), notes


def _resample(scores: Scores, table: _Table, resamples: int, seed: int) -> Scores:
    totals = significance.bootstrap_totals(np.hstack(table.systems), resamples, seed)
    drawn = [table.aggregate(part) for part in np.hsplit(totals, len(table.systems))]
    intervals = {
        key: interval
        for key, samples in drawn[0].items()
        if key in scores.values and (interval := significance.interval(samples))
    }
    comparisons = dict(scores.comparisons)
    if comparisons:
        system, baseline = table.systems
        swapped = significance.swapped_totals(system, baseline, resamples, seed)
        ours, theirs = map(table.aggregate, swapped)
        for key in ours.keys() & comparisons.keys():
            comparisons[key] = replace(
                comparisons[key],
                interval=significance.interval(drawn[0][key] - drawn[1][key]),
                p=significance.p_value(comparisons[key].difference, ours[key] - theirs[key]),
            )
    return replace(scores, intervals=intervals, comparisons=comparisons)


def _warnings(corpus: Corpus) -> list[str]:
    notes = []
    if len(corpus.references) == 1:
        notes.append(
            "CIDEr of a single image is 0, because it weighs words by how few of the scored images "
            "have them, and one image gives no interval. Score more images together."
        )
    counts = np.zeros((2, 2), np.int64)  # Axes: prediction or reference, worded or empty.
    for text in (chunk.tokens for chunk in corpus.chunks()):
        np.add.at(counts, (text.is_reference.astype(int), (text.lengths == 0).astype(int)), 1)
    for kind, (worded, empty) in zip(("predictions", "references"), counts.tolist(), strict=True):
        if empty:
            notes.append(
                f"No words in {empty:,} of {worded + empty:,} {kind}; "
                "they are scored as empty captions."
            )
    return notes


def signature(references: Sequence[Sequence[str]], resamples: int, seed: int) -> str:
    sizes = set(map(len, references)) or {0}
    fewest, most = min(sizes), max(sizes)
    fields = {
        "tfcap": __version__,
        "tok": "ptb-lower",
        "refs": most if fewest == most else f"{fewest}-{most}",
        "images": len(references),
        "cider": f"D-sigma{SIGMA}-corpus",
        "resamples": resamples,
        "seed": seed,
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items())


def _check(
    predictions: Sequence[str],
    references: Sequence[Sequence[str]],
    baseline: Sequence[str] | None,
    resamples: int,
    seed: int,
) -> None:
    if resamples < 0 or seed < 0:
        raise TfcapError(f"resamples and seed must be 0 or more, not {resamples} and {seed}.")
    for name, captions in (("predictions", predictions), ("baseline", baseline)):
        if captions is None:
            continue
        if not _are_captions(captions):
            raise TfcapError(f"The {name} must be a list of strings, one for each image.")
        if len(captions) != len(references):
            raise TfcapError(
                f"The {name} and the references cover {len(captions):,} and {len(references):,} "
                "images. Give one caption and one list of references for each image."
            )
    if len(references) == 0:
        raise TfcapError("There is nothing to score. Give at least one image's captions.")
    wrong = [i for i, item in enumerate(references) if not (_are_captions(item) and len(item))]
    if wrong:
        raise TfcapError(
            "Each image needs a list of one or more reference strings. "
            f"Mend or drop the images at index {some(wrong)}."
        )


def _are_captions(items: object) -> bool:
    # A string is a sequence of strings too, and would be scored letter by letter.
    if isinstance(items, str) or not isinstance(items, (Sequence, np.ndarray)):
        return False
    return all(isinstance(item, str) for item in items)
