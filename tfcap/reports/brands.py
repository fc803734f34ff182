"""What results say of each brand: its share of the photos, and their ratings."""

import dataclasses
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tfcap.metrics.significance import Interval, wilson
from tfcap.schema.outputs import FoundBrand
from tfcap.schema.results import Result


@dataclasses.dataclass(frozen=True)
class Share:
    """The photos with one brand, out of `total` that did not fail.

    Attributes:
        rows: Their indices: the `leading` ones and then the rest, each with the surest first.
        leading: In how many it is the first brand.
        area: The median share of the frame that its box takes.
        others: The photos that each other brand shares with it.
    """

    name: str
    rows: list[int]
    total: int
    leading: int
    area: float | None = None
    others: Counter[str] = dataclasses.field(default_factory=Counter)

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


def shares(results: Sequence[Result]) -> list[Share]:
    """The commonest first. A photo counts for all its brands."""
    total = sum(not result.error for result in results)
    found = defaultdict(list)
    for row, result in enumerate(results):
        own = {one.name: one for one in result.brands}
        for place, name in enumerate(() if result.error else result.all_brands):
            brand = own.get(name, FoundBrand(name, 1.0))
            found[name].append((place > 0, -brand.confidence, row, brand.box))
    each = []
    for name, entries in found.items():
        behind, _, rows, boxes = zip(*sorted(entries), strict=True)
        areas = [box[2] * box[3] for box in boxes if box]
        others = Counter(one for row in rows for one in results[row].all_brands if one != name)
        area = statistics.median(areas) if areas else None
        each.append(Share(name, list(rows), total, behind.count(False), area, others))
    return sorted(each, key=lambda share: (-len(share.rows), -share.leading, share.name))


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
