"""What a metric is: statistics per image, and an aggregate of their sums.

Shapes: N images, K statistics.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
# What a metric reads of one system: a `Corpus`, or its captions or ratings.


class Metric[System](Protocol):
    """Reads the text once. After that, a resample of the images costs one matrix product."""

    def statistics(self, system: System, /) -> Floats:
        """Returns [N, K] numbers whose sums over any set of images decide that set's score."""

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        """Turns summed statistics [..., K] into named values [...].

        A value that a set of images does not define is NaN.
        """


class MetricUnavailable(Exception):
    """A metric cannot run here. The message gives cause and cure, and becomes a note."""


def with_count(values: Floats) -> Floats:
    """Returns the statistics [N, 2] of a metric that is the mean of values [N]."""
    return np.column_stack([values, np.ones(len(values))])


def mean(totals: Floats) -> Floats:
    """The aggregate that goes with `with_count`."""
    return totals[..., 0] / totals[..., 1]


def ratio(values: NDArray[np.number], divisor: NDArray[np.number]) -> Floats:
    """Divides, giving 0 where the divisor is 0."""
    return np.divide(values, divisor, out=np.zeros(np.shape(values)), where=divisor != 0)


def defined_ratio(values: NDArray[np.number], divisor: NDArray[np.number]) -> Floats:
    """Divides, giving NaN where the divisor is 0."""
    return np.where(divisor != 0, ratio(values, divisor), np.nan)
