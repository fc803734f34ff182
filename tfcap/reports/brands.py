"""What results say of each brand: its share of the photos, and their ratings."""

import dataclasses
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tfcap.metrics.significance import Interval, wilson
from tfcap.schema.example import NO_BRAND
from tfcap.schema.results import Result


@dataclasses.dataclass(frozen=True)
class Share:
    """The photos with one brand, as row indices, out of `total` that did not fail."""

    name: str
    rows: list[int]
    total: int

    @property
    def share(self) -> float:
        return len(self.rows) / self.total

    @property
    def interval(self) -> Interval:
        return wilson(len(self.rows), self.total)


@dataclasses.dataclass(frozen=True)
class MeanRating:
    """The mean of some photos' expected ratings on one scale."""

    mean: float
    photos: int
    ends: Mapping[int, str]

    @property
    def place(self) -> float:
        """From 0 at the scale's lowest level to 1 at its highest."""
        lowest, highest = min(self.ends), max(self.ends)
        return min(1, max(0, (self.mean - lowest) / (highest - lowest)))


def brands_of(result: Result) -> dict[str, float | None]:
    """Returns the photo's brands with their confidences; None for one that a person gave.

    A `brand` that is not the one tfcap wrote is a reviewer's correction, and stands alone.
    """
    if result.error:
        return {}
    found: dict[str, float | None] = {one.name: one.confidence for one in result.brands}
    if result.brand != next(iter(found), None):
        return {result.brand: None} if result.brand and result.brand.lower() != NO_BRAND else {}
    given = (one.name for one in result.names if one.type == "BRAND" and one.name not in found)
    return found | dict.fromkeys(given)


def shares(results: Sequence[Result]) -> list[Share]:
    """The commonest first, each with its surest photos first. A photo counts for all its brands."""
    total = sum(not result.error for result in results)
    found = defaultdict(list)
    for row, result in enumerate(results):
        for name, confidence in brands_of(result).items():
            found[name].append((-1 if confidence is None else -confidence, row))
    each = (Share(name, [row for _, row in sorted(rows)], total) for name, rows in found.items())
    return sorted(each, key=lambda share: (-len(share.rows), share.name))


def mean_ratings(results: Iterable[Result]) -> dict[str, MeanRating]:
    """By scale, over the photos that are rated on it."""
    scales = defaultdict(list)
    for result in results:
        for scale, rating in result.ratings.items():
            scales[scale].append(rating)
    return {
        scale: MeanRating(
            statistics.fmean(one.expected for one in rated), len(rated), rated[0].ends
        )
        for scale, rated in scales.items()
    }
