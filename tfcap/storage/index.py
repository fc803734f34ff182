"""Finding equal keys among millions, by their hashes alone."""

import bisect
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from tfcap.storage.lazy import Mapped


class Index:
    """Maps each key to its positions in a sequence, with 16 bytes of memory for each position.

    Keys with one 64-bit hash count as equal, as images with one content hash do. Among 3.3 million
    different texts, that happens in one run of three million.
    """

    def __init__(self, keys: Iterable[Hashable]) -> None:
        hashes = np.fromiter(map(hash, keys), np.int64)
        self._positions = np.argsort(hashes, kind="stable").data
        hashes.sort()
        self._hashes = hashes.data  # For one item at a time, a view is faster than its array.

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, key: Hashable) -> Sequence[int]:
        """Returns the key's positions in order, which are none if it is unknown."""
        return self._run(hashed := hash(key), bisect.bisect_left(self._hashes, hashed))

    def only(self, key: Hashable) -> int | None:
        """Returns the position of a key that occurs just once."""
        return positions[0] if len(positions := self[key]) == 1 else None

    def groups(self) -> Sequence[Sequence[int]]:
        """Returns the positions of each key, in the order in which the keys first occur."""
        hashes, is_start = np.asarray(self._hashes), np.ones(len(self), bool)
        is_start[1:] = hashes[1:] != hashes[:-1]
        starts = np.flatnonzero(is_start)
        starts = starts[np.argsort(np.asarray(self._positions)[is_start])]
        return Mapped(lambda start: self._run(self._hashes[start], start), starts.data)

    def _run(self, hashed: int, start: int) -> Sequence[int]:
        return self._positions[start : bisect.bisect_right(self._hashes, hashed, start)]
