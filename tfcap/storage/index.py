"""Finding equal keys among millions, without holding any."""

import bisect
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from tfcap.storage.lazy import Mapped


class Index:
    """The places at which each key stands in a series. It holds 16 bytes for each place.

    Keys with one 64-bit hash count as equal, as images with one content hash do. Among 3.3 million
    different texts, that happens in one run of three million.
    """

    def __init__(self, keys: Iterable[Hashable]) -> None:
        hashes = np.fromiter(map(hash, keys), np.int64)
        self._places = np.argsort(hashes, kind="stable").data
        hashes.sort()
        self._hashes = hashes.data  # For one item at a time, a view is faster than its array.

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, key: Hashable) -> Sequence[int]:
        """Returns the key's places in order, which are none if it is unknown."""
        return self._run(hashed := hash(key), bisect.bisect_left(self._hashes, hashed))

    def only(self, key: Hashable) -> int | None:
        """Returns the place of a key that occurs just once."""
        return places[0] if len(places := self[key]) == 1 else None

    def groups(self) -> Sequence[Sequence[int]]:
        """Returns the places of each key, in the order in which the keys first occur."""
        hashes, is_start = np.asarray(self._hashes), np.ones(len(self), bool)
        is_start[1:] = hashes[1:] != hashes[:-1]
        starts = np.flatnonzero(is_start)
        starts = starts[np.argsort(np.asarray(self._places)[is_start])]
        return Mapped(lambda start: self._run(self._hashes[start], start), starts.data)

    def _run(self, hashed: int, start: int) -> Sequence[int]:
        return self._places[start : bisect.bisect_right(self._hashes, hashed, start)]
