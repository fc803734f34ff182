"""Bootstrap intervals and a paired test, from per-image statistics.

Shapes: N images, K statistics, R resamples.
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tfcap.metrics.metric import Floats

# Resamples are drawn a few at a time, so that memory does not grow with R × N.
_CELLS = 1 << 18
_Z = NormalDist().inv_cdf(0.975)


class Interval(NamedTuple):
    """A 95% interval."""

    low: float
    high: float


def bootstrap_totals(statistics: Floats, resamples: int, seed: int) -> Floats:
    """Returns [R, K] sums of [N, K] over N images drawn with replacement.

    The draws depend on only N and the seed, so two systems are resampled in pairs.
    """
    random = np.random.default_rng(seed)
    images = len(statistics)

    def draw(rows: int) -> Floats:
        drawn = random.integers(images, size=(rows, images))
        return np.array([np.bincount(row, minlength=images) for row in drawn], np.float64)

    return _weighted_sums(statistics, resamples, draw)


def swapped_totals(
    system: Floats, baseline: Floats, resamples: int, seed: int
) -> tuple[Floats, Floats]:
    """Returns both systems' [R, K] sums after a coin has swapped each image's two captions."""
    random = np.random.default_rng([seed, 1])

    def draw(rows: int) -> Floats:
        return random.integers(2, size=(rows, len(system)), dtype=bool).astype(np.float64)

    moved = _weighted_sums(baseline - system, resamples, draw)
    return system.sum(axis=0) + moved, baseline.sum(axis=0) - moved


def interval(samples: Floats) -> Interval | None:
    """Returns the middle 95% of the samples that are defined, if there are any."""
    samples = samples[~np.isnan(samples)]
    return Interval(*np.percentile(samples, [2.5, 97.5]).tolist()) if len(samples) else None


def wilson(hits: int, total: int) -> Interval:
    """Returns Wilson's 95% interval, which unlike the bootstrap's holds for rare things too."""
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return Interval(centre - half if hits else 0.0, centre + half if hits < total else 1.0)


def p_value(difference: float, swapped: Floats) -> float:
    """Returns the two-sided p of approximate randomisation (Riezler and Maxwell 2005).

    Ties count against the difference, even when rounding has made them differ, so identical systems
    get exactly 1. The observed arrangement counts as one trial, so p is never 0.
    """
    smaller = np.count_nonzero(abs(swapped) < abs(difference) - 1e-12)
    return (len(swapped) - int(smaller) + 1) / (len(swapped) + 1)


def _weighted_sums(statistics: Floats, resamples: int, draw: Callable[[int], Floats]) -> Floats:
    step = max(8, _CELLS // len(statistics))
    return np.concatenate(
        [draw(min(step, resamples - done)) @ statistics for done in range(0, resamples, step)]
    )
