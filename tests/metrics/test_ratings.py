"""Votes, the rating heads and their metrics."""

import math

import numpy as np
import pytest
import scipy.stats
import tensorflow as tf

from tfcap.layers.heads import Heads
from tfcap.metrics.ratings import RatingAgreement
from tfcap.metrics.scoring import measure
from tfcap.schema import scales
from tfcap.schema.outputs import Rating
from tfcap.schema.scales import Scale

ENDS = {0: "positive", 2: "negative"}


def test_soft_targets_of_the_papers_example():
    assert scales.shares([4, 4, 3, 4, 4], range(5)) == [0, 0, 0, 0.2, 0.8]


@pytest.mark.parametrize(
    ("votes", "winner"),
    [([1, 4, 4], 4), ([1, 1, 4, 4, 5], 4), ([1, 1, 4, 4, 0], 1), ([3, 1], 1), ([5, 1, 2], 2)],
)
def test_a_tie_goes_to_the_level_nearest_the_mean(votes, winner):
    assert scales.majority(votes) == winner


@pytest.mark.parametrize(
    ("mode", "bias", "distribution", "expected"),
    [
        ("soft_targets", [0, 0, math.log(1 / 3)], [0.4, 0.4, 0.2], 1.8),  # Sigmoids 1/2, 1/2, 1/4.
        ("majority", [0, 0, math.log(2)], [0.25, 0.25, 0.5], 2.25),
        ("regression", [0.5], None, 2.5),
        ("regression", [9.0], None, 3.0),
    ],
)
def test_heads_by_hand(mode, bias, distribution, expected):
    heads = Heads(2, 0, {"joy": Scale(1, 3)}, mode)
    heads.weights[1].assign(bias)
    ratings = heads.ratings(tf.zeros((1, 2)))
    assert float(ratings.pop("expected/joy")[0]) == pytest.approx(expected)
    assert [row[0].numpy().tolist() for row in ratings.values()] == (
        [pytest.approx(distribution)] if distribution else []
    )


def test_metrics_by_hand():
    ratings = [
        Rating(0.5, {0: 0.6, 1: 0.3, 2: 0.1}, ENDS),
        Rating(0.9, {0: 0.5, 1: 0.1, 2: 0.4}, ENDS),
    ]
    values = measure([RatingAgreement("joy", [(0, 0, 1, 0), (2, 2)])], [ratings], 0).values
    assert values == pytest.approx(
        {
            "rating_accuracy/joy": 0.5,
            "rating_distance/joy": (0.25 + 1.1) / 2,
            "raters_distance/joy": ((3 * 1 / 3 + 1) / 4 + 0) / 2,
            "rating_total_variation/joy": (0.15 + 0.6) / 2,
            "rating_correlation/joy": 1,
            "rating_deviation_mean/joy": 1,
            "rating_deviation_sd/joy": 1,
            "raters_deviation_mean/joy": 1 / 8,
            "raters_deviation_sd/joy": math.sqrt(1 / 8 * 7 / 8),
        }
    )


def test_correlation_equals_scipys_and_regression_has_no_total_variation():
    chance = np.random.default_rng(0)
    votes, levels = chance.integers(0, 3, (40, 5)), chance.uniform(0, 2, 40)
    ratings = [Rating(level, None, ENDS) for level in levels]
    values = measure([RatingAgreement("joy", votes.tolist())], [ratings], 0).values
    assert values["rating_correlation/joy"] == pytest.approx(
        scipy.stats.pearsonr(levels, votes.mean(1))[0]
    )
    assert "rating_total_variation/joy" not in values
