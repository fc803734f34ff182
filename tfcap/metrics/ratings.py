"""How well predicted ratings agree with people's votes (Harzig et al. 2019, section V-B)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np

from tfcap.metrics.chunks import stacked
from tfcap.metrics.metric import Floats, defined_ratio
from tfcap.schema import scales
from tfcap.schema.outputs import Rating


@dataclass(frozen=True)
class RatingAgreement:
    """The metrics of one scale. docs/metrics.md defines them.

    Attributes:
        name: The scale's.
        votes: At least one for each image.
    """

    name: str
    votes: Sequence[Sequence[int]]

    def deviations(self, ratings: Sequence[Rating]) -> tuple[Floats, Floats]:
        """Returns Figure 2's histograms, of the model and of the raters, for each image.

        Both are [N, levels]: the share of answers at each distance from the majority.
        """
        both = stacked(partial(_deviations, len(ratings[0].levels)), ratings, self.votes)
        return both[:, 0], both[:, 1]

    def statistics(self, ratings: Sequence[Rating]) -> Floats:
        return stacked(partial(_statistics, len(ratings[0].levels)), ratings, self.votes)

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        means = np.moveaxis(totals[..., 1:] / totals[..., :1], -1, 0)
        accuracy, distance, model, model_square, raters, raters_square = means[:6]
        ours, theirs, our_square, their_square, product = means[6:11]
        stds = _std(ours, our_square) * _std(theirs, their_square)
        values = {
            "rating_accuracy": accuracy,
            "rating_distance": distance,
            "raters_distance": defined_ratio(means[13], means[14]),
            "rating_total_variation": defined_ratio(means[11], means[12]),
            "rating_correlation": defined_ratio(product - ours * theirs, stds),
            "rating_deviation_mean": model,
            "rating_deviation_sd": _std(model, model_square),
            "raters_deviation_mean": raters,
            "raters_deviation_sd": _std(raters, raters_square),
        }
        return {f"{key}/{self.name}": value for key, value in values.items()}


def _deviations(levels: int, ratings: Sequence[Rating], votes: Sequence[Sequence[int]]) -> Floats:
    """Returns [N, 2, levels]: the model's histogram, and the raters'."""
    rows = []
    for rating, given in zip(ratings, votes, strict=True):
        majority = scales.majority(given)
        sides = [abs(rating.level - majority)], [abs(vote - majority) for vote in given]
        rows.append([scales.shares(side, range(levels)) for side in sides])
    return np.array(rows)


def _statistics(levels: int, ratings: Sequence[Rating], votes: Sequence[Sequence[int]]) -> Floats:
    model, raters = _deviations(levels, ratings, votes).swapaxes(0, 1)
    distances = np.arange(levels)
    ours = np.array([rating.expected for rating in ratings])
    theirs = np.array([fmean(given) for given in votes])
    return np.column_stack(
        [
            np.ones(len(ratings)),
            model[:, 0],
            np.abs(ours - theirs),
            *(side @ distances**power for side in (model, raters) for power in (1, 2)),
            *(ours, theirs, ours**2, theirs**2, ours * theirs),
            [_total_variation(*pair) for pair in zip(ratings, votes, strict=True)],
            [_against_the_others(given) for given in votes],
        ]
    )


def _std(mean: Floats, mean_square: Floats) -> Floats:
    # Rounding leaves a trace of variance in values that are all equal.
    return np.sqrt(np.round(np.maximum(mean_square - mean**2, 0), 12))


def _total_variation(rating: Rating, votes: Sequence[int]) -> tuple[float, bool]:
    """Returns the value, and whether it counts."""
    if rating.distribution is None:
        return 0.0, False
    pairs = zip(rating.levels, scales.shares(votes, rating.levels), strict=True)
    return sum(abs(rating.distribution.get(level, 0) - share) for level, share in pairs) / 2, True


def _against_the_others(votes: Sequence[int]) -> tuple[float, bool]:
    """Returns the mean distance of a rater from the mean of the others, and whether it counts."""
    if len(votes) < 2:
        return 0.0, False
    total = sum(votes)
    return fmean(abs(vote - (total - vote) / (len(votes) - 1)) for vote in votes), True
