"""Working through images a few at a time, so that memory does not grow with their text."""

from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from typing import Any

import numpy as np

from tfcap.metrics.metric import Floats

IMAGES_AT_ONCE = 1000


def chunks[T](items: Iterable[T]) -> Iterator[list[T]]:
    return map(list, batched(items, IMAGES_AT_ONCE, strict=False))


def stacked(rows: Callable[..., Floats], *columns: Iterable[Any]) -> Floats:
    """Calls `rows` with a chunk of each column at a time, and joins the results into [N, K]."""
    return np.vstack([rows(*parts) for parts in zip(*map(chunks, columns), strict=True)])
