"""How well predicted ratings agree with people's votes (Harzig et al. 2019, section V-B)."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from tfcap import scales
from tfcap.metrics.metric import Floats, defined_ratio
from tfcap.outputs import Rating


@dataclass(frozen=True)
class RatingAgreement:
    """The metrics of one scale. docs/ratings.md defines them.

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
        distances = range(len(ratings[0].levels))
        model, raters = [], []
        for rating, votes in zip(ratings, self.votes, strict=True):
            majority = scales.majority(votes)
            model.append(scales.shares([abs(rating.level - majority)], distances))
            raters.append(scales.shares([abs(vote - majority) for vote in votes], distances))
        return np.array(model), np.array(raters)

    def statistics(self, ratings: Sequence[Rating]) -> Floats:
        model, raters = self.deviations(ratings)
        distances = np.arange(model.shape[1])
        ours = np.array([rating.expected for rating in ratings])
        theirs = np.array([fmean(votes) for votes in self.votes])
        return np.column_stack(
            [
                np.ones(len(ratings)),
                model[:, 0],
                np.abs(ours - theirs),
                *(side @ distances**power for side in (model, raters) for power in (1, 2)),
                *(ours, theirs, ours**2, theirs**2, ours * theirs),
                [_total_variation(*pair) for pair in zip(ratings, self.votes, strict=True)],
                [_against_the_others(votes) for votes in self.votes],
            ]
        )

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        means = np.moveaxis(totals[..., 1:] / totals[..., :1], -1, 0)
        accuracy, distance, model, model_square, raters, raters_square = means[:6]
        ours, theirs, our_square, their_square, product = means[6:11]
        spreads = _spread(ours, our_square) * _spread(theirs, their_square)
        values = {
            "rating_accuracy": accuracy,
            "rating_distance": distance,
            "raters_distance": defined_ratio(means[13], means[14]),
            "rating_total_variation": defined_ratio(means[11], means[12]),
            "rating_correlation": defined_ratio(product - ours * theirs, spreads),
            "rating_deviation_mean": model,
            "rating_deviation_sd": _spread(model, model_square),
            "raters_deviation_mean": raters,
            "raters_deviation_sd": _spread(raters, raters_square),
        }
        return {f"{key}/{self.name}": value for key, value in values.items()}


def _spread(mean: Floats, mean_square: Floats) -> Floats:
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
