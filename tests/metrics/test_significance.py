"""Intervals and the paired test."""

import itertools

import numpy as np
import pytest
from scipy import stats

from tfcap.metrics import significance
from tfcap.metrics.metric import mean, with_count
from tfcap.metrics.scoring import score_captions

REFERENCES = [
    ["a dog runs on the grass", "a brown dog runs"],
    ["two cats sleep on a sofa"],
    ["a red bus drives down the street"],
    ["a man rides a wave on a board"],
    ["a plate of rice and beans"],
    ["a girl flies a kite in a park"],
]
SYSTEM = ["a dog runs", "two cats on a sofa", "a red bus", "a man rides", "a plate", "a kite"]
BASELINE = ["a dog", "two cats", "a red bus drives down", "a man", "rice", "a girl flies a kite"]


class Length:
    """The mean length of the predictions that have any, in characters."""

    def statistics(self, corpus):
        return np.array([[len(text), bool(text)] for text in corpus.predictions], float)

    def aggregate(self, totals):
        with np.errstate(invalid="ignore"):
            return {"length": mean(totals)}


def test_the_paired_test_agrees_with_trying_every_swap():
    def gaps(swaps):
        pairs = [
            (b, s) if swap else (s, b) for s, b, swap in zip(SYSTEM, BASELINE, swaps, strict=True)
        ]
        one, other = (score_captions(x, REFERENCES, resamples=0) for x in zip(*pairs, strict=True))
        return {key: abs(one.values[key] - other.values[key]) for key in one.values}

    every = [gaps(swaps) for swaps in itertools.product([False, True], repeat=len(SYSTEM))]
    scores = score_captions(SYSTEM, REFERENCES, baseline=BASELINE, resamples=40_000)
    for key in ("bleu_1", "bleu_4", "rouge_l", "cider"):
        exact = np.mean([gap[key] >= every[0][key] - 1e-12 for gap in every])
        assert scores.comparisons[key].p == pytest.approx(exact, abs=0.01), key


def test_identical_systems_give_p_of_exactly_one():
    scores = score_captions(SYSTEM, REFERENCES, baseline=[text.upper() for text in SYSTEM])
    for key in ("bleu_1", "bleu_4", "rouge_l", "cider"):
        comparison = scores.comparisons[key]
        assert (comparison.p, comparison.difference, comparison.interval) == (1, 0, (0, 0))


def test_a_system_that_always_wins_gets_the_smallest_p():
    references = REFERENCES * 10
    perfect = [group[0] for group in references]
    scores = score_captions(perfect, references, baseline=BASELINE * 10, resamples=99)
    assert scores.comparisons["cider"].p == 1 / 100
    assert scores.comparisons["cider"].interval.low > 0


def test_intervals_cover_the_true_mean_95_times_in_100():
    random = np.random.default_rng(0)
    covered = []
    for seed in range(600):
        totals = significance.bootstrap_totals(with_count(random.random(100)), 300, seed)
        low, high = significance.interval(mean(totals))
        covered.append(low <= 0.5 <= high)
    assert 0.92 <= np.mean(covered) <= 0.97


def test_an_extra_metric_gets_the_interval_that_scipy_gives():
    lengths = np.random.default_rng(0).integers(1, 60, 200)
    scores = score_captions(
        ["x" * length for length in lengths], [["x"]] * 200, resamples=5000, extra=[Length()]
    )
    expected = stats.bootstrap([lengths], np.mean, method="percentile", random_state=0)
    assert scores.values["length"] == pytest.approx(lengths.mean())
    assert scores.intervals["length"] == pytest.approx(expected.confidence_interval, abs=0.2)


def test_the_interval_of_a_difference_is_paired():
    baseline = ["x" * length for length in range(1, 40)]
    system = [text + "xx" for text in baseline]
    scores = score_captions(system, [["x"]] * 39, baseline=baseline, extra=[Length()])
    assert scores.comparisons["length"].interval == pytest.approx((2, 2))


def test_undefined_values_are_left_out():
    sometimes = score_captions(["abc", ""], [["x"]] * 2, baseline=["", ""], extra=[Length()])
    assert sometimes.intervals["length"] == (3, 3)
    assert "length" not in sometimes.comparisons
    assert "length" not in score_captions(["", ""], [["x"]] * 2, extra=[Length()]).as_dict()


def test_the_seed_alone_decides_the_intervals():
    intervals = score_captions(SYSTEM, REFERENCES).intervals
    with_baseline = score_captions(SYSTEM, REFERENCES, baseline=BASELINE).intervals
    assert with_baseline["cider"] == pytest.approx(intervals["cider"], abs=1e-12)
    assert score_captions(SYSTEM, REFERENCES, seed=1).intervals != intervals
