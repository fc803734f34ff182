"""Rating scales, and what a set of votes comes to."""

import collections
import statistics
from collections.abc import Sequence

import msgspec

from tfcap.errors import TfcapError

MAX_LEVELS = 101


class Scale(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The whole numbers from `lowest` to `highest`, with what those two ends mean."""

    lowest: int
    highest: int
    lowest_label: str = "low"
    highest_label: str = "high"

    def __post_init__(self) -> None:
        if not 2 <= self.highest - self.lowest + 1 <= MAX_LEVELS:
            raise ValueError(f"From lowest to highest, a scale has 2 to {MAX_LEVELS} levels")

    @property
    def levels(self) -> range:
        return range(self.lowest, self.highest + 1)

    @property
    def ends(self) -> dict[int, str]:
        return {self.lowest: self.lowest_label, self.highest: self.highest_label}


def shares(votes: Sequence[int], levels: range) -> list[float]:
    """Returns the share of the votes at each level: the soft targets. All 0 without votes."""
    counts = collections.Counter(votes)
    return [counts[level] / max(1, len(votes)) for level in levels]


def majority(votes: Sequence[int]) -> int:
    """Returns the commonest vote. Of tied ones, the nearest to the mean wins, and then the lower.

    The paper asked one more rater to break a tie.
    """
    total, count = sum(votes), len(votes)
    return min(statistics.multimode(votes), key=lambda vote: (abs(vote * count - total), vote))


def check_votes(votes: Sequence[int], levels: range, name: str, image: str) -> None:
    """Refuses a vote that is off its scale."""
    for vote in votes:
        if vote not in levels:
            raise TfcapError(
                f"{image} has the vote {vote} in rating_{name}, whose scale is {levels[0]} to "
                f"{levels[-1]}. Correct the vote, or set ratings.scales.{name}.lowest and "
                ".highest for training."
            )
