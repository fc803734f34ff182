"""Gathering doubtful photos into batches for SmolVLM, while the rows keep their order.

Each step of its search reads all its weights, so a photo that goes alone costs more.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from tfcap.inference.sources import Hints
from tfcap.schema.backbones import BATCH_SIZE, HANDOVER_SIZE
from tfcap.schema.results import Result
from tfcap.vision.photo import Photo

# With more, a larger batch saves little, and rows wait longer.
_ENOUGH = 8


@dataclasses.dataclass(eq=False)
class Draft:
    """A photo's result so far. One that awaits SmolVLM also holds what that will need."""

    result: Result
    photo: Photo | None = None
    hints: Hints = dataclasses.field(default_factory=Hints)
    pooled: np.ndarray | None = None


def revised(
    batches: Iterable[list[Draft]], revise: Callable[[list[Draft]], None]
) -> Iterator[Result]:
    """Yields each result once `revise` has had its say. No call spans two `HANDOVER_SIZE`s."""
    held: list[Draft] = []

    def released() -> list[Result]:
        doubtful = [one for one in held if one.photo]
        for start in range(0, len(doubtful), BATCH_SIZE):
            revise(doubtful[start : start + BATCH_SIZE])
        results = [one.result for one in held]
        held.clear()
        return results

    for number, batch in enumerate(batches, 1):
        held += batch
        waiting = sum(one.photo is not None for one in held)
        if not 0 < waiting < _ENOUGH or number * BATCH_SIZE % HANDOVER_SIZE == 0:
            yield from released()
    yield from released()
