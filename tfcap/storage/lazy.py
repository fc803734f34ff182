"""Sequences that stand in for lists where a data set would not fit in memory."""

import array
import contextlib
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, overload

import numpy as np

from tfcap.storage import files

# Where a reader's results are kept: `list` or `Spool`.
type Hold[T] = Callable[[Iterable[T]], Sequence[T]]

_MAX_BYTES_IN_MEMORY = 2**16


class _Lazy[T](Sequence[T]):
    def _item(self, position: int) -> T:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: Any) -> Any:
        position = range(len(self))[index]
        return [*map(self._item, position)] if isinstance(position, range) else self._item(position)


class Spool[T](_Lazy[T]):
    """A thread-safe list in a temporary file. It takes 8 bytes of memory for each item.

    The file has no name, so only this process's own items are ever unpickled.
    """

    def __init__(
        self,
        items: Iterable[T] = (),
        encode: Callable[[Any], bytes] = pickle.dumps,
        decode: Callable[[bytes], T] = pickle.loads,
    ) -> None:
        self._encode, self._decode = encode, decode
        self._file = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)  # noqa: SIM115
        self._lock = threading.Lock()
        # On a full disk, closing would raise again as it flushes.
        weakref.finalize(self, _close, self._file)
        self._offsets = array.array("q", [0])
        self.extend(items)

    def extend(self, items: Iterable[T]) -> None:
        with files.naming_full_disk(Path(tempfile.gettempdir())):
            for data in map(self._encode, items):
                with self._lock:
                    if self._file.tell() != self._offsets[-1]:  # Seeking would flush.
                        self._file.seek(self._offsets[-1])
                    self._offsets.append(self._offsets[-1] + self._file.write(data))
            self._file.flush()

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def _item(self, position: int) -> T:
        with self._lock:
            self._file.seek(self._offsets[position])
            data = self._file.read(self._offsets[position + 1] - self._offsets[position])
        return self._decode(data)


def _close(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        file.close()


class Mapped[T](_Lazy[T]):
    """Like `map`, with a length and indexing. Each item is made whenever it is asked for."""

    def __init__(self, function: Callable[[Any], T], items: Sequence[Any] | np.ndarray) -> None:
        self._function, self._items = function, items

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return map(self._function, self._items)

    def _item(self, position: int) -> T:
        return self._function(self._items[position])


def column(name: str, items: Sequence[Any]) -> Sequence[Any]:
    """Returns one attribute of each item."""
    return Mapped(attrgetter(name), items)


def where(wanted: Iterable[object]) -> Sequence[int]:
    """Returns the positions of the true values, at 8 bytes each."""
    return array.array("q", compress(count(), wanted))


def at[T](positions: Sequence[int], items: Sequence[T]) -> Sequence[T]:
    """Returns the items at the positions that `where` found."""
    return items if len(positions) == len(items) else Mapped(items.__getitem__, positions)


def filtered[T](wanted: Callable[[T], object], items: Sequence[T]) -> Sequence[T]:
    return at(where(map(wanted, items)), items)
