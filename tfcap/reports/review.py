"""Which rows a person should look at before trusting the rest."""

import dataclasses
import statistics
from collections.abc import Sequence

from tfcap.schema.results import Result, doubt_about

# For a brand without a box. The spotter gives boxes, and puts its own doubts under `review`.
SURE_BRAND = 0.6
# Scores differ from model to model, so only the results themselves can say what is low.
FEWEST_SCORES = 20
FENCE = 1.5


@dataclasses.dataclass(frozen=True)
class Review:
    """Reasons by row index, the worst first.

    Attributes:
        failed: The rows with an error.
        doubtful: Those with reasons of their own, an unsure brand or a low score, in that order.
        low_score: The limit for scores, if they are enough to set one.
    """

    failed: list[int]
    doubtful: dict[int, list[str]]
    low_score: float | None


def review(results: Sequence[Result]) -> Review:
    """Finds the failed and the doubtful rows."""
    done = {row: result for row, result in enumerate(results) if not result.error}
    # A score says little, and serves only for a model that gives no confidence.
    unchecked = {row: result for row, result in done.items() if result.confidence is None}
    scores = {row: result.score for row, result in unchecked.items() if result.score is not None}
    limit = _lower_fence(list(scores.values()))
    unsure = sorted(
        (one.confidence, row, one.name)
        for row, result in done.items()
        for one in result.brands
        if not one.box and one.confidence < SURE_BRAND
    )
    low = sorted((one, row) for row, one in scores.items() if limit is not None and one < limit)
    least_sure = sorted(done, key=lambda row: _sureness(done[row]))
    doubtful = {row: list(done[row].review) for row in least_sure if done[row].review}
    for _, row, name in unsure:
        doubtful.setdefault(row, []).append(doubt_about(name))
    for score, row in low:
        doubtful.setdefault(row, []).append(f"Low caption score ({score:.2f})")
    return Review([row for row in range(len(results)) if row not in done], doubtful, limit)


def _sureness(result: Result) -> tuple[bool, float]:
    """A doubt about a brand comes first, since it moves the shares."""
    unsure = [one.confidence for one in result.brands if doubt_about(one.name) in result.review]
    return not unsure, min(unsure, default=result.confidence or 0)


def _lower_fence(scores: Sequence[float]) -> float | None:
    """Tukey's limit for outliers."""
    if len(scores) < FEWEST_SCORES:
        return None
    lower, _, upper = statistics.quantiles(scores, method="inclusive")
    return lower - FENCE * (upper - lower)
